//! Which scans read the same table, and how each table lies on disk.

use std::collections::{BTreeMap, BTreeSet};

use super::graph::{Graph, Kind, Operator, TableScan, bounded, ratio};
use super::profile::Layout;
use super::restated::{CALENDAR_ROWS, USUAL_DAYS};
use super::scan::{Column, Format, Scan, Storage};
use super::{Body, Plan, spec};
use crate::error::{Problem, Warnings};

/// Scans whose rows differ by no more than this may be of one table.
const ROW_TOLERANCE: f64 = 0.1;
/// `scale` applies to tables of more rows than this.
const LARGE_TABLE_ROWS: f64 = 1e8;
/// The width of a column, where only a row's is known. Assumed.
const COLUMN_BYTES: f64 = 10.0;
const MOST_SPLITS: f64 = u32::MAX as f64;

/// The tables of all of a scenario's queries, so that different queries share files and cache.
#[derive(Clone, Debug)]
pub struct Catalog {
    tables: Vec<Table>,
    by_scan: BTreeMap<ScanKey, usize>,
    storage: Storage,
    /// Multiplies the large tables whose rows are given, which a query's own scale spares.
    growth: f64,
}

/// A scan's name, the rows it takes its table to have, and its columns.
type ScanKey = (String, u64, Vec<String>);

#[derive(Clone, Debug, Default)]
struct Table {
    name: String,
    /// Whether the name is the table's own rather than an alias.
    is_named: bool,
    aliases: Vec<String>,
    /// The most that any scan prints.
    rows: f64,
    columns: BTreeMap<String, f64>,
    scan_widths: Vec<f64>,
    /// The rows of a calendar that prunes it.
    calendar_days: Option<f64>,
    given: spec::Table,
    layout: Option<Layout>,
    /// Multiplies the optimizer's estimate of its rows.
    misestimate: Option<f64>,
}

/// A scan at the size that a compilation asks for, before any dynamic pruning.
#[derive(Clone, Debug)]
pub struct SizedScan {
    pub estimated_rows: f64,
    pub rows: f64,
    pub files: Scan,
    /// The days that its table spans, if they were given.
    pub days: Option<f64>,
    /// Why it differs from the plan.
    pub correction: Option<String>,
}

impl Catalog {
    pub fn new(
        plans: &[&Plan],
        given: &BTreeMap<String, spec::Table>,
        storage: Storage,
        warnings: &mut Warnings,
    ) -> Self {
        let mut catalog = Self { tables: Vec::new(), by_scan: BTreeMap::new(), storage, growth: 1.0 };
        let graphs = plans.iter().filter_map(|plan| plan.graph());
        let mut scans: Vec<_> = graphs
            .flat_map(|graph| graph.scans().map(|(id, scan)| (&graph.operators[id], scan)))
            .map(|(operator, scan)| (own_name(scan, given), operator, scan))
            .collect();
        // Named scans and wide scans go first, so that the others have something to be recognised by.
        scans.sort_by_key(|(name, _, scan)| (name.is_none(), std::cmp::Reverse(scan.columns.len())));
        let mut counted = BTreeMap::<usize, Vec<_>>::new();
        for (name, operator, scan) in scans {
            let key = scan_key(operator, scan);
            let known = catalog.by_scan.get(&key).copied();
            let index = known.or_else(|| catalog.find(name, operator, scan)).unwrap_or_else(|| {
                catalog.tables.push(Table {
                    name: name.unwrap_or_default().to_string(),
                    is_named: name.is_some(),
                    given: name.and_then(|name| given.get(name)).cloned().unwrap_or_default(),
                    ..Table::default()
                });
                catalog.tables.len() - 1
            });
            catalog.tables[index].add(operator, scan);
            catalog.by_scan.insert(key, index);
            counted.entry(index).or_default().extend(operator.actual.map(|rows| (rows, scan)));
        }
        for (index, scans) in counted {
            catalog.tables[index].layout = Layout::new(&scans, storage);
        }
        plans.iter().for_each(|plan| catalog.note_calendars(plan));
        catalog.name_tables();
        catalog.warn_of_unused(given, warnings);
        catalog
    }

    /// The same tables, with the optimizer's rows for each multiplied by a factor chosen by its name.
    pub fn misestimated(&self, factor: impl Fn(&str) -> f64) -> Self {
        let mut catalog = self.clone();
        for table in &mut catalog.tables {
            table.misestimate = Some(table.misestimate.unwrap_or(1.0) * factor(&table.name));
        }
        catalog
    }

    pub(super) fn with_days(&self, table: &str, days: f64) -> Self {
        let mut catalog = self.clone();
        catalog.tables.iter_mut().filter(|own| own.name == table).for_each(|own| own.given.days = Some(days));
        catalog
    }

    pub fn grown(&self, growth: f64) -> Self {
        Self { growth, ..self.clone() }
    }

    /// The tables of a printed plan that its scale would multiply, had their rows not been given.
    pub fn unscaled_tables(&self, plan: &Plan) -> BTreeSet<String> {
        let Some(graph) = plan.graph().filter(|graph| graph.file.is_some()) else { return BTreeSet::new() };
        let is_large = large_scans(graph);
        let large = graph
            .operators
            .iter()
            .filter_map(|operator| Some((operator, operator.scan()?)))
            .filter(|(operator, scan)| is_large(operator, scan));
        let tables = large
            .filter_map(|(operator, scan)| Some(&self.tables[*self.by_scan.get(&scan_key(operator, scan))?]));
        tables.filter(|table| table.given.rows.is_some()).map(|table| table.name.clone()).collect()
    }

    fn find(&self, name: Option<&str>, operator: &Operator, scan: &TableScan) -> Option<usize> {
        let rows = table_rows(operator, scan);
        self.tables.iter().position(|table| match name {
            Some(name) => table.name == name,
            None => {
                let is_known =
                    |column: &String| column != TableScan::UNNAMED && table.columns.contains_key(column);
                (table.rows - rows).abs() <= ROW_TOLERANCE * table.rows.max(rows)
                    && (table.aliases.contains(&scan.alias)
                        || scan.columns.iter().any(|(name, _)| is_known(name)))
            }
        })
    }

    fn note_calendars(&mut self, plan: &Plan) {
        let Body::Operators(graph, flow) = &plan.0 else { return };
        for event in flow.reductions.iter().filter(|reduction| reduction.prunes) {
            let (days, pruned) =
                (graph.operators[flow.driving_scan(graph, event.source)].rows, &graph.operators[event.scan]);
            if let Some(&table) = pruned.scan().and_then(|scan| self.by_scan.get(&scan_key(pruned, scan)))
                && CALENDAR_ROWS.contains(&days)
            {
                self.tables[table].calendar_days = Some(days);
            }
        }
    }

    /// Calls each table that has no name by its commonest alias.
    fn name_tables(&mut self) {
        let mut taken: BTreeSet<String> = self.tables.iter().map(|table| table.name.clone()).collect();
        for table in self.tables.iter_mut().filter(|table| !table.is_named) {
            let uses = |alias: &String| table.aliases.iter().filter(|other| *other == alias).count();
            let alias = table.aliases.iter().max_by_key(|alias| (uses(alias), alias.len()));
            let alias = alias.cloned().unwrap_or_default();
            table.name.clone_from(&alias);
            for copy in 2.. {
                if taken.insert(table.name.clone()) {
                    break;
                }
                table.name = format!("{alias}#{copy}");
            }
        }
    }

    fn warn_of_unused(&self, given: &BTreeMap<String, spec::Table>, warnings: &mut Warnings) {
        let names = || self.tables.iter().map(|table| table.name.as_str());
        for name in given.keys().filter(|name| names().all(|known| known != *name)) {
            let cause = format!("tables.{name}: no query scans this table, so the entry has no effect");
            warnings.add(Problem { cause, ..Problem::unknown("table", name, names()) });
        }
    }

    /// The tables that a plan filters as it scans them, each by its name and by its alias.
    pub fn filtered_tables(&self, plan: &Plan) -> Vec<String> {
        let Some(graph) = plan.graph() else { return Vec::new() };
        let sized = self.size_scans(graph, 1.0);
        let filters = graph.operators.iter().filter(|operator| matches!(operator.kind, Kind::Filter { .. }));
        let names = |input: usize| {
            Some([graph.operators[input].scan()?.alias.clone(), sized[input].as_ref()?.files.table.clone()])
        };
        filters.filter_map(|filter| names(filter.inputs[0])).flatten().collect()
    }

    /// One entry for each operator, filled for the scans.
    pub(super) fn size_scans(&self, graph: &Graph, scale: f64) -> Vec<Option<SizedScan>> {
        let is_large = large_scans(graph);
        let size = |operator: &Operator| {
            let scan = operator.scan()?;
            let scales = if is_large(operator, scan) { (scale, self.growth) } else { (1.0, 1.0) };
            let mut alone = Table { name: scan.name().to_string(), ..Table::default() };
            let table = match self.by_scan.get(&scan_key(operator, scan)) {
                Some(&index) => &self.tables[index],
                None => alone.add(operator, scan),
            };
            Some(table.size(operator, scan, scales, graph.file.is_none(), self.storage))
        };
        graph.operators.iter().map(size).collect()
    }
}

impl Table {
    fn add(&mut self, operator: &Operator, scan: &TableScan) -> &Self {
        self.rows = self.rows.max(table_rows(operator, scan));
        self.aliases.push(scan.alias.clone());
        self.scan_widths.push(scan.width());
        for (name, width) in &scan.columns {
            let known = self.columns.entry(name.clone()).or_default();
            *known = known.max(*width);
        }
        self
    }

    fn size(
        &self,
        operator: &Operator,
        scan: &TableScan,
        (scale, growth): (f64, f64),
        described: bool,
        storage: Storage,
    ) -> SizedScan {
        // A described query takes its sizes from `tables` in the first place, so `scale` still applies to it.
        let exact = self.given.rows.filter(|_| !described);
        // A counted scan read only part of its table, and keeps that share of it.
        let (exact, scale) = match exact {
            Some(rows) if scan.counted.is_some() => (None, ratio(rows, self.rows) * growth),
            Some(_) => (exact, growth),
            None => (None, scale),
        };
        let whole_rows = bounded(exact.unwrap_or(self.rows) * scale);
        let rows = bounded(exact.or(operator.actual).unwrap_or(operator.rows) * scale);
        // Statistics that are given beside the true rows do not follow those.
        let estimate_scale = if self.given.rows.is_some() && !described { growth } else { scale };
        let stated = self.given.estimated_rows.map(|rows| rows * scan.share * estimate_scale);
        let correction = match (exact, self.given.estimated_rows) {
            (None, None) => (scale != 1.0).then(|| format!("scaled by {scale}")),
            _ => Some(format!("rows from tables.{}", self.name)),
        };
        let mut files = self.files(scan, whole_rows, scale, described, storage);
        files.projected_bytes = operator.bytes_of(whole_rows);
        // A scan of fewer rows than its table has was pruned when it was compiled.
        let share = ratio(rows, whole_rows);
        files.read_share = if described || share < 1.0 - ROW_TOLERANCE { share.min(1.0) } else { 1.0 };
        let spec::Table { size, files: count, row_bytes, format, .. } = self.given;
        let is_restated = size.or(row_bytes).is_some() || count.is_some() || format == Format::Text;
        if let Some((layout, counted)) = self.layout.as_ref().zip(operator.actual).filter(|_| !is_restated) {
            layout.correct(&mut files, (counted, scan), scale, storage);
        }
        SizedScan {
            estimated_rows: bounded(
                stated.unwrap_or(exact.unwrap_or(operator.rows) * scale) * self.misestimate.unwrap_or(1.0),
            ),
            rows,
            files,
            days: self.given.days,
            correction,
        }
    }

    fn files(&self, scan: &TableScan, rows: f64, scale: f64, described: bool, storage: Storage) -> Scan {
        let mean_scan = self.scan_widths.iter().sum::<f64>() / self.scan_widths.len() as f64;
        let stretch = self.given.row_bytes.map_or(1.0, |bytes| ratio(bytes, mean_scan));
        let whole_row = self.columns.values().sum::<f64>().max(storage.whole_row_factor * mean_scan);
        let format = self.given.format;
        let usual = if format == Format::Text { storage.text_ratio } else { storage.columnar_ratio };
        let (whole_row, on_disk) = match self.given.size.map(|size| ratio(size * scale, rows * stretch)) {
            // Larger files hold columns that no query reads, and smaller ones are compressed better.
            Some(stored) => (whole_row.max(stored / usual), usual.min(ratio(stored, whole_row))),
            None if described || self.given.row_bytes.is_some() => (whole_row, usual),
            // A plan shows only the columns that it reads, which may be one of many.
            None => (whole_row.max(storage.whole_row_bytes.as_f64()), usual),
        };
        let column = |name: &str, width: f64| Column {
            name: name.to_string(),
            disk_bytes: bounded(rows * width * stretch * on_disk),
        };
        let whole = column(TableScan::UNNAMED, whole_row);
        let count = |bytes: f64, each: f64| (bytes / each.max(1.0)).ceil().clamp(1.0, MOST_SPLITS);
        // A table that a calendar prunes is taken to have a partition for each day.
        let days =
            self.calendar_days.map_or(1.0, |most| self.given.days.unwrap_or(USUAL_DAYS).min(most)) as u64;
        let partitions = self.given.partitions.unwrap_or(days.min(self.given.files.unwrap_or(days)));
        let files = match self.given.files {
            Some(files) => count(files as f64, 1.0),
            None => count(whole.disk_bytes, storage.file_size.as_f64()).max(partitions as f64),
        };
        // A split reads the stripes that start in its block. Other formats are cut for the slots, and so finer.
        let stripes = count(whole.disk_bytes / files, storage.stripe_size.as_f64());
        let blocks = count(whole.disk_bytes / files, storage.block.as_f64());
        let splits_per_file = match format {
            Format::Orc => blocks.min(stripes),
            Format::Parquet => stripes,
            Format::Text => blocks.max(stripes),
        };
        let is_named = scan.columns.iter().any(|(name, _)| name != TableScan::UNNAMED);
        let read =
            scan.columns.iter().map(|(name, own)| column(name, *self.columns.get(name).unwrap_or(own)));
        Scan {
            table: self.name.clone(),
            format,
            acid: self.given.acid,
            partitions,
            files: files as u64,
            splits: (files * splits_per_file).min(MOST_SPLITS) as u64,
            read_share: 1.0,
            row_group_share: self.given.row_group_share.filter(|_| format != Format::Text).unwrap_or(1.0),
            stripes_per_split: (stripes / splits_per_file).max(1.0),
            column_count: if is_named {
                scan.columns.len() as f64
            } else {
                (scan.width() / COLUMN_BYTES).ceil()
            },
            disk_bytes: whole.disk_bytes,
            projected_bytes: whole.disk_bytes,
            etl_share: 0.0,
            columns: if format == Format::Text { vec![whole] } else { read.collect() },
        }
    }
}

/// The entry of `tables` that claims a scan, or else the table name that the plan prints.
fn own_name<'a>(scan: &'a TableScan, given: &'a BTreeMap<String, spec::Table>) -> Option<&'a str> {
    let is_scan = |name: &String| name.eq_ignore_ascii_case(scan.name());
    let by_name = given.get_key_value(scan.name()).or_else(|| given.iter().find(|(name, _)| is_scan(name)));
    let entry = by_name.or_else(|| given.iter().find(|(_, table)| table.aliases.iter().any(is_scan)));
    entry.map(|(name, _)| name.as_str()).or(scan.table.as_deref())
}

fn large_scans(graph: &Graph) -> impl Fn(&Operator, &TableScan) -> bool {
    let largest = graph.scans().map(|(id, scan)| table_rows(&graph.operators[id], scan)).fold(0.0, f64::max);
    move |operator, scan| {
        table_rows(operator, scan) > LARGE_TABLE_ROWS || table_rows(operator, scan) == largest
    }
}

fn table_rows(operator: &Operator, scan: &TableScan) -> f64 {
    ratio(operator.rows.max(operator.actual.unwrap_or(0.0)), scan.share).round()
}

fn scan_key(operator: &Operator, scan: &TableScan) -> ScanKey {
    let columns = scan.columns.iter().map(|(name, _)| name.clone()).collect();
    (scan.name().to_string(), table_rows(operator, scan) as u64, columns)
}
