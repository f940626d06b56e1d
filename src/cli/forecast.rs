//! `llapsim forecast`.

use std::io::Write;
use std::path::PathBuf;

use super::options::{Force, Simulation};
use super::progress::Progress;
use super::run::default_folder;
use super::{messages, unprintable};
use crate::error::{Result, Warnings};
use crate::report::forecast as report;
use crate::scenario::search::Space;
use crate::study::Study;
use crate::study::forecast::{Forecast, Method};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    simulation: Simulation,
    /// The last month to plan for; today is month 0
    #[arg(long, value_name = "N", default_value_t = 12, value_parser = clap::value_parser!(u32).range(..=120))]
    months: u32,
    /// The result folder [default: out/<scenario name>-forecast]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Simulate every cluster that is asked about in its own month, and stop only the runs that are certain to miss
    #[arg(long)]
    exhaustive: bool,
    #[command(flatten)]
    force: Force,
}

pub fn run(args: Args, out: &mut dyn Write, warnings: &mut Warnings) -> Result<()> {
    let mut space = Space::load(&args.simulation.scenario, &args.simulation.overrides(), warnings)?;
    let path = args.out.unwrap_or_else(|| default_folder(&format!("{}-forecast", space.name)));
    let folder = report::prepare(&mut args.force.outputs(space.inputs()), &path)?;
    messages::warn(&space.take_warnings());
    let (pool, progress) = (args.simulation.threads(0)?, Progress::counter());
    let printed = pool.install(|| {
        let on_finished = &|| progress.advance();
        let forecast = Forecast::run(
            &mut space,
            Method { last_month: args.months, is_exhaustive: args.exhaustive, on_finished },
        );
        // The candidates repeat the scenario's warnings.
        space.take_warnings();
        let (forecast, mut own) = (forecast?, Warnings::default());
        report::write(&forecast, &Study::run(&forecast.review, || progress.advance()), folder, &mut own)?;
        Ok((report::text(&forecast, &path), own))
    });
    drop(progress);
    let (text, own) = printed?;
    *warnings = own;
    out.write_all(text.as_bytes()).map_err(unprintable)
}
