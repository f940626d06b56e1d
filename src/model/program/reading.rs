//! How a scan's tasks read their splits: through which cache chunks, on which threads and at what cost.

use crate::config::{ReaderQueue, Settings, keys};
use crate::kernel::RandomKey;
use crate::memory::cache::{daemon_cache, page_cache};
use crate::plan::scan::{Format, Scan};
use crate::scenario::Variant;
use crate::units::Bytes;

/// Chunks are sized so that a full cache holds about this many.
const CHUNKS: f64 = 10_000.0;
/// Parquet is cached as it lies in the file, in pieces rounded up to a power of two (`LlapCacheAwareFs`).
const PARQUET_CACHE_RATIO: f64 = 1.5;
/// The heap that a column vector takes for a serialized byte: about 9 bytes for a number of 4 or 5.
const DECODED_RATIO: f64 = 2.0;

pub struct Column {
    pub key: RandomKey,
    pub split_disk_bytes: f64,
    pub split_cache_bytes: u64,
    pub splits_per_chunk: u32,
}

pub struct Reading {
    /// Identifies the table's files.
    pub files: RandomKey,
    /// Whether an IO thread reads ahead of the executor (`LlapRecordReader`). Parquet has none.
    pub on_io_thread: bool,
    pub uses_cache: bool,
    pub caches_compressed: bool,
    /// The requests for each stripe of a split that is not cached, and for each split whether it is or not.
    pub stripes: f64,
    pub requests_per_stripe: f64,
    pub requests_despite_cache: f64,
    /// A split's columns once they are decoded, and the most of that which a reader may queue.
    decoded_bytes: f64,
    most_queued_bytes: f64,
    pub columns: Vec<Column>,
    /// Bytes on disk for a serialized byte.
    pub disk_ratio: f64,
    /// Multiplies the CPU to decode.
    pub cpu_factor: f64,
    /// Its data was in the cache when the run began, as far as there is room.
    pub was_cached: bool,
}

impl Reading {
    pub fn new(scan: &Scan, is_vectorized: bool, in_llap: bool, variant: &Variant) -> Self {
        let (settings, costs) = (variant.settings(), &variant.costs);
        let files = RandomKey::new(scan.splits).named(&scan.table);
        let pages = page_cache(settings, variant.cluster.site.worker.memory);
        let chunk_bytes = daemon_cache(settings).unwrap_or(pages).as_f64() / CHUNKS;
        let disk_ratio = if scan.format == Format::Text { costs.text_ratio } else { costs.columnar_ratio };
        let cache_ratio = match scan.format {
            Format::Parquet => PARQUET_CACHE_RATIO,
            // Text is cached as ORC would be.
            Format::Orc | Format::Text => costs.cache_ratio * costs.columnar_ratio / disk_ratio,
        };
        let uses_io_layer = in_llap && io_layer_serves(scan, is_vectorized, settings);
        let columns = scan.columns.iter().map(|column| {
            let split_disk_bytes = column.disk_bytes * scan.row_group_share / scan.splits as f64;
            let split_cache_bytes = (split_disk_bytes * cache_ratio).max(1.0);
            let splits_per_chunk =
                ((chunk_bytes / split_cache_bytes) as u32).clamp(1, u64::BITS).next_power_of_two();
            let key = files.named(&column.name).with(splits_per_chunk.into());
            // The row groups that a filter leaves say nothing of the others.
            let key = if scan.row_group_share < 1.0 { key.with(scan.row_group_share.to_bits()) } else { key };
            Column { key, split_disk_bytes, split_cache_bytes: split_cache_bytes as u64, splits_per_chunk }
        });
        let columns: Vec<Column> = columns.collect();
        // Neighbouring columns are read together (`RecordReaderUtils`), and those of a query lie anywhere.
        let ranges = 1.0 + (scan.column_count - 1.0) * (1.0 - 1.0 / costs.whole_row_factor);
        let behaviour = settings.behaviour();
        Self {
            files,
            on_io_thread: uses_io_layer && scan.format != Format::Parquet,
            uses_cache: uses_io_layer,
            caches_compressed: scan.format == Format::Parquet,
            stripes: scan.stripes_per_split,
            requests_per_stripe: match scan.format {
                // The stripe's footer, its row indexes, which lie together, and each range's data.
                Format::Orc => 2.0 + ranges,
                Format::Parquet => ranges,
                Format::Text => 0.0,
            },
            // Parquet's reader asks for the file's status off HDFS, and before Hive 4 reads the footer anew.
            requests_despite_cache: match scan.format {
                Format::Parquet => {
                    f64::from(!variant.cluster.store.is_on_workers())
                        + f64::from(!behaviour.has_hive_4_splits)
                }
                Format::Orc | Format::Text => 0.0,
            },
            decoded_bytes: DECODED_RATIO * columns.iter().map(|column| column.split_disk_bytes).sum::<f64>()
                / disk_ratio,
            most_queued_bytes: match behaviour.reader_queue {
                ReaderQueue::Unlimited => f64::INFINITY,
                ReaderQueue::ByTableWidth => Bytes::mib(400).as_f64() / costs.whole_row_factor,
                ReaderQueue::ByColumnsRead => Bytes::gib(1).as_f64() / libm::log(scan.column_count).max(1.0),
            },
            columns,
            disk_ratio,
            cpu_factor: 1.0,
            was_cached: false,
        }
    }

    pub(super) fn anchored(self, cpu_factor: f64, was_cached: bool) -> Self {
        Self { cpu_factor, was_cached, ..self }
    }

    /// Whether the IO thread must wait for the executor, if it would otherwise end a split this far ahead.
    pub fn fills_queue(&self, lead: f64) -> bool {
        lead * self.decoded_bytes > self.most_queued_bytes
    }

    /// The mean heap in a reader's queue, if the IO thread ends a split with this share of it unprocessed.
    pub fn queued_bytes(&self, lead: f64) -> u64 {
        let peak = lead * self.decoded_bytes;
        let held = peak.min(self.most_queued_bytes);
        // It rises and falls in straight lines, and is flat while it is full.
        (held * (1.0 - held / (2.0 * peak))) as u64
    }
}

/// Where it does not, a plain record reader reads on the executor's thread (`HiveInputFormat.wrapForLlap`).
fn io_layer_serves(scan: &Scan, is_vectorized: bool, settings: &Settings) -> bool {
    let is_hive_3 = settings.behaviour().has_hive_3_io;
    settings.get(&keys::IO_ENABLED)
        && match scan.format {
            Format::Orc if scan.acid => is_hive_3 && is_vectorized && settings.get(&keys::IO_ACID),
            Format::Orc => true,
            Format::Parquet => is_hive_3 && is_vectorized,
            // Only ORC's batches can be turned back into rows, and the encoder needs a cache (`LlapIoImpl`).
            Format::Text => {
                settings.get(&keys::IO_ENCODES_TEXT) && is_vectorized && settings.cache().is_some()
            }
        }
}
