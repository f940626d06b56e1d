//! No input is accepted and then ignored. tests/every_input/changes.yaml changes each one where it should matter.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::Deserialize;
use serde_json::Value;

use super::{caveat, stamp};
use crate::analysis::targets::evaluate;
use crate::config::{is_hadoop_key, keys};
use crate::error::Warnings;
use crate::scenario::{Overrides, Scenario, schema};
use crate::study::Study;

const FILE: &str = "tests/every_input/changes.yaml";
/// The fields of these are not told apart: each is one value with several spellings, or a record that a command writes.
const WHOLE: [&str; 8] =
    ["think", "compile", "task_time", "shape", "calibration", "replay", "config", "compiled_with.config"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Trials {
    scenario: Value,
    /// The fields that no run can show, with the reason.
    exempt: BTreeMap<String, String>,
    situations: BTreeMap<String, Situation>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Situation {
    /// Another, whose `given` comes first.
    within: Option<String>,
    #[serde(default)]
    given: Vec<String>,
    #[serde(default)]
    changes: Vec<String>,
}

impl Trials {
    fn read() -> Self {
        serde_saphyr::from_str(&std::fs::read_to_string(FILE).unwrap()).unwrap()
    }

    fn given(&self, name: &str) -> Vec<String> {
        let situation = &self.situations[name];
        [
            situation.within.as_ref().map(|outer| self.given(outer)).unwrap_or_default(),
            situation.given.clone(),
        ]
        .concat()
    }

    /// All that a user is told, but for what only repeats the input.
    fn outcome(&self, set: Vec<String>) -> Result<String, String> {
        let (overrides, mut warnings) = (Overrides { set, seed: None }, Warnings::default());
        let scenario = Scenario::parse(&self.scenario.to_string(), FILE.as_ref(), &overrides, &mut warnings)
            .map_err(|problem| problem.to_string())?;
        let messages: Vec<_> = warnings.iter().map(|warning| &warning.cause).collect();
        let variants = &scenario.variants;
        let mut told = format!(
            "{:?}",
            (messages, stamp::notes(variants), caveat::caveat_for(variants), scenario.baseline)
        );
        for outcome in Study::run(&scenario, || ()).outcomes {
            let (variant, summary) = (outcome.variant, outcome.summary.as_ref());
            let verdicts: Vec<_> =
                evaluate(variant, summary).iter().map(|one| (one.is_met(), one.actual)).collect();
            let (bill, has_findings) =
                (summary.map(|summary| summary.bill), variant.lint().has_open_findings());
            told +=
                &format!("{:?}", (outcome.runs().unwrap(), outcome.reason(), verdicts, bill, has_findings));
        }
        Ok(told)
    }
}

#[test]
fn each_change_alters_a_result_or_a_message() {
    let trials = Trials::read();
    let faults = trials.situations.par_iter().flat_map_iter(|(name, situation)| {
        let (trials, given) = (&trials, trials.given(name));
        let before = trials.outcome(given.clone());
        situation.changes.iter().filter_map(move |change| {
            match (&before, trials.outcome([&given[..], std::slice::from_ref(change)].concat())) {
                (Err(problem), _) => Some(format!("{name} is refused: {problem}")),
                (_, Err(problem)) => Some(format!("{name}: {change} is refused: {problem}")),
                (Ok(before), Ok(after)) => {
                    (*before == after).then(|| format!("{name}: {change} changes nothing"))
                }
            }
        })
    });
    let mut faults: Vec<String> = faults.collect();
    faults.dedup();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn every_field_and_every_modelled_key_has_a_change() {
    let trials = Trials::read();
    let changes = trials.situations.values().flat_map(|situation| &situation.changes);
    let mut changed: Vec<String> = trials.exempt.keys().cloned().collect();
    for (path, value) in changes.filter_map(|change| change.split_once('=')) {
        changed.extend(is_hadoop_key(path).then(|| "config".into()));
        given_paths(path.into(), &serde_saphyr::from_str(value).unwrap(), &mut changed);
    }
    let mut inputs: Vec<String> = keys::ALL.iter().map(|key| key.info().name.into()).collect();
    schema_paths(String::new(), &schema::json(), &mut inputs);
    let covers = |input: &str, path: &str| {
        let mut parts = path.split('.');
        input.split('.').all(|wanted| parts.next().is_some_and(|part| wanted == "*" || wanted == part))
    };
    let is_covered = |input: &String| match is_hadoop_key(input) {
        true => changed.contains(input),
        false => changed.iter().any(|path| covers(input, path)),
    };
    inputs.retain(|input| !is_covered(input));
    inputs.dedup();
    assert!(inputs.is_empty(), "{FILE} has no change of:\n{}", inputs.join("\n"));
}

fn given_paths(path: String, value: &Value, paths: &mut Vec<String>) {
    match value {
        Value::Object(fields) => {
            fields.iter().for_each(|(name, own)| given_paths(format!("{path}.{name}"), own, paths))
        }
        Value::Array(items) => items.iter().for_each(|item| given_paths(format!("{path}.0"), item, paths)),
        _ => {}
    }
    paths.push(path);
}

/// `*` stands for any item of a list, or any name that the user chooses.
fn schema_paths(path: String, schema: &Value, paths: &mut Vec<String>) {
    let below = |name: &str| format!("{path}.{name}").trim_start_matches('.').to_string();
    let is_whole = !path.starts_with("costs") && WHOLE.iter().any(|name| path.ends_with(name));
    if !is_whole {
        for (name, field) in schema["properties"].as_object().into_iter().flatten() {
            paths.push(below(name));
            schema_paths(below(name), field, paths);
        }
        for inner in
            [&schema["items"], &schema["additionalProperties"]].into_iter().filter(|inner| inner.is_object())
        {
            schema_paths(below("*"), inner, paths);
        }
        for choice in ["anyOf", "oneOf"].iter().filter_map(|keyword| schema[keyword].as_array()).flatten() {
            schema_paths(path.clone(), choice, paths);
        }
    }
}
