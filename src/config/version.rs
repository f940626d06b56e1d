//! The Hive releases, as rows of switches. Their defaults for keys are in `keys`.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::error::{Problem, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(try_from = "String")]
pub enum HiveVersion {
    #[serde(rename = "hdp2.6")]
    Hdp26,
    #[default]
    #[serde(rename = "hdp3.1")]
    Hdp31,
    #[serde(rename = "3.1")]
    Apache31,
    #[serde(rename = "4.0")]
    Apache40,
    #[serde(rename = "4.1")]
    Apache41,
    #[serde(rename = "4.2")]
    Apache42,
}

/// What limits the batches that an IO thread queues for its executor (`LlapRecordReader`).
#[derive(Clone, Copy, Debug)]
pub enum ReaderQueue {
    Unlimited,
    ByTableWidth,
    ByColumnsRead,
}

/// Where releases differ and no key says so.
#[derive(Clone, Copy, Debug)]
pub struct Behaviour {
    /// Joins convert against the oversubscribed size (HIVE-20439).
    pub converts_with_adjusted_size: bool,
    /// The monitor's threshold is a 32-bit product (before HIVE-16582).
    pub single_precision_threshold: bool,
    /// What precedes "Hash table loading exceeded" in the exhaustion error.
    pub exhaustion_prefix: &'static str,
    /// A limit of -1 on executors to borrow from means a third of them.
    pub derives_oversubscription_slots: bool,
    /// The planner's size formula depends on the table type, and leaves out Java object overhead.
    pub sizes_tables_by_type: bool,
    /// Fast tables have 8-byte slots for non-integer keys, are sized from Tez's row count and load in parallel.
    pub reworked_fast_tables: bool,
    pub hashes_full_outer_joins: bool,
    /// Vectorized aggregation is limited by an executor's memory, not by the whole heap.
    pub aggregates_within_executor_memory: bool,
    /// The minimum number of reducers is capped at `hive.exec.reducers.max`.
    pub caps_minimum_reducers: bool,
    /// Ties in the wait queue go to the earlier submission.
    pub orders_queue_ties: bool,
    pub spares_own_vertex_from_preemption: bool,
    /// Elastic reducers start at 0.25 and 0.75 whatever Tez is told.
    pub fixes_elastic_slow_start: bool,
    /// A daemon with fewer IO threads than executors refuses to start (HIVE-24626).
    pub needs_io_thread_per_executor: bool,
    pub reruns_queries: bool,
    pub has_results_cache: bool,
    /// With `hive.fetch.task.caching`, a select that HiveServer2 answers alone is held in its memory.
    pub caches_fetched_rows: bool,
    /// The IO layer serves Parquet and ACID tables, and keeps its metadata in the cache instead of the heap.
    pub has_hive_3_io: bool,
    /// The vendor's options name G1. Apache's scripts name the parallel collector.
    pub names_g1: bool,
    pub starts_daemon_at_half_heap: bool,
    /// `hive.compute.splits.num.threads` is read, and beats the older name.
    pub renamed_split_threads: bool,
    /// The AM asks of every ORC file whether it has a side file. HDP is taken to have the later fix.
    pub asks_for_side_files: bool,
    /// Splits are made as in Hive 4: for one wave of the slots, and of 128 MB on S3.
    pub has_hive_4_splits: bool,
    pub reader_queue: ReaderQueue,
}

const APACHE_31: Behaviour = Behaviour {
    converts_with_adjusted_size: false,
    single_precision_threshold: false,
    exhaustion_prefix: "",
    derives_oversubscription_slots: false,
    sizes_tables_by_type: false,
    reworked_fast_tables: false,
    hashes_full_outer_joins: false,
    aggregates_within_executor_memory: false,
    caps_minimum_reducers: false,
    orders_queue_ties: false,
    spares_own_vertex_from_preemption: false,
    fixes_elastic_slow_start: true,
    needs_io_thread_per_executor: false,
    reruns_queries: true,
    has_results_cache: true,
    caches_fetched_rows: false,
    has_hive_3_io: true,
    names_g1: false,
    starts_daemon_at_half_heap: false,
    renamed_split_threads: false,
    asks_for_side_files: true,
    has_hive_4_splits: false,
    reader_queue: ReaderQueue::ByTableWidth,
};

const HDP_31: Behaviour =
    Behaviour { converts_with_adjusted_size: true, names_g1: true, asks_for_side_files: false, ..APACHE_31 };

const HDP_26: Behaviour = Behaviour {
    single_precision_threshold: true,
    exhaustion_prefix: "VectorMapJoin ",
    reruns_queries: false,
    has_results_cache: false,
    has_hive_3_io: false,
    reader_queue: ReaderQueue::Unlimited,
    ..HDP_31
};

const APACHE_40: Behaviour = Behaviour {
    converts_with_adjusted_size: true,
    derives_oversubscription_slots: true,
    sizes_tables_by_type: true,
    reworked_fast_tables: true,
    hashes_full_outer_joins: true,
    aggregates_within_executor_memory: true,
    caps_minimum_reducers: true,
    orders_queue_ties: true,
    spares_own_vertex_from_preemption: true,
    fixes_elastic_slow_start: false,
    needs_io_thread_per_executor: true,
    starts_daemon_at_half_heap: true,
    renamed_split_threads: true,
    asks_for_side_files: false,
    has_hive_4_splits: true,
    caches_fetched_rows: true,
    reader_queue: ReaderQueue::ByColumnsRead,
    ..APACHE_31
};

impl fmt::Display for HiveVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A release such as 3.1.3 stands for its line.
impl FromStr for HiveVersion {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self> {
        let typed = text.to_ascii_lowercase();
        let is_patch = |rest: &str| rest.strip_prefix('.').is_some_and(|patch| patch.parse::<u8>().is_ok());
        let is_meant = |version: &Self| {
            typed.strip_prefix(&version.to_string()).is_some_and(|rest| rest.is_empty() || is_patch(rest))
        };
        Self::ALL.into_iter().find(is_meant).ok_or_else(|| {
            let names = Self::ALL.map(|version| version.to_string());
            Problem::new(format!("unknown version `{text}`"))
                .help(format!("write one of {}", names.join(", ")))
        })
    }
}

impl TryFrom<String> for HiveVersion {
    type Error = Problem;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl HiveVersion {
    pub const ALL: [Self; 6] =
        [Self::Hdp26, Self::Hdp31, Self::Apache31, Self::Apache40, Self::Apache41, Self::Apache42];

    /// The Java that the release was built for.
    pub fn usual_java(self) -> u32 {
        match self {
            Self::Hdp26 | Self::Hdp31 | Self::Apache31 | Self::Apache40 => 8,
            Self::Apache41 => 17,
            Self::Apache42 => 21,
        }
    }

    pub fn behaviour(self) -> &'static Behaviour {
        match self {
            Self::Hdp26 => &HDP_26,
            Self::Hdp31 => &HDP_31,
            Self::Apache31 => &APACHE_31,
            Self::Apache40 | Self::Apache41 | Self::Apache42 => &APACHE_40,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::HiveVersion::{self, *};

    #[test]
    fn a_release_stands_for_its_line() {
        for (text, line) in [("3.1.3", Apache31), ("4.0.1", Apache40), ("4.2", Apache42), ("HDP3.1.4", Hdp31)]
        {
            assert_eq!(text.parse::<HiveVersion>().unwrap(), line);
        }
        // The last is how HDP numbers its own build of Hive.
        for unknown in ["4", "4.10", "4.3.0", "3.1.", "3.1.0.3.1.4.0-315"] {
            assert!(unknown.parse::<HiveVersion>().is_err(), "{unknown}");
        }
    }
}
