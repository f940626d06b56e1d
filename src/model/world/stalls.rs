//! Shows the watchdog who waits, and passes the failure that it gives to the owner of the wait.

use super::World;
use super::timers::Event;
use crate::model::ids::DagId;
use crate::model::listeners::{Holders, no_event_left};
use crate::model::messages::Task;
use crate::model::worker::Worker;

impl World<'_> {
    pub(super) fn review_watchdog(&mut self) {
        let now = self.now();
        if self.watchdog.review(now, || self.tez.is_waiting_for_tasks(now)) {
            self.timers.set(Event::Watchdog, self.watchdog.deadline());
        }
    }

    pub(super) fn reset_watchdog(&mut self) {
        self.watchdog.reset();
        self.timers.set(Event::Watchdog, None);
    }

    pub(super) fn fail_blocked_dag(&mut self) {
        self.watchdog.reset();
        if let Some(dag) = self.tez.newest_dag() {
            let failure = self.holders(dag.needs_container).blocking_dag(&dag);
            self.tez.fail_dag(dag.id, failure);
        }
    }

    pub(super) fn fail_dag_if_it_goes_in_circles(&mut self, dag: DagId, task: Task) {
        let vertex = self.tez.vertex_name(dag, task.vertex);
        if let Some(failure) = self.watchdog.saw_kill(self.timers.now(), (dag, task), vertex) {
            self.tez.fail_dag(dag, failure);
        }
    }

    /// With no event left, an AM that is ACCEPTED would never start. Returns whether there was one.
    pub(super) fn fail_accepted_am(&mut self) -> bool {
        let Some(session) = self.yarn.withdraw_oldest_accepted() else { return false };
        let failure = self.holders(true).blocking_am();
        self.tell_hs2(|hs2, now, out| hs2.am_failed(now, session, failure, out));
        true
    }

    /// Every other wait is for something that has an event pending, unless the model has a bug.
    pub(super) fn abandon_run(&mut self) {
        let waiting =
            self.hs2.unanswered().map(|(query, part)| (self.variant.queries[query].name.as_str(), part));
        let failure = no_event_left(waiting);
        self.tell_hs2(|hs2, now, out| hs2.abandon_queries(now, &failure, out));
    }

    fn holders(&self, of_containers: bool) -> Holders {
        let mut holders = match of_containers {
            true => Holders::of_containers(self.tez.idle_containers()),
            false => Holders::of_executors(),
        };
        for attempt in self.workers.iter().flat_map(Worker::blocked_attempts) {
            let query = self.hs2.records().queries[attempt.vertex.record].query;
            holders.add(&attempt, &self.variant.queries[query].name);
        }
        holders
    }
}
