//! Every Hadoop key that the model reads: its type, its default by version and what it does here.

use super::HiveVersion;
use super::java_options::CommandLine;
use super::syntax::Syntax;
use super::value::*;
pub use super::value::{Headroom, Int};
use crate::error::Result;

/// For hdp2.6, hdp3.1, 3.1, 4.0, and 4.1 and later.
type Defaults = [&'static str; 5];

pub struct Key<K> {
    pub info: Info,
    pub kind: K,
}

pub struct Info {
    pub name: &'static str,
    pub defaults: Defaults,
    #[cfg(test)]
    pub meaning: &'static str,
}

impl Info {
    pub fn default_for(&self, version: HiveVersion) -> &'static str {
        self.defaults[(version as usize).min(self.defaults.len() - 1)]
    }
}

/// A key of any type.
pub trait AnyKey: Sync {
    fn info(&self) -> &Info;

    /// Checks a value and rewrites it in the key's own unit.
    fn normalise(&self, text: &str) -> Result<String>;

    /// A value as people read it; none if it is not allowed.
    fn with_unit(&self, text: &str) -> Option<String>;

    fn syntax(&self) -> Syntax;
}

impl<K: Kind> AnyKey for Key<K> {
    fn info(&self) -> &Info {
        &self.info
    }

    fn normalise(&self, text: &str) -> Result<String> {
        self.kind.parse(text).map(|value| self.kind.write(&value))
    }

    fn with_unit(&self, text: &str) -> Option<String> {
        self.kind.parse(text).ok().map(|value| self.kind.with_unit(&value))
    }

    fn syntax(&self) -> Syntax {
        self.kind.syntax()
    }
}

/// Finds a key by its name, or by the name that older releases used.
pub fn find(name: &str) -> Option<&'static dyn AnyKey> {
    find_single(name).or_else(|| super::queues::split(name).map(|(_, key)| key))
}

/// The old names that are not today's less `hive.`.
const RENAMED: [(&str, &str); 8] = [
    ("hive.llap.io.cache.orc.size", "hive.llap.io.memory.size"),
    ("mapred.reduce.tasks", "mapreduce.job.reduces"),
    (
        "llap.task.scheduler.num.schedulable.tasks.per.node",
        "hive.llap.task.scheduler.num.schedulable.tasks.per.node",
    ),
    (
        "llap.task.scheduler.node.disable.backoff.factor",
        "hive.llap.task.scheduler.node.disable.backoff.factor",
    ),
    (
        "llap.task.scheduler.node.re-enable.min.timeout.ms",
        "hive.llap.task.scheduler.node.reenable.min.timeout.ms",
    ),
    (
        "llap.task.scheduler.node.re-enable.max.timeout.ms",
        "hive.llap.task.scheduler.node.reenable.max.timeout.ms",
    ),
    ("llap.daemon.scheduler.timeout.seconds", "hive.llap.task.scheduler.timeout.seconds"),
    ("llap.task.communicator.connection.timeout-millis", "hive.llap.task.communicator.connection.timeout.ms"),
];

fn find_single(name: &str) -> Option<&'static dyn AnyKey> {
    let name = RENAMED.iter().find(|(old, _)| *old == name).map_or(name, |(_, current)| current);
    ALL.iter().copied().find(|key| {
        let current = key.info().name;
        current == name || (name.starts_with("llap.daemon.") && current.strip_prefix("hive.") == Some(name))
    })
}

/// The name that a key has today.
pub fn current_name(name: &str) -> &str {
    find_single(name).map_or(name, |key| key.info().name)
}

pub(super) const fn all(value: &'static str) -> Defaults {
    [value; 5]
}

const fn hdp(vendor: &'static str, apache: &'static str) -> Defaults {
    [vendor, vendor, apache, apache, apache]
}

const fn hdp26(vendor: &'static str, later: &'static str) -> Defaults {
    [vendor, later, later, later, later]
}

const fn since4(earlier: &'static str, hive4: &'static str) -> Defaults {
    [earlier, earlier, earlier, hive4, hive4]
}

macro_rules! keys {
    ($(#[doc = $meaning:literal] $id:ident: $kind:ty = $name:literal, $value:expr, $defaults:expr;)*) => {
        $(
            #[doc = $meaning]
            pub static $id: Key<$kind> = Key {
                info: Info { name: $name, defaults: $defaults, #[cfg(test)] meaning: $meaning },
                kind: $value,
            };
        )*
        pub static ALL: &[&dyn AnyKey] = &[$(&$id),*];
    };
}

pub(super) use keys;

const MANY: i64 = 1_000_000;
const SHARE: Float = Float(0.0, 1.0);
pub const FIFO_COMPARATOR: &str =
    "org.apache.hadoop.hive.llap.daemon.impl.comparator.FirstInFirstOutComparator";
pub const DOMINANT_CALCULATOR: &str = "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator";
const MEMORY_CALCULATOR: &str = "org.apache.hadoop.yarn.util.resource.DefaultResourceCalculator";
pub const COMBINE_INPUT_FORMAT: &str = "org.apache.hadoop.hive.ql.io.CombineHiveInputFormat";
const HIVE_INPUT_FORMAT: &str = "org.apache.hadoop.hive.ql.io.HiveInputFormat";
const SJF_COMPARATOR: &str = "org.apache.hadoop.hive.llap.daemon.impl.comparator.ShortestJobFirstComparator";

keys! {
    /// Only `tez` can be simulated
    ENGINE: OneOf = "hive.execution.engine", OneOf(&["mr", "tez", "spark"]), ["tez", "tez", "mr", "mr", "tez"];
    /// `container` runs every task in a Tez container, and starts no daemon
    EXECUTION_MODE: OneOf = "hive.execution.mode", OneOf(&["container", "llap"]), hdp("llap", "container");
    /// The vertices that go to the daemons; `none` is as `container`
    LLAP_MODE: OneOf = "hive.llap.execution.mode", OneOf(&["none", "map", "all", "only", "auto"]), hdp("only", "none");

    /// In `auto`, the most estimated input of a vertex in LLAP, bytes; -1 is any
    AUTO_MAX_INPUT: OrNone<Size> = "hive.llap.auto.max.input.size", OrNone(BYTES), all("10737418240");
    /// And its most estimated output
    AUTO_MAX_OUTPUT: OrNone<Size> = "hive.llap.auto.max.output.size", OrNone(BYTES), all("1073741824");
    /// In `auto`, a vertex in LLAP needs all its sources there
    AUTO_ENFORCE_TREE: Flag = "hive.llap.auto.enforce.tree", Flag, all("true");
    /// In `auto`, a scan in LLAP needs ORC or Parquet
    AUTO_ENFORCE_VECTORIZED: Flag = "hive.llap.auto.enforce.vectorized", Flag, all("true");
    /// In `auto`, a scan in LLAP needs statistics
    AUTO_ENFORCE_STATS: Flag = "hive.llap.auto.enforce.stats", Flag, all("true");

    /// YARN's memory on a worker, MB; -1 is the machine's
    NODE_MEMORY: OrNone<Size> = "yarn.nodemanager.resource.memory-mb", OrNone(MEGABYTES), all("-1");
    /// Containers on a worker, under `DominantResourceCalculator`
    NODE_CORES: Int = "yarn.nodemanager.resource.cpu-vcores", Int(-1, MANY), all("8");
    /// Or `DominantResourceCalculator`, which counts vcores as well as memory
    RESOURCE_CALCULATOR: OneOf = "yarn.scheduler.capacity.resource-calculator",
        OneOf(&[MEMORY_CALCULATOR, DOMINANT_CALCULATOR]), all("DefaultResourceCalculator");
    /// Containers are multiples of this, MB
    SMALLEST_CONTAINER: Size = "yarn.scheduler.minimum-allocation-mb", MEGABYTES, all("1024");
    /// A larger request is refused, MB
    LARGEST_CONTAINER: Size = "yarn.scheduler.maximum-allocation-mb", MEGABYTES, all("8192");
    /// The fraction of a queue that AMs may hold
    AM_SHARE: Float = "yarn.scheduler.capacity.maximum-am-resource-percent", Float(0.0, 1e6), all("0.1");
    /// A Tez AM's container, MB; four fifths of it are its heap
    AM_MEMORY: Size = "tez.am.resource.memory.mb", MEGABYTES, all("1024");
    /// The container of LLAP's service master, MB (Ambari)
    SERVICE_MASTER: Size = "slider_am_container_mb", MEGABYTES, all("1024");
    /// The daemons' queue
    DAEMON_QUEUE: Names = "hive.llap.daemon.queue.name", Names, all("");
    /// Workers that LLAP may use (Ambari); -1 is all
    LLAP_NODES: OrNone<Int> = "num_llap_nodes", OrNone(Int(0, MANY)), all("-1");
    /// Daemons (Ambari); -1 is `num_llap_nodes`
    DAEMONS: OrNone<Int> = "num_llap_nodes_for_llap_daemons", OrNone(Int(0, MANY)), all("-1");

    /// The most that Ambari's sizing keeps back from the heap, MB; it reserves nothing itself
    AMBARI_HEADROOM: Size = "llap_headroom_space", Size { least: crate::units::Bytes::ZERO, ..MEGABYTES }, all("12288");

    /// A daemon's container, MB; must hold the heap and an in-memory cache
    DAEMON_CONTAINER: OrNone<Size> = "hive.llap.daemon.yarn.container.mb", OrNone(MEGABYTES), all("-1");
    /// A daemon's heap, MB (Ambari); beats the next key
    HEAP: OrNone<Size> = "llap_heap_size", OrNone(MEGABYTES), all("-1");
    /// A daemon's heap, MB
    DAEMON_MEMORY: Size = "hive.llap.daemon.memory.per.instance.mb", MEGABYTES, all("4096");
    /// A daemon's Java options (Ambari, or the launcher's `--args`), for its collector, `-Xms` and G1's regions
    DAEMON_OPTIONS: CommandLine = "llap_java_opts", CommandLine, all("");
    /// Heap kept out of the executors' shares
    HEAP_HEADROOM: PercentOrSize = "hive.llap.daemon.xmx.headroom", PercentOrSize, all("5%");
    /// Fragments that a daemon runs at once
    EXECUTORS: Int = "hive.llap.daemon.num.executors", Int(1, 10_000), all("4");
    /// Fragments that may wait in a daemon
    WAIT_QUEUE: Int = "hive.llap.daemon.task.scheduler.wait.queue.size", Int(1, 10_000), all("10");
    /// Finishable fragments may preempt others
    PREEMPTION: Flag = "hive.llap.daemon.task.scheduler.enable.preemption", Flag, all("true");
    /// The wait queue's order; or `FirstInFirstOutComparator`
    COMPARATOR: OneOf = "hive.llap.daemon.wait.queue.comparator.class.name",
        OneOf(&[SJF_COMPARATOR, FIFO_COMPARATOR]), all("ShortestJobFirstComparator");
    /// A query's tasks on a daemon share each broadcast table
    OBJECT_CACHE: Flag = "hive.llap.object.cache.enabled", Flag, all("true");

    /// IO threads and the cache
    IO_ENABLED: Flag = "hive.llap.io.enabled", Flag, all("true");
    /// `none` keeps the IO threads and drops the cache
    IO_MEMORY_MODE: OneOf = "hive.llap.io.memory.mode", OneOf(&["cache", "none"]), all("cache");
    /// Text is encoded again and cached; HDInsight's `hdp2.6` can too
    IO_ENCODES_TEXT: Flag = "hive.llap.io.encode.enabled", Flag, hdp26("false", "true");
    /// Vectorized scans of ACID tables use the IO layer (never in hdp2.6)
    IO_ACID: Flag = "hive.llap.io.acid", Flag, all("true");
    /// Scans that a daemon reads at once
    IO_THREADS: Int = "hive.llap.io.threadpool.size", Int(1, 10_000), all("10");
    /// A daemon's cache, bytes
    CACHE_SIZE: Size = "hive.llap.io.memory.size", BYTES, all("1GB");
    /// The cache is on the local SSD
    CACHE_ON_SSD: Flag = "hive.llap.io.allocator.mmap", Flag, all("false");
    /// `false` evicts first in, first out
    USE_LRFU: Flag = "hive.llap.io.use.lrfu", Flag, all("true");
    /// 0 evicts the least often used, 1 the least recently used
    LRFU_LAMBDA: Float = "hive.llap.io.lrfu.lambda", SHARE, ["0.01", "0.000001", "0.000001", "0.1", "0.1"];

    /// Of several HiveServer2 instances, only the leader takes connections
    ACTIVE_PASSIVE: Flag = "hive.server2.active.passive.ha.enable", Flag, all("false");
    /// Queries compile side by side
    PARALLEL_COMPILATION: Flag = "hive.driver.parallel.compilation", Flag, hdp("true", "false");
    /// How many may; -1 is any number
    COMPILATION_LIMIT: Int = "hive.driver.parallel.compilation.global.limit", Int(-1, MANY), all("-1");
    /// Seconds to wait for the compile lock; 0 is for ever
    COMPILE_LOCK_TIMEOUT: Time = "hive.server2.compile.lock.timeout", SECONDS, all("0");
    /// Threads in the execution pool
    EXEC_THREADS: Int = "hive.server2.async.exec.threads", Int(1, MANY), all("100");
    /// Queries that may wait for one; more are rejected
    EXEC_QUEUE: Int = "hive.server2.async.exec.wait.queue.size", Int(0, i32::MAX as i64), all("100");
    /// The session pool's queues
    SESSION_QUEUES: Names = "hive.server2.tez.default.queues", Names, all("");
    /// Pooled sessions in each
    SESSIONS_PER_QUEUE: Int = "hive.server2.tez.sessions.per.default.queue", Int(1, 10_000), all("1");
    /// `false` leaves no pool: each connection opens its own session
    START_SESSIONS: Flag = "hive.server2.tez.initialize.default.sessions", Flag, ["true", "true", "false", "true", "true"];
    /// `true` bypasses the pool
    DO_AS: Flag = "hive.server2.enable.doAs", Flag, hdp("false", "true");
    /// The queue of a connection's own session; naming one bypasses the pool
    OWN_QUEUE: Names = "tez.queue.name", Names, all("");
    /// `ignore` drops that name, and `false` fails each query that has one
    OWN_QUEUE_ALLOWED: OneOf = "hive.server2.tez.sessions.custom.queue.allowed",
        OneOf(&["true", "false", "ignore"]), hdp("ignore", "true");
    /// The queue of a resource plan's AMs
    INTERACTIVE_QUEUE: Names = "hive.server2.tez.interactive.queue", Names, all("");
    /// Milliseconds between tests of the plan's triggers
    TRIGGER_INTERVAL: Time = "hive.trigger.validation.interval", MILLISECONDS, all("500");
    /// Seconds after which a connection's own idle session closes; -1 is never
    SESSION_IDLE_TIMEOUT: OrNone<Time> = "tez.session.am.dag.submit.timeout.secs", OrNone(SECONDS), hdp("1209600", "300");
    /// A further limit on DAGs at once; -1 is none
    CONCURRENT_QUERIES: Int = "hive.server2.llap.concurrent.queries", Int(-1, MANY), all("-1");
    /// Rows in a round trip to the client
    FETCH_SIZE: Int = "hive.server2.thrift.resultset.default.fetch.size", Int(1, i32::MAX as i64), all("1000");
    /// HiveServer2 itself reads a described scan with no steps; with `minimal`, only one with no filter
    FETCH_CONVERSION: OneOf = "hive.fetch.task.conversion", OneOf(&["none", "minimal", "more"]), all("more");
    /// A filtered one must have files of at most this size, bytes; -1 is any
    FETCH_THRESHOLD: OrNone<Size> = "hive.fetch.task.conversion.threshold", OrNone(BYTES), since4("1073741824", "209715200");
    /// From 4.0, holds one with no filter to that size too
    FETCH_CACHING: Flag = "hive.fetch.task.caching", Flag, all("true");
    /// A repeated statement is answered from its earlier result (never in hdp2.6, or with doAs)
    RESULTS_CACHE: Flag = "hive.query.results.cache.enabled", Flag, all("true");
    /// The same for tables that are not transactional
    CACHES_PLAIN_TABLES: Flag = "hive.query.results.cache.nontransactional.tables.enabled", Flag, all("false");
    /// The results that one HiveServer2 keeps
    RESULTS_CACHE_SIZE: OrNone<Size> = "hive.query.results.cache.max.size", OrNone(BYTES), all("2147483648");
    /// The largest result that it keeps
    LARGEST_RESULT: OrNone<Size> = "hive.query.results.cache.max.entry.size", OrNone(BYTES), all("10485760");
    /// How long it keeps one
    RESULT_LIFETIME: Time = "hive.query.results.cache.max.entry.lifetime", SECONDS, all("3600");
    /// With parallel compilation, a statement waits for its running twin
    WAITS_FOR_RESULTS: Flag = "hive.query.results.cache.wait.for.pending.results", Flag, all("true");
    /// A query that runs out of memory is run again (never in hdp2.6)
    REEXECUTION: Flag = "hive.query.reexecution.enabled", Flag, all("true");
    /// Only `reoptimize` asks for that. With `overlay`, the first rerun does not need a changed plan
    REEXECUTION_STRATEGIES: Names = "hive.query.reexecution.strategies", Names, all("overlay,reoptimize");
    /// The most reruns; those after the first need a changed plan
    REEXECUTION_COUNT: Int = "hive.query.reexecution.max.count", Int(0, 10), all("1");
    /// Unless `query`, later runs of the query use the rows observed
    REEXECUTION_SCOPE: OneOf = "hive.query.reexecution.stats.persist.scope",
        OneOf(&["query", "hiveserver", "metastore"]), since4("query", "metastore");

    /// With no statistics, a table is taken to be this multiple of its files
    DESERIALIZATION_FACTOR: Float = "hive.stats.deserialization.factor", Float(0.001, 1e6), hdp26("1", "10");
    /// Joins may become hash joins
    AUTO_CONVERT_JOIN: Flag = "hive.auto.convert.join", Flag, all("true");
    /// The join threshold, bytes
    JOIN_THRESHOLD: Size = "hive.auto.convert.join.noconditionaltask.size", BYTES, all("10000000");
    /// Most keys in a broadcast table; below 1 is no limit
    MAX_TABLE_ENTRIES: Int = "hive.auto.convert.join.hashtable.max.entries", Int(-1, i64::MAX), hdp26("40000000", "21000000");
    /// A big input above this size lifts that limit
    MAX_SHUFFLE_SIZE: OrNone<Size> = "hive.auto.convert.join.shuffle.max.size", OrNone(BYTES), all("10000000000");
    /// Dynamically partitioned hash joins
    PARTITIONED_HASH_JOIN: Flag = "hive.optimize.dynamic.partition.hashjoin", Flag, hdp("true", "false");
    /// A plan's bucket map joins are kept
    BUCKET_MAP_JOIN: Flag = "hive.convert.join.bucket.mapjoin.tez", Flag, hdp("false", "true");
    /// A plan's sort-merge-bucket joins are kept
    SMB_JOIN: Flag = "hive.auto.convert.sortmerge.join", Flag, hdp26("false", "true");
    /// Share of the threshold borrowed from each executor
    OVERSUBSCRIBE_FACTOR: Float = "hive.llap.mapjoin.memory.oversubscribe.factor", Float(0.0, 100.0), all("0.2");
    /// Executors borrowed from; in 4.0, -1 is a third of them
    OVERSUBSCRIBE_EXECUTORS: Int = "hive.llap.memory.oversubscription.max.executors.per.query",
        Int(-1, 10_000), since4("3", "-1");
    /// The monitor allows this multiple of the oversubscribed size; 0 turns it off
    INFLATION_FACTOR: Float = "hive.hash.table.inflation.factor", Float(0.0, 1000.0), all("2");
    /// Rows between the monitor's checks; 0 turns it off
    MONITOR_INTERVAL: Int = "hive.llap.mapjoin.memory.monitor.check.interval", Int(0, i64::MAX), all("100000");
    /// Fast hash tables in place of optimized ones
    FAST_TABLES: Flag = "hive.vectorized.execution.mapjoin.native.fast.hashtable.enabled", Flag, hdp("true", "false");
    /// A table doubles when this full
    LOAD_FACTOR: Float = "hive.hashtable.loadfactor", Float(0.01, 1.0), all("0.75");
    /// Divides the estimated keys when a table is created
    KEY_COUNT_ADJUSTMENT: Float = "hive.hashtable.key.count.adjustment", Float(0.01, 100.0), ["1", "2", "2", "0.99", "0.99"];
    /// A table's values are held in buffers of this size, bytes
    WRITE_BUFFER: Size = "hive.mapjoin.optimized.hashtable.wbsize", SOME_BYTES, all("8MB");
    /// Threads that load a large fast table (4.0)
    LOAD_THREADS: Int = "hive.mapjoin.hashtable.load.threads", Int(1, 1024), all("2");

    /// `false` runs every vertex in row mode
    VECTORIZATION: Flag = "hive.vectorized.execution.enabled", Flag, all("true");
    /// `false` ignores a plan's pruning events
    PARTITION_PRUNING: Flag = "hive.tez.dynamic.partition.pruning", Flag, all("true");
    /// `false` ignores a plan's bloom filters
    SEMIJOIN_REDUCTION: Flag = "hive.tez.dynamic.semijoin.reduction", Flag, all("true");
    /// `false` ignores them too, and skips no row group
    INDEX_FILTER: Flag = "hive.optimize.index.filter", Flag, ["true", "true", "false", "true", "true"];
    /// Row-mode aggregation's share of executor memory
    AGGREGATION_MEMORY: Float = "hive.map.aggr.hash.percentmemory", SHARE, all("0.5");
    /// Vectorized aggregation's share
    AGGREGATION_FLUSH: Float = "hive.map.aggr.hash.force.flush.memory.threshold", SHARE, all("0.9");
    /// Vectorized aggregation flushes beyond this many groups
    AGGREGATION_ENTRIES: Int = "hive.vectorized.groupby.maxentries", Int(1, i32::MAX as i64), all("1000000");
    /// Hash aggregation is abandoned above this many groups per row
    AGGREGATION_REDUCTION: Float = "hive.map.aggr.hash.min.reduction", SHARE, ["0.99", "0.99", "0.5", "0.99", "0.99"];
    /// Rows that a window function holds before it spills
    WINDOW_ROWS: Int = "hive.join.cache.size", Int(1, i32::MAX as i64), all("25000");
    /// The buffer that a sorted output asks for, MB
    SORT_BUFFER: Size = "tez.runtime.io.sort.mb", MEGABYTES, all("100");
    /// The buffer that an unsorted output asks for, MB
    UNSORTED_BUFFER: Size = "tez.runtime.unordered.output.buffer.size-mb", MEGABYTES, all("100");
    /// Shuffled rows are compressed, to `costs.shuffle_ratio`
    SHUFFLE_COMPRESSION: Flag = "tez.runtime.compress", Flag, hdp("true", "false");
    /// The share of executor memory that an input asks for
    FETCH_BUFFER: Float = "tez.runtime.shuffle.fetch.buffer.percent", SHARE, hdp("0.6", "0.9");

    /// Estimated bytes for each reducer
    BYTES_PER_REDUCER: Size = "hive.exec.reducers.bytes.per.reducer", SOME_BYTES, hdp("67108864", "256000000");
    /// Above 0, the tasks of every reducer that the plan has not fixed, whatever the other keys say
    REDUCERS: Int = "mapreduce.job.reduces", Int(-1, MANY), all("-1");
    /// Most reducers in a vertex
    MAX_REDUCERS: Int = "hive.exec.reducers.max", Int(1, MANY), all("1009");
    /// Tez may shrink a reducer vertex at run time
    AUTO_REDUCERS: Flag = "hive.tez.auto.reducer.parallelism", Flag, hdp("true", "false");
    /// Down to this multiple of the estimate
    MIN_PARTITION_FACTOR: Float = "hive.tez.min.partition.factor", Float(0.0, 100.0), all("0.25");
    /// From this multiple
    MAX_PARTITION_FACTOR: Float = "hive.tez.max.partition.factor", Float(0.0, 100.0), all("2");
    /// Fewest reducers for each executor in the cluster
    REDUCERS_PER_EXECUTOR: Float = "hive.tez.llap.min.reducer.per.executor", Float(0.0, 100.0), since4("0.95", "0.33");
    /// Reducers start when this share of their sources has finished
    SLOW_START_MIN: Float = "tez.shuffle-vertex-manager.min-src-fraction", SHARE, hdp("0.2", "0.25");
    /// All have started at this share
    SLOW_START_MAX: Float = "tez.shuffle-vertex-manager.max-src-fraction", SHARE, hdp("0.4", "0.75");

    /// A container's heap as a share of it, unless its options size it; -1 is 0.7 below 4 GB, else 0.8
    CONTAINER_HEAP_SHARE: OrNone<Float> = "tez.container.max.java.heap.fraction", OrNone(Float(0.01, 1.0)), hdp("-1", "0.8");
    /// A task's container, MB; -1 takes the next key. In LLAP, total heap over this gives the slots that splits are grouped for
    CONTAINER_SIZE: OrNone<Size> = "hive.tez.container.size", OrNone(MEGABYTES), all("-1");
    /// Its size in that case, MB; -1 or 0 is 1024
    MAP_MEMORY: OrNone<Size> = "mapreduce.map.memory.mb", OrNone(Size { least: crate::units::Bytes::ZERO, ..MEGABYTES }), all("-1");
    /// A container's Java options, for `-Xmx`, `-Xms` and its collector
    CONTAINER_OPTIONS: CommandLine = "hive.tez.java.opts", CommandLine, all("");
    /// They are these instead while `hive.tez.container.size` is -1
    MAP_OPTIONS: CommandLine = "mapreduce.map.java.opts", CommandLine, all("");
    /// A container takes another task when its own ends
    CONTAINER_REUSE: Flag = "tez.am.container.reuse.enabled", Flag, all("true");
    /// An idle container goes back to YARN after at least this long, ms; -1 is never
    IDLE_RELEASE_MIN: OrNone<Time> = "tez.am.container.idle.release-timeout-min.millis", OrNone(MILLISECONDS), hdp("10000", "5000");
    /// And at most this long
    IDLE_RELEASE_MAX: OrNone<Time> = "tez.am.container.idle.release-timeout-max.millis", OrNone(MILLISECONDS), hdp("20000", "10000");
    /// Containers that a session keeps however idle they are
    HELD_CONTAINERS: Int = "tez.am.session.min.held-containers", Int(0, MANY), all("0");
    /// An idle container asks for work half this late, ms
    CONTAINER_POLL: Time = "tez.task.get-task.sleep.interval-ms.max", MILLISECONDS, all("200");
    /// A session starts containers when it opens, and keeps them
    PREWARM: Flag = "hive.prewarm.enabled", Flag, all("false");
    /// How many
    PREWARM_CONTAINERS: Int = "hive.prewarm.numcontainers", Int(0, MANY), hdp("3", "10");

    /// `CombineHiveInputFormat` checks every partition's path before a DAG is submitted
    INPUT_FORMAT: OneOf = "hive.tez.input.format", OneOf(&[HIVE_INPUT_FORMAT, COMBINE_INPUT_FORMAT]), all("HiveInputFormat");
    /// `ETL` reads each ORC file's tail before any task starts, `BI` reads none, and `HYBRID` chooses
    SPLIT_STRATEGY: OneOf = "hive.exec.orc.split.strategy", OneOf(&["HYBRID", "BI", "ETL"]), all("HYBRID");
    /// Threads that list the directories of a table that is not ORC
    LISTING_THREADS: Int = "mapreduce.input.fileinputformat.list-status.num-threads", Int(1, 10_000), all("1");
    /// Groups wanted for each slot
    SPLIT_WAVES: Float = "tez.grouping.split-waves", Float(0.001, 1000.0), all("1.7");
    /// Smallest group, bytes
    GROUP_MIN: Size = "tez.grouping.min-size", SOME_BYTES, hdp("16MB", "50MB");
    /// Largest group, bytes
    GROUP_MAX: Size = "tez.grouping.max-size", SOME_BYTES, all("1GB");
    /// Groups never mix daemons
    GROUP_NODE_LOCAL: Flag = "tez.grouping.node.local.only", Flag, hdp("true", "false");
    /// A split always prefers the same daemon
    CONSISTENT_SPLITS: Flag = "hive.llap.client.consistent.splits", Flag, all("true");
    /// Threads in an AM that list ORC directories and read files' tails
    SPLIT_THREADS: Int = "hive.orc.compute.splits.num.threads", Int(1, 10_000), all("10");
    /// Hive 4's name for that, which wins where it is given
    RENAMED_SPLIT_THREADS: Int = "hive.compute.splits.num.threads", Int(1, 10_000), all("10");
    /// Milliseconds that a task waits for its preferred daemon; -1 is for ever
    LOCALITY_DELAY: OrNone<Time> = "hive.llap.task.scheduler.locality.delay", OrNone(MILLISECONDS), ["-1", "8000", "0", "0", "0"];
    /// An AM's attempts on one daemon; 0 is executors plus wait queue, -1 any number
    TASKS_PER_NODE: Int = "hive.llap.task.scheduler.num.schedulable.tasks.per.node", Int(-1, MANY), all("0");
    /// First back-off from a daemon, ms
    BACKOFF_MIN: Time = "hive.llap.task.scheduler.node.reenable.min.timeout.ms", MILLISECONDS, all("200");
    /// Longest back-off, ms
    BACKOFF_MAX: Time = "hive.llap.task.scheduler.node.reenable.max.timeout.ms", MILLISECONDS, all("10000");
    /// Growth of the back-off
    BACKOFF_FACTOR: Float = "hive.llap.task.scheduler.node.disable.backoff.factor", Float(1.0, 100.0), all("1.5");
    /// A waiting task hears of its inputs half this late, ms
    TASK_HEARTBEAT: Time = "tez.task.am.heartbeat.interval-ms.max", MILLISECONDS, all("100");

    /// A silent daemon leaves the registry after this long, ms, or `costs.zookeeper_session` if that is shorter
    ZOOKEEPER_TIMEOUT: Time = "hive.zookeeper.session.timeout", MILLISECONDS, since4("1200000", "120000");
    /// A DAG fails after this long with no daemon, seconds
    NO_DAEMON_TIMEOUT: Time = "hive.llap.task.scheduler.timeout.seconds", SECONDS, all("60");
    /// A submit to a dead daemon ends after this long, ms
    CONNECTION_TIMEOUT: Time = "hive.llap.task.communicator.connection.timeout.ms", MILLISECONDS, all("16000");
    /// A silent attempt fails after this long, ms
    TASK_TIMEOUT: Time = "tez.task.timeout-ms", MILLISECONDS, hdp("90000", "300000");
    /// At the next of these checks, ms
    TASK_TIMEOUT_CHECK: Time = "tez.task.heartbeat.timeout.check-ms", MILLISECONDS, hdp("15000", "30000");
    /// A fetch of lost output fails after this long, ms, and its task is run again
    FETCH_TIMEOUT: Time = "tez.runtime.shuffle.connect.timeout", MILLISECONDS, hdp("30000", "180000");
    /// This many failures of one task fail the DAG
    MAX_FAILED_ATTEMPTS: Int = "tez.am.task.max.failed.attempts", Int(1, 1000), all("4");
}
