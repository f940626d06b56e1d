//! Checks of a variant's fields that need more than the one value.

use super::document::Document;
use super::fields::out_of_range;
use crate::error::{Problem, Result};
use crate::plan::dag::{Dag, Tasks};
use crate::scenario::Costs;
use crate::tree::Node;
use crate::units::{Bytes, Duration};

const MAX_SPLITS_AND_TASKS: u64 = 20_000_000;
/// One thread takes weeks over these, and a thousand times as many overflow the clock.
const MAX_SERVER_ROWS: f64 = 1e12;

/// `tree` is what `document` was read from.
pub fn check(document: &Document, tree: &Node) -> Result<()> {
    check_times(document)?;
    if let Some(java) = document.java.as_ref().filter(|java| java.0 < 8) {
        return Err(Problem::new(format!("java: version {} is not modelled", java.0))
            .at(&java.origin)
            .help("write 8 or later; Java 1.8 is 8"));
    }
    if let Some(region) = &document.model.g1_region
        && !(region.0.is_power_of_two() && (Bytes::mib(1)..=Bytes::mib(512)).contains(region))
    {
        return Err(Problem::new(format!("model.g1_region: G1 has no regions of {}", region.value))
            .at(&region.origin)
            .help("write a power of two from 1MB to 512MB"));
    }
    check_costs(&document.costs).map_err(|(name, problem)| {
        let node = tree.get("costs").and_then(|costs| costs.get(name)).unwrap_or(tree);
        problem.about(format!("costs.{name}")).at(&node.origin)
    })
}

/// Fails if a field is present that does not apply to this `kind` of entry.
pub fn refuse_fields(kind: &str, fields: &[(&str, bool)]) -> Result<()> {
    match fields.iter().find(|(_, is_present)| *is_present) {
        Some((field, _)) => {
            Err(Problem::new(format!("{kind} takes no `{field}`")).help("remove one of the two"))
        }
        None => Ok(()),
    }
}

/// A query's splits and tasks are all held in memory while it runs.
pub fn check_size(dag: &Dag) -> Result<()> {
    let rows = dag.server_scan.rows;
    if rows > MAX_SERVER_ROWS {
        return Err(Problem::new(format!(
            "HiveServer2 would read {rows:.1e} rows by itself, more than the limit of {MAX_SERVER_ROWS:e}"
        ))
        .help("give it `result_rows`, or lower its `scale` or its table's `rows`"));
    }
    let pieces = dag.vertices.iter().map(|vertex| match &vertex.tasks {
        Tasks::Splits(scan) => scan.splits_read(),
        Tasks::Fixed(count) | Tasks::Elastic { start: count, .. } => u64::from(*count),
    });
    match pieces.fold(0, u64::saturating_add) {
        0..=MAX_SPLITS_AND_TASKS => Ok(()),
        count => Err(Problem::new(format!("{count} splits and tasks are more than the limit of {MAX_SPLITS_AND_TASKS}"))
            .help("lower its `scale` or its tables' `rows` and `files`, or raise `costs.stripe_size` and `costs.file_size`")),
    }
}

fn check_times(document: &Document) -> Result<()> {
    let Some(duration) = &document.duration else { return Ok(()) };
    if duration.value == Duration::ZERO {
        return Err(Problem::new("duration: no query can arrive in no time")
            .at(&duration.origin)
            .help("write one like 1h"));
    }
    match &document.warmup {
        Some(warmup) if warmup.value >= duration.value => Err(Problem::new(format!(
            "warmup: {} leaves nothing of a duration of {}",
            warmup.value, duration.value
        ))
        .at(&warmup.origin)
        .help("shorten `warmup` or lengthen `duration`")),
        _ => Ok(()),
    }
}

/// The costs that the model divides by or that multiply its work. The others may be anything from zero up.
fn check_costs(costs: &Costs) -> std::result::Result<(), (&'static str, Problem)> {
    for (name, value, least, most) in [
        ("hash_table_factor", costs.hash_table_factor, 0.0, 1000.0),
        ("row_mode_factor", costs.row_mode_factor, 0.001, 1000.0),
        ("task_skew", costs.task_skew, 0.0, 3.0),
        ("columnar_ratio", costs.columnar_ratio, 0.001, 1000.0),
        ("text_ratio", costs.text_ratio, 0.001, 1000.0),
        ("whole_row_factor", costs.whole_row_factor, 1.0, 1000.0),
        ("cache_ratio", costs.cache_ratio, 0.001, 1000.0),
        ("cache_fill", costs.cache_fill, 0.001, 1.0),
        ("shuffle_ratio", costs.shuffle_ratio, 0.001, 1000.0),
        ("prewarm_share", costs.prewarm_share, 0.0, 1.0),
        ("path_batches", costs.path_batches, 0.001, 1000.0),
        ("metadata_ratio", costs.metadata_ratio, 0.0, 0.5),
        ("gc_efficiency", costs.gc_efficiency, 0.001, 1.0),
    ] {
        if !(least..=most).contains(&value) {
            return Err((name, out_of_range(value, format!("a number from {least} to {most}"))));
        }
    }
    for (name, size) in [("file_size", costs.file_size), ("stripe_size", costs.stripe_size)] {
        if size < Bytes(1024) {
            return Err((name, Problem::new(format!("{size} is too small")).help("write at least 1KB")));
        }
    }
    Ok(())
}
