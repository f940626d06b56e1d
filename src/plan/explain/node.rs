//! An operator as a plan prints it, with the attribute names of the classic layout.

use std::collections::BTreeMap;

use crate::error::{Problem, Result};
use crate::plan::dag::EdgeKind;
use crate::plan::graph::{Condition, JoinType, LARGEST_SIZE, bounded};

pub const SINK: &str = "Reduce Output Operator";
pub const SCAN: &str = "TableScan";
pub const SELECT: &str = "Select Operator";
pub const FILTER: &str = "Filter Operator";
pub const GROUP_BY: &str = "Group By Operator";
pub const WRITE: &str = "File Output Operator";
pub const EVENT: &str = "Dynamic Partitioning Event Operator";
pub const UNION: &str = "Union";
pub const PARTITION_COLUMNS: &str = "Map-reduce partition columns";

#[derive(Clone, Debug, Default)]
pub struct Node {
    pub name: String,
    pub line: u64,
    pub vertex: String,
    pub vectorized: bool,
    pub statistics: Option<Statistics>,
    pub fields: BTreeMap<String, String>,
    /// By position for a join. A scan's inputs are its bloom filters.
    pub inputs: Vec<Link>,
    pub conditions: Vec<Condition>,
    /// A join's key expressions, by position.
    pub keys: BTreeMap<usize, String>,
    /// A hash join's small positions, and the vertices that feed them.
    pub small_inputs: BTreeMap<usize, String>,
}

#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub from: usize,
    /// None within a vertex, and into a union.
    pub edge: Option<EdgeKind>,
}

/// For a size that it lacks or that has overflowed, Hive prints a negative number or the largest that it can.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Statistics {
    pub rows: Option<f64>,
    pub bytes: Option<f64>,
    pub actual: Option<f64>,
}

impl Statistics {
    /// `rows` may be `estimated/actual`.
    pub fn new(rows: &str, bytes: impl FnOnce(f64) -> f64) -> Option<Self> {
        let (rows, actual) = match rows.split_once('/') {
            Some((rows, actual)) => (integer(rows)?, Some(count(actual)?)),
            None => (integer(rows)?, None),
        };
        let bytes = bytes(rows);
        // The user-level layout rounds the width down, which takes up to a byte from each row.
        let known = |size: f64, slack: f64| (size >= 0.0 && size + slack < LARGEST_SIZE).then_some(size);
        Some(Self { rows: known(rows, 0.0), bytes: known(bytes, rows), actual })
    }
}

/// Hive's own tests mask the sizes that vary, which makes them unknown.
pub fn integer(text: &str) -> Option<f64> {
    let text = if text.trim_matches('#').eq_ignore_ascii_case("masked") { "-1" } else { text };
    text.trim().parse::<i128>().ok().map(|number| number as f64)
}

pub fn count(text: &str) -> Option<f64> {
    integer(text).map(bounded)
}

impl Node {
    pub fn is(&self, name: &str) -> bool {
        self.name == name
    }

    /// Its name for a message. A stray line, such as part of a literal, may pass for an operator.
    pub fn label(&self) -> &str {
        let is_hives = self.name.ends_with(" Operator") || ["Extract", "Limit", UNION].contains(&&*self.name);
        if is_hives { &self.name } else { "operator" }
    }

    /// Its id, or else the kind with which its id begins (`Operator.getOperatorName`).
    pub fn counter(&self) -> Option<String> {
        let kind = match self.name.as_str() {
            SCAN => "TS",
            FILTER => "FIL",
            SELECT => "SEL",
            GROUP_BY => "GBY",
            WRITE => "FS",
            EVENT => "EVENT",
            "Map Join Operator" => "MAPJOIN",
            "Merge Join Operator" => "MERGEJOIN",
            "PTF Operator" => "PTF",
            "Limit" => "LIM",
            "Top N Key Operator" => "TNK",
            "UDTF Operator" => "UDTF",
            "Transform Operator" => "SCR",
            _ => return None,
        };
        let printed = self.fields.get("OperatorId").or(self.fields.get("id"));
        Some(printed.filter(|id| id.starts_with(kind)).map_or(kind, String::as_str).into())
    }

    pub fn is_join(&self) -> bool {
        self.is_hash_join() || self.is("Merge Join Operator") || self.is("Join Operator")
    }

    pub fn is_hash_join(&self) -> bool {
        self.is("Map Join Operator")
    }

    pub fn field(&self, name: &str) -> &str {
        self.fields.get(name).map_or("", String::as_str)
    }

    pub fn set(&mut self, name: &str, value: impl Into<String>) {
        self.fields.insert(name.to_string(), value.into());
    }
}

pub fn edge_kind(name: &str) -> Result<EdgeKind> {
    let known = EdgeKind::ALL.into_iter().find(|kind| kind.name() == name);
    known.ok_or_else(|| Problem::unknown("edge type", name, EdgeKind::ALL.map(EdgeKind::name)))
}

pub fn join_type(name: &str) -> Option<JoinType> {
    Some(match name {
        "Inner" | "Unique" => JoinType::Inner,
        "Left Outer" => JoinType::LeftOuter,
        "Right Outer" => JoinType::RightOuter,
        "Full Outer" | "Outer" => JoinType::FullOuter,
        "Left Semi" | "Anti" | "Left Anti" => JoinType::Semi,
        _ => return None,
    })
}

/// For each node, those that it feeds.
pub fn consumers(nodes: &[Node]) -> Vec<Vec<usize>> {
    let mut consumers = vec![Vec::new(); nodes.len()];
    for (index, node) in nodes.iter().enumerate() {
        node.inputs.iter().for_each(|link| consumers[link.from].push(index));
    }
    consumers
}
