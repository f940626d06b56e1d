//! What the simulation gives for each case.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::cases::{Case, medians, milliseconds};
use crate::analysis::calibrated_range::{self, Condition};
use crate::analysis::queries::{QueryStats, Window};
use crate::model::records::{Part, QueryRecord, Run};
use crate::scenario::observed::Times;
use crate::scenario::{Costs, Scenario, Variant};
use crate::study::replicate;

/// A query, with its stream and its arrival where a case names them.
type Key = (usize, Option<usize>, Option<u64>);

pub struct Predictor<'a> {
    /// Each observed variant, and the places of its cases.
    variants: Vec<(&'a Variant, BTreeMap<Key, Vec<usize>>)>,
    cases: usize,
    most_replications: u32,
    on_simulated: &'a (dyn Fn() + Sync),
}

pub struct Prediction {
    /// Medians of the simulated runs that succeeded, for each case.
    pub times: Vec<Times>,
    pub conditions: Vec<Condition>,
    /// The queries in the shortest run.
    pub fewest_queries: usize,
    /// And the tasks in the longest.
    pub most_tasks: u64,
}

impl<'a> Predictor<'a> {
    pub fn new(
        scenario: &'a Scenario,
        cases: &[Case],
        most_replications: u32,
        on_simulated: &'a (dyn Fn() + Sync),
    ) -> Self {
        let mut by_variant = BTreeMap::<usize, BTreeMap<Key, Vec<usize>>>::new();
        for (place, case) in cases.iter().enumerate() {
            let own = by_variant.entry(case.variant).or_default();
            own.entry((case.query, case.stream, case.arrival)).or_default().push(place);
        }
        let variants = by_variant.into_iter().map(|(index, own)| (&scenario.variants[index], own)).collect();
        Self { variants, cases: cases.len(), most_replications, on_simulated }
    }

    pub fn predict(&self, costs: &Costs) -> Prediction {
        let simulated: Vec<Vec<Run>> =
            self.variants.par_iter().with_max_len(1).map(|(variant, _)| self.runs(variant, costs)).collect();
        let fewest_queries = simulated.iter().flatten().map(|run| run.queries.len()).min().unwrap_or(0);
        let most_tasks = simulated.iter().flatten().map(|run| run.totals.tasks).max().unwrap_or(0);
        let (mut samples, mut conditions) = (vec![Vec::new(); self.cases], Vec::new());
        for ((variant, places), runs) in self.variants.iter().zip(simulated) {
            let window = Window::of(variant);
            conditions
                .extend(calibrated_range::conditions(variant, Some(&QueryStats::new(&runs, window, None))));
            for record in runs.iter().flat_map(|run| &run.queries).filter(|record| record.failure.is_none()) {
                // A row of a trace is compared with itself, which is fair even during the warm-up.
                let any_time = (!window.is_warmup(record.arrival)).then_some(None);
                for arrival in any_time.into_iter().chain([Some(milliseconds(record.arrival))]) {
                    let keys = [None, Some(record.stream)].map(|stream| (record.query, stream, arrival));
                    for place in keys.iter().filter_map(|key| places.get(key)).flatten() {
                        samples[*place].push(times(record));
                    }
                }
            }
        }
        Prediction {
            times: samples.iter().map(|runs| medians(runs)).collect(),
            conditions,
            fewest_queries,
            most_tasks,
        }
    }

    fn runs(&self, variant: &Variant, costs: &Costs) -> Vec<Run> {
        let variant = Variant { costs: costs.clone(), ..variant.clone() };
        replicate(&variant, 1..variant.replications.min(self.most_replications) + 1, self.on_simulated)
    }
}

/// Tez's time for a DAG includes making its splits.
fn times(record: &QueryRecord) -> Times {
    let part = |part: Part| record.parts[part as usize].as_secs();
    Times {
        latency: Some(record.latency().as_secs()),
        dag: Some(part(Part::Split) + part(Part::Run)),
        compile: Some(part(Part::Compile)),
    }
}
