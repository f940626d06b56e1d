//! The whole model, as `llapsim run`: reading the plans and drawing the charts are counted too.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::child::{self, Usage};
use crate::kernel::RandomKey;
use crate::units::rounded;
use crate::{Args, figure, kernels};

pub const SHIPPED: &str = "scenarios/hdinsight.yaml";
pub const SCALE: &str = "../shared/acceptance/scale.yaml";

const TRACED: &str = "
cluster: {workers: 4, worker: D14_v2}
tables:
  sales: {rows: 20e6, row_bytes: 44}
  stores: {rows: 1200, row_bytes: 80}
queries:
  - {name: total, scan: {table: sales, read: 0.2}, steps: [aggregate: {groups: 1}]}
  - {name: by_store, scan: {table: sales}, steps: [join: {table: stores}, aggregate: {groups: 1200}]}
workload: [{name: recorded, trace: trace.csv}]
replications: 1";

struct Run {
    usage: Usage,
    /// Over all variants.
    queries: f64,
    tasks: f64,
}

impl Run {
    fn new(scenario: impl AsRef<Path>, arguments: &[&str]) -> Self {
        Self::of_program(env!("CARGO_BIN_EXE_llapsim").as_ref(), scenario, arguments)
    }

    fn of_program(program: &Path, scenario: impl AsRef<Path>, arguments: &[&str]) -> Self {
        let folder = TempDir::new().unwrap();
        let mut command = Command::new(program);
        command.arg("run").arg(scenario.as_ref()).args(arguments).arg("--out").arg(folder.path());
        let usage = child::measure(&mut command);
        let mut summary = csv::Reader::from_path(folder.path().join("summary.csv")).unwrap();
        let rows: Vec<HashMap<String, String>> = summary.deserialize().map(Result::unwrap).collect();
        let total = |column: &str| rows.iter().map(|row| row[column].parse::<f64>().unwrap()).sum();
        Self { usage, queries: total("queries"), tasks: total("tasks") }
    }

    fn of_scale(hours: f64, changes: &[&str]) -> Self {
        let duration = format!("duration={hours}h");
        let changes = [&[duration.as_str()], changes].concat();
        let arguments: Vec<&str> = changes.iter().flat_map(|change| ["--set", change]).collect();
        Self::new(SCALE, &[&["--jobs", "1"], &arguments[..]].concat()).shown(&changes.join(" "))
    }

    fn shown(self, name: &str) -> Self {
        let Self { usage: Usage { cpu_secs, peak_megabytes, .. }, queries, tasks } = self;
        println!(
            "  {name}: {queries} queries, {tasks} tasks, {} CPU s, {:.0} tasks a CPU second, {peak_megabytes:.1} MB",
            rounded(cpu_secs),
            tasks / cpu_secs
        );
        self
    }

    fn task_secs(&self) -> f64 {
        self.usage.cpu_secs / self.tasks
    }
}

const EVENTS_A_TASK: &str = "simcore M/M/c events take the CPU time of one task";

pub fn shipped(args: &Args) {
    let [task_secs, event_secs] = child::least(args.rounds, || {
        [Run::new(SHIPPED, &["--jobs", "1"]).task_secs(), kernels::peer_event_secs()]
    });
    println!("  {SHIPPED}: {:.0} tasks a CPU second", task_secs.recip());
    println!("  {} {EVENTS_A_TASK}", rounded(task_secs / event_secs));
    if let Some(released) = &args.released {
        let [now, then] = child::least(args.rounds, || {
            let programs = [env!("CARGO_BIN_EXE_llapsim").as_ref(), released.as_path()];
            programs.map(|program| {
                Run::of_program(program, SHIPPED, &["--jobs", "1"]).shown("a run").usage.cpu_secs
            })
        });
        figure::at_most(0.5, now / then, "times the CPU of the released build");
    }
}

pub fn scale(args: &Args) {
    let [event_secs] = child::least(args.rounds, || [kernels::peer_event_secs()]);
    let run = Run::of_scale(args.hours, &[]);
    println!("  simcore: {:.0} M/M/c events a CPU second", event_secs.recip());
    figure::at_most(25.0, run.task_secs() / event_secs, EVENTS_A_TASK);
    figure::at_most(300.0, run.usage.peak_megabytes, "MB at the peak");
    let short = Run::of_scale(args.hours / 10.0, &[]).usage.peak_megabytes;
    figure::at_most(1.2, run.usage.peak_megabytes / short, "times the memory of a tenth of the duration");
}

pub fn hundred_workers(args: &Args) {
    against_a_tenth(args, 100, &[]);
}

pub fn thousand_workers(args: &Args) {
    against_a_tenth(args, 1000, &["queries.0.scale=0.999"]);
}

fn against_a_tenth(args: &Args, workers: u32, changes: &[&str]) {
    let task_secs = |workers| {
        Run::of_scale(args.hours / 48.0, &[changes, &[&format!("cluster.workers={workers}")]].concat())
            .task_secs()
    };
    let [few, many] = child::least(args.rounds, || [workers / 10, workers].map(task_secs));
    figure::at_most(1.5, many / few, "times the CPU a task of a tenth of the workers");
}

pub fn million_queries(_: &Args) {
    let folder = TempDir::new().unwrap();
    let mut trace = BufWriter::new(File::create(folder.path().join("trace.csv")).unwrap());
    let (mut random, mut arrival) = (RandomKey::new(1).stream(), 0.0);
    writeln!(trace, "arrival_s,query,user").unwrap();
    for _ in 0..1_000_000 {
        arrival += 2.5 * random.exponential();
        let query = ["total", "by_store"][random.below(2)];
        writeln!(trace, "{arrival:.3},{query},user{}", random.below(200)).unwrap();
    }
    trace.flush().unwrap();
    let scenario = folder.path().join("month.yaml");
    fs::write(&scenario, TRACED).unwrap();
    let run = Run::new(scenario, &["--jobs", "1"]).shown("a month's trace");
    figure::at_least(1e6, run.queries, "queries were simulated");
}

pub fn sweep(args: &Args) {
    let on = |jobs| Run::new(SHIPPED, &["--set", "sweep.cluster.workers=[4, 6, 8, 10]", "--jobs", jobs]);
    let [one, two] = child::least(args.rounds, || ["1", "2"].map(|jobs| on(jobs).usage.wall_secs));
    println!("  {SHIPPED} on four cluster sizes: {} s on one core, {} s on two", rounded(one), rounded(two));
    figure::at_least(1.8, one / two, "times as fast on two cores");
}

pub fn readme(args: &Args) {
    let [secs] = child::least(args.rounds, || [Run::new(SHIPPED, &[]).usage.wall_secs]);
    figure::at_most(2.0, secs, "s for the README's first example, charts included");
}
