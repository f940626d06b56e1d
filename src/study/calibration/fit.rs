//! Levenberg-Marquardt on the logarithms of the costs, and how closely the runs fix each.

use std::collections::BTreeMap;

use rmpfit::{MPConfig, MPFitter, MPPar, MPResult, MPStatus};

use super::cases::Case;
use super::surrogate::{PROBE, Surrogate};
use crate::error::{Problem, Result};
use crate::scenario::Costs;
use crate::scenario::costs::Multiplier;
use crate::scenario::observed::Times;

/// The error expected of a case. One that is much further off counts by its size and not by its square.
const NOISE: f64 = 0.1;
/// How far a cost is expected to lie from its starting value, as a natural logarithm: a factor of 4.5. This
/// holds still the costs that the runs cannot tell apart.
const PRIOR_SPREAD: f64 = 1.5;
/// The costs of rows and bytes rise and fall together with the cores' speed. Each is expected within a factor of 2 of that.
const OWN_SPREAD: f64 = 0.7;
/// A factor of 100.
const FURTHEST: f64 = 4.6;
/// A simulation is not smooth at a finer scale than this.
const STEP: f64 = 0.35;
const MOST_RESTARTS: usize = 3;
/// The share by which the last descent must have lowered the misfit.
const WORTH_A_RESTART: f64 = 0.03;
/// How often a large scenario is simulated at the costs that its surrogate suggests.
const CORRECTIONS: usize = 4;
/// Most clusters use none of these, which one simulation shows.
const OFTEN_IDLE: [&str; 5] =
    ["container_task", "container_allocation", "container_launch", "jvm_warmup", "coordination"];
/// A cost is determined if its 95% interval lies within this factor.
const DETERMINED_WITHIN: f64 = 2.0;

pub struct Fitted {
    pub name: &'static str,
    pub evidence: Evidence,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Evidence {
    /// Its 95% interval lies within this factor.
    Determined(f64),
    /// It matters too little, or another cost could stand in for it.
    Undetermined,
    NoEffect,
}

type Adjustable = (&'static str, Multiplier);

/// The runs that the fit may see.
pub struct Runs<'a> {
    pub cases: &'a [Case],
    pub predict: &'a dyn Fn(&Costs) -> Vec<Times>,
    /// What that gives with the starting costs.
    pub unchanged: Vec<Times>,
    /// They take too long to be simulated hundreds of times.
    pub are_large: bool,
}

struct Misfit<'a> {
    names: &'a [&'static str],
    cases: &'a [Case],
    weights: Vec<f64>,
    /// How many times worse the model fits than `NOISE` expects.
    inflation: f64,
    /// From the logarithms of the costs' factors.
    predict: &'a dyn Fn(&[f64]) -> Vec<Times>,
    config: MPConfig,
    bounds: Vec<MPPar>,
}

pub fn costs(start: &Costs, all: &[Adjustable], runs: &Runs) -> Result<(Costs, Vec<Fitted>)> {
    let multiplied = |costs: &[Adjustable], factors: &mut dyn Iterator<Item = f64>| {
        let mut changed = start.clone();
        costs.iter().zip(factors).for_each(|((_, multiply), factor)| multiply(&mut changed, factor));
        changed
    };
    // Halving a cost cannot overload the cluster, which would say little of the runs as they are.
    let factor = if runs.are_large { PROBE } else { 2.0 };
    let probe = |costs: &[Adjustable]| {
        Some((runs.predict)(&multiplied(costs, &mut std::iter::repeat(factor))))
            .filter(|times| *times != runs.unchanged)
    };
    let often_idle: Vec<Adjustable> =
        all.iter().copied().filter(|(name, _)| OFTEN_IDLE.contains(name)).collect();
    let are_idle = !often_idle.is_empty() && probe(&often_idle).is_none();
    let suspects = all.iter().filter(|(name, _)| !are_idle || !OFTEN_IDLE.contains(name));
    let (adjustable, probes): (Vec<Adjustable>, Vec<_>) =
        suspects.filter_map(|&cost| Some((cost, probe(&[cost])?))).unzip();

    let mut fitted: Vec<_> =
        all.iter().map(|&(name, _)| Fitted { name, evidence: Evidence::NoEffect }).collect();
    if adjustable.is_empty() {
        return Ok((start.clone(), fitted));
    }
    let names: Vec<&str> = adjustable.iter().map(|(name, _)| *name).collect();
    let costs_at = |logs: &[f64]| multiplied(&adjustable, &mut logs.iter().map(|log| libm::exp(*log)));
    let simulate = |logs: &[f64]| (runs.predict)(&costs_at(logs));
    let mut logs = vec![0.0; names.len()];
    let spreads = match runs.are_large {
        true => fit_by_surrogate(
            &names,
            runs,
            &Surrogate::new(runs.cases, &runs.unchanged, &probes),
            &simulate,
            &mut logs,
        )?,
        false => Misfit::new(&names, runs.cases, &simulate).fit(&mut logs)?,
    };
    for ((name, spread), log) in names.iter().zip(spreads).zip(&logs) {
        let within = libm::exp(2.0 * spread);
        let is_determined = within <= DETERMINED_WITHIN && log.abs() < FURTHEST;
        let evidence = if is_determined { Evidence::Determined(within) } else { Evidence::Undetermined };
        fitted.iter_mut().filter(|cost| cost.name == *name).for_each(|cost| cost.evidence = evidence);
    }
    Ok((costs_at(&logs), fitted))
}

/// Fits the surrogate, simulates its answer, and fits again from there. A step that does not help is halved.
fn fit_by_surrogate(
    names: &[&'static str],
    runs: &Runs,
    surrogate: &Surrogate,
    simulate: &dyn Fn(&[f64]) -> Vec<Times>,
    best: &mut Vec<f64>,
) -> Result<Vec<f64>> {
    let (mut best_times, mut reach, mut spreads) = (runs.unchanged.clone(), 1.0, Vec::new());
    for _ in 0..CORRECTIONS {
        let guess = |logs: &[f64]| surrogate.predict(logs, (best, &best_times));
        let (mut misfit, mut aim) = (Misfit::new(names, runs.cases, &guess), best.clone());
        spreads = misfit.fit(&mut aim)?;
        let logs: Vec<f64> = best.iter().zip(aim).map(|(from, to)| from + reach * (to - from)).collect();
        let times = simulate(&logs);
        let norm = |logs: &[f64], times: &[Times]| {
            misfit.deviates(logs, times).map(|deviate| deviate * deviate).sum::<f64>()
        };
        if norm(&logs, &times) < norm(best, &best_times) {
            (*best, best_times) = (logs, times);
        } else {
            reach /= 2.0;
        }
    }
    Ok(spreads)
}

fn is_of_rows(cost: &str) -> bool {
    ["_row", "_byte", "_miss", "_operation", "_value", "_factor"].iter().any(|unit| cost.ends_with(unit))
}

/// The rows of one query in a trace err alike, so together they count as one case.
fn weights(cases: &[Case]) -> Vec<f64> {
    let mut alike = BTreeMap::<_, f64>::new();
    cases.iter().for_each(|case| *alike.entry((case.variant, case.query)).or_default() += 1.0);
    cases.iter().map(|case| alike[&(case.variant, case.query)].sqrt().recip()).collect()
}

/// The logarithm of predicted over observed latency, and what it would be if only the DAG or only the compile
/// were predicted. So a short part weighs little.
fn log_errors(observed: Times, predicted: Times) -> [f64; 3] {
    let error = |part: fn(Times) -> Option<f64>| {
        let (real, simulated) = (part(observed)?, part(predicted)?);
        let whole = observed.latency.or(observed.dag)?.max(real);
        Some(libm::log(((whole - real + simulated) / whole).max(1e-6)))
    };
    [error(|times| times.latency), error(|times| times.dag), error(|times| times.compile)]
        .map(Option::unwrap_or_default)
}

/// Its square is the pseudo-Huber loss.
fn robust_residual(error: f64) -> f64 {
    (2.0 * (libm::hypot(1.0, error) - 1.0)).sqrt().copysign(error)
}

impl<'a> Misfit<'a> {
    fn new(names: &'a [&'static str], cases: &'a [Case], predict: &'a dyn Fn(&[f64]) -> Vec<Times>) -> Self {
        let bound = |_| MPPar {
            limited_low: true,
            limited_up: true,
            limit_low: -FURTHEST,
            limit_up: FURTHEST,
            step: STEP,
            ..MPPar::new()
        };
        Self {
            bounds: names.iter().map(bound).collect(),
            config: MPConfig { ftol: 2e-3, xtol: 2e-3, max_iter: 8, step_factor: 10.0, ..MPConfig::new() },
            weights: weights(cases),
            inflation: 1.0,
            names,
            cases,
            predict,
        }
    }

    /// Moves `logs` to the best fit, and returns their standard errors.
    fn fit(&mut self, logs: &mut [f64]) -> Result<Vec<f64>> {
        let mut status = self.minimise(logs)?;
        // Runs that the model cannot match say less about its costs, so they must not drag those as far.
        let worth: f64 = self.weights.iter().map(|weight| weight * weight).sum();
        if status.best_norm > worth {
            self.inflation = (status.best_norm / worth).sqrt();
            status = self.minimise(logs)?;
        }
        Ok(status.xerror)
    }

    fn minimise(&mut self, logs: &mut [f64]) -> Result<MPStatus> {
        let mut descend =
            || self.mpfit(logs).map_err(|error| Problem::new(format!("the fit failed: {error}")));
        let mut status = descend()?;
        // A jump in the simulation makes the method shorten its steps for good, so it is started again.
        for _ in 0..MOST_RESTARTS {
            if status.best_norm > (1.0 - WORTH_A_RESTART) * status.orig_norm {
                break;
            }
            status = descend()?;
        }
        Ok(status)
    }

    /// How unlikely each cost's move was before any run was seen, in standard deviations.
    fn priors(&self, logs: &[f64]) -> Vec<f64> {
        let moves = || self.names.iter().map(|name| is_of_rows(name)).zip(logs);
        let of_rows: Vec<f64> = moves().filter_map(|(of_rows, log)| of_rows.then_some(*log)).collect();
        let count = of_rows.len() as f64;
        let common = of_rows.iter().sum::<f64>() / count;
        let prior = |(of_rows, log): (bool, &f64)| match of_rows {
            true => (log - common) / OWN_SPREAD + common / (PRIOR_SPREAD * count.sqrt()),
            false => log / PRIOR_SPREAD,
        };
        moves().map(prior).collect()
    }

    fn deviates(&self, logs: &[f64], predicted: &[Times]) -> impl Iterator<Item = f64> {
        let errors =
            self.cases.iter().zip(predicted).zip(&self.weights).flat_map(|((case, times), weight)| {
                log_errors(case.observed, *times)
                    .map(|error| weight * robust_residual(error / NOISE) / self.inflation)
            });
        errors.chain(self.priors(logs))
    }
}

impl MPFitter for Misfit<'_> {
    fn eval(&mut self, logs: &[f64], deviates: &mut [f64]) -> MPResult<()> {
        let predicted = (self.predict)(logs);
        deviates
            .iter_mut()
            .zip(self.deviates(logs, &predicted))
            .for_each(|(deviate, value)| *deviate = value);
        Ok(())
    }

    fn number_of_points(&self) -> usize {
        3 * self.cases.len() + self.names.len()
    }

    fn config(&self) -> &MPConfig {
        &self.config
    }

    fn parameters(&self) -> &[MPPar] {
        &self.bounds
    }
}
