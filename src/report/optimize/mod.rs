//! What `llapsim optimize` prints and writes.

mod tables;
mod text;

use std::fs;
use std::path::Path;

pub use text::text;

use super::output::{Destination, Outputs};
use super::targets::shortfall;
use super::words::{printable, short_key};
use super::{charts, review, size, write_page_alone};
use crate::error::{Result, Warnings};
use crate::scenario::search::Axis;
use crate::study::Study;
use crate::study::search::{Answer, Search, Trial};
use crate::yarn::room::list_queues;

const EVIDENCE: [&str; 5] =
    ["candidates.csv", "frontier.csv", charts::FRONTIER, "frontier.svg", review::FILE];
const WINNER: [&str; 3] = ["best.yaml", "settings.xml", "ambari.json"];

/// Checks the place without changing it, so that no simulation is wasted on a bad one.
pub fn prepare(outputs: &mut Outputs, path: &Path) -> Result<Destination> {
    outputs.folder(path, EVIDENCE.iter().chain(&WINNER).map(ToString::to_string).collect())
}

/// `study` is that of the search's `review`.
pub fn write(
    search: &Search,
    study: &Study,
    axes: &[Axis],
    mut folder: Destination,
    warnings: &mut Warnings,
) -> Result<()> {
    let has_winner = matches!(search.answer, Answer::Found { .. });
    if !has_winner {
        folder.leave_out(&WINNER);
    }
    folder.publish(warnings, |stage| {
        let [candidates, frontier, chart, ..] = EVIDENCE.map(|name| stage.join(name));
        let mut all: Vec<&Trial> = search.trials.iter().collect();
        all.sort_by(|a, b| a.cost.total_cmp(&b.cost).then(a.choice.cmp(&b.choice)));
        tables::write(search, axes, all, &candidates)?;
        tables::write(search, axes, search.frontier().into_iter().map(|(trial, _)| trial), &frontier)?;
        charts::frontier::draw(search, &chart)?;
        write_page_alone(study, review::Subject::Search, charts::FRONTIER, stage)?;
        if !has_winner {
            return Ok(());
        }
        let mut settings = search.scenario.variants[0].settings().clone();
        settings.forget_unmodelled();
        list_queues(&mut settings);
        let texts = [search.scenario.resolved.clone(), size::xml(&settings), size::ambari(&settings)];
        WINNER.iter().zip(texts).try_for_each(|(name, text)| fs::write(stage.join(name), text))
    })
}

/// `workers=8 sessions=4`.
fn label(axes: &[Axis], trial: &Trial) -> String {
    let keys: Vec<String> = axes.iter().map(|axis| axis.key().into()).collect();
    let pair =
        |(axis, index): (&Axis, &usize)| format!("{}={}", short_key(axis.key(), &keys), axis.value(*index));
    printable(&axes.iter().zip(&trial.choice).map(pair).collect::<Vec<_>>().join(" "))
}

/// A word for scripts, and the reason if the trial does not pass.
fn status(trial: &Trial) -> (&'static str, String) {
    let variant = &trial.variant;
    match (&variant.cannot_start, trial.stopped_at, &trial.assessment, &trial.confirmation) {
        (Some(why), ..) => ("cannot_start", why.to_string()),
        (_, Some(_), ..) if trial.simulations == 0 => {
            ("stopped", "its work cannot fit in the time allowed".into())
        }
        (_, Some(time), ..) => ("stopped", format!("could no longer pass after {:.0} s", time.as_secs())),
        (.., Some(fresh)) if fresh.passes() => ("confirmed", String::new()),
        (.., Some(fresh)) => {
            ("unconfirmed", format!("passes, but on fresh seeds {}", shortfall(variant, fresh)))
        }
        _ if trial.passes() => ("passes", String::new()),
        (_, _, Some(found), _) if trial.full().is_some() => ("misses", shortfall(variant, found)),
        (_, _, found, _) => ("unfinished", found.iter().map(|found| shortfall(variant, found)).collect()),
    }
}
