//! Loads hash tables into a heap, one doubling at a time, under the memory monitor (`MapJoinOperator`).
//!
//! A broadcast table is built once for each daemon and DAG, or for each container and vertex. A partitioned one is
//! private to its task.

use super::Jvm;
use crate::memory::gc::Footprint;
use crate::model::ids::{AttemptId, DagId};
use crate::model::messages::{Failure, TaskSpec};
use crate::model::records::FailureKind;
use crate::model::worker::Action;
use crate::model::worker::context::Context;
use crate::model::worker::job::{Activity, Owner};
use crate::model::worker::table::{Table, TableId};
use crate::model::worker::transfers::Fetch;
use crate::plan::dag::Tasks;

impl Jvm {
    pub fn shared_table(&self, dag: DagId, edge: usize) -> Option<TableId> {
        self.shared_tables.iter().find(|shared| (shared.0, shared.1) == (dag, edge)).map(|shared| shared.2)
    }

    /// Returns the table that `edge` feeds, if there is one, and whether the user must wait for it to be loaded.
    pub fn use_table(
        &mut self,
        cx: &mut Context,
        user: AttemptId,
        task: &TaskSpec,
        edge: usize,
    ) -> Option<(TableId, bool)> {
        task.vertex.program.dag.edges[edge].table.as_ref()?;
        let id = self.shared_table(task.vertex.dag, edge).or_else(|| self.start_load(cx, task, edge))?;
        let table = &mut self.tables[id];
        table.users += 1;
        if let Some(waiters) = &mut table.waiters {
            waiters.push(user);
        }
        Some((id, table.waiters.is_some()))
    }

    pub fn stop_using_table(&mut self, cx: &mut Context, user: AttemptId, id: TableId) {
        let table = &mut self.tables[id];
        table.users -= 1;
        if let Some(waiters) = &mut table.waiters {
            waiters.retain(|waiter| *waiter != user);
        }
        if !table.is_shared {
            self.drop_table(cx, id);
        }
    }

    fn start_load(&mut self, cx: &mut Context, task: &TaskSpec, edge: usize) -> Option<TableId> {
        let table = Table::new(task, edge, self.rules(cx.rules).shares_tables, cx.node(), &cx.rules.costs)?;
        let (is_shared, id) = (table.is_shared, self.tables.insert(table));
        self.shared_tables.extend(is_shared.then_some((task.vertex.dag, edge, id)));
        // A partitioned table's rows come with its task's other inputs.
        let input = &task.vertex.program.dag.edges[edge];
        if self.load_next_step(cx, id) && input.is_broadcast_table() {
            let (owner, table) = (Owner::Table(self.container, id), &mut self.tables[id]);
            let tasks = match &task.vertex.program.dag.vertices[input.from].tasks {
                Tasks::Splits(scan) => scan.splits_read(),
                Tasks::Fixed(count) | Tasks::Elastic { start: count, .. } => u64::from(*count),
            };
            let vertex = (task.vertex.dag, input.from);
            let fetch =
                Fetch { vertex, bytes: input.bytes, tasks, random: task.vertex.random, turn: cx.node() };
            table.producer = cx.fetch_shuffle(owner, fetch, &mut table.pending);
        }
        Some(id)
    }

    /// Returns false if the heap has run out.
    fn load_next_step(&mut self, cx: &mut Context, id: TableId) -> bool {
        let (rules, table) = (self.rules(cx.rules), &mut self.tables[id]);
        let (vertex, last, before) = (table.vertex.clone(), table.step, std::mem::take(&mut table.heap));
        let (step, threads) =
            (table.contents.step_after(last.rows, rules.budget_of(&vertex)), table.contents.threads());
        let secs = (step.rows - last.rows) as f64 * table.secs_per_row / f64::from(threads);
        let heap = Footprint::table(step.arrays, rules.heap.region);
        // The old slots are live while they are copied into the new.
        let old_slots =
            Footprint::arrays(u64::from(last.rows > 0), last.arrays.slot_bytes, rules.heap.region);
        self.free(cx, before, 0);
        if !self.allocate(cx, &vertex, heap + old_slots, 0) {
            return false;
        }
        self.free(cx, old_slots, 0);
        let kept_bytes = (heap + old_slots).live.saturating_sub(before.live) as f64 / f64::from(threads);
        for _ in 0..threads {
            self.compute(cx, Owner::Table(self.container, id), Activity::Compute, secs, kept_bytes);
            self.tables[id].pending.add(Activity::Compute);
        }
        (self.tables[id].step, self.tables[id].heap) = (step, heap);
        true
    }

    /// Returns the attempts that waited for the table, if it is now loaded.
    pub fn finish_table_job(
        &mut self,
        cx: &mut Context,
        id: TableId,
        activity: Activity,
    ) -> Option<Vec<AttemptId>> {
        let (rules, table) = (self.rules(cx.rules), &mut self.tables[id]);
        table.pending.remove(activity);
        let rows = table.step.rows;
        if !table.pending.is_empty() {
            None
        } else if table.step.exhausted {
            let input = table.vertex.source_name(table.edge);
            let message = rules.budget_of(&table.vertex).exhaustion_error(
                input,
                rows,
                table.contents.estimate_at(rows),
            );
            cx.say(Action::DagFailed(table.dag(), Failure::new(FailureKind::MapJoinExhaustion, message)));
            None
        } else if rows < table.contents.rows() {
            self.load_next_step(cx, id);
            None
        } else {
            table.waiters.take()
        }
    }

    pub fn drop_shared_tables(&mut self, cx: &mut Context, is_dropped: impl Fn(&Table) -> bool) {
        let mut shared = std::mem::take(&mut self.shared_tables);
        shared.retain(|&(_, _, id)| {
            let is_kept = !is_dropped(&self.tables[id]);
            if !is_kept {
                self.drop_table(cx, id);
            }
            is_kept
        });
        self.shared_tables = shared;
    }

    fn drop_table(&mut self, cx: &mut Context, id: TableId) {
        let Some(table) = self.tables.remove(id) else { return };
        if !table.pending.is_empty() {
            cx.cancel(Owner::Table(self.container, id), table.producer);
        }
        self.free(cx, table.heap, 0);
    }
}
