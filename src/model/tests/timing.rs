use super::*;
use crate::model::records::Cause;

/// `users` ask at once for one query of `vertices`, on one worker with 4 cores and 4 executors.
fn burst(users: u32, vertices: &str, rest: &str) -> String {
    format!(
        "{NO_OVERHEADS}
cluster: {{workers: 1, worker: {{vcpus: 4, memory: 128GB}}}}
config: {{hive.llap.daemon.num.executors: 4, hive.server2.tez.sessions.per.default.queue: 4}}
queries: [{{name: q, vertices: [{vertices}]}}]
workload: [{{name: s, users: {users}, sequence: [q]}}]
{rest}"
    )
}

const ONE_TASK: &str = "{name: M, tasks: 1, task_time: 10s}";

#[test]
fn tasks_run_in_waves_and_share_the_cores() {
    let variants = "variants: {four: {}, three: {hive.llap.daemon.num.executors: 3}, eight: {hive.llap.daemon.num.executors: 8}}";
    let [four, three, eight] = runs(&burst(1, "{name: M, tasks: 40, task_time: 10s}", variants));
    // 10 waves; 14 waves; 5 waves at half speed.
    assert_eq!([&four, &three, &eight].map(|run| each(run, Part::Run)[0]), [100.0, 140.0, 100.0]);
    assert_near(four.totals.executor_busy_secs, 400.0, 1e-9);
    assert_near(eight.totals.executor_busy_secs, 800.0, 1e-9);
    assert_eq!(four.queries[0].causes[Cause::Executors as usize].as_secs(), 90.0);
}

#[test]
fn a_reducer_waits_for_its_source_and_half_a_heartbeat() {
    let vertices =
        "{name: M, tasks: 6, task_time: 10s}, {name: R, tasks: 1, task_time: 5s, shuffle_from: [M]}";
    let [run] = runs(&burst(1, vertices, ""));
    assert_eq!(each(&run, Part::Run), [25.05]);
    // The reducer held an executor from the end of the first wave.
    assert_near(run.totals.executor_busy_secs, 60.0 + 15.05, 1e-9);
}

#[test]
fn the_compile_lock_serves_one_query_at_a_time_and_can_time_out() {
    let variants = "variants:
  parallel: {queries.q.compile: 2s}
  serial: {queries.q.compile: 2s, hive.driver.parallel.compilation: false}
  limited: {queries.q.compile: 2s, hive.driver.parallel.compilation.global.limit: 2}
  impatient: {queries.q.compile: 2s, hive.driver.parallel.compilation: false, hive.server2.compile.lock.timeout: 3}";
    let [parallel, serial, limited, impatient] = runs(&burst(3, ONE_TASK, variants));
    assert_eq!(each(&parallel, Part::CompileWait), [0.0; 3]);
    assert_eq!(each(&serial, Part::CompileWait), [0.0, 2.0, 4.0]);
    assert_eq!(each(&limited, Part::CompileWait), [0.0, 0.0, 2.0]);
    let last = &impatient.queries[2];
    assert_eq!((last.failure, last.latency().as_secs()), (Some(FailureKind::CompileLockTimeout), 3.0));
}

#[test]
fn a_server_on_a_worker_shares_its_cores_with_the_tasks() {
    let variants = "variants:
  apart: &late {queries.q.compile: 2s, workload: [{name: a, sequence: [q]}, {name: b, sequence: [q], start: 3s}]}
  shared: {<<: *late, cluster.head_on_worker: true, costs.coordination: 0s}";
    let [apart, shared] = runs(&burst(1, "{name: M, tasks: 4, task_time: 10s}", variants));
    assert_eq!(apart.queries[1].arrival.as_secs(), 3.0);
    // The second compile is one of five threads on four cores.
    assert_eq!([apart, shared].map(|run| each(&run, Part::Compile)), [[2.0, 2.0], [2.0, 2.5]]);
}

#[test]
fn queries_wait_for_a_pool_thread_then_a_session_and_a_full_queue_rejects() {
    let variant = "variants: {small: {hive.server2.tez.sessions.per.default.queue: 1, \
                   hive.server2.async.exec.threads: 2, hive.server2.async.exec.wait.queue.size: 1}}";
    let [run] = runs(&burst(4, ONE_TASK, variant));
    assert_eq!(each(&run, Part::PoolWait), [0.0, 0.0, 10.0, 0.0]);
    assert_eq!(each(&run, Part::SessionWait), [0.0, 10.0, 10.0, 0.0]);
    assert_eq!(run.queries[3].failure, Some(FailureKind::Rejected));
}

#[test]
fn without_a_pool_a_connection_opens_a_session_and_keeps_it_while_it_is_used() {
    let variants = "variants:
  busy: {hive.server2.enable.doAs: true, workload.s.sequence: [q, q], workload.s.think: 299s, hive_version: '4.0'}
  idle: {hive.server2.enable.doAs: true, workload.s.sequence: [q, q], workload.s.think: 301s, hive_version: '4.0'}";
    let [busy, idle] = runs(&burst(1, ONE_TASK, variants));
    assert_eq!([busy, idle].map(|run| each(&run, Part::SessionWait)), [[6.0, 0.0], [6.0, 6.0]]);
}

#[test]
fn sessions_behave_as_an_m_m_c_queue() {
    let [run] = runs(&format!(
        "{NO_OVERHEADS}
cluster: {{workers: 2, worker: D14_v2}}
queries: [{{name: q, vertices: [{{name: M, tasks: 1, task_time: {{exponential: 60s}}}}]}}]
workload: [{{name: s, rate: 1/m}}]
duration: 700h"
    ));
    // Erlang C with 2 servers at load 0.5: a third of arrivals wait, for 60 s on average.
    let waits = each(&run, Part::SessionWait);
    assert_near(waits.iter().sum::<f64>() / waits.len() as f64, 20.0, 0.1);
    assert_near(
        waits.iter().filter(|wait| **wait > 0.0).count() as f64 / waits.len() as f64,
        1.0 / 3.0,
        0.05,
    );
}

#[test]
fn closed_users_obey_the_response_time_law() {
    let [run] = runs(&format!(
        "{NO_OVERHEADS}
cluster: {{workers: 2, worker: D14_v2}}
queries: [{{name: q, vertices: [{{name: M, tasks: 30, task_time: {{exponential: 2s}}}}]}}]
workload: [{{name: s, users: 6, think: {{exponential: 20s}}}}]
duration: 10h"
    ));
    let count = run.queries.len() as f64;
    let latency = run.queries.iter().map(|query| query.latency().as_secs()).sum::<f64>() / count;
    assert_near(count / 36_000.0 * (latency + 20.0), 6.0, 0.03);
}

#[test]
fn finishable_work_preempts_reducers_that_only_wait() {
    // The first query's reducers fill three executors while its last map task runs on the fourth.
    let yaml = format!(
        "{NO_OVERHEADS}
cluster: {{workers: 1, worker: {{vcpus: 4, memory: 128GB}}}}
config: {{hive.llap.daemon.num.executors: 4, hive.server2.tez.sessions.per.default.queue: 2}}
queries:
  - {{name: long, vertices: [{{name: M, tasks: 5, task_time: 100s}}, {{name: R, tasks: 3, task_time: 1s, shuffle_from: [M]}}]}}
  - {{name: short, compile: 110s, vertices: [{{name: M, tasks: 1, task_time: 1s}}]}}
workload: [{{name: a, users: 1, sequence: [long]}}, {{name: b, users: 1, sequence: [short]}}]
variants: {{preempting: {{}}, waiting: {{hive.llap.daemon.task.scheduler.enable.preemption: false}}}}"
    );
    let [preempting, waiting] = runs(&yaml);
    assert_eq!((each(&preempting, Part::Run)[1], preempting.totals.task_attempts), (1.02, 10));
    assert_eq!((each(&waiting, Part::Run)[1], waiting.totals.task_attempts), (91.0, 9));
}

/// A million rows take 50 s of a D14_v2's core.
#[test]
fn a_task_alone_on_a_two_thread_core_is_faster_than_one_that_shares_it() {
    let [alone, shared, own] = runs(
        "cluster: {workers: 1, worker: E16_v3}
costs: {scan_row: 50us, filter_row: 0ns, decode_byte: 0ns, decompress_byte: 0ns, task: 0s, task_skew: 0, garbage: 1B/s,
        storage_request: 0s, storage_stream: 1TB/s}
config: {tez.grouping.min-size: 1}
tables: {t: {rows: 16e6, row_bytes: 1, files: 16}}
queries: [{name: q, scan: {table: t, keep: 0}, config: {hive.fetch.task.conversion: none}}]
workload: [{name: s, sequence: [q]}]
variants: {alone: {tables.t.rows: 1e6, tables.t.files: 1}, shared: {}, own: {costs.on_own_cores: true}}",
    );
    for (run, speed) in [(alone, 0.69 * 2.0 / 1.35), (shared, 0.69), (own, 1.0)] {
        assert_near(secs(&run.queries[0], Part::Run), 50.0 / speed, 0.005);
    }
}
