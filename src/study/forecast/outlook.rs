//! Whether one cluster passes, month by month.
//!
//! Latency does not rise steadily with the data, as splits and waves come in steps. So a later month alone proves nothing.
//! Nor does a sample of the month, which may show neither a rare failure nor the weekend.
//! The two together stand for a whole run.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::iter::once;

use crate::analysis::bill::Bill;
use crate::error::Warnings;
use crate::plan::dag::Algorithm;
use crate::scenario::Variant;
use crate::study::search::{Assessment, StopRule, assess_unless_stopped, has_easy_sample};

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
    WholeRun,
    /// An easy one will do, with a whole run of a later month.
    Sample,
}

/// What was simulated, by month.
#[derive(Default)]
pub struct Outlook {
    /// None where a miss ended them early.
    whole_runs: BTreeMap<u32, Option<Assessment>>,
    easy_samples: BTreeMap<u32, bool>,
    /// The last month of an easy stretch that passed in full, and its bill.
    witness: Option<(u32, Bill)>,
}

impl Outlook {
    /// None if the variant misses. Months are asked about in order, and `in_month` makes the same cluster for another.
    pub fn bill(
        &mut self,
        variant: &Variant,
        proof: Proof,
        in_month: impl FnMut(u32) -> Option<Variant>,
        method: Method,
    ) -> Option<Bill> {
        let month = variant.growth.month;
        if let Proof::Sample = proof
            && !method.is_exhaustive
            && !self.whole_runs.contains_key(&month)
            && only_gets_harder(variant)
        {
            if self.witness.is_none_or(|(later, _)| later < month) {
                let stretch = self.easy_stretch(variant, in_month, method);
                self.witness = self.last_pass(&stretch, method);
            }
            if let Some((_, bill)) = self.witness {
                return Some(bill);
            }
        }
        self.simulate(variant, method)
    }

    /// This month and the next ones, for as long as their samples are easy and their joins stay the same. A join that
    /// has become a shuffle may have run out of memory now and then in the months before.
    fn easy_stretch(
        &mut self,
        variant: &Variant,
        in_month: impl FnMut(u32) -> Option<Variant>,
        method: Method,
    ) -> Vec<Variant> {
        let first_joins = LazyCell::new(|| joins(variant));
        let is_easy = |later: &Variant| {
            let known = self.easy_samples.entry(later.growth.month);
            *known.or_insert_with(|| has_easy_sample(later, method.on_finished))
                && (later.growth.month == variant.growth.month || joins(later) == *first_joins)
        };
        let later_months = (variant.growth.month + 1..=method.last_month).map_while(in_month);
        once(variant.clone()).chain(later_months).take_while(is_easy).collect()
    }

    /// It is nearly always the last of them.
    fn last_pass(&mut self, months: &[Variant], method: Method) -> Option<(u32, Bill)> {
        let mut pass = |later: &Variant| Some((later.growth.month, self.simulate(later, method)?));
        let (last, earlier) = months.split_last()?;
        pass(last).or_else(|| {
            let passes = earlier.partition_point(|later| pass(later).is_some());
            pass(earlier[..passes].last()?)
        })
    }

    fn simulate(&mut self, variant: &Variant, method: Method) -> Option<Bill> {
        let found = self.whole_runs.entry(variant.growth.month).or_insert_with(|| {
            let rule = if method.is_exhaustive {
                StopRule::certain(variant)
            } else {
                StopRule::with_shortcuts(variant)
            };
            assess_unless_stopped(&rule, method.on_finished)
        });
        found.as_ref().filter(|found| found.passes()).map(|found| found.summary.bill)
    }

    /// Of runs to their end, even if it misses.
    pub fn assessment(&self, variant: &Variant, method: Method) -> Assessment {
        let known = self.whole_runs.get(&variant.growth.month).cloned().flatten();
        known.unwrap_or_else(|| Assessment::in_full(variant, method.on_finished))
    }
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scenario::Scenario;

    /// A daily query has two tasks, which run side by side except at the weekend. Returns the months that pass a limit of
    /// 100 s, and those that were simulated in full.
    fn outlook(task_secs: &[u32], weekend_workers: u32) -> (Vec<u32>, Vec<u32>) {
        let in_month = |month: u32| {
            let yaml = format!(
                "
cluster: {{workers: 2, worker: D14_v2}}
config: {{hive.llap.daemon.num.executors: 1, hive.llap.task.scheduler.num.schedulable.tasks.per.node: 1}}
costs: {{compile: 0s, compile_vertex: 0s, submit: 0s, round_trip: 0s}}
queries: [{{name: q, vertices: [{{name: M, tasks: 2, task_time: {}s}}]}}]
workload: [{{name: s, daily_at: '12:00', sequence: [q]}}]
scaling: {{schedule: [{{at: '01:00', days: [sat], workers: {weekend_workers}}}, {{at: '01:00', days: [mon]}}]}}
starts: 2027-01-04 00:00
duration: 7d
growth: {{load: 0.001%}}
month: {month}
expect: [{{metric: latency_max_s, below: 100}}]",
                task_secs[month as usize]
            );
            Scenario::from_yaml(&yaml).variants.pop()
        };
        let method =
            Method { last_month: task_secs.len() as u32 - 1, is_exhaustive: false, on_finished: &|| () };
        let mut outlook = Outlook::default();
        let passes =
            |month: &u32| outlook.bill(&in_month(*month).unwrap(), Proof::Sample, in_month, method).is_some();
        ((0..=method.last_month).filter(passes).collect(), outlook.whole_runs.into_keys().collect())
    }

    #[test]
    fn easy_months_take_one_whole_run_and_a_miss_between_them_is_found() {
        assert_eq!(outlook(&[10, 20, 30, 40, 50], 2), (vec![0, 1, 2, 3, 4], vec![4]));
        assert_eq!(outlook(&[10, 20, 110, 40, 50, 90], 2), (vec![0, 1, 3, 4, 5], vec![1, 2, 4, 5]));
    }

    #[test]
    fn a_miss_that_no_peak_day_shows_is_traced_back_to_its_first_month() {
        assert_eq!(outlook(&[30, 35, 40, 45, 52, 55, 60, 65], 1).0, [0, 1, 2, 3]);
    }
}
