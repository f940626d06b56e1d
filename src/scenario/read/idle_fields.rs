//! Fields that are allowed, but change nothing where they stand.

use super::document::Document;
use crate::error::{Problem, Warnings};
use crate::tree::Node;

/// Of each machine that is not a worker: the figures that play no part, and why.
const IDLE_FIGURES: [(&[&str], &[&str], &str); 2] = [
    (
        &["head"],
        &["memory", "ssd", "network", "disk_read", "disk_write"],
        "HiveServer2 is limited only by its cores",
    ),
    (
        &["configured_for", "worker"],
        &["threads_per_core", "cpu_speed", "network", "disk_read", "disk_write", "price_per_hour"],
        "daemons are sized only by vCPUs, memory and SSD",
    ),
];

/// `tree` is what `document` was read from.
pub fn warn(document: &Document, tree: &Node, warnings: &mut Warnings) {
    let mut idle = |field: &str, why: &str| {
        warnings.add(Problem::new(format!("`cluster.{field}` has no effect {why}")).help("remove it"));
    };
    let cluster = &document.cluster;
    if cluster.head_on_worker && cluster.head.is_some() {
        idle("head", "with `head_on_worker`");
    }
    if cluster.configured_for.is_some() && (document.config_files.is_empty() || cluster.resize == Some(false))
    {
        idle("configured_for", "unless `config_files` are resized");
    }
    for (path, figures, why) in IDLE_FIGURES {
        let machine = ["cluster"].iter().chain(path).try_fold(tree, |node, name| node.get(name));
        let has = |figure: &str| machine.is_some_and(|node| node.get(figure).is_some());
        // A machine with no type must state its memory.
        for figure in figures.iter().filter(|figure| has(figure) && (**figure != "memory" || has("type"))) {
            idle(&format!("{}.{figure}", path.join(".")), &format!("here, as {why}"));
        }
    }
}
