use crate::study::{HOUR, Study, assert_near};

fn traced(rest: &str, rows: &str) -> Study {
    Study::plain(&format!("workload: [{{name: all, trace: t.csv}}]\n{rest}"))
        .with("t.csv", &format!("arrival_s,query\n{rows}"))
}

#[track_caller]
fn assert_latencies(study: &Study, expected: &[f64]) {
    let actual = study.column("queries.csv", "latency_s");
    assert!(
        actual.len() == expected.len() && actual.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1.5),
        "{actual:?}"
    );
}

#[test]
fn ordered_workers_serve_late_and_bring_their_sessions() {
    let study = traced(
        r#"scaling: {takes: 15m, schedule: [{at: "01:00", workers: 6}, {at: "02:00", workers: 1}]}"#,
        &format!("4300,wide\n4600,wide\n{}7300,wide\n7500,short\n7500,short", "5000,short\n".repeat(6)),
    );
    study.run(&[]);
    let [latencies, waits] =
        ["latency_s", "session_wait_s"].map(|column| study.column("queries.csv", column));
    assert_eq!([0, 1, 8].map(|row| latencies[row].round()), [60.0, 20.0, 120.0]);
    assert_eq!((&waits[..10], waits[10].round()), (&[0.0; 10][..], 10.0));
}

#[test]
fn shrinking_kills_the_tasks_of_the_workers_that_go() {
    let study = traced(r#"scaling: {schedule: [{at: "00:30", workers: 1}]}"#, "0,long");
    assert_eq!(study.metric(&["queries.long.vertices.0.tasks=2"], "failed"), 0.0);
    // One task starts again when the other has ended.
    assert_near(study.column("summary.csv", "latency_max_s")[0], 2.0 * HOUR, 0.01);
}

#[test]
fn new_workers_are_cold_and_take_their_share_of_the_splits() {
    let study = Study::new(
        r#"
cluster: {workers: 4, worker: D14_v2}
config: {hive.llap.task.scheduler.locality.delay: -1}
tables: {sales: {rows: 4e9, row_bytes: 40}}
queries: [{name: scan, scan: {table: sales}, config: {hive.fetch.task.conversion: none}}]
workload: [{name: bi, sequence: [scan, scan], think: 2h}]
warmup: 1h
replications: 1
scaling: {schedule: [{at: "01:00", workers: 8}]}"#,
    );
    assert_eq!(study.metric(&["scaling=null"], "cache_hit_share"), 1.0);
    // From n daemons to m, a share of 1 - n/m moves.
    assert_near(study.metric(&[], "cache_hit_share"), 0.5, 0.15);
    let and_back = r#"scaling.schedule=[{at: "00:40", workers: 2}, {at: "01:00", workers: 4}]"#;
    assert_near(study.metric(&[and_back], "cache_hit_share"), 0.5, 0.15);
}

#[test]
fn an_idle_cluster_is_suspended_and_its_next_query_waits_for_it() {
    let study = traced(
        "duration: 4h\nscaling: {takes: 3m, load: {min: 0, max: 2, step: 2, idle_for: 5m}}",
        "0,short\n7200,short",
    );
    let node_hours = study.metric(&[], "node_hours");
    assert_latencies(&study, &[10.0, 190.0]);
    assert_near(node_hours, 2.0 * (310.0 + 490.0) / HOUR, 0.01);
}

#[test]
fn a_waiting_query_adds_a_step_and_an_idle_step_is_given_back() {
    let study = traced(
        "duration: 3h\nscaling: {takes: 2m, load: {min: 2, max: 6, step: 2, wait_above: 30s, idle_for: 10m}}",
        "0,long\n0,long\n100,short",
    );
    let node_hours = study.metric(&["hive.llap.daemon.num.executors=3"], "node_hours");
    assert_latencies(&study, &[HOUR, HOUR, 160.0]);
    assert_near(node_hours, 2.0 * 3.0 + 2.0 * (120.0 + 10.0 + 600.0) / HOUR, 0.001);
}

#[test]
fn executor_groups_add_concurrency_and_never_speed() {
    let study = traced("scaling: {load: {min: 2, max: 4, step: 2, idle_for: 1h}}", "0,wide");
    study.run(&["cluster.workers=4"]);
    assert_latencies(&study, &[30.0]);
    study.run(&["cluster.workers=4", "scaling.load.groups=true"]);
    assert_latencies(&study, &[60.0]);
}

#[test]
fn pending_containers_add_workers_and_free_memory_removes_them() {
    let study = Study::new(
        "
cluster: {workers: 1, worker: D14_v2}
config: {hive.execution.mode: container}
queries: [{name: big, vertices: [{name: M, tasks: 600, task_time: 5m}]}]
workload: [{name: etl, sequence: [big]}]
duration: 6h
replications: 1
scaling: {takes: 3m, containers: {min: 1, max: 5}}",
    );
    let alone = study.metric(&["scaling=null"], "latency_max_s");
    let scaled = study.metric(&[], "latency_max_s");
    // It waits for one cooldown and for the workers, and a last wave may be part empty.
    assert!((alone / 5.0..alone / 5.0 + 300.0 + 600.0).contains(&scaled), "{alone} {scaled}");
    assert_near(study.column("summary.csv", "node_hours")[0], 6.0 + 4.0 * scaled / HOUR, 0.05);
}
