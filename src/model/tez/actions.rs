//! What an AM says, and what it waits for.

use crate::model::ids::{AttemptId, ContainerId, DaemonId, DagId, NodeId, QueryId};
use crate::model::messages::{
    Container, Counters, DagOutcome, Fragment, FragmentUpdate, InputStatus, Kill, Task,
};
use crate::units::SimTime;

/// The daemons, asked before an attempt is made. A busy cluster rejects most, and those then need not be made.
pub trait Doors {
    /// True if the daemon has rejected the fragment, with no other effect. Otherwise it is submitted as usual.
    fn turn_away(&mut self, node: NodeId, slot: DaemonId, fragment: impl FnOnce() -> Fragment) -> bool;
}

#[derive(Debug)]
pub enum Action {
    WakeAt(SimTime, Timer),
    /// Replaces any earlier setting of the same timer. None cancels it.
    SetTimer(Timer, Option<SimTime>),

    /// Call the daemon that is registered in this slot. Once it answers, it is given `Tez::fragment`.
    SubmitFragment {
        attempt: AttemptId,
        node: NodeId,
        slot: DaemonId,
    },
    UpdateFragment {
        attempt: AttemptId,
        node: NodeId,
        update: FragmentUpdate,
    },
    /// The container's next task is of this vertex. A new one is launched for it.
    AssignContainer {
        container: Container,
        dag: DagId,
        vertex: usize,
        is_new: bool,
    },
    /// The container is ready, and is given what `Tez::attempt_started` returns.
    RunInContainer(AttemptId, Container),
    InputChanged {
        attempt: AttemptId,
        node: NodeId,
        edge: usize,
        status: InputStatus,
    },
    KillAttempt(NodeId, Kill),
    /// It has been silent for too long.
    TimeOutAttempt(AttemptId, NodeId),
    /// Daemons can drop what they keep for it.
    DagComplete(DagId),

    /// `Tez::take_container_requests` has something to say.
    RequestContainers,
    ReleaseContainer(ContainerId),

    FirstTaskPlaced(QueryId),
    /// Said only under a resource plan.
    DagProgressed(QueryId, Counters),
    DagEnded(QueryId, Box<DagOutcome>),

    /// A container's attempt has ended.
    ContainerVacated,
    /// A task that preferred a daemon has succeeded, there or elsewhere.
    PreferredTaskSucceeded {
        is_local: bool,
    },
    AttemptFailed,
    /// It had an executor or a container, and will be tried again.
    RunningTaskKilled(DagId, Task),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Timer {
    SplitsGenerated(DagId, usize),
    /// A back-off or a locality delay has run out.
    SchedulingDue(DagId),
    /// Waiting attempts hear that this vertex's output is ready.
    SourceHeartbeat(DagId, usize),
    /// YARN hands over a container that it has allocated.
    ContainerReceived(ContainerId),
    ContainerReady(AttemptId),
    ContainerIdle(ContainerId),
    Timeout(Timeout),
}

/// How an AM finds out about a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Timeout {
    Connection(AttemptId),
    Heartbeat(AttemptId),
    /// Of this vertex's output.
    Fetch(DagId, usize),
    NoDaemons(DagId),
}
