//! Whether one cluster passes, month by month. A pass in a later month can stand for those before it.

use std::collections::{BTreeMap, BTreeSet};

use crate::analysis::bill::Bill;
use crate::error::Warnings;
use crate::plan::dag::Algorithm;
use crate::scenario::Variant;
use crate::study::search::{Assessment, StopRule, assess_if_it_passes};

/// How a forecast simulates.
#[derive(Clone, Copy)]
pub struct Method<'a> {
    pub last_month: u32,
    /// Every month that is asked about is simulated, and only a certain miss ends a run.
    pub is_exhaustive: bool,
    pub on_finished: &'a (dyn Fn() + Sync),
}

#[derive(Clone, Copy)]
pub enum Proof {
    OwnMonth,
    /// A later month will do.
    LaterMonth,
}

struct Pass {
    bill: Bill,
    /// As a logarithm.
    room: f64,
    joins: Vec<Algorithm>,
}

/// The months that were simulated.
#[derive(Default)]
pub struct Outlook(BTreeMap<u32, Option<Pass>>);

impl Outlook {
    /// None if the variant misses. `in_month` makes the same cluster for another month.
    pub fn bill(
        &mut self,
        variant: &Variant,
        proof: Proof,
        in_month: impl FnOnce(u32) -> Option<Variant>,
        method: Method,
    ) -> Option<Bill> {
        let month = variant.growth.month;
        if let Proof::LaterMonth = proof
            && !method.is_exhaustive
            && !self.0.contains_key(&month)
            && only_gets_harder(variant)
        {
            let ahead = self.furthest_likely_pass(variant).map(|ahead| ahead.min(method.last_month));
            if let Some(later) = ahead.filter(|ahead| *ahead > month).and_then(in_month) {
                self.simulate(&later, method);
            }
            // A join that has become a shuffle may have run out of memory in the months before.
            let mut later = self.0.range(month..).filter_map(|(_, pass)| pass.as_ref());
            let joins = joins(variant);
            if let Some(pass) = later.find(|pass| pass.joins == joins) {
                return Some(pass.bill);
            }
        }
        self.simulate(variant, method)
    }

    /// If the last month simulated is past and passed, and latency grows as the work does.
    fn furthest_likely_pass(&self, variant: &Variant) -> Option<u32> {
        let (month, pass) = self.0.last_key_value().filter(|(month, _)| **month < variant.growth.month)?;
        let rate = libm::log((1.0 + variant.growth.data) * (1.0 + variant.growth.load));
        Some(month.saturating_add((pass.as_ref()?.room / rate) as u32))
    }

    fn simulate(&mut self, variant: &Variant, method: Method) -> Option<Bill> {
        let pass = self.0.entry(variant.growth.month).or_insert_with(|| {
            let found = assess(variant, method)?;
            Some(Pass { bill: found.summary.bill, room: found.room(), joins: joins(variant) })
        });
        pass.as_ref().map(|pass| pass.bill)
    }
}

/// None if the variant misses in a run of its own month.
pub fn assess(variant: &Variant, method: Method) -> Option<Assessment> {
    let rule =
        if method.is_exhaustive { StopRule::certain(variant) } else { StopRule::with_shortcuts(variant) };
    assess_if_it_passes(&rule, method.on_finished)
}

/// Whether growth can only bring it nearer to its limits, and leaves its bill as it is.
fn only_gets_harder(variant: &Variant) -> bool {
    variant.growth.data.min(variant.growth.load) >= 0.0
        && variant.cannot_start.is_none()
        && !variant.follows_load()
        && variant.targets.iter().all(|target| {
            target.bound.is_upper()
                && (target.metric.is_latency() || target.metric.counts_failures() || target.hours.is_some())
        })
}

fn joins(variant: &Variant) -> Vec<Algorithm> {
    let compile = |(query, scale)| {
        variant.compile(query, scale, &variant.catalog, &BTreeSet::new(), &mut Warnings::default())
    };
    variant
        .largest_scales()
        .into_iter()
        .flat_map(|query| compile(query).joins)
        .map(|join| join.algorithm)
        .collect()
}
