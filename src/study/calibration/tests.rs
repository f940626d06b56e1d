use std::sync::atomic::{AtomicUsize, Ordering};

use super::*;
use crate::error::Origin;
use crate::model::records::Part;
use crate::model::simulate;
use crate::scenario::costs::ADJUSTABLE;
use crate::scenario::{Overrides, observed};

fn shipped(set: &[&str]) -> Scenario {
    let set = ["variants=null", "replications=1", "duration=25m", "warmup=2m"]
        .iter()
        .chain(set)
        .map(ToString::to_string);
    let overrides = Overrides { set: set.collect(), seed: None };
    Scenario::load("scenarios/hdinsight.yaml".as_ref(), &overrides, &mut Warnings::default()).unwrap()
}

/// The real cluster is this one with other costs, so the right fit has no error but for luck.
#[test]
fn a_large_scenario_is_fitted_in_thirty_simulations() {
    let real = &shipped(&["costs={submit: 400ms, compile: 300ms, task: 20ms, decode_byte: 2ns, aggregate_row: 30ns, hash_table_factor: 1.2}"]).variants[0];
    let (run, mut table) = (simulate(real, 1), "query,latency_s,compile_s\n".to_string());
    assert!(run.totals.tasks >= MANY_TASKS);
    for query in run.queries.iter().filter(|query| query.arrival.0 >= real.warmup.0) {
        let (name, compile) = (&real.queries[query.query].name, query.parts[Part::Compile as usize]);
        table += &format!("{name},{},{}\n", query.latency().as_secs(), compile.as_secs());
    }
    let (scenario, simulations) = (shipped(&[]), AtomicUsize::new(0));
    let runs = observed::parse(&table, &Origin::new("observed.csv"), &scenario, 0).unwrap();
    let count = &|| _ = simulations.fetch_add(1, Ordering::Relaxed);
    let found = Calibrated::run(&scenario, &runs, ADJUSTABLE, count, &mut Warnings::default()).unwrap();
    let [before, after] = [&found.before, &found.after]
        .map(|times| Errors::of(&found.cases, times, Split::HeldOut).unwrap().median);
    println!("held out: {before:.3} off before, {after:.3} after, in {simulations:?} simulations");
    assert!(simulations.into_inner() <= 30 && after < 0.15 && before > 0.5);
}
