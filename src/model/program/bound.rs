//! The least that a DAG can take, with the cluster to itself and nothing to wait for but its operators.

use super::Program;
use crate::config::keys;
use crate::kernel::Distribution;
use crate::plan::dag::{Tasks, Work};
use crate::scenario::Variant;

#[derive(Clone, Copy, Debug)]
pub struct Bound {
    /// Along its slowest chain of vertices.
    pub latency_secs: f64,
    /// Of the whole cluster at its largest, which it cannot share with other queries.
    pub cluster_secs: f64,
}

impl Program {
    pub fn bound(&self, variant: &Variant) -> Bound {
        let machine = variant.as_costed(&variant.cluster.site.worker);
        let mut threads = f64::from(machine.vcpus);
        if self.vertices.iter().all(|vertex| vertex.in_llap) {
            threads = threads.min(variant.settings().get(&keys::EXECUTORS) as f64);
        }
        threads *= f64::from(variant.worker_range().1.max(1));
        let (mut ends, mut cluster_secs) = (Vec::<f64>::new(), 0.0);
        for (vertex, work) in self.dag.vertices.iter().zip(&self.vertices) {
            let tasks = match &vertex.tasks {
                Tasks::Splits(scan) => scan.splits_read() as f64,
                Tasks::Fixed(count) | Tasks::Elastic { start: count, .. } => f64::from(*count),
            };
            let secs = match (&work.demand, &vertex.work) {
                (Some(demand), _) => demand.of_task(1.0).cpu_secs / machine.lone_speed(),
                (
                    _,
                    Work::Measured(Distribution::Fixed(least) | Distribution::Uniform { low: least, .. }),
                ) => tasks * least.as_secs(),
                _ => 0.0,
            };
            let sources = work.inputs.iter().map(|&edge| self.dag.edges[edge].from);
            let start = sources
                .chain(vertex.pruned_by.iter().copied())
                .map(|source| ends[source])
                .fold(0.0, f64::max);
            ends.push(start + secs / tasks.min(threads).max(1.0));
            cluster_secs += secs / threads;
        }
        // On a worker, submitting is work for its cores, which may be faster than the cost says.
        let is_submitted_by_head = !ends.is_empty() && variant.cluster.heads > 0;
        let overhead = if is_submitted_by_head { variant.costs.submit.as_secs() } else { 0.0 };
        Bound { latency_secs: overhead + ends.into_iter().fold(cluster_secs, f64::max), cluster_secs }
    }
}
