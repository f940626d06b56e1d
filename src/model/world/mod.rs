//! The event loop. It gives each event to its owner, and each action to those that it concerns.
//!
//! The order is fixed, so the same input gives the same bytes:
//!
//! 1. Events fire by time, and those at one instant in the order that they were set.
//! 2. An owner's actions are routed in the order that it gave them, once it has returned. All that follows from one
//!    action is routed before the next.
//! 3. Work that owners have put off is then done as `finish_instant` lists it, before the next event.

mod agenda;
mod outbox;
mod routes;
mod scaling;
mod scheduling;
mod stalls;
#[cfg(test)]
mod tests;
mod timers;
mod worker_routes;

use std::rc::Rc;

use super::Simulator;
use super::clients::{self, Clients};
use super::fleet::{self, Daemons, ResourceManager, Scaler};
use super::hs2::{self, HiveServer2};
use super::ids::NodeId;
use super::listeners::{Meter, Tracer, Watchdog};
use super::records::{Run, Totals, Usage};
use super::store::StoreLimits;
use super::tez::{self, Tez};
use super::trace::Trace;
use super::worker::{self, Worker};
use crate::kernel::RandomKey;
use crate::scenario::Variant;
use crate::units::SimTime;
use agenda::Agenda;
use outbox::Outbox;
use timers::{Event, Timers};

#[derive(Default)]
struct Outboxes {
    clients: Outbox<clients::Action>,
    hs2: Outbox<hs2::Action>,
    tez: Outbox<tez::Action>,
    worker: Outbox<worker::Action>,
    fleet: Outbox<fleet::Action>,
}

pub struct World<'a> {
    variant: &'a Variant,
    timers: Timers,
    agenda: Agenda,
    outboxes: Outboxes,
    skips_rejections: bool,

    clients: Clients<'a>,
    hs2: HiveServer2<'a>,
    tez: Tez<'a>,
    workers: Vec<Worker>,
    worker_rules: Rc<worker::Rules>,
    store: StoreLimits<worker::Job>,
    yarn: ResourceManager,
    daemons: Daemons<'a>,
    scaler: Option<Scaler<'a>>,

    meter: Meter,
    /// Until the warm-up has passed.
    warmup_end: Option<SimTime>,
    tracer: Option<Tracer<'a>>,
    watchdog: Watchdog,
}

impl<'a> World<'a> {
    /// A cluster that has started, and whose clients are about to.
    pub fn new(simulator: &'a Simulator, replication: u32, trace: Option<&'a mut Trace>) -> Self {
        let (variant, admission) = (simulator.variant, simulator.variant.admission());
        let random = RandomKey::new(variant.seed).with(replication.into());
        let yarn = ResourceManager::new(variant, &admission);
        let daemons = Daemons::new(variant, yarn.container_slots() > 0);
        let tez = Tez::new(variant, admission.headroom(), &simulator.splits, random.stream());
        let mut world = Self {
            variant,
            timers: Timers::new(),
            agenda: Agenda::default(),
            outboxes: Outboxes::default(),
            skips_rejections: true,
            watchdog: Watchdog::new(tez.longest_wait() + daemons.session_timeout() + variant.costs.kill),
            clients: Clients::new(variant, random),
            hs2: HiveServer2::new(variant, &simulator.plans),
            tez,
            workers: Vec::new(),
            worker_rules: Rc::new(worker::Rules::new(variant, trace.is_some())),
            store: StoreLimits::new(),
            yarn,
            daemons,
            scaler: variant
                .scaling
                .as_ref()
                .map(|scaling| Scaler::new(scaling, variant.cluster.site.workers)),
            meter: Meter::new(variant.warmup),
            warmup_end: Some(SimTime::ZERO + variant.warmup),
            tracer: trace.map(Tracer::new),
        };
        world.tell_daemons(|daemons, _, out| daemons.start(out));
        world.tell_hs2(|hs2, _, out| hs2.start(&admission, out));
        world.finish_instant();
        world.set_scaling_timer();
        world.tell_clients(|clients, _, out| clients.start(out));
        world
    }

    /// Now and then shows `should_stop` the records so far. If it agrees, the error is the time reached.
    pub fn run(mut self, should_stop: &dyn Fn(&Run) -> bool) -> Result<Run, SimTime> {
        let mut next_look = 0;
        while self.clients.has_queries_to_send() || self.hs2.has_queries() {
            if !self.step() {
                self.abandon_run();
                return Ok(self.into_records());
            }
            if self.meter.events() >= next_look {
                if should_stop(self.hs2.records()) {
                    return Err(self.now());
                }
                // Looking takes longer as the records grow, so it is done ever more rarely.
                next_look += 100 + next_look / 4;
            }
        }
        debug_assert!(!self.workers.iter().any(Worker::holds_work), "a job, a table or heap is leaked");
        Ok(self.into_records())
    }

    fn take_usage(&mut self, now: SimTime) -> Usage {
        let of_workers = self.workers.iter_mut().map(|worker| worker.take_usage(now));
        let of_workers = of_workers.fold(Usage::default(), Usage::plus);
        let secs = (now - (SimTime::ZERO + self.variant.warmup)).as_secs();
        Usage { secs, store_busy_secs: self.store.take_busy_secs(now), ..of_workers }
    }

    fn into_records(mut self) -> Run {
        let usage = if self.warmup_end.is_none() { self.take_usage(self.now()) } else { Usage::default() };
        let (sizes, slots) = (self.take_sizes(), self.yarn.container_slots());
        let (timeline, mut totals) = self.meter.finish(slots, self.worker_rules.has_cache());
        if self.variant.scaling.is_some() {
            totals.executor_secs += slots as f64
                * (usage.worker_secs / f64::from(self.variant.cluster.site.workers) - usage.secs);
        }
        Run { timeline, sizes, totals: Totals { usage, ..totals }, ..self.hs2.into_records() }
    }

    fn now(&self) -> SimTime {
        self.timers.now()
    }

    /// Returns false if nothing can ever happen again.
    fn step(&mut self) -> bool {
        match self.timers.pop() {
            Some(Event::Scaling) if self.is_only_scaling_left() => {
                self.handle(Event::Scaling);
                if !self.fail_accepted_am() {
                    return false;
                }
            }
            Some(event) => self.handle(event),
            None if self.fail_accepted_am() => {}
            None => return false,
        }
        self.finish_instant();
        true
    }

    fn handle(&mut self, event: Event) {
        if let Some(end) = self.warmup_end.take_if(|end| *end <= self.timers.now()) {
            self.take_usage(end);
        }
        self.meter
            .saw_event(self.now(), || self.workers.iter().map(Worker::fullest_heap).fold(0.0, f64::max));
        if let Event::Daemons(_) | Event::Tez(tez::Timer::Timeout(_)) = event {
            self.reset_watchdog();
        }
        match event {
            Event::Clients(turn) => {
                self.tell_clients(|clients, now, out| clients.handle_timer(now, turn, out))
            }
            Event::Hs2(timer) => self.tell_hs2(|hs2, now, out| hs2.handle_timer(now, timer, out)),
            Event::Tez(timer) => self.tell_tez(|tez, now, out| tez.handle_timer(now, timer, out)),
            Event::WorkerDue(node) => self.tell_worker(node, Worker::wake),
            Event::Worker(node, timer) => {
                self.tell_worker(node, |worker, now, out| worker.handle_timer(now, timer, out))
            }
            Event::Daemons(timer) => {
                self.tell_daemons(|daemons, now, out| daemons.handle_timer(now, timer, out))
            }
            Event::StoreDue => {
                if let Some(job) = self.tell_store(StoreLimits::finish_next) {
                    self.end_job(job);
                }
            }
            Event::Scaling => self.scale(),
            Event::Watchdog => self.fail_blocked_dag(),
        }
    }

    /// Does the first kind of work that there is, again and again, until none is left. So a failed DAG places no more
    /// tasks, an AM answers a success before the executor is free for another's fragment, and YARN sees all that has
    /// been given back. Each changed worker then sets its timer once.
    fn finish_instant(&mut self) {
        loop {
            if self.tez.has_failed_dags() {
                self.tell_tez(Tez::end_next_failed_dag);
            } else if let Some(dag) = self.tez.next_dag_to_schedule() {
                self.schedule(dag);
            } else if let Some((node, attempt)) = self.agenda.next_completion() {
                self.tell_worker(node, |worker, _, out| worker.free_executor(attempt, out));
            } else if let Some(node) = self.agenda.next_executors_due() {
                self.run_executors(node);
            } else if self.yarn.take_allocation_due() {
                self.allocate();
            } else {
                break;
            }
        }
        while let Some(node) = self.agenda.next_replan() {
            self.replan(node);
        }
        self.review_watchdog();
    }

    fn run_executors(&mut self, node: NodeId) {
        while let Some(attempt) = self.tell_worker(node, Worker::next_fragment) {
            self.start_attempt(attempt, node, None);
        }
    }

    fn allocate(&mut self) {
        self.tell_yarn(|yarn, _, out| yarn.start_accepted_ams(out));
        let mut requests = self.tez.take_container_requests();
        while !requests.is_empty() {
            self.tell_yarn(|yarn, _, out| yarn.allocate_next(&mut requests, out));
        }
    }

    fn replan(&mut self, node: NodeId) {
        let (due, load) = self.workers[node].replan(self.timers.now());
        self.timers.set_worker_due(node, due);
        self.meter.saw_load(node, &load);
    }
}
