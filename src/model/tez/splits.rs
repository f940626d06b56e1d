//! Makes a scan's tasks: which splits it reads, and where each belongs.

use std::num::NonZeroU32;
use std::ops::Range;
use std::sync::Arc;

use super::grouping::{RawSplit, group};
use crate::config::keys;
use crate::kernel::RandomKey;
use crate::model::ids::DaemonId;
use crate::model::memo::Memo;
use crate::model::messages::SplitGroup;
use crate::model::registry::Registry;
use crate::plan::scan::{Grouping, Scan};
use crate::scenario::{PrunedReads, Session, Variant};
use crate::units::Bytes;

/// When pruned reads vary, their mean age as a share of the table. Assumed.
const MEAN_AGE: f64 = 0.2;
/// Splits, or groups, past which all are forgotten.
const MOST_REMEMBERED: usize = 2_000_000;

type Homes = Arc<[Home]>;

/// A split's first daemon, counted from 1, and its place among that daemon's splits. A large table has millions.
#[derive(Clone, Copy, PartialEq)]
struct Home {
    daemon: Option<NonZeroU32>,
    place: u32,
}

impl Home {
    fn daemon(self) -> Option<DaemonId> {
        self.daemon.map(|daemon| daemon.get() as DaemonId - 1)
    }
}

/// The files, the part of them, their size for grouping, whether they are read in LLAP, the groups wanted, and the
/// daemons if they are not the first ones.
type GroupsKey = (u64, Range<u64>, u64, bool, (u64, bool), Option<Registry>);

/// What a variant's replications share: the splits' homes with the daemons that it starts with, and their groups.
pub struct KnownSplits {
    homes: Memo<u64, Homes>,
    groups: Memo<GroupsKey, Arc<[SplitGroup]>>,
}

impl KnownSplits {
    pub fn new() -> Self {
        Self { homes: Memo::new(MOST_REMEMBERED), groups: Memo::new(MOST_REMEMBERED) }
    }
}

pub struct SplitGenerator<'a> {
    variant: &'a Variant,
    for_daemons: Grouping,
    for_containers: Grouping,
    /// The memory that each of those is for.
    slot_memory: (Bytes, Bytes),
    first_registry: Registry,
    consistent: bool,
    known: &'a KnownSplits,
}

impl<'a> SplitGenerator<'a> {
    /// `headroom` is what YARN has free for containers.
    pub fn new(variant: &'a Variant, headroom: Bytes, known: &'a KnownSplits) -> Self {
        let settings = variant.settings();
        Self {
            variant,
            for_daemons: Grouping::new(settings, variant.planner.slot_memory),
            for_containers: Grouping::new(settings, headroom),
            slot_memory: (variant.planner.slot_memory, headroom),
            first_registry: Registry::with_daemons(variant.planner.daemons as usize),
            consistent: settings.get(&keys::CONSISTENT_SPLITS),
            known,
        }
    }

    /// `files` identifies the table's files; `query` decides which part a varying scan reads. A scan
    /// in containers has no `registry`.
    pub fn groups(
        &self,
        scan: &Scan,
        files: RandomKey,
        query: RandomKey,
        registry: Option<&Registry>,
        session: Option<&Session>,
    ) -> Arc<[SplitGroup]> {
        let part = self.part_read(scan, query);
        let changed = registry.filter(|registry| **registry != self.first_registry);
        let (usual, memory) = match (registry, changed) {
            (None, _) => (self.for_containers, self.slot_memory.1),
            (_, None) => (self.for_daemons, self.slot_memory.0),
            (_, Some(changed)) => {
                let memory = Bytes(self.variant.settings().heap().0 * changed.daemons().count() as u64);
                (Grouping::new(self.variant.settings(), memory), memory)
            }
        };
        let rules = session.map_or(usual, |session| Grouping::new(&session.planner.settings, memory));
        let wanted = (
            rules.wanted(scan.splits_read() as f64 * scan.grouping_bytes_per_split()),
            rules.node_local_only,
        );
        let key = (
            files.0,
            part.clone(),
            scan.grouping_bytes_per_split().to_bits(),
            registry.is_some(),
            wanted,
            changed.cloned(),
        );
        self.known.groups.get(key, || {
            let groups = self.make_groups(scan, files, part, registry, &rules);
            (groups.clone(), groups.len())
        })
    }

    fn make_groups(
        &self,
        scan: &Scan,
        files: RandomKey,
        part: Range<u64>,
        registry: Option<&Registry>,
        rules: &Grouping,
    ) -> Arc<[SplitGroup]> {
        let homes = self.homes(scan, files);
        let homes = &homes[part.start as usize..part.end as usize];
        let bytes = scan.grouping_bytes_per_split();
        let has_moved = self.consistent && registry != Some(&self.first_registry);
        let place = |(split, home): (u64, &Home)| {
            let host = if has_moved {
                registry.and_then(|registry| registry.home_of(files.with(split)))
            } else {
                home.daemon()
            };
            RawSplit { host, bytes }
        };
        let raw: Vec<_> = part.zip(homes).map(place).collect();
        let describe = |members: Vec<usize>| {
            let neighbours =
                |&a: &usize, &b: &usize| homes[b] == Home { place: homes[a].place + 1, ..homes[a] };
            let run = |run: &[usize]| {
                let first = homes[run[0]];
                (first.daemon(), first.place..first.place + run.len() as u32)
            };
            let runs = members.chunk_by(neighbours).map(run).collect();
            SplitGroup { host: raw[members[0]].host, splits: members.len() as u32, runs }
        };

        group(&raw, rules).into_iter().map(describe).collect()
    }

    /// Splits are numbered from the newest.
    fn part_read(&self, scan: &Scan, query: RandomKey) -> Range<u64> {
        let count = scan.splits_read();
        let parts = scan.splits / count;
        let part = match self.variant.pruned_reads {
            PrunedReads::Fixed => 0,
            PrunedReads::Vary => {
                (query.named("age").stream().exponential() * MEAN_AGE * parts as f64) as u64 % parts
            }
        };
        part * count..(part + 1) * count
    }

    fn homes(&self, scan: &Scan, files: RandomKey) -> Homes {
        let registry = &self.first_registry;
        let place = || {
            let mut counts = vec![0; registry.slots.len() + 1];
            let home = |split: u64| {
                let home = if self.consistent { registry.home_of(files.with(split)) } else { None };
                let number = home.map_or(0, |home| home + 1);
                counts[number] += 1;
                Home { daemon: NonZeroU32::new(number as u32), place: counts[number] - 1 }
            };
            ((0..scan.splits).map(home).collect(), scan.splits as usize)
        };
        self.known.homes.get(files.0, place)
    }
}
