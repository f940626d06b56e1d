//! The fields of a scenario file, once a variant's overrides have been applied.
//!
//! Their comments are what an editor shows, by way of the JSON Schema.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::accept::AcceptEntry;
use super::expect::TargetEntry;
use super::faults::FaultEntry;
use super::fields::*;
use super::growth::GrowthEntry;
use super::prices::PricesEntry;
use super::resource_plan::PlanEntry;
use super::scaling::ScalingEntry;
use super::schema;
use super::shape::ShapeEntry;
use super::statistics::{ErrorFactor, Statistics};
use super::typed::Placed;
use crate::config::HiveVersion;
use crate::machine::{Store, StoreKind};
use crate::memory::budget::Oversubscription;
use crate::plan::scan::{Format, Storage};
use crate::scenario::calibration::Calibration;
use crate::scenario::{Costs, PathCheck, PrunedReads, Replay};
use crate::sizing::Method;
use crate::units::clock::{Clock, TimeOfDay};
use crate::units::{ArrivalRate, Bytes, Duration};

pub const FORMAT_VERSION: u64 = 1;
pub const DEFAULT_HEAD: &str = "D13_v2";
pub const DEFAULT_REPLICATIONS: u32 = 5;
pub const DEFAULT_SEED: u64 = 1;

pub type Config = BTreeMap<String, Placed<String>>;
type RowBytes = Positive<1_000_000_000>;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Document {
    /// The release whose defaults and behaviour apply.
    #[serde(default)]
    pub hive_version: HiveVersion,
    /// The major version of Java. By default, the one that the release was built for.
    pub java: Option<Placed<Count<99>>>,
    /// The machines.
    pub cluster: Placed<ClusterEntry>,
    /// How the sizes that are not given are derived.
    pub sizing: Option<Placed<Method>>,
    /// Configuration files and conf folders.
    #[serde(default)]
    pub config_files: Vec<Placed<String>>,
    /// Hadoop keys, which beat the files.
    #[schemars(schema_with = "schema::hadoop_keys")]
    #[serde(default)]
    pub config: Config,
    /// Choices in the model that no Hadoop key makes.
    #[serde(default)]
    pub model: ModelEntry,
    /// Costs to change, or the path of a file that holds them.
    #[schemars(schema_with = "schema::costs")]
    #[serde(default)]
    pub costs: Costs,
    /// How well those costs predicted real runs. `llapsim calibrate` writes it.
    pub calibration: Option<Calibration>,
    /// How well this scenario replays the runs that it was made from. `llapsim import` writes it.
    pub replay: Option<Replay>,
    /// Multiplies the `scale` of every query, as when the data grows.
    pub scale: Option<Scale>,
    /// The tables of described queries, and corrections to those of plans.
    #[serde(default)]
    pub tables: BTreeMap<String, Placed<TableEntry>>,
    /// What can be asked.
    pub queries: Placed<Vec<Placed<QueryEntry>>>,
    /// Streams of arrivals, which run together.
    pub workload: Placed<Vec<Placed<StreamEntry>>>,
    /// Arrivals stop here, and running queries finish.
    pub duration: Option<Placed<Duration>>,
    /// The start of the run, which the summary leaves out.
    pub warmup: Option<Placed<Duration>>,
    /// What the clock shows at time 0. By default, a trace's first timestamp, or else a Monday at midnight.
    pub starts: Option<Clock>,
    /// How the number of workers changes, from `cluster.workers` at time 0.
    pub scaling: Option<Placed<ScalingEntry>>,
    /// How much the data and the load grow in a month.
    pub growth: Option<Placed<GrowthEntry>>,
    /// Simulate this many months of growth from now.
    pub month: Option<Placed<Whole<600>>>,
    /// A label for prices, such as USD.
    pub currency: Option<Placed<Name>>,
    /// List prices, a discount, and what is paid beside the machines.
    pub prices: Option<Placed<PricesEntry>>,
    /// Runs of each variant, with different random draws.
    pub replications: Option<Count<10_000>>,
    pub seed: Option<u64>,

    /// Workload management: pools and triggers.
    pub resource_plan: Option<Placed<PlanEntry>>,
    /// What happens to daemons during a run.
    #[serde(default)]
    pub faults: Vec<Placed<FaultEntry>>,
    /// Targets for `check` and `optimize`.
    #[serde(default)]
    pub expect: Vec<Placed<TargetEntry>>,
    /// Findings of `lint` that do no harm here.
    #[serde(default)]
    pub accept: Vec<Placed<AcceptEntry>>,

    // These are read before the variants are made. They are listed so that a misspelling gets its suggestion.
    /// The version of this file format.
    #[schemars(with = "Option<Count<1>>")]
    #[serde(rename = "version")]
    _version: Option<IgnoredAny>,
    /// The variant that the others are compared with. By default, the first.
    #[schemars(with = "Option<String>")]
    #[serde(rename = "baseline")]
    _baseline: Option<IgnoredAny>,
    /// Named sets of changes, each by a Hadoop key or a path such as `cluster.workers`.
    #[schemars(with = "Option<BTreeMap<String, Option<BTreeMap<String, serde_json::Value>>>>")]
    #[serde(rename = "variants")]
    _variants: Option<IgnoredAny>,
    /// For each key or path, the values to try. Every combination is crossed with the variants.
    #[schemars(with = "Option<BTreeMap<String, serde_json::Value>>")]
    #[serde(rename = "sweep")]
    _sweep: Option<IgnoredAny>,
    /// For each key or path that `optimize` may change, a list of values or {from, to, step}.
    #[schemars(with = "Option<BTreeMap<String, serde_json::Value>>")]
    #[serde(rename = "search")]
    _search: Option<IgnoredAny>,
}

impl Document {
    pub fn replications(&self) -> u32 {
        self.replications.map_or(DEFAULT_REPLICATIONS, |count| count.0)
    }

    pub fn store(&self) -> Store {
        self.cluster.storage.clone().unwrap_or_default().beside(&self.cluster.worker.0)
    }

    pub fn storage(&self) -> Storage {
        let store = self.store();
        // `hive.exec.orc.blob.storage.split.size`.
        let is_cut_by_hive = store.kind == StoreKind::S3 && self.hive_version.behaviour().has_hive_4_splits;
        self.costs.storage(if is_cut_by_hive { Bytes::mib(128) } else { store.block })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ClusterEntry {
    /// The number of worker machines.
    pub workers: Count<10_000>,
    pub worker: MachineChoice,
    /// Where the tables are: adls, wasb, s3, gcs or hdfs. By default, the store of the worker's cloud, or else HDFS.
    pub storage: Option<StoreChoice>,
    /// The machine that runs HiveServer2.
    pub head: Option<MachineChoice>,
    /// HiveServer2 has no machine of its own, and compiles and submits on the first worker's cores.
    #[serde(default)]
    pub head_on_worker: bool,
    /// HiveServer2 instances that take connections.
    pub servers: Option<Count<100>>,
    /// The cluster that `config_files` describe, if it is not this one. Their daemons are then sized for this one.
    pub configured_for: Option<ConfiguredFor>,
    /// `false` keeps the daemons of `config_files` as they are, whatever the machines.
    pub resize: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ConfiguredFor {
    pub workers: Option<Count<10_000>>,
    pub worker: Option<MachineChoice>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ModelEntry {
    pub oversubscription: Oversubscription,
    pub pruned_reads: PrunedReads,
    pub g1_region: Option<Placed<Bytes>>,
    pub path_check: Option<Placed<PathCheck>>,
    pub estimate_error: Option<ErrorFactor>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TableEntry {
    /// The true number of rows.
    pub rows: Option<Rows>,
    /// What Hive's statistics say.
    pub estimated_rows: Option<Rows>,
    /// The serialized width of the columns that queries use.
    pub row_bytes: Option<RowBytes>,
    /// The size of its files, which Hive shows as `totalSize`.
    pub size: Option<Bytes>,
    pub files: Option<Count<100_000_000>>,
    pub partitions: Option<Count<10_000_000>>,
    /// The days that its rows span, for plans that filter by date.
    pub days: Option<Count<1_000_000>>,
    /// The share of its row groups that a filtered scan must read. It is below 1 if the table is sorted.
    pub row_group_share: Option<Positive<1>>,
    #[serde(default)]
    pub format: Format,
    /// Other names under which plans scan this table.
    #[serde(default)]
    pub aliases: Vec<String>,
    #[serde(default)]
    pub acid: bool,
    #[serde(default)]
    pub header: bool,
    #[serde(default)]
    pub statistics: Statistics,
    pub estimate_error: Option<ErrorFactor>,
}

/// One of `explain`, `profile`, `scan` and `vertices` gives the query's kind.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct QueryEntry {
    pub name: Option<Name>,
    /// Multiplies the large tables, and what follows from them.
    pub scale: Option<Scale>,
    /// Replaces the compile time that the costs give.
    pub compile: Option<Time>,
    pub skew: Option<Amount<3>>,
    pub hot_key: Option<Share>,
    /// A file of EXPLAIN output, or a pattern such as `plans/*.txt`.
    pub explain: Option<Placed<String>>,
    /// A profile that `llapsim import` wrote.
    pub profile: Option<Placed<String>>,
    /// Hadoop keys for this query alone, as `SET` gives them. They beat those of its stream.
    #[schemars(schema_with = "schema::hadoop_keys")]
    #[serde(default)]
    pub config: Config,
    /// For a plan: by table or alias, the share of the rows that truly passes its filter.
    #[serde(default)]
    pub keep: BTreeMap<String, Share>,
    /// For a plan: by vertex, the true number of the groups that it merges.
    #[serde(default)]
    pub groups: BTreeMap<String, SomeRows>,
    /// The server that printed the plan.
    pub compiled_with: Option<CompiledWith>,
    /// The table that a described query streams.
    pub scan: Option<ScanEntry>,
    /// What follows the scan, in order.
    pub steps: Option<Vec<StepEntry>>,
    /// A query known by its measured task times.
    pub vertices: Option<Vec<VertexEntry>>,
    /// The rows that the client fetches.
    pub result_rows: Option<Rows>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CompiledWith {
    pub hive_version: Option<HiveVersion>,
    #[serde(default)]
    pub config_files: Vec<Placed<String>>,
    #[schemars(schema_with = "schema::hadoop_keys")]
    #[serde(default)]
    pub config: Config,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ScanEntry {
    pub table: Placed<String>,
    /// The share left by partition pruning.
    pub read: Option<Positive<1>>,
    /// The share of that which passes the filter.
    pub keep: Option<Share>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum StepEntry {
    Join {
        table: Placed<String>,
        #[serde(default)]
        key: KeyEntry,
        value_bytes: Option<Amount<1_000_000_000>>,
        keep: Option<Share>,
        matches: Option<Amount<1_000_000>>,
    },
    Aggregate {
        groups: SomeRows,
    },
    Window {
        partitions: Option<SomeRows>,
    },
    Sort {
        limit: Option<SomeRows>,
    },
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum KeyEntry {
    #[default]
    Int,
    Bigint,
    String,
    Multi,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct VertexEntry {
    pub name: Name,
    pub tasks: Count<1_000_000>,
    pub task_time: Time,
    #[serde(default)]
    pub user_code: bool,
    #[serde(default)]
    pub shuffle_from: Vec<String>,
    #[serde(default)]
    pub broadcast_from: Vec<String>,
}

/// One of `trace`, `rate`, `sequence` and `users` gives the stream's kind.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StreamEntry {
    pub name: Name,
    /// Each waits for a result, thinks and asks again.
    pub users: Option<Count<100_000>>,
    pub think: Option<Time>,
    /// Poisson arrivals, such as `30/h`.
    pub rate: Option<ArrivalRate>,
    /// A weight for each query. Without it, all are equally likely.
    pub mix: Option<BTreeMap<String, Placed<Amount<1_000_000_000_000>>>>,
    /// Queries that each user runs once, in order.
    pub sequence: Option<Vec<Placed<String>>>,
    /// A CSV file of arrivals, or SWIM's jobs.
    pub trace: Option<Placed<String>>,
    /// When the stream begins.
    pub start: Option<Duration>,
    /// Multiplies `rate` or `users` from each time of day on, as in `{"08:00": 1, "18:00": 0.3}`; or `office`.
    pub shape: Option<Placed<ShapeEntry>>,
    /// Multiplies them on Saturday and Sunday.
    pub weekend: Option<Amount<1000>>,
    /// Runs the `sequence` every day at this time.
    pub daily_at: Option<TimeOfDay>,
    /// The share of the arrivals that repeat an earlier statement exactly.
    pub repeats: Option<ShareOrPercent>,
    /// Takes only the rows of the trace that have this in their `group` column.
    pub group: Option<Placed<String>>,
    /// Hadoop keys for the queries of this stream, as `SET` gives them.
    #[schemars(schema_with = "schema::hadoop_keys")]
    #[serde(default)]
    pub config: Config,
}
