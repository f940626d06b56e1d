//! What a plan's printed sizes say about how rows flow through it, whatever the settings.

use super::dag::OperatorId;
use super::graph::{Graph, JoinType, Kind, first_max, ratio};

#[derive(Clone, Debug)]
pub struct Flow {
    pub consumers: Vec<Vec<(OperatorId, usize)>>,
    /// The position of the input whose rows an operator's own rows follow.
    pub driver: Vec<usize>,
    /// For each aggregate.
    pub groups: Vec<Option<Groups>>,
    /// For each shuffle, the limit that its sink applies in each task (`LimitPushdownOptimizer`).
    pub pushed_limit: Vec<Option<f64>>,
    pub reductions: Vec<Reduction>,
}

#[derive(Clone, Debug)]
pub struct Groups {
    pub count: f64,
    /// The aggregate that has all of them.
    pub merger: OperatorId,
    /// False for a partial aggregate that nothing merges, whose count is already a total over its tasks.
    pub is_merged: bool,
    /// The operators whose rows are grouped, if those rows are all that limits the count.
    pub limited_by: Vec<OperatorId>,
    /// The groups that were counted, and the operators whose rows they grow with, if most rows were groups of their own.
    pub counted: Option<(f64, Vec<OperatorId>)>,
}

/// A pruning event or a bloom filter: it drops rows early that a later join would drop anyway.
#[derive(Clone, Debug)]
pub struct Reduction {
    /// The operator that sends it, and the one whose keys it holds.
    pub sender: OperatorId,
    pub source: OperatorId,
    pub scan: OperatorId,
    pub prunes: bool,
    /// The joins of the source with the scan's rows, and the share of those rows that they keep.
    pub joins: Vec<OperatorId>,
    pub share: f64,
    /// The input by which the scan's rows reach each of those joins.
    inputs: Vec<OperatorId>,
    /// Marks the operators that feed those joins.
    pub before_joins: Vec<bool>,
    /// For a bloom filter, the pruning events whose keys it has thinned.
    pub thins: Vec<OperatorId>,
}

impl Flow {
    pub fn new(graph: &Graph) -> Self {
        let ids = || 0..graph.operators.len();
        let cumulative = graph.cumulative_rows(&ids().map(|id| graph.operators[id].rows).collect::<Vec<_>>());
        let mut flow = Self {
            consumers: graph.consumers(),
            driver: ids().map(|id| driver(graph, id, &cumulative)).collect(),
            groups: Vec::new(),
            pushed_limit: Vec::new(),
            reductions: Vec::new(),
        };
        flow.groups = ids().map(|id| flow.groups_of(graph, id)).collect();
        flow.pushed_limit = ids().map(|id| flow.limit_after(graph, id)).collect();
        let needed = graph.upstream_of(ids().filter(|&id| matches!(graph.operators[id].kind, Kind::Write)));
        flow.reductions = ids().filter_map(|id| flow.reduction(graph, id, &needed)).collect();
        flow.share_again(graph);
        flow
    }

    /// Takes each reduction's share from these rows.
    pub fn share_again(&mut self, graph: &Graph) {
        for reduction in &mut self.reductions {
            let pairs = reduction.joins.iter().zip(&reduction.inputs);
            let shares =
                pairs.map(|(&join, &input)| ratio(graph.operators[join].rows, graph.operators[input].rows));
            reduction.share = shares.reduce(f64::max).unwrap_or(1.0).clamp(1e-9, 1.0);
        }
    }

    pub fn driving_input(&self, graph: &Graph, id: OperatorId) -> Option<OperatorId> {
        graph.operators[id].inputs.get(self.driver[id]).copied()
    }

    /// The scan from which an operator's rows stem.
    pub fn driving_scan(&self, graph: &Graph, id: OperatorId) -> OperatorId {
        std::iter::successors(Some(id), |&id| self.driving_input(graph, id)).last().unwrap_or(id)
    }

    /// The operators after `id`, for as long as each has one consumer.
    fn chain_after(&self, id: OperatorId) -> impl Iterator<Item = OperatorId> {
        let next = |id: &OperatorId| match self.consumers[*id][..] {
            [(only, _)] => Some(only),
            _ => None,
        };
        std::iter::successors(next(&id), next)
    }

    /// The aggregate that merges a partial one.
    fn merger(&self, graph: &Graph, id: OperatorId) -> Option<OperatorId> {
        let kind = |id: OperatorId| &graph.operators[id].kind;
        let carries = |id| matches!(kind(id), Kind::Shuffle(_) | Kind::Union | Kind::Limit(_));
        matches!(kind(id), Kind::Aggregate { partial: true, .. })
            .then(|| self.chain_after(id).find(|&id| !carries(id)))?
            .filter(|&id| matches!(kind(id), Kind::Aggregate { partial: false, .. }))
    }

    fn groups_of(&self, graph: &Graph, id: OperatorId) -> Option<Groups> {
        let operators = &graph.operators;
        let Kind::Aggregate { keyed, .. } = operators[id].kind else { return None };
        // A partial aggregate prints its groups times a guess at the tasks; its merger prints the groups.
        let merger = self.merger(graph, id).unwrap_or(id);
        let mut grouped: Vec<OperatorId> = (0..merger)
            .filter(|&partial| self.merger(graph, partial) == Some(merger))
            .flat_map(|partial| operators[partial].inputs.clone())
            .collect();
        if grouped.is_empty() {
            grouped.clone_from(&operators[id].inputs);
        }
        let count = if keyed { operators[merger].rows.max(1.0) } else { 1.0 };
        // Without column statistics Hive guesses half the rows.
        let rows: f64 = grouped.iter().map(|&input| operators[input].rows).sum();
        let is_limited = keyed && graph.file.is_some() && count >= (rows / 2.0).floor();
        let counted_rows: f64 = grouped.iter().map(|&input| operators[input].counted_or_printed()).sum();
        let counted = operators[merger]
            .actual
            .filter(|_| keyed)
            .map(|groups| (groups, if groups >= counted_rows / 2.0 { grouped.clone() } else { Vec::new() }));
        Some(Groups {
            counted,
            count,
            merger,
            is_merged: self.merger(graph, id).is_some(),
            limited_by: if is_limited { grouped } else { Vec::new() },
        })
    }

    fn limit_after(&self, graph: &Graph, id: OperatorId) -> Option<f64> {
        let kind = |id: OperatorId| &graph.operators[id].kind;
        let next = self.chain_after(id).find(|&id| !matches!(kind(id), Kind::Select))?;
        match (kind(id), kind(next)) {
            (Kind::Shuffle(_), &Kind::Limit(rows)) => Some(rows),
            _ => None,
        }
    }

    fn reduction(&self, graph: &Graph, sender: OperatorId, needed: &[bool]) -> Option<Reduction> {
        let operators = &graph.operators;
        let (target, prunes) = match operators[sender].kind {
            Kind::Prune { target } => (target, true),
            Kind::Bloom { target } => (target, false),
            _ => return None,
        };
        let source = std::iter::successors(Some(sender), |&id| self.driving_input(graph, id))
            .find(|&id| needed[id] || operators[id].inputs.is_empty())?;
        let after_source = graph.downstream_of(source, |_| true);
        let beside_source = graph.downstream_of(source, |kind| {
            matches!(kind, Kind::Select | Kind::Shuffle(_) | Kind::Union | Kind::Filter { .. })
        });
        // Pairs of a join that `fed` reaches and its input from elsewhere.
        let meetings = |fed: &[bool]| -> Vec<(OperatorId, OperatorId)> {
            let joins = graph.joins().filter(|(id, _)| operators[*id].inputs.iter().any(|&input| fed[input]));
            joins
                .flat_map(|(id, _)| operators[id].inputs.iter().map(move |&input| (id, input)))
                .filter(|&(_, input)| !after_source[input])
                .collect()
        };
        let (direct, indirect) = (meetings(&beside_source), meetings(&after_source));
        let scan = target.or_else(|| {
            let scans = direct.iter().map(|&(_, input)| self.driving_scan(graph, input));
            first_max(scans, |scan| operators[scan].rows)
        })?;
        let after_scan = graph.downstream_of(scan, |_| true);
        let found = [direct, indirect]
            .map(|pairs| pairs.into_iter().filter(|&(_, input)| after_scan[input]).collect::<Vec<_>>())
            .into_iter()
            .find(|pairs| !pairs.is_empty())
            .unwrap_or_default();
        let before_joins = graph.upstream_of(found.iter().map(|&(_, input)| input));
        let is_thinned = |&event: &OperatorId| {
            let mut upstream = std::iter::successors(Some(event), |&id| self.driving_input(graph, id));
            matches!(operators[event].kind, Kind::Prune { .. })
                && self.driving_scan(graph, event) == scan
                && upstream.any(|id| {
                    before_joins[id]
                        && matches!(operators[id].kind, Kind::Filter { tests_bloom_filter: true, .. })
                })
        };
        Some(Reduction {
            thins: (0..operators.len()).filter(|_| !prunes).filter(is_thinned).collect(),
            sender,
            source,
            scan,
            prunes,
            joins: found.iter().map(|&(join, _)| join).collect(),
            inputs: found.iter().map(|&(_, input)| input).collect(),
            share: 1.0,
            before_joins,
        })
    }
}

/// A join's rows follow its fact side: the input that the most rows have gone into, unless the join multiplies
/// that input's rows, which makes it the side with unique keys.
fn driver(graph: &Graph, id: OperatorId, cumulative: &[f64]) -> usize {
    let operator = &graph.operators[id];
    let rows = |position: usize| graph.operators[operator.inputs[position]].rows;
    let positions = || 0..operator.inputs.len();
    if graph.file.is_none() || operator.join().is_some_and(|join| join.has(JoinType::Semi)) {
        return 0;
    }
    first_max(positions(), |position| cumulative[operator.inputs[position]])
        .filter(|&heaviest| operator.rows <= 2.0 * rows(heaviest))
        .or_else(|| first_max(positions(), rows))
        .unwrap_or(0)
}
