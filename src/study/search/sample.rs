//! Whether a small part of a candidate's runs leaves it far from its limits.

use super::peak_day::{passes_once, peak_day, until_end_of};
use crate::metrics::{Metric, QueryMetric};
use crate::scenario::{Target, Variant};

/// Of a limit, in an easy sample.
const EASY_SHARE: f64 = 2.0 / 3.0;
/// With fewer, one of them is too large a part to save anything.
const FEW_REPLICATIONS: u32 = 3;

/// The sample is its first replication, up to the end of the peak day if it has one. Its targets must be upper limits.
pub fn has_easy_sample(variant: &Variant, on_finished: &(dyn Fn() + Sync)) -> bool {
    let strict = Variant { targets: variant.targets.iter().map(stricter).collect(), ..variant.clone() };
    match peak_day(variant) {
        Some(day) => passes_once(until_end_of(&day, strict), on_finished),
        None => variant.replications >= FEW_REPLICATIONS && passes_once(strict, on_finished),
    }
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scenario::Scenario;

    #[test]
    fn a_short_run_is_easy_with_a_third_to_spare_and_three_replications() {
        let is_easy = |(task_secs, replications): (u32, u32)| {
            let scenario = Scenario::from_yaml(&format!(
                "
cluster: {{workers: 1, worker: D14_v2}}
costs: {{compile: 0s, compile_vertex: 0s, submit: 0s, round_trip: 0s}}
queries: [{{name: q, vertices: [{{name: M, tasks: 1, task_time: {task_secs}s}}]}}]
workload: [{{name: s, sequence: [q]}}]
replications: {replications}
expect: [{{metric: latency_max_s, below: 90}}]"
            ));
            has_easy_sample(&scenario.variants[0], &|| ())
        };
        assert_eq!([(59, 3), (61, 3), (59, 2)].map(is_easy), [true, false, false]);
    }
}
