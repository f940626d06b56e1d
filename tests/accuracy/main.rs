//! llapsim against a real Hive. docs/accuracy.md gives the method, and the command that writes the results again.

mod changes;
mod decisions;
mod files;
mod heaps;
mod lab;
mod latency;
mod profiles;
mod published;
mod real_cluster;
mod recordings;
mod sizes;
mod skill;

use files::{Row, is_updating, number, read_table, results, write_table};

/// One of the rows of results/accuracy.csv.
struct Case {
    source: &'static str,
    name: String,
    split: String,
    observed: f64,
    predicted: f64,
}

const HEADER: [&str; 5] = ["source", "case", "split", "observed_s", "predicted_s"];

impl Case {
    fn error(&self) -> f64 {
        self.predicted / self.observed - 1.0
    }

    fn cells(&self) -> Vec<String> {
        let [observed, predicted] = [self.observed, self.predicted].map(|secs| format!("{secs:.3}"));
        vec![self.source.into(), self.name.clone(), self.split.clone(), observed, predicted]
    }
}

fn assert_committed(cases: &[Case]) {
    let committed = read_table(&results("accuracy.csv"));
    for case in cases {
        let is_same = |row: &&Row| row["source"] == case.source && row["case"] == case.name;
        let predicted = committed.iter().find(is_same).map(|row| number(row, "predicted_s"));
        assert!(
            predicted.is_some_and(|then| (then - case.predicted).abs() < 0.001 + 0.001 * then),
            "results/accuracy.csv is stale at `{}`; docs/accuracy.md has the command",
            case.name
        );
    }
}

#[test]
fn the_labs_latencies_are_predicted_as_well_as_before() {
    if !is_updating() {
        assert_committed(&latency::compare());
    }
}

#[test]
fn the_labs_joins_tasks_and_failures_are_predicted_as_well_as_before() {
    decisions::compare();
}

#[test]
fn corrected_sizes_are_nearer_to_the_labs_true_rows_than_printed_ones() {
    sizes::compare();
}

#[test]
fn large_heaps_fill_and_pause_as_the_labs_did() {
    heaps::compare();
}

#[test]
fn failures_for_want_of_memory_are_predicted_from_profiles() {
    profiles::compare_verdicts();
}

#[test]
fn the_table_of_skill_at_predicting_changes_is_current() {
    skill::compare();
}

#[test]
#[ignore = "reads ../shared"]
fn a_real_clusters_queries_are_predicted_as_well_as_before() {
    real_cluster::compare();
}

/// Only this test has every source, so it is the one that fits again and writes the table.
#[test]
#[ignore = "reads ../shared"]
fn published_runs_are_predicted_as_well_as_before() {
    if !is_updating() {
        return assert_committed(&published::compare());
    }
    latency::fit();
    let cases = latency::compare().into_iter().chain(published::compare());
    write_table(&results("accuracy.csv"), &HEADER, cases.map(|case| case.cells()));
}
