//! Where the time of a DAG's slowest chain of tasks went.

use super::dag_run::DagRun;
use crate::model::messages::DagOutcome;
use crate::model::records::{Cause, Causes};
use crate::units::{Duration, SimTime};

/// The slowest chain of tasks up to a vertex's success.
#[derive(Clone, Copy, Default)]
struct Chain {
    end: SimTime,
    causes: Causes,
}

/// The task whose success was its vertex's.
pub struct LastTask {
    /// When its first attempt got an executor, and when its last did.
    pub first_started: SimTime,
    pub started: SimTime,
    pub causes: Causes,
}

pub struct CriticalPath {
    first_placement: Option<SimTime>,
    /// By vertex.
    chains: Vec<Chain>,
    /// The longest that a vertex's only task worked, and that vertex.
    lone_task: (Duration, usize),
}

impl CriticalPath {
    pub fn new(vertices: usize) -> Self {
        Self {
            first_placement: None,
            chains: vec![Chain::default(); vertices],
            lone_task: Default::default(),
        }
    }

    /// Every chain begins when the DAG's first task is placed, or asks for a container. Returns whether that is now.
    pub fn begin(&mut self, now: SimTime) -> bool {
        let is_first = self.first_placement.is_none();
        self.first_placement.get_or_insert(now);
        is_first
    }

    pub fn has_begun(&self) -> bool {
        self.first_placement.is_some()
    }

    pub fn vertex_succeeded(&mut self, now: SimTime, run: &DagRun, vertex: usize, last: LastTask) {
        let Chain { end: ready, mut causes } = self.slowest_source(now, run, vertex);
        let released = run.vertices[vertex].first_release.unwrap_or(ready).max(ready);
        let tried = last.first_started.max(released);
        let mut own = last.causes;
        own[Cause::Io as usize] += released - ready;
        own[Cause::Executors as usize] += tried - released;
        own[Cause::Retries as usize] += last.started - tried;
        // Work done before the source had finished is not on the chain, and news of it takes a moment to arrive.
        let mut left = now - ready;
        for (total, own) in causes.iter_mut().zip(own) {
            (*total, left) = (*total + own.min(left), left - own);
        }
        causes[Cause::Shuffle as usize] += left;
        self.chains[vertex] = Chain { end: now, causes };
        if run.vertices[vertex].tasks == 1 {
            self.lone_task = self.lone_task.max((now - last.started.max(ready), vertex));
        }
    }

    fn slowest_source(&self, now: SimTime, run: &DagRun, vertex: usize) -> Chain {
        let program = &run.program;
        let sources = program.vertices[vertex].inputs.iter().map(|&edge| program.dag.edges[edge].from);
        let sources = sources.chain(program.dag.vertices[vertex].pruned_by.iter().copied());
        let start = Chain { end: self.first_placement.unwrap_or(now), ..Chain::default() };
        sources.map(|source| self.chains[source]).max_by_key(|chain| chain.end).unwrap_or(start)
    }

    /// For a DAG that has succeeded after `run_time`.
    pub fn outcome(&self, run: &DagRun, run_time: Duration) -> DagOutcome {
        let (time, vertex) = self.lone_task;
        let last = self.chains.iter().max_by_key(|chain| chain.end);
        DagOutcome::Succeeded {
            causes: last.map(|chain| chain.causes).unwrap_or_default(),
            lone_task: (time + time > run_time)
                .then(|| Box::new((run.program.dag.vertices[vertex].name.clone(), time))),
        }
    }
}
