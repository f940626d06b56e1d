//! Who hears what a worker says, and the calls between an AM and a worker that have an answer.

use super::World;
use super::timers::Event;
use crate::model::ids::{AttemptId, ContainerId, DaemonId, NodeId};
use crate::model::listeners::Tracer;
use crate::model::store::StoreLimits;
use crate::model::worker::{Action, Connection, Job, Worker};
use crate::units::SimTime;

impl World<'_> {
    pub(super) fn tell_worker<T>(
        &mut self,
        node: NodeId,
        input: impl FnOnce(&mut Worker, SimTime, &mut Vec<Action>) -> T,
    ) -> T {
        let answer = input(&mut self.workers[node], self.timers.now(), self.outboxes.worker.open());
        if !self.outboxes.worker.open().is_empty() {
            self.empty_worker_outbox(node);
        }
        answer
    }

    fn empty_worker_outbox(&mut self, node: NodeId) {
        let actions = self.outboxes.worker.take();
        actions.iter().for_each(|action| self.route_from_worker(node, action));
        self.outboxes.worker.give_back(actions);
    }

    fn route_from_worker(&mut self, node: NodeId, action: &Action) {
        use Action::*;
        match *action {
            SetTimer(timer, time) => self.timers.set(Event::Worker(node, timer), time),
            ExecutorsDue => self.agenda.add_executors_due(node),
            Completing(attempt) => self.agenda.add_completion(node, attempt),
            ReplanDue => self.agenda.add_replan(node),
            AttemptSucceeded(attempt, causes) => {
                self.meter.saw_task();
                self.watchdog.saw_success();
                self.tell_tez(|tez, now, out| tez.attempt_succeeded(now, attempt, causes, out));
            }
            AttemptAborted(attempt, ending) => {
                self.tell_tez(|tez, now, out| tez.attempt_aborted(now, attempt, ending, out))
            }
            DagFailed(dag, ref failure) => self.tez.fail_dag(dag, failure.clone()),
            FetchFailing(dag, edge) => self.tell_tez(|tez, now, out| tez.fetch_failing(now, dag, edge, out)),
            HeartbeatsStopped { attempt, resumes } => {
                self.tell_tez(|tez, now, out| tez.heartbeats_stopped(now, attempt, resumes, out));
            }
            FullCollectionBegan { until } => {
                self.tez.outputs_unavailable(self.now(), node, false);
                self.tell_daemons(|daemons, now, out| daemons.fall_silent(now, node, until - now, out));
            }
            FullCollectionEnded => {
                self.tell_daemons(|daemons, _, out| daemons.register_again(node, out));
                self.tell_tez(|tez, now, out| tez.outputs_available(now, node, out));
            }
            Connected(attempt) => self.submit_fragment(attempt, node),
            Read { dag, bytes, hit_bytes } => {
                self.meter.saw_read(bytes, hit_bytes);
                self.tez.count_read(dag, bytes - hit_bytes);
            }
            RowsFlowing { dag, written_bytes, shuffled_bytes } => {
                self.tez.count_rows(dag, written_bytes, shuffled_bytes)
            }
            ReadFiles(holder, ref read) => {
                self.tell_worker(holder, |worker, now, out| worker.serve_files(now, read, out))
            }
            CancelRead(holder, job) => {
                self.tell_worker(holder, |worker, now, out| worker.cancel_read(now, job, out))
            }
            FilesServed(job) => self.end_job(job),
            UseStore(job, secs) => self.tell_store(|store, now| store.add(now, job, secs)),
            LeaveStore(job) => {
                self.tell_store(|store, now| store.cancel(now, |other| other.has_owner_of(&job)))
            }
            ComputedForQuery(query) => self.tell_hs2(|hs2, now, out| hs2.computed_on_worker(now, query, out)),
            Busy(is_busy) => self.watchdog.worker_busy(is_busy),
            HeapAllocated(share) => self.meter.saw_heap(share),
            ContainerHeapChanged(change) => self.meter.saw_container_heap(change),
            ContainerCollected { stopped_secs, secs, longest_pause } => {
                self.meter.saw_collections(stopped_secs, secs, longest_pause);
            }
            StageEnded(attempt, cause) => self.trace(|tracer, now| tracer.stage_ended(now, attempt, cause)),
            StoppedWorking(attempt, ending) => {
                self.trace(|tracer, now| tracer.attempt_stopped(now, attempt, ending))
            }
        }
    }

    pub(super) fn end_job(&mut self, job: Job) {
        self.tell_worker(job.node(), |worker, now, out| worker.job_ended(now, job, out));
    }

    pub(super) fn tell_store<T>(&mut self, input: impl FnOnce(&mut StoreLimits<Job>, SimTime) -> T) -> T {
        let was_busy = self.store.next_end().is_some();
        let answer = input(&mut self.store, self.timers.now());
        self.timers.set(Event::StoreDue, self.store.next_end());
        if was_busy != self.store.next_end().is_some() {
            self.watchdog.worker_busy(!was_busy);
        }
        answer
    }

    pub(super) fn call_daemon(&mut self, attempt: AttemptId, node: NodeId, slot: DaemonId) {
        match self.tell_worker(node, |worker, now, out| worker.connect(now, attempt, slot, out)) {
            Connection::Open => self.submit_fragment(attempt, node),
            Connection::Failing => self.tell_tez(|tez, now, out| tez.connection_failing(now, attempt, out)),
            Connection::Hanging { until } => {
                self.tell_tez(|tez, now, out| tez.heartbeats_stopped(now, attempt, Some(until), out));
            }
        }
    }

    fn submit_fragment(&mut self, attempt: AttemptId, node: NodeId) {
        if let Some(fragment) = self.tez.fragment(self.now(), attempt) {
            self.tell_worker(node, |worker, _, out| worker.submit(fragment, out));
        }
    }

    pub(super) fn start_attempt(&mut self, attempt: AttemptId, node: NodeId, container: Option<ContainerId>) {
        let (task, inputs) = self.tez.attempt_started(self.now(), attempt);
        self.trace(|tracer, now| tracer.attempt_started(now, attempt, &task, node, container.is_some()));
        self.tell_worker(node, |worker, now, out| {
            worker.start_attempt(now, attempt, container, task, &inputs, out)
        });
    }

    pub(super) fn trace(&mut self, hear: impl FnOnce(&mut Tracer, SimTime)) {
        if let Some(tracer) = &mut self.tracer {
            hear(tracer, self.timers.now());
        }
    }
}
