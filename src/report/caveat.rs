//! The sentence with which every report says how wrong its times may be.

use super::stamp;
use super::words::{counted, percent};
use crate::analysis::calibrated_range;
use crate::scenario::calibration::Subject;
use crate::scenario::{Costs, Variant};
use crate::study::Study;

pub fn costs_caveat(study: &Study) -> String {
    caveat_for(&study.scenario.variants)
}

pub fn caveat_for(variants: &[Variant]) -> String {
    [stamp::brief(variants), beside_stamp(variants)].into_iter().flatten().collect::<Vec<_>>().join(" ")
}

/// What the stamp of a recorded workload leaves to be said.
pub fn beside_stamp(variants: &[Variant]) -> Option<String> {
    let has_plans = variants.iter().flat_map(|variant| &variant.queries).any(|query| !query.is_recorded());
    match stamp::brief(variants) {
        Some(_) => has_plans.then(|| format!("For the other queries: {}", of_costs(variants, true))),
        None => Some(of_costs(variants, has_plans)),
    }
}

fn of_costs(variants: &[Variant], has_plans: bool) -> String {
    let calibrations = || variants.iter().filter_map(|variant| variant.calibration.as_ref());
    let Some(worst) = calibrations().max_by(|a, b| a.p90_error.total_cmp(&b.p90_error)) else {
        return if variants.iter().all(|variant| variant.costs == Costs::default()) {
            "Model costs are uncalibrated defaults. Even calibrated, times were 30% to 40% off in a lab."
                .into()
        } else {
            "The scenario overrides the default model costs; their error against a real cluster is not known."
                .into()
        };
    };
    if has_plans && calibrations().any(|calibration| calibration.of == Some(Subject::Records)) {
        return "The model costs were fitted to imported runs, so their error on plans is not known.".into();
    }
    let doubt = if calibrations().count() < variants.len() {
        " Some variants have other model costs, whose error is not known."
    } else if !has_plans {
        " That is the error of a replay, not of a change."
    } else if variants.iter().any(|variant| !calibrated_range::beyond(variant, None).is_empty()) {
        " Outside the measured range, as here, it may be larger."
    } else if worst.of.is_none() {
        " If those were imported runs, it does not hold for plans."
    } else {
        ""
    };
    format!(
        "Model costs are calibrated. Error on {}: {} median, {} at the 90th percentile.{doubt}",
        counted(worst.cases, "held-out case"),
        percent(worst.median_error),
        percent(worst.p90_error)
    )
}
