//! One vertex's tasks in the AM's scheduler: those that wait for a place, and those that have one.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::num::NonZeroU32;

use fixedbitset::FixedBitSet;

use crate::model::ids::DaemonId;
use crate::units::SimTime;

/// A busy cluster sends these round the queue many times, so each is small and holds all that a rejection needs.
#[derive(Clone, Copy)]
pub struct Request {
    index: u32,
    /// One above the daemon's slot.
    host: Option<NonZeroU32>,
    /// When it stops waiting for its host.
    pub deadline: SimTime,
    /// Never, if it is not known.
    pub first_placed: SimTime,
}

impl Request {
    pub fn new(index: usize, host: Option<DaemonId>, deadline: SimTime, first_placed: SimTime) -> Self {
        let host = host.and_then(|host| NonZeroU32::new(host as u32 + 1));
        Self { index: index as u32, host, deadline, first_placed }
    }

    pub fn index(self) -> usize {
        self.index as usize
    }

    pub fn host(self) -> Option<DaemonId> {
        self.host.map(|host| host.get() as DaemonId - 1)
    }
}

/// Tasks that wait for a host are parked by it, so that no walk passes them again.
#[derive(Default)]
pub struct Level {
    pub queue: VecDeque<Request>,
    pub finishable: bool,
    /// By host, oldest first.
    parked: Vec<VecDeque<Request>>,
    parked_hosts: FixedBitSet,
    /// Of the parked tasks. That of one which has been placed stays until it is first.
    deadlines: BinaryHeap<Reverse<(SimTime, DaemonId)>>,
    placed: usize,
    pub last_placement: SimTime,
    /// Daemons and tasks in the order of placing. One that has ended stays until it is last.
    placements: Vec<(DaemonId, usize)>,
}

impl Level {
    pub fn has_requests(&self) -> bool {
        !self.queue.is_empty() || !self.parked_hosts.is_clear()
    }

    pub fn parked_hosts(&self) -> &FixedBitSet {
        &self.parked_hosts
    }

    /// No parked task's deadline comes before this.
    pub fn next_deadline(&self) -> SimTime {
        self.deadlines.peek().map_or(SimTime::NEVER, |first| first.0.0)
    }

    pub fn park(&mut self, request: Request, host: DaemonId, hosts: usize) {
        self.parked.resize_with(hosts, VecDeque::new);
        if self.parked[host].back().is_none_or(|last| last.deadline != request.deadline) {
            self.deadlines.push(Reverse((request.deadline, host)));
        }
        self.parked[host].push_back(request);
        self.parked_hosts.grow_and_insert(host);
    }

    pub fn take_parked(&mut self, host: DaemonId) -> Option<Request> {
        let request = self.parked[host].pop_front();
        self.parked_hosts.set(host, !self.parked[host].is_empty());
        request
    }

    #[inline]
    pub fn unpark_overdue(&mut self, now: SimTime) {
        if self.next_deadline() <= now {
            self.unpark_until(now);
        }
    }

    fn unpark_until(&mut self, now: SimTime) {
        let mut due = Vec::new();
        while let Some(&Reverse((deadline, host))) = self.deadlines.peek()
            && deadline <= now
        {
            self.deadlines.pop();
            while self.is_parked_until(host, now) {
                due.extend(self.take_parked(host));
            }
        }
        self.requeue(due);
    }

    pub fn unpark_hosts(&mut self, is_given_up: impl Fn(DaemonId) -> bool) {
        let mut due = Vec::new();
        for host in self.parked_hosts.ones().filter(|&host| is_given_up(host)).collect::<Vec<_>>() {
            due.extend(std::iter::from_fn(|| self.take_parked(host)));
        }
        self.requeue(due);
    }

    /// Returns tasks to the head of the queue, oldest first.
    fn requeue(&mut self, mut due: Vec<Request>) {
        due.sort_unstable_by_key(|request| (request.deadline, request.index));
        due.into_iter().rev().for_each(|request| self.queue.push_front(request));
        while let Some(&Reverse((deadline, host))) = self.deadlines.peek()
            && !self.is_parked_until(host, deadline)
        {
            self.deadlines.pop();
        }
    }

    /// Whether a task waits for the host with a deadline no later than `time`.
    fn is_parked_until(&self, host: DaemonId, time: SimTime) -> bool {
        self.parked[host].front().is_some_and(|first| first.deadline <= time)
    }

    pub fn place(&mut self, now: SimTime, daemon: DaemonId, index: usize) {
        self.placed += 1;
        self.last_placement = now;
        self.placements.push((daemon, index));
    }

    /// Returns whether any attempt is still placed.
    pub fn end(&mut self, daemon: DaemonId, index: usize) -> bool {
        self.placed -= 1;
        self.placements.pop_if(|last| *last == (daemon, index));
        if self.placed == 0 {
            self.placements.clear();
        }
        self.placed > 0
    }

    /// The daemon and the task of the newest attempt that `is_placed` still knows.
    pub fn last_placed(&mut self, is_placed: impl Fn(DaemonId, usize) -> bool) -> Option<(DaemonId, usize)> {
        while self.placements.pop_if(|&mut (daemon, index)| !is_placed(daemon, index)).is_some() {}
        self.placements.last().copied()
    }
}
