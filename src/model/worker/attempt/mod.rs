//! A task attempt on its executor or in its container: it gathers its inputs, processes its rows and ends.
//!
//! Each stage begins several things at once, holds those that it still waits for, and ends with the last of them.

mod inputs;
mod rows;

use smallvec::SmallVec;

use super::Action;
use super::context::Context;
use super::io::{IoLayer, Reader};
use super::job::{Activity, Owner, Pending};
use super::jvm::Jvm;
use super::table::TableId;
use crate::memory::gc::Footprint;
use crate::model::ids::{AttemptId, ContainerId, NodeId};
use crate::model::messages::{Ending, TaskSpec, VertexSpec};
use crate::model::records::{Cause, Causes, Device};
use crate::units::{Duration, SimTime};
use inputs::Inputs;
use rows::Remainder;

enum Stage {
    /// It holds an executor and no core.
    Inputs(Inputs),
    AwaitingIoThread,
    /// It waits for its first rows. With no IO thread, that is until all of them have been read.
    Reading {
        pending: Pending,
        remainder: Remainder,
    },
    Processing(Pending),
    /// Its DAG has failed, and it waits to be killed.
    Failed,
    /// It has been killed, and holds nothing but its executor.
    Dying,
}

/// What an attempt runs on.
pub struct Runtime<'s> {
    pub cx: Context<'s>,
    pub jvm: &'s mut Jvm,
    pub io: &'s mut IoLayer,
}

pub struct Attempt {
    id: AttemptId,
    task: TaskSpec,
    container: Option<ContainerId>,
    stage: Stage,
    causes: Causes,
    /// When time was last put down to a cause, and how long the JVM had been stopped by then.
    mark: (SimTime, f64),
    /// Where it may have jobs beyond its own worker: for shuffle output, for HDFS's blocks, and in the store.
    producer: NodeId,
    holder: Option<NodeId>,
    uses_store: bool,
    tables: SmallVec<[TableId; 4]>,
    heap: Footprint,
    in_flight: u64,
    reader: Reader,
    holds_io_thread: bool,
    /// Others may wait for that thread, and it can finish before the executor does.
    frees_io_thread_early: bool,
}

impl Attempt {
    /// It does nothing until `gather_inputs`.
    pub fn new(id: AttemptId, task: TaskSpec, rt: &Runtime) -> Self {
        Self {
            id,
            task,
            container: rt.jvm.container(),
            stage: Stage::Inputs(Inputs::default()),
            causes: Causes::default(),
            mark: (rt.cx.now, rt.jvm.collector().stopped_secs(rt.cx.now)),
            producer: rt.cx.node(),
            holder: None,
            uses_store: false,
            tables: SmallVec::new(),
            heap: Footprint::default(),
            in_flight: 0,
            reader: Reader::default(),
            holds_io_thread: false,
            frees_io_thread_early: false,
        }
    }

    pub fn vertex(&self) -> &VertexSpec {
        &self.task.vertex
    }

    pub fn container(&self) -> Option<ContainerId> {
        self.container
    }

    pub fn causes(&self) -> Causes {
        self.causes
    }

    pub fn is_dying(&self) -> bool {
        matches!(self.stage, Stage::Dying)
    }

    pub fn awaits_io_thread(&self) -> bool {
        matches!(self.stage, Stage::AwaitingIoThread)
    }

    /// Returns whether the attempt has now succeeded.
    pub fn finish_activity(&mut self, rt: &mut Runtime, activity: Activity, device: Device) -> bool {
        if let Some(pending) = self.pending() {
            pending.remove(activity);
        }
        self.advance(rt, activity.cause(), Some(device))
    }

    fn pending(&mut self) -> Option<&mut Pending> {
        match &mut self.stage {
            Stage::Inputs(Inputs { pending, .. })
            | Stage::Reading { pending, .. }
            | Stage::Processing(pending) => Some(pending),
            Stage::AwaitingIoThread | Stage::Failed | Stage::Dying => None,
        }
    }

    /// Ends the stage if it waits for nothing more, and puts its time down to `cause`. Returns whether it was the last.
    fn advance(&mut self, rt: &mut Runtime, cause: Cause, device: Option<Device>) -> bool {
        match self.stage {
            Stage::Inputs(ref inputs) if inputs.are_complete() => {
                self.account(rt, Some(cause), device);
                self.begin_rows(rt);
            }
            Stage::Reading { ref mut pending, remainder }
                if pending.is_empty() || (self.holds_io_thread && !pending.contains(Activity::Stream)) =>
            {
                let pending = std::mem::take(pending);
                self.account(rt, Some(cause), device);
                self.process(rt, pending, remainder);
            }
            Stage::Processing(ref pending) if pending.is_empty() => {
                self.account(rt, Some(cause), device);
                return true;
            }
            _ => {}
        }
        false
    }

    /// Puts the time since the last mark down to `cause` and `device`, less what the collector took.
    fn account(&mut self, rt: &mut Runtime, cause: Option<Cause>, device: Option<Device>) {
        let (now, stopped) = (rt.cx.now, rt.jvm.collector().stopped_secs(rt.cx.now));
        let (since, stopped_before) = std::mem::replace(&mut self.mark, (now, stopped));
        if rt.cx.rules.reports_stages {
            rt.cx.say(Action::StageEnded(self.id, cause));
        }
        if let Some(cause) = cause.filter(|_| now > since) {
            let collecting = Duration::from_secs_f64(stopped - stopped_before).min(now - since);
            self.causes[Cause::Gc as usize] += collecting;
            self.causes[cause as usize] += now - since - collecting;
            let usage = &mut rt.cx.machine.gauge.usage;
            usage.collecting_secs += collecting.as_secs();
            // What is left is the wait for a hash table, which others are computing.
            usage.held_secs[device.unwrap_or(Device::Cores) as usize] += (now - since - collecting).as_secs();
        }
    }

    /// If this returns false, the attempt has failed.
    fn take_heap(&mut self, rt: &mut Runtime, data: Footprint, in_flight: u64) -> bool {
        let fits = rt.jvm.allocate(&mut rt.cx, &self.task.vertex, data, in_flight);
        if fits {
            (self.heap, self.in_flight) = (self.heap + data, self.in_flight + in_flight);
        } else {
            self.stage = Stage::Failed;
        }
        fits
    }

    /// Stops its work, and gives back all that it holds but its executor. Returns who now has its IO thread.
    pub fn release_resources(&mut self, rt: &mut Runtime, ending: Ending) -> Option<AttemptId> {
        let has_succeeded = ending == Ending::Succeeded;
        if rt.cx.rules.reports_stages {
            rt.cx.say(Action::StoppedWorking(self.id, ending));
        }
        if !has_succeeded {
            self.cancel_work(rt);
        }
        for table in self.tables.drain(..) {
            rt.jvm.stop_using_table(&mut rt.cx, self.id, table);
        }
        rt.jvm.free(&mut rt.cx, self.heap, self.in_flight);
        self.close_reader(rt, has_succeeded);
        self.stage = Stage::Dying;
        if self.holds_io_thread { rt.io.threads.leave() } else { None }
    }

    fn cancel_work(&mut self, rt: &mut Runtime) {
        let owner = Owner::Attempt(self.id);
        rt.cx.cancel(owner, self.producer);
        if let Some(holder) = self.holder {
            rt.cx.cancel_read(owner, holder);
        }
        if self.uses_store {
            rt.cx.say(Action::LeaveStore(rt.cx.job(owner, Activity::StoreLimit)));
        }
        if self.pending().is_some_and(|pending| pending.contains(Activity::Stream)) {
            rt.cx.cancel_stream(self.id);
        }
        if self.awaits_io_thread() {
            rt.io.threads.stop_waiting(&self.id);
        }
    }
}
