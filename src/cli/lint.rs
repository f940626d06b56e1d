//! `llapsim lint`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::assignment::{self, Assignment};
use super::options::Format;
use super::unprintable;
use crate::config::files::{self, Configuration, Source};
use crate::config::{Settings, checked, is_hadoop_key};
use crate::error::{Problem, Result, Warnings};
use crate::machine::Machine;
use crate::report::lint::{self as report, Linted};
use crate::scenario::{Overrides, Scenario, Variant};
use crate::sizing::lint::{self, Facts, StatedCluster};
use crate::text;
use crate::yarn::Site;

const FOUND_ERRORS: u8 = 1;
const MAX_PARALLELISM: u32 = 10_000;
const FACTS: [&str; 7] = [
    "hive_version",
    "cluster.workers",
    "cluster.worker",
    "cluster.worker.vcpus",
    "cluster.worker.memory",
    "cluster.worker.ssd",
    "query_parallelism",
];

#[derive(clap::Args)]
pub struct Args {
    /// A scenario, or configuration files and folders in any supported format; - is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Change a Hadoop key, or give what files do not say: hive_version, cluster.workers, cluster.worker (or its
    /// .vcpus, .memory and .ssd), query_parallelism
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Exit with 1 on a warning too
    #[arg(long)]
    deny_warnings: bool,
}

pub fn run(args: Args, out: &mut dyn Write, warnings: &mut Warnings) -> Result<ExitCode> {
    let mut sources = Vec::new();
    for path in &args.files {
        if path.is_dir() {
            sources.push(files::read(path, warnings)?);
            continue;
        }
        // A scenario may be far larger than a configuration file, as it can embed its traces.
        let is_yaml = path.extension().is_some_and(|extension| extension == "yaml" || extension == "yml");
        let text = if is_yaml { text::read(path)? } else { files::read_text(path)? };
        if !text.trim_start().starts_with('<') && Scenario::is_one(&text) {
            return lint_scenario(&args, &text, path, out, warnings);
        }
        sources.push(files::parse(&text, &text::origin(path), Some(path), warnings)?);
    }
    let (settings, cluster) = combined(&sources, &args.set, warnings)?;
    let report = lint::check(&Facts::of_files(&settings, cluster));
    print(&[Linted { variant: None, settings: &settings, report }], &args, out)
}

fn lint_scenario(
    args: &Args,
    text: &str,
    path: &Path,
    out: &mut dyn Write,
    warnings: &mut Warnings,
) -> Result<ExitCode> {
    if args.files.len() > 1 {
        return Err(Problem::new("a scenario is checked alone")
            .at(&text::origin(path))
            .help("list the other files under its `config_files`, or check them in another command"));
    }
    let overrides = Overrides { set: args.set.clone(), ..Overrides::default() };
    let scenario = Scenario::parse(text, path, &overrides, warnings)?;
    print(&scenario.variants.iter().map(lint_variant).collect::<Vec<_>>(), args, out)
}

fn lint_variant(variant: &Variant) -> Linted<'_> {
    Linted { variant: Some(&variant.name), settings: variant.settings(), report: variant.lint() }
}

fn combined(
    sources: &[Source],
    arguments: &[String],
    warnings: &mut Warnings,
) -> Result<(Settings, StatedCluster)> {
    let mut merged = Configuration::merge(&sources.iter().collect::<Vec<_>>(), warnings);
    let mut cluster = StatedCluster::default();
    for argument in arguments {
        let one = Assignment::parse(argument)?;
        let placed = |problem: Problem| problem.at(&one.origin);
        match one.key {
            "hive_version" => merged.version = Some(one.version()?),
            "cluster.workers" => cluster.workers = Some(one.count(Site::MAX_WORKERS)?),
            "cluster.worker" | "cluster.worker.type" => {
                let machine =
                    Machine::named_or(one.value, "set cluster.worker.vcpus and cluster.worker.memory")
                        .map_err(placed)?;
                cluster.vcpus.get_or_insert(machine.vcpus);
                cluster.memory.get_or_insert(machine.memory);
                cluster.ssd.get_or_insert(machine.ssd);
            }
            "cluster.worker.vcpus" => cluster.vcpus = Some(one.count(Machine::MAX_VCPUS)?),
            "cluster.worker.memory" => cluster.memory = Some(assignment::memory(one.value).map_err(placed)?),
            "cluster.worker.ssd" => cluster.ssd = Some(one.value.parse().map_err(placed)?),
            "query_parallelism" => cluster.query_parallelism = Some(one.count(MAX_PARALLELISM)?),
            key if checked::find_any(key).is_some() => merged.set(key, one.value, &one.origin)?,
            // This warns that the key is not read, or refuses it as a misspelling.
            key if is_hadoop_key(key) => {
                Settings::new(Default::default()).set(key, one.value, &one.origin, warnings)?
            }
            _ => return Err(one.unknown(&FACTS)),
        }
    }
    Ok((Settings::from_sound_parts(merged.version.unwrap_or_default(), merged), cluster))
}

fn print(all: &[Linted], args: &Args, out: &mut dyn Write) -> Result<ExitCode> {
    let text = match args.format {
        Format::Text => report::text(all),
        Format::Json => report::json(all),
    };
    out.write_all(text.as_bytes()).map_err(unprintable)?;
    Ok(
        if all
            .iter()
            .any(|one| one.report.has_errors() || (args.deny_warnings && one.report.has_open_findings()))
        {
            ExitCode::from(FOUND_ERRORS)
        } else {
            ExitCode::SUCCESS
        },
    )
}
