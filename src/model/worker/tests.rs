use std::sync::Arc;

use super::*;
use crate::model::fixtures::{Clock, at, id, program, variant};
use crate::model::ids::AttemptId;
use crate::model::messages::{Ending, Fragment, InputStatus, SplitGroup, TaskSpec, VertexSpec};
use crate::model::program::Program;
use crate::model::records::{Cause, FailureKind};

const MAP_THEN_REDUCE: &str = "queries: [{name: q, vertices: [{name: M, tasks: 1, task_time: 1s},
  {name: R, tasks: 1, task_time: 1s, shuffle_from: [M]}]}]";
const MAP_JOIN: &str =
    "tables: {big: {rows: 1e7, row_bytes: 50}, small: {rows: 1e6, row_bytes: 50, estimated_rows: 10}}
queries: [{name: q, scan: {table: big}, steps: [join: {table: small, key: int}]}]";
const COMPLETE: InputStatus = InputStatus { is_complete: true, is_lost: false };

/// A worker of two cores with a daemon in slot 0, and what it has said at what time.
struct Bench {
    worker: Worker,
    program: Arc<Program>,
    /// None is the time that `replan` gave.
    clock: Clock<Option<Timer>>,
    queued: FxHashMap<AttemptId, (TaskSpec, Vec<InputStatus>)>,
    said: Vec<(f64, Action)>,
}

impl Bench {
    fn new(queries: &str, executors: u32, config: &str) -> Self {
        let variant = variant(&format!(
            "cluster: {{workers: 1, worker: {{vcpus: 2, memory: 64GB}}}}
costs: {{kill: 100ms, jvm_warmup: 6s, daemon_heap: 0B}}
config: {{hive.llap.daemon.num.executors: {executors}, {config}}}
{queries}"
        ));
        let (worker, program) = (Worker::new(0, Rc::new(Rules::new(&variant, false))), program(&variant));
        let mut bench =
            Self { worker, program, clock: Clock::new(), queued: FxHashMap::default(), said: Vec::new() };
        bench.tell(|worker, now, out| worker.start_daemon(now, 0, out));
        bench
    }

    fn tell<T>(&mut self, input: impl FnOnce(&mut Worker, SimTime, &mut Vec<Action>) -> T) -> T {
        let (now, mut out) = (self.clock.now, Vec::new());
        let answer = input(&mut self.worker, now, &mut out);
        if let Some(&Action::Completing(attempt)) =
            out.iter().find(|action| matches!(action, Action::Completing(_)))
        {
            self.worker.free_executor(attempt, &mut out);
        }
        while let Some(attempt) = self.worker.next_fragment(now, &mut out) {
            let (task, inputs) = self.queued.remove(&attempt).unwrap();
            self.worker.start_attempt(now, attempt, None, task, &inputs, &mut out);
        }
        self.clock.set(None, self.worker.replan(now).0);
        for action in out {
            match action {
                Action::SetTimer(timer, time) => self.clock.set(Some(timer), time),
                action => self.said.push((self.clock.secs(), action)),
            }
        }
        answer
    }

    fn run_to(&mut self, secs: f64) {
        while let Some(timer) = self.clock.next_by(secs) {
            self.tell(|worker, now, out| match timer {
                Some(timer) => worker.handle_timer(now, timer, out),
                None => worker.wake(now, out),
            });
        }
    }

    /// A scan's task reads the table's first split.
    fn task(&self, vertex: usize, size: f64) -> TaskSpec {
        let splits = Some([SplitGroup { host: None, splits: 1, runs: [(None, 0..1)].into() }].into());
        let vertex = VertexSpec {
            dag: id(1),
            record: 0,
            random: crate::kernel::RandomKey::new(1),
            program: self.program.clone(),
            index: vertex,
            splits,
        };
        TaskSpec { vertex: Rc::new(vertex), index: 0, size, table_share: 1.0 }
    }

    fn submit(&mut self, number: u64, vertex: usize, size: f64, finishable: bool) {
        let inputs = vec![
            InputStatus { is_complete: finishable, is_lost: false };
            self.program.vertices[vertex].inputs.len()
        ];
        self.queued.insert(id(number), (self.task(vertex, size), inputs));
        let fragment = Fragment { finishable, ..wait_queue::tests::fragment(number, vertex) };
        self.tell(|worker, _, out| worker.submit(fragment, out));
    }

    fn said<T>(&self, pick: impl Fn(&Action) -> Option<T>) -> Vec<T> {
        self.said.iter().filter_map(|(_, action)| pick(action)).collect()
    }

    fn endings(&self) -> Vec<(f64, AttemptId, Ending)> {
        let endings = self.said.iter().filter_map(|(secs, action)| match *action {
            Action::AttemptSucceeded(attempt, _) => Some((*secs, attempt, Ending::Succeeded)),
            Action::AttemptAborted(attempt, ending) => Some((*secs, attempt, ending)),
            _ => None,
        });
        endings.collect()
    }

    fn end_times(&self) -> Vec<f64> {
        self.endings().into_iter().map(|(secs, ..)| secs).collect()
    }
}

#[test]
fn fragments_wait_for_executors_and_executors_share_the_cores() {
    for (executors, expected) in [(1, [10.0, 20.0, 30.0]), (2, [10.0, 10.0, 20.0]), (3, [15.0; 3])] {
        let mut bench = Bench::new(MAP_THEN_REDUCE, executors, "");
        (1..=3).for_each(|number| bench.submit(number, 0, 10.0, true));
        bench.run_to(60.0);
        assert_eq!(bench.end_times(), expected);
        assert!(!bench.worker.holds_work());
    }
}

#[test]
fn an_attempt_holds_its_executor_and_no_core_until_it_hears_that_its_source_is_complete() {
    let mut bench = Bench::new(MAP_THEN_REDUCE, 1, "");
    bench.submit(1, 1, 10.0, false);
    bench.run_to(50.0);
    let blocked = bench.worker.blocked_attempts().map(|attempt| attempt.vertex.source_name(attempt.edge));
    assert_eq!((blocked.collect(), bench.worker.holds_work()), (vec!["M"], false));
    bench.tell(|worker, now, out| worker.input_changed(now, id(1), 0, COMPLETE, out));
    bench.run_to(100.0);
    let causes = bench
        .said(|action| if let Action::AttemptSucceeded(_, causes) = action { Some(*causes) } else { None });
    assert_eq!((bench.end_times(), causes[0][Cause::Cpu as usize].as_secs()), (vec![60.0], 10.0));
}

#[test]
fn a_preempted_attempt_keeps_its_executor_until_the_kill_is_complete() {
    let mut bench = Bench::new(MAP_THEN_REDUCE, 1, "");
    bench.submit(1, 1, 10.0, false);
    bench.submit(2, 0, 10.0, true);
    bench.run_to(60.0);
    assert_eq!(bench.endings(), [(0.1, id(1), Ending::KILLED), (10.1, id(2), Ending::Succeeded)]);
}

#[test]
fn a_daemon_fetches_a_broadcast_table_once_and_keeps_it_until_the_dag_is_complete() {
    for (shares, fetches) in [(true, 1), (false, 2)] {
        let config = format!("hive.llap.object.cache.enabled: {shares}, hive.llap.io.memory.mode: none");
        let mut bench = Bench::new(MAP_JOIN, 2, &config);
        bench.worker.set_shuffle_hosts([7].into());
        (1..=2).for_each(|number| bench.submit(number, bench.program.dag.edges[0].to, 0.01, true));
        bench.run_to(60.0);
        let jobs = bench.said(
            |action| {
                if let Action::ReadFiles(7, read) = action { Some(read.job()) } else { None }
            },
        );
        assert_eq!((jobs.len(), bench.endings()), (fetches, vec![]));
        jobs.into_iter().for_each(|job| bench.tell(|worker, now, out| worker.job_ended(now, job, out)));
        bench.run_to(120.0);
        assert_eq!((bench.endings().len(), bench.worker.fullest_heap() > 0.0), (2, shares));
        bench.tell(|worker, now, out| worker.dag_complete(now, id(1), out));
        assert!(!bench.worker.holds_work());
    }
}

#[test]
fn a_table_that_outgrows_the_heap_fails_its_dag() {
    let config =
        "llap_heap_size: 64MB, tez.runtime.io.sort.mb: 1, hive.llap.mapjoin.memory.monitor.check.interval: 0";
    let mut bench = Bench::new(&MAP_JOIN.replace("1e6", "5e6"), 1, config);
    bench.submit(1, bench.program.dag.edges[0].to, 0.01, true);
    bench.run_to(600.0);
    let failures = bench
        .said(|action| if let Action::DagFailed(_, failure) = action { Some(failure.kind) } else { None });
    assert_eq!((failures, bench.endings()), (vec![FailureKind::OutOfMemory], vec![]));
}

#[test]
fn a_second_read_hits_the_cache_unless_the_daemon_has_restarted() {
    let mut bench = Bench::new(MAP_JOIN, 1, "");
    for number in 1..=3 {
        if number == 3 {
            bench.tell(|worker, now, out| worker.stop_daemon(now, true, out));
            bench.tell(|worker, now, out| worker.recover(now, 0, out));
        }
        bench.submit(number, bench.program.dag.edges[0].from, 0.01, true);
        bench.run_to(60.0 * number as f64);
    }
    let hit_share = |action: &Action| {
        if let Action::Read { bytes, hit_bytes, .. } = action { Some(hit_bytes / bytes) } else { None }
    };
    assert_eq!(bench.said(hit_share), [0.0, 1.0, 0.0]);
}

#[test]
fn a_paused_daemon_does_no_work_and_answers_calls_when_it_resumes() {
    let mut bench = Bench::new(MAP_THEN_REDUCE, 1, "");
    bench.submit(1, 0, 10.0, true);
    bench.run_to(4.0);
    bench.tell(|worker, now, out| worker.pause(now, at(34.0), out));
    assert_eq!(
        bench.tell(|worker, now, out| worker.connect(now, id(2), 0, out)),
        Connection::Hanging { until: at(34.0) }
    );
    bench.run_to(34.0);
    bench.tell(|worker, now, out| worker.recover(now, 0, out));
    bench.run_to(60.0);
    assert_eq!(
        bench.said(|action| if let Action::Connected(attempt) = action { Some(*attempt) } else { None }),
        [id(2)]
    );
    assert_eq!(bench.end_times(), [40.0]);
}

#[test]
fn a_daemon_that_stops_reports_its_fragments_and_one_that_crashes_does_not() {
    for (is_clean, killed, silent) in [(true, 2, 0), (false, 0, 2)] {
        let mut bench = Bench::new(MAP_THEN_REDUCE, 1, "");
        (1..=2).for_each(|number| bench.submit(number, 0, 10.0, true));
        bench.tell(|worker, now, out| worker.stop_daemon(now, is_clean, out));
        bench.run_to(60.0);
        let stopped = bench
            .said(|action| matches!(action, Action::HeartbeatsStopped { resumes: None, .. }).then_some(()));
        assert_eq!((bench.end_times(), stopped.len()), (vec![0.0; killed], silent));
        assert_eq!(bench.tell(|worker, now, out| worker.connect(now, id(3), 0, out)), Connection::Failing);
    }
}

#[test]
fn only_a_containers_first_task_warms_its_jvm_up() {
    let mut bench = Bench::new(MAP_THEN_REDUCE, 1, "");
    bench.worker.add_container(id(1), false);
    for number in 1..=2 {
        let task = bench.task(0, 10.0);
        bench.tell(|worker, now, out| worker.start_attempt(now, id(number), Some(id(1)), task, &[], out));
        bench.run_to(100.0 * number as f64);
    }
    // 6 s of CPU take 3 s on two cores.
    assert_eq!(bench.end_times(), [13.0, 110.0]);
}
