//! The four kinds of query, and the tables that they share.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use super::checks::refuse_fields;
use super::compiled_with::PrintingServer;
use super::document::{
    Config, Document, KeyEntry, QueryEntry, ScanEntry, StepEntry, TableEntry, VertexEntry,
};
use super::files::Files;
use super::profiles;
use super::typed::Placed;
use crate::config::HiveVersion;
use crate::error::{Origin, Problem, Result, Warnings, position_of};
use crate::plan::scan::Format;
use crate::plan::spec::{Described, DescribedStep, JoinKey, MeasuredVertex, Table};
use crate::plan::{Catalog, Plan, Stated};
use crate::scenario::Query;
use crate::units::Bytes;

type Tables = BTreeMap<String, Table>;

/// What variants share as long as they differ only in cluster, settings and workload.
pub struct Library {
    pub catalog: Arc<Catalog>,
    pub queries: Vec<Query>,
    /// Where each query was written.
    pub origins: Vec<Origin>,
    /// And its own `config`.
    pub configs: Vec<Config>,
}

impl Library {
    /// Equal for documents that give the same library.
    pub fn fingerprint(document: &Document) -> String {
        format!("{:?}", (&document.tables, &document.queries, &document.config_files, document.storage()))
    }

    /// `printing_version` is the release that printed a plan whose `compiled_with` names none.
    pub fn build(
        document: &Document,
        printing_version: HiveVersion,
        files: &mut Files,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let tables: Tables = document
            .tables
            .iter()
            .map(|(name, entry)| Ok((name.clone(), table(name, entry)?)))
            .collect::<Result<_>>()?;
        let (mut queries, mut origins) = (Vec::new(), Vec::new());
        let (mut names, mut configs, mut profiled) = (BTreeSet::new(), Vec::new(), Vec::new());
        for entry in document.queries.iter() {
            let plans =
                plans(entry, &tables, files, warnings).map_err(|problem| problem.at(&entry.origin))?;
            let server = entry.compiled_with.as_ref().map(|server| {
                PrintingServer::new(server, &entry.origin, document, printing_version, files, warnings)
            });
            let server = server.transpose()?;
            for (name, plan) in plans {
                if !names.insert(name.clone()) {
                    return Err(Problem::new(format!("two queries are named `{name}`"))
                        .at(&entry.origin)
                        .help("give one of them another `name`, or rename its file"));
                }
                origins.push(entry.origin.clone());
                configs.push(entry.config.clone());
                if let Some(path) = &entry.profile {
                    profiled.push((queries.len(), files.profile(path)?));
                }
                queries.push(Query {
                    compiled_with: server.as_ref().and_then(|server| server.of(&name, &plan, warnings)),
                    is_compiled_with_live_files: server.as_ref().is_some_and(|server| server.is_live),

                    scale: entry.scale.map_or(1.0, |scale| scale.0),
                    compile: entry.compile.map(|time| time.0),
                    skew: entry.skew.map(|sigma| sigma.0),
                    stated: Stated {
                        keep: entry.keep.iter().map(|(table, share)| (table.clone(), share.0)).collect(),
                        groups: entry
                            .groups
                            .iter()
                            .map(|(vertex, count)| (vertex.clone(), count.0))
                            .collect(),
                    },
                    hot_key: entry.hot_key.map_or(0.0, |share| share.0),
                    ..Query::new(name, plan)
                });
            }
        }
        profiles::anchor(&mut queries, &profiled, document.storage());
        let plans: Vec<&Plan> = queries.iter().map(|query| &*query.plan).collect();
        let catalog = Arc::new(Catalog::new(&plans, &tables, document.storage(), warnings));
        for entry in
            document.queries.iter().filter(|entry| !entry.keep.is_empty() || !entry.groups.is_empty())
        {
            let own = queries.iter().zip(&origins).filter(|(_, origin)| **origin == entry.origin);
            let plans: Vec<&Plan> = own.map(|(query, _)| &*query.plan).collect();
            check_stated_names(entry, &plans, &catalog).map_err(|problem| problem.at(&entry.origin))?;
        }
        Ok(Self { catalog, queries, origins, configs })
    }

    pub fn index_of(&self, name: &str) -> Result<usize> {
        position_of("query", name, self.queries.iter().map(|query| query.name.as_str()))
    }
}

fn check_stated_names(entry: &QueryEntry, plans: &[&Plan], catalog: &Catalog) -> Result<()> {
    let filtered: BTreeSet<String> = plans.iter().flat_map(|plan| catalog.filtered_tables(plan)).collect();
    for name in entry.keep.keys() {
        position_of("filtered table", name, filtered.iter().map(String::as_str))
            .map_err(|problem| problem.about("keep"))?;
    }
    let grouping: BTreeSet<&str> = plans.iter().flat_map(|plan| plan.grouping_vertices()).collect();
    for name in entry.groups.keys() {
        position_of("vertex that merges groups", name, grouping.iter().copied())
            .map_err(|problem| problem.about("groups"))?;
    }
    Ok(())
}

fn table(name: &str, entry: &Placed<TableEntry>) -> Result<Table> {
    let misfit = match entry.format {
        Format::Orc | Format::Parquet if entry.header => Some("only a text table has a `header`"),
        Format::Text | Format::Parquet if entry.acid => Some("only an ORC table can be `acid`"),
        _ => None,
    };
    if let Some(cause) = misfit {
        return Err(Problem::new(format!("tables.{name}: {cause}"))
            .at(&entry.origin)
            .help("change its `format`"));
    }
    // Hive shows a `totalSize` of 0 for a table whose statistics were never gathered.
    if entry.size == Some(Bytes(0)) {
        return Err(Problem::new(format!("tables.{name}: `size` must be above 0"))
            .at(&entry.origin)
            .help("give the size that `hdfs dfs -du -s` shows, or leave it out"));
    }
    Ok(Table {
        rows: entry.rows.map(|rows| rows.0),
        estimated_rows: entry.estimated_rows.map(|rows| rows.0),
        row_bytes: entry.row_bytes.map(|bytes| bytes.0),
        size: entry.size.map(Bytes::as_f64),
        files: entry.files.map(|files| files.0.into()),
        partitions: entry.partitions.map(|partitions| partitions.0.into()),
        days: entry.days.map(|days| days.0.into()),
        row_group_share: entry.row_group_share.map(|share| share.0),
        format: entry.format,
        acid: entry.acid,
        aliases: entry.aliases.clone(),
    })
}

fn plans(
    entry: &QueryEntry,
    tables: &Tables,
    files: &mut Files,
    warnings: &mut Warnings,
) -> Result<Vec<(String, Arc<Plan>)>> {
    let refuse =
        |kind: &str, fields: &[(&str, bool)]| refuse_fields(&format!("a query with `{kind}`"), fields);
    let steps = ("steps", entry.steps.is_some());
    let compiled_with = ("compiled_with", entry.compiled_with.is_some());
    let (keep, groups) = (("keep", !entry.keep.is_empty()), ("groups", !entry.groups.is_empty()));
    let result_rows = entry.result_rows.map(|rows| rows.0);
    let plan = match (&entry.explain, &entry.profile, &entry.scan, &entry.vertices) {
        (None, Some(path), None, None) => {
            refuse("profile", &[steps, compiled_with, keep, groups, ("result_rows", result_rows.is_some())])?;
            let name = Path::new(&path.value).file_stem().unwrap_or_default().to_string_lossy().into_owned();
            return renamed(vec![(name, files.profile(path)?.plan.clone())], entry);
        }
        (Some(pattern), None, None, None) => {
            refuse("explain", &[steps, ("result_rows", result_rows.is_some())])?;
            return renamed(files.plans(pattern, warnings)?, entry);
        }
        (None, None, Some(scan), None) => {
            refuse("scan", &[compiled_with, keep, groups])?;
            let query = described(scan, entry.steps.as_deref().unwrap_or_default(), result_rows, tables)?;
            Plan::described(&query, tables)
        }
        (None, None, None, Some(vertices)) => {
            let skew = [("skew", entry.skew.is_some()), ("hot_key", entry.hot_key.is_some())];
            refuse("vertices", &[steps, compiled_with, keep, groups, skew[0], skew[1]])?;
            Plan::measured(&vertices.iter().map(measured).collect::<Vec<_>>(), result_rows.unwrap_or(0.0))
        }
        _ => {
            return Err(Problem::new("a query needs exactly one of `explain`, `profile`, `scan` and `vertices`")
                .help("write `explain: FILE` for a plan, `scan: {table: NAME}` to describe it, or list measured `vertices`"));
        }
    };
    let Some(name) = &entry.name else {
        return Err(Problem::new("this query has no name").help("add `name:`"));
    };
    Ok(vec![(
        name.0.clone(),
        Arc::new(plan.map_err(|problem| problem.about(format!("queries.{}", name.0)))?),
    )])
}

fn renamed(mut plans: Vec<(String, Arc<Plan>)>, entry: &QueryEntry) -> Result<Vec<(String, Arc<Plan>)>> {
    match (&entry.name, &mut plans[..]) {
        (None, _) => {}
        (Some(name), [(only, _)]) => only.clone_from(&name.0),
        (Some(name), several) => {
            return Err(Problem::new(format!("{} plans cannot all be named `{}`", several.len(), name.0))
                .help("remove `name`, so that each is named after its file"));
        }
    }
    Ok(plans)
}

fn described(
    scan: &ScanEntry,
    steps: &[StepEntry],
    result_rows: Option<f64>,
    tables: &Tables,
) -> Result<Described> {
    let known = |name: &Placed<String>| {
        if tables.contains_key(&name.value) {
            return Ok(name.value.clone());
        }
        let mut problem = Problem::unknown("table", name, tables.keys().map(String::as_str));
        problem.help.get_or_insert_with(|| "list it under `tables`, with its `rows` and `row_bytes`".into());
        Err(problem.at(&name.origin))
    };
    let step = |step: &StepEntry| {
        Ok(match step {
            StepEntry::Join { table, key, value_bytes, keep, matches } => DescribedStep::Join {
                table: known(table)?,
                key: match key {
                    KeyEntry::Int => JoinKey::Int,
                    KeyEntry::Bigint => JoinKey::Bigint,
                    KeyEntry::String => JoinKey::String,
                    KeyEntry::Multi => JoinKey::Multi,
                },
                value_bytes: value_bytes.map(|bytes| bytes.0),
                keep: keep.map_or(1.0, |share| share.0),
                matches: matches.map(|rows| rows.0),
            },
            StepEntry::Aggregate { groups } => DescribedStep::Aggregate { groups: groups.0 },
            StepEntry::Window { partitions } => {
                DescribedStep::Window { partitions: partitions.map(|count| count.0) }
            }
            StepEntry::Sort { limit } => DescribedStep::Sort { limit: limit.map(|rows| rows.0) },
        })
    };
    Ok(Described {
        table: known(&scan.table)?,
        read: scan.read.map_or(1.0, |share| share.0),
        keep: scan.keep.map_or(1.0, |share| share.0),
        steps: steps.iter().map(step).collect::<Result<_>>()?,
        result_rows,
    })
}

fn measured(vertex: &VertexEntry) -> MeasuredVertex {
    MeasuredVertex {
        name: vertex.name.0.clone(),
        tasks: vertex.tasks.0,
        runs_user_code: vertex.user_code,
        task_time: vertex.task_time.0,
        shuffle_from: vertex.shuffle_from.clone(),
        broadcast_from: vertex.broadcast_from.clone(),
    }
}
