use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Sub};
use std::str::FromStr;

use super::{bad_unit, number_and_unit};
use crate::error::{Problem, Result};

/// An instant, in nanoseconds since the simulation began.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Deserialize, serde::Serialize,
)]
pub struct SimTime(pub u64);

/// A span in nanoseconds. Arithmetic saturates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Duration(pub u64);

/// CPU time for one row or byte, in nanoseconds, where fractions matter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct UnitCost(pub f64);

const SECOND: u64 = 1_000_000_000;
const UNITS: [(u64, &[&str]); 7] = [
    (86_400 * SECOND, &["d", "day", "days"]),
    (3_600 * SECOND, &["h", "hr", "hour", "hours"]),
    (60 * SECOND, &["m", "min", "mins", "minute", "minutes"]),
    (SECOND, &["s", "sec", "secs", "second", "seconds"]),
    (1_000_000, &["ms", "msec", "msecs", "millisecond", "milliseconds"]),
    (1_000, &["us", "µs", "usec", "usecs", "microsecond", "microseconds"]),
    (1, &["ns", "nsec", "nsecs", "nanosecond", "nanoseconds"]),
];

impl SimTime {
    pub const ZERO: Self = Self(0);
    pub const NEVER: Self = Self(u64::MAX);

    pub fn as_secs(self) -> f64 {
        Duration(self.0).as_secs()
    }
}

impl Duration {
    pub const ZERO: Self = Self(0);
    /// The longest span that input may name: ten years.
    pub const LONGEST: Self = Self::from_secs(3650 * 86_400);

    pub const fn from_secs(count: u64) -> Self {
        Self(count * SECOND)
    }

    pub const fn from_millis(count: u64) -> Self {
        Self(count * 1_000_000)
    }

    pub fn from_secs_f64(seconds: f64) -> Self {
        Self::rounded(seconds * SECOND as f64)
    }

    pub fn as_secs(self) -> f64 {
        self.nanos() / SECOND as f64
    }

    /// These two are what `as` gives. Processors convert signed numbers in one step, and every event converts several.
    fn nanos(self) -> f64 {
        i64::try_from(self.0).map_or_else(|_| seldom(self.0) as f64, |signed| signed as f64)
    }

    fn rounded(nanos: f64) -> Self {
        let nanos = nanos + 0.5;
        Self(if (0.0..9e18).contains(&nanos) { nanos as i64 as u64 } else { seldom(nanos) as u64 })
    }

    pub fn as_millis(self) -> u64 {
        self.0 / 1_000_000
    }

    pub fn times(self, factor: f64) -> Self {
        Self::rounded(self.nanos() * factor)
    }

    /// Reads a span, taking a bare number in `bare_unit` if there is one.
    pub fn parse(text: &str, bare_unit: Option<Self>) -> Result<Self> {
        Ok(Self(nanoseconds(text, bare_unit)?.round() as u64))
    }
}

#[cold]
#[inline(never)]
fn seldom<T>(value: T) -> T {
    value
}

impl UnitCost {
    /// Seconds for `count` rows or bytes.
    pub fn secs_for(self, count: f64) -> f64 {
        self.0 * count * 1e-9
    }
}

fn nanoseconds(text: &str, bare_unit: Option<Duration>) -> Result<f64> {
    let (number, unit) = number_and_unit(text, "90s or 1.5h")?;
    let scale = match unit.to_lowercase().as_str() {
        "" if number == 0.0 => Some(1),
        "" => bare_unit.map(|unit| unit.0),
        unit => UNITS.iter().find(|(_, names)| names.contains(&unit)).map(|(scale, _)| *scale),
    };
    let nanos = number * scale.ok_or_else(|| bad_unit(text, unit, "ms, s, m, h, d"))? as f64;
    if nanos > Duration::LONGEST.0 as f64 {
        return Err(Problem::new(format!("`{text}` is too long"))
            .help(format!("write at most {}", Duration::LONGEST)));
    }
    Ok(nanos)
}

impl FromStr for Duration {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text, None)
    }
}

impl FromStr for UnitCost {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self> {
        nanoseconds(text, None).map(Self)
    }
}

/// Exact, in the largest unit that divides the span.
impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match UNITS.iter().find(|(scale, _)| self.0 > 0 && self.0.is_multiple_of(*scale)) {
            Some((scale, names)) => write!(f, "{}{}", self.0 / scale, names[0]),
            None => f.write_str("0s"),
        }
    }
}

impl fmt::Display for UnitCost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}ns", self.0)
    }
}

impl Add<Duration> for SimTime {
    type Output = Self;

    fn add(self, span: Duration) -> Self {
        Self(self.0.saturating_add(span.0))
    }
}

impl Sub for SimTime {
    type Output = Duration;

    fn sub(self, earlier: Self) -> Duration {
        Duration(self.0.saturating_sub(earlier.0))
    }
}

impl Add for Duration {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sub for Duration {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl AddAssign for Duration {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sum for Duration {
    fn sum<I: Iterator<Item = Self>>(spans: I) -> Self {
        spans.fold(Self::ZERO, Add::add)
    }
}
