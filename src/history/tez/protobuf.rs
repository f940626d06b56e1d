//! An event of `ProtoHistoryLoggingService`. Its values are all strings, some of which hold JSON.

use prost::Message;

use super::Event;
use super::json::Plugin;
use crate::history::evidence::Evidence;
use crate::history::hive::identifier;
use crate::history::sequence_file::{Pair, value_of};

#[derive(Message)]
struct HistoryEvent {
    #[prost(string, tag = 1)]
    kind: String,
    #[prost(int64, optional, tag = 2)]
    millis: Option<i64>,
    #[prost(string, optional, tag = 4)]
    application: Option<String>,
    #[prost(string, optional, tag = 6)]
    dag: Option<String>,
    #[prost(string, optional, tag = 7)]
    vertex: Option<String>,
    #[prost(string, optional, tag = 8)]
    task: Option<String>,
    #[prost(string, optional, tag = 9)]
    attempt: Option<String>,
    #[prost(message, repeated, tag = 10)]
    data: Vec<Pair>,
}

/// What an event says went wrong, or else only what kind of event it is.
pub fn diagnostics_or_kind(message: &[u8]) -> String {
    let event = HistoryEvent::decode(message)
        .unwrap_or_else(|_| HistoryEvent { kind: "other".into(), ..HistoryEvent::default() });
    value_of(&event.data, "diagnostics").unwrap_or(&event.kind).into()
}

/// None if the message is damaged.
pub fn parse(message: &[u8], evidence: &mut Evidence) -> Option<Event> {
    let HistoryEvent { kind, millis, application, dag, vertex, task, attempt, data } =
        HistoryEvent::decode(message).ok()?;
    let text = |key: &str| value_of(&data, key);
    let number = |key: &str| text(key)?.parse::<i64>().ok();
    let end = millis.filter(|_| kind.ends_with("_FINISHED"));
    let mut event = Event {
        entity: attempt.or(task).or(vertex).or(dag).or(application).unwrap_or_default(),
        caller: text("callerId").and_then(identifier).map(String::from),
        queue: text("queueName").map(String::from),
        vertex_name: text("vertexName").map(String::from),
        first_tasks: number("numTasks"),
        final_tasks: number("numTasks").filter(|_| kind != "VERTEX_INITIALIZED"),
        is_in_llap: text("servicePlugin")
            .and_then(|json| serde_json::from_str(json).ok())
            .map(Plugin::names_llap),
        submitted: millis.filter(|_| kind == "DAG_SUBMITTED"),
        start: number("startTime")
            .or(millis.filter(|_| kind == "DAG_STARTED"))
            .or_else(|| end?.checked_sub(number("timeTaken")?)),
        end,
        status: text("status").map(String::from),
        is_fatal: text("taskFailureType") == Some("FATAL"),
        node: text("nodeId").map(String::from),
        ..Event::default()
    };
    event.note_diagnostics(text("diagnostics").unwrap_or_default());
    if let Some(json) = text("vertexNameIdMapping") {
        event.take_names(serde_json::from_str(json).ok()?);
    }
    if let Some(json) = text("dagPlan") {
        event.take_plan(serde_json::from_str(json).ok()?);
    }
    if let Some(json) =
        text("counters").filter(|_| matches!(&*kind, "VERTEX_FINISHED" | "TASK_ATTEMPT_FINISHED"))
    {
        event.take_counters(&serde_json::from_str(json).ok()?);
    }
    if let Some(json) = text("config") {
        event.settings = Some(evidence.settings.intern(&serde_json::from_str(json).ok()?));
    }
    Some(event)
}
