//! The operators that Hive would plan for a query described as a scan and a list of steps.

use std::collections::BTreeMap;

use super::dag::{EdgeKind, OperatorId};
use super::graph::{
    Condition, Fetched, Graph, JoinOperator, JoinType, Kind, Operator, Partitions, Shuffle, Side, Spread,
    TableScan,
};
use super::spec::{Described, DescribedStep, JoinKey, Table};
use crate::error::{Problem, Result};
use crate::memory::hash_table::KeyKind;

pub fn graph(query: &Described, tables: &BTreeMap<String, Table>) -> Result<Graph> {
    let mut builder = Builder { graph: Graph::default(), tables };
    let mut last = builder.scan(&query.table, query.read, query.keep)?;
    for step in &query.steps {
        last = match *step {
            DescribedStep::Join { ref table, key, value_bytes, keep, matches } => {
                let joined = builder.scan(table, 1.0, keep)?;
                builder.join([last, joined], key, value_bytes, matches.unwrap_or(keep))
            }
            DescribedStep::Aggregate { groups } => builder.aggregate(last, groups),
            DescribedStep::Window { partitions } => {
                let is_single = partitions.is_some_and(|count| count <= 1.0);
                let spread = if is_single { Spread::Single } else { Spread::ByOtherColumns };
                let sorted = builder.shuffle(last, EdgeKind::Simple, spread);
                let partitions = partitions.map_or(Partitions::OnePerTask, Partitions::Count);
                builder.then(sorted, Kind::Window(partitions), |rows| rows)
            }
            DescribedStep::Sort { limit } => {
                let sorted = builder.shuffle(last, EdgeKind::Simple, Spread::Single);
                limit.map_or(sorted, |limit| builder.then(sorted, Kind::Limit(limit), |rows| rows.min(limit)))
            }
        };
    }
    if let Some(limit) = query.result_rows {
        last = builder.then(last, Kind::Limit(limit), |rows| rows.min(limit));
        builder.graph.fetched = Fetched::AtMost(limit);
    }
    if query.steps.is_empty() {
        builder.graph.fetched = Fetched::PlainSelect(query.result_rows);
    }
    builder.then(last, Kind::Write, |rows| rows);
    Ok(builder.graph)
}

struct Builder<'a> {
    graph: Graph,
    tables: &'a BTreeMap<String, Table>,
}

impl Builder<'_> {
    /// Adds an operator that keeps the width of its input.
    fn then(&mut self, input: OperatorId, kind: Kind, rows: impl Fn(f64) -> f64) -> OperatorId {
        let source = &self.graph.operators[input];
        self.graph.add(Operator::new(kind, vec![input], rows(source.rows), source.width))
    }

    fn shuffle(&mut self, input: OperatorId, edge: EdgeKind, spread: Spread) -> OperatorId {
        self.then(input, Kind::Shuffle(Shuffle { edge, spread }), |rows| rows)
    }

    fn scan(&mut self, name: &str, read: f64, keep: f64) -> Result<OperatorId> {
        let table = self.tables.get(name).ok_or_else(|| {
            let problem = Problem::unknown("table", name, self.tables.keys().map(String::as_str));
            let help = format!("add it to `tables`, as in `{name}: {{rows: 1000000, row_bytes: 40}}`");
            Problem { help: problem.help.clone().or(Some(help)), ..problem }
        })?;
        let (Some(rows), Some(width)) = (table.rows, table.row_bytes) else {
            let missing = if table.rows.is_none() { "rows" } else { "row_bytes" };
            return Err(Problem::new(format!("table `{name}` has no `{missing}`"))
                .help(format!("a described query needs `rows` and `row_bytes` in tables.{name}")));
        };
        let columns = vec![(TableScan::UNNAMED.to_string(), width)];
        let scan = TableScan {
            alias: name.to_string(),
            table: Some(name.to_string()),
            columns,
            share: read,
            counted: None,
        };
        let home = Some(format!("Map {}", self.graph.scans().count() + 1));
        let id = self
            .graph
            .add(Operator { home, ..Operator::new(Kind::Scan(scan), Vec::new(), rows * read, width) });
        Ok(if keep < 1.0 {
            self.then(id, Kind::Filter { tests_bloom_filter: false, days: None }, |rows| rows * keep)
        } else {
            id
        })
    }

    fn join(
        &mut self,
        inputs: [OperatorId; 2],
        key: JoinKey,
        value_bytes: Option<f64>,
        matches: f64,
    ) -> OperatorId {
        let (key, key_bytes) = match key {
            JoinKey::Int => (KeyKind::Integer, 4.0),
            JoinKey::Bigint => (KeyKind::Integer, 5.0),
            JoinKey::String => (KeyKind::Bytes, 16.0),
            JoinKey::Multi => (KeyKind::Multi, 10.0),
        };
        let [streamed, joined] = inputs.map(|input| &self.graph.operators[input]);
        let rest = |operator: &Operator| (operator.width - key_bytes).max(0.0);
        let values = [rest(streamed), value_bytes.unwrap_or(rest(joined))];
        let join = JoinOperator {
            conditions: vec![Condition { kind: JoinType::Inner, left: 0, right: 1 }],
            key: Some(key),
            sides: values
                .map(|value_bytes| Side { key_bytes, value_bytes, overhead: 0.0, edge: None })
                .to_vec(),
            recorded: None,
        };
        let (rows, width) = (streamed.rows * matches, streamed.width + values[1]);
        self.graph.add(Operator::new(Kind::Join(join), inputs.to_vec(), rows, width))
    }

    fn aggregate(&mut self, input: OperatorId, groups: f64) -> OperatorId {
        let keyed = groups > 1.0;
        let partial = self.then(input, Kind::Aggregate { partial: true, keyed }, |rows| rows.min(groups));
        let shuffled = match keyed {
            true => self.shuffle(partial, EdgeKind::Simple, Spread::ByKey),
            false => self.shuffle(partial, EdgeKind::CustomSimple, Spread::Single),
        };
        self.then(shuffled, Kind::Aggregate { partial: false, keyed }, |rows| rows.min(groups))
    }
}
