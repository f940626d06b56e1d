//! Stores, disks and the page cache. Each time follows from a formula.

use super::*;
use crate::model::records::Cause;

/// A pass over `sales` reads 7 GB, and takes 2.4 x 0.78 times that in an SSD cache.
const PASS_BYTES: f64 = 0.35 * 40.0 * 5e8;
const MB: f64 = 1_048_576.0;

fn two_passes(variants: &str) -> String {
    format!(
        "{NO_OVERHEADS}
cluster: {{workers: 1, worker: D14_v2}}
config: {{hive.server2.tez.sessions.per.default.queue: 1}}
tables: {{sales: {{rows: 5e8, row_bytes: 40}}}}
queries: [{{name: q, scan: {{table: sales}}, steps: [aggregate: {{groups: 10}}]}}]
workload: [{{name: s, sequence: [q, q]}}]
variants:
{variants}"
    )
}

#[test]
fn a_stores_total_binds_the_whole_cluster() {
    let runs: [Run; 2] = runs(&two_passes(
        "  one: {cluster.storage.total: 10MB/s}\n  eight: {cluster.storage.total: 10MB/s, cluster.workers: 8}",
    ));
    for run in runs {
        assert_near(each(&run, Part::Run)[0], PASS_BYTES / (10.0 * MB), 0.02);
        assert_near(run.totals.usage.store_busy_secs, PASS_BYTES / (10.0 * MB), 0.001);
    }
}

#[test]
fn hdfs_reads_the_disk_once_if_the_page_cache_holds_the_data() {
    let slow = "cluster.storage: hdfs, cluster.worker.disk_read: 10MB/s, hive.llap.io.enabled: false";
    // Beside a heap of 98 GB, less than 4 GB are left.
    let large = "llap_heap_size: 98GB, hive.llap.daemon.yarn.container.mb: 99GB, yarn.nodemanager.resource.memory-mb: 110GB";
    let [roomy, tight] = runs(&two_passes(&format!("  roomy: {{{slow}}}\n  tight: {{{slow}, {large}}}")));
    let from_disk = PASS_BYTES / (10.0 * MB);
    assert_near(each(&roomy, Part::Run)[0], from_disk, 0.05);
    assert!(each(&roomy, Part::Run)[1] < from_disk / 10.0, "{:?}", each(&roomy, Part::Run));
    assert_near(each(&tight, Part::Run)[1], from_disk, 0.05);
}

/// Two of nine queries draw the same one of 200 workers about one time in six, so the median query meets no other.
#[test]
fn concurrent_queries_read_their_shuffles_and_their_tables_from_different_workers() {
    let nine = |entry: &dyn Fn(u32) -> String| (0..9).map(entry).collect::<Vec<_>>().join(", ");
    let tables = nine(&|n| format!("t{n}: {{rows: 1e6, row_bytes: 100}}"));
    let queries = nine(&|n| format!("{{name: q{n}, scan: {{table: t{n}}}, steps: [sort: {{}}]}}"));
    let streams = nine(&|n| format!("{{name: s{n}, sequence: [q{n}]}}"));
    let [together, in_turn] = runs(&format!(
        "{NO_OVERHEADS}
cluster: {{workers: 200, storage: hdfs, worker: {{type: D14_v2, network: 1MB/s, disk_read: 1MB/s}}}}
config: {{hive.llap.execution.mode: none, hive.prewarm.enabled: false}}
tables: {{{tables}}}
queries: [{queries}]
workload: [{streams}]
sweep: {{hive.server2.tez.sessions.per.default.queue: [9, 1]}}"
    ));
    for cause in [Cause::Shuffle, Cause::Io] {
        let median = |run: &Run| {
            let mut times: Vec<_> = run.queries.iter().map(|query| query.causes[cause as usize]).collect();
            times.sort();
            times[4].as_secs()
        };
        assert!(median(&in_turn) > 10.0, "{cause:?}");
        assert_near(median(&together), median(&in_turn), 0.01);
    }
}

#[test]
fn an_ssd_cache_waits_for_its_disk_only_beyond_the_page_cache() {
    let slow = "cluster.worker.disk_read: 10MB/s";
    let [small, large] =
        runs(&two_passes(&format!("  small: {{{slow}}}\n  large: {{{slow}, tables.sales.rows: 4e9}}")));
    let from_disk = 2.4 * 0.78 * PASS_BYTES / (10.0 * MB);
    assert!(each(&small, Part::Run)[1] < from_disk / 20.0);
    assert_near(each(&large, Part::Run)[1], 8.0 * from_disk, 0.02);
    assert_eq!([&small, &large].map(|run| (hit_share(run) * 1e3).round()), [500.0; 2]);
}

#[test]
fn listing_costs_a_request_for_each_directory_and_for_each_file_only_where_hive_opens_it() {
    let table = "cluster.storage.first_byte: 10ms, tables.sales.files: 10000, tables.sales.partitions: 10";
    let variants = [
        "tables.sales.format: parquet",
        "hive_version: '4.0'",
        "hive_version: '3.1'",
        "hive_version: '4.0', hive.exec.orc.split.strategy: ETL",
    ];
    let variants =
        variants.iter().enumerate().map(|(number, own)| format!("  v{number}: {{{table}, {own}}}\n"));
    let [parquet, orc, with_side_files, with_tails] = runs(&two_passes(&variants.collect::<String>()));
    // A status call and a page for each directory, on one thread.
    assert_eq!(each(&parquet, Part::Split), [0.2; 2]);
    assert_eq!(each(&orc, Part::Split), [0.01; 2]);
    assert_eq!(each(&with_side_files, Part::Split), [100.01; 2]);
    // Two requests for each tail on ten threads, which the same AM need not make again.
    assert_eq!(each(&with_tails, Part::Split), [20.01, 0.01]);
}

#[test]
fn a_split_is_a_block_and_no_less_than_a_stripe() {
    let variants =
        "  adls: {}\n  s3: {cluster.storage: s3}\n  later: {cluster.storage: s3, hive_version: '4.0'}";
    let splits = |variant: &crate::scenario::Variant| {
        let program = crate::model::fixtures::program(variant);
        let crate::plan::dag::Tasks::Splits(scan) = &program.dag.vertices[0].tasks else { panic!("no scan") };
        scan.splits / scan.files
    };
    // Files of 256 MB, with four stripes.
    assert!(Scenario::from_yaml(&two_passes(variants)).variants.iter().map(splits).eq([1, 4, 2]));
}

#[test]
fn a_tables_size_decides_its_files_and_bounds_what_is_read() {
    let variants = "  small: {tables.sales.size: 1GB}
  large: {tables.sales.size: 100GB}
  grown: {tables.sales.size: 1GB, queries.q.scale: 3}";
    let stored = |variant: &crate::scenario::Variant| {
        let program = crate::model::fixtures::program(variant);
        let crate::plan::dag::Tasks::Splits(scan) = &program.dag.vertices[0].tasks else { panic!("no scan") };
        let read: f64 = scan.columns.iter().map(|column| column.disk_bytes).sum();
        (scan.disk_bytes / MB, read / MB, variant.costs.whole_row_factor)
    };
    let [small, large, grown] =
        Scenario::from_yaml(&two_passes(variants)).variants.iter().map(stored).collect::<Vec<_>>()[..]
    else {
        panic!("not three variants")
    };
    for ((whole, ..), megabytes) in [(small, 1024.0), (large, 102_400.0), (grown, 3072.0)] {
        assert_near(whole, megabytes, 1e-9);
    }
    assert_near(small.1, 1024.0 / small.2, 1e-9);
    assert_near(large.1, PASS_BYTES / MB, 1e-9);
}

#[test]
fn a_sorted_table_is_read_only_as_far_as_its_filter_needs() {
    let sorted = "tables.sales.row_group_share: 0.1";
    let runs: [Run; 4] = runs(&two_passes(&format!(
        "  narrow: {{{sorted}, queries.q.scan.keep: 0.01}}
  wide: {{{sorted}, queries.q.scan.keep: 0.5}}
  unfiltered: {{{sorted}}}
  off: {{{sorted}, queries.q.scan.keep: 0.01, hive.optimize.index.filter: false}}"
    )));
    for (run, share) in runs.iter().zip([0.1, 0.5, 1.0, 1.0]) {
        assert_near(run.totals.read_bytes, 2.0 * share * PASS_BYTES, 1e-9);
    }
}

#[test]
fn too_many_splits_fill_an_ams_heap() {
    // Four fifths of 1 GB hold 419,430 splits of 2 KB.
    let with =
        |files: u32| format!("  f{files}: {{tez.am.resource.memory.mb: 1GB, tables.sales.files: {files}}}\n");
    let [under, over] = runs(&two_passes(&(with(419_000) + &with(420_000))).replace("[q, q]", "[q]"));
    assert_eq!([under, over].each_ref().map(failures), [[None], [Some(FailureKind::AmOutOfMemory)]]);
}

#[test]
fn a_plan_with_no_dag_is_read_by_the_server_as_far_as_its_limit() {
    // A filter keeps 1,000 of ten million rows, which are 1,000 MB.
    let fetch_secs = |limit: u32| {
        let plan = format!(
            "STAGE PLANS:\n  Stage: Stage-0\n    Fetch Operator\n      limit: {limit}\n      Processor Tree:
        TableScan\n          Statistics: Num rows: 10000000 Data size: 1048576000 Basic stats: COMPLETE
          Filter Operator\n            Statistics: Num rows: 1000 Data size: 104857 Basic stats: COMPLETE
            Limit\n              Statistics: Num rows: {limit} Data size: 100 Basic stats: COMPLETE\n"
        );
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, plan).unwrap();
        let [run] = runs(&format!(
            "costs: {{round_trip: 0s, fetch_row: 0ns, scan_row: 100ns, row_mode_factor: 3, decode_byte: 1ns,
        decompress_byte: 2ns, columnar_ratio: 0.5, on_own_cores: true}}
cluster: {{workers: 1, worker: D14_v2, storage: {{type: adls, stream: 100MB/s}}}}
queries: [{{name: q, explain: {:?}}}]
workload: [{{name: s, sequence: [q]}}]",
            file.path()
        ));
        each(&run, Part::Fetch)[0]
    };
    let whole = 1e7 * 3.0 * 100e-9 + 1000.0 * MB * 3e-9 + 0.5 * 1000.0 / 100.0;
    assert_near(fetch_secs(5000), whole, 1e-3);
    assert_near(fetch_secs(100), whole / 10.0, 1e-3);
}
