//! A checked scenario: everything that a simulation needs, with nothing left to read.

pub mod calibration;
pub mod costs;
mod estimate_errors;
mod fault;
mod findings;
mod footprint;
mod growth;
mod recorded;
pub mod resource_plan;
pub mod scaling;
mod target;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use calibration::Calibration;
pub use costs::Costs;
pub use estimate_errors::EstimateErrors;
pub use fault::{Fault, FaultKind};
pub use findings::Acceptance;
pub use growth::Growth;
pub use recorded::{Conditions, Recorded, Replay};
use resource_plan::ResourcePlan;
use scaling::Scaling;
pub use target::{Bound, Target};

use super::saved::inputs::Written;
use crate::config::{Settings, keys};
use crate::error::{Problem, Result, Warnings, position_of};
use crate::kernel::Distribution;
use crate::machine::{ListPrice, Machine, Store};
use crate::memory::java::{Java, JavaHeap};
use crate::metrics::Metric;
use crate::plan::dag::{Dag, OperatorId};
use crate::plan::{Catalog, Plan, Planner, Request, Stated};
use crate::units::clock::{Clock, DAY, Weekly};
use crate::units::{Duration, SimTime};
use crate::yarn::Site;
use crate::yarn::{Admission, Refusal};

#[derive(Debug)]
pub struct Scenario {
    /// The file's name less its extension.
    pub name: String,
    pub swept_keys: Vec<String>,
    pub variants: Vec<Variant>,
    /// The place of the one that the others are compared with.
    pub baseline: usize,
    /// A scenario file that holds every value used and replays the run.
    pub resolved: String,
    /// What reading it warned of, without the places, which are of no use on another machine.
    pub warnings: Vec<String>,
    /// The files on disk that it was read from: its own, and all that it names or that those include.
    pub inputs: Vec<PathBuf>,
    /// It was read from a `resolved.yaml`, which lacks the values that only `lint` reads.
    pub is_replay: bool,
    pub written: Written,
}

#[derive(Clone, Debug)]
pub struct Variant {
    /// Unique: the entry of `variants`, then any swept values.
    pub name: String,
    /// The entry of `variants` alone.
    pub family: String,
    /// One for each swept key: as typed, or its position if the key is not modelled.
    pub swept_values: Vec<String>,
    pub cluster: Cluster,
    /// What queries are planned for: the settings in force, the join budget and the number of daemons.
    pub planner: Planner,
    /// Why the cluster would not start. Such a variant is not simulated.
    pub cannot_start: Option<Refusal>,
    pub pruned_reads: PrunedReads,
    pub path_check: PathCheck,
    pub java: Java,
    pub costs: Costs,
    pub calibration: Option<Calibration>,
    pub replay: Option<Replay>,
    pub catalog: Arc<Catalog>,
    pub estimate_errors: EstimateErrors,
    /// Tables whose files begin with a header line, and tables with no statistics.
    pub headed_tables: BTreeSet<String>,
    pub unanalyzed_tables: BTreeSet<String>,
    /// Tables whose statistics are missing, stale or in error.
    pub misjudged_tables: BTreeSet<String>,
    pub queries: Vec<Query>,
    pub streams: Vec<Stream>,
    pub resource_plan: Option<ResourcePlan>,
    pub faults: Vec<Fault>,
    pub clock: Clock,
    pub scaling: Option<Scaling>,
    /// The queries and streams have already grown.
    pub growth: Growth,
    pub prices: Prices,
    /// Each setting of the configuration files that was changed for these machines, in words.
    pub resized: Vec<String>,
    pub targets: Vec<Target>,
    pub accepted: Vec<Acceptance>,
    /// Arrivals stop here. Absent only if every stream ends by itself.
    pub duration: Option<Duration>,
    pub warmup: Duration,
    pub replications: u32,
    pub seed: u64,
}

#[derive(Clone, Debug)]
pub struct Cluster {
    pub site: Site,
    pub store: Store,
    /// One for each HiveServer2, whether or not it takes connections. None if they run on the first worker.
    pub heads: u32,
    pub head: Machine,
}

/// What the bill holds beside the machines, whose own prices have had the discount.
#[derive(Clone, Debug, Default)]
pub struct Prices {
    pub currency: Option<String>,
    pub fixed_per_hour: f64,
    pub discount: f64,
    /// The list prices that were used.
    pub listed: Vec<ListPrice>,
}

/// The thread pools of HIVE-21210.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize, serde::Serialize, schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum PathCheck {
    #[default]
    Fixed,
    Logarithmic,
    Direct,
}

/// Which part of its table a pruned scan reads.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize, serde::Serialize, schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum PrunedReads {
    /// The newest part, every time.
    #[default]
    Fixed,
    /// A part drawn for each run, with recent ones favoured.
    Vary,
}

#[derive(Clone, Debug)]
pub struct Query {
    pub name: String,
    pub plan: Arc<Plan>,
    pub scale: f64,
    pub compiled_with: Option<Arc<Planner>>,
    /// `compiled_with` names the scenario's own configuration files, and so moves with every edit of them.
    pub is_compiled_with_live_files: bool,
    /// One of the jobs that a trace brings with it, each of which arrives once.
    pub is_trace_job: bool,
    /// Replaces the compile time that the costs give.
    pub compile: Option<Distribution>,
    /// Replaces the spread of task sizes that the costs give.
    pub skew: Option<f64>,
    /// The share of a shuffle join's or a window's rows that have one key.
    pub hot_key: f64,
    pub stated: Stated,
    /// For a profiled query.
    pub recorded: Option<Arc<Recorded>>,
    /// If it has a `config` of its own.
    pub session: Option<Arc<Session>>,
}

/// The server as one connection sees it, after its `SET` statements.
#[derive(Debug)]
pub struct Session {
    pub planner: Planner,
    /// Those that it sets.
    pub keys: BTreeSet<&'static str>,
}

impl Query {
    /// Whether its times were taken from real runs, and do not follow from the costs.
    pub fn is_recorded(&self) -> bool {
        self.recorded.is_some() || self.plan.is_measured()
    }

    pub fn new(name: String, plan: Arc<Plan>) -> Self {
        Self {
            name,
            plan,
            scale: 1.0,
            compiled_with: None,
            is_compiled_with_live_files: false,
            is_trace_job: false,
            compile: None,
            skew: None,
            hot_key: 0.0,
            stated: Stated::default(),
            recorded: None,
            session: None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Stream {
    pub name: String,
    pub arrivals: Arrivals,
    pub start: SimTime,
    /// For each query, if the stream has a `config`.
    pub sessions: Vec<Option<Arc<Session>>>,
    /// Multiplies its rate or its users.
    pub shape: Option<Weekly<f64>>,
    /// Its sequence begins again a day after each `start`.
    pub is_daily: bool,
    /// The share of its arrivals that repeat an earlier statement.
    pub repeats: f64,
}

impl Stream {
    pub fn new(name: String, arrivals: Arrivals) -> Self {
        Self {
            name,
            arrivals,
            start: SimTime::ZERO,
            sessions: Vec::new(),
            shape: None,
            is_daily: false,
            repeats: 0.0,
        }
    }

    pub fn highest_level(&self) -> f64 {
        self.shape.as_ref().map_or(1.0, |shape| shape.values().fold(0.0, f64::max))
    }

    /// The seconds of a span, each weighed by the stream's level.
    pub fn level_secs(&self, start: SimTime, end: SimTime) -> f64 {
        self.shape.as_ref().map_or((end - start).as_secs(), |shape| {
            shape.spans(start, end).map(|(from, to, level)| level * (to - from).as_secs()).sum()
        })
    }

    /// How often its sequence can begin in a run of this `duration`.
    pub fn rounds(&self, duration: Option<Duration>) -> f64 {
        duration.filter(|_| self.is_daily).map_or(1.0, |duration| duration.0.div_ceil(DAY.0) as f64)
    }
}

/// Queries are indexes into the variant's list.
#[derive(Clone, Debug)]
pub enum Arrivals {
    /// Each user waits for the result, thinks and asks again.
    Closed {
        users: u32,
        think: Distribution,
        mix: Mix,
    },
    Poisson {
        mean_gap: Duration,
        mix: Mix,
    },
    /// Each user runs the list, which is not empty, once.
    Sequence {
        users: u32,
        think: Distribution,
        queries: Vec<usize>,
    },
    /// In order of arrival.
    Trace(Arc<[TraceRow]>),
}

/// Queries with their weights: at least one, each above zero, and with a finite sum.
pub type Mix = Vec<(usize, f64)>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TraceRow {
    pub arrival: SimTime,
    pub query: usize,
    /// Rows of one user share a connection. Without a user, each row has its own.
    pub user: Option<u32>,
    /// Rows of one query that share this are the same statement, to the letter.
    pub text: Option<u32>,
    /// Multiplies the query's own scale.
    pub scale: f64,
}

impl Scenario {
    /// The place of the variant of this name, or else of the first that starts.
    pub fn startable_variant(&self, name: Option<&str>) -> Result<usize> {
        let names = self.variants.iter().map(|variant| variant.name.as_str());
        let index = match name {
            Some(name) => position_of("variant", name, names)?,
            None => self.variants.iter().position(|variant| variant.cannot_start.is_none()).unwrap_or(0),
        };
        self.variants[index].check_start().map(|()| index)
    }
}

impl Variant {
    /// The Hadoop settings in force, of HiveServer2, Tez, the daemons and YARN alike.
    pub fn settings(&self) -> &Settings {
        &self.planner.settings
    }

    /// Whether the time of day changes anything in it.
    pub fn follows_clock(&self) -> bool {
        self.scaling.is_some()
            || self.clock != Clock::default()
            || self.streams.iter().any(|stream| stream.shape.is_some() || stream.is_daily)
            || self.targets.iter().any(|target| target.hours.is_some())
    }

    /// Whether only a simulation can tell its sizes.
    pub fn follows_load(&self) -> bool {
        self.scaling
            .as_ref()
            .is_some_and(|scaling| !matches!(scaling.policy, scaling::Policy::Schedule { .. }))
    }

    /// The fewest and the most workers that it may have, faults aside.
    pub fn worker_range(&self) -> (u32, u32) {
        let first = self.cluster.site.workers;
        self.scaling.as_ref().map_or((first, first), |scaling| scaling.range(first))
    }

    /// The latency by which it is shown: that of its first limit on one, or else a p95 with no limit.
    pub fn headline_target(&self) -> Target {
        let stated = self.targets.iter().find(|target| target.metric.is_latency() && target.bound.is_upper());
        stated.cloned().unwrap_or(Target::at_most(Metric::LATENCY_P95, None, f64::INFINITY))
    }

    pub fn named(&self, name: &str) -> Self {
        Self { name: name.into(), family: name.into(), ..self.clone() }
    }

    pub fn check_start(&self) -> Result<()> {
        let refusal = |why| Problem::new(format!("the variant `{}` cannot start: {why}", self.name));
        self.cannot_start.as_ref().map(refusal).map_or(Ok(()), Err)
    }

    /// The cluster's store, with the costs that replace its figures.
    pub fn store(&self) -> Store {
        let (store, costs) = (self.cluster.store, &self.costs);
        let first_byte = costs.storage_request.unwrap_or(store.first_byte);
        Store { first_byte, stream: costs.storage_stream.unwrap_or(store.stream), ..store }
    }

    /// A machine with the speed that the costs are to be divided by.
    pub fn as_costed(&self, machine: &Machine) -> Machine {
        match self.costs.on_own_cores {
            true => Machine { cpu_speed: 1.0, threads_per_core: 1, ..machine.clone() },
            false => machine.clone(),
        }
    }

    /// That of one thread of HiveServer2.
    pub fn server_speed(&self) -> f64 {
        let cluster = &self.cluster;
        self.as_costed(if cluster.heads == 0 { &cluster.site.worker } else { &cluster.head }).lone_speed()
    }

    /// Bytes on disk and on the wire for a serialized byte shuffled.
    pub fn shuffle_ratio(&self) -> f64 {
        if self.settings().get(&keys::SHUFFLE_COMPRESSION) { self.costs.shuffle_ratio } else { 1.0 }
    }

    /// A daemon's, or else a container's.
    pub fn java_heap(&self, in_llap: bool) -> JavaHeap {
        match in_llap {
            true => self.java.daemon(self.settings()),
            false => self.java.container(self.settings(), self.cluster.site.worker.memory),
        }
    }

    /// Each query that a stream uses, with the most that a trace multiplies its scale by.
    pub fn largest_scales(&self) -> BTreeMap<usize, f64> {
        let mut scales = BTreeMap::new();
        let mut note = |query: usize, scale: f64| {
            let largest: &mut f64 = scales.entry(query).or_default();
            *largest = largest.max(scale);
        };
        for stream in &self.streams {
            match &stream.arrivals {
                Arrivals::Closed { mix, .. } | Arrivals::Poisson { mix, .. } => {
                    mix.iter().for_each(|(query, _)| note(*query, 1.0))
                }
                Arrivals::Sequence { queries, .. } => queries.iter().for_each(|query| note(*query, 1.0)),
                Arrivals::Trace(rows) => rows.iter().for_each(|row| note(row.query, row.scale)),
            }
        }
        scales
    }

    pub fn admission(&self) -> Admission {
        Admission::new(self.settings(), &self.cluster.site)
    }

    /// The settings of a query when this stream sends it, if they are not the server's.
    pub fn session(&self, stream: usize, query: usize) -> Option<&Arc<Session>> {
        self.streams[stream].sessions.get(query).unwrap_or(&self.queries[query].session).as_ref()
    }

    /// A query's plan under its own settings, whichever stream sends it.
    pub fn compile(
        &self,
        query: usize,
        scale: f64,
        catalog: &Catalog,
        observed: &BTreeSet<OperatorId>,
        warnings: &mut Warnings,
    ) -> Dag {
        self.compile_with(
            self.planner_of(self.queries[query].session.as_ref()),
            query,
            scale,
            catalog,
            observed,
            warnings,
        )
    }

    /// For a query's first compilation. `scale` multiplies its own.
    pub fn request(&self, query: usize, scale: f64) -> Request<'_> {
        static NOTHING: BTreeSet<OperatorId> = BTreeSet::new();
        let query = &self.queries[query];
        Request {
            plan: &query.plan,
            catalog: &self.catalog,
            scale: query.scale * scale,
            compiled_with: query.compiled_with.as_deref(),
            observed: &NOTHING,
            stated: &query.stated,
        }
    }

    pub fn planner_of<'a>(&'a self, session: Option<&'a Arc<Session>>) -> &'a Planner {
        session.map_or(&self.planner, |session| &session.planner)
    }

    pub fn compile_with(
        &self,
        planner: &Planner,
        query: usize,
        scale: f64,
        catalog: &Catalog,
        observed: &BTreeSet<OperatorId>,
        warnings: &mut Warnings,
    ) -> Dag {
        let dag = planner.compile(Request { catalog, observed, ..self.request(query, scale) }, warnings);
        match &self.queries[query].recorded {
            Some(recorded) => recorded.with_recorded_tasks(dag),
            None => dag,
        }
    }
}
