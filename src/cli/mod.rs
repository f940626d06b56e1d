//! Arguments, progress and exit codes.

mod assignment;
mod calibrate;
mod check;
mod compare;
mod completions;
mod diagnose;
mod explain;
mod forecast;
mod import;
mod init;
mod lint;
mod merge;
mod messages;
mod optimize;
mod options;
mod plan;
mod progress;
mod run;
mod schema;
mod size;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;
use clap::error::{ContextKind, ContextValue};

use crate::error::{Problem, Result, Warnings, unless_assignment};

const BAD_INPUT: u8 = 2;

/// Simulates Apache Hive LLAP clusters: latency, GC pressure, map joins and their failures.
#[derive(Parser)]
#[command(name = "llapsim", version)]
enum Command {
    /// Simulate every variant of a scenario and write the result folder
    Run(run::Args),
    /// Join the shards of a run into one result folder
    Merge(merge::Args),
    /// Show where a variant's time goes, and find the one change that helps most
    Explain(explain::Args),
    /// Fail if lint objects, a target is missed, or a result is worse than a baseline
    Check(check::Args),
    /// Find the cheapest configuration that meets the targets
    Optimize(optimize::Args),
    /// Find when growth outruns today's cluster, and the cheapest cluster for each month
    Forecast(forecast::Args),
    /// List the settings in which two configurations or versions differ, and what each does
    Compare(compare::Args),
    /// Fit the model costs to a real cluster's runs, and report the error on runs left out
    Calibrate(calibrate::Args),
    /// Show an EXPLAIN file's DAG and why each join gets its algorithm
    Plan(plan::Args),
    /// Derive a configuration for a cluster and show the arithmetic
    Size(size::Args),
    /// Check a scenario or configuration files: will it start, and what is at risk
    Lint(lint::Args),
    /// Explain the failures in a log, and simulate the remedies for a map join
    Diagnose(diagnose::Args),
    /// Turn a real cluster's logs into a scenario, a trace and observed times
    Import(import::Args),
    /// Write a starter scenario, or one of the shipped studies
    Init(init::Args),
    /// Print the JSON Schema of a scenario file, for editors
    Schema(schema::Args),
    /// Print a completion script for a shell
    Completions(completions::Args),
}

/// Runs the `llapsim` command with the process's arguments.
pub fn main() -> ExitCode {
    let mut warnings = Warnings::default();
    // Results are held back so that they follow the warnings, and commands never meet a closed pipe.
    let mut out = Vec::new();
    let done = |()| ExitCode::SUCCESS;
    let outcome = match Command::try_parse().unwrap_or_else(|error| refuse(error)) {
        Command::Run(args) => run::run(args, &mut out, &mut warnings).map(done),
        Command::Merge(args) => merge::run(args, &mut out, &mut warnings).map(done),
        Command::Explain(args) => explain::run(args, &mut out, &mut warnings).map(done),
        Command::Check(args) => check::run(args, &mut out, &mut warnings),
        Command::Optimize(args) => optimize::run(args, &mut out, &mut warnings),
        Command::Forecast(args) => forecast::run(args, &mut out, &mut warnings).map(done),
        Command::Compare(args) => compare::run(args, &mut out, &mut warnings).map(done),
        Command::Calibrate(args) => calibrate::run(args, &mut out, &mut warnings).map(done),
        Command::Plan(args) => plan::run(args, &mut out, &mut warnings).map(done),
        Command::Size(args) => size::run(args, &mut out, &mut warnings).map(done),
        Command::Lint(args) => lint::run(args, &mut out, &mut warnings),
        Command::Diagnose(args) => diagnose::run(args, &mut out, &mut warnings).map(done),
        Command::Import(args) => import::run(args, &mut out, &mut warnings).map(done),
        Command::Init(args) => init::run(args, &mut out, &mut warnings).map(done),
        Command::Schema(args) => schema::run(args, &mut out, &mut warnings).map(done),
        Command::Completions(args) => completions::run(args, &mut out, &mut warnings).map(done),
    };
    messages::warn(&warnings);
    match outcome.and_then(|code| print(&out).map(|()| code)) {
        Ok(code) => code,
        Err(problem) => {
            messages::error(&problem);
            ExitCode::from(BAD_INPUT)
        }
    }
}

/// For tests of the layers below that need profiles.
#[cfg(test)]
pub fn import_into(folder: &std::path::Path, inputs: &[String]) {
    let words = ["llapsim", "import", "--out", folder.to_str().unwrap()]
        .into_iter()
        .chain(inputs.iter().map(String::as_str));
    let Ok(Command::Import(args)) = Command::try_parse_from(words) else {
        panic!("{inputs:?} are not arguments")
    };
    import::run(args, &mut Vec::new(), &mut Warnings::default()).unwrap();
}

fn refuse(error: clap::Error) -> ! {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    if error.use_stderr() && arguments.first().is_some_and(|command| command == "check") {
        check::refuse_arguments(&arguments);
    }
    without_values(error).exit()
}

/// A KEY=VALUE that lacks its --set may hold a password.
fn without_values(mut error: clap::Error) -> clap::Error {
    for kind in [ContextKind::InvalidArg, ContextKind::InvalidValue, ContextKind::InvalidSubcommand] {
        if let Some(ContextValue::String(argument)) = error.get(kind) {
            error.insert(kind, ContextValue::String(unless_assignment(argument)));
        }
    }
    error
}

fn print(results: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(results).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(unprintable(error)),
        _ => Ok(()),
    }
}

fn unprintable(error: io::Error) -> Problem {
    Problem::new(format!("standard output cannot be written: {error}"))
}
