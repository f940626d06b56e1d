//! Whether an unfinished run already rules its candidate out.

use std::ops::Range;
use std::sync::OnceLock;

use rayon::prelude::*;

use super::assessment::Assessment;
use super::bounds::cannot_pass;
use super::peak_day::peak_day;
use crate::analysis::queries::Window;
use crate::analysis::targets::allowed_failures;
use crate::metrics::{Metric, QueryMetric};
use crate::model::Simulator;
use crate::model::records::{FailureKind, QueryRecord, Run};
use crate::scenario::{Arrivals, Stream, Target, Variant};
use crate::units::SimTime;

/// A peak day is hopeless if twice the share of queries that a target allows, and this many more, are late by half.
const FEW_QUERIES: f64 = 20.0;
const FAR_BEYOND: f64 = 1.5;

pub struct StopRule<'a> {
    variant: &'a Variant,
    /// Its bounds leave it no chance, so it needs no run.
    pub is_hopeless: bool,
    /// A day that the others are like.
    typical_day: Option<Range<SimTime>>,
}

impl<'a> StopRule<'a> {
    /// It stops only a run that misses however well the rest of its runs go.
    pub fn certain(variant: &'a Variant) -> Self {
        Self { variant, is_hopeless: false, typical_day: None }
    }

    pub fn with_shortcuts(variant: &'a Variant) -> Self {
        let repeats_daily = |stream: &Stream| {
            stream.is_daily || matches!(stream.arrivals, Arrivals::Closed { .. } | Arrivals::Poisson { .. })
        };
        let are_days_alike = variant.faults.is_empty() && variant.streams.iter().all(repeats_daily);
        Self {
            variant,
            is_hopeless: variant.cannot_start.is_none() && cannot_pass(variant),
            typical_day: peak_day(variant).filter(|_| are_days_alike),
        }
    }

    /// What `finished` replications have used of a target's allowance is not left for this one.
    pub fn stops(&self, run: &Run, finished: &[&Run]) -> bool {
        let day = self
            .typical_day
            .as_ref()
            .filter(|day| run.queries.last().is_some_and(|last| last.arrival >= day.end));
        let targets = || self.variant.targets.iter().filter(|target| target.bound.is_upper());
        is_ruled_out(self.variant, run, finished)
            || day.is_some_and(|day| targets().any(|target| is_far_off(target, day, run)))
    }
}

/// None if it cannot start, or its miss was seen early. How early depends on the order in which runs finish.
pub fn assess_unless_stopped(rule: &StopRule, on_finished: &(dyn Fn() + Sync)) -> Option<Assessment> {
    let variant = rule.variant;
    let simulator = (variant.cannot_start.is_none() && !rule.is_hopeless).then(|| Simulator::new(variant))?;
    let finished: Vec<OnceLock<Run>> = (0..variant.replications).map(|_| OnceLock::new()).collect();
    let should_stop =
        |run: &Run| rule.stops(run, &finished.iter().filter_map(OnceLock::get).collect::<Vec<_>>());
    finished.par_iter().enumerate().try_for_each(|(index, place)| {
        let run = simulator.run_unless(index as u32 + 1, &should_stop);
        on_finished();
        place.set(run.ok()?).ok()
    })?;
    let runs: Vec<Run> = finished.into_iter().filter_map(OnceLock::into_inner).collect();
    Some(Assessment::new(variant, &runs))
}

pub fn share_allowed_beyond(metric: QueryMetric) -> Option<f64> {
    match metric {
        QueryMetric::LatencyP50 => Some(0.5),
        QueryMetric::LatencyP95 => Some(0.05),
        QueryMetric::LatencyP99 => Some(0.01),
        QueryMetric::LatencyMax => Some(0.0),
        _ => None,
    }
}

fn is_far_off(target: &Target, day: &Range<SimTime>, run: &Run) -> bool {
    let Metric::Queries(metric) = target.metric else { return false };
    let is_counted = |query: &&QueryRecord| {
        day.contains(&query.arrival)
            && query.failure.is_none()
            && target.stream.is_none_or(|own| own == query.stream)
            && target.hours.is_none_or(|hours| hours.contains(query.arrival))
    };
    let queries = || run.queries.iter().filter(is_counted);
    let late = queries().filter(|query| query.latency().as_secs() > FAR_BEYOND * target.limit).count();
    share_allowed_beyond(metric)
        .is_some_and(|share| late as f64 > 2.0 * share * queries().count() as f64 + FEW_QUERIES)
}

fn is_ruled_out(variant: &Variant, run: &Run, finished: &[&Run]) -> bool {
    let window = Window::of(variant);
    let is_unexcused = |query: &QueryRecord| {
        query.failure.is_some()
            && !window.is_warmup(query.arrival)
            && allowed_failures(variant, query.stream).is_none()
    };
    let runs = [finished, &[run]].concat();
    run.queries.iter().any(is_unexcused)
        || variant.targets.iter().any(|target| target.bound.is_upper() && is_missed(variant, target, &runs))
}

fn is_missed(variant: &Variant, target: &Target, runs: &[&Run]) -> bool {
    let window = Window { hours: target.hours, ..Window::of(variant) };
    let covers = |stream: usize| target.stream.is_none_or(|own| own == stream);
    let streams = || (0..variant.streams.len()).filter(|stream| covers(*stream));
    let queries = || {
        runs.iter()
            .flat_map(|run| &run.queries)
            .filter(|query| covers(query.stream) && window.covers(query.arrival))
    };
    let metric = match (target.metric, target.hours) {
        (Metric::Queries(metric), _) => metric,
        (Metric::DayEnd, Some(day)) => {
            return queries().any(|query| {
                (day.since_beginning(query.arrival) + query.latency()).as_secs() > target.limit
            });
        }
        _ => return false,
    };
    let exceeds = |count: usize| !target.bound.allows(count as f64, target.limit);
    let allowed = match metric {
        QueryMetric::Failed => return exceeds(queries().filter(|query| query.failure.is_some()).count()),
        QueryMetric::ExhaustionFailures => {
            let own = runs
                .iter()
                .flat_map(|run| &run.failures)
                .filter(|one| covers(one.stream) && window.covers(one.arrival));
            return exceeds(own.filter(|one| one.kind == FailureKind::MapJoinExhaustion).count());
        }
        _ => share_allowed_beyond(metric),
    };
    // An unfinished query's latency can only grow, but it may yet fail and so leave the percentiles.
    let late = queries().filter(|query| query.latency().as_secs() > target.limit).count() as f64;
    let may_fail: f64 = streams().filter_map(|stream| allowed_failures(variant, stream)).sum();
    let most: f64 = streams().map(|stream| most_queries(variant, &variant.streams[stream], window)).sum();
    // The two more cover the interpolation between ranks.
    allowed.is_some_and(|share| late - may_fail > share * most + 2.0)
}

/// Over all replications. A random count is taken six standard deviations above its mean.
fn most_queries(variant: &Variant, stream: &Stream, window: Window) -> f64 {
    let replications = f64::from(variant.replications);
    let spans = window.spans(SimTime::ZERO + variant.duration.unwrap_or_default());
    let random = |per_run: f64| replications * per_run + 6.0 * (replications * per_run).sqrt() + 6.0;
    match &stream.arrivals {
        Arrivals::Poisson { mean_gap, .. } => random(
            spans.iter().map(|(from, to)| stream.level_secs(*from, *to)).sum::<f64>() / mean_gap.as_secs(),
        ),
        Arrivals::Closed { users, think, .. } => {
            let turns = spans
                .iter()
                .map(|(from, to)| 1.0 + (*to - *from).as_secs() / think.mean().as_secs().max(1e-3));
            random((f64::from(*users) * stream.highest_level()).round() * turns.sum::<f64>())
        }
        Arrivals::Sequence { users, queries, .. } => {
            replications * f64::from(*users) * queries.len() as f64 * stream.rounds(variant.duration)
        }
        Arrivals::Trace(rows) => {
            replications * rows.iter().filter(|row| window.covers(row.arrival)).count() as f64
        }
    }
}
