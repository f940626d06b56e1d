//! The Tez AMs: each makes a DAG's splits, releases its tasks, and places them on daemons or in containers.
//!
//! One value stands for all of them. AMs share no decision: each DAG has its own scheduler, and each session its
//! own containers.

mod actions;
mod attempts;
mod container_pool;
mod container_tasks;
mod containers;
mod critical_path;
mod dag;
mod dag_run;
mod grouping;
mod guarantees;
mod lifecycle;
mod listing;
mod outputs;
mod recovery;
mod rules;
mod scheduler;
mod splits;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;

use slotmap::{SecondaryMap, SlotMap};

use super::ids::{AttemptId, DagId, NodeId, SessionId};
use super::messages::{BlockedDag, Counters, Ending, Failure};
use super::registry::Registry;
use crate::config::keys;
use crate::kernel::RandomStream;
use crate::scenario::Variant;
use crate::units::{Bytes, Duration, SimTime};
pub use actions::{Action, Doors, Timeout, Timer};
use attempts::Attempt;
use container_pool::ContainerPool;
use dag::Dag;
use listing::Lister;
use rules::Rules;
pub use splits::KnownSplits;
use splits::SplitGenerator;

/// What Tez gives an AM whose options do not size its heap.
const AM_HEAP_SHARE: f64 = 0.8;

pub struct Tez<'a> {
    rules: Rules,
    lister: Lister<'a>,
    splits: SplitGenerator<'a>,
    /// The splits that an AM's heap holds.
    most_splits: u64,
    /// As the AMs last saw it, with the worker of each slot.
    registry: Registry,
    hosts: Vec<NodeId>,
    no_daemons_since: Option<SimTime>,
    /// An AM runs one DAG at a time.
    running: SecondaryMap<SessionId, DagId>,
    dags: SlotMap<DagId, Dag>,
    /// An attempt stays until its ending is heard, which may be after its DAG's.
    attempts: SlotMap<AttemptId, Attempt>,
    containers: ContainerPool,
    /// What is left to do at this instant, for `end_next_failed_dag` and `next_dag_to_schedule`.
    failed: VecDeque<(DagId, Failure)>,
    to_schedule: VecDeque<DagId>,
}

impl<'a> Tez<'a> {
    /// `headroom` is what YARN has free for containers.
    pub fn new(
        variant: &'a Variant,
        headroom: Bytes,
        known_splits: &'a KnownSplits,
        random: RandomStream,
    ) -> Self {
        let am_memory = variant.settings().get(&keys::AM_MEMORY);
        Self {
            rules: Rules::new(variant),
            lister: Lister::new(variant),
            most_splits: (AM_HEAP_SHARE * am_memory.as_f64() / variant.costs.split_heap.as_f64()) as u64,
            splits: SplitGenerator::new(variant, headroom, known_splits),
            registry: Registry::default(),
            hosts: Vec::new(),
            no_daemons_since: None,
            running: SecondaryMap::new(),
            dags: SlotMap::with_key(),
            attempts: SlotMap::with_key(),
            containers: ContainerPool::new(variant, random),
            failed: VecDeque::new(),
            to_schedule: VecDeque::new(),
        }
    }

    pub fn handle_timer(&mut self, now: SimTime, timer: Timer, out: &mut Vec<Action>) {
        match timer {
            Timer::SplitsGenerated(dag, vertex) => self.finish_splits(now, dag, vertex, out),
            Timer::SchedulingDue(dag) => self.to_schedule.push_back(dag),
            Timer::SourceHeartbeat(dag, vertex) => self.send_input_statuses(dag, vertex, out),
            Timer::ContainerReceived(container) => self.receive_container(now, container, out),
            Timer::ContainerReady(attempt) => self.launch_in_container(attempt, out),
            Timer::ContainerIdle(container) => self.containers.expire(container, out),
            Timer::Timeout(Timeout::Connection(attempt)) => {
                self.attempt_aborted(now, attempt, Ending::Killed { reachable: false }, out);
            }
            Timer::Timeout(Timeout::Heartbeat(attempt)) => self.time_out_attempt(attempt, out),
            Timer::Timeout(Timeout::Fetch(dag, vertex)) => self.rerun_lost_tasks(now, dag, vertex, out),
            Timer::Timeout(Timeout::NoDaemons(dag)) => self.time_out_daemons(now, dag),
        }
    }

    pub fn counters(&self, session: SessionId) -> Counters {
        self.running.get(session).map(|&dag| self.dags[dag].counters()).unwrap_or_default()
    }

    /// Whether there are DAGs, and all of them wait for their tasks and none for its splits.
    pub fn is_waiting_for_tasks(&self, now: SimTime) -> bool {
        !self.dags.is_empty() && !self.dags.values().any(|dag| dag.is_generating_splits(now))
    }

    /// Every delay and timeout, one after another. No AM waits this long of its own accord.
    pub fn longest_wait(&self) -> Duration {
        self.rules.longest_wait() + self.containers.longest_wait()
    }

    /// Hive would hang until somebody killed a query. This is the one that goes.
    pub fn newest_dag(&self) -> Option<BlockedDag<'_>> {
        let (id, Dag { run, .. }) = self.dags.iter().max_by_key(|(_, dag)| dag.started)?;
        let vertex = run.best_runnable_vertex();
        Some(BlockedDag {
            id,
            vertex: vertex.map(|vertex| run.program.dag.vertices[vertex].name.as_str()),
            needs_container: vertex.is_some_and(|vertex| !run.program.vertices[vertex].in_llap),
        })
    }

    pub fn vertex_name(&self, dag: DagId, vertex: usize) -> &str {
        &self.dags[dag].run.program.dag.vertices[vertex].name
    }

    /// For each AM, how many containers it keeps with no task.
    pub fn idle_containers(&self) -> impl Iterator<Item = usize> {
        self.containers.idle_counts()
    }
}
