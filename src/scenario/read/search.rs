//! The candidates that `search` describes. Each is made only when it is asked for.

use std::mem;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::Deserialize;

use super::builder::Builder;
use super::load::Draft;
use super::overrides::Override;
use super::sweep::{self, Grid, Point};
use crate::error::{Origin, Problem, Result, Warnings};
use crate::scenario::saved::resolved;
use crate::scenario::saved::unmodelled::Record;
use crate::scenario::scaling::Policy;
use crate::scenario::{Overrides, Scenario, Variant};
use crate::tree::{Node, Value};
use crate::units::{Bytes, Duration};

const MAX_VALUES: usize = 10_000;
const MAX_KEYS: usize = 20;
/// A longer list of values is a range, whose ends stand for it when it is checked.
const CHECKED_ONE_BY_ONE: usize = 100;
const WORKERS: &str = "cluster.workers";
/// A search over these would choose its own examination.
const UNSEARCHABLE: [&str; 9] =
    ["expect", "month", "growth", "starts", "search", "seed", "replications", "duration", "warmup"];

/// An index into each axis's values.
pub type Choice = Vec<usize>;

/// A searched key: an override for each of its values.
pub struct Axis(Vec<Override>);

impl Axis {
    pub fn key(&self) -> &str {
        &self.0[0].key
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn value(&self, index: usize) -> String {
        sweep::shown(&self.0[index], index, &|_| true)
    }

    /// Whether it chooses machines or their hours, and so may change the bill.
    pub fn is_hardware(&self) -> bool {
        ["cluster", "scaling", "prices", "faults"].contains(&self.0[0].section().as_str())
    }

    /// Its value as a number of workers, if it is one.
    pub fn workers(&self, index: usize) -> Option<u32> {
        let is_of_scaling = self.key().starts_with("scaling.")
            && [".workers", ".max"].iter().any(|end| self.key().ends_with(end));
        self.0[index].value.read::<u32>("").ok().filter(|_| self.key() == WORKERS || is_of_scaling)
    }
}

pub struct Space<'a> {
    pub name: String,
    pub axes: Vec<Axis>,
    /// The scenario as it stands, less its variants and sweep.
    pub base: Variant,
    /// The changes of its baseline variant, which is today's cluster.
    baseline: Vec<Override>,
    pub origin: Origin,
    tree: Node,
    unmodelled: Option<Record>,
    builder: Builder<'a>,
}

impl<'a> Space<'a> {
    pub fn load(path: &Path, overrides: &Overrides, warnings: &'a mut Warnings) -> Result<Self> {
        Self::read(&crate::text::read(path)?, path, overrides, warnings)
    }

    pub fn read(text: &str, path: &Path, overrides: &Overrides, warnings: &'a mut Warnings) -> Result<Self> {
        let Draft { name, mut tree, files, set, unmodelled, .. } = Draft::read(text, path, overrides)?;
        let mut axes = axes(&tree)?;
        axes.retain(|axis| !set.iter().any(|change| change.replaces(&axis.0[0])));
        let grid = Grid::read(&tree)?;
        let points = grid.points()?;
        let today = &points[sweep::baseline(&tree, &points)?];
        let is_named = tree.remove("baseline").is_some_and(|name| !name.is_null());
        let own = today.overrides.len() - if is_named { 0 } else { today.swept_values.len() };
        let baseline = today.overrides[..own].iter().copied().cloned().collect();
        for section in ["variants", "sweep"] {
            if let Some(node) =
                tree.remove(section).filter(|node| !node.is_null() && !is_named && !axes.is_empty())
            {
                let cause =
                    format!("the search does not use `{section}`, and starts from the rest of the file");
                warnings.add(Problem::new(cause).at(&node.origin));
            }
        }
        let origin = tree.remove("search").map_or(crate::text::origin(path), |search| search.origin);
        let mut builder = Builder::new(&tree, 1, files, warnings)?;
        let base = build(&mut builder, [])?;
        base.check_memory().map_err(|problem| problem.at(&crate::text::origin(path)))?;

        for Axis(values) in &axes {
            let step = if values.len() > CHECKED_ONE_BY_ONE { values.len() - 1 } else { 1 };
            values.iter().step_by(step).try_for_each(|value| build(&mut builder, [value]).map(drop))?;
        }
        Ok(Self { name, axes, base, baseline, origin, tree, unmodelled, builder })
    }

    /// The files on disk that the candidates are read from.
    pub fn inputs(&self) -> Vec<PathBuf> {
        self.builder.files.inputs.iter().cloned().collect()
    }

    pub fn take_warnings(&mut self) -> Warnings {
        mem::take(self.builder.warnings)
    }

    /// The scenario on the choice's machines, with none of its other values.
    pub fn hardware(&mut self, choice: &[usize]) -> Result<Variant> {
        let chosen = self.axes.iter().zip(choice).filter(|(axis, _)| axis.is_hardware());
        build(&mut self.builder, chosen.map(|(axis, index)| &axis.0[*index]))
    }

    pub fn variant(&mut self, choice: &[usize]) -> Result<Variant> {
        build(&mut self.builder, chosen(&self.axes, choice))
    }

    /// The same with a number of workers that the search need not allow.
    pub fn resized(&mut self, choice: &[usize], workers: u32) -> Result<Variant> {
        let size = self.change(self.size_axis().map_or(WORKERS, |axis| self.axes[axis].key()), workers);
        build(&mut self.builder, chosen(&self.axes, choice).chain([&size]))
    }

    /// The longest axis that counts workers. More of them are taken to do no harm.
    pub fn size_axis(&self) -> Option<usize> {
        let counts_workers = |axis: &usize| {
            (0..self.axes[*axis].count()).all(|index| self.axes[*axis].workers(index).is_some())
        };
        (0..self.axes.len()).rev().filter(counts_workers).max_by_key(|axis| self.axes[*axis].count())
    }

    fn change(&self, key: &str, value: u32) -> Override {
        Override { key: key.into(), value: Node::scalar(value.to_string(), &self.origin) }
    }

    /// Today's cluster, in the scenario's own month or in another.
    pub fn today(&mut self, month: Option<u32>) -> Result<Variant> {
        let month = month.map(|month| self.change("month", month));
        build(&mut self.builder, self.baseline.iter().chain(&month))
    }

    /// A candidate in a later month, and its changes as `KEY=VALUE`. With nothing to search, it is today's cluster.
    /// `peak` replaces its largest size, and any smaller ones keep their proportion to that.
    pub fn grown(
        &mut self,
        choice: &[usize],
        peak: Option<u32>,
        month: u32,
    ) -> Result<(Variant, Vec<String>)> {
        let mut changes: Vec<Override> = chosen(&self.axes, choice).cloned().collect();
        let start = if self.axes.is_empty() { self.baseline.clone() } else { Vec::new() };
        if let Some(peak) = peak {
            let variant = build(&mut self.builder, start.iter().chain(&changes))?;
            changes.extend(
                sizes_at(&variant, peak).into_iter().map(|(key, workers)| self.change(&key, workers)),
            );
        }
        let month = self.change("month", month);
        let shown = changes
            .iter()
            .map(|change| format!("{}={}", change.key, sweep::shown(change, 0, &|_| true)))
            .collect();
        Ok((build(&mut self.builder, start.iter().chain(&changes).chain([&month]))?, shown))
    }

    /// A scenario of this one candidate, which needs no other file.
    pub fn scenario(&mut self, choice: &[usize]) -> Result<Scenario> {
        let (variants, mut tree) = (vec![self.variant(choice)?], self.tree.clone());
        point(chosen(&self.axes, choice)).apply(&mut tree, |change, tree| change.apply(tree))?;
        let (resolved, written) =
            resolved::write(tree, &variants, self.builder.files.to_embed(), self.unmodelled.as_ref())?;
        Ok(Scenario {
            name: self.name.clone(),
            swept_keys: Vec::new(),
            variants,
            baseline: 0,
            resolved,
            warnings: Vec::new(),
            inputs: self.inputs(),
            is_replay: false,
            written,
        })
    }
}

fn chosen<'a>(axes: &'a [Axis], choice: &[usize]) -> impl Iterator<Item = &'a Override> {
    axes.iter().zip(choice).map(|(axis, index)| &axis.0[*index])
}

fn build<'a>(builder: &mut Builder, changes: impl IntoIterator<Item = &'a Override>) -> Result<Variant> {
    builder.variant(&point(changes))
}

fn point<'a>(changes: impl IntoIterator<Item = &'a Override>) -> Point<'a> {
    Point {
        name: "base".into(),
        family: "base",
        swept_values: Vec::new(),
        overrides: changes.into_iter().collect(),
    }
}

/// The paths and values that make `peak` a variant's largest size.
fn sizes_at(variant: &Variant, peak: u32) -> Vec<(String, u32)> {
    let (first, (fewest, most)) = (variant.cluster.site.workers, variant.worker_range());
    let follow = |workers: u32| (workers * peak).div_ceil(most);
    let limits = |policy: &str| {
        let [min, max] = ["min", "max"].map(|end| format!("scaling.{policy}.{end}"));
        vec![(WORKERS.into(), first.min(peak)), (min, fewest.min(peak)), (max, peak)]
    };
    match variant.scaling.as_ref().map(|scaling| &scaling.policy) {
        None => vec![(WORKERS.into(), peak)],
        Some(Policy::Schedule { orders, .. }) => {
            let orders = orders
                .iter()
                .zip(0..)
                .map(|(order, place)| (format!("scaling.schedule.{place}.workers"), follow(order.workers)));
            [(WORKERS.into(), follow(first))].into_iter().chain(orders).collect()
        }
        Some(Policy::Load(_)) => limits("load"),
        Some(Policy::Containers(_)) => limits("containers"),
    }
}

pub(super) fn axes(scenario: &Node) -> Result<Vec<Axis>> {
    let Some(search) = scenario.get("search") else { return Ok(Vec::new()) };
    let entries = search.entries().map_err(|problem| problem.about("search").at(&search.origin))?;
    if entries.len() > MAX_KEYS {
        let cause = format!("search: {} keys are more than the limit of {MAX_KEYS}", entries.len());
        return Err(Problem::new(cause).at(&search.origin).help("search fewer at a time"));
    }
    let placed = |(key, values): &(String, Node)| {
        axis(key, values).map_err(|problem| problem.about(format!("search.{key}")).at(&values.origin))
    };
    entries.iter().map(placed).collect()
}

fn axis(key: &str, written: &Node) -> Result<Axis> {
    let values = match &written.value {
        Value::Map(_) => {
            let texts = written.read::<Range>("")?.values()?;
            texts.into_iter().map(|text| Node::scalar(text, &written.origin)).collect()
        }
        _ => written.items()?.to_vec(),
    };
    let changes: Vec<Override> =
        values.iter().map(|value| sweep::change(key, value)).collect::<Result<_>>()?;
    match changes.first().map(Override::section) {
        None => Err(Problem::new("has no values").help("write a list like [8, 16], or {from: 2, to: 64}")),
        Some(section) if UNSEARCHABLE.contains(&section.as_str()) => {
            Err(Problem::new("says how candidates are judged, so it cannot be searched").help("remove it"))
        }
        Some(_) => Ok(Axis(changes)),
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Range {
    from: String,
    to: String,
    step: Option<String>,
}

impl Range {
    fn values(&self) -> Result<Vec<String>> {
        let step = self.step.as_deref();
        if let Some(ends) = self.parsed::<i64>(step.unwrap_or("1")) {
            return steps(ends.map(|end| end as f64), |value| value.to_string());
        }
        let step = step.ok_or_else(|| {
            Problem::new("needs a `step`, as its ends are not whole numbers")
                .help("write it like {from: 16GB, to: 64GB, step: 8GB}")
        })?;
        if let Some(ends) = self.parsed::<f64>(step) {
            // Rounding hides the error of adding tenths in binary.
            steps(ends, |value| ((value * 1e9).round() / 1e9).to_string())
        } else if let Some(ends) =
            self.parsed::<Duration>(step).filter(|_| self.parsed::<Bytes>(step).is_none())
        {
            steps(ends.map(|end| end.0 as f64), |value| Duration(value as u64).to_string())
        } else if let Some(ends) = self.parsed::<Duration>(step) {
            // The key decides whether `m` means minutes or megabytes.
            steps(ends.map(|end| end.as_secs() / 60.0), |value| format!("{value}m"))
        } else if let Some(ends) = self.parsed::<Bytes>(step) {
            steps(ends.map(Bytes::as_f64), |value| Bytes(value as u64).to_string())
        } else {
            Err(Problem::new("`from`, `to` and `step` are not three numbers, sizes or times")
                .help("give each its unit, or write a list of values"))
        }
    }

    fn parsed<T: FromStr>(&self, step: &str) -> Option<[T; 3]> {
        Some([self.from.parse().ok()?, self.to.parse().ok()?, step.parse().ok()?])
    }
}

fn steps([from, to, step]: [f64; 3], text: impl Fn(f64) -> String) -> Result<Vec<String>> {
    if !(from <= to && step > 0.0 && step.is_finite()) {
        return Err(Problem::new("the range is empty").help("write `from` up to `to`, with a `step` above 0"));
    }
    let last = ((to - from) / step + 1e-9).floor();
    if !(..MAX_VALUES as f64).contains(&last) {
        return Err(Problem::new(format!("the range has more than the limit of {MAX_VALUES} values"))
            .help("give a larger `step`"));
    }
    Ok((0..=last as u32).map(|index| text(from + f64::from(index) * step)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(search: &str) -> Result<String> {
        let axes = axes(&Node::parse(&format!("search:\n  {search}"), &Origin::new("s.yaml"))?)?;
        Ok((0..axes[0].count()).map(|index| axes[0].value(index)).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn a_range_includes_its_ends_and_keeps_its_unit() {
        for (range, expected) in [
            ("{from: 2, to: 5}", "2 3 4 5"),
            ("{from: -1, to: 6, step: 3}", "-1 2 5"),
            ("{from: 0.1, to: 0.3, step: 0.1}", "0.1 0.2 0.3"),
            ("{from: 512MB, to: 1.5GB, step: 512MB}", "512MB 1GB 1536MB"),
            ("{from: 0, to: 1m, step: 30s}", "0s 30s 1m"),
            ("{from: 60m, to: 120m, step: 60m}", "60m 120m"),
            ("[a, [b]]", "a [b]"),
        ] {
            assert_eq!(values(&format!("llap_heap_size: {range}")).unwrap(), expected);
        }
    }

    #[test]
    fn a_bad_axis_is_refused_on_its_line() {
        for (search, cause) in [
            ("key: {from: 5, to: 2}", "empty"),
            ("key: {from: 1, to: 2, step: 0}", "empty"),
            ("key: {from: 1, to: 99999999999}", "limit"),
            ("key: {from: -inf, to: inf, step: 1}", "limit"),
            ("key: {from: 1GB, to: 2GB}", "`step`"),
            ("key: {from: 1GB, to: 2GB, step: 1}", "unit"),
            ("key: {form: 1, to: 2}", "`from`"),
            ("key: []", "no values"),
            ("seed: [1, 2]", "cannot be searched"),
        ] {
            let message = values(search).unwrap_err().to_string();
            assert!(message.starts_with("s.yaml:2: ") && message.contains(cause), "{message}");
        }
    }
}
