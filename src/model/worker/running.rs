//! Gives each running attempt what happens to it, and ends it.

use rustc_hash::FxHashMap;

use super::attempt::{Attempt, Runtime};
use super::context::Context;
use super::job::Activity;
use super::jvm::Jvm;
use super::machine::Resource;
use super::table::TableId;
use super::{Action, Container, Timer, Worker};
use crate::model::ids::{AttemptId, ContainerId};
use crate::model::messages::{Ending, InputStatus, Kill, KillReason, TaskSpec};
use crate::units::SimTime;

impl Worker {
    /// In a container, or else on the executor that `next_fragment` gave it.
    pub fn start_attempt(
        &mut self,
        now: SimTime,
        id: AttemptId,
        container: Option<ContainerId>,
        task: TaskSpec,
        inputs: &[InputStatus],
        out: &mut Vec<Action>,
    ) {
        let Some(jvm) = jvm_of(container, &mut self.daemon.jvm, &mut self.containers) else { return };
        let cx = Context::new(now, &self.rules, &mut self.machine, out).within(container);
        let rt = &mut Runtime { cx, jvm, io: &mut self.daemon.io };
        self.attempts.insert(id, Attempt::new(id, task, rt)).gather_inputs(rt, inputs);
    }

    pub fn input_changed(
        &mut self,
        now: SimTime,
        id: AttemptId,
        edge: usize,
        status: InputStatus,
        out: &mut Vec<Action>,
    ) {
        if let Some((attempt, mut rt)) = self.attempt(now, id, out) {
            attempt.input_changed(&mut rt, edge, status);
        }
    }

    pub(super) fn finish_table_job(
        &mut self,
        now: SimTime,
        container: Option<ContainerId>,
        table: TableId,
        activity: Activity,
        out: &mut Vec<Action>,
    ) {
        let Some(jvm) = jvm_of(container, &mut self.daemon.jvm, &mut self.containers) else { return };
        let cx = &mut Context::new(now, &self.rules, &mut self.machine, out).within(container);
        for waiter in jvm.finish_table_job(cx, table, activity).unwrap_or_default() {
            if let Some((attempt, mut rt)) = self.attempt(now, waiter, out) {
                attempt.table_loaded(&mut rt, table);
            }
        }
    }

    pub(super) fn finish_activity(
        &mut self,
        now: SimTime,
        id: AttemptId,
        activity: Activity,
        resource: Resource,
        out: &mut Vec<Action>,
    ) {
        let Some((attempt, mut rt)) = self.attempt(now, id, out) else { return };
        if !attempt.finish_activity(&mut rt, activity, resource.device()) {
            let next_reader = attempt.free_finished_io_thread(&mut rt);
            return self.pass_io_thread(now, next_reader, out);
        }
        let (causes, in_daemon) = (attempt.causes(), attempt.container().is_none());
        let next_reader = attempt.release_resources(&mut rt, Ending::Succeeded);
        self.attempts.remove(id);
        self.pass_io_thread(now, next_reader, out);
        if in_daemon {
            self.daemon.executors.begin_completion(id);
            out.extend([Action::ExecutorsDue, Action::Completing(id)]);
        }
        out.push(Action::AttemptSucceeded(id, causes));
    }

    /// A running attempt takes a moment to leave its executor. Any other goes at once.
    pub fn kill_attempt(&mut self, now: SimTime, kill: Kill, out: &mut Vec<Action>) {
        let Kill { attempt: id, in_daemon, reason } = kill;
        if self.attempts.get(id).is_some_and(Attempt::is_dying) {
            return;
        }
        if in_daemon {
            self.daemon.executors.kill(id);
            out.push(Action::ExecutorsDue);
        }
        let Some((attempt, mut rt)) = self.attempt(now, id, out) else {
            return out.push(Action::AttemptAborted(id, Ending::KILLED));
        };
        let (dag, next_reader) = (attempt.vertex().dag, attempt.release_resources(&mut rt, Ending::KILLED));
        if !in_daemon {
            rt.jvm.drop_shared_tables(&mut rt.cx, |_| true);
        }
        match next_reader.and_then(|next| self.attempts.get_mut(next)) {
            Some(sibling) if reason == KillReason::DagEnded && sibling.vertex().dag == dag => {
                sibling.hold_io_thread()
            }
            _ => self.pass_io_thread(now, next_reader, out),
        }
        out.push(Action::SetTimer(Timer::KillComplete(id), Some(now + self.rules.costs.kill)));
    }

    pub(super) fn finish_killed_attempt(&mut self, id: AttemptId, out: &mut Vec<Action>) {
        if self.attempts.get(id).is_some_and(|attempt| attempt.container().is_none()) {
            self.free_executor(id, out);
        }
        self.attempts.remove(id);
        out.push(Action::AttemptAborted(id, Ending::KILLED));
    }

    /// Its AM has given up on it. One that is being killed still reports that.
    pub fn time_out_attempt(&mut self, now: SimTime, id: AttemptId, out: &mut Vec<Action>) {
        if !self.attempts.get(id).is_some_and(Attempt::is_dying) {
            self.remove_fragment(now, id, out);
            out.push(Action::AttemptAborted(id, Ending::Failed));
        }
    }

    /// Takes a fragment off the daemon at once, and tells its AM nothing.
    pub(super) fn remove_fragment(&mut self, now: SimTime, id: AttemptId, out: &mut Vec<Action>) {
        self.daemon.executors.kill(id);
        self.free_executor(id, out);
        if let Some((attempt, mut rt)) = self.attempt(now, id, out) {
            let next_reader = attempt.release_resources(&mut rt, Ending::Failed);
            self.attempts.remove(id);
            self.pass_io_thread(now, next_reader, out);
        }
    }

    fn pass_io_thread(&mut self, now: SimTime, next_reader: Option<AttemptId>, out: &mut Vec<Action>) {
        if let Some((attempt, mut rt)) = next_reader.and_then(|id| self.attempt(now, id, out)) {
            attempt.read_ahead(&mut rt);
        }
    }

    #[inline]
    fn attempt<'s>(
        &'s mut self,
        now: SimTime,
        id: AttemptId,
        out: &'s mut Vec<Action>,
    ) -> Option<(&'s mut Attempt, Runtime<'s>)> {
        let attempt = self.attempts.get_mut(id)?;
        let jvm = jvm_of(attempt.container(), &mut self.daemon.jvm, &mut self.containers)?;
        let cx = Context::new(now, &self.rules, &mut self.machine, out).within(attempt.container());
        Some((attempt, Runtime { cx, jvm, io: &mut self.daemon.io }))
    }
}

fn jvm_of<'s>(
    container: Option<ContainerId>,
    daemon: &'s mut Jvm,
    containers: &'s mut FxHashMap<ContainerId, Container>,
) -> Option<&'s mut Jvm> {
    match container {
        None => Some(daemon),
        Some(id) => containers.get_mut(&id).map(|container| &mut container.jvm),
    }
}
