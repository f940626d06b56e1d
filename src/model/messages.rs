//! What one owner's actions carry to another. These are plain values: none gives access to its sender's state.

use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use smallvec::SmallVec;

use super::ids::{AttemptId, ContainerId, DaemonId, DagId, NodeId, QueryId, SessionId};
use super::program::{Program, VertexProgram};
use super::records::{Causes, FailureKind};
use crate::kernel::RandomKey;
use crate::plan::dag::OperatorId;
use crate::units::{Duration, SimTime};

// Between clients and HiveServer2.

/// A connection that outlives its queries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct User {
    pub stream: usize,
    pub number: u32,
}

/// The `ordinal`th query of one of a stream's users. An open stream has one user in this sense.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Turn {
    pub stream: usize,
    pub user: u32,
    pub ordinal: usize,
}

/// A query as its client sends it.
#[derive(Clone, Copy, Debug)]
pub struct Arrival {
    pub time: SimTime,
    pub turn: Turn,
    /// An index into the variant's queries.
    pub query: usize,
    pub scale: f64,
    pub user: Option<User>,
    /// The same for two statements that are the same to the letter. None if it never comes again.
    pub text: Option<u64>,
    /// Decides all that is random in this query, whatever the variant.
    pub random: RandomKey,
    /// The same for all the queries of one connection.
    pub connection: RandomKey,
}

// From HiveServer2 to the fleet.

#[derive(Clone, Copy, Debug, Default)]
pub struct Demand {
    /// The fewest workers that keep every session in use open.
    pub workers: u32,
    /// Of the query that has waited longest for a session.
    pub waiting_since: Option<SimTime>,
}

// Between HiveServer2 and Tez.

#[derive(Clone)]
pub struct DagRequest {
    pub query: QueryId,
    pub session: SessionId,
    /// The query's place in the run's records.
    pub record: usize,
    pub program: Arc<Program>,
    pub random: RandomKey,
    /// The executors that workload management guarantees it.
    pub guarantees: usize,
    /// The workers of its executor group, if it has one.
    pub group: Option<Range<NodeId>>,
}

/// What triggers can test of a running DAG.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Counters {
    pub bytes_read: f64,
    pub bytes_written: f64,
    pub shuffle_bytes: f64,
    pub dag_tasks: f64,
    /// In its largest vertex.
    pub vertex_tasks: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
}

impl Failure {
    pub fn new(kind: FailureKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    /// As Tez reports an error in one of a vertex's tasks.
    pub fn of_vertex(kind: FailureKind, vertex: &str, error: &str) -> Self {
        Self::new(kind, format!("Vertex failed, vertexName={vertex}: {error}"))
    }
}

/// Operators whose true rows are known.
pub type Observed = BTreeSet<OperatorId>;

#[derive(Debug)]
pub enum DagOutcome {
    Succeeded {
        /// Where the time of its slowest chain of tasks went.
        causes: Causes,
        /// A vertex whose only task took most of the DAG's time, and that time.
        lone_task: Option<Box<(String, Duration)>>,
    },
    /// With the operators of the vertices that had finished.
    Failed(Failure, Observed),
}

// Between YARN and its applications.

/// A session's AM, as YARN is asked for it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Application {
    pub session: SessionId,
    pub queue: usize,
    /// Containers to start with it, as far as they fit.
    pub prewarmed: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ContainerRequest {
    pub session: SessionId,
    pub count: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Container {
    pub id: ContainerId,
    pub node: NodeId,
}

// Between Tez and the workers.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Task {
    pub vertex: usize,
    pub index: usize,
}

/// What a daemon's queue knows of an attempt. Only `guaranteed` and `finishable` change after the submit.
#[derive(Clone, Copy, Debug)]
pub struct Fragment {
    pub id: AttemptId,
    pub dag: DagId,
    /// Within its DAG; lower is better, and each vertex has its own.
    pub priority: usize,
    pub guaranteed: bool,
    pub finishable: bool,
    /// The unfinished tasks, and all tasks, of its vertex and that vertex's ancestors.
    pub pending: f64,
    pub tasks: f64,
    pub dag_start: SimTime,
    pub first_attempt: SimTime,
    pub submitted: SimTime,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FragmentUpdate {
    Finishable(bool),
    Guaranteed(bool),
}

/// One task's splits.
#[derive(Debug)]
pub struct SplitGroup {
    pub host: Option<DaemonId>,
    pub splits: u32,
    /// A split is named by its first home and its place there, so that neighbours share cache chunks.
    pub runs: SmallVec<[(Option<DaemonId>, Range<u32>); 1]>,
}

impl SplitGroup {
    /// The worker whose disks stand for those that have its blocks. Tasks that read the same splits get the same one.
    pub fn holder(&self, files: RandomKey, workers: u32) -> NodeId {
        let place = |(home, run): &(Option<DaemonId>, Range<u32>)| {
            home.unwrap_or_else(|| files.place() + (run.start / self.splits) as usize)
        };
        self.runs.first().map_or(0, place) % workers as usize
    }
}

/// What the tasks of one vertex of a running DAG have in common (`SignableVertexSpec`).
pub struct VertexSpec {
    pub dag: DagId,
    /// Its query's place in the run's records.
    pub record: usize,
    /// Its DAG's.
    pub random: RandomKey,
    pub program: Arc<Program>,
    pub index: usize,
    /// By task, if it is a scan.
    pub splits: Option<Arc<[SplitGroup]>>,
}

impl VertexSpec {
    pub fn name(&self) -> &str {
        &self.program.dag.vertices[self.index].name
    }

    pub fn work(&self) -> &VertexProgram {
        &self.program.vertices[self.index]
    }

    /// The name of the vertex that feeds one of its edges.
    pub fn source_name(&self, edge: usize) -> &str {
        &self.program.dag.vertices[self.program.dag.edges[edge].from].name
    }
}

/// All that an attempt needs to run.
pub struct TaskSpec {
    pub vertex: Rc<VertexSpec>,
    pub index: usize,
    /// Its share of the vertex's rows, or its seconds if the vertex was measured.
    pub size: f64,
    /// Its share of a partitioned hash table.
    pub table_share: f64,
}

/// What an AM tells an attempt of one of its inputs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct InputStatus {
    /// As far as the AM knows, the source vertex has succeeded.
    pub is_complete: bool,
    /// Some of it lies on a daemon that was lost before the attempt started.
    pub is_lost: bool,
}

/// In the order of the vertex's input edges.
pub type InputStatuses = SmallVec<[InputStatus; 8]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kill {
    pub attempt: AttemptId,
    pub in_daemon: bool,
    pub reason: KillReason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KillReason {
    Preempted,
    DagEnded,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Succeeded,
    /// Rejected, evicted or preempted. `reachable` is false after a communication error.
    Killed {
        reachable: bool,
    },
    /// Timed out. Unlike a kill, this counts against the task.
    Failed,
}

impl Ending {
    pub const KILLED: Self = Self::Killed { reachable: true };
}

// For the listeners.

/// How a worker's daemon stands until that worker next changes.
#[derive(Clone, Copy, Debug)]
pub struct Load {
    /// None if the worker has no daemon.
    pub executors: Option<usize>,
    pub busy_executors: usize,
    pub heap_share: f64,
    pub cache_share: f64,
    /// The share of the time that the collector stops it.
    pub stopped_share: f64,
    /// It computes or collects.
    pub is_active: bool,
    /// Since the last `Load`.
    pub longest_pause: Duration,
}

/// A DAG, and what keeps it from going on.
pub struct BlockedDag<'a> {
    pub id: DagId,
    /// The best vertex that has all its inputs. Any others that wait do so for it, or behind it.
    pub vertex: Option<&'a str>,
    pub needs_container: bool,
}

/// An attempt that holds an executor or a container while it waits for a source vertex.
pub struct BlockedAttempt<'a> {
    pub vertex: &'a VertexSpec,
    pub edge: usize,
    pub in_container: bool,
}
