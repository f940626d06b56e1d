//! True rows from printed dates and from stated sizes, and the weight of what is guessed.

use super::sketch::{self, SINK, WRITE};
use super::*;
use crate::plan::guesses::{self, Subject};
use crate::plan::spec::Table;

const MARCH: &str = "predicate: day BETWEEN DATE'2024-03-01' AND DATE'2024-03-31' (type: boolean)";

/// Hive keeps a ninth of a calendar of 36,000 days, and so a ninth of the trips.
fn through_calendar() -> String {
    sketch::plan(
        &["Map 1 <- Map 2 (BROADCAST_EDGE)"],
        &[
            (
                "Map 1",
                &["TableScan|alias: trips|900000000", &sketch::join("Inner", "1 Map 2", 100_000_000), WRITE],
            ),
            ("Map 2", &["TableScan|alias: days|36000", &format!("Filter Operator|{MARCH}|4000"), SINK]),
        ],
    )
}

fn own_dates(printed_rows: u32) -> String {
    let filter = format!("Filter Operator|{MARCH}|{printed_rows}");
    sketch::plan(&[], &[("Map 1", &["TableScan|alias: trips|900000000", &filter, WRITE])])
}

/// The rows that Hive expects and those that are written, and the warnings.
fn written(text: &str, days: Option<f64>, keep: &[(&str, f64)]) -> (f64, f64, usize) {
    let (plan, mut warnings) = (read(text), Warnings::default());
    let tables = BTreeMap::from([("trips".to_string(), Table { days, ..Table::default() })]);
    let catalog = &Catalog::new(&[&plan], &tables, storage(), &mut warnings);
    let keep = keep.iter().map(|(table, share)| (table.to_string(), *share)).collect();
    let stated = &Stated { keep, ..Stated::default() };
    let outline = with_request(&plan, |request| {
        server(&[]).outline(Request { catalog, stated, ..request }, true, &mut warnings)
    });
    let write = outline.unwrap().vertices.pop().unwrap().operators.pop().unwrap();
    (write.estimated_rows, write.rows.round(), warnings.iter().count())
}

#[test]
fn a_month_is_its_share_of_the_tables_days_and_a_guessed_span_is_reported() {
    for text in [through_calendar(), own_dates(100_000_000)] {
        assert_eq!(written(&text, Some(310.0), &[]), (1e8, 9e7, 0));
        assert_eq!(written(&text, None, &[]), (1e8, (9e8 * 31.0 / 1826.0_f64).round(), 1));
    }
}

#[test]
fn a_share_that_hive_worked_out_from_statistics_stands() {
    assert_eq!(written(&own_dates(7_000_000), None, &[]), (7e6, 7e6, 0));
}

#[test]
fn a_stated_share_changes_the_true_rows_through_a_join_and_leaves_the_estimates() {
    assert_eq!(written(&own_dates(7_000_000), None, &[("trips", 0.5)]), (7e6, 4.5e8, 0));
    assert_eq!(written(&through_calendar(), None, &[("days", 1.0 / 18.0)]), (1e8, 5e7, 0));
}

/// With no column statistics, Hive expects a group for half the rows.
fn blind_grouping() -> String {
    let merge = "Group By Operator|keys: KEY.k (type: int)|mode: complete|500000";
    sketch::plan(
        &["Reducer 2 <- Map 1 (SIMPLE_EDGE)"],
        &[("Map 1", &["TableScan|alias: trips|1000000", SINK]), ("Reducer 2", &[merge, WRITE])],
    )
}

#[test]
fn stated_groups_replace_hives_guess() {
    let stated = &Stated { groups: [("Reducer 2".into(), 365.0)].into(), ..Stated::default() };
    let outline = with_request(&read(&blind_grouping()), |request| {
        server(&[]).outline(Request { stated, ..request }, true, &mut Warnings::default())
    });
    assert_eq!(
        [outline.unwrap(), as_recorded(&blind_grouping())].map(|plan| plan.rows("Reducer 2", "write")),
        [365.0, 5e5]
    );
}

#[test]
fn a_guess_is_named_with_its_effect_unless_that_is_small() {
    let named = |text: &str| {
        with_request(&read(text), |request| {
            guesses::weightiest(&[Subject { name: "q", planner: &server(&[]), request }])
                .map(|found| found.cause)
        })
    };
    // The scan and the shuffle have a million rows each, and the aggregate and the write lose a quarter each.
    assert!(named(&blind_grouping()).unwrap().ends_with("the groups of Reducer 2 in `q` (-17%)"));
    // The filter and the write each gain 31 days of 1826, beside a scan of them all.
    assert_eq!(named(&own_dates(100_000_000)), None);
    let year = own_dates(100_000_000).replace("2024-03-31", "2025-02-28");
    assert!(named(&year).unwrap().ends_with("the days of `trips` (+29%)"));
}
