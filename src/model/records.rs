//! What one simulation leaves behind.

use serde::{Deserialize, Serialize};

pub use crate::metrics::{Cause, Part};
use crate::plan::dag::Join;
use crate::units::{Duration, SimTime};

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Run {
    /// In order of arrival, warm-up included. Every query that arrived is here once.
    pub queries: Vec<QueryRecord>,
    /// In order of time, warm-up included.
    pub failures: Vec<FailureRecord>,
    /// The distinct plans that were compiled.
    pub plans: Vec<PlanRecord>,
    pub timeline: Timeline,
    /// The workers that were billed from each time on, if they followed the load.
    pub sizes: Vec<(SimTime, u32)>,
    pub totals: Totals,
}

pub type Causes = [Duration; 7];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub enum FailureKind {
    MapJoinExhaustion,
    OutOfMemory,
    CompileLockTimeout,
    /// The execution pool's queue was full.
    Rejected,
    /// No task can run or finish, and Hive would hang.
    Deadlock,
    /// By a resource plan's trigger.
    Killed,
    NoDaemons,
    /// One task failed too often.
    TaskFailed,
    /// A vertex cannot run in LLAP, and the mode is `only`.
    NotAllowedInLlap,
    /// A task asked for a sort buffer that is not below its memory.
    SortBufferTooLarge,
    /// An AM's heap cannot hold its DAG's splits.
    AmOutOfMemory,
    /// The query was waiting when the simulation had nothing left to do. No cluster has this.
    SimulatorBug,
}

impl FailureKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::MapJoinExhaustion => "map_join_exhaustion",
            Self::OutOfMemory => "out_of_memory",
            Self::CompileLockTimeout => "compile_lock_timeout",
            Self::Rejected => "rejected",
            Self::Deadlock => "deadlock",
            Self::Killed => "killed",
            Self::NoDaemons => "no_daemons",
            Self::TaskFailed => "task_failed",
            Self::NotAllowedInLlap => "not_allowed_in_llap",
            Self::SortBufferTooLarge => "sort_buffer_too_large",
            Self::AmOutOfMemory => "am_out_of_memory",
            Self::SimulatorBug => "simulator_bug",
        }
    }

    pub fn is_of_memory(self) -> bool {
        matches!(self, Self::MapJoinExhaustion | Self::OutOfMemory)
    }
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct QueryRecord {
    /// Indexes into the variant's lists.
    pub stream: usize,
    pub query: usize,
    pub arrival: SimTime,
    /// The error that the client got.
    pub failure: Option<FailureKind>,
    pub reruns: u32,
    /// The results cache answered it.
    pub is_from_cache: bool,
    /// By `Part`. They add up to the latency.
    pub parts: [Duration; 8],
    /// By `Cause`. They add up to `Part::Run`, if the query succeeded.
    pub causes: Causes,
    /// In the last plan that it ran.
    pub map_joins: u32,
    pub shuffle_joins: u32,
    /// Times that a trigger moved it to another pool.
    pub moves: u32,
    /// The part of `Part::Split` that HiveServer2 spent on checking paths.
    pub path_check: Duration,
    /// A vertex whose only task took most of the DAG's time, and that time.
    pub lone_task: Option<Box<(String, Duration)>>,
}

impl QueryRecord {
    pub fn latency(&self) -> Duration {
        self.parts.iter().copied().sum()
    }

    pub fn end(&self) -> SimTime {
        self.arrival + self.latency()
    }
}

/// A failed DAG, or a query that HiveServer2 refused.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct FailureRecord {
    pub stream: usize,
    pub query: usize,
    /// When its query arrived, which decides whether it belongs to the warm-up.
    pub arrival: SimTime,
    pub time: SimTime,
    pub kind: FailureKind,
    pub message: String,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct PlanRecord {
    pub query: usize,
    /// A trace row's scale, else 1.
    pub scale: f64,
    /// 1 for the plan made from the statistics, 2 for the first rerun's.
    pub attempt: u32,
    pub joins: Vec<Join>,
}

/// At most 1,000 equal intervals from time zero; the last may be cut short.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Timeline {
    pub interval: Duration,
    pub samples: Vec<Sample>,
}

/// Means over an interval and over the heaps, but for the peak.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub struct Sample {
    /// Queries that wait for the compile lock, a pool thread or a session.
    pub waiting_queries: f64,
    pub running_queries: f64,
    /// In the whole cluster.
    pub busy_executors: f64,
    pub registered_daemons: f64,
    pub heap_share: f64,
    /// The fullest daemon at its fullest.
    pub heap_peak_share: f64,
    pub gc_time_share: f64,
    /// How full the cache is; none without one.
    pub cache_used_share: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub struct Totals {
    /// When the last query ended.
    pub end: SimTime,
    /// These six count the whole run; the rest leave out the warm-up.
    pub events: u64,
    pub tasks: u64,
    pub task_attempts: u64,
    pub failed_attempts: u64,
    pub containers_launched: u64,
    pub server_peak_threads: u64,
    /// Finished tasks that preferred a daemon, and those of them that ran on it.
    pub tasks_with_home: u64,
    pub local_tasks: u64,
    /// Seconds that executors were held, and that they could have been.
    pub executor_busy_secs: f64,
    pub executor_secs: f64,
    /// Seconds that JVMs were stopped by the collector, and that they had work.
    pub gc_secs: f64,
    pub daemon_active_secs: f64,
    pub heap_peak_share: f64,
    pub longest_pause: Duration,
    /// Bytes that scans asked for, in bytes on disk, and those of them found in the cache.
    pub read_bytes: f64,
    pub cache_hit_bytes: f64,
    pub usage: Usage,
}

/// What a running attempt can be held up by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Device {
    Cores,
    Disk,
    Network,
    Storage,
    IoThreads,
}

impl Device {
    /// Those that can be full. Each worker has the first three.
    pub const SHARED: [Self; 4] = [Self::Cores, Self::Disk, Self::Network, Self::Storage];
}

/// Sums over the workers, but for `secs` and the store's. Arrays are by `Device`.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub struct Usage {
    pub secs: f64,
    pub store_busy_secs: f64,
    /// Seconds that workers existed, that they had any attempt, and that their devices were busy.
    pub worker_secs: f64,
    pub active_secs: f64,
    pub busy_secs: [f64; 3],
    /// Disks' time on writes that nobody waited for.
    pub write_back_secs: f64,
    /// Seconds of running attempts. The next two weigh those by what the attempts met on their worker: how many
    /// attempts ran, and that times the use of the busiest device.
    pub attempt_secs: f64,
    pub met_attempt_secs: f64,
    pub met_fullest_secs: f64,
    /// Threads' seconds on or waiting for a core, over the vCPUs, and those of them that twice the cores would save.
    pub core_demand_secs: f64,
    pub crowded_secs: f64,
    /// Attempts' seconds in the stages that each device ended, and stopped by the collector.
    pub held_secs: [f64; 5],
    pub collecting_secs: f64,
    /// Bytes read from local files, and those of them found in the page cache.
    pub page_read_bytes: f64,
    pub page_hit_bytes: f64,
}

impl Usage {
    pub fn plus(self, other: Self) -> Self {
        fn each<const N: usize>(own: [f64; N], other: [f64; N]) -> [f64; N] {
            std::array::from_fn(|place| own[place] + other[place])
        }
        Self {
            secs: self.secs + other.secs,
            store_busy_secs: self.store_busy_secs + other.store_busy_secs,
            worker_secs: self.worker_secs + other.worker_secs,
            active_secs: self.active_secs + other.active_secs,
            busy_secs: each(self.busy_secs, other.busy_secs),
            write_back_secs: self.write_back_secs + other.write_back_secs,
            attempt_secs: self.attempt_secs + other.attempt_secs,
            met_fullest_secs: self.met_fullest_secs + other.met_fullest_secs,
            met_attempt_secs: self.met_attempt_secs + other.met_attempt_secs,
            core_demand_secs: self.core_demand_secs + other.core_demand_secs,
            crowded_secs: self.crowded_secs + other.crowded_secs,
            held_secs: each(self.held_secs, other.held_secs),
            collecting_secs: self.collecting_secs + other.collecting_secs,
            page_read_bytes: self.page_read_bytes + other.page_read_bytes,
            page_hit_bytes: self.page_hit_bytes + other.page_hit_bytes,
        }
    }
}
