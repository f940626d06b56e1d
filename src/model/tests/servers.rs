use super::*;

#[test]
fn each_server_has_its_own_sessions_and_a_connection_keeps_its_server() {
    let [one, two, standby] = runs(&format!(
        "{NO_OVERHEADS}
cluster: {{workers: 2, worker: D14_v2}}
config: {{hive.server2.tez.sessions.per.default.queue: 1}}
queries: [{{name: q, vertices: [{{name: M, tasks: 1, task_time: 10s}}]}}]
workload: [{{name: s, users: 20, think: 0s}}]
duration: 1h
variants: {{one: {{}}, two: {{cluster.servers: 2}}, standby: {{cluster.servers: 2, hive.server2.active.passive.ha.enable: true}}}}"
    ));
    let served = |run: &Run| run.queries.iter().filter(|query| query.end().as_secs() <= 3600.0).count();
    assert_eq!([&one, &two, &standby].map(served), [360, 720, 360]);
    // Each waits for the others on its own server, and those add up to all twenty.
    let late = &latencies(&two)[100..];
    let (low, high) =
        (late.iter().copied().fold(f64::MAX, f64::min), late.iter().copied().fold(0.0, f64::max));
    assert_eq!(low + high, 200.0);
}

#[test]
fn a_connections_own_am_stays_accepted_until_another_connection_closes() {
    // The default queue has 15 GB, which holds three AMs.
    let [run] = runs(&format!(
        "{NO_OVERHEADS}
cluster: {{workers: 1, worker: D14_v2}}
config: {{hive.server2.enable.doAs: true}}
queries: [{{name: q, vertices: [{{name: M, tasks: 1, task_time: 10s}}]}}]
workload: [{{name: s, users: 4, sequence: [q, q], think: 100s}}]"
    ));
    assert_eq!(each(&run, Part::SessionWait)[..4], [6.0, 6.0, 6.0, 132.0]);
}

/// A path takes 10.5 ms, of which 0.5 ms are on one of the head's 8 cores. Thread starts are left out.
fn checked(connections: u32, paths: u32) -> [(f64, u64); 3] {
    let runs: [Run; 3] = runs(&format!(
        "costs: {{compile: 0s, compile_vertex: 0s, thread_start: 0ns, storage_request: 10ms}}
cluster: {{workers: 8, worker: D14_v2}}
config: {{hive.tez.input.format: CombineHiveInputFormat, hive.server2.tez.sessions.per.default.queue: 80}}
tables: {{t: {{rows: 1000, row_bytes: 8, partitions: {paths}, files: 1}}}}
queries: [{{name: q, scan: {{table: t}}, config: {{hive.fetch.task.conversion: none}}}}]
workload: [{{name: s, users: {connections}, sequence: [q]}}]
sweep: {{model.path_check: [fixed, logarithmic, direct]}}"
    ));
    runs.map(|run| {
        ((run.queries[0].path_check.as_secs() * 1000.0).round() / 1000.0, run.totals.server_peak_threads)
    })
}

#[test]
fn the_patch_wins_on_few_paths_and_loses_on_many_until_the_cores_are_full() {
    // A connection's thread and a pool thread come on top of the checking threads.
    assert_eq!(checked(1, 100), [(1.05, 3), (0.21, 7), (1.05, 2)]);
    assert_eq!(checked(1, 5000), [(1.05, 52), (11.676, 10), (52.5, 2)]);
    // 80 x 2,000 paths need 10 s of all 8 cores, which either pool fills; 80 threads do not.
    assert_eq!(checked(80, 2000), [(10.0, 80 * 22), (10.0, 80 * 10), (21.0, 160)]);
}
