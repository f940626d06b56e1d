//! Expected figures are from the published failures, or worked out from Hive's formulas.

use serde::Deserialize;

use super::*;
use crate::config::Settings;
use crate::memory::budget::{JoinBudget, Oversubscription};
use crate::memory::hash_table::{Contents, HashTable, KeyKind, TableRules};
use crate::testing::{mutation, reference};
use crate::units::Bytes;

/// Hive 3.1 at 1 GB, with 2^27 slots of 16 bytes and 154 counted buffers.
const ERROR: &str = "org.apache.hadoop.hive.ql.exec.mapjoin.MapJoinMemoryExhaustionError: Hash table loading \
    exceeded memory limits for input: Reducer 12 numEntries: 80000000 estimatedMemoryUsage: 3439352176 \
    effectiveThreshold: 3435973856 memoryMonitorInfo: { isLlap: true executorsPerNode: 12 \
    maxExecutorsOverSubscribeMemory: 3 memoryOverSubscriptionFactor: 0.20000000298023224 memoryCheckInterval: \
    100000 noConditionalTaskSize: 1073741824 adjustedNoConditionalTaskSize: 1717986928 hashTableInflationFactor: \
    2.0 threshold: 3435973856 }";
const SLOT_ERROR: &str = "MapJoinMemoryExhaustionError: Vector MapJoin Long Hash Table cannot grow any more -- use \
    a smaller container size. Current logical size is 536870912 and the limit is 268435456. Estimated key count \
    was not available.\n\tat org.apache";
const LOCAL_ERROR: &str = "MapJoinMemoryExhaustionError: 2026-03-04 09:00:00\tProcessing rows:\t900000\tHashtable \
    size:\t899999\tMemory usage:\t480000000\tpercentage:\t0.93\n\tat org.apache";

fn diagnose(log: &str) -> Vec<Diagnosis> {
    Findings::of(log).0
}

fn only(log: &str) -> Diagnosis {
    let mut all = diagnose(log);
    assert_eq!(all.len(), 1, "{log}: {all:?}");
    all.remove(0)
}

fn cut_after(words: &str) -> &'static str {
    &ERROR[..ERROR.find(words).unwrap() + words.len()]
}

#[test]
#[ignore = "needs ../shared"]
fn the_articles_error_is_explained_and_its_contradiction_named() {
    let found = only(&reference::text("data/logs/exhaustion.log"));
    assert_eq!(found.arithmetic.excess_bytes, Some(630_840_040));
    assert!((found.arithmetic.excess_share.unwrap() - 0.172).abs() < 0.0005);
    let contradiction = Contradiction::AdjustedSize {
        computed_bytes: 1_628_508_450,
        fitting_size_bytes: Some(Bytes::mib(1092).0),
        fits_article: true,
    };
    assert_eq!(found.contradictions, [contradiction]);
    assert_eq!(found.versions, [HiveVersion::Hdp26]);

    let [table] = found.tables[..] else { panic!("{found:?}") };
    assert_eq!((table.layout, table.slots, table.is_exact), (Layout::IntegerSet, 1 << 28, true));
    assert_eq!((table.keys_at_last_doubling(), table.keys_at_next_doubling()), (100_663_296, 201_326_592));
    let Some(Growth::Doubled { bytes_before, new_key_share: Some((least, most)) }) = table.growth else {
        panic!("{found:?}")
    };
    assert_eq!(bytes_before, (2 << 30) + 16_616);
    assert!((least - 0.9869).abs() < 1e-4 && (most - 0.9879).abs() < 1e-4, "{least} to {most}");
    use Remedy::*;
    assert!(matches!(found.remedies[..], [Statistics, ShuffleJoin, RaiseThreshold { .. }]));
}

#[test]
#[ignore = "needs ../shared"]
fn a_measured_tables_kind_and_slots_are_told_from_its_size_alone() {
    #[derive(Debug, Deserialize)]
    struct Row {
        kind: String,
        final_slots: u64,
        hive_estimate_bytes: u64,
    }
    for row in reference::rows::<Row>("oracles/hashtable_sizes.csv") {
        let layout = match row.kind.as_str() {
            "long_set" => Layout::IntegerSet,
            "long_map" => Layout::IntegerMap,
            "string_set" => Layout::BytesSet,
            "string_map" => Layout::BytesMap,
            _ => Layout::MultiKeyMap,
        };
        // The monitor sees the table in its container.
        let tables = Table::of_size(Bytes(row.hive_estimate_bytes + 88), &Default::default());
        let is_right =
            |table: &Table| (table.layout, table.slots, table.is_exact) == (layout, row.final_slots, true);
        assert!(tables.iter().any(is_right), "{row:?}: {tables:?}");
        // A few megabytes of slots can pass for a buffer, but no table so small is ever stopped.
        assert!(tables.len() == 1 || row.hive_estimate_bytes < 1 << 30, "{row:?}: {tables:?}");
    }
}

#[test]
fn a_consistent_error_has_no_contradiction_and_fits_the_releases_that_compute_so() {
    let found = only(ERROR);
    assert_eq!((found.missing, found.contradictions), (vec![], vec![]));
    assert_eq!(found.versions, [HiveVersion::Hdp31, HiveVersion::Apache31]);
    assert_eq!((found.tables[0].layout, found.tables[0].slots), (Layout::IntegerMap, 1 << 27));
    assert_eq!(found.tables[0].growth, Some(Growth::BuffersFilled));
    let last = Remedy::RaiseThreshold {
        least_inflation_factor: Some(2.01),
        least_executor_memory_bytes: Some(5_159_028_264),
    };
    assert_eq!(found.remedies, [Remedy::Statistics, Remedy::ShuffleJoin, Remedy::Rerun, last]);
}

#[test]
fn hive_30079_is_told_from_a_table_that_grew() {
    let found = only(
        "Hash table loading exceeded memory limits for input: Map 10 numEntries: 100000 estimatedMemoryUsage: \
         8589967648 effectiveThreshold: 5153960788",
    );
    assert_eq!((found.tables[0].slots, found.tables[0].growth), (1 << 29, Some(Growth::OverAllocated)));
    assert_eq!(found.versions, [HiveVersion::Apache40, HiveVersion::Apache41, HiveVersion::Apache42]);
    assert_eq!(found.remedies[0], Remedy::StartSmaller { factor: 2 });
}

#[test]
fn a_simulated_error_gives_back_the_table_and_release_behind_it() {
    let kinds =
        [(KeyKind::Integer, 0.0), (KeyKind::Integer, 8.0), (KeyKind::Bytes, 30.0), (KeyKind::Multi, 0.0)];
    for version in version::fitting(&[]) {
        for ((key, value_bytes), fast) in kinds.into_iter().flat_map(|kind| [(kind, "true"), (kind, "false")])
        {
            let given = [
                ("hive.execution.mode", "llap"),
                ("hive.auto.convert.join.noconditionaltask.size", "1GB"),
                ("hive.vectorized.execution.mapjoin.native.fast.hashtable.enabled", fast),
            ];
            let settings = Settings::with(version, &given);
            let contents = Contents {
                rows: 4e8,
                distinct_keys: 4e8,
                estimated_keys: None,
                key,
                key_bytes: 9.0,
                value_bytes,
            };
            let table = HashTable { contents, rules: TableRules::new(&settings) };
            let budget = JoinBudget::new(&settings, Oversubscription::Hive, Bytes::gib(6));
            let mut step = table.step_after(0, &budget);
            while !step.exhausted {
                step = table.step_after(step.rows, &budget);
            }
            let found = only(&budget.exhaustion_error("Map 2", step.rows, table.estimate_at(step.rows)));
            assert!(found.contradictions.is_empty() && found.versions.contains(&version), "{found:?}");
            let is_right =
                |table: &Table| table.slot_bytes == step.arrays.slot_bytes && table.growth.is_some();
            assert!(!found.tables.is_empty() && found.tables.iter().all(is_right), "{found:?}");
            assert_eq!(found.arithmetic.executor_memory_bytes, Some(Bytes::gib(6).0));
        }
    }
}

#[test]
fn each_edit_is_named_as_the_contradiction_that_it_makes() {
    use Contradiction::*;
    for (printed, edited, expected) in [
        (" threshold: 3435973856", " threshold: 3000000000", Threshold { computed_bytes: 3_435_973_856 }),
        ("effectiveThreshold: 3435973856", "effectiveThreshold: 3000000000", EffectiveBelowThreshold),
        ("3439352176", "3435973856", UsageWithinThreshold),
        ("80000000", "80000001", EntriesBetweenChecks),
        ("isLlap: true", "isLlap: false", MonitorOff { figure: Field::IsLlap }),
        ("100000", "0", MonitorOff { figure: Field::Interval }),
        (
            "1073741824",
            "10",
            AdjustedSize { computed_bytes: 16, fitting_size_bytes: Some(1 << 30), fits_article: false },
        ),
    ] {
        assert_eq!(only(&ERROR.replace(printed, edited)).contradictions, [expected], "{edited}");
    }
    assert_eq!(only(&ERROR.replace("Hash table", "VectorMapJoin Hash table")).versions, []);
}

#[test]
fn a_paste_gives_the_clean_lines_figures() {
    let chars: Vec<char> = ERROR.chars().collect();
    let wrapped = |width: usize, margin: &str| {
        chars.chunks(width).map(|line| format!("{margin}{}\r\n", String::from_iter(line))).collect::<String>()
    };
    let mut pastes = vec![
        format!("ERROR : Vertex failed, diagnostics=[Error: {ERROR}\n\tat org.apache.Loader.load(L.java:1)]"),
        serde_json::json!({"log": format!("Caused by: {ERROR}\n\tat org")}).to_string(),
        ERROR.split_once("Error: ").unwrap().1.to_string(),
        ERROR.replace(' ', "\n"),
        ERROR.replace(' ', "\u{a0}"),
        ERROR.replace(": ", "=").replace('{', "\\{"),
        ERROR.replace("3439352176", "**3,439,352,176**"),
    ];
    pastes.extend((40..=200).flat_map(|width| ["", "> "].map(|margin| wrapped(width, margin))));
    let clean = only(ERROR).message.figures;
    for paste in pastes {
        assert_eq!(only(&paste).message.figures, clean, "{paste}");
    }
}

#[test]
fn missing_figures_are_named_and_none_is_taken_from_another_line() {
    let later = "\n2026-03-04 09:00:00 INFO Checking usage: estimatedMemoryUsage: 5 effectiveThreshold: 6";
    let found = only(&format!("{}{later}", cut_after("80000000")));
    assert_eq!(found.message.figures.count(Field::Entries), Some(80_000_000));
    assert_eq!((found.missing.len(), found.missing[0]), (11, Field::Usage));
    assert_eq!((found.message.ends_at, found.arithmetic.excess_bytes), (Some(Field::Entries), None));
    assert!(found.tables.is_empty() && found.clues.is_empty());

    for unusable in ["343935...", "3.2 GB", "3 GB", "XXXX", "-5", "99999999999999999999"] {
        assert_eq!(only(&ERROR.replace("3439352176", unusable)).missing, [Field::Usage], "{unusable}");
    }
    assert_eq!(only("it died of MapJoinMemoryExhaustionError again").missing.len(), 13);
}

#[test]
fn repeats_and_cut_copies_count_as_one_error() {
    let other = ERROR.replace("Reducer 12", "Map 1");
    let lines = ["start", cut_after("Usage: 3439"), &other, ERROR, "MapJoinMemoryExhaustionError", ERROR];
    let found = diagnose(&lines.join("\r\n"));
    let places: Vec<_> =
        found.iter().map(|one| (one.message.figures.input(), &one.message.lines[..])).collect();
    assert_eq!(places, [(Some("Reducer 12"), &[2, 4, 6][..]), (Some("Map 1"), &[3])]);
}

#[test]
fn the_errors_two_other_causes_are_not_blamed_on_the_monitor() {
    let found = only(SLOT_ERROR);
    assert_eq!((found.message.kind, found.missing), (Kind::SlotLimit, vec![]));
    assert_eq!(found.message.figures.count(Field::SlotLimit), Some(1 << 28));
    assert_eq!(found.remedies, [Remedy::Statistics, Remedy::ShuffleJoin, Remedy::Rerun]);

    let found = only(LOCAL_ERROR);
    assert_eq!((found.message.kind, found.missing), (Kind::LocalTask, vec![]));
    assert_eq!(found.remedies.last(), Some(&Remedy::LocalHeap));
}

#[test]
fn no_shortage_is_invented() {
    let log =
        "state: ACCEPTED\nChecking hash table loader memory usage for input: Map 2 numEntries: 100000\n";
    assert!(diagnose(log).is_empty() && Findings::of(log).1.is_empty());
}

#[test]
fn a_damaged_log_gives_only_figures_that_it_holds() {
    mutation::check(&[ERROR, ERROR, SLOT_ERROR, LOCAL_ERROR], 2000, |log| {
        let digits: String = log.chars().filter(char::is_ascii_digit).collect();
        let found = diagnose(log);
        for figures in found.iter().map(|one| &one.message.figures) {
            let mut counts = figures.0.keys().filter_map(|field| figures.count(*field));
            assert!(counts.all(|count| digits.contains(&count.to_string())), "{figures:?}");
        }
        assert!(log.contains("NaN") || !crate::report::diagnosis::text(&found, &[], None).contains("NaN"));
        assert!(
            serde_json::from_str::<serde_json::Value>(&crate::report::diagnosis::json(&found, &[], None))
                .is_ok()
        );
    });
}

/// The lab's Hive 4 loaded two million rows, for which it made 2^22 slots.
#[test]
fn a_real_optimized_table_is_recognised_and_tells_no_release() {
    let found = only(
        "MapJoinMemoryExhaustionError: Hash table loading exceeded memory limits for input: Map 3 numEntries: \
         1000000 estimatedMemoryUsage: 75514700 effectiveThreshold: 71565312",
    );
    let tables: Vec<_> =
        found.tables.iter().map(|table| (table.layout, table.slots, table.reworked)).collect();
    assert_eq!(tables, [(Layout::Optimized, 1 << 22, None)]);
}

/// Each is a set of 2^24 slots, which has room for 6.3 million keys before its last doubling.
#[test]
fn a_table_that_hive_4_sized_from_its_estimate_is_not_said_to_have_doubled() {
    let growth = |rows: u64, overhead: u64| {
        let usage = (16 << 24) + overhead;
        let figures =
            format!("numEntries: {rows} estimatedMemoryUsage: {usage} effectiveThreshold: 200000000 ...");
        only(&format!("Hash table loading exceeded memory limits for input: Map 3 {figures}")).tables[0]
            .growth
    };
    let (of_hive_3, of_hive_4) = (16_616, 2 * 16_528);
    assert!(matches!(growth(7_000_000, of_hive_3), Some(Growth::Doubled { .. })));
    assert_eq!(
        [growth(7_000_000, of_hive_4), growth(100_000, of_hive_4)],
        [None, Some(Growth::OverAllocated)]
    );
}

#[test]
fn a_message_is_whole_wherever_a_long_log_is_divided() {
    let wrapped = ERROR.replace(' ', "\n");
    let stack = "java.lang.OutOfMemoryError: Java heap space\n\tat ByteBuffer.allocate\n\tat PipelinedSorter.<init>\n";
    let summary = |lines_before: usize| {
        let (errors, others) = Findings::of(&format!(
            "{}{stack}{wrapped}",
            "INFO all is well, as it was before\n".repeat(lines_before)
        ));
        let ([error], [other]) = (&errors[..], &others[..]) else { panic!("{errors:?} {others:?}") };
        let lines: Vec<u64> =
            error.message.lines.iter().chain([&other.line]).map(|line| line - lines_before as u64).collect();
        (error.message.figures.clone(), other.explanation.fix.clone(), lines)
    };
    // The first megabyte ends within the stack, and then within each part of the error.
    for lines_before in (0..20).step_by(2).map(|fewer| (1 << 20) / 35 - fewer) {
        assert_eq!(summary(lines_before), summary(0));
    }
}
