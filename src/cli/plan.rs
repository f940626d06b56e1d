//! `llapsim plan`.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::assignment::Assignment;
use super::options::{Force, Format, suits};
use super::unprintable;
use crate::error::{Origin, Problem, Result, Warnings};
use crate::machine::{Store, StoreKind};
use crate::plan::profile::{PlanSource, Profile};
use crate::plan::{Catalog, Plan, Planner, Request, Stated, guesses, spec};
use crate::report::output;
use crate::report::plan::{self, Shown};
use crate::scenario::{Costs, Scale, conditions, planner_for};
use crate::text;

#[derive(clap::Args)]
pub struct Args {
    /// The output of EXPLAIN in any layout, a profile, or - for standard input
    file: PathBuf,
    /// Decide the joins again with a Hadoop key or a scenario field changed, such as hive_version=4.0 or tables.NAME.rows=5e8
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Multiply the rows of the largest table, and of any other with over 100 million
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0, allow_negative_numbers = true)]
    scale: f64,
    /// Show only this one of the file's plans, counted from 1
    #[arg(long, value_name = "N")]
    plan: Option<NonZeroUsize>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Also draw the DAG
    #[arg(long, value_name = "FILE.png")]
    picture: Option<PathBuf>,
    #[command(flatten)]
    force: Force,
}

/// A file's plans, and the server to show them for.
struct Subject {
    plans: Vec<Plan>,
    planner: Arc<Planner>,
    compiled_with: Option<Arc<Planner>>,
}

impl Subject {
    /// A profile is shown for the cluster that ran it.
    fn read(text: &str, file: &Origin, set: &[String], warnings: &mut Warnings) -> Result<Self> {
        if !Profile::is_one(text) {
            let planner = Arc::new(planner_for(set, warnings)?);
            return Ok(Self {
                plans: Plan::from_explain(text, file, warnings)?,
                planner,
                compiled_with: None,
            });
        }
        let profile = Profile::parse(text, file)?;
        if profile.plan_from == PlanSource::Counters {
            let cause = "this plan was rebuilt from counters, so Hive's estimates are unknown and the true rows stand in for them";
            warnings.add(
                Problem::new(cause)
                    .at(file)
                    .help("import the history again with the statement's EXPLAIN output"),
            );
        }
        let compiled_with =
            Some(conditions(&profile.ran_under, file, &[], &mut Warnings::default())?.planner);
        Ok(Self {
            plans: vec![profile.plan(file)],
            planner: conditions(&profile.ran_under, file, set, warnings)?.planner,
            compiled_with,
        })
    }
}

pub fn run(args: Args, out: &mut dyn Write, warnings: &mut Warnings) -> Result<()> {
    let scale = Scale::try_from(args.scale).map_err(|problem| problem.at(&Origin::new("--scale")))?.0;
    let file = text::origin(&args.file);
    let (sizes, set): (Vec<String>, Vec<_>) =
        args.set.iter().cloned().partition(|one| one.starts_with("tables."));
    let Subject { plans, planner, compiled_with } =
        Subject::read(&text::read(&args.file)?, &file, &set, warnings)?;
    let catalog = Catalog::new(
        &plans.iter().collect::<Vec<_>>(),
        &tables(&sizes)?,
        Costs::default().storage(Store::of(StoreKind::Adls).block),
        warnings,
    );

    let as_recorded = args.set.is_empty();
    let wanted =
        plans.iter().zip(1..).filter(|(_, number)| args.plan.is_none_or(|only| only.get() == *number));
    let (observed, stated) = (&BTreeSet::new(), &Stated::default());
    let shown = wanted.filter_map(|(plan, number)| {
        let request = Request {
            plan,
            catalog: &catalog,
            scale,
            compiled_with: compiled_with.as_deref(),
            observed,
            stated,
        };
        let title = match plans.len() {
            1 => file.to_string(),
            count => format!("{file}, plan {number} of {count}"),
        };
        let outline = planner.outline(request, as_recorded, warnings)?;
        if let Some(warning) =
            guesses::weightiest(&[guesses::Subject { name: &title, planner: &planner, request }])
        {
            warnings.add(warning);
        }
        Some(Shown { number, title, as_recorded, outline })
    });
    let shown: Vec<Shown> = shown.collect();

    let choose = |cause: &str| {
        Problem::new(format!("{cause}, and the file has {}", plans.len()))
            .help(format!("write --plan N, with N from 1 to {}", plans.len()))
            .at(&file)
    };
    match (&args.picture, &shown[..]) {
        (_, []) => return Err(choose("--plan asks for a later plan")),
        (Some(path), [only]) => draw(only, path, &args)?,
        (Some(_), _) => return Err(choose("a picture shows one plan")),
        (None, _) => {}
    }
    let text = match args.format {
        Format::Text => plan::text(&shown, &planner),
        Format::Json => plan::json(&shown),
    };
    out.write_all(text.as_bytes()).map_err(unprintable)
}

fn tables(arguments: &[String]) -> Result<BTreeMap<String, spec::Table>> {
    let mut tables = BTreeMap::<_, spec::Table>::new();
    for argument in arguments {
        let one = Assignment::parse(argument)?;
        let refusal = || {
            Problem::new("a plan takes only a table's rows")
                .at(&one.origin)
                .help("write tables.NAME.rows=5e8 or tables.NAME.estimated_rows=1e6")
        };
        let (name, field) =
            one.key.strip_prefix("tables.").and_then(|rest| rest.rsplit_once('.')).ok_or_else(refusal)?;
        let rows =
            Some(one.value.parse().ok().filter(|rows| (1.0..=1e18).contains(rows)).ok_or_else(refusal)?);
        let table = tables.entry(name.to_string()).or_default();
        match field {
            "rows" => table.rows = rows,
            "estimated_rows" => table.estimated_rows = rows,
            _ => return Err(refusal()),
        }
    }
    Ok(tables)
}

fn draw(plan: &Shown, path: &Path, args: &Args) -> Result<()> {
    let origin = text::origin(path);
    if !suits(path, "png") {
        return Err(Problem::new("pictures are PNG files").at(&origin).help("end the name with .png"));
    }
    let file = args.force.outputs([&args.file]).file(path, output::Format::Png)?;
    file.write(&plan::png(plan).map_err(|problem| problem.at(&origin))?)
}
