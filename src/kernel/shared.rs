//! A resource shared fairly among its jobs, in virtual time, so that no event walks all of them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::units::{Duration, SimTime};

/// The value of `served` at which a job ends, then its turn, then its slot. One number is compared without a branch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct End(u128);

impl End {
    /// The bits of a float that is not negative sort as it does.
    fn new(served: f64, turn: u32, slot: usize) -> Self {
        Self(u128::from(served.to_bits()) << 64 | u128::from(turn) << 32 | slot as u128)
    }

    fn served(self) -> f64 {
        f64::from_bits((self.0 >> 64) as u64)
    }

    fn slot(self) -> usize {
        self.0 as u32 as usize
    }
}

/// `servers` units of service. A job uses at most one, and its work is the seconds it would take alone.
pub struct SharedResource<J> {
    servers: f64,
    speed: f64,
    updated: SimTime,
    /// The service that a job present since the resource was last idle would have had.
    served: f64,
    share_per_job: f64,
    ends: BinaryHeap<Reverse<End>>,
    /// Counts the jobs, so that ties end first in, first out.
    turn: u32,
    slots: Vec<J>,
    free_slots: Vec<usize>,
}

impl<J: Copy> SharedResource<J> {
    pub fn new(servers: u32) -> Self {
        Self {
            servers: servers.into(),
            speed: 1.0,
            updated: SimTime::ZERO,
            served: 0.0,
            share_per_job: 1.0,
            ends: BinaryHeap::new(),
            turn: 0,
            slots: Vec::new(),
            free_slots: Vec::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// The share of a server that each job has, whatever the speed.
    pub fn share_per_job(&self) -> f64 {
        self.share_per_job
    }

    pub fn add(&mut self, now: SimTime, work_secs: f64, job: J) {
        self.advance(now);
        let slot = self.free_slots.pop().unwrap_or_else(|| {
            self.slots.push(job);
            self.slots.len() - 1
        });
        self.slots[slot] = job;
        self.turn = self.turn.wrapping_add(1);
        self.ends.push(Reverse(End::new(self.served + work_secs.max(0.0), self.turn, slot)));
        self.share_again();
    }

    /// Removes one unfinished job that `is_cancelled` picks, and returns it with the work that it had left.
    pub fn cancel(&mut self, now: SimTime, is_cancelled: impl Fn(&J) -> bool) -> Option<(J, f64)> {
        let &Reverse(end) = self.ends.iter().find(|Reverse(end)| is_cancelled(&self.slots[end.slot()]))?;
        self.advance(now);
        self.ends.retain(|Reverse(other)| *other != end);
        Some((self.vacate(end), (end.served() - self.served).max(0.0)))
    }

    /// Slows every job to `speed`, from 1 down to 0 for a standstill.
    pub fn set_speed(&mut self, now: SimTime, speed: f64) {
        self.advance(now);
        self.speed = speed;
    }

    /// When the next job ends if nothing changes.
    pub fn next_end(&self) -> Option<SimTime> {
        let end = self.ends.peek()?.0.served();
        let rate = self.speed * self.share_per_job();
        (rate > 0.0).then(|| self.updated + Duration::from_secs_f64((end - self.served).max(0.0) / rate))
    }

    /// Removes the job that `next_end` announced.
    pub fn finish_next(&mut self, now: SimTime) -> Option<J> {
        self.advance(now);
        let Reverse(end) = self.ends.pop()?;
        Some(self.vacate(end))
    }

    fn vacate(&mut self, end: End) -> J {
        self.free_slots.push(end.slot());
        self.share_again();
        self.slots[end.slot()]
    }

    fn share_again(&mut self) {
        let jobs = f64::from(self.len() as u32);
        self.share_per_job = if jobs > self.servers { self.servers / jobs } else { 1.0 };
    }

    fn advance(&mut self, now: SimTime) {
        if self.len() == 0 {
            // Starting again from zero keeps precision over long runs.
            self.served = 0.0;
        } else if now > self.updated {
            self.served += (now - self.updated).as_secs() * self.speed * self.share_per_job();
        }
        self.updated = now;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::RandomKey;

    fn at(seconds: f64) -> SimTime {
        SimTime::ZERO + Duration::from_secs_f64(seconds)
    }

    #[test]
    fn nineteen_jobs_on_sixteen_cores_take_nineteen_sixteenths() {
        let mut cores = SharedResource::new(16);
        (0..19).for_each(|job| cores.add(at(0.0), 16.0, job));
        assert_eq!(cores.next_end(), Some(at(19.0)));
    }

    #[test]
    fn a_standstill_and_a_cancellation_move_the_end() {
        let mut disk = SharedResource::new(1);
        disk.add(at(0.0), 4.0, 'a');
        disk.add(at(0.0), 9.0, 'b');
        disk.set_speed(at(2.0), 0.0);
        assert_eq!(disk.next_end(), None);
        disk.set_speed(at(5.0), 1.0);
        assert_eq!(disk.cancel(at(7.0), |job| *job == 'b'), Some(('b', 7.0)));
        assert_eq!(disk.next_end(), Some(at(9.0)));
    }

    /// The twin keeps every job's remaining work and updates all of them at each step.
    #[test]
    fn it_agrees_with_a_naive_twin() {
        let mut random = RandomKey::new(3).stream();
        let mut fast = SharedResource::new(3);
        let mut naive: Vec<(usize, f64)> = Vec::new();
        let (mut now, mut arrival) = (0.0, 0.0);
        for job in 0..2000 {
            arrival += random.exponential() * 0.4;
            while now < arrival {
                let rate = (3.0 / naive.len() as f64).min(1.0);
                naive.sort_by(|a, b| a.1.total_cmp(&b.1));
                let end = naive.first().map_or(f64::MAX, |(_, left)| now + left / rate);
                let until = end.min(arrival);
                naive.iter_mut().for_each(|(_, left)| *left -= (until - now) * rate);
                now = until;
                if end < arrival {
                    assert!((fast.next_end().unwrap().as_secs() - end).abs() < 1e-6);
                    assert_eq!(fast.finish_next(at(end)), Some(naive.remove(0).0));
                }
            }
            let work = random.exponential();
            naive.push((job, work));
            fast.add(at(now), work, job);
        }
    }
}
