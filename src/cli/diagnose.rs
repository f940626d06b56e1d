//! `llapsim diagnose`.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::options::Format;
use super::unprintable;
use crate::config::keys;
use crate::diagnosis::{Diagnosis, Failure, Field, Findings, Kind};
use crate::error::{Problem, Result, Warnings};
use crate::history::{input, read_texts};
use crate::plan::profile::Profile;
use crate::scenario::{Overrides, Scenario, guide_cluster};
use crate::study::rescue::Rescue;
use crate::{report, text};

#[derive(clap::Args)]
pub struct Args {
    /// A log of Hive, Tez, YARN or beeline, any other file or folder that `import` reads, or - for a paste on standard input
    log: PathBuf,
    /// The failed query's plan or profile, or a scenario that runs it, on which to simulate each remedy
    #[arg(value_name = "PLAN")]
    subject: Option<PathBuf>,
    /// Change a Hadoop key or a scenario field for that simulation, such as cluster.workers=12
    #[arg(long, value_name = "KEY=VALUE", requires = "subject")]
    set: Vec<String>,
    /// How to print the result
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

pub fn run(args: Args, out: &mut dyn Write, warnings: &mut Warnings) -> Result<()> {
    let (diagnoses, others) = read(&args.log)?;
    let simulated =
        args.subject.as_ref().map(|path| rescue(path, &args.set, &diagnoses, warnings)).transpose()?;
    let written = match args.format {
        Format::Text => report::diagnosis::text(&diagnoses, &others, simulated.as_ref()),
        Format::Json => report::diagnosis::json(&diagnoses, &others, simulated.as_ref()),
    };
    out.write_all(written.as_bytes()).map_err(unprintable)
}

fn read(log: &Path) -> Result<(Vec<Diagnosis>, Vec<Failure>)> {
    let mut findings = Findings::default();
    for path in input::files(&[log.into()])? {
        let name = log.is_dir().then(|| path.to_string_lossy());
        read_texts(&path, &mut |text| findings.read(text, name.as_deref()))
            .map_err(|error| text::unreadable(&error, &text::origin(&path)))?;
    }
    let Findings { has_text, has_binary_data, .. } = findings;
    let (diagnoses, others) = findings.into_lists();
    // Finding nothing in these would not mean that nothing went wrong.
    if diagnoses.is_empty() && others.is_empty() && !has_text {
        return Err(Problem::new(if has_binary_data { "is not text" } else { "is empty" })
            .at(&text::origin(log))
            .help("give the log as text or gzip; unpack any other archive first"));
    }
    Ok((diagnoses, others))
}

fn rescue(path: &Path, set: &[String], errors: &[Diagnosis], warnings: &mut Warnings) -> Result<Rescue> {
    let (file, written) = (text::origin(path), text::read(path)?);
    let error = errors.iter().find(|error| error.message.kind == Kind::MemoryMonitor).ok_or_else(|| {
        Problem::new(
            "remedies are simulated only for an error of LLAP's memory monitor, and the log has none",
        )
        .help("give the log alone")
    })?;
    let alone = |mut sections: serde_json::Value, kind: &str| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        sections["queries"] = json!([{"name": "query", kind: name}]);
        sections["workload"] = json!([{"name": "once", "sequence": ["query"]}]);
        sections.to_string()
    };
    let scenario = if Profile::is_one(&written) {
        alone(Profile::parse(&written, &file)?.ran_under, "profile")
    } else if Scenario::is_one(&written) {
        written
    } else {
        if !set.iter().any(|change| change.starts_with("cluster")) {
            let assumed =
                "the plan is simulated on four D14_v2 workers, with the settings that the error prints";
            warnings.add(
                Problem::new(assumed).help("for your own cluster, add --set cluster.workers=N and so on"),
            );
        }
        alone(as_printed(error), "explain")
    };
    let load = |more: &[String], warnings: &mut Warnings| {
        let mut scenario =
            Scenario::parse(&scenario, path, &Overrides { set: [set, more].concat(), seed: None }, warnings)?;
        let variant = scenario.variants.swap_remove(scenario.baseline);
        variant.check_start().map(|()| variant)
    };
    load(&[], warnings)?;
    Rescue::find(error, |more| load(more, &mut Warnings::default())).map_err(|problem| problem.at(&file))
}

fn as_printed(error: &Diagnosis) -> serde_json::Value {
    let mut sections = guide_cluster();
    for (field, key) in [
        (Field::JoinThreshold, &keys::JOIN_THRESHOLD.info),
        (Field::Executors, &keys::EXECUTORS.info),
        (Field::Inflation, &keys::INFLATION_FACTOR.info),
        (Field::Factor, &keys::OVERSUBSCRIBE_FACTOR.info),
        (Field::Lenders, &keys::OVERSUBSCRIBE_EXECUTORS.info),
    ] {
        if let Some(value) = error.message.figures.0.get(&field) {
            sections["config"][key.name] = json!(value);
        }
    }
    sections
}
