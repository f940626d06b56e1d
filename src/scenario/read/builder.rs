//! Makes variants, doing once the work that several of them share.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::document::{Config, DEFAULT_HEAD, DEFAULT_SEED, Document, TableEntry};
use super::files::Files;
use super::load::apply;
use super::queries::Library;
use super::server::Server;
use super::sessions::Sessions;
use super::statistics::{self, Statistics};
use super::sweep::Point;
use super::typed::Placed;
use super::{accept, checks, expect, growth, idle_fields, limits, prices, scaling, server, workload};
use crate::config::HiveVersion;
use crate::error::{Origin, Problem, Result, Warnings};
use crate::machine::Machine;
use crate::memory::java::Java;
use crate::plan::guesses;
use crate::scenario::EstimateErrors;
use crate::scenario::resource_plan::ResourcePlan;
use crate::scenario::{Arrivals, Cluster, Fault, Query, TraceRow, Variant};
use crate::tree::Node;

pub(super) struct Builder<'a> {
    base: Node,
    base_version: HiveVersion,
    variants: usize,
    pub files: Files,
    pub warnings: &'a mut Warnings,
    libraries: BTreeMap<String, Shared>,
    /// Only the first variant that starts has its guesses weighed.
    has_weighed_guesses: bool,
}

struct Shared {
    library: Library,
    /// By path and group.
    traces: BTreeMap<(String, Option<String>), Arc<[TraceRow]>>,
    /// The queries that those traces bring with them, which follow the library's and are in no mix.
    jobs: Vec<(Query, Origin)>,
    /// The variant family, query and scale of each compilation made for its warnings and its size.
    compiled: BTreeSet<(String, usize, u64)>,
}

impl<'a> Builder<'a> {
    pub fn new(tree: &Node, variants: usize, files: Files, warnings: &'a mut Warnings) -> Result<Self> {
        let mut base = tree.clone();
        base.remove("variants");
        base.remove("sweep");
        let base_version = base.get("hive_version").map(|node| node.read("hive_version")).transpose()?;
        Ok(Self {
            base,
            base_version: base_version.unwrap_or_default(),
            variants,
            files,
            warnings,
            libraries: BTreeMap::new(),
            has_weighed_guesses: false,
        })
    }

    pub fn variant(&mut self, point: &Point) -> Result<Variant> {
        let Self { files, warnings, .. } = self;
        let mut tree = self.base.clone();
        point.apply(&mut tree, |change, tree| apply(change, tree, files))?;
        let document: Document = tree.read("")?;
        limits::check(&document, &tree, self.variants)?;
        checks::check(&document, &tree)?;

        let Shared { library, traces, jobs, compiled } =
            match self.libraries.entry(Library::fingerprint(&document)) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    let library = Library::build(&document, self.base_version, files, warnings)?;
                    new.insert(Shared {
                        library,
                        traces: BTreeMap::new(),
                        jobs: Vec::new(),
                        compiled: BTreeSet::new(),
                    })
                }
            };
        if library.queries.is_empty() && document.workload.iter().any(|stream| stream.trace.is_none()) {
            return Err(Problem::new("`queries` is empty")
                .at(&document.queries.origin)
                .help("add one, like `- explain: plans/*.txt`"));
        }
        let mut trace = |path: &Placed<String>, group: Option<&str>| {
            let key = (path.value.clone(), group.map(String::from));
            if !traces.contains_key(&key) {
                traces.insert(
                    key.clone(),
                    files.trace(path, group.is_some())?.rows(group, &library.queries, jobs)?.into(),
                );
            }
            Ok((traces[&key].clone(), files.trace(path, group.is_some())?.starts))
        };
        let growth = growth::read(&document)?;
        let (mut streams, clock) =
            workload::streams(&document, growth.load_factor(), library, &mut trace, warnings)?;

        let resource_plan =
            document.resource_plan.as_ref().map(|plan| ResourcePlan::new(plan, &streams)).transpose()?;
        let Server { planner, site, refusal, resized } =
            server::build(&document, resource_plan.as_ref(), files, warnings)?;

        let mut queries: Vec<Query> =
            library.queries.iter().chain(jobs.iter().map(|(job, _)| job)).cloned().collect();
        let (mut sessions, none) = (Sessions::new(&planner, document.model.oversubscription), Config::new());
        let data_factor = document.scale.map_or(1.0, |scale| scale.0) * growth.data_factor();
        let catalog = if data_factor == 1.0 {
            library.catalog.clone()
        } else {
            Arc::new(library.catalog.grown(data_factor))
        };
        let own_config = |query: usize| library.configs.get(query).unwrap_or(&none);
        for (index, query) in queries.iter_mut().enumerate() {
            query.session = sessions.with(&[own_config(index)], warnings)?;
            query.scale *= data_factor;
        }
        for (stream, entry) in
            streams.iter_mut().zip(document.workload.iter()).filter(|(_, entry)| !entry.config.is_empty())
        {
            let session = |query| sessions.with(&[&entry.config, own_config(query)], warnings);
            stream.sessions = (0..queries.len()).map(session).collect::<Result<_>>()?;
        }
        let rows = streams.iter().filter_map(|stream| {
            if let Arrivals::Trace(rows) = &stream.arrivals { Some(rows.iter()) } else { None }
        });
        let scaled: BTreeSet<usize> =
            rows.flatten().filter(|row| row.scale != 1.0).map(|row| row.query).collect();
        for (_, query) in library
            .queries
            .iter()
            .enumerate()
            .filter(|(index, query)| query.scale != 1.0 || scaled.contains(index))
        {
            for table in catalog.unscaled_tables(&query.plan) {
                let cause =
                    format!("`scale` has no effect on {table}, as `tables.{table}.rows` gives its size");
                warnings
                    .add(Problem::new(cause).help("change those rows, or use the scenario's own `scale`"));
            }
        }
        let tables_that = |is: fn(&TableEntry) -> bool| {
            document.tables.iter().filter(|(_, table)| is(table)).map(|(name, _)| name.clone()).collect()
        };
        idle_fields::warn(&document, &tree, warnings);
        let head = document.cluster.head.as_ref().map(|head| Ok(head.0.clone()));
        let servers = document.cluster.servers.map_or(1, |servers| servers.0);
        let mut cluster = Cluster {
            site,
            store: document.store(),
            heads: if document.cluster.head_on_worker { 0 } else { servers },
            head: head.unwrap_or_else(|| Machine::named(DEFAULT_HEAD))?,
        };
        let mut variant = Variant {
            name: point.name.clone(),
            family: point.family.to_string(),
            swept_values: point.swept_values.clone(),
            prices: prices::read(&document, &mut cluster)?,
            cluster,
            clock,
            scaling: None,
            growth,
            resized,
            catalog: statistics::guess_missing(&catalog, &document, &planner.settings)?,
            planner,
            cannot_start: refusal,
            path_check: document.model.path_check.as_deref().copied().unwrap_or_default(),
            pruned_reads: document.model.pruned_reads,
            java: Java {
                version: document.java.as_ref().map_or(document.hive_version.usual_java(), |java| java.0),
                g1_region: document.model.g1_region.as_deref().copied(),
            },
            estimate_errors: EstimateErrors::new(&document),
            misjudged_tables: tables_that(|table| {
                table.statistics == Statistics::Missing
                    || table.estimated_rows.is_some()
                    || table.estimate_error.is_some()
            }),
            headed_tables: tables_that(|table| table.header),
            unanalyzed_tables: tables_that(|table| table.statistics == Statistics::Missing),
            queries,
            targets: expect::targets(&document.expect, &streams, clock)?,
            accepted: document.accept.iter().map(accept::acceptance).collect::<Result<_>>()?,
            streams,
            resource_plan,
            faults: document.faults.iter().map(Fault::new).collect::<Result<_>>()?,
            duration: document.duration.as_deref().copied(),
            warmup: document.warmup.as_deref().copied().unwrap_or_default(),
            replications: document.replications(),
            seed: document.seed.unwrap_or(DEFAULT_SEED),
            costs: document.costs,
            calibration: document.calibration,
            replay: document.replay,
        };
        variant.scaling =
            document.scaling.as_ref().map(|entry| scaling::read(entry, &variant, warnings)).transpose()?;
        for (query, scale) in variant.largest_scales() {
            if variant.cannot_start.is_none()
                && compiled.insert((
                    variant.family.clone(),
                    query,
                    (scale * variant.queries[query].scale).to_bits(),
                ))
            {
                let dag = variant.compile(query, scale, &variant.catalog, &BTreeSet::new(), warnings);
                let origin =
                    library.origins.get(query).unwrap_or_else(|| &jobs[query - library.origins.len()].1);
                let subject = format!("queries.{}", variant.queries[query].name);
                checks::check_size(&dag).map_err(|problem| problem.about(subject).at(origin))?;
            }
        }
        if variant.cannot_start.is_none() && !std::mem::replace(&mut self.has_weighed_guesses, true) {
            weightiest_guesses(&variant).into_iter().for_each(|warning| warnings.add(warning));
        }
        Ok(variant)
    }
}

fn weightiest_guesses(variant: &Variant) -> Option<Problem> {
    let subject = |(query, scale): (usize, f64)| guesses::Subject {
        name: &variant.queries[query].name,
        planner: variant.planner_of(variant.queries[query].session.as_ref()),
        request: variant.request(query, scale),
    };
    guesses::weightiest(&variant.largest_scales().into_iter().map(subject).collect::<Vec<_>>())
}
