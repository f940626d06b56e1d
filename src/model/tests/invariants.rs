//! Random scenarios. The event loop also asserts, in a debug build, that no executor or cache is over capacity
//! and that no heap, table or job is left at the end.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::ops::Range;
use std::panic;
use std::path::PathBuf;

use rayon::prelude::*;
use tempfile::TempDir;

use super::random_scenario::{random_scaling, random_scenario};
use super::*;
use crate::config::{Mode, keys};
use crate::model::world::World;
use crate::model::{Simulator, bounds, simulate};
use crate::scenario::{Overrides, Variant};

/// `LLAPSIM_SOAK=0..100000` tries those seeds instead.
fn seeds() -> Range<u64> {
    let range = std::env::var("LLAPSIM_SOAK").unwrap_or("0..800".into());
    let (first, end) = range.split_once("..").expect("LLAPSIM_SOAK is a range");
    first.parse().unwrap()..end.parse().unwrap()
}

/// The lab's profiles, in a folder that lasts as long as the value.
struct Profiles(TempDir, Vec<PathBuf>);

impl Profiles {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let inputs =
            ["history", "plans"].map(|part| format!("tests/lab/recordings/changes/cores/{part}/before"));
        crate::cli::import_into(folder.path(), &inputs);
        let mut files: Vec<_> =
            folder.path().join("profiles").read_dir().unwrap().map(|file| file.unwrap().path()).collect();
        files.sort();
        Self(folder, files)
    }

    /// Every third seed has a profiled query, and every second changes its size if its other settings allow that.
    fn variant(&self, seed: u64) -> Option<Variant> {
        let profile = &self.1[seed as usize / 3 % self.1.len()];
        let profiled = seed.is_multiple_of(3).then(|| format!("queries.a={{name: a, profile: {profile:?}}}"));
        let parse = |scaling: Vec<String>| {
            let overrides = Overrides { set: profiled.iter().cloned().chain(scaling).collect(), seed: None };
            Scenario::parse(
                &random_scenario(seed),
                &self.0.path().join("random"),
                &overrides,
                &mut Default::default(),
            )
        };
        let scaled = seed.is_multiple_of(2).then(|| parse(random_scaling(seed)).ok()).flatten();
        let scenario = scaled.unwrap_or_else(|| parse(Vec::new()).unwrap());
        scenario.variants.into_iter().next().filter(|variant| variant.cannot_start.is_none())
    }
}

/// Gives each seed's variant to `test`, and names the seed of a failure.
fn for_each_variant<T: Send>(seeds: Range<u64>, test: impl Fn(&Variant) -> T + Sync) -> Vec<T> {
    let profiles = Profiles::new();
    let checked = |seed: u64| {
        let outcome = panic::catch_unwind(panic::AssertUnwindSafe(|| {
            profiles.variant(seed).map(|variant| test(&variant))
        }));
        outcome.unwrap_or_else(|_| panic!("seed {seed}: {:?}{}", random_scaling(seed), random_scenario(seed)))
    };
    seeds.into_par_iter().filter_map(checked).collect()
}

#[test]
fn every_query_ends_once_within_the_clusters_capacity() {
    let seen = for_each_variant(seeds(), |variant| {
        let run = run_to_its_end(variant);
        check(variant, &run);
        let has = [
            variant.scaling.is_some(),
            variant.queries[0].recorded.is_some(),
            !variant.cluster.store.is_on_workers(),
        ];
        (run.failures.iter().map(|failure| failure.kind).collect::<BTreeSet<_>>(), has)
    });
    let counts = [0, 1, 2].map(|trait_| seen.iter().filter(|(_, has)| has[trait_]).count());
    println!("{} scenarios started; with scaling, a profile and an object store: {counts:?}", seen.len());
    assert!(counts.iter().all(|count| 10 * count > seen.len()));
    let kinds: BTreeSet<_> = seen.into_iter().flat_map(|(kinds, _)| kinds).collect();
    assert!(kinds.len() >= 10, "the scenarios should reach every kind of failure, not only {kinds:?}");
}

/// Lost output leaves a task unfinishable while one further downstream is not, so AM and daemon rank them in opposite ways.
#[test]
fn a_run_ends_though_an_am_and_a_daemon_keep_undoing_each_others_choice() {
    assert_eq!(for_each_variant(90_516..90_517, |variant| check(variant, &run_to_its_end(variant))).len(), 1);
}

/// Each task's table brings on a full collection. The daemon's session expires, and the guarantee moves to the other DAG.
#[test]
fn a_run_ends_though_two_dags_keep_preempting_each_other() {
    let runs = for_each_variant(62_912..62_913, run_to_its_end);
    assert!(runs[0].failures.iter().any(|failure| failure.message.starts_with("No task could finish")));
}

#[test]
fn a_rejection_without_an_attempt_gives_the_same_run_as_one_with() {
    let rejections = for_each_variant(seeds(), |variant| {
        let simulator = Simulator::new(variant);
        let plain = World::new(&simulator, 1, None).with_every_attempt().run(&|_| false).unwrap();
        assert!(format!("{plain:?}") == format!("{:?}", simulator.run(1)));
        plain.totals.task_attempts - plain.totals.tasks
    });
    assert!(rejections.iter().filter(|count| **count > 100).count() > 30);
}

#[test]
fn no_query_beats_its_bound() {
    let ratios = for_each_variant(0..300, |variant| {
        // Without its faults and its wrong statistics' reruns, each query runs its first plan.
        let variant = &Variant { faults: Vec::new(), estimate_errors: Default::default(), ..variant.clone() };
        let run = simulate(variant, 1);
        let ran = || run.queries.iter().filter(|query| !query.is_from_cache && run.failures.is_empty());
        let least = bounds(variant, ran().map(|query| (query.stream, query.query)));
        let ratio = ran()
            .zip(least)
            .map(|(query, bound)| bound.latency_secs / query.latency().as_secs())
            .fold(0.0, f64::max);
        assert!(ratio <= 1.0 + 1e-6, "a bound is {ratio} times the latency");
        ratio
    });
    assert!(ratios.iter().filter(|ratio| **ratio > 0.0).count() > 20, "too few scenarios had no failure");
}

/// A run that goes round in circles must fail, not hang. It is looked at after a quarter more events each time.
fn run_to_its_end(variant: &Variant) -> Run {
    const LOOKS_IN_TWENTY_MILLION_EVENTS: u32 = 50;
    let looks = Cell::new(0);
    let is_endless = |_: &Run| looks.replace(looks.get() + 1) == LOOKS_IN_TWENTY_MILLION_EVENTS;
    Simulator::new(variant)
        .run_unless(1, &is_endless)
        .unwrap_or_else(|time| panic!("still going at {time:?}"))
}

#[test]
fn a_replication_is_the_same_alone_and_after_others() {
    for seed in 0..40 {
        let variant = &Scenario::from_yaml(&random_scenario(seed)).variants[0];
        if variant.cannot_start.is_none() {
            let simulator = Simulator::new(variant);
            let [_, shared] = [1, 2].map(|replication| format!("{:?}", simulator.run(replication)));
            assert!(shared == format!("{:?}", simulate(variant, 2)), "seed {seed}");
        }
    }
}

fn check(variant: &Variant, run: &Run) {
    let settings = variant.settings();
    assert_eq!(
        run.queries.iter().map(QueryRecord::end).max(),
        Some(run.totals.end),
        "the last query ends the run"
    );
    let errors: u32 = run.queries.iter().map(|query| query.reruns + u32::from(query.failure.is_some())).sum();
    assert_eq!(errors as usize, run.failures.len(), "each failure is rerun or reaches its client");
    for query in run.queries.iter().filter(|query| query.failure.is_none()) {
        assert_eq!(query.causes.into_iter().sum::<crate::units::Duration>(), query.parts[Part::Run as usize]);
    }

    // Hive itself hangs if daemons do not preempt, or if AMs and their idle containers fill a queue.
    let may_fill_queue = settings.mode() != Mode::Only
        && (settings.get(&keys::PREWARM)
            || !settings.uses_session_pool()
            || variant.resource_plan.is_some()
            || settings.mode() == Mode::All);
    let stall = run.failures.iter().find(|failure| failure.kind == FailureKind::Deadlock);
    let may_fill_daemons = settings.has_daemons() && !settings.get(&keys::PREEMPTION);
    // Containers may be held by tasks that wait for a vertex in such daemons.
    let involves_daemons = |message: &str| !message.contains("YARN") || message.contains(", waiting for");
    // A schedule may take every worker from a running DAG.
    let may_have_no_worker = variant.worker_range().0 == 0 && !variant.follows_load();
    let is_excused = stall.is_none_or(|stall| {
        if stall.message.starts_with("No task could finish") {
            // Only guarantees that move back and forth let two tasks preempt each other.
            return variant.resource_plan.is_some();
        }
        may_fill_queue || may_have_no_worker || (may_fill_daemons && involves_daemons(&stall.message))
    });
    assert!(is_excused, "{stall:?}");

    // Little's law: the latencies' parts add up to the time that queries were seen in the system.
    let samples = run.timeline.samples.iter().enumerate().map(|(index, sample)| {
        let interval = run.timeline.interval.as_secs();
        (sample.waiting_queries + sample.running_queries)
            * interval.min(run.totals.end.as_secs() - index as f64 * interval)
    });
    assert_near(samples.sum(), run.queries.iter().map(|query| query.latency().as_secs()).sum(), 1e-6);

    let growth = f64::from(variant.worker_range().1) / f64::from(variant.cluster.site.workers);
    let daemons = variant.planner.daemons + variant.faults.iter().map(|fault| fault.daemons).sum::<u32>();
    let containers = variant.admission().yarn.memory().0 / settings.task_container().0;
    let executors = f64::from(daemons) * settings.get(&keys::EXECUTORS) as f64
        + if settings.mode() == Mode::Only { 0.0 } else { containers as f64 };
    for sample in &run.timeline.samples {
        let shares = [
            sample.busy_executors / (growth * executors),
            sample.heap_peak_share,
            sample.cache_used_share.unwrap_or(0.0),
        ];
        assert!(shares.iter().all(|share| (0.0..1.0 + 1e-6).contains(share)), "over capacity: {sample:?}");
    }
    assert!(
        run.totals.cache_hit_bytes <= run.totals.read_bytes && run.totals.tasks <= run.totals.task_attempts
    );
}

#[test]
fn variants_face_the_same_arrivals() {
    let [small, large] = runs(
        "
cluster: {workers: 1, worker: D14_v2}
queries: [{name: a, vertices: [{name: M, tasks: 40, task_time: 2s}]}, {name: b, vertices: [{name: M, tasks: 1, task_time: 1s}]}]
workload: [{name: open, rate: 5/m}]
duration: 1h
sweep: {cluster.workers: [1, 8]}",
    );
    let arrivals =
        |run: &Run| run.queries.iter().map(|query| (query.arrival, query.query)).collect::<Vec<_>>();
    assert_near(small.queries.len() as f64, 300.0, 0.2);
    assert_eq!(arrivals(&small), arrivals(&large));
}
