//! An AM's turn to place tasks, in which it may ask the daemons directly what they would reject.

use super::World;
use super::agenda::Agenda;
use crate::model::ids::{DaemonId, DagId, NodeId};
use crate::model::listeners::Meter;
use crate::model::messages::Fragment;
use crate::model::tez::Doors;
use crate::model::worker::Worker;
use crate::units::SimTime;

struct Daemons<'w> {
    now: SimTime,
    workers: &'w [Worker],
    agenda: &'w mut Agenda,
    meter: &'w mut Meter,
    skips_rejections: bool,
}

impl Doors for Daemons<'_> {
    #[inline]
    fn turn_away(&mut self, node: NodeId, slot: DaemonId, fragment: impl FnOnce() -> Fragment) -> bool {
        let is_rejected =
            self.skips_rejections && self.workers[node].would_only_reject(self.now, slot, fragment);
        if is_rejected {
            self.meter.saw_attempt();
            self.agenda.add_rejection(node);
        }
        is_rejected
    }
}

impl World<'_> {
    pub(super) fn schedule(&mut self, dag: DagId) {
        loop {
            let (now, Self { workers, agenda, meter, tez, outboxes, skips_rejections, .. }) =
                (self.now(), &mut *self);
            let mut daemons = Daemons { now, workers, agenda, meter, skips_rejections: *skips_rejections };
            let has_more = tez.schedule(now, dag, &mut daemons, outboxes.tez.open());
            self.tell_tez(|_, _, _| ());
            if !has_more {
                return;
            }
        }
    }

    /// The plain twin of the shortcut: every rejection gets an attempt of its own.
    #[cfg(test)]
    pub fn with_every_attempt(self) -> Self {
        Self { skips_rejections: false, ..self }
    }
}
