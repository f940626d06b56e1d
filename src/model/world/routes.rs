//! Who hears what the clients, HiveServer2, Tez and the fleet say.

use super::World;
use super::timers::Event;
use crate::model::clients::{self, Clients};
use crate::model::fleet::{self, Daemons, ResourceManager};
use crate::model::hs2::{self, HiveServer2};
use crate::model::messages::Container;
use crate::model::tez::{self, Tez};
use crate::model::worker::Worker;
use crate::units::SimTime;

/// Declares a method that gives an owner one input, and then routes the actions that it answers with.
macro_rules! tell {
    ($name:ident, $owner:ident: $kind:ty, $outbox:ident, $route:ident) => {
        pub(super) fn $name<T>(
            &mut self,
            input: impl FnOnce(&mut $kind, SimTime, &mut Vec<$outbox::Action>) -> T,
        ) -> T {
            let answer = input(&mut self.$owner, self.timers.now(), self.outboxes.$outbox.open());
            if !self.outboxes.$outbox.open().is_empty() {
                let actions = self.outboxes.$outbox.take();
                actions.iter().for_each(|action| self.$route(action));
                self.outboxes.$outbox.give_back(actions);
            }
            answer
        }
    };
}

impl<'a> World<'a> {
    tell!(tell_clients, clients: Clients<'a>, clients, route_from_clients);
    tell!(tell_hs2, hs2: HiveServer2<'a>, hs2, route_from_hs2);
    tell!(tell_tez, tez: Tez<'a>, tez, route_from_tez);
    tell!(tell_yarn, yarn: ResourceManager, fleet, route_from_fleet);
    tell!(tell_daemons, daemons: Daemons<'a>, fleet, route_from_fleet);

    fn route_from_clients(&mut self, action: &clients::Action) {
        use clients::Action::*;
        match *action {
            WakeAt(time, turn) => self.timers.add(time, Event::Clients(turn)),
            SendQuery(arrival) => self.tell_hs2(|hs2, now, out| hs2.receive_query(now, arrival, out)),
            Disconnect(user) => self.tell_hs2(|hs2, _, out| hs2.disconnect(user, out)),
        }
    }

    fn route_from_hs2(&mut self, action: &hs2::Action) {
        use hs2::Action::*;
        match *action {
            WakeAt(time, timer) => self.timers.add(time, Event::Hs2(timer)),
            SetTimer(timer, time) => self.timers.set(Event::Hs2(timer), time),
            Answer { query, failed } => {
                self.tell_clients(|clients, now, out| clients.query_answered(now, &query, failed, out));
            }
            ComputeOnWorker { node, query, time } => {
                self.tell_worker(node, |worker, now, out| worker.compute_for_query(now, query, time, out));
            }
            OpenPooledSession(am) => self.tell_yarn(|yarn, _, out| yarn.start_pooled_am(am, out)),
            OpenOwnSession(am) => self.yarn.submit_application(am),
            CloseSession(session) => {
                self.tell_tez(|tez, _, out| tez.stop_am(session, out));
                self.yarn.finish_application(session);
            }
            SubmitDag(ref request) => self.tell_tez(|tez, now, out| tez.submit_dag(now, request, out)),
            KillDag(session, ref failure) => self.tez.kill_dag(session, failure.clone()),
            SetGuarantees(session, count) => {
                self.tell_tez(|tez, _, out| tez.set_guarantees(session, count, out))
            }
            ReadCounters(query, session) => {
                let counters = self.tez.counters(session);
                self.tell_hs2(|hs2, now, out| hs2.check_triggers(now, query, &counters, out));
            }
            PartBegan(part) => self.meter.saw_queries(part, 1.0),
            PartEnded { record, part, since } => {
                self.meter.saw_queries(part, -1.0);
                self.show_scaler_the_demand();
                self.trace(|tracer, now| tracer.part_ended(now, record, part, since));
            }
            ThreadsInUse(threads) => self.meter.saw_server_threads(threads),
        }
    }

    fn route_from_tez(&mut self, action: &tez::Action) {
        use tez::Action::*;
        match *action {
            WakeAt(time, timer) => self.timers.add(time, Event::Tez(timer)),
            SetTimer(timer, time) => self.timers.set(Event::Tez(timer), time),
            SubmitFragment { attempt, node, slot } => {
                self.meter.saw_attempt();
                self.call_daemon(attempt, node, slot);
            }
            UpdateFragment { attempt, node, update } => {
                self.tell_worker(node, |worker, _, out| worker.update_fragment(attempt, update, out));
            }
            AssignContainer { container: Container { id, node }, dag, vertex, is_new } => {
                self.meter.saw_container_assigned(is_new);
                self.tell_worker(node, |worker, now, out| {
                    worker.assign_container(now, id, (dag, vertex), out)
                });
            }
            RunInContainer(attempt, Container { id, node }) => self.start_attempt(attempt, node, Some(id)),
            InputChanged { attempt, node, edge, status } => {
                self.tell_worker(node, |worker, now, out| {
                    worker.input_changed(now, attempt, edge, status, out)
                });
            }
            KillAttempt(node, kill) => {
                self.tell_worker(node, |worker, now, out| worker.kill_attempt(now, kill, out))
            }
            TimeOutAttempt(attempt, node) => {
                self.tell_worker(node, |worker, now, out| worker.time_out_attempt(now, attempt, out));
            }
            DagComplete(dag) => {
                for node in 0..self.workers.len() {
                    self.tell_worker(node, |worker, now, out| worker.dag_complete(now, dag, out));
                }
            }
            RequestContainers => self.yarn.request_allocation(),
            ReleaseContainer(id) => self.tell_yarn(|yarn, _, out| yarn.release_container(id, out)),
            FirstTaskPlaced(query) => self.tell_hs2(|hs2, now, out| hs2.first_task_placed(now, query, out)),
            DagProgressed(query, counters) => {
                self.tell_hs2(|hs2, now, out| hs2.dag_progressed(now, query, &counters, out));
            }
            DagEnded(query, ref outcome) => {
                self.tell_hs2(|hs2, now, out| hs2.dag_ended(now, query, outcome, out))
            }
            ContainerVacated => self.meter.saw_container_vacated(),
            PreferredTaskSucceeded { is_local } => self.meter.saw_placement(is_local),
            RunningTaskKilled(dag, task) => self.fail_dag_if_it_goes_in_circles(dag, task),
            AttemptFailed => self.meter.saw_failed_attempt(),
        }
    }

    fn route_from_fleet(&mut self, action: &fleet::Action) {
        use fleet::Action::*;
        match *action {
            WakeAt(time, timer) => self.timers.add(time, Event::Daemons(timer)),
            WorkerAdded(node) => {
                self.workers.push(Worker::new(node, self.worker_rules.clone()));
                // It has not been idle since time began.
                self.workers[node].take_usage(self.timers.now());
                self.timers.add_worker();
                self.agenda.add_worker();
                self.meter.add_worker();
            }
            WorkerLeft(node) => self.workers[node].leave(self.timers.now()),
            WorkerReturned(node) => self.workers[node].come_back(self.timers.now()),
            DaemonStarted(node, slot) => {
                self.tell_worker(node, |worker, now, out| worker.start_daemon(now, slot, out))
            }
            DaemonRecovered(node, slot) => {
                self.tell_worker(node, |worker, now, out| worker.recover(now, slot, out));
                self.tell_tez(|tez, now, out| tez.outputs_available(now, node, out));
            }
            DaemonRegistered(node, slot) => self.workers[node].take_slot(slot),
            WorkerSlowed(node, factor) => {
                self.tell_worker(node, |worker, now, out| worker.slow_down(now, factor, out))
            }
            WorkerPaused { node, until } => {
                self.tell_worker(node, |worker, now, out| worker.pause(now, until, out));
                self.tez.outputs_unavailable(self.now(), node, false);
            }
            DaemonDown { node, is_clean } => {
                self.tell_worker(node, |worker, now, out| worker.stop_daemon(now, is_clean, out));
                self.tez.outputs_unavailable(self.now(), node, true);
            }
            RegistryChanged(ref registry, ref hosts) => {
                let daemons = registry.daemons().count();
                self.meter.saw_registry(daemons);
                self.tell_tez(|tez, now, out| tez.registry_changed(now, registry, hosts, out));
                self.tell_hs2(|hs2, _, out| hs2.daemons_changed(daemons, out));
            }
            ShuffleHostsChanged(ref hosts) => {
                self.workers.iter_mut().for_each(|worker| worker.set_shuffle_hosts(hosts.clone()))
            }
            AmStarted { application, ref prewarmed } => {
                prewarmed.iter().for_each(|&container| self.add_container(container, true));
                let (session, is_prewarmed) = (application.session, !prewarmed.is_empty());
                self.tez.start_am(application, prewarmed);
                self.tell_hs2(|hs2, now, out| hs2.am_started(now, session, is_prewarmed, out));
            }
            ContainerAllocated(session, container) => {
                self.add_container(container, false);
                self.tell_tez(|tez, now, out| tez.container_allocated(now, session, container, out));
            }
            ContainerDenied(session) => self.tell_tez(|tez, _, out| tez.container_denied(session, out)),
            ContainerReleased(Container { id, node }) => {
                self.tell_worker(node, |worker, now, out| worker.stop_container(now, id, out));
                self.meter.saw_containers(-1.0);
            }
        }
    }

    fn add_container(&mut self, container: Container, is_prewarmed: bool) {
        self.workers[container.node].add_container(container.id, is_prewarmed);
        self.meter.saw_containers(1.0);
    }
}
