//! A daemon takes fragments from the AMs, and gives them executors (`LlapProtocolServerImpl`, `ContainerRunnerImpl`).

use super::executors::Decision;
use super::wait_queue::Admission;
use super::{Action, Connection, Worker};
use crate::model::ids::{AttemptId, DaemonId};
use crate::model::messages::{Ending, Fragment, FragmentUpdate, Kill, KillReason};
use crate::units::SimTime;

impl Worker {
    /// An AM calls the daemon that registered `slot`, to submit an attempt.
    pub fn connect(
        &mut self,
        now: SimTime,
        attempt: AttemptId,
        slot: DaemonId,
        out: &mut Vec<Action>,
    ) -> Connection {
        self.context(now, out).coordinate_attempt();
        match self.silent_until() {
            _ if self.daemon.slot != Some(slot) => Connection::Failing,
            Some(until) => {
                self.daemon.unanswered.push(attempt);
                Connection::Hanging { until }
            }
            None => Connection::Open,
        }
    }

    /// Whether `connect` and `submit` would end in a rejection, and change nothing here.
    #[inline]
    pub fn would_only_reject(
        &self,
        now: SimTime,
        slot: DaemonId,
        fragment: impl FnOnce() -> Fragment,
    ) -> bool {
        self.daemon.executors.would_only_reject(now, fragment)
            && self.daemon.slot == Some(slot)
            && self.silent_until().is_none()
            && !self.rules.hosts_ams
    }

    /// A full queue turns away either this fragment or its worst.
    pub fn submit(&mut self, fragment: Fragment, out: &mut Vec<Action>) {
        out.push(Action::ExecutorsDue);
        match self.daemon.executors.submit(fragment) {
            Admission::Accepted => {}
            Admission::Displaced(evicted) => out.push(Action::AttemptAborted(evicted, Ending::KILLED)),
            Admission::Rejected => out.push(Action::AttemptAborted(fragment.id, Ending::KILLED)),
        }
    }

    pub fn update_fragment(&mut self, id: AttemptId, update: FragmentUpdate, out: &mut Vec<Action>) {
        out.push(Action::ExecutorsDue);
        self.daemon.executors.update(id, |fragment| match update {
            FragmentUpdate::Finishable(finishable) => fragment.finishable = finishable,
            FragmentUpdate::Guaranteed(guaranteed) => fragment.guaranteed = guaranteed,
        });
    }

    /// Preempts as far as it may. A fragment that it returns has an executor, and `start_attempt` must follow.
    pub fn next_fragment(&mut self, now: SimTime, out: &mut Vec<Action>) -> Option<AttemptId> {
        while self.silent_until().is_none()
            && let Some(decision) = self.daemon.executors.decide(now)
        {
            match decision {
                Decision::Start(id) => return Some(id),
                Decision::Kill(attempt) => self.kill_attempt(
                    now,
                    Kill { attempt, in_daemon: true, reason: KillReason::Preempted },
                    out,
                ),
            }
        }
        if self.daemon.have_executors_changed() {
            self.context(now, out).request_replan();
        }
        None
    }

    pub fn free_executor(&mut self, id: AttemptId, out: &mut Vec<Action>) {
        self.daemon.executors.free(id);
        out.push(Action::ExecutorsDue);
    }
}
