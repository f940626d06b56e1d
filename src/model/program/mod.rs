//! A DAG made ready to run: how its vertices are linked and ranked, and what their tasks cost.

mod anchor;
mod bound;
mod cpu;
mod demand;
mod placement;
mod reading;

use std::sync::Arc;

use fixedbitset::FixedBitSet;

use anchor::Anchor;
pub use anchor::Parts;
pub use bound::Bound;
pub use demand::{Demand, TaskDemand};
pub use reading::{Column, Reading};

use crate::memory::budget::memory_per_executor;
use crate::memory::buffers::sorter_error;
use crate::plan::dag::{Action, Dag, EdgeKind, Tasks, Work};
use crate::scenario::{Query, Session, Variant};

pub struct Program {
    pub dag: Dag,
    pub ranking: Arc<Ranking>,
    pub vertices: Vec<VertexProgram>,
    /// None if the query runs with the server's settings.
    pub session: Option<Arc<Session>>,
    /// Seconds that a profile adds to the making of its first splits. They may be negative.
    pub start_delay: f64,
    /// Multiplies the time to load a hash table.
    pub table_factor: f64,
}

pub struct VertexProgram {
    /// Indexes of edges.
    pub inputs: Vec<usize>,
    pub outputs: Vec<usize>,
    /// The vertex and its ancestors, each with the number of paths that lead from it to here.
    pub paths: Vec<(usize, f64)>,
    pub in_llap: bool,
    /// Sigma of the spread of task sizes.
    pub skew: f64,
    /// Multiplies the CPU of a task with no rows.
    pub task_factor: f64,
    /// The share of its rows that have one key, and so go to one task.
    pub hot_key: f64,
    /// What each of its tasks throws as it starts, if it sorts with too large a buffer.
    pub sorter_error: Option<String>,
    /// None for a measured vertex.
    pub demand: Option<Demand>,
    pub reading: Option<Reading>,
}

impl Program {
    /// `usual` corrects what a profile did not record.
    pub fn new(
        dag: Dag,
        variant: &Variant,
        query: &Query,
        session: Option<&Arc<Session>>,
        usual: Parts,
    ) -> Self {
        let (anchor, costs) = (Anchor::new(query.recorded.as_deref(), variant, usual), &variant.costs);
        let in_llap = placement::in_llap(&dag, variant);
        let mut vertices: Vec<VertexProgram> = Vec::new();
        for (index, vertex) in dag.vertices.iter().enumerate() {
            let edges = 0..dag.edges.len();
            let inputs: Vec<usize> = edges.clone().filter(|&edge| dag.edges[edge].to == index).collect();
            let outputs: Vec<usize> = edges.filter(|&edge| dag.edges[edge].from == index).collect();
            let mut paths = vec![0.0; index + 1];
            paths[index] = 1.0;
            for &(ancestor, count) in inputs.iter().flat_map(|&edge| &vertices[dag.edges[edge].from].paths) {
                // Hive's own count is a 32-bit number.
                paths[ancestor] = f64::min(paths[ancestor] + count, i32::MAX.into());
            }
            let settings = &variant.planner_of(session).settings;
            let memory =
                if in_llap[index] { memory_per_executor(settings) } else { settings.container_heap() };
            let sorts = outputs.iter().any(|&edge| dag.edges[edge].kind == EdgeKind::Simple);
            let steps = if let Work::Steps(steps) = &vertex.work { &steps[..] } else { &[] };
            let of_steps = steps
                .iter()
                .map(|step| anchor.of(Some(step.operator)).rows * cpu::step_secs(step, vertex, &dag, costs));
            let of_edges = cpu::edges_of(&dag, index)
                .map(|edge| anchor.of_edge(&dag, edge, index) * cpu::shuffle_side_secs(edge, costs));
            let (cpu_secs, factors) =
                (of_steps.sum::<f64>() + of_edges.sum::<f64>(), anchor.of(vertex.operators.first().copied()));
            let (hot_key, region) = (
                if keeps_rows_by_key(&dag, index, &inputs) { query.hot_key } else { 0.0 },
                variant.java_heap(in_llap[index]).region,
            );
            vertices.push(VertexProgram {
                skew: query.skew.or(anchor.skew(vertex)).unwrap_or(costs.task_skew),
                task_factor: factors.task,
                sorter_error: sorter_error(settings, memory, outputs.len()).filter(|_| sorts),
                paths: paths.into_iter().enumerate().filter(|(_, count)| *count > 0.0).collect(),
                in_llap: in_llap[index],
                hot_key: hot_key.max(anchor.hot_key(vertex)),
                demand: Demand::new(&dag, index, (&inputs, &outputs), cpu_secs, settings, memory, region),
                reading: match &vertex.tasks {
                    Tasks::Splits(scan) => Some(
                        Reading::new(scan, vertex.vectorized, in_llap[index], variant)
                            .anchored(factors.decode, anchor.was_cached(vertex)),
                    ),
                    _ => None,
                },
                inputs,
                outputs,
            });
        }
        let links: Vec<_> = dag.edges.iter().map(|edge| (edge.from, edge.to)).collect();
        Self {
            ranking: Arc::new(Ranking::new(dag.vertices.len(), &links)),
            dag,
            vertices,
            session: session.cloned(),
            start_delay: query
                .recorded
                .as_ref()
                .map_or(0.0, |recorded| recorded.profile.anchor.start_delay_s),
            table_factor: anchor.of_tables(),
        }
    }

    pub fn runs_user_code_in_llap(&self) -> bool {
        self.vertices
            .iter()
            .zip(&self.dag.vertices)
            .any(|(placed, vertex)| placed.in_llap && vertex.runs_user_code)
    }

    pub fn uses_llap(&self) -> bool {
        self.vertices.iter().any(|vertex| vertex.in_llap)
    }
}

/// A shuffle join or a window. An aggregation's hot key has already shrunk on the map side.
fn keeps_rows_by_key(dag: &Dag, vertex: usize, inputs: &[usize]) -> bool {
    let Work::Steps(steps) = &dag.vertices[vertex].work else { return false };
    let is_keyed =
        |edge: &&usize| matches!(dag.edges[**edge].kind, EdgeKind::Simple | EdgeKind::CustomSimple);
    match inputs.iter().filter(is_keyed).count() {
        0 => false,
        1 => steps.iter().any(|step| matches!(step.action, Action::Window { .. })),
        _ => true,
    }
}

/// Tez's priorities (`DAGSchedulerNaturalOrder`): by the longest path from a root, then by vertex.
#[derive(Debug)]
pub struct Ranking {
    /// Vertices, best first, and each vertex's place in that list.
    pub order: Vec<usize>,
    pub rank: Vec<usize>,
    pub downstream: Vec<FixedBitSet>,
}

impl Ranking {
    /// Each link leads from a lower vertex to a higher one.
    pub fn new(vertices: usize, links: &[(usize, usize)]) -> Self {
        let mut links = links.to_vec();
        links.sort_unstable();
        let mut depth = vec![0; vertices];
        for &(from, to) in &links {
            depth[to] = depth[to].max(depth[from] + 1);
        }
        let mut downstream = vec![FixedBitSet::with_capacity(vertices); vertices];
        for &(from, to) in links.iter().rev() {
            downstream[from] = &downstream[from] | &downstream[to];
            downstream[from].insert(to);
        }
        let mut order: Vec<usize> = (0..vertices).collect();
        order.sort_by_key(|&vertex| depth[vertex]);
        let mut rank = vec![0; vertices];
        for (place, &vertex) in order.iter().enumerate() {
            rank[vertex] = place;
        }
        Self { order, rank, downstream }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_vertex_ranks_by_its_longest_path_from_a_root() {
        let ranking = Ranking::new(5, &[(1, 2), (0, 2), (0, 1), (3, 4)]);
        assert_eq!(ranking.order, [0, 3, 1, 4, 2]);
        assert_eq!(ranking.downstream[0].ones().collect::<Vec<_>>(), [1, 2]);
    }
}
