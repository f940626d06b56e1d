//! Results as CSV files, charts, a page and terminal text. It formats what `study` computes.

mod advice;
pub mod calibration;
pub mod caveat;
mod cell;
mod charts;
pub mod check;
pub mod compare;
mod comparison;
pub mod diagnosis;
#[cfg(test)]
mod every_input;
pub mod forecast;
pub mod import;
mod limit;
pub mod lint;
mod money;
pub mod optimize;
pub mod output;
pub mod perfetto;
pub mod plan;
mod remarks;
pub mod remedy;
mod review;
mod settings;
pub mod size;
mod stamp;
pub mod summary;
mod tables;
mod targets;
mod terminal;
pub mod words;

use std::io;
use std::path::Path;

use rayon::prelude::*;

use crate::error::{Result, Warnings};
use crate::scenario::Scenario;
use crate::study::Study;
use output::{Destination, Format, Outputs};

pub const TRACE: &str = "trace.json";

type Writer = Box<dyn Fn(&Study, &Path) -> io::Result<()> + Send + Sync>;

/// The files of a run, and a place that is known to take them.
pub struct ResultFolder {
    destination: Destination,
    files: Vec<(String, Writer)>,
    /// The SVG files, which the charts' writers put beside the PNG files.
    drawings: Vec<String>,
}

impl ResultFolder {
    /// Checks the place without changing it, so that no simulation is wasted on a bad one.
    pub fn prepare(outputs: &mut Outputs, path: &Path, scenario: &Scenario, has_trace: bool) -> Result<Self> {
        let mut files: Vec<(String, Writer)> = Vec::new();
        files.extend(tables::ALL.map(|(name, write)| (name.to_string(), Box::new(write) as Writer)));
        files.push((
            "resolved.yaml".into(),
            Box::new(|study, path| std::fs::write(path, &study.scenario.resolved)),
        ));
        let charts = charts::all(scenario);
        let drawings: Vec<String> = charts.iter().map(|(name, _)| charts::svg_name(name)).collect();
        files.extend(charts);
        let names = files.iter().map(|(name, _)| name).chain(&drawings).cloned().chain([review::FILE.into()]);
        let names = names.chain(has_trace.then(|| TRACE.into()));
        Ok(Self { destination: outputs.folder(path, names.collect())?, files, drawings })
    }

    pub fn write(&self, study: &Study, trace: Option<&[u8]>, warnings: &mut Warnings) -> Result<()> {
        self.destination.publish(warnings, |stage| {
            // With its own checksum, a later `--trace FILE` may name it too.
            trace
                .iter()
                .try_for_each(|trace| std::fs::write(stage.join(TRACE), Format::Json.sealed(trace)))?;
            self.files.par_iter().try_for_each(|(name, write)| write(study, &stage.join(name)))?;
            review::write(study, review::Subject::Run, stage, &self.drawings, stage)
        })
    }
}

/// The page of a command that keeps no other result of `study`. `own_chart` is the name of a PNG in `folder`.
fn write_page_alone(
    study: &Study,
    subject: review::Subject,
    own_chart: &str,
    folder: &Path,
) -> io::Result<()> {
    let (scratch, charts) = (tempfile::tempdir()?, charts::all(study.scenario));
    charts.par_iter().try_for_each(|(name, write)| write(study, &scratch.path().join(name)))?;
    let own = charts::svg_name(own_chart);
    std::fs::copy(folder.join(&own), scratch.path().join(&own))?;
    let drawings: Vec<String> = charts.iter().map(|(name, _)| charts::svg_name(name)).chain([own]).collect();
    review::write(study, subject, scratch.path(), &drawings, folder)
}
