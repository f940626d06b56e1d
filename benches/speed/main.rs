//! `cargo bench`: the kernel beside simcore, the whole model, and how its cost grows. See docs/performance.md.

mod child;
mod figure;
mod import;
mod kernels;
mod model;
mod studies;
mod workloads;

// The kernel is private to the crate, so it is compiled again here, with the modules that it uses.
#[allow(dead_code)]
#[path = "../../src/error.rs"]
mod error;
#[allow(dead_code, unused_imports)]
#[path = "../../src/kernel/mod.rs"]
mod kernel;
#[allow(dead_code, unused_imports)]
#[path = "../../src/units/mod.rs"]
mod units;

use std::path::{Path, PathBuf};

use clap::Parser;

#[derive(Parser)]
struct Args {
    /// Run only the parts whose names contain one of these
    filters: Vec<String>,
    /// Runs of each short measurement, of which the fastest counts
    #[arg(long, default_value_t = 2, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// The duration of scale.yaml; fewer hours give a quick look
    #[arg(long, default_value_t = 8.0)]
    hours: f64,
    /// A build of commit 08a25b2, to compare this one with
    #[arg(long, value_name = "PROGRAM")]
    released: Option<PathBuf>,
    /// The queries in the history that is imported; a busy week has 200000
    #[arg(long, default_value_t = 20_000)]
    queries: usize,
    /// Run one workload on one kernel, as a child of the benchmark
    #[arg(long, hide = true, num_args = 2)]
    child: Option<Vec<String>>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

/// A name, the file that must exist, and the measurement.
type Part = (&'static str, Option<&'static str>, fn(&Args));

const PARTS: [Part; 12] = [
    ("kernel", None, kernels::compare),
    ("model-shipped", None, model::shipped),
    ("model-scale", Some(model::SCALE), model::scale),
    ("growth-100-workers", Some(model::SCALE), model::hundred_workers),
    ("growth-1000-workers", Some(model::SCALE), model::thousand_workers),
    ("capacity", None, studies::capacity),
    ("calibrate", None, studies::calibrate),
    ("diagnose", None, studies::diagnose),
    ("trace", None, model::million_queries),
    ("import", Some(import::HISTORY), import::long_history),
    ("sweep", None, model::sweep),
    ("readme", None, model::readme),
];

fn main() {
    let args = Args::parse();
    if let Some([kernel, workload]) = args.child.as_deref() {
        return kernels::run_as_child(kernel, workload);
    }
    let is_wanted =
        |name: &str| args.filters.is_empty() || args.filters.iter().any(|part| name.contains(part));
    let wanted: Vec<Part> = PARTS.into_iter().filter(|(name, ..)| is_wanted(name)).collect();
    if wanted.is_empty() {
        eprintln!("No part has such a name. They are {}.", PARTS.map(|(name, ..)| name).join(", "));
    }
    for (name, input, measure) in wanted {
        println!("\n{name}");
        match input.filter(|input| !Path::new(input).exists()) {
            Some(input) => println!("  skipped: {input} is absent"),
            None => measure(&args),
        }
    }
}
