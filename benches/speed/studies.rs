//! The commands that simulate many times, in plain runs of their scenario, and `diagnose` on a large log.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::child::{self, Usage};
use crate::model::SHIPPED;
use crate::units::rounded;
use crate::{Args, figure};

const CAPACITY: &str = "scenarios/capacity.yaml";

fn llapsim(words: &[&str], set: &[&str], out: &Path) -> Usage {
    let mut command = Command::new(env!("CARGO_BIN_EXE_llapsim"));
    command.args(words).args(["--jobs", "1", "--out"]).arg(out);
    child::measure(command.args(set.iter().map(|change| format!("--set={change}"))))
}

/// A plain run is today's cluster in month 0, with its replications and no targets to look into.
pub fn capacity(args: &Args) {
    let folder = TempDir::new().unwrap();
    let plain = ["variants.scheduled=null", "expect=null", "search=null"];
    let [run] = child::least(args.rounds, || {
        [llapsim(&["run", CAPACITY], &plain, &folder.path().join("run")).cpu_secs]
    });
    let forecast =
        llapsim(&["forecast", CAPACITY, "--months", "18"], &[], &folder.path().join("forecast")).cpu_secs;
    println!("  a run takes {} CPU s, and the forecast {}", rounded(run), rounded(forecast));
    figure::at_most(30.0, forecast / run, "runs' CPU for the forecast and its search");
}

/// The observed runs are simulated with other costs.
pub fn calibrate(args: &Args) {
    let (folder, plain) = (TempDir::new().unwrap(), ["variants=null", "replications=1", "duration=3h"]);
    let place = |name: &str| folder.path().join(name);
    let [run] = child::least(args.rounds, || [llapsim(&["run", SHIPPED], &plain, &place("run")).cpu_secs]);
    let other = "costs={submit: 400ms, compile: 300ms, task: 20ms, decode_byte: 2ns, aggregate_row: 30ns}";
    llapsim(&["run", SHIPPED], &[&plain[..], &[other]].concat(), &place("real"));
    let observed = place("real/queries.csv");
    let fit =
        llapsim(&["calibrate", SHIPPED, "--observed", observed.to_str().unwrap()], &plain, &place("fit"));
    let costs = fs::read_to_string(place("fit/costs.yaml")).unwrap();
    println!("{}", costs.lines().find(|line| line.contains("median_error")).unwrap());
    figure::at_most(30.0, fit.cpu_secs / run, "runs' CPU for a calibration");
}

pub fn diagnose(_: &Args) {
    let folder = TempDir::new().unwrap();
    let (path, line) =
        (folder.path().join("daemon.log"), "INFO [executor] impl.TaskRunnerCallable: completed fragment");
    let mut log = BufWriter::new(File::create(&path).unwrap());
    (0..3_000_000).try_for_each(|number| writeln!(log, "2027-01-04T08:00 {line} {number}")).unwrap();
    writeln!(log, "java.lang.OutOfMemoryError: Java heap space").and_then(|()| log.flush()).unwrap();
    let usage = child::measure(Command::new(env!("CARGO_BIN_EXE_llapsim")).arg("diagnose").arg(&path));
    assert!(usage.output.contains("At line 3000001"), "{}", usage.output);
    println!("  {} MB of log in {} CPU s", path.metadata().unwrap().len() >> 20, rounded(usage.cpu_secs));
    figure::at_most(80.0, usage.peak_megabytes, "MB at the peak");
}
