//! Which of the sizes that plans leave to a guess move a workload most.

use std::collections::BTreeMap;

use super::compile::Compilation;
use super::restated::USUAL_DAYS;
use super::{Body, Correction, Planner, Request};
use crate::error::Problem;

const NAMED: usize = 3;
/// A guess that moves the rows by less is not worth looking up.
const LEAST_EFFECT: f64 = 0.05;
/// Groups that are below this share of their query's rows are not tried.
const FEW_GROUPS: f64 = 0.001;

pub struct Subject<'a> {
    pub name: &'a str,
    pub planner: &'a Planner,
    pub request: Request<'a>,
}

/// Halves each guess in turn, and names those that change the rows of all the queries' operators most.
pub fn weightiest(queries: &[Subject]) -> Option<Problem> {
    let mut changes = BTreeMap::<String, f64>::new();
    for (guess, rows) in queries.iter().flat_map(Subject::changes) {
        *changes.entry(guess).or_default() += rows;
    }
    changes.first_key_value()?;
    let total: f64 = queries.iter().map(|query| query.rows(query.request)).sum();
    let mut effects: Vec<_> = changes.into_iter().map(|(guess, rows)| (guess, rows / total)).collect();
    effects.retain(|(_, effect)| effect.abs() >= LEAST_EFFECT);
    effects.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
    let named: Vec<String> = effects
        .iter()
        .take(NAMED)
        .map(|(guess, effect)| format!("{guess} ({:+.0}%)", 100.0 * effect))
        .collect();
    let cause = "the guesses that matter most, with the change in the rows handled if each were halved";
    (!named.is_empty()).then(|| {
        Problem::new(format!("{cause}: {}", named.join(", ")))
            .help("in a scenario, give the true values as a table's `days` and a query's `groups`")
    })
}

impl Subject<'_> {
    fn true_rows(&self, request: Request) -> Vec<f64> {
        let Body::Operators(graph, flow) = &request.plan.0 else { return Vec::new() };
        let restated = request.restate(graph, flow);
        let compilation = Compilation::new(self.planner, graph, &restated, request, request.precedent());
        compilation.true_sizes.iter().map(|size| size.rows).collect()
    }

    fn rows(&self, request: Request) -> f64 {
        self.true_rows(request).iter().sum()
    }

    /// Each of its guesses in words, with the rows that it gains if that is halved.
    fn changes(&self) -> Vec<(String, f64)> {
        let request = self.request;
        let Body::Operators(graph, flow) = &request.plan.0 else { return Vec::new() };
        let mut restated = request.restate(graph, flow);
        restated.guessed_tables.sort();
        restated.guessed_tables.dedup();
        let is_guess = |id: &usize| {
            graph.file.is_some()
                && graph.operators[*id].actual.is_none()
                && restated.corrections[*id] != Some(Correction::StatedGroups)
        };
        let groupings: Vec<_> = (0..graph.operators.len())
            .filter(is_guess)
            .filter_map(|id| Some((id, graph.grouping_vertex(id)?)))
            .collect();
        if groupings.is_empty() && restated.guessed_tables.is_empty() {
            return Vec::new();
        }
        let before = self.true_rows(request);
        let total: f64 = before.iter().sum();
        let gain = |changed: Request| self.rows(changed) - total;
        let of_days = restated.guessed_tables.iter().map(|table| {
            let catalog = &request.catalog.with_days(table, USUAL_DAYS / 2.0);
            (format!("the days of `{table}`"), gain(Request { catalog, ..request }))
        });
        let of_groups =
            groupings.into_iter().filter(|(id, _)| before[*id] >= FEW_GROUPS * total).map(|(id, vertex)| {
                let mut stated = request.stated.clone();
                stated.groups.insert(vertex.into(), before[id] / 2.0);
                (
                    format!("the groups of {vertex} in `{}`", self.name),
                    gain(Request { stated: &stated, ..request }),
                )
            });
        of_days.chain(of_groups).collect()
    }
}
