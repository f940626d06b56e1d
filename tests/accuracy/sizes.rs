//! The rows that each vertex sends on, as a plan prints them and as llapsim corrects them, against those that Tez counted.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::changes::{self, BEFORE, phases, runs};
use crate::files::{Project, number, quantile};
use crate::{lab, recordings};

/// The error factors, printed and corrected, of each vertex with one output.
fn errors() -> BTreeMap<String, [f64; 2]> {
    let (project, mut errors) = (Project::new(), BTreeMap::new());
    for experiment in recordings::changes() {
        let before = &phases(&experiment)[0];
        let by_query: BTreeMap<_, _> = runs(&experiment, BEFORE[0]).map(|run| (&run["query"], run)).collect();
        for (query, run) in by_query {
            let plan = changes::plan(&experiment, before, query).display().to_string();
            let mut arguments: Vec<String> = ["plan", &plan, "--format=json"].map(String::from).into();
            arguments.extend(
                ["hive_version=4.0", "sizing=none", "cluster.workers=1"].map(|one| format!("--set={one}")),
            );
            for (key, value) in lab::settings(before) {
                arguments
                    .push(format!("--set={key}={}", value.as_str().map_or(value.to_string(), String::from)));
            }
            let printed: Value = serde_json::from_str(&project.command(&arguments)).unwrap();
            for real in experiment.vertices.iter().filter(|vertex| vertex["query_id"] == run["query_id"]) {
                let name = real["vertex"].as_str();
                let own = |list: &str, field: &str| -> Vec<&Value> {
                    printed[list].as_array().unwrap().iter().filter(|item| item[field] == name).collect()
                };
                let ([vertex], [_]) = (&own("vertices", "name")[..], &own("edges", "from")[..]) else {
                    continue;
                };
                let (last, rows) =
                    (vertex["operators"].as_array().unwrap().last().unwrap(), number(real, "output_records"));
                let factor = |field: &str| {
                    let ratio = last[field].as_f64().unwrap().max(1.0) / rows.max(1.0);
                    ratio.max(1.0 / ratio)
                };
                errors.insert(
                    format!("{} {query} {name}", run["size"]),
                    ["estimated_rows", "actual_rows"].map(factor),
                );
            }
        }
    }
    errors
}

pub fn compare() {
    let errors = errors();
    let [printed, corrected] = [0, 1].map(|way| {
        let each = || errors.values().map(|factors| factors[way]);
        (quantile(each(), 0.5), quantile(each(), 0.9), each().filter(|factor| *factor < 2.0).count())
    });
    println!(
        "rows of {} vertices (median factor, p90, within twice): printed {printed:.2?}, corrected {corrected:.2?}",
        errors.len()
    );
    assert!(errors.len() >= 40 && corrected.1 < printed.1 && corrected.2 > printed.2, "{errors:#.2?}");
}
