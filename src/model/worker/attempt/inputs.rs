//! An attempt's first stage: it fetches, loads hash tables, and waits for sources that have not finished.

use smallvec::SmallVec;

use super::{Attempt, Runtime, Stage};
use crate::model::messages::{Failure, InputStatus};
use crate::model::records::{Cause, FailureKind};
use crate::model::worker::Action;
use crate::model::worker::job::{Owner, Pending};
use crate::model::worker::table::TableId;
use crate::model::worker::transfers::Fetch;

#[derive(Default)]
pub struct Inputs {
    /// Edges whose sources have not finished, or whose output is lost.
    sources: SmallVec<[usize; 4]>,
    /// Tables that are being loaded.
    tables: SmallVec<[TableId; 4]>,
    pub pending: Pending,
}

impl Inputs {
    pub fn are_complete(&self) -> bool {
        self.pending.is_empty() && self.sources.is_empty() && self.tables.is_empty()
    }
}

impl Attempt {
    /// `statuses` are in the order of the vertex's inputs.
    pub fn gather_inputs(&mut self, rt: &mut Runtime, statuses: &[InputStatus]) {
        let vertex = self.task.vertex.clone();
        if let Some(error) = &vertex.work().sorter_error {
            let failure = Failure::of_vertex(FailureKind::SortBufferTooLarge, vertex.name(), error);
            self.stage = Stage::Failed;
            return rt.cx.say(Action::DagFailed(vertex.dag, failure));
        }
        let (demand, size, owner) = (vertex.work().demand.as_ref(), self.task.size, Owner::Attempt(self.id));
        if let Some(demand) = demand {
            self.take_heap(rt, demand.buffers_of_task(size), rt.cx.rules.costs.in_flight.0);
        }
        let Stage::Inputs(Inputs { pending, .. }) = &mut self.stage else { return };
        if let Some(demand) = demand {
            let (source, bytes) = ((vertex.dag, demand.main_source), demand.of_task(size).fetched_bytes);
            let fetch = Fetch {
                vertex: source,
                bytes,
                tasks: u64::MAX,
                random: vertex.random,
                turn: self.task.index,
            };
            self.producer = rt.cx.fetch_shuffle(owner, fetch, pending);
        }
        rt.jvm.warm_up(&mut rt.cx, owner, pending);
        for (&edge, &status) in vertex.work().inputs.iter().zip(statuses) {
            if self.try_fetch(rt, edge, status) {
                self.use_table(rt, edge);
            } else if let Stage::Inputs(inputs) = &mut self.stage {
                inputs.sources.push(edge);
            }
        }
        self.advance(rt, Cause::Shuffle, None);
    }

    /// The first of the edges whose sources it waits for.
    pub fn awaited_source(&self) -> Option<usize> {
        let Stage::Inputs(inputs) = &self.stage else { return None };
        inputs.sources.first().copied()
    }

    pub fn input_changed(&mut self, rt: &mut Runtime, edge: usize, status: InputStatus) {
        let Stage::Inputs(inputs) = &self.stage else { return };
        if let Some(place) = inputs.sources.iter().position(|awaited| *awaited == edge)
            && self.try_fetch(rt, edge, status)
            && let Stage::Inputs(inputs) = &mut self.stage
        {
            inputs.sources.swap_remove(place);
            // The time until now belongs to the source's own chain of tasks.
            self.account(rt, None, None);
            self.use_table(rt, edge);
            self.advance(rt, Cause::Shuffle, None);
        }
    }

    pub fn table_loaded(&mut self, rt: &mut Runtime, table: TableId) {
        if let Stage::Inputs(inputs) = &mut self.stage {
            inputs.tables.retain(|awaited| *awaited != table);
            self.advance(rt, Cause::HashTables, None);
        }
    }

    /// Whether it can have all that the edge carries. If some is lost, its fetch begins to time out.
    fn try_fetch(&self, rt: &mut Runtime, edge: usize, status: InputStatus) -> bool {
        let dag = self.task.vertex.dag;
        // A table that the JVM has is not fetched again.
        let is_failing = status.is_lost && rt.jvm.shared_table(dag, edge).is_none();
        if is_failing {
            rt.cx.say(Action::FetchFailing(dag, edge));
        }
        status.is_complete && !is_failing
    }

    fn use_table(&mut self, rt: &mut Runtime, edge: usize) {
        let Some((table, is_loading)) = rt.jvm.use_table(&mut rt.cx, self.id, &self.task, edge) else {
            return;
        };
        self.tables.push(table);
        if is_loading && let Stage::Inputs(inputs) = &mut self.stage {
            inputs.tables.push(table);
        }
    }
}
