//! Arguments that several commands share.

use std::num::NonZeroU16;
use std::path::{Path, PathBuf};
use std::thread;

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::{Problem, Result, Warnings};
use crate::report::output::{Outputs, is_stream};
use crate::scenario::{Overrides, Scenario, Variant};
use crate::text;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}

// Of every command that writes files.
#[derive(clap::Args)]
pub struct Force {
    /// Replace an input, a file that llapsim did not write, or one that was edited since
    #[arg(long)]
    pub force: bool,
}

impl Force {
    pub fn outputs(&self, inputs: impl IntoIterator<Item: AsRef<Path>>) -> Outputs {
        Outputs::new(self.force, inputs)
    }
}

/// Whether a file of that kind belongs at `path`. A stream has no name to go by.
pub fn suits(path: &Path, extension: &str) -> bool {
    is_stream(path) || path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case(extension))
}

// Of every command that simulates a scenario.
#[derive(clap::Args)]
pub struct Simulation {
    /// The scenario file, or - for standard input
    pub scenario: PathBuf,
    /// Change a Hadoop key or a field of the scenario, such as cluster.workers=8
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Replace the scenario's seed
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Simulations to run at once; the results do not depend on it [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroU16>,
}

impl Simulation {
    pub fn plain(scenario: PathBuf) -> Self {
        Self { scenario, set: Vec::new(), seed: None, jobs: None }
    }

    pub fn overrides(&self) -> Overrides {
        Overrides { set: self.set.clone(), seed: self.seed }
    }

    pub fn load(&self, warnings: &mut Warnings) -> Result<Scenario> {
        let scenario = Scenario::load(&self.scenario, &self.overrides(), warnings)?;
        let checked = scenario.variants.iter().try_for_each(Variant::check_memory);
        checked.map(|()| scenario).map_err(|problem| problem.at(&text::origin(&self.scenario)))
    }

    pub fn threads(&self, simulations: usize) -> Result<ThreadPool> {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let count = self.jobs.map_or(cores, |jobs| usize::from(jobs.get()).min(simulations.max(cores)));
        ThreadPoolBuilder::new().num_threads(count).build().map_err(|error| {
            Problem::new(format!("{count} threads cannot be started: {error}")).help("give a smaller --jobs")
        })
    }
}
