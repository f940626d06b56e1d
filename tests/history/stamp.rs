//! What a result says of its own error.

use std::fs;

use crate::folder::{Folder, THRESHOLD, number, recording};

const MEASURE_ERROR: [&str; 7] =
    ["calibrate", "scenario.yaml", "--observed", "observed.csv", "--no-fit", "--out", "fitted"];

#[test]
fn the_replay_the_change_and_what_is_untested_are_told_apart() {
    let folder = Folder::of_joins();
    let tested = folder.run(&[&format!("{THRESHOLD}=2MB")]);
    assert!(
        tested.contains("replay As imported")
            && tested.contains("changes In a two-core lab")
            && !tested.contains("outside"),
        "{tested}"
    );
    let untested = "No error has been measured for a change of the number of workers, the store.";
    assert!(folder.run(&["cluster.workers=3", "cluster.storage=s3"]).contains(untested));
    assert!(folder.text("out/report.html").contains(untested));
}

#[test]
fn task_times_are_said_to_be_beyond_a_changes_reach_and_their_error_is_not_claimed_for_plans() {
    let folder = Folder::import(&[recording("timed/base/logs")]);
    let unreached =
        "100% of the runs have only task times, which no change of heap, cache, store, join settings";
    assert!(folder.run(&["llap_heap_size=4GB"]).contains(unreached));
    assert!(
        folder.text("out/report.html").contains(unreached)
            && folder.text("out/summary.csv").contains(unreached)
    );
    folder.llapsim(&MEASURE_ERROR);
    let plan = serde_json::json!(recording("changes/joins/plans/before/whole/partner_revenue.classic.txt"));
    let of_a_plan = format!(
        "cluster: {{workers: 1, worker: D14_v2}}\ncosts: fitted/costs.yaml\nqueries: [{{name: q, explain: {plan}}}]\nworkload: [{{name: s, sequence: [q]}}]"
    );
    fs::write(folder.path("plan.yaml"), of_a_plan).unwrap();
    let printed = folder.llapsim(&["run", "plan.yaml"]);
    assert!(
        printed.contains("their error on plans is not known") && !printed.contains("calibrated"),
        "{printed}"
    );
}

#[test]
fn a_history_that_spans_a_change_gives_the_users_own_error() {
    let of = |kind: &str| {
        ["before", "vectorization"].map(|phase| recording(&format!("changes/shuffles/{kind}/{phase}")))
    };
    let folder = Folder::import(&[of("history"), of("plans")].concat());
    let observed = folder.rows("observed.csv");
    assert_eq!(observed.iter().filter(|run| run["variant"] == "earlier").count(), 4, "{observed:?}");
    let printed = folder.llapsim(&MEASURE_ERROR);
    // The guess is each statement's time before the change.
    let statement = |run: &crate::folder::Row| run["query"][..13].to_string();
    let mut guesses: Vec<f64> = (observed.iter().filter(|run| run["variant"] == "base"))
        .map(|after| {
            let before = observed
                .iter()
                .find(|run| run["variant"] == "earlier" && statement(run) == statement(after))
                .unwrap();
            (number(before, "latency_s") / number(after, "latency_s") - 1.0).abs()
        })
        .collect();
    guesses.sort_by(f64::total_cmp);
    let own = format!(
        "over 4 profiles. Guessing that nothing changes was {:.0}% off",
        50.0 * (guesses[1] + guesses[2])
    );
    assert!(
        printed.contains("Your own change of hive.vectorized.execution.enabled") && printed.contains(&own),
        "{printed}"
    );
    assert!(folder.run(&["costs=fitted/costs.yaml"]).contains(&own));
}
