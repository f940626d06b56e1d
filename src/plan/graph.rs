//! A query as a graph of operators, before its joins are chosen and it is cut into vertices.
//!
//! Sinks that feed joins are left out, since the join's algorithm decides whether they exist. These types are
//! what `saved` writes, so a new field needs a default, and any other change a new format.

use serde::{Deserialize, Serialize};

use super::dag::{Algorithm, EdgeKind, Operations, OperatorId, ServerScan};
use super::profile::CountedFiles;
use crate::error::Origin;
use crate::memory::hash_table::KeyKind;

/// Hive keeps its statistics in 64 bits.
pub const LARGEST_SIZE: f64 = i64::MAX as f64;

#[derive(Clone, Debug, Default)]
pub struct Graph {
    /// Inputs come before their consumers.
    pub operators: Vec<Operator>,
    /// Where the plan starts in its EXPLAIN file; none for a described query, whose sizes are taken at their word.
    pub file: Option<Origin>,
    pub fetched: Fetched,
}

/// The rows that go to the client.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fetched {
    #[default]
    All,
    AtMost(f64),
    /// HiveServer2 reads them itself, with no DAG.
    ByServer {
        rows: f64,
        scan: ServerScan,
    },
    /// A described scan with no steps, and its limit. Whether it has a DAG depends on its size and the settings.
    #[serde(skip)]
    PlainSelect(Option<f64>),
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Operator {
    pub kind: Kind,
    /// By position, for a join.
    pub inputs: Vec<OperatorId>,
    /// The output as printed, with `bytes` in the planner's measure.
    pub rows: f64,
    pub bytes: f64,
    /// The plan gave no usable size, so those above are guesses and the planner takes it to be too large to hash.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_unsized: bool,
    /// The rows that EXPLAIN ANALYZE or the history counted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub actual: Option<f64>,
    /// For a partial aggregate, the tasks over which they were counted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub counted_tasks: Option<f64>,
    /// Hive's id for it, such as `FIL_21`, or only `FIL` where the layout prints none.
    #[serde(skip)]
    pub counter: Option<String>,
    /// Serialized bytes in an output row.
    pub width: f64,
    #[serde(default, skip_serializing_if = "Operations::is_none")]
    pub operations: Operations,
    /// Counts the statement's Tez stages from 0, in the order in which they run.
    pub stage: usize,
    /// The vertex that the plan has it in.
    pub home: Option<String>,
    pub vectorized: bool,
    #[serde(skip)]
    pub line: Option<u64>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Scan(TableScan),
    Filter {
        tests_bloom_filter: bool,
        /// How many days its printed dates let through.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        days: Option<f64>,
    },
    Select,
    /// A table function or a script, which may emit any number of rows. `LlapDecider` keeps scripts out of LLAP.
    Transform {
        is_script: bool,
    },
    Join(JoinOperator),
    Aggregate {
        /// Hash aggregation within each task, ahead of a shuffle.
        partial: bool,
        keyed: bool,
    },
    Window(Partitions),
    /// A limit or a top-N key: each task passes at most this many rows.
    Limit(f64),
    /// Starts a reducer.
    Shuffle(Shuffle),
    Union,
    Write,
    /// Sends its keys to prune the partitions of a scan.
    Prune {
        target: Option<OperatorId>,
    },
    /// Broadcasts a bloom filter to a scan.
    Bloom {
        target: Option<OperatorId>,
    },
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct TableScan {
    pub alias: String,
    /// The table's own name, where the layout prints it.
    pub table: Option<String>,
    /// Names and serialized widths; at least one.
    pub columns: Vec<(String, f64)>,
    /// The share of the table that the operator's rows stand for.
    pub share: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub counted: Option<CountedFiles>,
}

impl TableScan {
    /// Stands for columns whose names are unknown.
    pub const UNNAMED: &str = "*";

    pub fn name(&self) -> &str {
        self.table.as_deref().unwrap_or(&self.alias)
    }

    pub fn width(&self) -> f64 {
        self.columns.iter().map(|(_, width)| width).sum()
    }
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Partitions {
    Count(f64),
    OnePerTask,
    Unknown,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Shuffle {
    pub edge: EdgeKind,
    pub spread: Spread,
}

/// How a sink spreads its rows over reducers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Spread {
    Single,
    /// By exactly its key columns: Hive's `UNIFORM` trait.
    ByKey,
    ByOtherColumns,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct JoinOperator {
    pub conditions: Vec<Condition>,
    /// None for a cross product.
    pub key: Option<KeyKind>,
    /// One for each input.
    pub sides: Vec<Side>,
    pub recorded: Option<Recorded>,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Condition {
    pub kind: JoinType,
    pub left: usize,
    pub right: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum JoinType {
    Inner,
    LeftOuter,
    RightOuter,
    FullOuter,
    /// A semi or anti join.
    Semi,
}

/// The rows of a join's input as a sink would send them.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Side {
    pub key_bytes: f64,
    pub value_bytes: f64,
    /// Java object overhead in each row of the planner's data size.
    pub overhead: f64,
    /// The edge that the plan prints for it.
    pub edge: Option<EdgeKind>,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Recorded {
    pub algorithm: Algorithm,
    pub big: Option<usize>,
    /// The edges of a merge join.
    pub edge: EdgeKind,
}

impl JoinOperator {
    pub fn has(&self, kind: JoinType) -> bool {
        self.conditions.iter().any(|condition| condition.kind == kind)
    }
}

impl Operator {
    pub fn new(kind: Kind, inputs: Vec<OperatorId>, rows: f64, width: f64) -> Self {
        let rows = bounded(rows);
        let bytes = bounded(rows * width);
        Self {
            kind,
            inputs,
            rows,
            bytes,
            is_unsized: false,
            actual: None,
            counted_tasks: None,
            counter: None,
            width,
            operations: Operations::default(),
            stage: 0,
            home: None,
            vectorized: true,
            line: None,
        }
    }

    pub fn join(&self) -> Option<&JoinOperator> {
        if let Kind::Join(join) = &self.kind { Some(join) } else { None }
    }

    pub fn scan(&self) -> Option<&TableScan> {
        if let Kind::Scan(scan) = &self.kind { Some(scan) } else { None }
    }

    pub fn counted_or_printed(&self) -> f64 {
        self.actual.unwrap_or(self.rows)
    }

    /// The planner's bytes for `rows` of this output.
    pub fn bytes_of(&self, rows: f64) -> f64 {
        if rows == self.rows { self.bytes } else { bounded(rows * self.bytes / self.rows.max(1.0)) }
    }

    /// Whether it only narrows another scan, so that the query is right without it.
    pub fn is_reduction(&self) -> bool {
        matches!(self.kind, Kind::Prune { .. } | Kind::Bloom { .. })
    }
}

impl Graph {
    pub fn add(&mut self, operator: Operator) -> OperatorId {
        self.operators.push(operator);
        self.operators.len() - 1
    }

    pub fn scans(&self) -> impl Iterator<Item = (OperatorId, &TableScan)> {
        self.operators.iter().enumerate().filter_map(|(id, operator)| Some((id, operator.scan()?)))
    }

    pub fn joins(&self) -> impl Iterator<Item = (OperatorId, &JoinOperator)> {
        self.operators.iter().enumerate().filter_map(|(id, operator)| Some((id, operator.join()?)))
    }

    /// The operator's vertex, if it is the aggregate that merges the groups which are shuffled there.
    pub fn grouping_vertex(&self, id: OperatorId) -> Option<&str> {
        let operator = &self.operators[id];
        let merges = matches!(operator.kind, Kind::Aggregate { partial: false, keyed: true })
            && matches!(self.operators[operator.inputs[0]].kind, Kind::Shuffle(_));
        operator.home.as_deref().filter(|_| merges)
    }

    /// For each operator, those that it feeds and at which position.
    pub fn consumers(&self) -> Vec<Vec<(OperatorId, usize)>> {
        let mut consumers = vec![Vec::new(); self.operators.len()];
        for (id, operator) in self.operators.iter().enumerate() {
            for (position, &input) in operator.inputs.iter().enumerate() {
                consumers[input].push((id, position));
            }
        }
        consumers
    }

    /// Marks `ends` and all that feeds them.
    pub fn upstream_of(&self, ends: impl IntoIterator<Item = OperatorId>) -> Vec<bool> {
        let mut marked = vec![false; self.operators.len()];
        ends.into_iter().for_each(|end| marked[end] = true);
        for (id, operator) in self.operators.iter().enumerate().rev() {
            if marked[id] {
                operator.inputs.iter().for_each(|&input| marked[input] = true);
            }
        }
        marked
    }

    /// Marks `start` and all that it feeds by way of operators that `passes` accepts.
    pub fn downstream_of(&self, start: OperatorId, passes: impl Fn(&Kind) -> bool) -> Vec<bool> {
        let mut marked = vec![false; self.operators.len()];
        for (id, operator) in self.operators.iter().enumerate().skip(start) {
            marked[id] =
                id == start || (passes(&operator.kind) && operator.inputs.iter().any(|&i| marked[i]));
        }
        marked
    }

    /// What each operator's sink would weigh in the choice of a big table (`ConvertJoinMapJoin`).
    pub fn cumulative_rows(&self, rows: &[f64]) -> Vec<f64> {
        let mut through: Vec<f64> = Vec::with_capacity(rows.len());
        for (id, operator) in self.operators.iter().enumerate() {
            let inputs = operator.inputs.iter();
            let before = match operator.kind {
                Kind::Join(_) => inputs.map(|&input| through[input] + rows[input]).fold(0.0, f64::max),
                _ => inputs.map(|&input| through[input]).sum(),
            };
            through.push(before + rows[id]);
        }
        through.iter().zip(rows).map(|(through, own)| through + own).collect()
    }
}

/// Saturates as Hive's 64-bit statistics do.
pub fn bounded(size: f64) -> f64 {
    if size > 0.0 { size.min(LARGEST_SIZE) } else { 0.0 }
}

/// `part / whole`, where nothing out of nothing is everything.
pub fn ratio(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { bounded(part / whole) } else { 1.0 }
}

/// The first of the items with the highest score.
pub fn first_max<T: Copy>(items: impl IntoIterator<Item = T>, score: impl Fn(T) -> f64) -> Option<T> {
    items.into_iter().min_by(|&a, &b| score(b).total_cmp(&score(a)))
}
