//! The work that workers have put off until the rest of an instant's is done.

use std::collections::VecDeque;

use crate::model::ids::{AttemptId, NodeId};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    Unlisted,
    /// It has its place in the list, but nothing to do yet.
    Listed,
    Due,
}

#[derive(Default)]
pub struct Agenda {
    completions: Vec<(NodeId, AttemptId)>,
    /// First come, first served, and each worker at most once.
    executors_due: VecDeque<NodeId>,
    standings: Vec<Standing>,
    /// The last to ask is the first. A worker asks once.
    replans: Vec<NodeId>,
}

impl Agenda {
    pub fn add_worker(&mut self) {
        self.standings.push(Standing::Unlisted);
    }

    pub fn add_completion(&mut self, node: NodeId, attempt: AttemptId) {
        self.completions.push((node, attempt));
    }

    pub fn next_completion(&mut self) -> Option<(NodeId, AttemptId)> {
        self.completions.pop()
    }

    pub fn add_executors_due(&mut self, node: NodeId) {
        self.list(node, Standing::Due);
    }

    /// A rejection changes nothing, but the worker's turn counts from it.
    pub fn add_rejection(&mut self, node: NodeId) {
        self.list(node, Standing::Listed);
    }

    #[inline]
    fn list(&mut self, node: NodeId, standing: Standing) {
        let own = &mut self.standings[node];
        if *own == Standing::Unlisted {
            self.executors_due.push_back(node);
        }
        *own = standing.max(*own);
    }

    pub fn next_executors_due(&mut self) -> Option<NodeId> {
        std::iter::from_fn(|| self.executors_due.pop_front())
            .find(|&node| std::mem::replace(&mut self.standings[node], Standing::Unlisted) == Standing::Due)
    }

    pub fn add_replan(&mut self, node: NodeId) {
        self.replans.push(node);
    }

    pub fn next_replan(&mut self) -> Option<NodeId> {
        self.replans.pop()
    }
}
