//! Tez's history events, from its loggers, the timeline server or an AM's log, gathered into DAGs.

mod counters;
mod json;
mod protobuf;
mod syslog;

pub use protobuf::diagnostics_or_kind;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;

use super::evidence::Evidence;
use super::prefix::Line;
use super::record::{Attempt, Dag, Measures, RunExcerpt, Vertex, instant};
use super::settings::Values;
use super::statement::Statement;
use crate::plan::dag::EdgeKind;
use crate::plan::profile::CountedVertex;
use counters::Counters;

/// What one record says of a DAG, a vertex or an attempt. Instants are in milliseconds.
#[derive(Default)]
struct Event {
    entity: String,
    /// The query's id and text.
    caller: Option<String>,
    statement: Option<Statement>,
    /// Vertices by number, and edges as source, destination and kind.
    names: Vec<(u32, String)>,
    edges: Option<Vec<(String, String, EdgeKind)>>,
    /// By vertex, the alias of the table that it scans.
    inputs: BTreeMap<String, String>,
    queue: Option<String>,
    /// Those of an AM.
    settings: Option<Arc<Values>>,
    vertex_name: Option<String>,
    first_tasks: Option<i64>,
    final_tasks: Option<i64>,
    is_in_llap: Option<bool>,
    submitted: Option<i64>,
    start: Option<i64>,
    end: Option<i64>,
    status: Option<String>,
    /// The attempt's failure fails its DAG.
    is_fatal: bool,
    node: Option<String>,
    executor_nanos: Option<f64>,
    is_out_of_memory: bool,
    /// Of a vertex.
    counters: Option<(CountedVertex, Measures)>,
}

impl Event {
    fn take_counters(&mut self, counters: &Counters) {
        let on_executor = counters.totals().filter(|(name, _)| EXECUTOR_COUNTERS.contains(name));
        self.executor_nanos = executor_nanos(on_executor.map(|(_, nanos)| nanos));
        self.counters = self.entity.starts_with("vertex_").then(|| (counters.counts(), counters.measures()));
    }

    fn note_diagnostics(&mut self, text: &str) {
        self.is_out_of_memory =
            ["MapJoinMemoryExhaustion", "OutOfMemoryError"].iter().any(|sign| text.contains(sign));
    }
}
#[derive(Default)]
pub struct Reader {
    /// The DAGs that have not ended, by id.
    open: BTreeMap<String, OpenDag>,
    log: syslog::Reader,
    /// A DAG's end may come before its vertices and tasks.
    is_unordered: bool,
}

#[derive(Default)]
struct OpenDag {
    run: RunExcerpt,
    dag: Dag,
    vertices: BTreeMap<u32, Vertex>,
    edges: Vec<(String, String, EdgeKind)>,
    inputs: BTreeMap<String, String>,
    /// Of the vertices that succeeded.
    counts: BTreeMap<u32, CountedVertex>,
    /// By vertex, task and attempt number.
    attempts: BTreeMap<[u32; 3], LoggedAttempt>,
}

#[derive(Default)]
struct LoggedAttempt {
    host: Option<u32>,
    /// Set when it has succeeded.
    span: Option<(f64, f64)>,
    executor_secs: Option<f64>,
}

impl Reader {
    pub fn unordered() -> Self {
        Self { is_unordered: true, ..Self::default() }
    }

    /// None if the message is damaged.
    pub fn read_protobuf(&mut self, message: &[u8], evidence: &mut Evidence) -> Option<()> {
        protobuf::parse(message, evidence).map(|event| self.add(event, evidence))
    }

    pub fn read_entity(&mut self, entity: &Value, evidence: &mut Evidence) -> Option<()> {
        json::parse_entity(entity, evidence).map(|event| self.add(event, evidence))
    }

    /// Returns whether the line is Tez's.
    pub fn read(&mut self, line: &Line, evidence: &mut Evidence) -> bool {
        let event = if json::is_record(line.whole) {
            json::parse(line.whole, evidence)
        } else if line.message.starts_with(syslog::SIGN) {
            self.log.parse(line.message)
        } else {
            return self.log.note_caller(line);
        };
        match event {
            Some(event) => self.add(event, evidence),
            None => evidence.unreadable(),
        }
        true
    }

    /// Ids nest: `attempt_<cluster>_<application>_<dag>_<vertex>_<task>_<attempt>`.
    fn add(&mut self, event: Event, evidence: &mut Evidence) {
        if let Some((settings, (_, application))) =
            event.settings.clone().zip(event.entity.split_once("application_"))
        {
            evidence.settings.of_sessions.insert(application.into(), settings);
        }
        let parts: Vec<&str> = event.entity.split('_').take(8).collect();
        let ["dag" | "vertex" | "attempt", cluster, application, number, below @ ..] = &parts[..] else {
            return;
        };
        let below: Option<Vec<u32>> = below.iter().map(|part| part.parse().ok()).collect();
        let Some(below) = below else { return evidence.unreadable() };
        let id = format!("dag_{cluster}_{application}_{number}");
        let open = self.open.entry(id.clone()).or_default();
        match below[..] {
            [] => open.add_dag(&event, evidence),
            [vertex] => open.add_vertex(vertex, &event),
            [vertex, task, attempt] => open.add_attempt([vertex, task, attempt], &event, evidence),
            _ => evidence.unreadable(),
        }
        if below.is_empty()
            && event.end.is_some()
            && !self.is_unordered
            && let Some(open) = self.open.remove(&id)
        {
            open.close(id, evidence);
        }
    }

    pub fn finish(self, evidence: &mut Evidence) {
        self.open.into_iter().for_each(|(id, open)| open.close(id, evidence));
    }
}

impl OpenDag {
    fn add_dag(&mut self, event: &Event, evidence: &mut Evidence) {
        self.run.query_id = self.run.query_id.take().or_else(|| event.caller.clone());
        self.run.statement = self.run.statement.or(event.statement);
        event.names.iter().for_each(|(number, name)| _ = self.vertex(*number, Some(name)));
        if let Some(edges) = &event.edges {
            (self.edges, self.inputs, self.dag.has_edges) = (edges.clone(), event.inputs.clone(), true);
        }
        self.dag.queue = self.dag.queue.or_else(|| evidence.names.queue(event.queue.as_ref()?));
        self.dag.is_out_of_memory |= event.is_out_of_memory;
        let start = instant(event.start);
        self.dag.epoch_start = start.or(self.dag.epoch_start).or(instant(event.submitted));
        if let Some(end) = instant(event.end) {
            self.dag.has_succeeded = event.status.as_ref().map(|status| status == "SUCCEEDED");
            self.dag.tez_time =
                self.dag.epoch_start.and_then(|start| evidence.duration("timeTaken", end - start));
        }
    }

    fn vertex(&mut self, number: u32, name: Option<&String>) -> &mut Vertex {
        let is_plain = |name: &&String| {
            name.len() <= 60 && name.starts_with(char::is_alphabetic) && !name.contains(char::is_control)
        };
        let vertex = self.vertices.entry(number).or_default();
        name.filter(is_plain).inspect(|name| vertex.name.clone_from(name));
        vertex
    }

    fn add_vertex(&mut self, number: u32, event: &Event) {
        self.dag.is_in_llap = self.dag.is_in_llap.max(event.is_in_llap);
        let vertex = self.vertex(number, event.vertex_name.as_ref());
        let count = |tasks: Option<i64>| u32::try_from(tasks?).ok();
        vertex.tasks = count(event.final_tasks).or(vertex.tasks).or(count(event.first_tasks));
        vertex.epoch_end = instant(event.end).or(vertex.epoch_end);
        if let Some((counts, measures)) =
            event.counters.as_ref().filter(|_| event.status.as_deref() == Some("SUCCEEDED"))
        {
            vertex.measures = *measures;
            self.counts.insert(number, CountedVertex { has_succeeded: true, ..counts.clone() });
        }
    }

    fn add_attempt(&mut self, key: [u32; 3], event: &Event, evidence: &mut Evidence) {
        let span = instant(event.start).zip(instant(event.end)).filter(|(start, end)| start <= end);
        let vertex = self.vertex(key[0], event.vertex_name.as_ref());
        vertex.least_tasks = vertex.least_tasks.max(key[1].saturating_add(1));
        if event.is_fatal {
            vertex.duration = span.and_then(|(start, end)| evidence.duration("timeTaken", end - start));
            self.dag.has_succeeded = Some(false);
            self.dag.is_out_of_memory |= event.is_out_of_memory;
            self.dag.epoch_start = self.dag.epoch_start.or(instant(event.start));
        }
        if event.executor_nanos.is_some() {
            self.dag.is_in_llap = Some(true);
        }
        if self.attempts.contains_key(&key) || evidence.take_room_for_attempt() {
            let tried = self.attempts.entry(key).or_default();
            tried.host = tried.host.or_else(|| Some(evidence.host(event.node.as_ref()?)));
            tried.span = tried.span.or(span.filter(|_| event.status.as_deref() == Some("SUCCEEDED")));
            tried.executor_secs = tried.executor_secs.or(event.executor_nanos.map(|nanos| nanos / 1e9));
        }
    }

    /// None if no vertex has counters.
    fn counted(&mut self) -> Option<Vec<CountedVertex>> {
        let has_counts = self.counts.values().any(|counts| !counts.operators.is_empty());
        let counted = self.vertices.iter().map(|(number, vertex)| {
            let arriving = self.edges.iter().filter(|(_, destination, _)| *destination == vertex.name);
            CountedVertex {
                name: vertex.name.clone(),
                tasks: vertex.tasks.unwrap_or(vertex.least_tasks),
                input: self.inputs.remove(&vertex.name),
                sources: self
                    .dag
                    .has_edges
                    .then(|| arriving.map(|(source, _, kind)| (source.clone(), *kind)).collect()),
                ..self.counts.remove(number).unwrap_or_default()
            }
        });
        has_counts.then(|| counted.collect())
    }

    fn close(mut self, id: String, evidence: &mut Evidence) {
        self.dag.counted =
            self.counted().and_then(|counted| evidence.sizes.class_of(self.run.statement, counted));
        for ([vertex, ..], LoggedAttempt { host, span, executor_secs }) in self.attempts {
            let (Some((start, epoch_end)), Some(vertex)) = (span, self.vertices.get_mut(&vertex)) else {
                continue;
            };
            // Under LLAP the start is stamped before the wait in the daemon's queue (`LlapTaskCommunicator`).
            let epoch_start = executor_secs.map_or(start, |secs| start.max(epoch_end - secs));
            vertex.attempts.push(Attempt { host, epoch_start, epoch_end });
        }
        // A vertex whose name was cut off cannot be matched with the summary's.
        for vertex in self.vertices.into_values().filter(|vertex| !vertex.name.is_empty()) {
            if let Some(place) = self.dag.vertex_mut(&vertex.name) {
                *place = vertex;
            }
        }
        for (source, destination, kind) in self.edges {
            if let Some(vertex) = self.dag.vertices.iter_mut().find(|vertex| vertex.name == destination) {
                if kind == EdgeKind::Broadcast {
                    &mut vertex.broadcast_from
                } else {
                    &mut vertex.shuffle_from
                }
                .push(source);
            }
        }
        let is_owner_certain = self.run.query_id.is_some();
        evidence
            .add(RunExcerpt { dags: vec![Dag { id: Some(id), is_owner_certain, ..self.dag }], ..self.run });
    }
}

/// The counters of a fragment's time on an executor (`LlapWmCounters`).
const EXECUTOR_COUNTERS: [&str; 2] = ["SPECULATIVE_RUNNING_NS", "GUARANTEED_RUNNING_NS"];

fn executor_nanos(counters: impl Iterator<Item = f64>) -> Option<f64> {
    Some(counters.sum()).filter(|nanos: &f64| *nanos > 0.0)
}
