use std::path::Path;

use super::*;
use crate::error::Warnings;
use crate::kernel::RandomKey;
use crate::model::Simulator;
use crate::scenario::Overrides;

const USUAL: Effort = Effort::AtMost(100);

/// 40 tasks of 100 s on 2 executors a worker take ceil(20 / workers) waves, and a few seconds more.
/// A longer wait queue would let one daemon hoard tasks while others idle.
const WAVES: &str = "
cluster: {workers: 1, worker: {type: D14_v2, price_per_hour: 2}}
config:
  hive.llap.daemon.num.executors: 2
  hive.llap.daemon.task.scheduler.wait.queue.size: 1
  hive.server2.tez.sessions.per.default.queue: 1
queries: [{name: q, vertices: [{name: M, tasks: 40, task_time: 100s}]}]
workload: [{name: s, sequence: [q]}]
replications: 2";

pub fn search(yaml: &str, effort: Effort) -> Search {
    let mut warnings = Warnings::default();
    let space = Space::read(yaml, Path::new("test.yaml"), &Overrides::default(), &mut warnings);
    Search::run(&mut space.unwrap(), effort, || ()).unwrap()
}

fn winner(search: &Search) -> Option<&Trial> {
    matches!(search.answer, Answer::Found { .. }).then(|| &search.trials[search.best])
}

fn workers(trial: &Trial) -> u32 {
    trial.variant.cluster.site.workers
}

#[test]
fn the_fewest_workers_that_fit_the_waves_win_and_one_fewer_is_shown_to_miss() {
    for (limit, needed) in [(750, 3), (450, 5), (350, 7), (250, 10)] {
        let expect = format!("expect: [{{metric: latency_max_s, below: {limit}}}]");
        let found =
            search(&format!("{WAVES}\n{expect}\nsearch: {{cluster.workers: {{from: 1, to: 40}}}}"), USUAL);
        assert_eq!(winner(&found).map(|trial| trial.cost), Some(2.0 * f64::from(needed)));
        let Answer::Found { next_cheaper: Some(rival), .. } = found.answer else { panic!("no rival") };
        assert_eq!(workers(&found.trials[rival]), needed - 1);
        assert!(!found.trials[rival].full().unwrap().passes());
        assert!(found.trials.len() < 25, "{}", found.trials.len());
    }
}

#[test]
fn a_window_of_sizes_is_found_although_the_largest_misses() {
    let expect = "expect: [{metric: latency_max_s, below: 250}, {metric: price_per_hour, at_most: 22}]";
    let found =
        search(&format!("{WAVES}\n{expect}\nsearch: {{cluster.workers: {{from: 1, to: 60}}}}"), USUAL);
    assert_eq!(winner(&found).map(workers), Some(10));
}

/// Only 8 executors in a heap that holds them fit two waves on 3 workers; the larger heap cannot start.
#[test]
fn settings_are_searched_in_no_order_and_what_cannot_start_is_not_simulated() {
    let yaml = format!(
        "{WAVES}
expect: [{{metric: latency_max_s, below: 250}}]
search:
  cluster.workers: {{from: 1, to: 12}}
  hive.llap.daemon.num.executors: [2, 8, 1, 4, 3]
  llap_heap_size: [32GB, 200GB]"
    );
    for effort in [USUAL, Effort::Exhaustive] {
        let found = search(&yaml, effort);
        assert_eq!(winner(&found).unwrap().choice, [2, 1, 0]);
        let unstarted: Vec<_> = found.trials.iter().filter(|trial| !trial.can_start()).collect();
        assert!(!unstarted.is_empty() && unstarted.iter().all(|trial| trial.simulations == 0));
    }
}

#[test]
fn machines_compete_on_price_or_else_on_vcpus() {
    let with = |machines: &str| {
        let expect = "expect: [{metric: latency_max_s, below: 450}]";
        let axes = format!("search: {{cluster.workers: {{from: 1, to: 20}}, cluster.worker: [{machines}]}}");
        let found = search(&format!("{WAVES}\n{expect}\n{axes}"), USUAL);
        (found.currency, winner(&found).unwrap().cost)
    };
    let priced = "{type: D13_v2, price_per_hour: 3}, {type: D14_v2, price_per_hour: 1}";
    assert_eq!(with(priced), (Currency::PricePerHour, 5.0));
    // Five workers and the head, of 8 vCPUs each.
    assert_eq!(with("D14_v2, D13_v2"), (Currency::Vcpus, 48.0));
}

#[test]
fn a_candidate_cannot_win_by_failing_its_slow_queries() {
    let yaml = |allowance: &str| {
        format!(
            "cluster: {{workers: 1, worker: D14_v2}}
config: {{hive.driver.parallel.compilation: false, hive.server2.compile.lock.timeout: 15s}}
queries: [{{name: q, compile: 10s, vertices: [{{name: M, tasks: 1, task_time: 1s}}]}}]
workload: [{{name: s, users: 6, sequence: [q]}}]
replications: 1
expect: [{{metric: latency_max_s, below: 40}}{allowance}]
search: {{cluster.workers: [1, 2]}}"
        )
    };
    assert!(winner(&search(&yaml(""), USUAL)).is_none());
    assert!(winner(&search(&yaml(", {metric: failed, at_most: 4}"), USUAL)).is_some());
}

#[test]
fn a_pass_that_fresh_seeds_refute_does_not_win() {
    let yaml = |seed: u64| {
        format!(
            "cluster: {{workers: 1, worker: D14_v2}}
config: {{hive.llap.daemon.num.executors: 1}}
queries: [{{name: q, vertices: [{{name: M, tasks: 12, task_time: {{exponential: 100s}}}}]}}]
workload: [{{name: s, sequence: [q]}}]
replications: 1
seed: {seed}
expect: [{{metric: latency_max_s, below: 600}}]
search: {{cluster.workers: {{from: 1, to: 12}}}}"
        )
    };
    let searches: Vec<Search> = (1..=8).map(|seed| search(&yaml(seed), USUAL)).collect();
    assert!(searches.iter().any(|found| found.trials.iter().any(Trial::is_refuted)));
    for Trial { variant, .. } in searches.iter().filter_map(winner) {
        for seed in [variant.seed, variant.seed + 1] {
            assert!(Assessment::in_full(&Variant { seed, ..variant.clone() }, &|| ()).passes());
        }
    }
}

/// With one session, the last of n users waits for n queries of a little over 100 s.
#[test]
fn the_load_at_which_the_winner_misses_is_bracketed() {
    let found = search(
        "cluster: {workers: 1, worker: D14_v2}
config: {hive.server2.tez.sessions.per.default.queue: 1}
queries: [{name: q, vertices: [{name: M, tasks: 1, task_time: 100s}]}]
workload: [{name: s, users: 10, sequence: [q]}]
replications: 1
expect: [{metric: latency_max_s, below: 1390}]
search: {cluster.workers: [1, 2]}",
        USUAL,
    );
    let Answer::Found { headroom, next_cheaper: None, .. } = found.answer else {
        panic!("one worker is enough")
    };
    assert_eq!((headroom.passes_at, headroom.breaks.unwrap().factor), (1.3, 1.4));
}

#[test]
fn a_run_is_stopped_only_if_its_candidate_would_have_missed() {
    let (mut random, mut stopped) = (RandomKey::new(1).stream(), [0; 2]);
    for _ in 0..200 {
        let load =
            ["rate: 5/m", "rate: 9/m", "users: 3, think: {exponential: 20s}", "users: 9, sequence: [q, q]"];
        let metric = ["latency_p50_s", "latency_p95_s", "latency_p99_s", "latency_max_s"];
        let scenario = Scenario::from_yaml(&format!(
            "cluster: {{workers: 1, worker: D14_v2}}
queries: [{{name: q, vertices: [{{name: M, tasks: 1, task_time: {{exponential: 8s}}}}]}}]
workload: [{{name: s, {}}}]
duration: 10m
warmup: 1m
replications: 2
seed: {}
expect: [{{metric: {}, below: {}}}]",
            load[random.below(4)],
            random.below(1000),
            metric[random.below(4)],
            10 + random.below(80),
        ));
        let variant = &scenario.variants[0];
        let (simulator, rule) = (Simulator::new(variant), StopRule::certain(variant));
        for (count, finished) in stopped.iter_mut().zip([&[][..], &[&simulator.run(1)]]) {
            if simulator.run_unless(2, &|run| rule.stops(run, finished)).is_err() {
                *count += 1;
                assert!(!Assessment::in_full(variant, &|| ()).verdicts[0].is_met(), "{}", scenario.resolved);
            }
        }
    }
    assert!(stopped[0] >= 10 && stopped[1] > stopped[0], "alone, and after another run: {stopped:?}");
}

#[test]
fn bounds_rule_out_what_cannot_fit_and_nothing_that_passes() {
    let is_hopeless = |workload: &str, target: &str, workers: u32| {
        let yaml = WAVES
            .replace("{name: s, sequence: [q]}", workload)
            .replace("workers: 1,", &format!("workers: {workers},"));
        let variant = &Scenario::from_yaml(&format!("{yaml}\nduration: 1d\nexpect: [{target}]")).variants[0];
        let is_hopeless = StopRule::with_shortcuts(variant).is_hopeless;
        assert!(!is_hopeless || !Assessment::in_full(variant, &|| ()).passes());
        is_hopeless
    };
    // A query is 4,000 s of work for two executors on each worker.
    for (workload, target, too_few, enough) in [
        ("{name: s, users: 1, think: 5h}", "{metric: latency_p95_s, below: 450}", 4, 5),
        ("{name: s, sequence: [q, q], daily_at: '01:00'}", "{stream: s, ends_by: '01:30'}", 2, 3),
        // Ten an hour need 11 executors, though one alone would take only 1,000 s on four.
        ("{name: s, rate: 10/h}", "{metric: latency_p95_s, below: 1h}", 2, 6),
    ] {
        assert_eq!(
            [too_few, enough].map(|workers| is_hopeless(workload, target, workers)),
            [true, false],
            "{workload}"
        );
    }
}

#[test]
fn a_search_over_a_week_finds_the_exhaustive_price_with_fewer_simulations() {
    let yaml = WAVES.replace("sequence: [q]", "rate: 6/h, shape: office, weekend: 0.1")
        + "\nduration: 7d\nexpect: [{metric: latency_p95_s, below: 450}]\nsearch: {cluster.workers: {from: 1, to: 40}}";
    let [quick, exhaustive] = [USUAL, Effort::Exhaustive].map(|effort| search(&yaml, effort));
    assert_eq!(winner(&quick).unwrap().cost, winner(&exhaustive).unwrap().cost);
    let finished = |search: &Search| search.trials.iter().filter(|trial| trial.simulations > 0).count();
    assert!(finished(&quick) < finished(&exhaustive));
}
