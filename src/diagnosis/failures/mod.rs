//! The failures other than map-join exhaustion: where a log shows them, and what they mean.

mod memory;
mod patterns;
#[cfg(test)]
mod tests;
mod trace;

use std::sync::LazyLock;

use regex::{Regex, RegexBuilder};
use serde::Serialize;

use super::window::Window;
use memory::{MemoryUse, Process};
use patterns::{PATTERNS, Pattern, Words};
use trace::Trace;

/// Of each pattern. A log that repeats a failure more often than this has told its story.
const MOST_SIGHTINGS: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Sizing,
    Configuration,
    /// No size and no setting of Hive cures it.
    Other,
}

#[derive(Debug, Serialize)]
pub struct Failure {
    pub kind: &'static str,
    pub cause: Cause,
    pub printed_by: &'static str,
    /// Where it first shows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    pub line: u64,
    #[serde(flatten)]
    pub explanation: Explanation,
}

#[derive(Debug, Default, Serialize)]
pub struct Explanation {
    pub process: Option<Process>,
    pub memory_use: Option<MemoryUse>,
    pub message: String,
    pub fix: String,
}

/// A pattern's spaces stand for any white space, since pasted messages are wrapped.
fn compiled(pattern: &str) -> Regex {
    RegexBuilder::new(&pattern.replace(' ', r"[\s>]+"))
        .size_limit(1 << 26)
        .build()
        .expect("the pattern is valid")
}

static SIGNS: LazyLock<Vec<Regex>> =
    LazyLock::new(|| PATTERNS.iter().map(|one| compiled(one.sign)).collect());

/// One for each kind, process and use of memory.
pub struct Failures {
    found: Vec<Failure>,
    /// By pattern.
    sightings: Vec<usize>,
}

impl Default for Failures {
    fn default() -> Self {
        Self { found: Vec::new(), sightings: vec![0; PATTERNS.len()] }
    }
}

impl Failures {
    pub fn look(&mut self, window: &Window) {
        for ((pattern, sign), sightings) in PATTERNS.iter().zip(SIGNS.iter()).zip(&mut self.sightings) {
            let mut from = window.own.start;
            while *sightings < MOST_SIGHTINGS
                && let Some(sighting) =
                    sign.find_at(window.text, from).filter(|found| found.start() < window.own.end)
            {
                let trace = Trace::around(window.text, sighting.range());
                (from, *sightings) = (trace.end, *sightings + 1);
                let explanation = pattern.explain(&trace, sign);
                let subject = |one: &Explanation| (one.process, one.memory_use);
                let is_same = |known: &Failure| {
                    known.kind == pattern.kind && subject(&known.explanation) == subject(&explanation)
                };
                if !self.found.iter().any(is_same) {
                    let Pattern { kind, cause, printed_by, .. } = *pattern;
                    let (file, line) = (window.file.map(String::from), window.line_at(sighting.start()));
                    self.found.push(Failure { kind, cause, printed_by, file, line, explanation });
                }
            }
        }
    }

    /// In the log's order.
    pub fn into_list(self) -> Vec<Failure> {
        let mut found = self.found;
        // A failure is often repeated without its stack.
        let traced: Vec<_> =
            found.iter().filter(|one| one.explanation.memory_use.is_some()).map(|one| one.kind).collect();
        found.retain(|one| one.explanation.memory_use.is_some() || !traced.contains(&one.kind));
        found.sort_by_key(|failure| (failure.file.clone(), failure.line));
        found
    }
}

impl Pattern {
    fn explain(&self, trace: &Trace, sign: &Regex) -> Explanation {
        match self.words {
            Words::From(explain) => explain(trace),
            Words::Fixed { says, figures, fix } => {
                let mut message = says.to_string();
                if let Some(found) = sign
                    .captures(trace.onward)
                    .filter(|found| found.iter().skip(1).any(|group| group.is_some()))
                {
                    message.push(' ');
                    found.expand(figures, &mut message);
                }
                Explanation { message, fix: fix.into(), ..Explanation::default() }
            }
        }
    }
}
