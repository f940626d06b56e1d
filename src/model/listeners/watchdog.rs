//! Notices waits that nothing would end, and says who waits for what.
//!
//! Hive can hang, and then somebody kills a query: that is a `Deadlock`. A wait that Hive would not have is a bug.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::model::ids::DagId;
use crate::model::messages::{BlockedAttempt, BlockedDag, Failure, Task};
use crate::model::records::{FailureKind, Part};
use crate::units::{Duration, SimTime};

/// How long DAGs may sit with no work in progress, beyond every timeout and delay, before one is failed.
const MARGIN: Duration = Duration::from_secs(600);
/// Tez tries a killed task again without limit. This many kills, with no success anywhere, mean that it goes in circles.
const MOST_KILLS: u32 = 50;
/// How many of those that hold or wait are named.
const MOST_NAMED: usize = 3;

pub struct Watchdog {
    timeout: Duration,
    busy_workers: usize,
    deadline: Option<SimTime>,
    /// Since any task last succeeded: when each running task was first killed, and how often.
    kills: FxHashMap<(DagId, Task), (SimTime, u32)>,
}

impl Watchdog {
    /// `longest_wait` is how long the cluster may do nothing of its own accord.
    pub fn new(longest_wait: Duration) -> Self {
        Self { timeout: MARGIN + longest_wait, busy_workers: 0, deadline: None, kills: FxHashMap::default() }
    }

    pub fn worker_busy(&mut self, is_busy: bool) {
        self.busy_workers = if is_busy { self.busy_workers + 1 } else { self.busy_workers - 1 };
    }

    /// Something has changed that may let a waiting DAG go on.
    pub fn reset(&mut self) {
        self.deadline = None;
    }

    /// Follows each instant's work. Returns whether `deadline` has changed.
    pub fn review(&mut self, now: SimTime, are_dags_waiting: impl FnOnce() -> bool) -> bool {
        let is_stalled = self.busy_workers == 0 && are_dags_waiting();
        let has_changed = is_stalled != self.deadline.is_some();
        if has_changed {
            self.deadline = is_stalled.then(|| now + self.timeout);
        }
        has_changed
    }

    pub fn saw_success(&mut self) {
        self.kills.clear();
    }

    /// Of a task that was running. Returns the failure of its DAG, if that would keep the workers busy for ever.
    pub fn saw_kill(&mut self, now: SimTime, task: (DagId, Task), vertex: &str) -> Option<Failure> {
        let (first, count) = self.kills.entry(task).or_insert((now, 0));
        *count += 1;
        (*count >= MOST_KILLS && now - *first > self.timeout).then(|| {
            self.kills.clear();
            let message =
                format!("No task could finish: those of {vertex} were killed and started again and again");
            Failure::new(FailureKind::Deadlock, message)
        })
    }

    /// When a DAG must be failed, if nothing changes.
    pub fn deadline(&self) -> Option<SimTime> {
        self.deadline
    }
}

/// Who holds YARN's containers, or the executors.
pub struct Holders {
    of_containers: bool,
    counts: BTreeMap<String, usize>,
}

impl Holders {
    pub fn of_executors() -> Self {
        Self { of_containers: false, counts: BTreeMap::new() }
    }

    /// From the number of idle containers that each AM keeps.
    pub fn of_containers(idle_by_am: impl Iterator<Item = usize>) -> Self {
        let (ams, idle) = idle_by_am.fold((0, 0), |(ams, all), idle| (ams + 1, all + idle));
        let counts = [("Tez AMs".into(), ams), ("sessions that keep them idle".into(), idle)];
        Self { of_containers: true, counts: counts.into() }
    }

    pub fn add(&mut self, attempt: &BlockedAttempt, query: &str) {
        if attempt.in_container == self.of_containers {
            let (vertex, source) = (attempt.vertex.name(), attempt.vertex.source_name(attempt.edge));
            *self.counts.entry(format!("{vertex} of {query}, waiting for {source}")).or_default() += 1;
        }
    }

    pub fn blocking_dag(self, dag: &BlockedDag) -> Failure {
        let what = if dag.needs_container { "a container from YARN" } else { "an executor" };
        self.deadlock(format!("No task could run: {} waited for {what}", dag.vertex.unwrap_or("the DAG")))
    }

    pub fn blocking_am(self) -> Failure {
        self.deadlock("The query's Tez AM stayed ACCEPTED, as YARN had no room for it".into())
    }

    fn deadlock(self, wait: String) -> Failure {
        let held = if self.of_containers { "Containers" } else { "Executors" };
        Failure::new(
            FailureKind::Deadlock,
            format!("{wait}. {held} held: {}", most_frequent(self.counts, "by", "by others")),
        )
    }
}

/// For a run that has no event left, from the name of each query that waits and the part that it is in.
pub fn no_event_left<'a>(waiting: impl Iterator<Item = (&'a str, Part)>) -> Failure {
    let mut counts = BTreeMap::new();
    waiting.for_each(|(query, part)| *counts.entry(format!("{query}, in {part:?}")).or_default() += 1);
    let message = format!(
        "This is a bug in llapsim, not a fault of the cluster: the simulation had nothing left to do while queries \
         waited, so it ended early. Please report it with resolved.yaml. Queries waiting: {}",
        most_frequent(counts, "of", "others")
    );
    Failure::new(FailureKind::SimulatorBug, message)
}

/// Such as "5 by a; 2 by b; 2 by c; 3 by others".
fn most_frequent(counts: BTreeMap<String, usize>, preposition: &str, others: &str) -> String {
    let mut counts: Vec<_> = counts.into_iter().filter(|(_, count)| *count > 0).collect();
    counts.sort_by_key(|(_, count)| Reverse(*count));
    let rest: usize = counts.iter().skip(MOST_NAMED).map(|(_, count)| count).sum();
    let named = counts.iter().take(MOST_NAMED).map(|(name, count)| format!("{count} {preposition} {name}"));
    let parts: Vec<_> = named.chain((rest > 0).then(|| format!("{rest} {others}"))).collect();
    if parts.is_empty() { "none".into() } else { parts.join("; ") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_deadline_runs_only_while_dags_wait_and_no_worker_is_busy() {
        let at = |secs| SimTime::ZERO + Duration::from_secs(secs);
        let mut watchdog = Watchdog::new(Duration::from_secs(400));
        assert!(!watchdog.review(at(0), || false));
        assert!(watchdog.review(at(1), || true) && !watchdog.review(at(2), || true));
        assert_eq!(watchdog.deadline(), Some(at(1001)));
        watchdog.reset();
        assert!(watchdog.review(at(3), || true));
        assert_eq!(watchdog.deadline(), Some(at(1003)));
        watchdog.worker_busy(true);
        assert!(watchdog.review(at(4), || true) && watchdog.deadline().is_none());
    }

    #[test]
    fn a_task_goes_in_circles_if_it_is_killed_often_and_for_long_while_none_succeeds() {
        let first_verdict = |gap_secs: u64, kills_between_successes: u64| {
            let (mut watchdog, task) = (Watchdog::new(Duration::ZERO), Task { vertex: 0, index: 0 });
            (1..=1000).find(|kill| {
                if kill % kills_between_successes == 0 {
                    watchdog.saw_success();
                }
                let now = SimTime::ZERO + Duration::from_secs(kill * gap_secs);
                watchdog.saw_kill(now, (DagId::default(), task), "M").is_some()
            })
        };
        assert_eq!(
            [first_verdict(60, 2000), first_verdict(1, 2000), first_verdict(60, 49)],
            [Some(50), Some(602), None]
        );
    }

    #[test]
    fn the_three_largest_groups_of_waiting_queries_are_named() {
        let waiting = ["d", "a", "d", "b", "c", "e"].map(|query| (query, Part::SessionWait));
        let message = no_event_left(waiting.into_iter()).message;
        let list = "2 of d, in SessionWait; 1 of a, in SessionWait; 1 of b, in SessionWait; 2 others";
        assert!(message.ends_with(list), "{message}");
    }
}
