//! From an exhaustion error to a fix: finds the join in a scenario, makes it fail there, and simulates each remedy.

use rayon::prelude::*;
use serde::Serialize;

use super::replicate;
use crate::analysis::joins::exhausts;
use crate::analysis::queries::QueryStats;
use crate::config::keys;
use crate::diagnosis::{Diagnosis, Field};
use crate::error::{Problem, Result, Warnings};
use crate::plan::dag::{EdgeKind, Join};
use crate::plan::outline::{Outline, OutlineEdge, OutlineOperator};
use crate::scenario::Variant;
use crate::statistics::ratio;

/// The message gives only the rows that had been loaded, so the table is grown by steps until it fails here too.
const STEP: f64 = 1.25;
const MOST_STEPS: usize = 40;

#[derive(Serialize)]
pub struct Rescue {
    pub query: String,
    pub join: String,
    pub table: String,
    pub estimated_rows: f64,
    /// The least that explains the error.
    pub rows: f64,
    pub unchanged: Fate,
    /// Best first.
    pub remedies: Vec<Trial>,
}

#[derive(Serialize)]
pub struct Trial {
    /// What to run or to set.
    pub apply: String,
    #[serde(flatten)]
    pub fate: Fate,
}

#[derive(Serialize)]
pub struct Fate {
    pub outcome: Survival,
    /// The monitor's limit over the query's largest hash table; none if it has no map join left.
    pub margin: Option<f64>,
    pub latency_s: Option<f64>,
    /// The mean of the other queries, and how many of them fail.
    pub others_latency_s: Option<f64>,
    pub others_failed: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Survival {
    Survives,
    SurvivesByRerun,
    Fails,
}

/// A join that broadcasts the message's input.
struct Suspect {
    query: usize,
    join: Join,
    scan: OutlineOperator,
    edge_rows: f64,
}

impl Rescue {
    /// `with` makes the variant with further `KEY=VALUE` overrides.
    pub fn find(error: &Diagnosis, with: impl Fn(&[String]) -> Result<Variant> + Sync) -> Result<Self> {
        let figures = &error.message.figures;
        let (Some(input), Some(loaded)) = (figures.input(), figures.count(Field::Entries)) else {
            return Err(
                Problem::new("the error does not name its input and its rows").help("give the whole message")
            );
        };
        let variant = with(&[])?;
        let Suspect { query, join, scan, edge_rows } = suspect(&variant, input)?;
        let (name, table) = (&variant.queries[query].name, scan.subject.unwrap_or_default());

        let sized = |rows: f64| {
            vec![
                format!("tables.{table}.rows={rows}"),
                format!("tables.{table}.estimated_rows={}", scan.estimated_rows.ceil()),
            ]
        };
        let least = scan.rows * (loaded as f64 / edge_rows.max(1.0)).max(1.0);
        let mut sizes =
            std::iter::successors(Some(least.ceil()), |rows| Some((rows * STEP).ceil())).take(MOST_STEPS);
        let fails_at = |rows: f64| {
            let variant = with(&sized(rows)).ok()?;
            let (plan, budget) = (
                outline(&variant, query, false)?,
                &variant.planner_of(variant.queries[query].session.as_ref()).budget,
            );
            let failed =
                plan.joins.into_iter().find(|other| other.label == join.label && exhausts(other, budget))?;
            Some((
                rows,
                failed.actual.as_f64() / budget.effective.as_f64(),
                failed.estimated.as_f64() / plan.budget.as_f64(),
                variant,
            ))
        };
        let (rows, excess, budget_share, failing) = sizes.find_map(fails_at).ok_or_else(|| {
            Problem::new(format!(
                "the join `{}` does not exhaust its memory under these settings, at any size",
                join.label
            ))
            .help("give the scenario, or with --set the settings, under which the query failed")
        })?;

        let settings = &failing.planner_of(failing.queries[query].session.as_ref()).settings;
        let own = |key: &keys::Info, value: String| {
            (
                format!("SET {}={value};", key.name),
                vec![format!("queries.{name}.config.{}={value}", key.name)],
            )
        };
        let threshold = settings.get(&keys::JOIN_THRESHOLD).as_f64() * budget_share.min(1.0) / STEP;
        let inflation = f64::from(settings.get(&keys::INFLATION_FACTOR)) * excess * STEP;
        let (executors, fewer) = (keys::EXECUTORS.info.name, (settings.get(&keys::EXECUTORS) / 2).max(1));
        let changes = [
            (
                format!("ANALYZE TABLE {table} COMPUTE STATISTICS;"),
                vec![format!("tables.{table}.estimated_rows={rows}")],
            ),
            own(&keys::JOIN_THRESHOLD.info, (threshold as u64).to_string()),
            own(&keys::AUTO_CONVERT_JOIN.info, "false".into()),
            own(&keys::INFLATION_FACTOR.info, format!("{inflation:.1}")),
            (format!("Restart the daemons with {executors}={fewer}"), vec![format!("{executors}={fewer}")]),
        ];
        let trial = |(apply, set): (String, Vec<String>)| {
            Some(Trial { apply, fate: Fate::of(&with(&[sized(rows), set].concat()).ok()?, query) })
        };
        let mut remedies: Vec<Trial> = changes.into_par_iter().filter_map(trial).collect();
        remedies.sort_by_key(|trial| trial.fate.rank());
        let unchanged = Fate::of(&failing, query);
        Ok(Self {
            query: name.clone(),
            join: join.label,
            table,
            estimated_rows: scan.estimated_rows,
            rows,
            unchanged,
            remedies,
        })
    }
}

fn outline(variant: &Variant, query: usize, as_recorded: bool) -> Option<Outline> {
    let planner = variant.planner_of(variant.queries[query].session.as_ref());
    planner.outline(variant.request(query, 1.0), as_recorded, &mut Warnings::default())
}

fn suspect(variant: &Variant, input: &str) -> Result<Suspect> {
    let in_query = |query: usize| {
        let plan = outline(variant, query, true)?;
        let edge =
            plan.edges.iter().find(|edge| edge.from == input && edge.kind == Some(EdgeKind::Broadcast))?;
        let scan = main_scan(&plan, input)?;
        let joins = plan.joins.iter().filter(|join| join.vertex == edge.to && join.algorithm.is_map_join());
        let hashes_it = |join: &&Join| {
            scan.subject.as_ref().is_some_and(|table| join.label.ends_with(&format!(" {table}")))
        };
        let join = joins.clone().find(hashes_it).or_else(|| joins.max_by_key(|join| join.actual))?;
        Some(Suspect { query, join: join.clone(), scan: scan.clone(), edge_rows: edge.rows })
    };
    let mut found: Vec<Suspect> = variant.largest_scales().into_keys().filter_map(in_query).collect();
    if found.len() > 1 {
        let names: Vec<&str> = found.iter().map(|one| variant.queries[one.query].name.as_str()).collect();
        return Err(Problem::new(format!(
            "several queries broadcast {input}: {}",
            crate::error::abridged(&names, 5)
        ))
        .help("give the plan or the profile of the one that failed"));
    }
    found.pop().ok_or_else(|| {
        Problem::new(format!("no map join here broadcasts {input}"))
            .help("give the plan of the query that failed")
    })
}

/// The scan that most of a vertex's rows come from.
fn main_scan<'a>(plan: &'a Outline, vertex: &str) -> Option<&'a OutlineOperator> {
    let own = plan.vertices.iter().find(|other| other.name == vertex)?;
    own.operators.iter().find(|operator| operator.name == "scan").or_else(|| {
        let sources = plan.edges.iter().filter(|edge| edge.to == vertex);
        let largest: &OutlineEdge = sources.max_by(|one, other| one.rows.total_cmp(&other.rows))?;
        main_scan(plan, &largest.from)
    })
}

impl Fate {
    fn of(variant: &Variant, query: usize) -> Self {
        let runs = replicate(variant, 1..variant.replications + 1, || ());
        let mut others = QueryStats::by_query(variant, &runs);
        let own = others.remove(query);
        let outcome = match (own.failed_count(), own.reruns) {
            (0, 0) => Survival::Survives,
            (0, _) => Survival::SurvivesByRerun,
            _ => Survival::Fails,
        };
        let limit = variant.planner_of(variant.queries[query].session.as_ref()).budget.effective;
        let joins = outline(variant, query, false).into_iter().flat_map(|plan| plan.joins);
        let largest = joins.filter(|join| join.bearable_error.is_some()).map(|join| join.actual).max();
        let served = |stats: &QueryStats| (stats.count - stats.failed_count()) as f64;
        let seconds =
            others.iter().filter_map(|stats| Some(stats.latency.as_ref()?.mean * served(stats))).sum();
        Self {
            outcome,
            margin: largest.and_then(|size| ratio(limit.as_f64(), size.as_f64())),
            latency_s: own.latency.map(|latency| latency.mean),
            others_latency_s: ratio(seconds, others.iter().map(served).sum()),
            others_failed: others.iter().map(QueryStats::failed_count).sum(),
        }
    }

    /// The table's size is only a floor, so a margin of under twice counts as thin.
    fn rank(&self) -> (Survival, u64, bool, u64) {
        let seconds = self.latency_s.unwrap_or(f64::INFINITY) + self.others_latency_s.unwrap_or(0.0);
        (self.outcome, self.others_failed, self.margin.is_some_and(|margin| margin < 2.0), seconds.to_bits())
    }
}
