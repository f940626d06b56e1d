//! Explains the failures in a log from their own figures, and guesses none.

mod arithmetic;
mod failures;
mod figures;
mod log;
mod remedies;
mod table;
#[cfg(test)]
mod tests;
mod version;
mod window;

use std::io::{self, BufRead};

use serde::Serialize;

pub use arithmetic::{Arithmetic, Contradiction};
pub use failures::{Cause, Failure};
pub use figures::{Field, Kind};
pub use remedies::Remedy;
pub use table::{Growth, Layout, Table};
pub use version::Clue;

use crate::config::HiveVersion;

#[derive(Debug, Serialize)]
pub struct Diagnosis {
    #[serde(flatten)]
    pub message: log::Message,
    pub missing: Vec<Field>,
    pub arithmetic: Arithmetic,
    pub contradictions: Vec<Contradiction>,
    /// Every table of the reported size.
    pub tables: Vec<Table>,

    pub clues: Vec<Clue>,
    pub versions: Vec<HiveVersion>,
    pub remedies: Vec<Remedy>,
}

impl Diagnosis {
    fn new(message: log::Message) -> Self {
        let figures = &message.figures;
        let arithmetic = Arithmetic::new(figures);
        let tables =
            figures.size(Field::Usage).map(|usage| Table::of_size(usage, figures)).unwrap_or_default();
        let clues = version::clues(&message, &arithmetic, &tables);
        let mut diagnosis = Self {
            missing: figures.missing(message.kind),
            contradictions: arithmetic.contradictions(figures),

            versions: version::fitting(&clues),
            remedies: Vec::new(),
            message,
            arithmetic,
            tables,
            clues,
        };
        diagnosis.remedies = remedies::ranked(&diagnosis);
        diagnosis
    }
}

/// What the logs that have been read so far show.
#[derive(Default)]
pub struct Findings {
    messages: log::Messages,
    failures: failures::Failures,
    pub has_text: bool,
    pub has_binary_data: bool,
}

impl Findings {
    /// `file` names the log where several are read.
    pub fn read(&mut self, log: &mut dyn BufRead, file: Option<&str>) -> io::Result<()> {
        window::for_each(log, file, |window| {
            let is_binary = window.text.contains('\0');
            self.has_binary_data |= is_binary;
            self.has_text |= !is_binary && !window.text.trim().is_empty();
            self.messages.look(window);
            self.failures.look(window);
        })
    }

    /// Each distinct exhaustion error and each other failure, in the logs' order.
    pub fn into_lists(self) -> (Vec<Diagnosis>, Vec<Failure>) {
        (self.messages.into_list().into_iter().map(Diagnosis::new).collect(), self.failures.into_list())
    }

    #[cfg(test)]
    pub fn of(log: &str) -> (Vec<Diagnosis>, Vec<Failure>) {
        let mut findings = Self::default();
        findings.read(&mut log.as_bytes(), None).unwrap();
        findings.into_lists()
    }
}
