use crate::study::{Study, assert_near, number};

/// Twelve tasks of 10 s, which grow by a tenth a month.
const GROWING: &str = "
workload: [{name: bi, sequence: [wide]}]
growth: {data: 10%}
expect: [{metric: latency_max_s, below: 69}]
";

fn forecast(study: &Study, months: &str, set: &[&str]) -> String {
    study.llapsim(&["forecast", "s.yaml", "--months", months, "--out", "out"], set)
}

#[test]
fn growth_compounds_in_the_data_and_in_the_load() {
    let study = Study::plain(
        "workload: [{name: bi, users: 10, think: 1h, mix: {short: 1}}]\nduration: 1h\ngrowth: {data: 10%, load: 20%}",
    );
    let scaled = study.metric(&["growth=null", "scale=1.331", "workload.bi.users=17"], "latency_mean_s");
    assert_eq!(study.metric(&["month=3"], "latency_mean_s"), scaled);
    assert_eq!(study.column("summary.csv", "queries"), [17.0]);
}

#[test]
fn each_month_has_the_fewest_workers_with_which_a_run_of_that_month_passes() {
    let study = Study::plain(GROWING);
    let printed = forecast(&study, "9", &[]);
    let (rows, other) = (study.rows("forecast.csv"), Study::plain(GROWING));
    assert_eq!(study.column("forecast.csv", "month"), (0..=9).map(f64::from).collect::<Vec<_>>());
    for row in &rows {
        other.run(&[&format!("month={}", row["month"]), "sweep={cluster.workers: [1, 2, 3, 4, 5, 6, 7, 8]}"]);
        let needed = 1.0
            + other.column("summary.csv", "latency_max_s").iter().position(|secs| *secs < 69.0).unwrap()
                as f64;
        assert_eq!(
            (number(row, "workers_needed"), row["meets_targets"] == "true"),
            (needed, needed <= 2.0),
            "{row:?}"
        );
        assert_near(number(row, "price_per_month"), needed * 1.5 * 730.0, 1e-9);
    }
    // 60 s, 66 s, and then 73 s.
    assert!(printed.contains("first misses a target in month 2"), "{printed}");
    assert!(study.page().contains("Keep 2 workers of 4 vCPUs and 64.0 GB now"), "{}", study.page());
}

#[test]
fn a_schedule_keeps_its_proportions_and_a_search_may_change_the_machine() {
    let study = Study::plain(GROWING);
    forecast(&study, "9", &[r#"scaling={schedule: [{at: "12:00", workers: 1}, {at: "23:00"}]}"#]);
    let last = study.rows("forecast.csv").pop().unwrap();
    assert_eq!(number(&last, "fewest_workers"), (number(&last, "workers_needed") / 2.0).ceil());
    let printed = forecast(&study, "2", &["search={cluster.worker: [{type: D13_v2, price_per_hour: 1}]}"]);
    assert_eq!(study.column("forecast.csv", "price_per_month"), [1460.0, 1460.0, 2190.0]);
    assert!(printed.contains("5,110 on D13_v2"), "{printed}");
}

#[test]
fn a_target_that_no_size_meets_is_said_to_be_so() {
    let study = Study::plain(GROWING);
    let printed = forecast(&study, "1", &["expect.0.below=1"]);
    assert!(printed.contains("No cluster that was tried meets the targets now"), "{printed}");
    assert!(study.rows("forecast.csv").iter().all(|row| row["workers_needed"].is_empty()));
}

#[test]
fn the_first_join_to_outgrow_the_planners_budget_is_named() {
    let study = Study::new(
        "
cluster: {workers: 2, worker: D14_v2}
tables: {sales: {rows: 4e8, row_bytes: 40}, orders: {rows: 2e8, row_bytes: 40}}
queries: [{name: both, scan: {table: sales}, steps: [join: {table: orders, keep: 0.05}, aggregate: {groups: 10}]}]
workload: [{name: bi, sequence: [both]}]
replications: 1
growth: {data: 50%}
expect: [{metric: latency_max_s, below: 1h}]",
    );
    let month =
        (0..6).position(|month| study.metric(&[&format!("month={month}")], "map_joins") == 0.0).unwrap();
    let printed = study.llapsim(&["forecast", "s.yaml", "--months", "5"], &[]);
    assert!(month > 0 && printed.contains(&format!("in both. In month {month} it becomes a")), "{printed}");
}

#[test]
fn the_shortcuts_find_the_prices_of_an_exhaustive_forecast() {
    let study = Study::plain(
        r#"
workload: [{name: bi, rate: 12/h, shape: office, weekend: 0.1, mix: {short: 3, wide: 1}}]
duration: 7d
growth: {data: 6%}
expect: [{metric: latency_p95_s, below: 45}]
search:
  cluster.worker: [{type: D13_v2, price_per_hour: 1}, {type: D14_v2, price_per_hour: 2}]
  cluster.workers: {from: 1, to: 16}"#,
    );
    let [quick, exhaustive] = [&[][..], &["--exhaustive"]].map(|more| {
        study.llapsim(
            &[&["forecast", "s.yaml", "--months", "14", "--out", "out"], more].concat(),
            &["cluster.workers=6"],
        );
        study.text("forecast.csv")
    });
    assert_eq!(quick, exhaustive);
    let prices = study.column("forecast.csv", "price_per_month");
    assert!(prices[14] > prices[0] && quick.contains("true") && quick.contains("false"), "{quick}");
}
