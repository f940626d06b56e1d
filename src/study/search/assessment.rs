//! Whether some replications of a candidate are good enough.

use crate::analysis::bottleneck::{Bottleneck, BottleneckKind};
use crate::analysis::summary::Summary;
use crate::analysis::targets::{self, Verdict};
use crate::metrics::Metric;
use crate::model::records::Run;
use crate::scenario::{Target, Variant};
use crate::study::replicate;

/// The excess of a limit of zero, and of what was not measured.
const FAR: f64 = 10.0;

#[derive(Clone)]
pub struct Assessment {
    pub summary: Summary,
    pub verdicts: Vec<Verdict>,
    /// Failed queries that no target on `failed` covers. They have no latency, so they would flatter a
    /// candidate that drops its slow queries.
    pub unexcused_failures: u64,
    is_sound: bool,
    pub replications: u32,
}

impl Assessment {
    pub fn new(variant: &Variant, runs: &[Run]) -> Self {
        let summary = Summary::new(variant, runs);
        let implied = targets::implied_misses(variant, &summary);
        let unexcused = implied.iter().filter(|miss| miss.target.metric == Metric::FAILED);
        Self {
            verdicts: targets::stated(variant, Some(&summary)),
            unexcused_failures: unexcused.filter_map(|miss| miss.actual).sum::<f64>() as u64,
            is_sound: implied.is_empty(),
            replications: runs.len() as u32,
            summary,
        }
    }

    /// Simulates every replication to its end.
    pub fn in_full(variant: &Variant, on_finished: &(dyn Fn() + Sync)) -> Self {
        Self::new(variant, &replicate(variant, 1..variant.replications + 1, on_finished))
    }

    /// Whether its latencies can be taken at their word.
    pub fn is_sound(&self) -> bool {
        self.is_sound
    }

    pub fn passes(&self) -> bool {
        self.is_sound() && self.verdicts.iter().all(Verdict::is_met)
    }

    /// What holds back the stream whose target is the worst, or the commonest failure if that is the trouble.
    pub fn bottleneck(&self) -> Option<Bottleneck> {
        let (summary, worst) = (&self.summary, self.worst()?);
        let stats = summary.queries_of(&worst.target)?;
        let counts_failures = !worst.is_met() && worst.target.metric.counts_failures();
        if self.unexcused_failures == 0 && !counts_failures {
            return Bottleneck::behind(stats, worst.target.metric);
        }
        let (kind, count) = summary.queries.failures.iter().max_by_key(|(_, count)| **count)?;
        let share = (*count as f64 / summary.queries.count as f64).min(1.0);
        Some(Bottleneck { kind: BottleneckKind::Failure(*kind), share })
    }

    /// The target that is furthest beyond its limit, or else nearest to it.
    pub fn worst(&self) -> Option<&Verdict> {
        self.verdicts.iter().max_by(|a, b| b.is_met().cmp(&a.is_met()).then(excess(a).total_cmp(&excess(b))))
    }
}

/// The logarithm of the factor by which a target is missed; negative if it is met with room to spare.
pub fn excess(verdict: &Verdict) -> f64 {
    let (Some(actual), Target { bound, limit, .. }) = (verdict.actual, &verdict.target) else { return FAR };
    let factor = if bound.is_upper() { actual / limit } else { limit / actual };
    match libm::log(factor) {
        excess if !excess.is_nan() => excess.clamp(-FAR, FAR),
        _ if verdict.is_met() => -FAR,
        _ => FAR,
    }
}
