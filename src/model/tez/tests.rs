use super::*;
use crate::kernel::RandomKey;
use crate::model::fixtures::{Clock, at, id, program, variant};
use crate::model::messages::{Application, Container, DagOutcome, DagRequest, Kill, KillReason};
use crate::model::records::{Cause, Causes, FailureKind};

const MAP_THEN_REDUCE: &str = "queries: [{name: q, vertices: [{name: M, tasks: 1, task_time: 1s},
  {name: R, tasks: 1, task_time: 1s, shuffle_from: [M]}]}]";

/// One AM with a running DAG and two daemons, and what it has said at what time.
struct Bench<'a> {
    tez: Tez<'a>,
    clock: Clock<Timer>,
    said: Vec<(f64, Action)>,
}

fn with_bench(yaml: &str, test: impl FnOnce(&mut Bench)) {
    let (variant, splits, random) = (variant(yaml), KnownSplits::new(), RandomKey::new(1));
    let tez = Tez::new(&variant, Bytes::gib(100), &splits, random.stream());
    let mut bench = Bench { tez, clock: Clock::new(), said: Vec::new() };
    bench.tell(|tez, now, out| tez.registry_changed(now, &Registry::with_daemons(2), &[0, 1], out));
    bench.tez.start_am(Application { session: id(1), queue: 0, prewarmed: 0 }, &[]);
    let dag = DagRequest {
        query: id(1),
        session: id(1),
        record: 0,
        program: program(&variant),
        random,
        guarantees: 0,
        group: None,
    };
    bench.tell(|tez, now, out| tez.submit_dag(now, &dag, out));
    test(&mut bench);
}

struct Open;

impl Doors for Open {
    fn turn_away(
        &mut self,
        _: NodeId,
        _: usize,
        _: impl FnOnce() -> crate::model::messages::Fragment,
    ) -> bool {
        false
    }
}

impl Bench<'_> {
    /// Every daemon takes what it is given.
    fn tell(&mut self, input: impl FnOnce(&mut Tez, SimTime, &mut Vec<Action>)) {
        let (now, mut out) = (self.clock.now, Vec::new());
        input(&mut self.tez, now, &mut out);
        while self.tez.has_failed_dags() {
            self.tez.end_next_failed_dag(now, &mut out);
        }
        while let Some(dag) = self.tez.next_dag_to_schedule() {
            while self.tez.schedule(now, dag, &mut Open, &mut out) {}
        }
        for action in out {
            match action {
                Action::WakeAt(time, timer) => self.clock.add(time, timer),
                Action::SetTimer(timer, time) => self.clock.set(timer, time),
                action => self.said.push((self.clock.secs(), action)),
            }
        }
    }

    fn run_to(&mut self, secs: f64) {
        while let Some(timer) = self.clock.next_by(secs) {
            self.tell(|tez, now, out| tez.handle_timer(now, timer, out));
        }
    }

    fn times_of(&self, is_picked: impl Fn(&Action) -> bool) -> Vec<f64> {
        self.said.iter().filter(|(_, action)| is_picked(action)).map(|(secs, _)| *secs).collect()
    }

    /// The latest to be sent to a daemon or a container.
    fn last_attempt(&self) -> (AttemptId, NodeId) {
        let sent = self.said.iter().rev().find_map(|(_, action)| match *action {
            Action::SubmitFragment { attempt, node, .. }
            | Action::RunInContainer(attempt, Container { node, .. }) => Some((attempt, node)),
            _ => None,
        });
        sent.unwrap()
    }

    /// The latest attempt starts now and computes until `secs`. Returns the name of its vertex.
    fn run_last_attempt(&mut self, secs: f64) -> String {
        let ((attempt, _), mut causes) = (self.last_attempt(), Causes::default());
        causes[Cause::Cpu as usize] = at(secs) - self.clock.now;
        let (task, _) = self.tez.attempt_started(self.clock.now, attempt);
        self.run_to(secs);
        self.tell(|tez, now, out| tez.attempt_succeeded(now, attempt, causes, out));
        task.vertex.name().into()
    }

    fn outcome(&self) -> &DagOutcome {
        let Some((_, Action::DagEnded(_, outcome))) = self.said.last() else { panic!("{:?}", self.said) };
        outcome
    }
}

fn is_submit(action: &Action) -> bool {
    matches!(action, Action::SubmitFragment { .. })
}

#[test]
fn a_reducer_follows_its_source_and_the_dag_says_where_its_time_went() {
    with_bench(MAP_THEN_REDUCE, |bench| {
        assert_eq!(bench.run_last_attempt(10.0), "M");
        bench.run_to(13.0);
        assert_eq!(bench.run_last_attempt(14.0), "R");
        assert_eq!(bench.times_of(is_submit), [0.0, 10.0]);
        let DagOutcome::Succeeded { causes, lone_task } = bench.outcome() else { panic!() };
        assert_eq!([Cause::Cpu, Cause::Executors].map(|cause| causes[cause as usize].as_secs()), [11.0, 3.0]);
        assert_eq!(lone_task.as_deref(), Some(&("M".into(), Duration::from_secs(10))));
    });
}

#[test]
fn a_dag_that_fails_kills_its_attempts_and_reports_its_first_failure() {
    with_bench(MAP_THEN_REDUCE, |bench| {
        let (attempt, _) = bench.last_attempt();
        bench.tell(|tez, _, _| {
            tez.kill_dag(id(1), Failure::new(FailureKind::Killed, "first"));
            tez.kill_dag(id(1), Failure::new(FailureKind::Killed, "second"));
        });
        let kill = Kill { attempt, in_daemon: true, reason: KillReason::DagEnded };
        assert_eq!(
            bench.times_of(|action| matches!(action, Action::KillAttempt(_, said) if *said == kill)),
            [0.0]
        );
        assert!(matches!(bench.outcome(), DagOutcome::Failed(failure, _) if failure.message == "first"));
        bench.tell(|tez, now, out| tez.attempt_aborted(now, attempt, Ending::KILLED, out));
        assert_eq!(bench.times_of(is_submit), [0.0]);
    });
}

#[test]
fn a_silent_attempt_times_out_at_the_next_check_unless_its_daemon_resumes_first() {
    for (resumes, timeouts) in [(None, vec![330.0]), (Some(331.0), vec![330.0]), (Some(329.0), vec![])] {
        with_bench(
            "config: {tez.task.timeout-ms: 300s, tez.task.heartbeat.timeout.check-ms: 30s}",
            |bench| {
                let (attempt, _) = bench.last_attempt();
                bench.run_to(10.0);
                bench.tell(|tez, now, out| tez.heartbeats_stopped(now, attempt, resumes.map(at), out));
                bench.run_to(1000.0);
                assert_eq!(bench.times_of(|action| matches!(action, Action::TimeOutAttempt(..))), timeouts);
            },
        );
    }
}

#[test]
fn failures_count_against_a_task_and_kills_do_not() {
    with_bench("config: {tez.am.task.max.failed.attempts: 2}", |bench| {
        for (round, ending) in
            [Ending::KILLED, Ending::Failed, Ending::KILLED, Ending::Failed].into_iter().enumerate()
        {
            bench.run_to(100.0 * round as f64);
            assert_eq!(bench.times_of(is_submit).len(), round + 1);
            let (attempt, _) = bench.last_attempt();
            bench.tell(|tez, now, out| tez.attempt_aborted(now, attempt, ending, out));
        }
        assert!(
            matches!(bench.outcome(), DagOutcome::Failed(failure, _) if failure.kind == FailureKind::TaskFailed)
        );
    });
}

#[test]
fn lost_output_is_made_again_only_when_a_fetch_of_it_has_timed_out() {
    let rest = "faults: [{at: 1h, lose_daemons: 1}]\nconfig: {tez.runtime.shuffle.connect.timeout: 180s}";
    with_bench(&format!("{MAP_THEN_REDUCE}\n{rest}"), |bench| {
        let (_, node) = bench.last_attempt();
        bench.run_last_attempt(10.0);
        bench.tez.outputs_unavailable(at(10.0), node, true);
        bench.run_to(20.0);
        let (task, inputs) = bench.tez.attempt_started(at(20.0), bench.last_attempt().0);
        assert!(inputs[0].is_complete && inputs[0].is_lost);
        bench.tell(|tez, now, out| tez.fetch_failing(now, task.vertex.dag, 0, out));
        bench.run_to(300.0);
        assert_eq!(bench.times_of(is_submit), [0.0, 10.0, 200.0]);
        assert_eq!(bench.run_last_attempt(301.0), "M");
    });
}

#[test]
fn a_container_is_launched_once_runs_the_next_task_and_is_released_when_it_has_been_idle() {
    let rest = "costs: {container_allocation: 1s, container_launch: 2s}
config: {hive.llap.execution.mode: none, tez.task.get-task.sleep.interval-ms.max: 200ms,
  tez.am.container.idle.release-timeout-min.millis: 5s, tez.am.container.idle.release-timeout-max.millis: 5s}";
    with_bench(&format!("{MAP_THEN_REDUCE}\n{rest}"), |bench| {
        let requests = bench.tez.take_container_requests();
        assert_eq!(requests.iter().map(|request| request.count).collect::<Vec<_>>(), [1]);
        bench
            .tell(|tez, now, out| tez.container_allocated(now, id(1), Container { id: id(1), node: 0 }, out));
        for (start, end) in [(3.0, 10.0), (11.0, 20.0)] {
            bench.run_to(start);
            bench.run_last_attempt(end);
        }
        bench.run_to(60.0);
        assert_eq!(bench.times_of(|action| matches!(action, Action::RunInContainer(..))), [3.0, 10.1]);
        assert_eq!(bench.times_of(|action| matches!(action, Action::ReleaseContainer(_))), [25.0]);
        assert_eq!(bench.tez.take_container_requests(), []);
    });
}
