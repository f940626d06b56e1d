//! What a history shows before any what-if.

use std::collections::{BTreeMap, BTreeSet};

use crate::error::Warnings;
use crate::history::Import;
use crate::plan::Correction;
use crate::plan::dag::{Dag, Tasks};
use crate::plan::outline::OutlineOperator;
use crate::plan::profile::PlanSource;
use crate::scenario::Variant;
use crate::units::Bytes;

/// An estimate is not called wrong within this factor, or if both it and the count are below these rows.
const FAIR_ESTIMATE: f64 = 2.0;
const FEW_ROWS: f64 = 1000.0;

/// Each list has its weightiest entry first.
#[derive(Debug, Default)]
pub struct Findings {
    pub statements: Vec<Statement>,
    pub estimates: Vec<Estimate>,
    pub joins: Vec<MapJoin>,
}

#[derive(Debug)]
pub struct Statement {
    pub name: String,
    pub runs: usize,
    /// Its seconds on executors, and their share of all.
    pub work: f64,
    pub share: f64,
}

/// The worst of a statement's.
#[derive(Debug)]
pub struct Estimate {
    pub query: String,
    pub operator: String,
    pub estimated_rows: f64,
    pub rows: f64,
}

#[derive(Debug)]
pub struct MapJoin {
    pub query: String,
    pub join: String,
    pub table: Bytes,
    pub threshold: Bytes,
    /// The growth at which the monitor fails it, if its statistics stay as they are.
    pub fails_at: f64,
    /// The growth at which Hive plans a shuffle instead, if they are kept up. None if they are not known.
    pub shuffles_at: Option<f64>,
}

impl Estimate {
    pub fn factor(&self) -> f64 {
        let (estimated, rows) = (self.estimated_rows.max(1.0), self.rows.max(1.0));
        (estimated / rows).max(rows / estimated)
    }
}

/// `today` is the imported scenario's first variant.
pub fn find(today: &Variant, import: &Import) -> Findings {
    let mut findings = Findings { statements: statements(import), ..Findings::default() };
    for (index, query) in today.queries.iter().enumerate() {
        let Some(recorded) = &query.recorded else { continue };
        let has_estimates = recorded.profile.plan_from != PlanSource::Counters;
        let (planner, observed) = (today.planner_of(query.session.as_ref()), &BTreeSet::new());
        let dag = today.compile(index, 1.0, &today.catalog, observed, &mut Warnings::default());
        for join in dag.joins.iter().filter(|join| join.bearable_error.is_some()) {
            let (threshold, budget) = (planner.budget.effective, planner.budget.compile);
            findings.joins.extend(bearable_growth(&dag, &join.vertex, join.actual, threshold).map(
                |fails_at| MapJoin {
                    query: query.name.clone(),
                    join: join.label.clone(),
                    table: join.actual,
                    threshold,
                    fails_at,
                    shuffles_at: has_estimates.then(|| budget.as_f64() / join.estimated.as_f64().max(1.0)),
                },
            ));
        }
        let request = today.request(index, 1.0);
        let outline = planner.outline(request, true, &mut Warnings::default()).filter(|_| has_estimates);
        let estimates = outline.iter().flat_map(|outline| &outline.vertices).flat_map(|vertex| {
            let table =
                dag.vertices.iter().find(|own| own.name == vertex.name).and_then(|own| match &own.tasks {
                    Tasks::Splits(scan) => Some(scan.table.as_str()),
                    _ => None,
                });
            vertex.operators.iter().filter(is_estimated).map(move |operator| Estimate {
                query: query.name.clone(),
                operator: format!(
                    "{} {} in {}",
                    operator.name,
                    operator.subject.as_deref().or(table).unwrap_or("of rows"),
                    vertex.name
                ),
                estimated_rows: operator.estimated_rows,
                rows: operator.rows,
            })
        });
        let wrong = estimates
            .filter(|one| one.factor() > FAIR_ESTIMATE && one.rows.max(one.estimated_rows) >= FEW_ROWS);
        findings.estimates.extend(wrong.min_by(|a, b| b.factor().total_cmp(&a.factor())));
    }
    findings.estimates.sort_by(|a, b| b.factor().total_cmp(&a.factor()));
    findings.joins.sort_by(|a, b| a.fails_at.total_cmp(&b.fails_at));
    findings
}

/// Hive's figure for a partial aggregate or a limit is not an estimate of its rows.
fn is_estimated(operator: &&OutlineOperator) -> bool {
    operator.correction == Some(Correction::Counted)
        && matches!(operator.name, "scan" | "filter" | "join" | "aggregate")
}

/// A table grows in steps, as its arrays double.
fn bearable_growth(dag: &Dag, vertex: &str, size: Bytes, threshold: Bytes) -> Option<f64> {
    let mut tables =
        dag.edges.iter().filter(|edge| dag.vertices[edge.to].name == vertex).filter_map(|edge| edge.table);
    let table = tables.find(|table| table.estimate_at(table.rows()) == size)?;
    Some(table.rows_within(threshold) / table.rows().max(1) as f64)
}

fn statements(import: &Import) -> Vec<Statement> {
    let mut totals = BTreeMap::<&str, (usize, f64)>::new();
    for run in &import.runs {
        let total = totals.entry(&import.queries[run.query].statement).or_default();
        *total = (total.0 + 1, total.1 + run.work);
    }
    let all = totals.values().map(|(_, work)| work).sum::<f64>().max(f64::MIN_POSITIVE);
    let statement = |(name, (runs, work)): (&str, (usize, f64))| Statement {
        name: name.into(),
        runs,
        work,
        share: work / all,
    };
    let mut statements: Vec<Statement> = totals.into_iter().map(statement).collect();
    statements.sort_by(|a, b| b.work.total_cmp(&a.work));
    statements
}
