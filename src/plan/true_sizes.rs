//! The rows that really flow. Printed rows ignore pruning, bloom filters, top-N and the number of tasks.

use super::Planner;
use super::catalog::SizedScan;
use super::dag::OperatorId;
use super::flow::{Flow, Reduction};
use super::graph::{Graph, JoinOperator, JoinType, Kind, Operator, bounded, ratio};
use crate::config::keys;
use crate::memory::aggregation;
use crate::memory::budget::memory_per_task;

/// The hash-map entry, key wrapper and aggregation buffers around a group's data (`GroupByOperator`).
const GROUP_OVERHEAD_BYTES: f64 = 128.0;
/// `hive.tez.min.bloom.filter.entries` and `hive.tez.max.bloom.filter.entries`.
pub const BLOOM_KEYS: (f64, f64) = (1e6, 1e8);
pub const BLOOM_BITS_PER_KEY: f64 = 6.235;

#[derive(Clone, Debug, Default)]
pub struct TrueSize {
    pub rows: f64,
    /// For a partial aggregate, in each task.
    pub groups_held: f64,
    pub correction: Option<Correction>,
    early: Vec<EarlyDrop>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Correction {
    Counted,
    Pruned {
        share: f64,
    },
    BloomFiltered {
        share: f64,
    },
    /// The join printed `growth` times its larger input.
    CappedJoin {
        growth: f64,
    },
    Limited {
        per_task: f64,
    },
    AggregatedPerTask,
    /// By the scenario.
    Stated {
        share: f64,
    },
    StatedGroups,
    /// Hive printed a group for half the rows or more, as it does when it knows nothing of the keys.
    GuessedGroups,
    /// A calendar's rows, from the dates that the plan prints.
    Days(f64),
    ShareOfDays {
        days: f64,
        of: f64,
        is_assumed: bool,
    },
}

/// Rows that are already gone, though the plan drops them only at a later join.
#[derive(Clone, Debug)]
struct EarlyDrop {
    share_left: f64,
    /// Indexes of the reductions responsible.
    by: Vec<usize>,
}

impl TrueSize {
    fn of(rows: f64, early: Vec<EarlyDrop>) -> Self {
        Self { rows, early, ..Self::default() }
    }

    fn share_left(&self) -> f64 {
        self.early.iter().map(|drop| drop.share_left).product()
    }

    /// The rows that there would be with no early drops.
    fn undropped_rows(&self) -> f64 {
        bounded(self.rows / self.share_left())
    }
}

/// The share of a scan's partitions that is read. Scans that Hive merged read what any of their events asks for.
pub fn pruned_share(graph: &Graph, reductions: &[&Reduction], scan: OperatorId) -> f64 {
    if graph.operators[scan].actual.is_some() {
        return 1.0;
    }
    let mut counted: Vec<&Reduction> = Vec::new();
    for &event in reductions.iter().filter(|reduction| reduction.prunes && reduction.scan == scan) {
        if counted.iter().all(|other| other.source != event.source && other.joins != event.joins) {
            counted.push(event);
        }
    }
    // An event sends fewer keys if a bloom filter has thinned its own source.
    let thinned = |event: &Reduction| {
        let blooms = reductions.iter().filter(|bloom| bloom.thins.contains(&event.sender));
        event.share * blooms.map(|bloom| bloom.share).fold(1.0, f64::min)
    };
    counted.into_iter().map(thinned).reduce(|a, b| a + b).unwrap_or(1.0).min(1.0)
}

pub fn group_bytes(aggregate: &Operator) -> f64 {
    GROUP_OVERHEAD_BYTES + ratio(aggregate.bytes, aggregate.rows).max(aggregate.width)
}

pub struct Sizer<'a> {
    pub planner: &'a Planner,
    pub graph: &'a Graph,
    pub flow: &'a Flow,
    pub scans: &'a [Option<SizedScan>],
    pub reductions: &'a [&'a Reduction],
    /// The tasks that run each operator.
    pub tasks: &'a [f64],
}

impl Sizer<'_> {
    pub fn true_sizes(&self) -> Vec<TrueSize> {
        let mut known: Vec<TrueSize> = Vec::with_capacity(self.graph.operators.len());
        for id in 0..self.graph.operators.len() {
            let mut true_size = match self.flow.driving_input(self.graph, id) {
                Some(input) => self.after(id, input, &known),
                None => self.scan(id),
            };
            true_size.rows = bounded(true_size.rows);
            // Off the way to their join, dropped rows are simply gone.
            true_size
                .early
                .retain(|drop| drop.by.iter().any(|&index| self.reductions[index].before_joins[id]));
            known.push(true_size);
        }
        known
    }

    fn scan(&self, id: OperatorId) -> TrueSize {
        let rows = self.scans[id].as_ref().map_or(0.0, |scan| scan.rows);
        let share = pruned_share(self.graph, self.reductions, id);
        let prunes = |index: &usize| self.reductions[*index].prunes && self.reductions[*index].scan == id;
        let early = EarlyDrop { share_left: share, by: (0..self.reductions.len()).filter(prunes).collect() };
        let counted = self.graph.operators[id].actual.map(|_| Correction::Counted);
        let correction = counted.or((share < 1.0).then_some(Correction::Pruned { share }));
        TrueSize { correction, ..TrueSize::of(rows * share, vec![early]) }
    }

    fn after(&self, id: OperatorId, input: OperatorId, known: &[TrueSize]) -> TrueSize {
        let (operator, source) = (&self.graph.operators[id], &self.graph.operators[input]);
        let entering = &known[input];
        let same = TrueSize::of(entering.rows, entering.early.clone());
        let in_proportion = entering.rows * ratio(operator.rows, source.actual.unwrap_or(source.rows));
        let modelled = match &operator.kind {
            Kind::Union => return union(operator.inputs.iter().map(|&member| &known[member])),
            Kind::Shuffle(_) => return limited(same, self.flow.pushed_limit[id], self.tasks[input]),
            Kind::Limit(limit) => limited(same, Some(*limit), self.tasks[id]),
            Kind::Join(join) => self.join(id, join, known),
            Kind::Aggregate { partial, .. } => self.aggregate(id, *partial, same, known),
            Kind::Transform { .. } => TrueSize { rows: in_proportion, ..same },
            Kind::Filter { tests_bloom_filter, .. } => {
                let rows = in_proportion.max(operator.rows.min(1.0)).min(entering.rows);
                let filtered = TrueSize { rows, ..same };
                if *tests_bloom_filter { self.bloom_filtered(id, filtered) } else { filtered }
            }
            _ => return same,
        };
        let Some(actual) = operator.actual else { return modelled };
        let change = ratio(entering.rows, source.actual.unwrap_or(entering.rows));
        let rows = match operator.kind {
            Kind::Limit(_) => actual.min(entering.rows.max(1.0)),
            Kind::Aggregate { partial: false, .. } => {
                if actual > 0.0 {
                    modelled.rows
                } else {
                    0.0
                }
            }
            Kind::Aggregate { .. } if let Some(tasks) = operator.counted_tasks => {
                let groups =
                    |count: f64, rows: f64, tasks: f64| -tasks * count * libm::expm1(-rows / tasks / count);
                let counted = self.flow.groups[id].as_ref().and_then(|groups| groups.counted.as_ref());
                let count = counted.map_or(actual / tasks, |(count, _)| *count).max(1.0);
                let then = groups(count, source.actual.unwrap_or(entering.rows), tasks);
                let now = groups(
                    self.counted_groups(id, known).unwrap_or(count).max(1.0),
                    entering.rows,
                    self.tasks[id],
                );
                (actual * ratio(now, then)).min((actual * change).max(entering.rows))
            }
            _ => actual * change,
        };
        let groups_held = modelled.groups_held.min((rows / self.tasks[id]).ceil());
        TrueSize { rows, groups_held, correction: Some(Correction::Counted), early: Vec::new() }
    }

    fn counted_groups(&self, id: OperatorId, known: &[TrueSize]) -> Option<f64> {
        let (count, grouped) = self.flow.groups[id].as_ref()?.counted.as_ref()?;
        let growth =
            |&input: &OperatorId| Some(ratio(known.get(input)?.rows, self.graph.operators[input].actual?));
        Some(count * grouped.iter().find_map(growth).unwrap_or(1.0))
    }

    fn bloom_filtered(&self, id: OperatorId, mut true_size: TrueSize) -> TrueSize {
        let (scan, before) = (self.flow.driving_scan(self.graph, id), true_size.rows);
        for (index, bloom) in self.reductions.iter().enumerate() {
            // A second reduction for the same join finds nothing more to drop.
            let is_repeat =
                true_size.early.iter().flat_map(|drop| &drop.by).any(|&by| self.share_a_join(by, index));
            if !bloom.prunes && bloom.scan == scan && bloom.before_joins[id] && !is_repeat {
                let share_left = bloom.share + (1.0 - bloom.share) * self.false_positives(bloom);
                true_size.rows *= share_left;
                true_size.early.push(EarlyDrop { share_left, by: vec![index] });
            }
        }
        let share = ratio(true_size.rows, before);
        TrueSize { correction: (share < 1.0).then_some(Correction::BloomFiltered { share }), ..true_size }
    }

    /// `BloomKFilter` has four hashes, and is sized to pass a twentieth of the other rows when it is full.
    fn false_positives(&self, bloom: &Reduction) -> f64 {
        let keys = self.graph.operators[bloom.source].rows;
        let bits = BLOOM_BITS_PER_KEY * keys.clamp(BLOOM_KEYS.0, BLOOM_KEYS.1);
        libm::pow(-libm::expm1(-4.0 * keys / bits), 4.0)
    }

    fn share_a_join(&self, a: usize, b: usize) -> bool {
        a == b || self.reductions[a].joins.iter().any(|join| self.reductions[b].joins.contains(join))
    }

    fn join(&self, id: OperatorId, join: &JoinOperator, known: &[TrueSize]) -> TrueSize {
        let operator = &self.graph.operators[id];
        let printed = |input: OperatorId| self.graph.operators[input].rows;
        let driver = operator.inputs[self.flow.driver[id]];
        let mut early = known[driver].early.clone();
        // An inner join loses the rows that would have matched those dropped from another input.
        if join.conditions.iter().all(|condition| condition.kind == JoinType::Inner) && join.key.is_some() {
            for drop in operator.inputs.iter().flat_map(|&input| &known[input].early) {
                let is_same = |other: &EarlyDrop| {
                    other.by.iter().any(|&a| drop.by.iter().any(|&b| self.share_a_join(a, b)))
                };
                if !drop.by.is_empty() && !early.iter().any(is_same) {
                    early.push(drop.clone());
                }
            }
        }
        early.retain(|drop| drop.by.iter().all(|&index| !self.reductions[index].joins.contains(&id)));
        let mut true_size = TrueSize::of(0.0, early);
        if join.key.is_none() && !join.has(JoinType::Semi) {
            let product = |size: &dyn Fn(OperatorId) -> f64| {
                operator.inputs.iter().fold(1.0, |product, &input| bounded(product * size(input)))
            };
            true_size.rows =
                product(&|input| known[input].rows) * ratio(operator.rows, product(&printed)).min(1.0);
            return true_size;
        }
        let mut rows = known[driver].undropped_rows() * ratio(operator.rows, printed(driver));
        if self.graph.file.is_some() {
            let most = |size: &dyn Fn(OperatorId) -> f64| {
                let sizes = operator.inputs.iter().map(|&input| size(input));
                if join.has(JoinType::FullOuter) { sizes.sum() } else { sizes.fold(0.0, f64::max) }
            };
            rows = rows.max(operator.rows.min(1.0)).min(most(&|input| known[input].undropped_rows()));
            let growth = ratio(operator.rows, most(&printed));
            true_size.correction = (growth > 1.0).then_some(Correction::CappedJoin { growth });
        }
        TrueSize { rows: rows * true_size.share_left(), ..true_size }
    }

    fn aggregate(
        &self,
        id: OperatorId,
        partial: bool,
        mut true_size: TrueSize,
        known: &[TrueSize],
    ) -> TrueSize {
        let operator = &self.graph.operators[id];
        let Some(groups) = &self.flow.groups[id] else { return true_size };
        // The keys of a later join are among the grouping keys, so its early drops take whole groups.
        true_size.early.retain(|drop| drop.by.iter().any(|&index| self.reductions[index].before_joins[id]));
        let count = groups.count_with(self.graph, |input| known[input].undropped_rows());
        let count = self.counted_groups(id, known).unwrap_or(count * true_size.share_left()).max(1.0);
        if !partial {
            return TrueSize { rows: count.min(true_size.rows.max(1.0)), ..true_size };
        }
        // Grouping sets show as more rows out than in.
        let copies = ratio(operator.rows, self.graph.operators[operator.inputs[0]].rows).max(1.0);
        let settings = &self.planner.settings;
        let each = aggregation::partial(
            settings,
            memory_per_task(settings),
            operator.vectorized && settings.get(&keys::VECTORIZATION),
            bounded(true_size.rows * copies) / self.tasks[id],
            count,
            group_bytes(operator),
        );
        if !groups.is_merged && matches!(operator.kind, Kind::Aggregate { keyed: true, .. }) {
            let rows = count.min(true_size.rows);
            return TrueSize { rows, groups_held: each.groups_held.min(rows / self.tasks[id]), ..true_size };
        }
        TrueSize {
            // Every group has a row, which a random spread of few rows would not ensure.
            rows: (each.rows_out * self.tasks[id]).max(count.min(true_size.rows)),
            groups_held: bounded(each.groups_held),
            correction: (self.tasks[id] > 1.0).then_some(Correction::AggregatedPerTask),
            ..true_size
        }
    }
}

fn limited(true_size: TrueSize, limit: Option<f64>, tasks: f64) -> TrueSize {
    match limit {
        Some(per_task) if per_task * tasks < true_size.rows => {
            let correction = (tasks > 1.0).then_some(Correction::Limited { per_task });
            TrueSize { correction, ..TrueSize::of(per_task * tasks, Vec::new()) }
        }
        _ => true_size,
    }
}

fn union<'a>(members: impl Iterator<Item = &'a TrueSize> + Clone) -> TrueSize {
    let rows = members.clone().map(|member| member.rows).sum();
    let share_left = ratio(rows, members.clone().map(TrueSize::undropped_rows).sum()).max(f64::MIN_POSITIVE);
    let mut by: Vec<usize> =
        members.flat_map(|member| &member.early).flat_map(|drop| drop.by.clone()).collect();
    by.sort_unstable();
    by.dedup();
    TrueSize::of(rows, vec![EarlyDrop { share_left, by }])
}
