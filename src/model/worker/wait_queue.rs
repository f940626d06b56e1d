//! A daemon's wait queue (`EvictingPriorityBlockingQueue`) and its orders (`LlapQueueComparatorBase`).

use std::cmp::Ordering;

use crate::model::ids::AttemptId;
use crate::model::messages::Fragment;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    ShortestJobFirst { earlier_wins_ties: bool },
    FirstInFirstOut,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Admission {
    Accepted,
    Displaced(AttemptId),
    Rejected,
}

impl Order {
    /// `Less` runs first. This is not a total order, so it must never be given to a sort.
    #[inline]
    fn compare(self, a: &Fragment, b: &Fragment) -> Ordering {
        let class = (b.guaranteed, b.finishable).cmp(&(a.guaranteed, a.finishable));
        class.then_with(|| match self {
            Self::ShortestJobFirst { earlier_wins_ties } => {
                let (age_a, age_b) = (age_millis(a), age_millis(b));
                let tie = || if earlier_wins_ties { a.submitted.cmp(&b.submitted) } else { Ordering::Equal };
                if a.dag == b.dag {
                    a.priority.cmp(&b.priority).then_with(tie)
                } else if age_a == 0 || age_b == 0 {
                    let aged =
                        if earlier_wins_ties { (age_a == 0).cmp(&(age_b == 0)) } else { Ordering::Equal };
                    a.pending.total_cmp(&b.pending).then(aged).then_with(tie)
                } else {
                    (a.pending / age_a as f64).total_cmp(&(b.pending / age_b as f64)).then_with(tie)
                }
            }
            Self::FirstInFirstOut if a.dag == b.dag => a.priority.cmp(&b.priority),
            Self::FirstInFirstOut => (a.dag_start, a.first_attempt)
                .cmp(&(b.dag_start, b.first_attempt))
                .then(a.pending.total_cmp(&b.pending)),
        })
    }
}

fn age_millis(fragment: &Fragment) -> u64 {
    (fragment.submitted - fragment.first_attempt).as_millis()
}

#[derive(Clone)]
pub struct WaitQueue {
    order: Order,
    size: usize,
    /// Best first.
    fragments: Vec<Fragment>,
}

impl WaitQueue {
    pub fn new(order: Order, size: usize) -> Self {
        Self { order, size, fragments: Vec::new() }
    }

    /// Its worst fragment, if it is full. It holds its size and one more for each idle executor.
    pub fn last_if_full(&self, idle_executors: usize) -> Option<&Fragment> {
        self.fragments.last().filter(|_| self.fragments.len() >= self.size + idle_executors)
    }

    #[inline]
    pub fn prefers(&self, fragment: &Fragment, other: &Fragment) -> bool {
        self.order.compare(fragment, other).is_lt()
    }

    pub fn offer(&mut self, fragment: Fragment, idle_executors: usize) -> Admission {
        let mut admission = Admission::Accepted;
        if let Some(worst) = self.last_if_full(idle_executors) {
            if !self.prefers(&fragment, worst) {
                return Admission::Rejected;
            }
            admission = Admission::Displaced(worst.id);
            self.fragments.pop();
        }
        self.insert(fragment);
        admission
    }

    pub fn fragments(&self) -> &[Fragment] {
        &self.fragments
    }

    pub fn head(&self) -> Option<&Fragment> {
        self.fragments.first()
    }

    pub fn remove(&mut self, id: AttemptId) -> Option<Fragment> {
        let position = self.fragments.iter().position(|fragment| fragment.id == id)?;
        Some(self.fragments.remove(position))
    }

    /// As `Collections.binarySearch` would place it: at the first equal fragment that the search meets.
    pub fn insert(&mut self, fragment: Fragment) {
        let (mut low, mut end) = (0, self.fragments.len());
        while low < end {
            let middle = (low + end - 1) / 2;
            match self.order.compare(&self.fragments[middle], &fragment) {
                Ordering::Less => low = middle + 1,
                Ordering::Greater => end = middle,
                Ordering::Equal => (low, end) = (middle, middle),
            }
        }
        self.fragments.insert(low, fragment);
    }
}

#[cfg(test)]
pub mod tests {
    use slotmap::KeyData;

    use super::*;
    use crate::units::{Duration, SimTime};

    pub const SHORTEST_FIRST: Order = Order::ShortestJobFirst { earlier_wins_ties: false };

    pub fn id(number: u64) -> AttemptId {
        KeyData::from_ffi(number).into()
    }

    pub fn at(millis: u64) -> SimTime {
        SimTime::ZERO + Duration::from_millis(millis)
    }

    /// A finishable fragment of the first query.
    pub fn fragment(number: u64, priority: usize) -> Fragment {
        Fragment {
            id: id(number),
            dag: KeyData::from_ffi(0).into(),
            priority,
            guaranteed: false,
            finishable: true,
            pending: 1.0,
            tasks: 1.0,
            dag_start: at(0),
            first_attempt: at(0),
            submitted: at(0),
        }
    }

    fn of_query(number: u64, pending: f64, age_millis: u64) -> Fragment {
        Fragment {
            dag: KeyData::from_ffi(number).into(),
            pending,
            submitted: at(age_millis),
            ..fragment(number, 0)
        }
    }

    fn order_of(order: Order, size: usize, fragments: &[Fragment]) -> Vec<AttemptId> {
        let mut queue = WaitQueue::new(order, size);
        for fragment in fragments {
            queue.offer(*fragment, 0);
        }
        queue.fragments.iter().map(|fragment| fragment.id).collect()
    }

    #[test]
    fn a_better_arrival_evicts_the_worst() {
        let valued = |value: u64| fragment(value, 10 - value as usize);
        let mut queue = WaitQueue::new(SHORTEST_FIRST, 3);
        assert_eq!([0, 1, 2].map(|value| queue.offer(valued(value), 0)), [Admission::Accepted; 3]);
        assert_eq!(
            [3, 0, 4].map(|value| queue.offer(valued(value), 0)),
            [Admission::Displaced(id(0)), Admission::Rejected, Admission::Displaced(id(1))]
        );
        assert_eq!(queue.offer(valued(1), 1), Admission::Accepted);
        assert_eq!((queue.fragments.len(), queue.head().unwrap().id), (4, id(4)));
    }

    #[test]
    fn an_equal_arrival_is_rejected() {
        let mut queue = WaitQueue::new(SHORTEST_FIRST, 3);
        assert_eq!(
            [0, 1, 2, 3].map(|number| queue.offer(fragment(number, 1), 0))[2..],
            [Admission::Accepted, Admission::Rejected]
        );
    }

    #[test]
    fn within_a_query_finishable_then_priority_decides() {
        for order in [SHORTEST_FIRST, Order::FirstInFirstOut] {
            assert_eq!(
                order_of(order, 9, &[10, 1, 5].map(|number| fragment(number, number as usize))),
                [1, 5, 10].map(id)
            );
            let blocked = Fragment { finishable: false, ..fragment(2, 2) };
            assert_eq!(order_of(order, 9, &[blocked, fragment(1, 1), fragment(5, 5)]), [1, 5, 2].map(id));
        }
    }

    #[test]
    fn the_least_work_for_its_age_goes_first() {
        let by_done = [3, 7, 5].map(|done| of_query(done, 10.0 - done as f64, 100));
        assert_eq!(order_of(SHORTEST_FIRST, 9, &by_done), [7, 5, 3].map(id));
        let aged = [of_query(1, 10.0, 100), of_query(2, 20.0, 2900), of_query(3, 30.0, 3900)];
        assert_eq!(order_of(SHORTEST_FIRST, 9, &aged), [2, 3, 1].map(id));
        let young = aged.map(|fragment| Fragment { submitted: at(100), ..fragment });
        assert_eq!(order_of(SHORTEST_FIRST, 9, &young), [1, 2, 3].map(id));
    }

    #[test]
    fn first_in_first_out_keeps_the_earliest_dags() {
        let arrivals =
            [5, 4, 3, 2, 1].map(|start| Fragment { dag_start: at(start), ..of_query(start, 1.0, 9) });
        assert_eq!(order_of(Order::FirstInFirstOut, 4, &arrivals), [1, 2, 3, 4].map(id));
    }
}
