//! All that an AM keeps for its running DAG (`DAGImpl`).

use std::ops::Range;
use std::rc::Rc;

use super::critical_path::CriticalPath;
use super::dag_run::{DagRun, ReleaseRules};
use super::guarantees::Guarantees;
use super::listing::ListingTime;
use super::outputs::Outputs;
use super::rules::Rules;
use super::scheduler::Scheduler;
use crate::model::ids::{AttemptId, DagId, NodeId, QueryId, SessionId};
use crate::model::messages::{Counters, DagRequest, Fragment, InputStatus, Task, TaskSpec, VertexSpec};
use crate::model::registry::Registry;
use crate::units::{Duration, SimTime};

pub struct Dag {
    pub query: QueryId,
    pub session: SessionId,
    /// The workers that it may use, if not all.
    pub group: Option<Range<NodeId>>,
    record: usize,
    pub started: SimTime,
    pub run: DagRun,
    placed: Vec<PlacedTasks>,
    /// By vertex.
    pub outputs: Vec<Outputs>,
    pub critical_path: CriticalPath,
    pub guarantees: Guarantees<AttemptId>,
    /// Only the bytes are kept up to date.
    pub counted: Counters,
    /// When the AM's pool for ORC is next free, and when all the splits asked for will be ready.
    split_threads_free: SimTime,
    splits_ready: SimTime,
    pub splits_held: u64,
    pub has_scheduling_timer: bool,
}

/// One vertex's tasks, from its first placement until it succeeds.
#[derive(Clone, Default)]
struct PlacedTasks {
    spec: Option<Rc<VertexSpec>>,
    tasks: Vec<TaskHistory>,
}

#[derive(Clone, Copy)]
pub struct TaskHistory {
    pub attempt: Option<AttemptId>,
    /// When its first attempt was placed, and when the first that got an executor did. Each is never until then.
    pub first_placed: SimTime,
    pub first_started: SimTime,
}

const UNPLACED: TaskHistory =
    TaskHistory { attempt: None, first_placed: SimTime::NEVER, first_started: SimTime::NEVER };

impl Dag {
    pub fn start(now: SimTime, request: &DagRequest, rules: &Rules, registry: &Registry) -> Self {
        let DagRequest { query, session, record, program, random, guarantees, group } = request.clone();
        let (vertices, ranking) = (program.vertices.len(), program.ranking.clone());
        let release =
            program.session.as_ref().map_or(rules.release, |own| ReleaseRules::new(&own.planner.settings));
        let scheduler =
            Scheduler::new(rules.placement, registry, ranking, random.named("placement").stream());
        Self {
            query,
            session,
            group,
            record,
            started: now,
            run: DagRun::start(now, program, scheduler, release, random.named("tasks")),
            placed: vec![PlacedTasks::default(); vertices],
            outputs: vec![Outputs::default(); vertices],
            critical_path: CriticalPath::new(vertices),
            guarantees: Guarantees::new(guarantees),
            counted: Counters::default(),
            split_threads_free: now,
            splits_ready: now,
            splits_held: 0,
            has_scheduling_timer: false,
        }
    }

    /// Returns when a scan's splits, which take `time` to generate, will be ready.
    pub fn queue_split_generation(&mut self, now: SimTime, time: ListingTime) -> SimTime {
        self.split_threads_free = self.split_threads_free.max(now) + time.of_pool;
        let pooled = if time.of_pool > Duration::ZERO { self.split_threads_free } else { now };
        let ready = pooled.max(now + time.alone);
        self.splits_ready = self.splits_ready.max(ready);
        ready
    }

    pub fn is_generating_splits(&self, now: SimTime) -> bool {
        self.splits_ready > now
    }

    pub fn rank_of(&self, task: Task) -> usize {
        self.run.program.ranking.rank[task.vertex]
    }

    pub fn note_placement(&mut self, now: SimTime, task: Task) -> &mut TaskHistory {
        let tasks = &mut self.placed[task.vertex].tasks;
        if tasks.is_empty() {
            *tasks = vec![UNPLACED; self.run.vertices[task.vertex].tasks];
        }
        let history = &mut tasks[task.index];
        history.first_placed = history.first_placed.min(now);
        history
    }

    /// As a daemon would rank the task now, before it has an attempt or a guarantee.
    #[inline]
    pub fn fragment(&mut self, now: SimTime, id: DagId, task: Task, first_placed: SimTime) -> Fragment {
        let (pending, tasks) = self.run.tasks_up_to(task.vertex);
        Fragment {
            id: AttemptId::default(),
            dag: id,
            priority: self.rank_of(task),
            guaranteed: false,
            finishable: self.run.vertices[task.vertex].is_finishable(),
            pending,
            tasks,
            dag_start: self.started,
            first_attempt: first_placed,
            submitted: now,
        }
    }

    /// Of a task that has been placed.
    pub fn history(&mut self, task: Task) -> &mut TaskHistory {
        &mut self.placed[task.vertex].tasks[task.index]
    }

    pub fn attempts_of(&self, vertex: usize) -> impl Iterator<Item = AttemptId> {
        self.placed[vertex].tasks.iter().filter_map(|task| task.attempt)
    }

    pub fn forget_tasks(&mut self, vertex: usize) {
        self.placed[vertex] = PlacedTasks::default();
    }

    pub fn task_spec(&mut self, id: DagId, task: Task) -> TaskSpec {
        let state = &self.run.vertices[task.vertex];
        let vertex = self.placed[task.vertex].spec.get_or_insert_with(|| {
            let (program, splits) = (self.run.program.clone(), state.splits());
            let (record, random) = (self.record, self.run.random);
            Rc::new(VertexSpec { dag: id, record, random, program, index: task.vertex, splits })
        });
        let (size, table_share) = (state.size_of(task.index), state.table_share_of(task.index));
        TaskSpec { vertex: vertex.clone(), index: task.index, size, table_share }
    }

    /// For an attempt that started at `started`.
    pub fn input_status(&self, edge: usize, started: SimTime) -> InputStatus {
        let source = self.run.program.dag.edges[edge].from;
        InputStatus {
            is_complete: self.run.vertices[source].has_succeeded(),
            is_lost: self.outputs[source].was_lost_by(started),
        }
    }

    pub fn counters(&self) -> Counters {
        let tasks = self.run.vertices.iter().map(|vertex| vertex.tasks as f64);
        Counters { dag_tasks: tasks.clone().sum(), vertex_tasks: tasks.fold(0.0, f64::max), ..self.counted }
    }
}
