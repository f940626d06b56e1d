//! A long run's first busy day, which tells most of what the rest will.

use std::ops::Range;

use super::early_stop::{StopRule, assess_unless_stopped};
use crate::scenario::{Arrivals, Stream, Variant};
use crate::units::clock::DAY;
use crate::units::{Duration, SimTime};

/// A day is as good as the busiest if it has this share of that one's load.
const NEARLY: f64 = 0.9;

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
    let misses = |index: &usize| {
        !candidate(*index).is_some_and(|one| passes_once(until_end_of(&day, one), on_finished))
    };
    Some(Vec::from_iter(0..count).partition_point(misses))
}

pub fn until_end_of(day: &Range<SimTime>, variant: Variant) -> Variant {
    Variant { duration: Some(Duration(day.end.0)), ..variant }
}

pub fn passes_once(variant: Variant, on_finished: &(dyn Fn() + Sync)) -> bool {
    let variant = Variant { replications: 1, ..variant };
    assess_unless_stopped(&StopRule::with_shortcuts(&variant), on_finished)
        .is_some_and(|found| found.passes())
}
