//! What a budget holder asks of the chosen cluster, beyond whether it meets its targets.

use std::cell::LazyCell;
use std::io;

use super::forecast::{Method, Outlook, Proof};
use super::search::Assessment;
use super::{Outcome, Study};
use crate::analysis::hourly::{self, Hour};
use crate::scenario::{Fault, FaultKind, Target, Variant};
use crate::units::SimTime;

/// With fewer, an hour's slowest query is more than 5% of them.
const FEW_QUERIES: usize = 20;
/// How far growth is followed, in months.
const HORIZON: u32 = 36;
/// Enough to tell a miss, at a fraction of a study's time.
const REPLICATIONS_WITH_A_LOSS: u32 = 2;

/// For each limit on a latency, the hour in which that was highest, if the run has several with enough queries.
pub fn worst_hours<'a>(outcome: &Outcome<'a>) -> io::Result<Vec<(&'a Target, Hour)>> {
    let runs = outcome.runs()?;
    let worst = |target: &'a Target| {
        let mut hours = hourly::latencies(outcome.variant, &runs, target);
        hours.retain(|hour| hour.queries >= FEW_QUERIES);
        let worst = hours.iter().max_by(|a, b| a.secs.total_cmp(&b.secs)).filter(|_| hours.len() > 1)?;
        Some((target, *worst))
    };
    let limits =
        outcome.variant.targets.iter().filter(|target| target.metric.is_latency() && target.bound.is_upper());
    Ok(limits.filter_map(worst).collect())
}

/// With one daemon lost from the end of the warm-up on. None if there is no daemon to lose.
pub fn without_a_node(variant: &Variant) -> Option<Assessment> {
    let mut variant =
        Variant { replications: variant.replications.min(REPLICATIONS_WITH_A_LOSS), ..variant.clone() };
    variant.faults.push(Fault {
        at: SimTime::ZERO + variant.warmup,
        daemons: 1,
        kind: FaultKind::Crash,
        lasts: None,
    });
    (variant.planner.daemons > 0).then(|| Assessment::in_full(&variant, &|| {}))
}

pub struct Lifetime {
    pub last_month: u32,
    /// The month after that misses a target. Otherwise it was not looked at.
    pub ends: bool,
}

/// Takes a variant that meets its targets. None if nothing grows.
pub fn lifetime(study: &Study, variant: &Variant) -> Option<Lifetime> {
    let growth = Some(variant.growth).filter(|growth| growth.data > 0.0 || growth.load > 0.0)?;
    let method = Method { last_month: growth.month + HORIZON, is_exhaustive: false, on_finished: &|| {} };
    // Looking ahead asks for a month before its turn, and each takes a new reading of the scenario.
    let read =
        |month| LazyCell::new(move || study.scenario.changed(variant, &[format!("month={month}")]).ok());
    let months: Vec<_> = (growth.month..=method.last_month).map(read).collect();
    let in_month = |month: u32| months[(month - growth.month) as usize].clone();
    let (mut outlook, mut last_month) = (Outlook::default(), growth.month);
    for grown in (growth.month + 1..=method.last_month).map_while(in_month) {
        if outlook.bill(&grown, Proof::Sample, in_month, method).is_none() {
            return Some(Lifetime { last_month, ends: true });
        }
        last_month = grown.growth.month;
    }
    Some(Lifetime { last_month, ends: false })
}
