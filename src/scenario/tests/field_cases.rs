//! What a run makes of failures that operators have reported. Sizes that a report does not give are chosen here.

use crate::model::records::FailureKind;
use crate::model::simulate;
use crate::scenario::*;

const ONE_TASK: &str = "
cluster: {workers: 3, worker: D14_v2}
queries: [{name: q, vertices: [{name: Map 1, tasks: 1, task_time: 1s}]}]
workload: [{name: once, sequence: [q]}]
";

fn load(yaml: &str) -> (Result<Scenario>, Vec<String>) {
    let mut warnings = Warnings::default();
    let scenario = load::scenario(yaml, Path::new("s.yaml"), &Overrides::default(), &mut warnings);
    (scenario, warnings.iter().map(ToString::to_string).collect())
}

fn refusal(config: &str) -> Option<String> {
    Scenario::from_yaml(&format!("{ONE_TASK}config: {{{config}}}")).variants[0]
        .cannot_start
        .as_ref()
        .map(ToString::to_string)
}

/// Field case F04 (HIVE-20558). 2^27 slots hold 100,663,296 keys in 2 GB; the threshold is 3.2 GB.
#[test]
fn a_table_fails_at_a_doubling_and_not_in_proportion_to_its_rows() {
    let scenario = Scenario::from_yaml(
        "
cluster: {workers: 2, worker: D14_v2}
config: {hive.auto.convert.join.noconditionaltask.size: 1GB, hive.query.reexecution.enabled: false}
tables: {orders: {rows: 2e8, row_bytes: 40}, buyers: {row_bytes: 8, estimated_rows: 1000}}
queries: [{name: q, scan: {table: orders}, steps: [join: {table: buyers, value_bytes: 0}, aggregate: {groups: 1}]}]
workload: [{name: once, sequence: [q]}]
sweep: {tables.buyers.rows: [100_600_000, 100_700_000]}",
    );
    let [below, above] = [0, 1].map(|variant| simulate(&scenario.variants[variant], 1));
    assert_eq!(
        [below.queries[0].failure, above.queries[0].failure],
        [None, Some(FailureKind::MapJoinExhaustion)]
    );
    let text = crate::report::diagnosis::text(
        &crate::diagnosis::Findings::of(&above.failures[0].message).0,
        &[],
        None,
    );
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(text.contains("slots doubled, at 100,663,296 keys"), "{text}");
    assert!(text.contains("at 201,326,592 keys, at least 100,626,592 rows later"), "{text}");
}

/// Field case F05.
#[test]
fn a_task_above_yarns_largest_container_is_never_simulated() {
    let with_task = |size: &str| {
        refusal(&format!(
            "hive.execution.mode: container, tez.am.resource.memory.mb: 1GB, \
             yarn.scheduler.maximum-allocation-mb: 2GB, hive.tez.container.size: {size}GB"
        ))
    };
    for size in ["4", "3"] {
        let refusal = with_task(size).unwrap();
        assert!(refusal.contains(&format!("({size}.00 GB)")) && refusal.contains("(2.00 GB)"), "{refusal}");
    }
    assert_eq!(with_task("2"), None);
}

/// Field cases F08 (HIVE-20416) and F11.
#[test]
fn neither_is_a_heap_of_zero_or_an_empty_queue() {
    let problem = load(&format!("{ONE_TASK}config: {{llap_heap_size: 0}}")).0.unwrap_err();
    assert!(problem.cause.starts_with("llap_heap_size"), "{problem}");
    let queue = "yarn.scheduler.capacity.root.llap.capacity";
    let with_share =
        |share: u32| refusal(&format!("{queue}: {share}, hive.llap.daemon.yarn.container.mb: 80GB"));
    assert!(with_share(0).unwrap().starts_with(queue));
    assert_eq!(with_share(85), None);
}

/// Field case F16 (HIVE-24626).
#[test]
fn too_few_io_threads_are_a_risk_of_hanging() {
    let few = format!("{ONE_TASK}config: {{hive.llap.io.threadpool.size: 4}}\n");
    assert!(
        matches!(&load(&few).1[..], [only] if only.starts_with("s.yaml:5: ") && only.contains("can hang"))
    );
    let (hive_4, warnings) = load(&format!("{few}hive_version: 4.0"));
    assert!(warnings.is_empty() && hive_4.unwrap().variants[0].cannot_start.is_some());
}

/// Field case F19.
#[test]
fn a_lookup_that_only_fetches_gains_nothing_from_daemons_or_cache() {
    let plan = "STAGE PLANS:\n  Stage: Stage-0\n    Fetch Operator\n      limit: -1\n      Processor Tree:\n        \
                TableScan\n          Statistics: Num rows: 9000 Data size: 72000 Basic stats: COMPLETE\n";
    let (scenario, warnings) = load(&format!(
        "cluster: {{workers: 1, worker: D14_v2}}\nqueries: [explain: q.txt]\nworkload: [{{name: twice, sequence: [q, q]}}]\n\
         sweep: {{cluster.workers: [1, 16], hive.llap.io.enabled: [false, true]}}\nfiles: {}",
        serde_json::json!({"q.txt": plan})
    ));
    assert!(warnings[0].contains("no daemon or cache"), "{warnings:?}");
    let runs: Vec<_> = scenario.unwrap().variants.iter().map(|variant| simulate(variant, 1)).collect();
    let latencies: Vec<_> = runs.iter().flat_map(|run| &run.queries).map(|query| query.latency()).collect();
    assert_eq!(latencies, [latencies[0]; 8]);
}
