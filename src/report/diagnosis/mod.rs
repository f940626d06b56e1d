//! What `llapsim diagnose` prints.

mod findings;
mod remedies;
mod rescue;

use serde::Serialize;
use serde_json::{Value, json};

use super::terminal::{Note, notes, wrapped};
use super::words::{grouped_digits, printable};
use crate::diagnosis::{Cause, Diagnosis, Failure, Field, Kind};
use crate::error::abridged;
use crate::study::rescue::Rescue;
use crate::units::Bytes;

/// More would scroll the first off the screen. JSON has them all.
const SHOWN_ERRORS: usize = 5;
const SHOWN_LINES: usize = 3;

pub fn text(diagnoses: &[Diagnosis], others: &[Failure], simulated: Option<&Rescue>) -> String {
    let mut sections = Vec::new();
    if diagnoses.is_empty() && others.is_empty() {
        sections.push(wrapped(
            "This text has no failure that llapsim knows, which rules no cause out. The reason is often in \
             another log: try the output of `yarn logs -applicationId ID`, or a daemon's log.",
        ));
    }
    for (index, diagnosis) in diagnoses.iter().take(SHOWN_ERRORS).enumerate() {
        let place = places(&diagnosis.message.lines, diagnosis.message.file.as_deref());
        let heading = format!("Error {} of {}, at {place}", index + 1, diagnoses.len());
        sections.push(format!("{heading}\n{}", wrapped(&findings::summary(diagnosis))));
        sections.push(notes(details(diagnosis)));
    }
    if diagnoses.len() > SHOWN_ERRORS {
        let rest = diagnoses.len() - SHOWN_ERRORS;
        sections.push(format!("{rest} more are not shown; --format json gives them all."));
    }
    sections.extend(others.iter().map(failure));
    sections.extend(simulated.map(rescue::text));
    sections.join("\n\n") + "\n"
}

pub fn json(diagnoses: &[Diagnosis], others: &[Failure], simulated: Option<&Rescue>) -> String {
    let error = |diagnosis: &Diagnosis| {
        let mut error = json!(diagnosis);
        error["summary"] = findings::summary(diagnosis).into();
        error["contradictions"] =
            with_messages(&diagnosis.contradictions, |found| findings::contradiction(found, diagnosis));
        error["remedies"] = with_messages(&diagnosis.remedies, |remedy| remedies::advice(remedy, diagnosis));
        error
    };
    let errors: Vec<Value> = diagnoses.iter().map(error).collect();
    format!("{:#}\n", json!({"errors": errors, "other_failures": others, "simulated": simulated}))
}

fn with_messages<T: Serialize>(items: &[T], message: impl Fn(&T) -> String) -> Value {
    let with_message = |item: &T| {
        let mut value = json!(item);
        value["message"] = message(item).into();
        value
    };
    items.iter().map(with_message).collect()
}

fn details(diagnosis: &Diagnosis) -> Vec<Note> {
    let contradictions = diagnosis.contradictions.iter();
    let ranked = diagnosis.remedies.iter().enumerate();
    let sections = [
        ("missing", findings::gaps(diagnosis)),
        ("arithmetic", findings::arithmetic(diagnosis)),
        ("contradiction", contradictions.map(|found| findings::contradiction(found, diagnosis)).collect()),
        ("version", findings::version(diagnosis).into_iter().collect()),
        ("table", findings::table(diagnosis)),
    ];
    let mut notes = Vec::new();
    for (keyword, texts) in sections {
        let keywords = [keyword].into_iter().chain(std::iter::repeat(""));
        notes.extend(keywords.zip(texts).map(|(keyword, text)| [keyword.into(), text]));
    }
    notes.extend(
        ranked.map(|(index, remedy)| [format!("remedy {}", index + 1), remedies::advice(remedy, diagnosis)]),
    );
    notes.push(["no help".into(), remedies::useless(diagnosis.message.kind).into()]);
    notes
}

fn places(lines: &[u64], file: Option<&str>) -> String {
    let numbers: Vec<String> = lines.iter().map(u64::to_string).collect();
    let file = file.map(|name| format!(" of {}", printable(name))).unwrap_or_default();
    format!("line{} {}{file}", if lines.len() == 1 { "" } else { "s" }, abridged(&numbers, SHOWN_LINES))
}

fn failure(failure: &Failure) -> String {
    let cause = match failure.cause {
        Cause::Sizing => "sizing",
        Cause::Configuration => "configuration",
        Cause::Other => "something other than sizing, as far as this message shows",
    };
    let details = vec![["cause".into(), cause.into()], ["fix".into(), failure.explanation.fix.clone()]];
    let place = places(&[failure.line], failure.file.as_deref());
    format!("At {place}\n{}\n\n{}", wrapped(&failure.explanation.message), notes(details))
}

fn exact_size(bytes: u64) -> String {
    format!("{} bytes ({})", grouped_digits(bytes), Bytes(bytes).human())
}

/// A printed figure, or a question mark.
fn printed(diagnosis: &Diagnosis, field: Field) -> String {
    diagnosis.message.figures.count(field).map_or("?".into(), grouped_digits)
}

fn subject(diagnosis: &Diagnosis) -> String {
    match (diagnosis.message.figures.input(), diagnosis.message.kind) {
        (Some(input), _) => input.into(),
        (None, Kind::LocalTask) => "the small table".into(),
        (None, _) => "the join's small input".into(),
    }
}
