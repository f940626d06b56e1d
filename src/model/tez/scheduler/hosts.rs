//! An AM's own view of the daemons: which have room for its tasks, and which it is backing off from.
//!
//! Follows `LlapTaskSchedulerService.NodeInfo`. AMs share none of this.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fixedbitset::FixedBitSet;

use super::{PlacementRules, SHORTEST_WAIT};
use crate::model::ids::DaemonId;
use crate::model::messages::{Ending, Task};
use crate::model::registry::Registry;
use crate::units::SimTime;

#[derive(Clone, Copy, Debug)]
pub struct Placed {
    pub task: Task,
    /// Counts the AM's placements.
    pub order: u64,
    pub being_preempted: bool,
}

/// All that a rejection reads or changes. It is small, as each AM has one for each daemon and visits them in no order.
#[derive(Clone, Copy, Default)]
struct Host {
    /// Zero while it is enabled.
    disabled_until: SimTime,
    /// Zero until the first back-off, and again after a success.
    backoff_multiple: f32,
    registered: bool,
    is_full: bool,
    unreachable: bool,
}

/// Times and daemons, earliest first. A pair is one number, which the heap compares without a branch.
#[derive(Default)]
struct Returns(BinaryHeap<Reverse<u128>>);

impl Returns {
    fn add(&mut self, time: SimTime, daemon: DaemonId) {
        self.0.push(Reverse(u128::from(time.0) << u64::BITS | daemon as u128));
    }

    fn first(&self) -> Option<(SimTime, DaemonId)> {
        self.0.peek().map(|&Reverse(pair)| (SimTime((pair >> u64::BITS) as u64), pair as u64 as DaemonId))
    }

    fn remove_first(&mut self) {
        self.0.pop();
    }
}

pub struct Hosts {
    rules: PlacementRules,
    hosts: Vec<Host>,
    placed: Vec<Vec<Placed>>,
    open: FixedBitSet,
    placements: u64,
    /// When each back-off ends. One that was cut short stays until it is first.
    returns: Returns,
}

impl Hosts {
    pub fn new(registry: &Registry, rules: PlacementRules) -> Self {
        let (open, returns) = (FixedBitSet::new(), Returns::default());
        let mut hosts = Self { rules, hosts: Vec::new(), placed: Vec::new(), open, placements: 0, returns };
        hosts.follow(registry);
        hosts
    }

    /// Forgets all about a daemon that has left. Returns how many preemptions were under way on those.
    pub fn follow(&mut self, registry: &Registry) -> usize {
        self.open.grow(registry.slots.len());
        self.hosts.resize(self.open.len(), Host::default());
        self.placed.resize(self.open.len(), Vec::new());
        let mut preemptions = 0;
        for daemon in 0..self.hosts.len() {
            let registered = registry.slots.get(daemon) == Some(&true);
            if registered != self.hosts[daemon].registered {
                self.hosts[daemon] = Host { registered, ..Host::default() };
                preemptions += self.placed[daemon].drain(..).filter(|placed| placed.being_preempted).count();
                self.recount(daemon);
            }
        }
        preemptions
    }

    pub fn open(&self) -> &FixedBitSet {
        &self.open
    }

    /// No disabled host comes back before this.
    pub fn next_return(&self) -> SimTime {
        self.returns.first().map_or(SimTime::NEVER, |(time, _)| time)
    }

    pub fn is_registered(&self, daemon: DaemonId) -> bool {
        self.hosts.get(daemon).is_some_and(|host| host.registered)
    }

    /// Whether a communication error keeps the daemon disabled past `deadline`.
    pub fn is_unreachable_until(&self, daemon: DaemonId, deadline: SimTime) -> bool {
        let host = &self.hosts[daemon];
        host.unreachable && host.disabled_until > deadline
    }

    pub fn placed_on(&self, daemon: DaemonId) -> &[Placed] {
        &self.placed[daemon]
    }

    pub fn place(&mut self, daemon: DaemonId, task: Task) {
        self.placements += 1;
        self.placed[daemon].push(Placed { task, order: self.placements, being_preempted: false });
        self.recount(daemon);
    }

    pub fn mark_preempted(&mut self, daemon: DaemonId, task: Task) {
        for placed in self.placed[daemon].iter_mut().filter(|placed| placed.task == task) {
            placed.being_preempted = true;
        }
    }

    /// Frees the task's place. Returns whether the AM had itself preempted it.
    pub fn end(&mut self, now: SimTime, daemon: DaemonId, task: Task, ending: Ending) -> bool {
        let (host, placed) = (&mut self.hosts[daemon], &mut self.placed[daemon]);
        let Some(position) = placed.iter().position(|placed| placed.task == task) else { return false };
        let preempted = placed.swap_remove(position).being_preempted;
        match ending {
            Ending::Succeeded => (host.disabled_until, host.backoff_multiple) = (SimTime::ZERO, 0.0),
            _ if preempted => host.disabled_until = SimTime::ZERO,
            _ if host.disabled_until > now => {}
            _ => self.back_off(now, daemon, ending != Ending::Killed { reachable: false }),
        }
        self.recount(daemon);
        preempted
    }

    #[inline]
    pub fn back_off(&mut self, now: SimTime, daemon: DaemonId, is_reachable: bool) {
        let host = &mut self.hosts[daemon];
        let multiple = (host.backoff_multiple * self.rules.backoff_factor).max(1.0);
        let span = self.rules.backoff_min.times(multiple.into()).min(self.rules.backoff_max);
        let until = now + span.max(SHORTEST_WAIT);
        (host.disabled_until, host.backoff_multiple, host.unreachable) = (until, multiple, !is_reachable);
        self.returns.add(until, daemon);
        self.open.remove(daemon);
    }

    /// Enables the hosts whose back-off has run out.
    pub fn advance(&mut self, now: SimTime) {
        if now < self.next_return() {
            return;
        }
        while let Some((until, daemon)) = self.returns.first() {
            if self.hosts[daemon].disabled_until == until {
                if until > now {
                    return;
                }
                self.hosts[daemon].disabled_until = SimTime::ZERO;
                self.refresh(daemon);
            }
            self.returns.remove_first();
        }
    }

    fn recount(&mut self, daemon: DaemonId) {
        self.hosts[daemon].is_full = self.placed[daemon].len() >= self.rules.room;
        self.refresh(daemon);
    }

    fn refresh(&mut self, daemon: DaemonId) {
        let host = &self.hosts[daemon];
        self.open.set(daemon, host.registered && host.disabled_until == SimTime::ZERO && !host.is_full);
    }
}
