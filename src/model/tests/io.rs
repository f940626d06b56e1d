use super::*;

fn scans(rest: &str) -> String {
    format!(
        "{NO_OVERHEADS}
cluster: {{workers: 4, worker: D14_v2}}
config: {{hive.llap.task.scheduler.locality.delay: -1}}
tables: {{sales: {{rows: 500000000, row_bytes: 40}}}}
queries: [{{name: q, scan: {{table: sales}}, steps: [aggregate: {{groups: 10}}]}}]
workload: [{{name: s, users: 1, sequence: [q, q, q, q]}}]
{rest}"
    )
}

#[test]
fn repeated_scans_hit_the_cache_only_if_it_holds_them_where_they_run() {
    let [roomy, off, flushed, scattered] = runs(&scans(
        "variants:
  roomy: {}
  off: {hive.llap.io.enabled: false}
  flushed: {hive.llap.io.memory.size: 100MB}
  scattered: {hive.llap.client.consistent.splits: false}",
    ));
    assert_near(roomy.totals.read_bytes, 4.0 * 0.35 * 40.0 * 5e8, 1e-9);
    assert_near(hit_share(&roomy), 0.75, 1e-9);
    assert_eq!([hit_share(&off), hit_share(&flushed)], [0.0, 0.0]);
    // Pass k finds a split on one of k - 1 daemons drawn from four.
    assert_near(hit_share(&scattered), (0.0 + 0.25 + 0.4375 + 0.578) / 4.0, 0.25);
}

#[test]
fn a_cold_scan_takes_as_long_as_the_network_needs() {
    let [run] = runs(&scans("variants: {slow: {cluster.workers: 1, cluster.worker.network: 10MB/s}}"));
    let times = each(&run, Part::Run);
    assert_near(times[0], 0.35 * 40.0 * 5e8 / (10.0 * 1_048_576.0), 0.01);
    assert!(times[1] < times[0] / 10.0);
}

#[test]
fn the_io_layer_serves_a_format_only_in_the_versions_that_support_it() {
    let served = |version: &str, changes: &str| {
        let [run] = runs(&scans(&format!("hive_version: {version}\nvariants: {{v: {{{changes}}}}}")));
        // Of four passes, the first misses.
        assert!([0.0, 750.0].contains(&(hit_share(&run) * 1000.0).round()));
        hit_share(&run) > 0.0
    };
    for (changes, in_hdp_26, in_hdp_31) in [
        ("", true, true),
        ("tables.sales.format: parquet", false, true),
        ("tables.sales.acid: true", false, true),
        ("tables.sales.acid: true, hive.vectorized.execution.enabled: false", false, false),
        ("tables.sales.acid: true, hive.llap.io.acid: false", false, false),
        ("tables.sales.format: text", true, true),
        ("tables.sales.format: text, hive.llap.io.encode.enabled: false", false, false),
    ] {
        assert_eq!(
            [served("hdp2.6", changes), served("hdp3.1", changes)],
            [in_hdp_26, in_hdp_31],
            "{changes}"
        );
    }
}

/// One task reads 100 MB in ten stripes at 1 MB/s, and computes for 50 s. No row flows before the first stripe.
#[test]
fn an_io_thread_reads_while_the_executor_computes_and_a_record_reader_does_not() {
    let [elevator, slower, plain, acid] = runs(
        "
cluster: {workers: 1, worker: {vcpus: 4, memory: 128GB}}
costs: {storage_stream: 1MB/s, storage_request: 0s, stripe_size: 10MB, file_size: 1GB, whole_row_factor: 1, columnar_ratio: 1, task: 0s,
        scan_row: 50us, acid_row: 10us, filter_row: 0ns, write_row: 0ns, decode_byte: 0ns, decompress_byte: 0ns}
tables: {t: {rows: 1000000, row_bytes: 104.8576}}
queries: [{name: q, scan: {table: t, keep: 0}, config: {hive.fetch.task.conversion: none}}]
workload: [{name: s, sequence: [q]}]
variants: {elevator: {}, slower: {costs.scan_row: 150us},
           plain: {hive.llap.io.enabled: false}, acid: {hive.llap.io.enabled: false, tables.t.acid: true}}",
    );
    for (run, expected) in [(elevator, 100.0), (slower, 160.0), (plain, 150.0), (acid, 160.0)] {
        assert_near(secs(&run.queries[0], Part::Run), expected, 0.01);
    }
}

#[test]
fn metadata_is_on_the_heap_only_before_hive_3() {
    let idle = "cluster.workers: 1, workload.s.sequence: [q], costs.round_trip: 100s, hive.llap.io.memory.size: 100GB";
    let [old, new] = runs(&scans(&format!(
        "variants: {{old: {{hive_version: hdp2.6, {idle}}}, new: {{hive_version: hdp3.1, {idle}}}}}"
    )));
    let resting = |run: &Run| run.timeline.samples.last().unwrap().heap_share * (57u64 << 30) as f64;
    // The daemon's own 55 MB, and the allocator's 9 bytes for each 4 KB.
    assert_near(resting(&new), ((55 + 225) << 20).into(), 0.001);
    // 1% of the 2.4 x 7 GB that are cached.
    assert_near(resting(&old) - resting(&new), 0.01 * 2.4 * 7e9, 0.01);
}

/// Two tasks each read for 10 s in ten stripes, and compute for 50 s from the end of the first.
#[test]
fn an_io_thread_serves_the_next_task_once_its_batches_are_queued() {
    let [one, two] = runs(
        "
cluster: {workers: 1, worker: {vcpus: 4, memory: 128GB}}
costs: {storage_stream: 1MB/s, storage_request: 0s, stripe_size: 1MB, file_size: 10MB, whole_row_factor: 1, columnar_ratio: 1,
        task: 0s, task_skew: 0, scan_row: 50us, filter_row: 0ns, write_row: 0ns, decode_byte: 0ns, decompress_byte: 0ns}
config: {hive.fetch.task.conversion: none, tez.grouping.min-size: 1MB}
tables: {t: {rows: 2000000, row_bytes: 10.48576, files: 2}}
queries: [{name: q, scan: {table: t, keep: 0}}]
workload: [{name: s, sequence: [q]}]
sweep: {hive.llap.io.threadpool.size: [1, 2]}",
    );
    assert_near(secs(&one.queries[0], Part::Run), 10.0 + 1.0 + 50.0, 0.01);
    assert_near(secs(&two.queries[0], Part::Run), 1.0 + 50.0, 0.01);
}

/// A row takes 10 bytes of files, so 10^8 rows are within Hive 3's 1 GB and beyond Hive 4's 200 MB.
#[test]
fn hiveserver2_answers_a_plain_select_alone_as_simple_fetch_optimizer_decides() {
    let has_dag = |version: &str, changes: &str| {
        let [run] = runs(&format!(
            "
hive_version: '{version}'
cluster: {{workers: 2, worker: D14_v2}}
costs: {{whole_row_factor: 1, columnar_ratio: 1}}
tables: {{t: {{rows: 1e8, row_bytes: 10}}}}
queries: [{{name: q, scan: {{table: t}}, result_rows: 10}}]
workload: [{{name: s, sequence: [q]}}]
variants: {{v: {{{changes}}}}}"
        ));
        run.totals.tasks > 0
    };
    for (changes, in_hive_3, in_hive_4) in [
        ("", false, true),
        ("hive.fetch.task.caching: false, tables.t.rows: 1e10", false, false),
        ("queries.q.scan.read: 0.1", false, false),
        ("queries.q.scan.keep: 0.5", false, true),
        ("queries.q.scan.keep: 0.5, tables.t.rows: 2e8", true, true),
        (
            "queries.q.scan.keep: 0.5, tables.t.rows: 2e8, hive.fetch.task.conversion.threshold: -1",
            false,
            false,
        ),
        ("queries.q.scan.keep: 0.5, tables.t.rows: 10, hive.fetch.task.conversion: minimal", true, true),
        ("tables.t.rows: 10, hive.fetch.task.conversion: none", true, true),
        ("tables.t.rows: 10, queries.q.steps: [sort: {}]", true, true),
    ] {
        assert_eq!([has_dag("3.1", changes), has_dag("4.0", changes)], [in_hive_3, in_hive_4], "{changes}");
    }
}
