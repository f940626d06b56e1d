//! Which fragments run in a daemon, and which are preempted (`TaskExecutorService`).

use super::wait_queue::{Admission, Order, WaitQueue};
use crate::config::{Settings, keys};
use crate::model::ids::AttemptId;
use crate::model::messages::Fragment;
use crate::units::{Duration, SimTime};

/// How long a killed fragment has to free its executor before another is killed.
const GRACE: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    Start(AttemptId),
    Kill(AttemptId),
}

#[derive(Clone)]
pub struct Executors {
    count: usize,
    preempts: bool,
    spares_own_vertex: bool,
    queue: WaitQueue,
    running: Vec<Fragment>,
    unfinishable: usize,
    /// These hold an executor too, but will soon free it.
    dying: Vec<AttemptId>,
    completing: Vec<AttemptId>,
    grace_until: Option<SimTime>,
}

impl Executors {
    pub fn new(settings: &Settings) -> Self {
        let behaviour = settings.behaviour();
        let order = match settings.get(&keys::COMPARATOR) {
            keys::FIFO_COMPARATOR => Order::FirstInFirstOut,
            _ => Order::ShortestJobFirst { earlier_wins_ties: behaviour.orders_queue_ties },
        };
        Self {
            count: settings.get(&keys::EXECUTORS) as usize,
            preempts: settings.get(&keys::PREEMPTION),
            spares_own_vertex: behaviour.spares_own_vertex_from_preemption,
            queue: WaitQueue::new(order, settings.get(&keys::WAIT_QUEUE) as usize),
            running: Vec::new(),
            unfinishable: 0,
            dying: Vec::new(),
            completing: Vec::new(),
            grace_until: None,
        }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// Those that wait or run, and have not been killed.
    pub fn live_fragments(&self) -> impl Iterator<Item = AttemptId> {
        self.queue.fragments().iter().chain(&self.running).map(|fragment| fragment.id)
    }

    pub fn busy(&self) -> usize {
        self.running.len() + self.dying.len() + self.completing.len()
    }

    pub fn submit(&mut self, fragment: Fragment) -> Admission {
        self.queue.offer(fragment, self.idle())
    }

    /// Whether `submit` would reject the fragment, and `decide` then have nothing new to say.
    #[inline]
    pub fn would_only_reject(&self, now: SimTime, fragment: impl FnOnce() -> Fragment) -> bool {
        self.queue.last_if_full(self.idle()).is_some_and(|worst| !self.queue.prefers(&fragment(), worst))
            && self.grace_until.is_none_or(|until| until > now)
    }

    fn idle(&self) -> usize {
        self.count - self.running.len() - self.dying.len()
    }

    /// Passes on news that a fragment is, or is no longer, finishable or guaranteed.
    pub fn update(&mut self, id: AttemptId, change: impl Fn(&mut Fragment)) {
        if let Some(mut fragment) = self.queue.remove(id) {
            change(&mut fragment);
            self.queue.insert(fragment);
        } else if let Some(fragment) = self.running.iter_mut().find(|fragment| fragment.id == id) {
            self.unfinishable -= usize::from(!fragment.finishable);
            change(fragment);
            self.unfinishable += usize::from(!fragment.finishable);
        }
    }

    /// The fragment reports its success. Its executor already counts as room in the queue.
    pub fn begin_completion(&mut self, id: AttemptId) {
        if self.stop_running(id) {
            self.completing.push(id);
        }
    }

    /// Drops a waiting fragment. A running one keeps its executor until `free` is called.
    pub fn kill(&mut self, id: AttemptId) {
        if self.queue.remove(id).is_none() && self.stop_running(id) {
            self.dying.push(id);
        }
    }

    pub fn free(&mut self, id: AttemptId) {
        self.dying.retain(|other| *other != id);
        self.completing.retain(|other| *other != id);
    }

    /// Only the head of the queue is considered.
    pub fn decide(&mut self, now: SimTime) -> Option<Decision> {
        self.grace_until.take_if(|until| *until <= now);
        let head = *self.queue.head()?;
        if self.busy() < self.count {
            self.queue.remove(head.id);
            self.running.push(head);
            self.unfinishable += usize::from(!head.finishable);
            self.grace_until = None;
            return Some(Decision::Start(head.id));
        }
        let may_win = head.guaranteed || (head.finishable && self.unfinishable > 0);
        if !self.preempts || !may_win || self.grace_until.is_some() || !self.completing.is_empty() {
            return None;
        }
        let victim = *self.best_victim()?;
        let is_spared = self.spares_own_vertex && (victim.dag, victim.priority) == (head.dag, head.priority);
        if is_spared || (head.guaranteed, head.finishable) <= (victim.guaranteed, victim.finishable) {
            return None;
        }
        self.kill(victim.id);
        self.grace_until = Some(now + GRACE);
        Some(Decision::Kill(victim.id))
    }

    /// When `decide` may have more to say although nothing has changed.
    pub fn wake_at(&self) -> Option<SimTime> {
        self.grace_until
    }

    fn best_victim(&self) -> Option<&Fragment> {
        let class = |fragment: &Fragment| (fragment.guaranteed, fragment.finishable);
        self.running.iter().min_by(|a, b| class(a).cmp(&class(b)).then(a.tasks.total_cmp(&b.tasks)))
    }

    fn stop_running(&mut self, id: AttemptId) -> bool {
        let Some(position) = self.running.iter().position(|fragment| fragment.id == id) else { return false };
        self.unfinishable -= usize::from(!self.running.swap_remove(position).finishable);
        true
    }
}

#[cfg(test)]
mod tests {
    use super::super::wait_queue::tests::{at, fragment, id};
    use super::*;
    use crate::config::HiveVersion;

    fn executors(version: HiveVersion, count: &str, queue: &str) -> Executors {
        let pairs = [(keys::EXECUTORS.info.name, count), (keys::WAIT_QUEUE.info.name, queue)];
        Executors::new(&Settings::with(version, &pairs))
    }

    /// `flags` holds F for finishable and G for guaranteed.
    fn flagged(number: u64, flags: &str) -> Fragment {
        Fragment {
            finishable: flags.contains('F'),
            guaranteed: flags.contains('G'),
            ..fragment(number, number as usize)
        }
    }

    fn start(executors: &mut Executors, fragment: Fragment) {
        assert_eq!(executors.submit(fragment), Admission::Accepted);
        assert_eq!(executors.decide(at(0)), Some(Decision::Start(fragment.id)));
    }

    #[test]
    fn guaranteed_then_finishable_fragments_preempt() {
        let cases = [
            ("", "F", true),
            ("G", "FG", true),
            ("G", "F", false),
            ("F", "G", true),
            ("", "G", true),
            ("F", "F", false),
        ];
        for version in [HiveVersion::Apache31, HiveVersion::Apache40] {
            for (running, arriving, killed) in cases {
                let mut daemon = executors(version, "1", "2");
                start(&mut daemon, flagged(1, running));
                daemon.submit(flagged(2, arriving));
                assert_eq!(
                    daemon.decide(at(0)),
                    killed.then_some(Decision::Kill(id(1))),
                    "{running} {arriving}"
                );
            }
        }
    }

    #[test]
    fn victims_are_speculative_then_unfinishable_then_small() {
        let mut daemon = executors(HiveVersion::Apache31, "6", "2");
        for (number, flags, tasks) in
            [(6, "G", 8), (3, "", 6), (5, "F", 2), (1, "", 2), (4, "", 8), (2, "", 4)]
        {
            start(&mut daemon, Fragment { tasks: tasks.into(), ..flagged(number, flags) });
        }
        for number in 1..=6 {
            assert_eq!(daemon.best_victim().unwrap().id, id(number));
            daemon.kill(id(number));
        }
    }

    #[test]
    fn a_full_queue_rejects_worse_arrivals_and_evicts_for_better() {
        let mut daemon = executors(HiveVersion::Apache31, "1", "2");
        start(&mut daemon, flagged(1, "F"));
        assert_eq!(
            [flagged(2, ""), flagged(3, ""), flagged(4, ""), flagged(5, "F")]
                .map(|fragment| daemon.submit(fragment)),
            [Admission::Accepted, Admission::Accepted, Admission::Rejected, Admission::Displaced(id(3))]
        );
        for (done, next) in [(1, 5), (5, 2)] {
            assert_eq!(daemon.decide(at(0)), None);
            daemon.begin_completion(id(done));
            daemon.free(id(done));
            assert_eq!(daemon.decide(at(0)), Some(Decision::Start(id(next))));
        }
    }

    #[test]
    fn a_completing_fragment_frees_a_place_in_the_queue() {
        let mut daemon = executors(HiveVersion::Apache31, "1", "2");
        start(&mut daemon, flagged(1, "F"));
        assert_eq!(
            [2, 3, 4].map(|number| daemon.submit(flagged(number, "F")))[1..],
            [Admission::Accepted, Admission::Rejected]
        );
        daemon.begin_completion(id(1));
        assert_eq!(
            [4, 5].map(|number| daemon.submit(flagged(number, "F"))),
            [Admission::Accepted, Admission::Rejected]
        );
    }

    #[test]
    fn a_second_victim_is_killed_only_after_the_grace() {
        let mut daemon = executors(HiveVersion::Apache31, "2", "2");
        start(&mut daemon, flagged(1, ""));
        start(&mut daemon, flagged(2, ""));
        daemon.submit(flagged(3, "F"));
        assert_eq!(daemon.decide(at(0)), Some(Decision::Kill(id(1))));
        assert_eq!((daemon.decide(at(200)), daemon.wake_at()), (None, Some(at(500))));
        assert_eq!(daemon.decide(at(500)), Some(Decision::Kill(id(2))));
    }
}
