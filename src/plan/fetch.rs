//! A select that HiveServer2 answers alone, with no session and no DAG (`SimpleFetchOptimizer`).

use super::compile::Compilation;
use super::dag::{Dag, ServerScan};
use super::graph::{Fetched, Kind, ratio};
use crate::config::keys;

impl Compilation<'_> {
    /// A printed plan already shows what Hive chose, so only a description is ever converted.
    pub fn as_fetch(&self) -> Option<Dag> {
        let (Fetched::PlainSelect(_), Some(Some(scan))) = (self.graph.fetched, self.scans.first()) else {
            return None;
        };
        let (operators, settings) = (&self.graph.operators, &self.planner.settings);
        let filter = operators.iter().position(|operator| matches!(operator.kind, Kind::Filter { .. }));
        let is_allowed = match settings.get(&keys::FETCH_CONVERSION) {
            "more" => true,
            "minimal" => filter.is_none(),
            _ => false,
        };
        let caches_rows = settings.behaviour().caches_fetched_rows && settings.get(&keys::FETCH_CACHING);
        let file_bytes = scan.files.disk_bytes * scan.files.read_share;
        let is_small = settings.get(&keys::FETCH_THRESHOLD).is_none_or(|most| file_bytes <= most.as_f64());
        (is_allowed && (is_small || (filter.is_none() && !caches_rows))).then(|| {
            let dag = self.dag();
            // It stops reading once it has the limit's rows.
            let rows = scan.rows * ratio(dag.result_rows, self.true_sizes[filter.unwrap_or(0)].rows).min(1.0);
            let server_scan = ServerScan { rows, bytes: rows * operators[0].width };
            Dag { vertices: Vec::new(), server_scan, ..dag }
        })
    }
}
