//! A real cluster's history, logs, plans and configuration in; its queries, their runs and its settings out.
//!
//! `sources` gives each file to `hive` or `tez`, which read it into excerpts. `join` makes one run of a query's
//! excerpts, `cluster` and `site` describe what ran them, `shapes` derives task times, `profiles` joins those to plans,
//! and `queries` groups the runs.

mod cluster;
mod documents;
mod edges;
mod evidence;
mod hive;
pub mod input;
mod join;
mod names;
mod own_sessions;
mod periods;
mod plans;
mod prefix;
mod profiles;
mod queries;
mod record;
mod sequence_file;
mod settings;
mod shapes;
mod site;
mod sizes;
mod sources;
mod stages;
mod statement;
#[cfg(test)]
mod tests;
mod texts;
mod tez;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

pub use cluster::{Basis, Given, LoggedCluster};
pub use join::Skip;
pub use profiles::{MOST_PROFILES, Missing, Profiled};
pub use queries::{Observation, Query};
pub use shapes::Detail;
pub use site::Site;
pub use sources::OnProgress;
pub use stages::Stage;
pub use texts::read_texts;

use crate::config::files::Configuration;
use crate::config::{HiveVersion, keys};
use crate::error::{Problem, Result, Warnings};
use crate::scenario::Replay;
use crate::units::clock::Clock;
use evidence::Evidence;
use periods::Period;
use settings::Values;

const WHAT_TO_GIVE: &str = "give Hive's query_data and Tez's dag_data folders, HiveServer2's log, beeline's output with \
                            hive.tez.exec.print.summary=true, or Tez's history.txt files";

/// What the files say. Times are in seconds.
#[derive(Debug)]
pub struct Import {
    /// The files that held records.
    pub files: usize,
    pub cluster: LoggedCluster,
    /// One for each configuration that lasted, today's first.
    pub periods: Vec<Site>,
    /// The usual time that a run spent outside its compile, its wait for a session and its DAG.
    pub submit: Option<f64>,
    /// The usual time to open a session, if each connection opened its own.
    pub open_session: Option<f64>,
    /// The most frequent first.
    pub queries: Vec<Query>,
    /// In order of arrival. There is at least one.
    pub runs: Vec<Observation>,
    pub streams: Vec<String>,
    /// When the first run arrived.
    pub starts: Option<Clock>,
    pub skipped: BTreeMap<Skip, usize>,
    pub unreadable_records: usize,
    /// Known once the scenario has been simulated.
    pub replay: Option<Replay>,
}

/// `paths` are files, folders or `-`. `set` holds `KEY=VALUE`, for what they do not say of the cluster.
pub fn import(
    paths: &[PathBuf],
    given: Given,
    set: &[String],
    on_progress: OnProgress,
    warnings: &mut Warnings,
) -> Result<Import> {
    let mut evidence = Evidence::default();
    sources::read_all(paths, &mut evidence, on_progress, warnings)?;
    build_import(evidence, given, set, warnings)
}

fn build_import(
    mut evidence: Evidence,
    given: Given,
    set: &[String],
    warnings: &mut Warnings,
) -> Result<Import> {
    let (mut runs, skipped) = runs(&mut evidence, warnings)?;
    evidence.is_more_than_logs |= !evidence.configuration.is_empty();
    if !evidence.is_more_than_logs {
        evidence.settings = settings::Seen::default();
    }
    let own_sessions = if evidence.is_more_than_logs { None } else { own_sessions::find(&mut runs) };
    let files = Configuration::merge(&evidence.configuration.iter().collect::<Vec<_>>(), warnings);
    let settings = evidence.settings.of_runs(&runs);
    let periods = periods::find(&settings);
    let cluster_in = |period: &Period, warnings: &mut Warnings| {
        LoggedCluster::of(&runs, given, configured(&period.settings, &files, evidence.workers), warnings)
    };
    let cluster = cluster_in(&periods[0], warnings)?;
    let site = |period: &Period| {
        // The machines are today's. Only the daemons on them may have differed.
        let cluster = &LoggedCluster { executors: cluster_in(period, warnings)?.executors, ..cluster };
        let (store, compiles_in_parallel) = (evidence.settings.store, evidence.compiles_in_parallel);
        let version = evidence.version.or(files.version).or(evidence.settings.version);
        site::Facts {
            cluster,
            version,
            store,
            compiles_in_parallel,
            has_own_sessions: own_sessions.is_some(),
            files: &files,
            set,
        }
        .site(&period.settings, warnings)
    };
    let sites: Vec<Site> = periods.iter().map(site).collect::<Result<_>>()?;

    let submit = own_sessions.map(|(submit, _)| submit).or_else(|| join::usual_overhead(&runs, |_| true));
    let shapes = shapes::of(&runs, &cluster, submit);
    let (lengths, conditions) = (queries::lengths(&shapes, &cluster), conditions(&settings, &periods));
    let all = profiles::Runs { runs: &runs, shapes: &shapes, lengths: &lengths, conditions: &conditions };
    let (mut queries, mut observations) =
        queries::group(&all, profiles::make(&all, &mut evidence), &cluster, warnings);

    let senders = runs.iter().map(|run| (run.dags.iter().find_map(|(_, dag)| dag.queue), run.hooked.user));
    let (streams, stream_of) = evidence.names.streams(&senders.collect::<Vec<_>>());
    for (observation, stream) in observations.iter_mut().zip(stream_of) {
        observation.stream = stream;
        observation.query_id = observation.query_id.as_deref().map(|id| evidence.names.masked_id(id));
    }
    // Where the cache was on, a run that is in the history was a miss, whatever its text.
    if !sites.iter().any(|site| site.caches_results) {
        observations
            .iter_mut()
            .zip(queries::repeated_texts(&runs))
            .for_each(|(observation, text)| observation.text = text);
    }
    for query in &mut queries {
        query.model_id = query.model_id.as_deref().map(|id| evidence.names.masked_id(id));
        if let Some(Profiled { profile, period, config, .. }) = &mut query.profiled {
            (profile.statement, profile.ran_under) =
                (query.statement.clone(), sites[*period].sections.clone());
            config.iter().for_each(|(key, value)| profile.ran_under["config"][*key] = value.as_str().into());
        }
    }
    let unreadable_records = evidence.unreadable_records();
    Ok(Import {
        starts: runs
            .first()
            .filter(|run| run.logged_at > 1e9)
            .and_then(|run| Clock::of_unix((run.logged_at * 1e6) as i64)),
        files: evidence.files,
        cluster,
        periods: sites,
        submit,
        open_session: own_sessions.map(|(_, opening)| opening),
        queries,
        runs: observations,
        streams,
        skipped,
        unreadable_records,
        replay: None,
    })
}

/// At least one, with a count of the statements that are left out.
fn runs(evidence: &mut Evidence, warnings: &mut Warnings) -> Result<(Vec<join::Run>, BTreeMap<Skip, usize>)> {
    evidence.faults().for_each(|fault| warnings.add(fault));
    if evidence.files == 0 {
        evidence.idle_files.append(&mut evidence.companions);
    }
    if let ([only], 0) = (&evidence.idle_files[..], evidence.files) {
        return Err(only.clone());
    }
    evidence.idle_files.iter().for_each(|idle| warnings.add(Problem { help: None, ..idle.clone() }));
    let (runs, skipped) = join::runs(std::mem::take(&mut evidence.excerpts), warnings)?;
    if runs.is_empty() {
        let reasons = skipped.iter().map(|(why, count)| why.counted(*count)).collect::<Vec<_>>();
        let cause = match reasons.is_empty() {
            true => "no file has a record of a query's run".into(),
            false => format!("no statement in the logs can be replayed: {}", reasons.join(", ")),
        };
        return Err(Problem::new(cause).help(WHAT_TO_GIVE));
    }
    Ok((runs, skipped))
}

/// A server knows the daemons' executors only if its own files name them, and otherwise lists Hive's default.
fn configured(history: &Values, files: &Configuration, counted_workers: Option<u32>) -> Given {
    let config = site::combined(history, files);
    let count = |key: &keys::Info| config.get(key.name)?.parse::<u32>().ok().filter(|count| *count > 0);
    let executors = &keys::EXECUTORS.info;
    let is_stated = |count: &u32| {
        files.settings.contains_key(executors.name)
            || count.to_string() != executors.default_for(HiveVersion::default())
    };
    let nodes = files
        .node_groups
        .iter()
        .filter(|group| !group.is_open_ended)
        .map(|group| group.count)
        .reduce(u32::saturating_add);
    let workers =
        nodes.max(counted_workers).max(count(&keys::DAEMONS.info)).max(count(&keys::LLAP_NODES.info));
    Given { workers, executors: count(executors).filter(is_stated), vcpus: None }
}

/// For each run, its period and what its connection had set.
fn conditions(settings: &[Option<Arc<Values>>], periods: &[Period]) -> Vec<(usize, Arc<Values>)> {
    let mut known = BTreeMap::new();
    let of_run = |(index, values): (usize, &Option<Arc<Values>>)| {
        let period = periods.iter().position(|period| period.first_run <= index).unwrap_or_default();
        let own =
            || Arc::new(values.as_ref().map(|values| periods[period].own_part(values)).unwrap_or_default());
        (period, known.entry((period, values.as_ref().map(Arc::as_ptr))).or_insert_with(own).clone())
    };
    settings.iter().enumerate().map(of_run).collect()
}
