//! A piece of work on one of a machine's resources, and who waits for it.

use smallvec::SmallVec;

use super::machine::Resource;
use super::table::TableId;
use crate::model::ids::{AttemptId, ContainerId, NodeId, QueryId};
use crate::model::records::Cause;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    /// One thread of a new JVM loads classes and compiles.
    WarmUp,
    ShuffleTransfer,
    /// These two are on the disk or the outbound network of the worker that has the files.
    ShuffleRead,
    BlockRead,
    StorageRead,
    /// A share of what the store allows the whole cluster.
    StoreLimit,
    /// Hits read from an SSD cache, and misses written to it.
    CacheIo,
    /// On an IO thread.
    Decode,
    /// Operators, a hash table's load, or the work of HiveServer2 or an AM.
    Compute,
    /// Shuffle output and spills.
    LocalWrite,
    StorageWrite,
    BlockWrite,
    /// One stream to or from storage has a speed of its own, however idle the network is.
    Stream,
}

impl Activity {
    pub fn resource(self) -> Resource {
        match self {
            Self::WarmUp | Self::Decode | Self::Compute => Resource::Cores,
            Self::ShuffleTransfer | Self::StorageRead => Resource::Inbound,
            Self::StorageWrite => Resource::Outbound,
            Self::ShuffleRead | Self::BlockRead | Self::CacheIo | Self::LocalWrite | Self::BlockWrite => {
                Resource::Disk
            }
            Self::StoreLimit | Self::Stream => Resource::Store,
        }
    }

    /// What a stage's time is put down to, if this is the last of its activities to end.
    pub fn cause(self) -> Cause {
        match self {
            Self::WarmUp => Cause::Executors,
            Self::Compute => Cause::Cpu,
            Self::ShuffleTransfer | Self::ShuffleRead | Self::LocalWrite => Cause::Shuffle,
            Self::StorageRead | Self::BlockRead | Self::StoreLimit | Self::CacheIo | Self::Decode => {
                Cause::Io
            }
            Self::StorageWrite | Self::BlockWrite | Self::Stream => Cause::Io,
        }
    }
}

/// The activities that something has begun and still waits for. Several threads may have the same one.
#[derive(Debug, Default)]
pub struct Pending(SmallVec<[Activity; 16]>);

impl Pending {
    pub fn add(&mut self, activity: Activity) {
        self.0.push(activity);
    }

    pub fn remove(&mut self, activity: Activity) {
        if let Some(place) = self.0.iter().position(|other| *other == activity) {
            self.0.swap_remove(place);
        }
    }

    pub fn contains(&self, activity: Activity) -> bool {
        self.0.contains(&activity)
    }

    pub fn has_reading(&self) -> bool {
        use Activity::*;
        self.0.iter().any(|activity| {
            matches!(activity, BlockRead | StorageRead | StoreLimit | CacheIo | Decode | Stream)
        })
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    Attempt(AttemptId),
    /// In a container, or else in the daemon.
    Table(Option<ContainerId>, TableId),
    Query(QueryId),
    /// It takes a core, and nothing waits for it.
    Nobody,
}

#[derive(Clone, Copy, Debug)]
pub struct Job {
    /// The owner's worker, which for a read of files need not be the one that runs it.
    pub(super) node: NodeId,
    pub(super) owner: Owner,
    pub(super) activity: Activity,
    pub(super) resource: Resource,
    /// Whether the daemon of the worker that runs it does the work.
    pub(super) in_daemon: bool,
}

impl Job {
    pub fn node(&self) -> NodeId {
        self.node
    }

    pub fn has_owner_of(&self, other: &Self) -> bool {
        (self.node, self.owner) == (other.node, other.owner)
    }
}
