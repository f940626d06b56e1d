//! An attempt as its AM sees it: placed, started and ended (`LlapTaskCommunicator`, `TaskAttemptImpl`).

use super::critical_path::LastTask;
use super::{Action, Doors, Tez, Timer};
use crate::model::ids::{AttemptId, DaemonId, DagId, NodeId, SessionId};
use crate::model::messages::{
    Container, Ending, Fragment, FragmentUpdate, InputStatuses, Kill, KillReason, Task, TaskSpec,
};
use crate::model::records::Causes;
use crate::units::SimTime;

#[derive(Clone, Copy)]
pub enum Location {
    Daemon { node: NodeId, slot: DaemonId },
    Container(Container),
}

#[derive(Clone, Copy)]
pub struct Attempt {
    dag: DagId,
    task: Task,
    pub location: Location,
    is_guaranteed: bool,
    /// When it got its executor or its container; never, until then.
    pub started: SimTime,
}

impl Attempt {
    pub fn node(&self) -> NodeId {
        match self.location {
            Location::Daemon { node, .. } | Location::Container(Container { node, .. }) => node,
        }
    }

    fn slot(&self) -> Option<DaemonId> {
        match self.location {
            Location::Daemon { slot, .. } => Some(slot),
            Location::Container(_) => None,
        }
    }

    pub fn kill(&self, id: AttemptId, reason: KillReason) -> Action {
        Action::KillAttempt(self.node(), Kill { attempt: id, in_daemon: self.slot().is_some(), reason })
    }
}

impl Tez<'_> {
    /// A DAG for which `schedule` may have something to do.
    pub fn next_dag_to_schedule(&mut self) -> Option<DagId> {
        self.to_schedule.pop_front()
    }

    /// Makes one decision, and returns whether there may be more. The daemon's answer must be heard before the next.
    pub fn schedule(
        &mut self,
        now: SimTime,
        id: DagId,
        doors: &mut impl Doors,
        out: &mut Vec<Action>,
    ) -> bool {
        let Some(dag) = self.dags.get_mut(id) else { return false };
        // A DAG's first attempt, and any under a resource plan, has effects even if it is rejected.
        let skips_rejections = !self.rules.is_managed && dag.critical_path.has_begun();
        while let Some(mut offer) = dag.run.scheduler.offer(now) {
            let (task, slot) = (offer.task, offer.daemon);
            let fragment = || {
                let first_placed =
                    *offer.first_placed.get_or_insert_with(|| dag.note_placement(now, task).first_placed);
                dag.fragment(now, id, task, first_placed)
            };
            if !skips_rejections || !doors.turn_away(self.hosts[slot], slot, fragment) {
                dag.run.scheduler.place(now, offer);
                self.submit_fragment(now, id, task, slot, out);
                return true;
            }
            dag.run.scheduler.turn_away(now, offer);
            // With no other DAG between, a second look would find nothing new.
            if self.to_schedule.back().is_some_and(|last| *last != id) {
                self.to_schedule.push_back(id);
            }
        }
        if let Some(victim) = dag.run.scheduler.choose_victim(now) {
            self.preempt(id, victim, out);
            return true;
        }
        let due = dag.run.scheduler.wake_at();
        if std::mem::replace(&mut dag.has_scheduling_timer, due.is_some()) || due.is_some() {
            out.push(Action::SetTimer(Timer::SchedulingDue(id), due));
        }
        self.schedule_in_containers(now, id, out);
        false
    }

    pub(super) fn preempt(&mut self, dag: DagId, task: Task, out: &mut Vec<Action>) {
        let victim = self.dags[dag].history(task).attempt;
        out.extend(victim.map(|id| self.attempts[id].kill(id, KillReason::Preempted)));
    }

    fn submit_fragment(
        &mut self,
        now: SimTime,
        id: DagId,
        task: Task,
        slot: DaemonId,
        out: &mut Vec<Action>,
    ) {
        let node = self.hosts[slot];
        let attempt = self.new_attempt(now, id, task, Location::Daemon { node, slot }, out);
        if self.rules.is_managed {
            let dag = &mut self.dags[id];
            dag.guarantees.placed(dag.rank_of(task), attempt);
            self.pass_guarantees(id, out);
        }
        out.push(Action::SubmitFragment { attempt, node, slot });
    }

    #[inline]
    pub(super) fn new_attempt(
        &mut self,
        now: SimTime,
        dag: DagId,
        task: Task,
        location: Location,
        out: &mut Vec<Action>,
    ) -> AttemptId {
        let id = self.attempts.insert(Attempt {
            dag,
            task,
            location,
            is_guaranteed: false,
            started: SimTime::NEVER,
        });
        let dag = &mut self.dags[dag];
        if dag.critical_path.begin(now) {
            out.push(Action::FirstTaskPlaced(dag.query));
        }
        dag.note_placement(now, task).attempt = Some(id);
        id
    }

    /// What a daemon that answers now is asked to run. None if the attempt has ended since it was submitted.
    pub fn fragment(&mut self, now: SimTime, id: AttemptId) -> Option<Fragment> {
        let attempt = self.attempts.get(id)?;
        let (dag, task) = (&mut self.dags[attempt.dag], attempt.task);
        let first_placed = dag.history(task).first_placed;
        Some(Fragment {
            id,
            guaranteed: attempt.is_guaranteed,
            ..dag.fragment(now, attempt.dag, task, first_placed)
        })
    }

    pub fn set_guarantees(&mut self, session: SessionId, executors: usize, out: &mut Vec<Action>) {
        if let Some(&dag) = self.running.get(session) {
            self.dags[dag].guarantees.total = executors;
            self.pass_guarantees(dag, out);
        }
    }

    fn pass_guarantees(&mut self, dag: DagId, out: &mut Vec<Action>) {
        while let Some((id, is_guaranteed)) = self.dags[dag].guarantees.next_change() {
            let attempt = &mut self.attempts[id];
            attempt.is_guaranteed = is_guaranteed;
            let update = FragmentUpdate::Guaranteed(is_guaranteed);
            out.push(Action::UpdateFragment { attempt: id, node: attempt.node(), update });
        }
    }

    /// The attempt has an executor or a container, and asks what it is to do.
    pub fn attempt_started(&mut self, now: SimTime, id: AttemptId) -> (TaskSpec, InputStatuses) {
        let attempt = &mut self.attempts[id];
        attempt.started = now;
        let dag = &mut self.dags[attempt.dag];
        let history = dag.history(attempt.task);
        history.first_started = history.first_started.min(now);
        let task = dag.task_spec(attempt.dag, attempt.task);
        let inputs = task.vertex.work().inputs.iter().map(|&edge| dag.input_status(edge, now)).collect();
        (task, inputs)
    }

    pub fn count_read(&mut self, dag: DagId, bytes_from_storage: f64) {
        self.dags[dag].counted.bytes_read += bytes_from_storage;
    }

    pub fn count_rows(&mut self, dag: DagId, written_bytes: f64, shuffled_bytes: f64) {
        let counted = &mut self.dags[dag].counted;
        counted.bytes_written += written_bytes;
        counted.shuffle_bytes += shuffled_bytes;
    }

    /// `causes` says where its time went.
    pub fn attempt_succeeded(&mut self, now: SimTime, id: AttemptId, causes: Causes, out: &mut Vec<Action>) {
        let Some(attempt) = self.remove_attempt(now, id, Ending::Succeeded, out) else { return };
        let (dag, task) = (&mut self.dags[attempt.dag], attempt.task);
        let vertex = &dag.run.vertices[task.vertex];
        if let Location::Daemon { node, slot } = attempt.location {
            let preferred = vertex.preferred_host(task.index);
            out.extend(preferred.map(|host| Action::PreferredTaskSucceeded { is_local: host == slot }));
            if self.rules.tracks_outputs {
                dag.outputs[task.vertex].keep(task.index, node);
            }
        }
        if !vertex.has_succeeded() {
            return self.schedule_again(attempt.dag);
        }
        let started = attempt.started;
        let first_started = dag.history(task).first_started;
        dag.critical_path.vertex_succeeded(
            now,
            &dag.run,
            task.vertex,
            LastTask { first_started, started, causes },
        );
        dag.forget_tasks(task.vertex);
        if self.update_consumers(attempt.dag, task.vertex, out) {
            let heartbeat = Timer::SourceHeartbeat(attempt.dag, task.vertex);
            out.push(Action::WakeAt(now + self.rules.heartbeat_delay, heartbeat));
        }
        self.advance_dag(now, attempt.dag, out);
    }

    /// It was killed, or it failed. Its task is tried again.
    pub fn attempt_aborted(&mut self, now: SimTime, id: AttemptId, ending: Ending, out: &mut Vec<Action>) {
        let Some(attempt) = self.remove_attempt(now, id, ending, out) else { return };
        if ending == Ending::Failed {
            out.push(Action::AttemptFailed);
            self.fail_if_out_of_attempts(attempt.dag);
        } else if attempt.started < SimTime::NEVER {
            out.push(Action::RunningTaskKilled(attempt.dag, attempt.task));
        }
        self.schedule_again(attempt.dag);
    }

    /// Returns the attempt if its DAG still runs.
    #[inline]
    fn remove_attempt(
        &mut self,
        now: SimTime,
        id: AttemptId,
        ending: Ending,
        out: &mut Vec<Action>,
    ) -> Option<Attempt> {
        let attempt = self.attempts.remove(id)?;
        if let Location::Container(container) = attempt.location {
            self.containers.vacate(now, container.id, ending == Ending::Succeeded, out);
        }
        let dag = self.dags.get_mut(attempt.dag)?;
        dag.history(attempt.task).attempt = None;
        dag.run.attempt_ended(now, attempt.task, attempt.slot(), ending);
        if self.rules.is_managed {
            dag.guarantees.ended(dag.rank_of(attempt.task), id);
            self.pass_guarantees(attempt.dag, out);
            self.report_progress(attempt.dag, out);
        }
        Some(attempt)
    }

    fn schedule_again(&mut self, dag: DagId) {
        if self.to_schedule.back() != Some(&dag) {
            self.to_schedule.push_back(dag);
        }
    }
}
