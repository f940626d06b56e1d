//! YAML and CSV in, one checked `Scenario` out.

mod read;
mod saved;
pub mod shipped;
mod starter;
#[cfg(test)]
mod tests;
mod variant;

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

pub use read::fields::Scale;
use read::load;
pub use read::load::{WOULD_NOT_START, conditions, guide_cluster, planner_for, with_changes};
pub use read::trace::observed;
pub use read::{schema, search};
pub use saved::inputs;
pub use saved::withheld::set_origin;
pub use starter::Starter;
pub use variant::*;

use crate::error::{Result, Warnings};

/// What the command line changes in a scenario.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    /// `KEY=VALUE`, as typed.
    pub set: Vec<String>,
    pub seed: Option<u64>,
}

impl Scenario {
    /// Whether a text looks like a scenario.
    pub fn is_one(text: &str) -> bool {
        /// One of a scenario's required sections, in YAML or in JSON.
        static SECTION: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(
        r#"(?m)^["']?(cluster|queries|workload)["']?[ \t]*:|(?:^|[{,])\s*"?workload"?\s*:\s*(\[|\n\s*-)"#,
    )
    .expect("the pattern is valid")
        });

        SECTION.is_match(text)
    }

    pub fn load(path: &Path, overrides: &Overrides, warnings: &mut Warnings) -> Result<Self> {
        Self::parse(&crate::text::read(path)?, path, overrides, warnings)
    }

    /// `text` is what the file at `path` holds.
    pub fn parse(text: &str, path: &Path, overrides: &Overrides, warnings: &mut Warnings) -> Result<Self> {
        load::scenario(text, path, overrides, warnings)
    }

    /// Panics on bad input. Paths are relative to the working directory.
    #[cfg(test)]
    pub fn from_yaml(text: &str) -> Self {
        load::scenario(text, Path::new("test.yaml"), &Overrides::default(), &mut Warnings::default())
            .unwrap_or_else(|problem| panic!("{problem}"))
    }
}
