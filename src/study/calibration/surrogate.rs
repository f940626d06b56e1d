//! A formula that stands in for the simulation while costs are fitted. One run for each cost gives its terms.
//!
//! A time is a sum of parts, each in proportion to a cost. Where queries queue, the parts come to more than the whole,
//! and the time rises as that power of their sum.

use std::collections::BTreeMap;

use super::cases::Case;
use crate::scenario::observed::Times;

/// What each cost is multiplied by in its own run.
pub const PROBE: f64 = 0.5;
/// No costs take a time below this share of what it was.
const FLOOR: f64 = 0.02;
const TIMES: [fn(&Times) -> Option<f64>; 3] =
    [|times| times.latency, |times| times.dag, |times| times.compile];

pub struct Surrogate {
    /// For each query of each variant and each of `TIMES`, the share of it that each cost accounts for.
    shares: Vec<[Vec<f64>; 3]>,
    /// Each case's place in that list. The rows of a trace are pooled, as one row's queueing is mostly luck.
    query_of: Vec<usize>,
}

impl Surrogate {
    /// `probes` has each cost's predictions.
    pub fn new(cases: &[Case], unchanged: &[Times], probes: &[Vec<Times>]) -> Self {
        let mut by_query = BTreeMap::<_, Vec<usize>>::new();
        cases
            .iter()
            .zip(0..)
            .for_each(|(case, place)| by_query.entry((case.variant, case.query)).or_default().push(place));
        let (mut shares, mut query_of) = (Vec::new(), vec![0; cases.len()]);
        for places in by_query.values() {
            places.iter().for_each(|&place| query_of[place] = shares.len());
            shares.push(TIMES.map(|time| {
                let share = |probe: &Vec<Times>| {
                    let pairs =
                        places.iter().filter_map(|&place| time(&unchanged[place]).zip(time(&probe[place])));
                    let (before, after) =
                        pairs.fold((0.0, 0.0), |sums, pair| (sums.0 + pair.0, sums.1 + pair.1));
                    if before > 0.0 { (1.0 - after / before) / (1.0 - PROBE) } else { 0.0 }
                };
                probes.iter().map(share).collect()
            }));
        }
        Self { shares, query_of }
    }

    /// The times at these logarithms of the costs' factors, from those that were simulated at others.
    pub fn predict(&self, logs: &[f64], (known_logs, known): (&[f64], &[Times])) -> Vec<Times> {
        let change = |shares: &Vec<f64>| growth(shares, logs) / growth(shares, known_logs);
        let changes: Vec<[f64; 3]> = self.shares.iter().map(|shares| shares.each_ref().map(change)).collect();
        let changed = |(times, &query): (&Times, &usize)| {
            let [latency, dag, compile] =
                [0, 1, 2].map(|kind| Some(TIMES[kind](times)? * changes[query][kind]));
            Times { latency, dag, compile }
        };
        known.iter().zip(&self.query_of).map(changed).collect()
    }
}

fn growth(shares: &[f64], logs: &[f64]) -> f64 {
    let power = shares.iter().sum::<f64>().max(1.0);
    let added: f64 = shares.iter().zip(logs).map(|(share, log)| share / power * libm::expm1(*log)).sum();
    libm::pow((1.0 + added).max(FLOOR), power)
}
