//! Writing a compilation out as the DAG that runs.

use std::collections::BTreeMap;

use super::compile::Compilation;
use super::cut::{Port, holders, is_streamed};
use super::dag::{Algorithm, Dag, Edge, EdgeKind, Join, OperatorId, ServerScan, Tasks, Vertex, Work};
use super::graph::{Fetched, JoinOperator, JoinType, Kind, bounded, ratio};
use super::true_sizes::{BLOOM_BITS_PER_KEY, BLOOM_KEYS};
use crate::config::keys;
use crate::memory::hash_table::{Contents, HashTable, KeyKind, TableRules};
use crate::units::Bytes;

/// The share of each operator's rows that passes through a vertex; less than all after a union.
type Shares = BTreeMap<OperatorId, f64>;

/// An edge, and the operator whose rows it carries.
pub struct Link {
    pub edge: Edge,
    pub carries: OperatorId,
    pub port: Port,
}

impl Compilation<'_> {
    pub fn dag(&self) -> Dag {
        self.dag_with(&self.links())
    }

    pub fn dag_with(&self, links: &[Link]) -> Dag {
        let operators = &self.graph.operators;
        let is_last_stage = |id: OperatorId| operators[id].stage == operators[operators.len() - 1].stage;
        let is_write = |id: &OperatorId| matches!(operators[*id].kind, Kind::Write) && is_last_stage(*id);
        let writes = || (0..self.graph.operators.len()).filter(is_write);
        let written: f64 = writes().map(|id| self.true_sizes[id].rows).sum();
        let bytes: f64 = writes().map(|id| self.true_sizes[id].rows * self.graph.operators[id].width).sum();
        let (result_rows, server_scan) = match self.graph.fetched {
            Fetched::All | Fetched::PlainSelect(None) => (bounded(written), ServerScan::default()),
            Fetched::AtMost(limit) | Fetched::PlainSelect(Some(limit)) => {
                (written.min(limit), ServerScan::default())
            }
            Fetched::ByServer { rows, scan } => (rows, scan),
        };
        Dag {
            vertices: (0..self.cut.pieces.len()).map(|index| self.vertex(index, links)).collect(),
            edges: links.iter().map(|link| link.edge.clone()).collect(),
            joins: self
                .graph
                .joins()
                .enumerate()
                .filter_map(|(index, (id, join))| self.join(index, id, join))
                .collect(),
            result_rows,
            result_bytes: bounded(bytes * ratio(result_rows, written)),
            server_scan,
        }
    }

    pub fn shares(&self, piece: usize) -> Shares {
        let operators = &self.cut.pieces[piece].operators;
        let mut shares = Shares::from([(operators[0], 1.0)]);
        for &id in &operators[1..] {
            let total: f64 = self.streamed_inputs(id).map(|input| self.true_sizes[input].rows).sum();
            let part =
                |input: OperatorId| Some(shares.get(&input)? * ratio(self.true_sizes[input].rows, total));
            shares.insert(id, self.streamed_inputs(id).filter_map(part).sum::<f64>().min(1.0));
        }
        shares
    }

    pub fn links(&self) -> Vec<Link> {
        let pieces = &self.cut.pieces;
        let shares: Vec<Shares> = (0..pieces.len()).map(|piece| self.shares(piece)).collect();
        let mut links = Vec::new();
        for (to, piece) in pieces.iter().enumerate() {
            for &id in &piece.operators {
                for (position, &carries) in self.graph.operators[id].inputs.iter().enumerate() {
                    let port = (id, position);
                    if is_streamed(self.graph, &self.decisions, port) {
                        continue;
                    }
                    let (kind, rows, width, mut table) = self.input(port);
                    for from in (0..to).filter(|&from| pieces[from].feeds.contains(&port)) {
                        let rows = rows * shares[from][&carries];
                        let edge =
                            Edge { from, to, kind, rows, bytes: bounded(rows * width), table: table.take() };
                        links.push(Link { edge, carries, port });
                    }
                }
            }
            for bloom in self.cut.reductions.iter().filter(|r| !r.prunes && r.scan == piece.operators[0]) {
                let bytes =
                    self.estimates[bloom.source].clamp(BLOOM_KEYS.0, BLOOM_KEYS.1) * BLOOM_BITS_PER_KEY / 8.0;
                links.extend(holders(pieces, bloom.sender).into_iter().map(|from| Link {
                    edge: Edge { from, to, kind: EdgeKind::Broadcast, rows: 1.0, bytes, table: None },
                    carries: bloom.sender,
                    port: (bloom.scan, 0),
                }));
            }
        }
        links
    }

    /// The kind of the edges into a port, their rows, the width of a row, and the table that they build.
    fn input(&self, (id, position): Port) -> (EdgeKind, f64, f64, Option<HashTable>) {
        let operator = &self.graph.operators[id];
        let shuffled = self.shuffle_into(id).map(|shuffle| shuffle.edge);
        let (Some(join), Some(decision)) = (operator.join(), &self.decisions[id]) else {
            return (shuffled.unwrap_or(EdgeKind::Simple), self.true_sizes[id].rows, operator.width, None);
        };
        let algorithm = decision.choice.algorithm;
        if algorithm == Algorithm::SortMergeBucketJoin {
            // A vertex has one source of rows, so the other side is read by a vertex of its own, and nothing moves.
            return (EdgeKind::Custom, 0.0, 0.0, None);
        }
        let side = join.sides[position];
        let is_as_recorded = join.recorded.is_some_and(|recorded| recorded.algorithm == algorithm);
        let kind = side.edge.filter(|_| is_as_recorded).or(shuffled).unwrap_or(match algorithm {
            Algorithm::MapJoin => EdgeKind::Broadcast,
            _ => EdgeKind::Custom,
        });
        let is_hashed = algorithm.is_map_join() || algorithm == Algorithm::PartitionedHashJoin;
        let table = (is_hashed && position != decision.choice.big).then(|| {
            let mut table = self.table(id, join, position);
            if kind != EdgeKind::Broadcast {
                let keys = &mut table.contents.estimated_keys;
                *keys = keys.map(|keys| (keys / self.parallelism[id]).ceil());
            }
            table
        });
        (kind, self.true_sizes[operator.inputs[position]].rows, side.key_bytes + side.value_bytes, table)
    }

    fn table(&self, id: OperatorId, join: &JoinOperator, position: usize) -> HashTable {
        let operator = &self.graph.operators[id];
        let input = operator.inputs[position];
        // Where each of the other inputs' rows finds several matches, that many rows share a key.
        let others = operator.inputs.iter().enumerate().filter(|&(other, _)| other != position);
        let rows = |id: OperatorId| match operator.actual {
            Some(_) => self.graph.operators[id].counted_or_printed(),
            None => self.graph.operators[id].rows,
        };
        let matches = ratio(rows(id), others.map(|(_, &other)| rows(other)).fold(0.0, f64::max));
        let rows_per_key = if matches >= 2.0 { matches } else { 1.0 };
        let keys = |rows: f64| {
            if join.key.is_some() { (rows / rows_per_key).max(1.0).min(rows) } else { rows.min(1.0) }
        };
        let side = join.sides[position];
        let contents = Contents {
            rows: self.true_sizes[input].rows,
            distinct_keys: keys(self.true_sizes[input].rows),
            estimated_keys: Some(keys(self.estimates[input])),
            key: join.key.unwrap_or(KeyKind::Multi),
            key_bytes: side.key_bytes,
            value_bytes: if join.has(JoinType::Semi) { 0.0 } else { side.value_bytes },
        };
        let mut rules = TableRules::new(&self.planner.settings);
        rules.fast &= operator.vectorized;
        HashTable { contents, rules }
    }

    fn vertex(&self, index: usize, links: &[Link]) -> Vertex {
        let piece = &self.cut.pieces[index];
        let root = piece.operators[0];
        let events =
            self.cut.reductions.iter().filter(|reduction| reduction.prunes && reduction.scan == root);
        let mut pruned_by: Vec<usize> =
            events.flat_map(|event| holders(&self.cut.pieces, event.sender)).collect();
        pruned_by.extend(self.earlier_writers(root));
        pruned_by.sort_unstable();
        pruned_by.dedup();
        let steps =
            self.shares(index).into_iter().flat_map(|(id, share)| self.steps(index, id, share, links));
        let bytes = |id: OperatorId| self.graph.operators[id].bytes_of(self.estimates[id]);
        let sent = links.iter().filter(|link| link.edge.from == index).map(|link| link.carries);
        let is_write = |id: &OperatorId| matches!(self.graph.operators[*id].kind, Kind::Write);
        let leaves = sent.chain(piece.operators.iter().copied().filter(is_write));
        Vertex {
            name: piece.name.clone(),
            runs_user_code: piece
                .operators
                .iter()
                .any(|&id| matches!(self.graph.operators[id].kind, Kind::Transform { is_script: true })),
            estimated_bytes: (bytes(root), leaves.map(bytes).sum()),
            tasks: self.root_tasks(root).unwrap_or(Tasks::Fixed(1)),
            work: Work::Steps(steps.collect()),
            vectorized: self.planner.settings.get(&keys::VECTORIZATION)
                && piece.operators.iter().all(|&id| self.graph.operators[id].vectorized),
            pruned_by,
            operators: piece.operators.clone(),
        }
    }

    /// The vertices of the previous stage that a scan waits for, as one DAG stands for all of a statement's.
    pub fn earlier_writers(&self, root: OperatorId) -> Vec<usize> {
        let operators = &self.graph.operators;
        let is_awaited = |&id: &OperatorId| {
            matches!(operators[id].kind, Kind::Write) && operators[id].stage + 1 == operators[root].stage
        };
        let pieces = self.cut.pieces.iter().enumerate().filter(|_| operators[root].scan().is_some());
        pieces.filter(|(_, piece)| piece.operators.iter().any(is_awaited)).map(|(index, _)| index).collect()
    }

    fn join(&self, index: usize, id: OperatorId, join: &JoinOperator) -> Option<Join> {
        let decision = self.decisions[id].as_ref()?;
        let inputs = &self.graph.operators[id].inputs;
        let smalls = (0..inputs.len()).filter(|&position| position != decision.choice.big);
        let tables = smalls.clone().map(|position| self.table(id, join, position));
        let budget = &self.planner.budget;
        let bearable = smalls.map(|position| {
            self.table(id, join, position).rows_within(budget.effective)
                / self.estimates[inputs[position]].max(1.0)
        });
        let is_monitored = budget.check_interval.is_some() && decision.choice.algorithm == Algorithm::MapJoin;
        let joined = (0..inputs.len()).filter(|&position| position != self.flow.driver[id]);
        let scans = joined
            .filter_map(|position| self.scans[self.flow.driving_scan(self.graph, inputs[position])].as_ref());
        let names: Vec<&str> = scans.map(|scan| scan.files.table.as_str()).collect();
        Some(Join {
            label: format!("{}: {}", index + 1, names.join(", ")),
            vertex: self.cut.pieces[*holders(&self.cut.pieces, id).first()?].name.clone(),
            algorithm: decision.choice.algorithm,
            recorded: join.recorded.map(|recorded| recorded.algorithm),
            by_rule: decision.by_rule,
            big_position: decision.choice.big,
            estimated: Bytes(decision.small_bytes as u64),
            actual: tables.map(|table| table.estimate_at(table.rows())).max().unwrap_or_default(),
            bearable_error: is_monitored.then(|| bearable.fold(f64::MAX, f64::min)),
            reason: decision.choice.reason.clone(),
        })
    }
}
