//! The cases of Hive's `TestLlapTaskSchedulerService`.

use super::*;
use crate::config::HiveVersion;
use crate::kernel::RandomKey;

const REJECTED: Ending = Ending::Killed { reachable: true };
const UPSTREAM: usize = 0;
const DOWNSTREAM: usize = 1;

fn at(millis: u64) -> SimTime {
    SimTime::ZERO + Duration::from_millis(millis)
}

fn task(index: usize) -> Task {
    Task { vertex: UPSTREAM, index }
}

fn rules(room: usize, delay_millis: Option<u64>) -> PlacementRules {
    let defaults = PlacementRules::new(&Settings::new(HiveVersion::Apache31));
    PlacementRules { room, locality_delay: delay_millis.map(Duration::from_millis), ..defaults }
}

fn scheduler(slots: &[bool], rules: PlacementRules) -> Scheduler {
    let ranking = Arc::new(Ranking::new(2, &[(UPSTREAM, DOWNSTREAM)]));
    let mut scheduler =
        Scheduler::new(rules, &Registry { slots: slots.to_vec() }, ranking, RandomKey::new(1).stream());
    scheduler.set_finishable(UPSTREAM, true);
    scheduler
}

fn request_all(scheduler: &mut Scheduler, hosts: &[Option<DaemonId>]) {
    for (index, host) in hosts.iter().enumerate() {
        scheduler.request(at(0), task(index), *host);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Decision {
    Place(Task, DaemonId),
    Preempt(Task),
}

fn decisions(scheduler: &mut Scheduler, now: SimTime) -> Vec<Decision> {
    let decide = || {
        let Some(offer) = scheduler.offer(now) else {
            return scheduler.choose_victim(now).map(Decision::Preempt);
        };
        let decision = Decision::Place(offer.task, offer.daemon);
        scheduler.place(now, offer);
        Some(decision)
    };
    std::iter::from_fn(decide).collect()
}

fn places(pairs: &[(usize, DaemonId)]) -> Vec<Decision> {
    pairs.iter().map(|&(index, daemon)| Decision::Place(task(index), daemon)).collect()
}

#[test]
fn an_upstream_task_preempts_one_attempt_and_takes_its_place() {
    let mut am = scheduler(&[true], rules(2, Some(0)));
    let later = |index| Task { vertex: DOWNSTREAM, index };
    (0..3).for_each(|index| am.request(at(0), later(index), Some(0)));
    assert_eq!(decisions(&mut am, at(0)), [Decision::Place(later(0), 0), Decision::Place(later(1), 0)]);
    am.request(at(1), task(0), Some(0));
    assert_eq!(decisions(&mut am, at(1)), [Decision::Preempt(later(1))]);
    am.attempt_ended(at(2), later(1), 0, REJECTED);
    assert_eq!(decisions(&mut am, at(2)), places(&[(0, 0)]));
}

#[test]
fn time_passes_when_a_daemon_evicts_the_upstream_task_for_its_victim() {
    let (mut am, later) = (scheduler(&[true], rules(2, Some(0))), Task { vertex: DOWNSTREAM, index: 0 });
    am.request(at(5), task(0), None);
    am.request(at(5), later, None);
    for now in [at(5), at(6), at(7)] {
        assert_eq!(decisions(&mut am, now), [Decision::Place(task(0), 0), Decision::Place(later, 0)]);
        am.attempt_ended(now, task(0), 0, REJECTED);
        am.request(now, task(0), None);
        let next = now + SHORTEST_WAIT;
        assert_eq!((decisions(&mut am, now), am.wake_at()), (vec![], Some(next)));
        assert_eq!(decisions(&mut am, next), [Decision::Preempt(later)]);
        am.attempt_ended(next, later, 0, REJECTED);
        am.request(next, later, None);
    }
}

#[test]
fn a_rejection_disables_the_daemon() {
    let mut am =
        scheduler(&[true; 3], PlacementRules { backoff_min: Duration::from_secs(10), ..rules(2, Some(0)) });
    request_all(&mut am, &[Some(0)]);
    assert_eq!(decisions(&mut am, at(0)), places(&[(0, 0)]));
    am.attempt_ended(at(10_000), task(0), 0, REJECTED);
    for (index, millis, daemon) in [(1, 19_999, 1), (2, 20_000, 0)] {
        am.request(at(millis), task(index), Some(0));
        assert_eq!(decisions(&mut am, at(millis)), places(&[(index, daemon)]));
    }
}

#[test]
fn back_off_grows_until_a_success() {
    let mut am = scheduler(&[true], rules(2, Some(0)));
    let mut now = at(0);
    am.request(now, task(0), None);
    let mut try_once = |ending| {
        assert_eq!(decisions(&mut am, now), places(&[(0, 0)]));
        am.attempt_ended(now, task(0), 0, ending);
        am.request(now, task(0), None);
        let before = std::mem::replace(&mut now, am.wake_at().unwrap_or(SimTime::ZERO));
        now = now.max(before);
        (now - before).as_millis()
    };
    let spans: Vec<u64> = (0..12).map(|_| try_once(REJECTED)).collect();
    assert_eq!(spans[..4], [200, 300, 450, 675]);
    assert!(spans[9] < 10_000 && spans[10..] == [10_000; 2]);
    assert_eq!([try_once(Ending::Succeeded), try_once(REJECTED)], [0, 200]);
}

#[test]
fn forced_locality_waits_while_later_tasks_pass() {
    for (delay, first, follower) in
        [(None, [(0, 0), (1, 0), (3, 1), (4, 1)], 2), (Some(0), [(0, 0), (1, 0), (2, 1), (3, 1)], 4)]
    {
        let mut am = scheduler(&[true; 2], rules(2, delay));
        request_all(&mut am, &[Some(0), Some(0), Some(0), Some(1), None]);
        assert_eq!(decisions(&mut am, at(0)), places(&first));
        am.attempt_ended(at(5), task(0), 0, Ending::Succeeded);
        assert_eq!(decisions(&mut am, at(5)), places(&[(follower, 0)]));
    }
}

#[test]
fn a_full_host_passes_tasks_to_the_next_slot() {
    let mut am = scheduler(&[true; 3], rules(1, Some(0)));
    request_all(&mut am, &[Some(1); 3]);
    assert_eq!(decisions(&mut am, at(0)), places(&[(0, 1), (1, 2), (2, 0)]));

    let mut am = scheduler(&[true, true, false, true], rules(1, Some(0)));
    request_all(&mut am, &[Some(1), Some(1), Some(2)]);
    assert_eq!(decisions(&mut am, at(0)), places(&[(0, 1), (1, 3), (2, 0)]));
}

#[test]
fn nobody_waits_for_an_absent_host() {
    let mut am = scheduler(&[true], rules(1, None));
    request_all(&mut am, &[Some(7)]);
    assert_eq!(decisions(&mut am, at(0)), places(&[(0, 0)]));
}

#[test]
fn a_finite_delay_ends_with_a_place_the_deadline_or_a_lost_host() {
    let waiting = || {
        let backoff = Duration::from_secs(20);
        let rules = PlacementRules { backoff_min: backoff, backoff_max: backoff, ..rules(2, Some(10_000)) };
        let mut am = scheduler(&[true; 2], rules);
        request_all(&mut am, &[Some(0); 3]);
        assert_eq!(decisions(&mut am, at(0)), places(&[(0, 0), (1, 0)]));
        am
    };
    let mut am = waiting();
    am.attempt_ended(at(2000), task(0), 0, Ending::Succeeded);
    assert_eq!(decisions(&mut am, at(2000)), places(&[(2, 0)]));

    let mut am = waiting();
    am.attempt_ended(at(2000), task(0), 0, REJECTED);
    assert_eq!((decisions(&mut am, at(2000)), am.wake_at()), (vec![], Some(at(10_000))));
    assert_eq!(decisions(&mut am, at(10_000)), places(&[(2, 1)]));

    let mut am = waiting();
    am.attempt_ended(at(2000), task(0), 0, Ending::Killed { reachable: false });
    assert_eq!(decisions(&mut am, at(2000)), places(&[(2, 1)]));
}
