//! A long run's first busy day, which tells most of what the rest will.

use std::ops::Range;

use super::early_stop::{StopRule, assess_if_it_passes};
use crate::metrics::{Metric, QueryMetric};
use crate::scenario::{Arrivals, Stream, Target, Variant};
use crate::units::clock::DAY;
use crate::units::{Duration, SimTime};

/// A day is as good as the busiest if it has this share of that one's load.
const NEARLY: f64 = 0.9;
/// Of a limit, on an easy day.
const EASY_SHARE: f64 = 2.0 / 3.0;

/// None unless it ends within the first third of the run.
pub fn peak_day(variant: &Variant) -> Option<Range<SimTime>> {
    let day = |number: u64| SimTime(number * DAY.0)..SimTime((number + 1) * DAY.0);
    let days: Vec<_> = (0..variant.duration?.0 / DAY.0).map(day).collect();
    let mut loads = vec![0.0; days.len()];
    for stream in &variant.streams {
        let own: Vec<f64> = days.iter().map(|day| load(stream, day)).collect();
        let most = own.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        loads.iter_mut().zip(own).for_each(|(load, own)| *load += own / most);
    }
    let most = loads.iter().copied().fold(0.0, f64::max);
    let is_peak =
        |(day, load): &(Range<SimTime>, f64)| day.start.0 >= variant.warmup.0 && *load >= NEARLY * most;
    let third = days.len() / 3;
    days.into_iter().zip(loads).take(third).find(is_peak).map(|(day, _)| day)
}

fn load(stream: &Stream, day: &Range<SimTime>) -> f64 {
    match &stream.arrivals {
        Arrivals::Trace(rows) => {
            let before = |time: SimTime| rows.partition_point(|row| row.arrival < time);
            (before(day.end) - before(day.start)) as f64
        }
        Arrivals::Sequence { .. } => {
            f64::from(day.contains(&stream.start) || (stream.is_daily && stream.start < day.end))
        }
        _ => stream.level_secs(stream.start.clamp(day.start, day.end), day.end),
    }
}

/// The first of `count` candidates, which rise in size, to pass one run that ends with its peak day. It is only a guess
/// at the first to pass in full, and there is none if the runs are short.
pub fn scout(
    count: usize,
    mut candidate: impl FnMut(usize) -> Option<Variant>,
    on_finished: &(dyn Fn() + Sync),
) -> Option<usize> {
    let day = peak_day(&candidate(count.checked_sub(1)?)?)?;
    let misses =
        |index: &usize| !candidate(*index).is_some_and(|one| passes_until(day.end, one, on_finished));
    Some(Vec::from_iter(0..count).partition_point(misses))
}

/// Whether one run that ends with its peak day meets far stricter targets than its own, which must be upper limits.
pub fn has_easy_peak_day(variant: &Variant, on_finished: &(dyn Fn() + Sync)) -> bool {
    peak_day(variant).is_some_and(|day| {
        let targets = variant.targets.iter().map(stricter).collect();
        passes_until(day.end, Variant { targets, ..variant.clone() }, on_finished)
    })
}

/// A percentile often lies among the many runs of one query, just under the limit. So it is the late ones that must be few.
fn stricter(target: &Target) -> Target {
    use QueryMetric::*;
    let on = |metric| Target { metric: Metric::Queries(metric), ..*target };
    match target.metric {
        Metric::Queries(LatencyP50) => on(LatencyP95),
        Metric::Queries(LatencyP95) => on(LatencyP99),
        Metric::Queries(LatencyP99) => on(LatencyMax),
        metric if metric.counts_failures() => Target::at_most(metric, target.stream, 0.0),
        _ => Target { limit: EASY_SHARE * target.limit, ..*target },
    }
}

fn passes_until(end: SimTime, variant: Variant, on_finished: &(dyn Fn() + Sync)) -> bool {
    let variant = Variant { duration: Some(Duration(end.0)), replications: 1, ..variant };
    assess_if_it_passes(&StopRule::with_shortcuts(&variant), on_finished).is_some()
}
