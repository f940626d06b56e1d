//! Random streams named by what they decide, so that variants face the same arrivals and the same skew.
//!
//! Uniform draws are transformed with `libm`, whose results are the same on every platform.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::Open01;
use rand_distr::weighted::WeightedIndex;

use crate::units::Duration;

/// A hash of a seed and a path of names and numbers. It is fixed, unlike the standard library's hashers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RandomKey(pub u64);

impl RandomKey {
    pub fn new(seed: u64) -> Self {
        Self(0).with(seed)
    }

    pub fn with(self, part: u64) -> Self {
        // The SplitMix64 finaliser.
        let mut hash = (self.0.rotate_left(23) ^ part).wrapping_add(0x9e37_79b9_7f4a_7c15);
        hash = (hash ^ (hash >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        hash = (hash ^ (hash >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        Self(hash ^ (hash >> 31))
    }

    pub fn named(self, name: &str) -> Self {
        name.bytes().fold(self.with(name.len() as u64), |key, byte| key.with(byte.into()))
    }

    /// Where to start going round a list, with room to count on from there.
    pub fn place(self) -> usize {
        (self.0 >> 33) as usize
    }

    pub fn stream(self) -> RandomStream {
        RandomStream(Xoshiro256PlusPlus::seed_from_u64(self.0))
    }
}

pub struct RandomStream(Xoshiro256PlusPlus);

impl RandomStream {
    /// Uniform between 0 and 1, neither included.
    pub fn uniform(&mut self) -> f64 {
        self.0.sample(Open01)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.0.random_range(0..bound as u64) as usize
    }

    pub fn choose(&mut self, weights: &WeightedIndex<f64>) -> usize {
        self.0.sample(weights)
    }

    /// Exponential with mean 1.
    pub fn exponential(&mut self) -> f64 {
        -libm::log(self.uniform())
    }

    /// Log-normal with median 1.
    pub fn log_normal(&mut self, sigma: f64) -> f64 {
        let normal = (2.0 * self.exponential()).sqrt() * libm::cos(std::f64::consts::TAU * self.uniform());
        libm::exp(sigma * normal)
    }
}

/// A time that is fixed or drawn at random.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Distribution {
    Fixed(Duration),
    Exponential { mean: Duration },
    Uniform { low: Duration, high: Duration },
}

impl Distribution {
    pub fn mean(self) -> Duration {
        match self {
            Self::Fixed(span) | Self::Exponential { mean: span } => span,
            Self::Uniform { low, high } => (low + high).times(0.5),
        }
    }

    pub fn sample(self, random: &mut RandomStream) -> Duration {
        match self {
            Self::Fixed(span) => span,
            Self::Exponential { mean } => mean.times(random.exponential()),
            Self::Uniform { low, high } => low + (high - low).times(random.uniform()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mean(mut draw: impl FnMut(&mut RandomStream) -> f64) -> f64 {
        let mut random = RandomKey::new(1).stream();
        (0..100_000).map(|_| draw(&mut random)).sum::<f64>() / 100_000.0
    }

    #[test]
    fn draws_have_their_textbook_means() {
        assert!((mean(RandomStream::exponential) - 1.0).abs() < 0.01);
        assert!((mean(|random| random.log_normal(0.5)) - libm::exp(0.125)).abs() < 0.01);
    }

    #[test]
    fn a_stream_depends_on_its_whole_key_and_nothing_else() {
        let first = |key: RandomKey| key.stream().uniform();
        let key = RandomKey::new(1);
        assert_eq!(first(key.named("a").with(2)), first(key.named("a").with(2)));
        assert_ne!(first(key.with(1).with(2)), first(key.with(2).with(1)));
        assert_ne!(first(key.named("a").named("b")), first(key.named("ab")));
    }
}
