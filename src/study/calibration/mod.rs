//! Fits the costs to a real cluster's runs, and measures the error on the runs that the fit did not see.

pub mod cases;
mod changes;
pub mod errors;
pub mod fit;
mod prediction;
mod surrogate;
#[cfg(test)]
mod tests;

use crate::analysis::calibrated_range;
use crate::error::{Problem, Result, Warnings};
use crate::scenario::calibration::{Calibration, Subject};
use crate::scenario::costs::Multiplier;
use crate::scenario::observed::{Observation, Split, Times};
use crate::scenario::{Costs, Scenario};
use cases::Case;
use errors::Errors;
use fit::Fitted;
use prediction::Predictor;

/// The same draws serve each of the fit's simulations, so it needs few of them.
const MOST_REPLICATIONS_IN_FIT: usize = 3;
const ENOUGH_QUERIES: usize = 300;
/// With a run of this many tasks, the hundreds of simulations of a direct fit would take a minute.
const MANY_TASKS: u64 = 20_000;

pub struct Calibrated<'a> {
    pub scenario: &'a Scenario,
    pub cases: Vec<Case>,
    /// For each case, with the scenario's costs and with the fitted ones.
    pub before: Vec<Times>,
    pub after: Vec<Times>,
    pub start: Costs,
    pub costs: Costs,
    pub fitted: Vec<Fitted>,
    pub record: Calibration,
}

impl<'a> Calibrated<'a> {
    /// With no `adjustable` costs, this only measures the error. `on_simulated` follows each simulation.
    pub fn run(
        scenario: &'a Scenario,
        observations: &[Observation],
        adjustable: &[(&'static str, Multiplier)],
        on_simulated: &(dyn Fn() + Sync),
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let cases = cases::group(scenario, observations, !adjustable.is_empty(), warnings)?;
        let mut start = scenario.variants[cases[0].variant].costs.clone();
        if cases.iter().any(|case| scenario.variants[case.variant].costs != start) {
            return Err(Problem::new("the observed variants have different costs, and one set is fitted")
                .help("take `costs` out of the variants and the sweep"));
        }
        if adjustable.iter().any(|(name, _)| *name == "storage_request") {
            start.storage_request = Some(scenario.variants[cases[0].variant].store().first_byte);
        }
        let is_recorded = |case: &Case| scenario.variants[case.variant].queries[case.query].is_recorded();
        if cases.iter().any(is_recorded) {
            let cause = "some queries have measured task times or profiles; if these runs gave them, their error is that of a replay";
            warnings
                .add(Problem::new(cause).help("it is not claimed for plans, or for a change of the cluster"));
        }

        let all = Predictor::new(scenario, &cases, u32::MAX, on_simulated);
        let first = all.predict(&start);
        let (before, fewest_queries) = (first.times.clone(), first.fewest_queries);
        let replications = ENOUGH_QUERIES.div_ceil(fewest_queries.max(1)).min(MOST_REPLICATIONS_IN_FIT);
        let seen: Vec<Case> = cases.iter().filter(|case| case.split == Split::Fit).cloned().collect();
        let predictor = Predictor::new(scenario, &seen, replications as u32, on_simulated);
        let predict = &|costs: &Costs| predictor.predict(costs).times;
        let has_same_runs =
            cases.iter().all(|case| scenario.variants[case.variant].replications as usize <= replications);
        let unchanged = match has_same_runs || adjustable.is_empty() {
            true => cases
                .iter()
                .zip(&before)
                .filter(|(case, _)| case.split == Split::Fit)
                .map(|(_, times)| *times)
                .collect(),
            false => predict(&start),
        };
        let runs = fit::Runs { cases: &seen, predict, unchanged, are_large: first.most_tasks >= MANY_TASKS };
        let (costs, fitted) = fit::costs(&start, adjustable, &runs)?;

        let after = if costs == start { first } else { all.predict(&costs) };
        let unpredicted = after.times.iter().filter(|times| times.latency.is_none()).count();
        if unpredicted > 0 {
            warnings.add(
                Problem::new(format!(
                    "{unpredicted} of {} cases have no prediction, and the errors leave them out: in the \
                     simulation they fail, or never arrive after the warm-up",
                    cases.len()
                ))
                .help("`llapsim run` on the scenario shows which"),
            );
        }
        let of_plans =
            Errors::among(&cases, &after.times, |case| case.split == Split::HeldOut && !is_recorded(case));
        let errors =
            of_plans.or_else(|| Errors::of(&cases, &after.times, Split::HeldOut)).ok_or_else(|| {
                Problem::new(
                    "no case that was left out of the fit has a prediction, so the error is not known",
                )
                .help("check that the scenario's workload runs the observed queries, and that they succeed")
            })?;
        let subject = if of_plans.is_some() { Subject::Plans } else { Subject::Records };
        let mut record = errors.record(
            subject,
            calibrated_range::measured(
                cases.iter().filter_map(|case| case.observed.latency),
                &after.conditions,
            ),
        );
        record.changes = changes::measure(scenario, observations, &costs, on_simulated);
        Ok(Self { scenario, before, after: after.times, cases, start, costs, fitted, record })
    }
}
