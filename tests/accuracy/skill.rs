//! How well a change is predicted, beside the guess that nothing changes. tests/lab/changes.toml has the experiments.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Map;

use crate::changes::{BEFORE, phases, runs, text, variant};
use crate::files::{Project, Row, is_updating, number, quantile, read_table, results, write_table};
use crate::recordings::{self, Experiment};
use crate::{lab, profiles};

/// The held-out predictions from profiles may not be worse than these. Tighten them when the model improves.
const MEDIAN_ERROR: f64 = 0.21;
const P90_ERROR: f64 = 0.48;
const SHARE_OF_GUESS: f64 = 0.54;
const RIGHT_DIRECTIONS: f64 = 0.95;
const FILE: &str = "skill.csv";
const COSTS: &str = "accuracy/skill-costs.yaml";
const HEADER: [&str; 9] = [
    "case",
    "change",
    "split",
    "predicted_from",
    "observed_before_s",
    "observed_after_s",
    "predicted_after_s",
    "noise_share",
    "predicted_before_s",
];

/// The two phases before are one variant.
fn variant_name(experiment: &Experiment, phase: &str) -> String {
    format!("{} {}", experiment.name, if BEFORE.contains(&phase) { BEFORE[0] } else { phase })
}

/// A run that failed has no latency to predict.
fn succeeded(run: &&Row) -> bool {
    run["status"] == "ok"
}

fn calibrate(experiments: &[Experiment], more: &[&str]) -> Project {
    let (project, mut variants, mut observed) = (Project::new(), Map::new(), Vec::new());
    for experiment in experiments {
        for phase in phases(experiment) {
            let name = variant_name(experiment, text(phase, "name"));
            let cells =
                |run: &Row| lab::OBSERVED.map(|column| run.get(column).unwrap_or(&name).clone()).into();
            observed.extend(runs(experiment, text(phase, "name")).filter(succeeded).map(cells));
            variants.entry(name).or_insert_with(|| variant(experiment, phase).into());
        }
    }
    write_table(&project.path("observed.csv"), &lab::OBSERVED, observed);
    let arguments = [&["--observed", "observed.csv"], more].concat();
    println!("{}", project.llapsim("calibrate", &lab::scenario(variants, 5), &arguments));
    project
}

/// A query's runs in the rounds that have the change. The host's speed in other rounds says nothing of these.
fn rounds_with<'a>(experiment: &'a Experiment, query: &str, change: &str) -> Vec<&'a Row> {
    let mut own: Vec<&Row> = experiment.runs.iter().filter(|run| run["query"] == query).collect();
    // An id begins with the time.
    own.sort_by_key(|run| &run["query_id"]);
    let rounds = own.chunk_by(|last, next| last["phase"] != BEFORE[1] || next["phase"] == BEFORE[1]);
    rounds.filter(|round| round.iter().any(|run| run["phase"] == change)).flatten().copied().collect()
}

/// `predict` is given a phase and a query.
fn rows_of(experiment: &Experiment, way: &str, predict: &dyn Fn(&str, &str) -> f64) -> Vec<Vec<String>> {
    let mut rows = Vec::new();
    for change in
        phases(experiment).iter().map(|phase| text(phase, "name")).filter(|name| !BEFORE.contains(name))
    {
        let cases: BTreeSet<_> = runs(experiment, change).map(|run| (&run["query"], &run["split"])).collect();
        for (query, split) in cases {
            let bracketed = rounds_with(experiment, query, change);
            let observed = |phases: &[&str]| {
                let own = bracketed.iter().copied().filter(|run| phases.contains(&run["phase"].as_str()));
                quantile(own.filter(succeeded).map(|run| number(run, "latency_s")), 0.5)
            };
            let predicted = |phase| predict(phase, query);
            let [first, again] = BEFORE.map(|phase| observed(&[phase]));
            let noise = (first - again).abs() / ((first + again) / 2.0);
            let figures =
                [observed(&BEFORE), observed(&[change]), predicted(change), noise, predicted(BEFORE[0])];
            let names = [format!("{} {query}", experiment.name), change.into(), split.clone(), way.into()];
            rows.push(names.into_iter().chain(figures.map(|figure| format!("{figure:.3}"))).collect());
        }
    }
    rows
}

pub fn compare() {
    let experiments = recordings::changes();
    if is_updating() {
        fs::copy(calibrate(&experiments, &[]).path("out/costs.yaml"), results(COSTS)).unwrap();
    }
    let project =
        calibrate(&experiments, &["--no-fit", "--set", &format!("costs={}", results(COSTS).display())]);
    let predictions = project.table("cases.csv");
    let from_plans = experiments.iter().flat_map(|one| {
        let is_case = |row: &Row, phase: &str, query: &str| {
            row["variant"] == variant_name(one, phase) && row["query"] == query
        };
        rows_of(one, "plan", &|phase, query| {
            number(predictions.iter().find(|row| is_case(row, phase, query)).unwrap(), "predicted_s")
        })
    });
    let has_changes = |one: &&Experiment| phases(one).len() > BEFORE.len();
    let from_profiles = experiments.iter().filter(has_changes).flat_map(|one| {
        let latencies = profiles::latencies(one);
        rows_of(one, "profile", &|phase, query| latencies[&(phase.into(), query.into())])
    });
    write_table(&project.path(FILE), &HEADER, from_plans.chain(from_profiles));
    if is_updating() {
        fs::copy(project.path(FILE), results(FILE)).unwrap();
    }
    let rows = read_table(&project.path(FILE));
    let held_out = |way: &str| -> Vec<&Row> {
        rows.iter().filter(|row| row["split"] == "held_out" && row["predicted_from"] == way).collect()
    };
    for way in ["plan", "profile"] {
        let rows = held_out(way);
        describe(&format!("from a {way}, held out"), &rows);
        for change in rows.iter().map(|row| &row["change"]).collect::<BTreeSet<_>>() {
            describe(
                change,
                &rows.iter().copied().filter(|row| row["change"] == *change).collect::<Vec<_>>(),
            );
        }
    }
    assert!(rows == read_table(&results(FILE)), "results/{FILE} is stale; docs/accuracy.md has the command");
    hold(&held_out("profile"), &profiles::stamp(&experiments[0]));
}

/// Holds the predictions from profiles to their limits, and the stamp to what they are.
fn hold(rows: &[&Row], stamp: &str) {
    let errors = |column: &str| -> Vec<f64> {
        rows.iter().map(|row| (number(row, column) / number(row, "observed_after_s") - 1.0).abs()).collect()
    };
    let (own, guessed) = (errors("predicted_after_s"), errors("observed_before_s"));
    let [median, p90] = [0.5, 0.9].map(|share| quantile(own.iter().copied(), share));
    let gaps = rows
        .iter()
        .map(|row| (number(row, "predicted_before_s") / number(row, "observed_before_s") - 1.0).abs());
    println!("the replay of one run lies {:.3} from the median of all runs before", quantile(gaps, 0.5));
    let share_of_guess = own.iter().sum::<f64>() / guessed.iter().sum::<f64>();
    let rises = |row: &Row, column: &str| number(row, column) > number(row, "observed_before_s");
    let clear: Vec<_> = rows.iter().filter(|row| is_clear(row)).collect();
    let right =
        clear.iter().filter(|row| rises(row, "predicted_after_s") == rises(row, "observed_after_s")).count();
    println!(
        "from profiles: {share_of_guess:.3} of the guess's error in sum; {right} of {} directions right",
        clear.len()
    );
    assert!(median <= MEDIAN_ERROR && p90 <= P90_ERROR && share_of_guess <= SHARE_OF_GUESS);
    assert!(right as f64 >= RIGHT_DIRECTIONS * clear.len() as f64);
    let [median, p90, guess] =
        [median, p90, quantile(guessed, 0.5)].map(|share| format!("{:.0}%", 100.0 * share));
    let told = format!(
        "predicted {median} off at the median and {p90} at the 90th percentile. Guessing that nothing changes was {guess} off"
    );
    assert!(stamp.contains(&told), "src/report/stamp.rs should say: {told}");
}

/// Whether the real change exceeds three times its noise.
fn is_clear(row: &Row) -> bool {
    (number(row, "observed_after_s") / number(row, "observed_before_s") - 1.0).abs()
        > 3.0 * number(row, "noise_share")
}

/// Prints the figures of docs/accuracy.md.
fn describe(what: &str, rows: &[&Row]) {
    let (before, after) =
        (|row: &Row| number(row, "observed_before_s"), |row: &Row| number(row, "observed_after_s"));
    let errors = |guess: &dyn Fn(&Row) -> f64| {
        let each = || rows.iter().map(|row| (guess(row) / after(row) - 1.0).abs());
        format!("{:.3} and {:.3}", quantile(each(), 0.5), quantile(each(), 0.9))
    };

    println!(
        "{what}: {} cases of {:.1} s, noise {:.3}, {} beyond three times theirs; median and p90 error: as \
         predicted {}, the time before times the simulated ratio {}, no change {}",
        rows.len(),
        quantile(rows.iter().map(|row| before(row)), 0.5),
        quantile(rows.iter().map(|row| number(row, "noise_share")), 0.5),
        rows.iter().filter(|row| is_clear(row)).count(),
        errors(&|row| number(row, "predicted_after_s")),
        errors(&|row| before(row) * number(row, "predicted_after_s") / number(row, "predicted_before_s")),
        errors(&before),
    );
}
