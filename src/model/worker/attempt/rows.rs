//! An attempt's rows: read through an IO thread and the cache, run through its operators, and written out.

use super::{Attempt, Runtime, Stage};
use crate::model::ids::AttemptId;
use crate::model::program::TaskDemand;
use crate::model::records::{Cause, Device};
use crate::model::worker::Action;
use crate::model::worker::io::TaskRead;
use crate::model::worker::job::{Activity, Owner, Pending};

/// What a read leaves to be done once the operators have their first rows.
#[derive(Clone, Copy, Default)]
pub struct Remainder {
    /// CPU of the executor itself.
    decode_secs: f64,
    /// The least time until the IO thread has finished, and the heap that it fills by being ahead.
    io_thread_secs: f64,
    queued_bytes: u64,
}

impl Attempt {
    pub(super) fn begin_rows(&mut self, rt: &mut Runtime) {
        match &self.task.vertex.work().reading {
            None => self.process(rt, Pending::default(), Remainder::default()),
            Some(reading) if reading.on_io_thread => {
                self.stage = Stage::AwaitingIoThread;
                if rt.io.threads.enter(self.id) {
                    self.read_ahead(rt);
                }
            }
            Some(_) => {
                let mut pending = Pending::default();
                let read = self.open_reader(rt, &mut pending);
                rt.cx.start_stream(self.id, read.stream_secs, &mut pending);
                let remainder = Remainder { decode_secs: read.cpu_secs, ..Remainder::default() };
                self.stage = Stage::Reading { pending, remainder };
                self.advance(rt, Cause::Io, None);
            }
        }
    }

    /// It has been given an IO thread, which reads and decodes while the executor processes. The executor still
    /// waits for each split's footer and first stripe (`LlapRecordReader`).
    pub fn read_ahead(&mut self, rt: &mut Runtime) {
        self.holds_io_thread = true;
        self.account(rt, Some(Cause::Io), Some(Device::IoThreads));
        let mut pending = Pending::default();
        let read = self.open_reader(rt, &mut pending);
        rt.jvm.compute(&mut rt.cx, Owner::Attempt(self.id), Activity::Decode, read.cpu_secs, 0.0);
        pending.add(Activity::Decode);
        rt.cx.start_stream(self.id, read.opening_secs, &mut pending);
        let (work, speed) = (self.task.vertex.work(), rt.cx.rules.hardware.lone_speed());
        let waiting_secs = read.stream_secs - read.opening_secs;
        let io_thread_secs = waiting_secs + read.cpu_secs / speed;
        let operator_secs =
            work.demand.as_ref().map_or(0.0, |demand| demand.of_task(self.task.size).cpu_secs);
        let lead = (1.0 - io_thread_secs * speed / operator_secs).max(0.0);
        self.frees_io_thread_early = rt.cx.rules.io_threads < rt.cx.rules.executors.count()
            && work.reading.as_ref().is_some_and(|reading| !reading.fills_queue(lead));
        let remainder = Remainder {
            decode_secs: 0.0,
            io_thread_secs: if waiting_secs > 0.0 { io_thread_secs } else { 0.0 },
            queued_bytes: work.reading.as_ref().map_or(0, |reading| reading.queued_bytes(lead)),
        };
        self.stage = Stage::Reading { pending, remainder };
        self.advance(rt, Cause::Io, None);
    }

    /// The thread leaves once its last batch is queued (`OrcEncodedDataReader`). Returns who has it next.
    pub fn free_finished_io_thread(&mut self, rt: &mut Runtime) -> Option<AttemptId> {
        let has_read = self.frees_io_thread_early
            && matches!(&self.stage, Stage::Processing(pending) if !pending.has_reading());
        if !has_read {
            return None;
        }
        (self.holds_io_thread, self.frees_io_thread_early) = (false, false);
        rt.io.threads.leave()
    }

    /// It has been given an IO thread after its DAG ended, and only keeps that until it is killed too.
    pub fn hold_io_thread(&mut self) {
        (self.holds_io_thread, self.stage) = (true, Stage::Failed);
    }

    /// Looks in the cache, and starts the transfers from storage and to and from the SSD.
    fn open_reader(&mut self, rt: &mut Runtime, pending: &mut Pending) -> TaskRead {
        let (vertex, rules, owner) = (&self.task.vertex, rt.cx.rules, Owner::Attempt(self.id));
        let (Some(reading), Some(splits)) = (&vertex.work().reading, &vertex.splits) else {
            return TaskRead::default();
        };
        let group = &splits[self.task.index];
        let (reader, read) = rt.io.open(reading, group, rt.cx.node(), rules);
        rt.cx.say(Action::Read { dag: vertex.dag, bytes: read.bytes, hit_bytes: read.hit_bytes });
        let missed = read.bytes - read.hit_bytes;
        if !rules.store.is_on_workers() {
            rt.cx.transfer(owner, Activity::StorageRead, rules.hardware.network.secs_for(missed), pending);
        } else if missed > 0.0 {
            let holder = group.holder(reading.files, rules.workers);
            self.holder = Some(holder);
            rt.cx.read_blocks(owner, holder, reader.missed_blocks(reading, group), pending);
        }
        self.uses_store |= rt.cx.use_store(owner, read.requests, missed, pending);
        if rules.cache.is_some_and(|cache| cache.is_on_ssd) {
            rt.cx.use_ssd_cache(owner, reader.pieces(), pending);
        }
        self.reader = reader;
        read
    }

    pub(super) fn close_reader(&mut self, rt: &mut Runtime, has_finished: bool) {
        let rules = rt.cx.rules;
        if let Some(cached) = rt.io.close(std::mem::take(&mut self.reader), has_finished)
            && rules.cache.is_some_and(|cache| cache.has_metadata_on_heap)
        {
            rt.jvm.hold_cache_metadata(cached.as_f64() * rules.costs.metadata_ratio);
        }
    }

    /// Runs the operators and writes their output, beside whatever reading is left.
    pub(super) fn process(&mut self, rt: &mut Runtime, mut pending: Pending, remainder: Remainder) {
        let (rules, owner, size) = (rt.cx.rules, Owner::Attempt(self.id), self.task.size);
        let speed = rules.hardware.lone_speed();
        pending.add(Activity::Compute);
        let Some(demand) = self.task.vertex.work().demand.as_ref().map(|demand| demand.of_task(size)) else {
            // A measured time is that of this machine, and includes the task's overhead and its collections.
            self.stage = Stage::Processing(pending);
            return rt.cx.run(owner, Activity::Compute, size * speed);
        };
        rt.cx.say(Action::RowsFlowing {
            dag: self.task.vertex.dag,
            written_bytes: demand.stored_bytes,
            shuffled_bytes: rules.shuffle_ratio * demand.fetched_bytes,
        });
        if !self.take_heap(rt, demand.entries, remainder.queued_bytes) {
            return;
        }
        let cpu_secs = self.task.vertex.work().task_factor * rt.jvm.rules(rules).task_overhead_secs
            + demand.cpu_secs
            + remainder.decode_secs;
        rt.jvm.compute(&mut rt.cx, owner, Activity::Compute, cpu_secs, demand.entries.live as f64);
        let stream_secs = remainder.io_thread_secs.max(self.write_output(rt, &demand, &mut pending));
        // A stream that ends before the CPU could cannot be the last to end.
        if stream_secs * speed > cpu_secs || self.frees_io_thread_early {
            rt.cx.start_stream(self.id, stream_secs, &mut pending);
        }
        self.stage = Stage::Processing(pending);
    }

    /// Starts the writes to local disk and to storage. Returns the least time that the stream to storage takes.
    fn write_output(&mut self, rt: &mut Runtime, demand: &TaskDemand, pending: &mut Pending) -> f64 {
        let (owner, vertex) = (Owner::Attempt(self.id), (self.task.vertex.dag, self.task.vertex.index));
        rt.cx.write_locally(owner, vertex, (demand.shuffled_bytes, demand.spilled_bytes), pending);
        if demand.stored_bytes == 0.0 {
            return 0.0;
        }
        rt.cx.write_to_store(owner, demand.stored_bytes, pending);
        self.uses_store |= rt.cx.use_store(owner, 1.0, demand.stored_bytes, pending);
        rt.cx.rules.store.stream_secs(1.0, demand.stored_bytes)
    }
}
