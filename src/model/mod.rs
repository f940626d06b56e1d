//! The simulated cluster.
//!
//! `clients`, `hs2`, `tez`, `worker`, `store` and `fleet` each own a part of its state. An owner takes an input and answers
//! with actions, and names no other owner. `world` routes the actions, and `listeners` only hear them. The other
//! modules hold the values that pass between owners.

mod clients;
#[cfg(test)]
mod fixtures;
mod fleet;
mod hs2;
mod ids;
mod listeners;
mod memo;
mod messages;
mod program;
pub mod records;
mod registry;
mod store;
#[cfg(test)]
mod tests;
mod tez;
pub mod trace;
mod worker;
mod world;

use crate::error::Warnings;
use crate::scenario::Variant;
use crate::units::SimTime;
pub use program::Bound;
use program::{Parts, Program};
use records::Run;
use world::World;

/// Runs replications of a variant that can start, on any threads. They share its compiled plans and its splits;
/// the borrow keeps the variant from changing under those.
pub struct Simulator<'a> {
    variant: &'a Variant,
    plans: hs2::KnownPlans,
    splits: tez::KnownSplits,
}

impl<'a> Simulator<'a> {
    pub fn new(variant: &'a Variant) -> Self {
        Self { variant, plans: hs2::KnownPlans::new(), splits: tez::KnownSplits::new() }
    }

    /// Replications count from 1. The same input gives the same records, whatever has run before.
    pub fn run(&self, replication: u32) -> Run {
        self.run_unless(replication, &|_| false).expect("nothing stops this run")
    }

    /// The same, unless `should_stop` says so of the unfinished records: then it gives the time that was reached.
    pub fn run_unless(&self, replication: u32, should_stop: &dyn Fn(&Run) -> bool) -> Result<Run, SimTime> {
        World::new(self, replication, None).run(should_stop).inspect(reject_bug_in_tests)
    }
}

/// For each of these queries as its stream sends it, what no run of its first plan can beat unless a fault speeds it up.
pub fn bounds(variant: &Variant, queries: impl Iterator<Item = (usize, usize)>) -> Vec<Bound> {
    let usual = Parts::usual(variant);
    let bound = |(stream, query): (usize, usize)| {
        let session = variant.session(stream, query);
        let (planner, observed) = (variant.planner_of(session), &Default::default());
        let dag =
            variant.compile_with(planner, query, 1.0, &variant.catalog, observed, &mut Warnings::default());
        Program::new(dag, variant, &variant.queries[query], session, usual).bound(variant)
    };
    queries.map(bound).collect()
}

/// Runs one replication alone.
#[cfg(test)]
pub fn simulate(variant: &Variant, replication: u32) -> Run {
    Simulator::new(variant).run(replication)
}

/// The same run, with every span in it.
pub fn simulate_traced(variant: &Variant, replication: u32) -> (Run, trace::Trace) {
    let mut trace = trace::Trace::default();
    let run = World::new(&Simulator::new(variant), replication, Some(&mut trace)).run(&|_| false);
    (run.inspect(reject_bug_in_tests).expect("nothing stops this run"), trace)
}

/// A user gets a run that was stuck as failed queries. Any test that meets one fails.
fn reject_bug_in_tests(run: &Run) {
    let bug = run.failures.last().filter(|failure| failure.kind == records::FailureKind::SimulatorBug);
    assert!(!cfg!(test) || bug.is_none(), "{bug:?}");
}
