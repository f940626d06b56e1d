//! Places one DAG's tasks on daemons, by priority and locality (`LlapTaskSchedulerService`).

mod bits;
mod hosts;
mod level;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use fixedbitset::FixedBitSet;

use crate::config::{Settings, keys};
use crate::kernel::RandomStream;
use crate::model::ids::DaemonId;
use crate::model::messages::{Ending, Task};
use crate::model::program::Ranking;
use crate::model::registry::Registry;
use crate::units::{Duration, SimTime};
use hosts::Hosts;
use level::{Level, Request};

/// Calls to a daemon take no time in the model. An AM that never waited could go round for ever at one instant.
const SHORTEST_WAIT: Duration = Duration::from_millis(1);

#[derive(Clone, Copy, Debug)]
pub struct PlacementRules {
    /// Attempts that one AM may have on a daemon.
    pub room: usize,
    /// None waits for ever.
    pub locality_delay: Option<Duration>,
    pub backoff_min: Duration,
    pub backoff_max: Duration,
    pub backoff_factor: f32,
}

impl PlacementRules {
    pub fn new(settings: &Settings) -> Self {
        Self {
            room: match settings.get(&keys::TASKS_PER_NODE) {
                0 => (settings.get(&keys::EXECUTORS) + settings.get(&keys::WAIT_QUEUE)) as usize,
                given => usize::try_from(given).unwrap_or(usize::MAX),
            },
            locality_delay: settings.get(&keys::LOCALITY_DELAY),
            backoff_min: settings.get(&keys::BACKOFF_MIN),
            backoff_max: settings.get(&keys::BACKOFF_MAX),
            backoff_factor: settings.get(&keys::BACKOFF_FACTOR),
        }
    }
}

/// A task that has left the queue for a daemon. `place` or `turn_away` must follow.
pub struct Offer {
    pub task: Task,
    pub daemon: DaemonId,
    /// When the task was first offered, if the caller has noted that here before.
    pub first_placed: Option<SimTime>,
    preferred: Option<DaemonId>,
}

pub struct Scheduler {
    locality_delay: Option<Duration>,
    ranking: Arc<Ranking>,
    hosts: Hosts,
    levels: Vec<Level>,
    /// The ranks of the vertices that have tasks to place, and of those that have attempts placed.
    pending: FixedBitSet,
    occupied: FixedBitSet,
    preemptions_in_flight: usize,
    /// When to look for a victim again, if the last one had only just been placed.
    preemption_due: SimTime,
    random: RandomStream,
}

impl Scheduler {
    pub fn new(
        rules: PlacementRules,
        registry: &Registry,
        ranking: Arc<Ranking>,
        random: RandomStream,
    ) -> Self {
        Self {
            locality_delay: rules.locality_delay,
            hosts: Hosts::new(registry, rules),
            levels: ranking.order.iter().map(|_| Level::default()).collect(),
            pending: FixedBitSet::with_capacity(ranking.order.len()),
            occupied: FixedBitSet::with_capacity(ranking.order.len()),
            ranking,
            preemptions_in_flight: 0,
            preemption_due: SimTime::NEVER,
            random,
        }
    }

    pub fn request(&mut self, now: SimTime, task: Task, host: Option<DaemonId>) {
        self.enqueue(now, task, host, SimTime::NEVER);
        self.pending.insert(self.ranking.rank[task.vertex]);
    }

    fn enqueue(&mut self, now: SimTime, task: Task, host: Option<DaemonId>, first_placed: SimTime) {
        let deadline = self.locality_delay.map_or(SimTime::NEVER, |delay| now + delay);
        self.levels[task.vertex].queue.push_back(Request::new(task.index, host, deadline, first_placed));
    }

    pub fn set_finishable(&mut self, vertex: usize, finishable: bool) {
        self.levels[vertex].finishable = finishable;
    }

    pub fn registry_changed(&mut self, registry: &Registry) {
        self.preemptions_in_flight -= self.hosts.follow(registry);
        for level in &mut self.levels {
            level.unpark_hosts(|host| !self.hosts.is_registered(host));
        }
    }

    pub fn attempt_ended(&mut self, now: SimTime, task: Task, daemon: DaemonId, ending: Ending) {
        let is_occupied = self.levels[task.vertex].end(daemon, task.index);
        self.occupied.set(self.ranking.rank[task.vertex], is_occupied);
        self.preemptions_in_flight -= usize::from(self.hosts.end(now, daemon, task, ending));
        if ending == (Ending::Killed { reachable: false }) {
            for level in &mut self.levels {
                level.unpark_hosts(|host| host == daemon);
            }
        }
    }

    /// The next task that has somewhere to go. A worse priority is looked at only when every better task has been placed.
    #[inline]
    pub fn offer(&mut self, now: SimTime) -> Option<Offer> {
        self.hosts.advance(now);
        let vertex = self.best_pending_vertex()?;
        let (request, daemon) = self.find_place(now, vertex)?;
        Some(Offer {
            task: Task { vertex, index: request.index() },
            daemon,
            first_placed: Some(request.first_placed).filter(|time| *time < SimTime::NEVER),
            preferred: request.host(),
        })
    }

    /// The caller reports a rejection before it asks for another offer.
    pub fn place(&mut self, now: SimTime, Offer { task, daemon, .. }: Offer) {
        let (level, rank) = (&mut self.levels[task.vertex], self.ranking.rank[task.vertex]);
        level.place(now, daemon, task.index);
        self.occupied.insert(rank);
        self.pending.set(rank, level.has_requests());
        self.hosts.place(daemon, task);
    }

    /// What `place`, a rejected attempt and a new request would come to.
    #[inline]
    pub fn turn_away(&mut self, now: SimTime, offer: Offer) {
        self.levels[offer.task.vertex].last_placement = now;
        self.hosts.back_off(now, offer.daemon, true);
        self.enqueue(now, offer.task, offer.preferred, offer.first_placed.unwrap_or(SimTime::NEVER));
    }

    fn best_pending_vertex(&self) -> Option<usize> {
        bits::first_from(&self.pending, 0).map(|rank| self.ranking.order[rank])
    }

    /// When there may be another offer although no attempt has ended.
    pub fn wake_at(&self) -> Option<SimTime> {
        let level = &self.levels[self.best_pending_vertex()?];
        let time = level.next_deadline().min(self.hosts.next_return()).min(self.preemption_due);
        (time < SimTime::NEVER).then_some(time)
    }

    #[inline]
    fn find_place(&mut self, now: SimTime, vertex: usize) -> Option<(Request, DaemonId)> {
        let (level, hosts) = (&mut self.levels[vertex], &self.hosts);
        let open = hosts.open();
        level.unpark_overdue(now);
        if let Some(host) = bits::first_in_both(level.parked_hosts(), open) {
            return Some((level.take_parked(host)?, host));
        }
        loop {
            let request = *level.queue.front()?;
            let daemon = match request.host().filter(|&host| hosts.is_registered(host)) {
                Some(host) if open[host] => host,
                Some(host)
                    if now < request.deadline && !hosts.is_unreachable_until(host, request.deadline) =>
                {
                    level.queue.pop_front();
                    level.park(request, host, open.len());
                    continue;
                }
                Some(host) => bits::first_from(open, host + 1).or_else(|| bits::first_from(open, 0))?,
                None => bits::any(open, &mut self.random)?,
            };
            level.queue.pop_front();
            return Some((request, daemon));
        }
    }

    /// With no offer left, the task to kill for a better one. It is the last placed of the worst vertex that gives way, on
    /// a host that the better one could use.
    pub fn choose_victim(&mut self, now: SimTime) -> Option<Task> {
        self.preemption_due = SimTime::NEVER;
        let vertex = self.best_pending_vertex()?;
        let Self { ranking, levels, hosts, occupied, .. } = self;
        let (rank, needs_any_host) = (ranking.rank[vertex], !levels[vertex].queue.is_empty());
        if (needs_any_host && self.preemptions_in_flight > 0)
            || bits::first_from(occupied, rank + 1).is_none()
        {
            return None;
        }
        // Hive takes only from vertices downstream. Where nothing placed can finish, that would leave the DAG
        // stuck, so any worse vertex gives way.
        let is_stuck = !occupied.ones().any(|rank| levels[ranking.order[rank]].finishable);
        let gives_way =
            |other: usize| ranking.rank[other] > rank && (is_stuck || ranking.downstream[vertex][other]);
        let mut giving_way =
            occupied.ones().rev().map(|rank| ranking.order[rank]).filter(|&other| gives_way(other));
        let (daemon, victim) = if needs_any_host {
            giving_way.find_map(|vertex| {
                let (daemon, index) = levels[vertex].last_placed(|daemon, index| {
                    hosts.placed_on(daemon).iter().any(|placed| placed.task == Task { vertex, index })
                })?;
                Some((daemon, Task { vertex, index }))
            })?
        } else {
            giving_way.next()?;
            let (daemon, placed) = (levels[vertex].parked_hosts().ones())
                .filter(|&host| !hosts.placed_on(host).iter().any(|placed| placed.being_preempted))
                .flat_map(|host| hosts.placed_on(host).iter().map(move |placed| (host, placed)))
                .filter(|(_, placed)| gives_way(placed.task.vertex))
                .max_by_key(|(_, placed)| (ranking.rank[placed.task.vertex], placed.order))?;
            (daemon, placed.task)
        };
        // A daemon may rank the two the other way, and evict the better task for each victim that is placed again.
        if self.levels[victim.vertex].last_placement == now {
            self.preemption_due = now + SHORTEST_WAIT;
            return None;
        }
        self.hosts.mark_preempted(daemon, victim);
        self.preemptions_in_flight += 1;
        Some(victim)
    }
}
