//! The memory that a variant's records will take. They are all held while it is summarised.

use super::{Arrivals, Stream, Variant};
use crate::error::{Problem, Result};
use crate::units::{Bytes, Duration, SimTime};

/// Measured on queries that fail, which also leave a message, with the room that lists keep for growth.
const BYTES_PER_QUERY: f64 = 700.0;

impl Stream {
    /// In one replication. None for users, whose number of queries depends on how long those take.
    pub fn expected_arrivals(&self, duration: Option<Duration>) -> Option<f64> {
        match &self.arrivals {
            Arrivals::Closed { .. } => None,
            Arrivals::Poisson { mean_gap, .. } => {
                let end = SimTime::ZERO + duration?;
                Some(self.level_secs(self.start.min(end), end) / mean_gap.as_secs())
            }
            Arrivals::Sequence { users, queries, .. } => {
                Some(f64::from(*users) * queries.len() as f64 * self.rounds(duration))
            }
            Arrivals::Trace(rows) => Some(rows.len() as f64),
        }
    }
}

impl Variant {
    /// Asks the system for that memory, without touching it.
    pub fn check_memory(&self) -> Result<()> {
        let each: f64 =
            self.streams.iter().filter_map(|stream| stream.expected_arrivals(self.duration)).sum();
        let queries = each * f64::from(self.replications);
        let needed = Bytes((queries * BYTES_PER_QUERY) as u64);
        let mut room = Vec::<u8>::new();
        let outcome = room.try_reserve_exact(needed.0 as usize);
        // The compiler would take an allocation that is never used to have succeeded.
        std::hint::black_box(room);
        outcome.map_err(|_| {
            let cause = format!(
                "about {queries:.1e} queries need {} of memory, which is more than this process may have",
                needed.human()
            );
            Problem::new(cause).help("lower the load, `duration` or `replications`, or use a larger machine")
        })
    }
}
