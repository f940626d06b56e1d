//! Bytes on their way to and from an attempt: shuffle output, HDFS's blocks, the SSD cache and the store.

use super::Action;
use super::cache::Piece;
use super::context::{Context, NEGLIGIBLE_SECS};
use super::job::{Activity, Job, Owner, Pending};
use super::machine::Resource;
use crate::kernel::RandomKey;
use crate::machine::Store;
use crate::model::ids::{DagId, NodeId};

/// Tells a piece of the SSD cache's files from the same piece of HDFS's.
const SSD_FILES: u64 = 0x55d0_55d0_55d0_55d0;

/// A read of one worker's files, for a job on any worker.
#[derive(Clone, Debug)]
pub struct FileRead {
    job: Job,
    files: Files,
    /// What leaves the worker that has them.
    sent_bytes: f64,
}

#[cfg(test)]
impl FileRead {
    pub fn job(&self) -> Job {
        self.job
    }
}

#[derive(Clone, Debug)]
enum Files {
    Output { vertex: (DagId, usize), bytes: f64 },
    Blocks(Vec<Piece>),
}

/// Shuffled bytes, uncompressed, and where they lie.
#[derive(Clone, Copy)]
pub struct Fetch {
    pub vertex: (DagId, usize),
    pub bytes: f64,
    /// Over how many tasks they are spread, at most.
    pub tasks: u64,
    /// Readers take turns, from a worker that is drawn for each vertex. Else all queries would meet on the first few.
    pub random: RandomKey,
    pub turn: usize,
}

impl Context<'_> {
    /// Starts fetching, and returns the worker whose files stand for all that are read.
    pub fn fetch_shuffle(&mut self, owner: Owner, fetch: Fetch, pending: &mut Pending) -> NodeId {
        let hosts = &self.machine.shuffle_hosts;
        let producers = fetch.tasks.clamp(1, hosts.len().max(1) as u64) as usize;
        let first = fetch.random.with(fetch.vertex.1 as u64).place();
        let place = (first + fetch.turn % producers) % hosts.len().max(1);
        let producer = hosts.get(place).copied().unwrap_or(self.node());
        let remote_share = match producers {
            1 => f64::from(producer != self.node()),
            _ => 1.0 - 1.0 / hosts.len() as f64,
        };
        let (bytes, hardware) = (fetch.bytes * self.rules.shuffle_ratio, &self.rules.hardware);
        let sent_bytes = bytes * remote_share;
        self.transfer(owner, Activity::ShuffleTransfer, hardware.network.secs_for(sent_bytes), pending);
        if hardware.disk_read.secs_for(bytes) >= NEGLIGIBLE_SECS {
            let files = Files::Output { vertex: fetch.vertex, bytes };
            let job = self.job(owner, Activity::ShuffleRead);
            self.read_files(producer, FileRead { job, files, sent_bytes }, pending);
        }
        producer
    }

    /// Starts reading from HDFS, through the page cache of the `holder`.
    pub fn read_blocks(&mut self, owner: Owner, holder: NodeId, blocks: Vec<Piece>, pending: &mut Pending) {
        let bytes: f64 = blocks.iter().map(|block| block.bytes_of(block.splits)).sum();
        // Tez places a container's task by its replicas. LLAP's placement ignores them.
        let replicas = f64::from(Store::REPLICAS) / f64::from(self.rules.workers);
        let sent_bytes = if self.is_in_daemon() { bytes * (1.0 - replicas).max(0.0) } else { 0.0 };
        self.transfer(
            owner,
            Activity::StorageRead,
            self.rules.hardware.network.secs_for(sent_bytes),
            pending,
        );
        let job = self.job(owner, Activity::BlockRead);
        self.read_files(holder, FileRead { job, files: Files::Blocks(blocks), sent_bytes }, pending);
    }

    fn read_files(&mut self, holder: NodeId, read: FileRead, pending: &mut Pending) {
        pending.add(read.job.activity);
        if holder != self.node() {
            return self.say(Action::ReadFiles(holder, Box::new(read)));
        }
        match self.look_up(&read) {
            (_, ..NEGLIGIBLE_SECS) => pending.remove(read.job.activity),
            (resource, secs) => self.serve(Job { resource, ..read.job }, secs),
        }
    }

    /// For another worker. A daemon serves shuffle output, and a DataNode the blocks.
    pub fn serve_files(&mut self, read: &FileRead, has_daemon: bool) {
        let (resource, secs) = self.look_up(read);
        let in_daemon = has_daemon && matches!(read.files, Files::Output { .. });
        self.serve(Job { resource, in_daemon, ..read.job }, secs);
    }

    /// The slower of the disk and the outbound network, and its seconds.
    fn look_up(&mut self, read: &FileRead) -> (Resource, f64) {
        let pages = &mut self.machine.pages;
        let (bytes, absent) = match &read.files {
            Files::Output { vertex, bytes } => (*bytes, bytes * pages.evicted_share(*vertex)),
            Files::Blocks(blocks) => blocks.iter().fold((0.0, 0.0), |(bytes, absent), block| {
                (bytes + block.bytes_of(block.splits), absent + block.bytes_of(pages.touch(*block)))
            }),
        };
        let disk_secs = self.read_pages(bytes, absent);
        match self.rules.hardware.network.secs_for(read.sent_bytes) {
            network_secs if network_secs > disk_secs => (Resource::Outbound, network_secs),
            _ => (Resource::Disk, disk_secs),
        }
    }

    /// Returns the disk's seconds for the `absent` part of `bytes`.
    fn read_pages(&mut self, bytes: f64, absent: f64) -> f64 {
        let usage = &mut self.machine.gauge.usage;
        usage.page_read_bytes += bytes;
        usage.page_hit_bytes += bytes - absent;
        self.rules.hardware.disk_read.secs_for(absent)
    }

    /// Returns the disk's seconds that the writer waits for. The rest is written behind it.
    fn write_pages(&mut self, bytes: f64) -> f64 {
        let secs = self.machine.pages.dirty(self.now, bytes);
        self.machine.gauge.usage.write_back_secs += self.rules.hardware.disk_write.secs_for(bytes) - secs;
        secs
    }

    /// Reads the hits and writes the misses of a cache whose arenas are mapped files (`BuddyAllocator`).
    pub fn use_ssd_cache(&mut self, owner: Owner, pieces: &[Piece], pending: &mut Pending) {
        let (mut hits, mut absent, mut misses) = (0.0, 0.0, 0.0);
        for piece in pieces {
            let split_bytes = (piece.split_bytes as f64 * self.rules.costs.cache_fill) as u64;
            let pages = Piece { chunk: piece.chunk ^ SSD_FILES, split_bytes, ..*piece };
            hits += pages.bytes_of(piece.hits);
            absent += pages.bytes_of(piece.hits & self.machine.pages.touch(pages));
            misses += pages.bytes_of(piece.splits & !piece.hits);
        }
        let secs = self.read_pages(hits, absent) + self.write_pages(misses);
        self.transfer(owner, Activity::CacheIo, secs, pending);
    }

    /// Shuffle output and spills, uncompressed. A spill is read again at once, and so from memory.
    pub fn write_locally(
        &mut self,
        owner: Owner,
        vertex: (DagId, usize),
        (shuffled, spilled): (f64, f64),
        pending: &mut Pending,
    ) {
        let (shuffled, spilled) = (shuffled * self.rules.shuffle_ratio, spilled * self.rules.shuffle_ratio);
        if self.rules.hardware.disk_write.secs_for(shuffled + spilled) < NEGLIGIBLE_SECS {
            return;
        }
        self.machine.pages.add_files(spilled);
        if shuffled > 0.0 {
            self.machine.pages.add_output(vertex, shuffled);
        }
        let secs = self.write_pages(shuffled + spilled);
        self.transfer(owner, Activity::LocalWrite, secs, pending);
    }

    /// Each worker takes as many of the others' replicas as it gives them, so its own disk stands for theirs.
    pub fn write_to_store(&mut self, owner: Owner, bytes: f64, pending: &mut Pending) {
        let mut sent_bytes = bytes;
        if self.rules.store.is_on_workers() {
            let replicas = f64::from(Store::REPLICAS.min(self.rules.workers));
            self.machine.pages.add_files(replicas * bytes);
            let secs = self.write_pages(replicas * bytes);
            self.transfer(owner, Activity::BlockWrite, secs, pending);
            sent_bytes *= replicas - 1.0;
        }
        self.transfer(
            owner,
            Activity::StorageWrite,
            self.rules.hardware.network.secs_for(sent_bytes),
            pending,
        );
    }

    /// Takes a share of the store's limits. Returns whether that is worth a job.
    pub fn use_store(&mut self, owner: Owner, requests: f64, bytes: f64, pending: &mut Pending) -> bool {
        let secs = self.rules.store.limit_secs(requests, bytes);
        if secs >= NEGLIGIBLE_SECS {
            self.say(Action::UseStore(self.job(owner, Activity::StoreLimit), secs));
            pending.add(Activity::StoreLimit);
        }
        secs >= NEGLIGIBLE_SECS
    }
}
