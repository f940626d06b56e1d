//! Plans from their text to their DAG.

mod conformance;
mod damage;
mod dates;
mod layouts;
mod oddities;
mod operators;
mod saved;
mod settings;
mod sketch;

use std::collections::{BTreeMap, BTreeSet};

use super::dag::{Algorithm, Dag};
use super::outline::Outline;
use super::{Catalog, Plan, Planner, Request, Stated};
use crate::error::{Origin, Problem, Result, Warnings};
use crate::scenario::{Costs, planner_for};

/// One query in each layout: a twentieth of 2 billion trips, by the towns of 5 million riders, the top 3 of 500.
const CLASSIC: &str = include_str!("../../../tests/plans/classic.txt");
const USER_LEVEL: &str = include_str!("../../../tests/plans/user_level.txt");
const FORMATTED: &str = include_str!("../../../tests/plans/formatted.json");

fn read_all(text: &str, warnings: &mut Warnings) -> Result<Vec<Plan>> {
    Plan::from_explain(text, &Origin::new("plan.txt"), warnings)
}

#[track_caller]
fn read(text: &str) -> Plan {
    let plans =
        read_all(text, &mut Warnings::default()).unwrap_or_else(|problem| panic!("{problem}\n{text}"));
    let [plan] = plans.try_into().expect("there is one plan");
    plan
}

#[track_caller]
fn refusal(text: &str) -> Problem {
    read_all(text, &mut Warnings::default()).map(drop).expect_err("the plan is refused")
}

fn warnings_of(text: &str) -> Vec<String> {
    let mut warnings = Warnings::default();
    read_all(text, &mut warnings).unwrap();
    warnings.iter().map(ToString::to_string).collect()
}

/// The sizing guide's cluster, changed as by `--set`.
fn server(set: &[&str]) -> Planner {
    planner_for(&set.iter().map(ToString::to_string).collect::<Vec<_>>(), &mut Warnings::default()).unwrap()
}

fn storage() -> super::scan::Storage {
    Costs::default().storage(crate::units::Bytes::mib(256))
}

fn with_request<T>(plan: &Plan, act: impl FnOnce(Request) -> T) -> T {
    let catalog = Catalog::new(&[plan], &BTreeMap::new(), storage(), &mut Warnings::default());
    act(Request {
        plan,
        catalog: &catalog,
        scale: 1.0,
        compiled_with: None,
        observed: &BTreeSet::new(),
        stated: &Stated::default(),
    })
}

fn outline(plan: &Plan, server: &Planner, as_recorded: bool) -> Outline {
    with_request(plan, |request| server.outline(request, as_recorded, &mut Warnings::default())).unwrap()
}

fn as_recorded(text: &str) -> Outline {
    outline(&read(text), &server(&[]), true)
}

fn decided(text: &str, set: &[&str]) -> Outline {
    outline(&read(text), &server(set), false)
}

fn dag(text: &str, set: &[&str]) -> Dag {
    with_request(&read(text), |request| server(set).compile(request, &mut Warnings::default()))
}

impl Outline {
    /// As EXPLAIN lists them, but that a union follows its members.
    fn edge_list(&self) -> Vec<String> {
        self.edges.iter().map(|edge| format!("{} <- {} ({})", edge.to, edge.from, edge.kind_name())).collect()
    }

    fn algorithms(&self) -> Vec<Algorithm> {
        self.joins.iter().map(|join| join.algorithm).collect()
    }

    /// The true rows out of a vertex's last operator of that name.
    #[track_caller]
    fn rows(&self, vertex: &str, operator: &str) -> f64 {
        let vertex = self.vertices.iter().find(|each| each.name == vertex).expect("the vertex exists");
        vertex.operators.iter().rfind(|each| each.name == operator).expect("the operator exists").rows.round()
    }
}
