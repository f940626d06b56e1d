//! How wrong the times of a recorded workload may be: in its replay, in a predicted change, and beyond both.

use std::collections::BTreeSet;

use super::terminal::Note;
use super::words::{counted, percent};
use crate::analysis::untested;
use crate::error::abridged;
use crate::scenario::calibration::ChangeError;
use crate::scenario::{Replay, Variant};

/// Over the held-out rows of results/skill.csv that were predicted from profiles. A test holds them to that file.
const LAB_MEDIAN_ERROR: f64 = 0.20;
const LAB_P90_ERROR: f64 = 0.47;
const LAB_GUESS_ERROR: f64 = 0.50;
const NAMED: usize = 4;

/// Empty unless the scenario was imported, or has a profiled query.
pub fn notes(variants: &[Variant]) -> Vec<Note> {
    let (replayed, has_profiles) =
        (variants.iter().find_map(|variant| variant.replay), has_profiles(variants));
    if replayed.is_none() && !has_profiles {
        return Vec::new();
    }
    let changes = match own_changes(variants) {
        Some(own) => change(own),
        None if has_profiles => format!(
            "In a two-core lab, changes to profiled queries were predicted {} off at the median and {} at the 90th \
             percentile. Guessing that nothing changes was {} off.",
            percent(LAB_MEDIAN_ERROR),
            percent(LAB_P90_ERROR),
            percent(LAB_GUESS_ERROR),
        ),
        None => "No error has been measured for a change to queries that have only task times.".into(),
    };
    let untested: BTreeSet<String> = variants.iter().flat_map(untested::changes).collect();
    let outside = (!untested.is_empty()).then(|| {
        format!("No error has been measured for a change of {}.", abridged(&Vec::from_iter(untested), NAMED))
    });
    let replayed = replayed.map_or("Its error is not known. `llapsim import` measures it.".into(), replay);
    [("replay", Some(replayed)), ("changes", Some(changes)), ("outside", outside)]
        .into_iter()
        .filter_map(|(topic, text)| Some([topic.into(), text?]))
        .collect()
}

/// The same in one line, for a chart.
pub fn brief(variants: &[Variant]) -> Option<String> {
    let replayed = variants.iter().find_map(|variant| variant.replay);
    let changes = match own_changes(variants) {
        Some(own) => format!("Your own change was predicted {} off.", percent(own.median_error)),
        None if has_profiles(variants) => {
            format!("In a lab, changes were predicted {} off.", percent(LAB_MEDIAN_ERROR))
        }
        None => replayed.map(|_| "The error of a change is not known.".into())?,
    };
    let replayed = replayed.map(|replay| {
        format!("The history is replayed {} off at the median. ", percent(replay.median_error))
    });
    let outside = variants
        .iter()
        .any(|variant| !untested::changes(variant).is_empty())
        .then_some(" Some here are untested.");
    Some(format!("{}{changes}{}", replayed.unwrap_or_default(), outside.unwrap_or_default()))
}

fn has_profiles(variants: &[Variant]) -> bool {
    variants.iter().flat_map(|variant| &variant.queries).any(|query| query.recorded.is_some())
}

fn own_changes(variants: &[Variant]) -> Option<&ChangeError> {
    variants
        .iter()
        .find_map(|variant| variant.calibration.as_ref()?.changes.as_ref())
        .filter(|_| has_profiles(variants))
}

pub fn replay(Replay { runs, median_error, p90_error, guess_error }: Replay) -> String {
    format!(
        "As imported, the scenario is {} off at the median and {} at the 90th percentile, over {}. One time for every run is {} off.",
        percent(median_error),
        percent(p90_error),
        counted(runs, "recorded run"),
        percent(guess_error),
    )
}

pub fn change(ChangeError { keys, cases, median_error, p90_error, guess_error }: &ChangeError) -> String {
    format!(
        "Your own change of {} was predicted {} off at the median and {} at the 90th percentile, over {}. Guessing that nothing changes was {} off.",
        abridged(&keys.split(", ").collect::<Vec<_>>(), NAMED),
        percent(*median_error),
        percent(*p90_error),
        counted(*cases, "profile"),
        percent(*guess_error),
    )
}
