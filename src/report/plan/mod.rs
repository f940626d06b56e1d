//! What `llapsim plan` shows: text, JSON and a picture.

mod json;
mod layers;
mod picture;
mod text;

pub use json::json;
pub use picture::png;
pub use text::text;

use super::words::percent;
use crate::plan::Correction;
use crate::plan::outline::{Outline, OutlineOperator, OutlineVertex};

/// One plan of a file.
pub struct Shown {
    pub number: usize,
    pub title: String,
    pub as_recorded: bool,
    pub outline: Outline,
}

impl Shown {
    fn summary(&self) -> String {
        let Outline { vertices, joins, .. } = &self.outline;
        let vertices = match vertices.len() {
            0 => return "no Tez vertices".into(),
            1 => "1 vertex".into(),
            count => format!("{count} vertices"),
        };
        let how = match () {
            () if joins.is_empty() => "",
            () if self.as_recorded => ", as recorded",
            () => ", decided again",
        };
        format!("{vertices} and {}{how}", super::words::counted(joins.len(), "join"))
    }
}

/// Why an operator's sizes are not the printed ones, beyond following those of its inputs.
fn corrections(operator: &OutlineOperator) -> Vec<String> {
    let corrected = operator.correction.map(|correction| match correction {
        Correction::Counted => "counted".into(),
        Correction::Pruned { share } => format!("pruned to {}", percent(share)),
        Correction::BloomFiltered { share } => format!("bloom filter keeps {}", percent(share)),
        Correction::CappedJoin { .. } => "capped at its larger input".into(),
        Correction::Limited { per_task } => format!("at most {} a task", grouped_digits(per_task)),
        Correction::Stated { share } => format!("stated to keep {}", percent(share)),
        Correction::StatedGroups => "stated groups".into(),
        Correction::GuessedGroups => "groups guessed from the rows".into(),
        Correction::Days(days) => format!("{} by its dates", plural(grouped_digits(days), "day")),
        Correction::ShareOfDays { days, of, is_assumed } => {
            let guess = if is_assumed { "a guessed " } else { "" };
            format!("{} of {guess}{} days", grouped_digits(days), grouped_digits(of))
        }
        Correction::AggregatedPerTask => "each task has own groups".into(),
    });
    operator.resized.iter().cloned().chain(corrected).collect()
}

fn tasks(vertex: &OutlineVertex) -> String {
    match vertex.fewest_tasks {
        Some(fewest) => format!("{fewest} to {}", vertex.tasks),
        None => vertex.tasks.to_string(),
    }
}

fn plural(count: String, noun: &str) -> String {
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// `1,234,567`, or `1.2e15` where the digits would not fit a column.
fn grouped_digits(count: f64) -> String {
    if count >= 1e12 {
        return format!("{count:.1e}");
    }
    super::words::grouped_digits(count.round_ties_even() as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_grouped_in_thousands() {
        let counts = [0.0, 999.0, 999.6, 82_510_879_939.0, 4.7e13];
        assert_eq!(counts.map(grouped_digits), ["0", "999", "1,000", "82,510,879,939", "4.7e13"]);
    }
}
