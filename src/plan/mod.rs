//! From an EXPLAIN file or a description to the DAG that Tez runs under given settings.

mod assemble;
mod catalog;
mod compile;
mod cut;
pub mod dag;
mod described;
mod estimates;
mod explain;
mod fetch;
mod flow;
mod graph;
pub mod guesses;
mod job;
mod joins;
mod measured;
pub mod outline;
pub mod profile;
mod reducers;
mod restated;
mod saved;
pub mod scan;
pub mod spec;
mod steps;
#[cfg(test)]
mod tests;
mod true_sizes;

use std::collections::{BTreeMap, BTreeSet};

use crate::config::Settings;
use crate::error::{Origin, Result, Warnings};
use crate::memory::budget::JoinBudget;
pub use catalog::Catalog;
use compile::Compilation;
use dag::{Dag, OperatorId};
use flow::Flow;
use graph::Graph;
pub use joins::JOIN_KEYS;
use joins::Precedent;
use outline::Outline;
pub use restated::Stated;
pub use true_sizes::Correction;

/// A query before its joins are chosen.
#[derive(Clone, Debug)]
pub struct Plan(Body);

#[derive(Clone, Debug)]
enum Body {
    Operators(Graph, Flow),
    Measured(Dag),
}

impl Plan {
    /// Every plan in the text; at least one.
    pub fn from_explain(text: &str, file: &Origin, warnings: &mut Warnings) -> Result<Vec<Self>> {
        Ok(Self::with_saved_form(text, file, warnings)?.0)
    }

    /// The same, with a text that gives these plans again and holds nothing else of the file.
    pub fn with_saved_form(
        text: &str,
        file: &Origin,
        warnings: &mut Warnings,
    ) -> Result<(Vec<Self>, String)> {
        let (graphs, saved) = saved::read(text, file, warnings)?;
        Ok((graphs.into_iter().map(Self::of_operators).collect(), saved))
    }

    pub fn described(query: &spec::Described, tables: &BTreeMap<String, spec::Table>) -> Result<Self> {
        described::graph(query, tables).map(Self::of_operators)
    }

    pub fn job(job: &spec::Job) -> Self {
        Self::of_operators(job::graph(job))
    }

    pub fn measured(vertices: &[spec::MeasuredVertex], result_rows: f64) -> Result<Self> {
        Ok(Self(Body::Measured(measured::dag(vertices, result_rows)?)))
    }

    fn of_operators(graph: Graph) -> Self {
        let flow = Flow::new(&graph);
        Self(Body::Operators(graph, flow))
    }

    /// Whether its task times were given, and do not follow from the costs.
    pub fn is_measured(&self) -> bool {
        self.graph().is_none()
    }

    /// A join whose recorded algorithm this server would clearly not have chosen, in words.
    pub fn contradiction_with(&self, server: &Planner) -> Option<String> {
        joins::contradiction(self.graph()?, server)
    }

    /// Whether the two are one plan, as far as the choice of joins can tell.
    pub fn has_same_joins_and_sizes(&self, other: &Self) -> bool {
        let outline = |plan: &Self| -> Vec<_> {
            let operators = plan.graph().into_iter().flat_map(|graph| &graph.operators);
            let recorded = |operator: &graph::Operator| Some(operator.join()?.recorded?.algorithm);
            operators.map(|operator| (operator.rows, operator.bytes, recorded(operator))).collect()
        };
        outline(self) == outline(other)
    }

    /// The vertices that merge groups, which `Stated::groups` may name.
    pub fn grouping_vertices(&self) -> impl Iterator<Item = &str> {
        self.graph()
            .into_iter()
            .flat_map(|graph| (0..graph.operators.len()).filter_map(|id| graph.grouping_vertex(id)))
    }

    fn graph(&self) -> Option<&Graph> {
        if let Body::Operators(graph, _) = &self.0 { Some(graph) } else { None }
    }
}

/// A server that plans queries.
#[derive(Clone, Debug)]
pub struct Planner {
    pub settings: Settings,
    pub budget: JoinBudget,
    pub daemons: u32,
    /// The memory that splits are grouped for.
    pub slot_memory: crate::units::Bytes,
}

/// One compilation of a plan.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub plan: &'a Plan,
    pub catalog: &'a Catalog,
    pub scale: f64,
    /// The server that printed the plan, whose choices stand while the rule's answer does.
    pub compiled_with: Option<&'a Planner>,
    /// Operators whose true rows replace their estimates, as in a rerun.
    pub observed: &'a BTreeSet<OperatorId>,
    pub stated: &'a Stated,
}

impl Planner {
    pub fn compile(&self, request: Request, warnings: &mut Warnings) -> Dag {
        match &request.plan.0 {
            Body::Measured(dag) => measured::scaled(dag, request.scale),
            Body::Operators(graph, flow) => {
                let restated = request.restate(graph, flow);
                let compilation = Compilation::new(self, graph, &restated, request, request.precedent());
                compilation.warn_of_guesses(warnings);
                compilation.as_fetch().unwrap_or_else(|| compilation.dag())
            }
        }
    }

    /// The compilation as people read it; none for a measured query. With `as_recorded`, the plan's own joins stand.
    pub fn outline(&self, request: Request, as_recorded: bool, warnings: &mut Warnings) -> Option<Outline> {
        let Body::Operators(graph, flow) = &request.plan.0 else { return None };
        let precedent = if as_recorded { Precedent::Binding } else { request.precedent() };
        let restated = request.restate(graph, flow);
        let compilation = Compilation::new(self, graph, &restated, request, precedent);
        compilation.warn_of_guesses(warnings);
        Some(compilation.outline())
    }
}

impl<'a> Request<'a> {
    fn restate(&self, graph: &Graph, flow: &Flow) -> restated::Restated {
        restated::restate(graph, flow, &self.catalog.size_scans(graph, self.scale), self.stated)
    }

    fn precedent(&self) -> Precedent<'a> {
        self.compiled_with.map_or(Precedent::Evidence, Precedent::CompiledBy)
    }
}
