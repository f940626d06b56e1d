use super::*;

/// A join to 400 million customers whom the statistics take for a million.
fn stale_join(rest: &str) -> String {
    format!(
        "
cluster: {{workers: 2, worker: {{vcpus: 24, memory: 256GB}}}}
config:
  hive.llap.daemon.num.executors: 24
  llap_heap_size: 96GB
  hive.auto.convert.join.noconditionaltask.size: 1145044992
  hive.vectorized.execution.mapjoin.native.fast.hashtable.enabled: true
tables:
  sales: {{rows: 1000000000, row_bytes: 40}}
  customers: {{rows: 400000000, row_bytes: 8, estimated_rows: 1000000}}
queries:
  - {{name: q, scan: {{table: sales}}, steps: [join: {{table: customers, key: int, value_bytes: 0}}, aggregate: {{groups: 9}}]}}
workload: [{{name: s, users: 1, sequence: [q, q]}}]
{rest}"
    )
}

fn outcomes(run: &Run) -> Vec<(Option<FailureKind>, u32, u32)> {
    run.queries.iter().map(|query| (query.failure, query.reruns, query.map_joins)).collect()
}

#[test]
fn stale_statistics_give_the_error_of_the_sizing_article() {
    let [run] = runs(&stale_join("hive_version: hdp2.6"));
    assert_eq!(outcomes(&run), [(Some(FailureKind::MapJoinExhaustion), 0, 1); 2]);
    let figures = "numEntries: 100700000 estimatedMemoryUsage: 4294983912 effectiveThreshold: 3664143872";
    assert!(run.failures[0].message.contains(figures), "{}", run.failures[0].message);
}

#[test]
fn a_rerun_plans_with_observed_rows_and_hive_4_remembers_them() {
    let [forgets, remembers] = runs(&stale_join("variants: {three: {}, four: {hive_version: '4.0'}}"));
    assert_eq!(outcomes(&forgets), [(None, 1, 0); 2]);
    assert_eq!(outcomes(&remembers), [(None, 1, 0), (None, 0, 0)]);
    assert_eq!([forgets.failures.len(), remembers.failures.len()], [2, 1]);
}

#[test]
fn a_daemon_holds_one_copy_of_a_table_unless_the_object_cache_is_off() {
    let [shared, private] = runs(&stale_join(
        "hive_version: hdp2.6
sweep: {hive.llap.io.enabled: [false]}
variants:
  shared: {tables.customers.rows: 100000000, llap_heap_size: 32GB}
  private: {tables.customers.rows: 100000000, llap_heap_size: 32GB, hive.llap.object.cache.enabled: false}",
    ));
    // 2^27 slots of 16 bytes, and the half as many that they replaced.
    assert_eq!(shared.failures.len(), 0);
    assert!(
        (3.0..4.0).contains(&(shared.totals.heap_peak_share * 32.0)),
        "{}",
        shared.totals.heap_peak_share
    );
    assert_eq!(private.queries[0].failure, Some(FailureKind::OutOfMemory));
}

#[test]
fn a_fuller_heap_spends_longer_collecting() {
    let [roomy, tight] = runs(&stale_join(
        "hive_version: hdp2.6
sweep: {hive.llap.io.enabled: [false]}
variants:
  roomy: {tables.customers.rows: 20000000, queries.q.steps.0.join.value_bytes: 60}
  tight: {tables.customers.rows: 20000000, queries.q.steps.0.join.value_bytes: 60, llap_heap_size: 3GB}",
    ));
    let share = |run: &Run| run.totals.gc_secs / run.totals.daemon_active_secs;
    assert_eq!(tight.failures.len(), 0);
    assert!(share(&tight) > 3.0 * share(&roomy), "{} against {}", share(&tight), share(&roomy));
    assert!(secs(&tight.queries[1], Part::Run) > secs(&roomy.queries[1], Part::Run));
}

#[test]
fn with_no_statistics_the_estimate_is_the_size_on_disk_times_a_factor() {
    let estimate = |changes: &str| {
        let rest = format!(
            "variants: {{v: {{tables.customers: {{rows: 1000000, estimated_rows: null}}, {changes}}}}}"
        );
        let variant = &Scenario::from_yaml(&stale_join(&rest)).variants[0];
        let dag = variant.compile(0, 1.0, &variant.catalog, &Default::default(), &mut Default::default());
        dag.vertices[0].estimated_bytes.0
    };
    assert_near(estimate("tables.customers.statistics: missing") / estimate(""), 3.5, 1e-6);
    assert_near(
        estimate("tables.customers.statistics: missing, hive_version: hdp2.6") / estimate(""),
        0.35,
        1e-6,
    );
}

#[test]
fn a_random_error_converts_a_join_as_often_as_the_normal_distribution_says() {
    let yaml = |threshold: u64, error: u32| {
        format!(
            "hive_version: '3.1'
cluster: {{workers: 1, worker: D14_v2}}
config: {{hive.auto.convert.join.noconditionaltask.size: {threshold}}}
tables: {{big: {{rows: 1e7, row_bytes: 1000}}, side: {{rows: 1e5, row_bytes: 1000, estimate_error: {error}}}}}
queries: [{{name: q, scan: {{table: big}}, steps: [join: {{table: side}}, aggregate: {{groups: 1}}]}}]
workload: [{{name: s, users: 20, sequence: [{}]}}]",
            ["q"; 50].join(", ")
        )
    };
    let [exact] = runs(&yaml(1, 1));
    // The estimate must be a third of the truth or less, which is one sigma: 15.9%.
    let [run] = runs(&yaml(exact.plans[0].joins[0].estimated.0 / 3, 3));
    assert_near(run.queries.iter().map(|query| f64::from(query.map_joins)).sum::<f64>() / 1000.0, 0.159, 0.2);
}

#[test]
fn a_hot_key_leaves_one_task_with_its_share_of_a_shuffle_join() {
    let [even, hot] = runs(
        "cluster: {workers: 4, worker: {vcpus: 32, memory: 256GB, disk_read: 1TB/s, disk_write: 1TB/s, network: 1TB/s}}
costs: {task_skew: 0, aggregate_row: 0ns, sorted_shuffle_row: 1us, garbage: 1B/s}
config: {hive.auto.convert.join: false, hive.optimize.dynamic.partition.hashjoin: false, hive.tez.auto.reducer.parallelism: false}
tables: {big: {rows: 1e9, row_bytes: 8}, side: {rows: 1000, row_bytes: 8}}
queries: [{name: q, scan: {table: big}, steps: [join: {table: side}, aggregate: {groups: 1}]}]
workload: [{name: s, sequence: [q]}]
sweep: {queries.q.hot_key: [0, 0.4]}",
    );
    // The join reads 10^9 rows at 0.5 us each.
    assert_near(latencies(&hot)[0] - latencies(&even)[0], 0.4 * 500.0, 0.03);
}

#[test]
fn a_rerun_needs_the_reoptimizer_and_a_second_one_needs_a_changed_plan() {
    // No plan has room for a second task's gigabyte.
    let [twice, no_overlay, no_reoptimizer] = runs(
        "cluster: {workers: 1, worker: D14_v2}
config: {llap_heap_size: 1200MB, hive.llap.daemon.num.executors: 4, hive.query.reexecution.max.count: 5}
costs: {in_flight: 1GB}
tables: {big: {rows: 1e8, row_bytes: 50}}
queries: [{name: q, scan: {table: big}, steps: [aggregate: {groups: 9}]}]
workload: [{name: s, sequence: [q]}]
sweep: {hive.query.reexecution.strategies: ['overlay,reoptimize', reoptimize, overlay]}",
    );
    let failed_after = |reruns| [(Some(FailureKind::OutOfMemory), reruns, 0)];
    assert_eq!([&twice, &no_overlay, &no_reoptimizer].map(outcomes), [1, 0, 0].map(failed_after));
}

/// Aggregations and the daemon's own data keep a heap of 57 GB about nine tenths full of small objects.
fn crowded_heap(rest: &str) -> String {
    format!(
        "cluster: {{workers: 1, worker: D14_v2}}
config: {{hive.vectorized.groupby.maxentries: 100000000, tez.grouping.max-size: 100GB,
         tez.task.timeout-ms: 10s, tez.task.heartbeat.timeout.check-ms: 1s, hive.zookeeper.session.timeout: 20s}}
costs: {{daemon_heap: 18GB}}
tables: {{big: {{rows: 4e9, row_bytes: 20}}}}
queries: [{{name: q, scan: {{table: big}}, steps: [aggregate: {{groups: 15e6}}, aggregate: {{groups: 1}}]}}]
workload: [{{name: s, sequence: [q, q, q]}}]
{rest}"
    )
}

#[test]
fn a_full_collection_on_java_8_outlasts_the_timeouts_that_one_on_17_does_not() {
    let [old, new] = runs(&crowded_heap("sweep: {java: [8, 17]}"));
    let fewest_daemons = |run: &Run| {
        run.timeline.samples.iter().map(|sample| sample.registered_daemons).fold(f64::INFINITY, f64::min)
    };
    assert!(old.totals.longest_pause.as_secs() > 20.0, "{:?}", old.totals);
    assert!(old.totals.failed_attempts > 0 && fewest_daemons(&old) < 1.0);
    assert!(new.totals.longest_pause.as_secs() < 10.0, "{:?}", new.totals);
    assert_eq!((new.totals.failed_attempts, failures(&new)), (0, vec![None; 3]));
}

/// Each of 19 readers has a split of 256 MB on disk, of which it reads a quarter: 366 MB once decoded.
#[test]
fn readers_that_are_ahead_of_slow_executors_fill_their_queues_up_to_the_releases_limit() {
    let [unlimited, limited] = runs(
        "cluster: {workers: 1, worker: D14_v2}
costs: {scan_row: 100us, daemon_heap: 0B, in_flight: 0B, metadata_ratio: 0, task_skew: 0}
config: {hive.llap.io.memory.mode: none, tez.grouping.max-size: 200MB}
tables: {t: {rows: 91076315, row_bytes: 40}}
queries: [{name: q, scan: {table: t, keep: 0}, config: {hive.fetch.task.conversion: none}}]
workload: [{name: s, sequence: [q]}]
sweep: {hive_version: [hdp2.6, hdp3.1]}",
    );
    let megabytes_each = |run: &Run| run.totals.heap_peak_share * 57.0 * 1024.0 / 19.0;
    // A queue fills and drains evenly, so its mean is half its peak, or nearer its limit of 100 MB.
    assert_near(megabytes_each(&unlimited), 366.0 / 2.0, 0.02);
    assert_near(megabytes_each(&limited), 100.0 * (1.0 - 100.0 / (2.0 * 366.0)), 0.02);
}
