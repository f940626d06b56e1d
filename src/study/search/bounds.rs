//! Rules a candidate out without a run: by its queries' critical paths, or by their work over its capacity.

use super::early_stop::share_allowed_beyond;
use crate::analysis::queries::Window;
use crate::analysis::targets::allowed_failures;
use crate::metrics::Metric;
use crate::model::{Bound, bounds};
use crate::scenario::{Arrivals, Stream, Target, Variant};
use crate::units::SimTime;

/// How many standard deviations of luck a candidate is allowed.
const LUCK: f64 = 3.0;

pub fn cannot_pass(variant: &Variant) -> bool {
    // A fault may add or speed up daemons, and wrong statistics may lead to another plan.
    let is_predictable = variant.faults.is_empty()
        && variant.misjudged_tables.is_empty()
        && variant.estimate_errors.others == 0.0;
    is_predictable
        && variant.targets.iter().any(|target| target.bound.is_upper() && is_out_of_reach(variant, target))
}

fn is_out_of_reach(variant: &Variant, target: &Target) -> bool {
    let streams =
        || (0..variant.streams.len()).filter(|stream| target.stream.is_none_or(|own| own == *stream));
    // A failed query has no latency, and a repeat may need no DAG.
    if streams()
        .any(|stream| allowed_failures(variant, stream) > Some(0.0) || variant.streams[stream].repeats > 0.0)
    {
        return false;
    }
    match target.metric {
        Metric::DayEnd => streams().any(|stream| ends_late(variant, stream, target)),
        Metric::Queries(metric) => share_allowed_beyond(metric).is_some_and(|allowed| {
            streams().all(|stream| has_too_many_late(variant, stream, target, allowed))
        }),
        _ => false,
    }
}

fn ends_late(variant: &Variant, stream: usize, target: &Target) -> bool {
    let Stream { arrivals: Arrivals::Sequence { queries, users, .. }, start, .. } = &variant.streams[stream]
    else {
        return false;
    };
    let (Some(day), Some(duration)) = (target.hours, variant.duration) else { return false };
    let each = bounds(variant, queries.iter().map(|query| (stream, *query)));
    let total = |secs: fn(&Bound) -> f64| each.iter().map(secs).sum::<f64>();
    let secs = total(|bound| bound.latency_secs).max(f64::from(*users) * total(|bound| bound.cluster_secs));
    let is_measured = !Window::of(variant).is_warmup(*start) && start.as_secs() + secs < duration.as_secs();
    is_measured && day.since_beginning(*start).as_secs() + secs > target.limit
}

/// Whether more than the `allowed` share of a stream's queries must take longer than the limit.
fn has_too_many_late(variant: &Variant, stream: usize, target: &Target, allowed: f64) -> bool {
    let (own, end) = (&variant.streams[stream], SimTime::ZERO + variant.duration.unwrap_or_default());
    let spans = Window { hours: target.hours, ..Window::of(variant) }.spans(end);
    // The fewest that arrive in a run. Users send at least one each, and then wait for as long as it takes.
    let (mix, arrivals, is_open) = match &own.arrivals {
        Arrivals::Closed { users, mix, .. } if own.shape.is_none() => (mix, f64::from(*users), false),
        Arrivals::Poisson { mean_gap, mix } => {
            let secs: f64 =
                spans.iter().map(|(from, to)| own.level_secs(own.start.clamp(*from, *to), *to)).sum();
            (mix, secs / mean_gap.as_secs(), true)
        }
        _ => return false,
    };
    let total: f64 = mix.iter().map(|(_, weight)| weight).sum();
    let each = bounds(variant, mix.iter().map(|(query, _)| (stream, *query)));
    let mut shares: Vec<(Bound, f64)> =
        each.into_iter().zip(mix.iter().map(|(_, weight)| weight / total)).collect();
    let late: f64 =
        shares.iter().filter(|(bound, _)| bound.latency_secs > target.limit).map(|(_, share)| share).sum();
    let count = arrivals * f64::from(variant.replications);
    let spread = |share: f64| LUCK * (share * (1.0 - share).max(0.0) / count).sqrt();
    if late - spread(late) > allowed {
        return true;
    }
    // Even if only the lightest queries are on time, their work must fit between the first arrival and the last deadline.
    shares.sort_by(|a, b| a.0.cluster_secs.total_cmp(&b.0.cluster_secs));
    let (mut left, mut secs) = (1.0 - allowed - LUCK / count.sqrt(), 0.0);
    for (bound, share) in shares {
        secs += arrivals * share.min(left).max(0.0) * bound.cluster_secs;
        left -= share;
    }
    let room: f64 = spans.iter().map(|(from, to)| (*to - *from).as_secs() + target.limit).sum();
    is_open && secs * (1.0 - LUCK / count.sqrt()) > room
}
