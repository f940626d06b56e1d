//! Decides which candidates to try.
//!
//! The number of workers is bisected. Nothing is assumed of the other keys: on the largest cluster that
//! would be a saving, their combinations are tried until one passes.

use std::collections::{BTreeMap, BTreeSet};

use super::clusters::{CandidateCluster, with};
use super::peak_day::scout;
use super::trials::{Trial, Trials};
use crate::machine::Machine;
use crate::scenario::Variant;
use crate::scenario::search::{Choice, Space};
use crate::yarn::Refusal;

/// A cluster on which this many candidates pass and then fail on fresh seeds is too close to the targets.
const MOST_REFUTED: usize = 3;
/// The best of a cluster's dropped candidates get all their replications, in case the first was unlucky.
const SECOND_LOOKS: usize = 3;
/// Candidates that cannot start cost little, so this many times the effort may go into them.
const UNSTARTED_EFFORT: usize = 20;
/// Along a longer axis, a candidate's neighbours lie at doubling distances.
const SHORT_AXIS: usize = 8;
/// Up to this many smaller clusters each get a look.
const FEW_SIZES: usize = 24;

pub struct Explorer<'a, 'w> {
    pub space: &'a mut Space<'w>,
    pub trials: Trials<'a>,
    /// No trial on this machine can lead.
    pub shunned: Option<Machine>,
    /// The most candidates that are simulated in one visit to a cluster.
    effort: usize,
    known: BTreeMap<Choice, usize>,
    /// The choice whose settings were the last to pass.
    settings: Choice,
}

impl<'a, 'w> Explorer<'a, 'w> {
    pub fn new(space: &'a mut Space<'w>, trials: Trials<'a>, effort: usize) -> Self {
        let settings = space.axes.iter().map(|axis| axis.count() / 2).collect();
        Self { space, trials, shunned: None, effort, known: BTreeMap::new(), settings }
    }

    /// The cheapest trial that passes; of equals, the one with the most room.
    pub fn leader(&self) -> Option<usize> {
        let all = &self.trials.all;
        let passing =
            (0..all.len()).filter(|index| all[*index].passes() && !self.is_marginal(&all[*index].choice));
        let passing =
            passing.filter(|index| self.shunned.as_ref() != Some(&all[*index].variant.cluster.site.worker));
        self.trials.ranked(passing).into_iter().min_by(|a, b| all[*a].cost.total_cmp(&all[*b].cost))
    }

    /// Looks for a cheaper leader on these clusters, which rise in size, until there is none.
    pub fn descend(&mut self, line: &[CandidateCluster]) {
        loop {
            let savings: Vec<&CandidateCluster> =
                line.iter().filter(|cluster| self.is_saving(cluster)).collect();
            let Some(largest) = savings.last() else { return };
            if self.tune(largest) {
                self.bisect(&savings);
            } else if !self.look_lower(&savings) {
                return;
            }
        }
    }

    pub fn is_saving(&self, cluster: &CandidateCluster) -> bool {
        self.leader().is_none_or(|leader| cluster.cost < self.trials.all[leader].cost)
            && !self.is_marginal(&cluster.choice)
    }

    /// Whether some settings pass on this cluster. Those near the best so far are tried first.
    pub fn tune(&mut self, cluster: &CandidateCluster) -> bool {
        let mut batch = vec![self.on(cluster, &self.settings)];
        let (mut seen, mut unexpanded) = (BTreeSet::from_iter(batch.clone()), Vec::new());
        let (mut tried, mut simulated) = (Vec::new(), 0);
        loop {
            let indexes = self.screen(cluster, &batch);
            if self.first_to_pass(&indexes, Trials::replicate_while_promising) {
                return true;
            }
            simulated += indexes.iter().filter(|index| self.trials.all[**index].can_start()).count();
            tried.extend(&indexes);
            unexpanded = self.trials.ranked(unexpanded.into_iter().chain(indexes));
            batch.clear();
            while batch.is_empty() && !unexpanded.is_empty() {
                batch = self.neighbours(&self.trials.all[unexpanded.remove(0)].choice);
                batch.retain(|choice| !seen.contains(choice));
            }
            batch.truncate(self.effort - simulated);
            if batch.is_empty() || seen.len() >= self.effort.saturating_mul(UNSTARTED_EFFORT) {
                break;
            }
            seen.extend(batch.clone());
        }
        let best = self.trials.ranked(tried.clone());
        self.first_to_pass(&best[..best.len().min(SECOND_LOOKS)], Trials::replicate_in_full)
            || self.first_to_pass(&tried, Trials::replicate_while_promising)
    }

    /// Tries the settings next to a passing trial's, since more room is likelier to be confirmed.
    pub fn try_neighbouring_settings(&mut self, cluster: &CandidateCluster, trial: usize) {
        let neighbours = self.neighbours(&self.trials.all[trial].choice);
        let indexes = self.screen(cluster, &neighbours[..neighbours.len().min(self.effort)]);
        self.first_to_pass(&indexes, Trials::replicate_while_promising);
    }

    /// The trial of these settings on this cluster, with at least one replication if it can start.
    pub fn trial(&mut self, cluster: &CandidateCluster, settings: &[usize]) -> usize {
        self.screen(cluster, &[self.on(cluster, settings)])[0]
    }

    /// The trials on the same machines as this choice, best first.
    pub fn on_same_cluster(&self, choice: &[usize]) -> Vec<usize> {
        let all = &self.trials.all;
        self.trials.ranked((0..all.len()).filter(|index| self.share_hardware(&all[*index].choice, choice)))
    }

    pub fn share_hardware(&self, a: &[usize], b: &[usize]) -> bool {
        self.space.axes.iter().zip(a.iter().zip(b)).all(|(axis, (a, b))| a == b || !axis.is_hardware())
    }

    /// Finds where the settings that passed on the last of these clusters stop passing.
    fn bisect(&mut self, clusters: &[&CandidateCluster]) {
        let (mut low, mut high) = (0, clusters.len() - 1);
        let choices: Vec<Choice> = clusters.iter().map(|cluster| self.on(cluster, &self.settings)).collect();
        let guess = scout(high, |index| self.space.variant(&choices[index]).ok(), self.trials.on_finished);
        let near: Vec<usize> =
            guess.iter().flat_map(|&guess| [guess, guess.saturating_sub(1), guess + 1]).collect();
        while low < high {
            let middle =
                near.iter().copied().find(|size| (low..high).contains(size)).unwrap_or((low + high) / 2);
            let trial = self.trial(clusters[middle], &self.settings.clone());
            if self.trials.replicate_while_promising(trial) { high = middle } else { low = middle + 1 }
        }
    }

    /// Whether a smaller cluster passes although the largest does not, as when a target caps the price or
    /// asks for busy executors, or its tasks fall into fewer waves. It tries every size or doubling ones, closes
    /// in on the best of them, and tunes the best that is smaller.
    fn look_lower(&mut self, clusters: &[&CandidateCluster]) -> bool {
        let top = clusters.len() - 1;
        let settings = self.trials.all[self.on_same_cluster(&clusters[top].choice)[0]].choice.clone();
        let doubling = (0..).map(|power| (1 << power) - 1).take_while(|size| *size < top);
        let mut sizes: Vec<usize> = doubling.chain(top.saturating_sub(2)..=top).collect();
        sizes.extend((0..top).filter(|_| top <= FEW_SIZES));
        let mut tried = BTreeMap::new();
        loop {
            for size in sizes {
                let trial = self.trial(clusters[size], &settings);
                if self.first_to_pass(&[trial], Trials::replicate_while_promising) {
                    return true;
                }
                tried.insert(size, trial);
            }
            let best = self.trials.ranked(tried.values().rev().copied())[0];
            let size = tried.iter().find(|(_, trial)| **trial == best).map_or(top, |(size, _)| *size);
            let around = [tried.range(..size).next_back(), tried.range(size + 1..).next()];
            sizes = around.into_iter().flatten().map(|(other, _)| (size + other) / 2).collect();
            sizes.retain(|size| !tried.contains_key(size));
            if sizes.is_empty() {
                break;
            }
        }
        let ranked = self.trials.ranked(tried.range(..top).rev().map(|(_, trial)| *trial));
        let best = tried.iter().find(|(_, trial)| ranked.first() == Some(trial));
        best.is_some_and(|(size, trial)| {
            self.first_to_pass(&[*trial], Trials::replicate_in_full) || self.tune(clusters[*size])
        })
    }

    fn first_to_pass(&mut self, indexes: &[usize], test: fn(&mut Trials<'a>, usize) -> bool) -> bool {
        let ranked = self.trials.ranked(indexes.iter().copied());
        let found = ranked.into_iter().find(|index| test(&mut self.trials, *index));
        if let Some(index) = found {
            self.settings = self.trials.all[index].choice.clone();
        }
        found.is_some()
    }

    fn screen(&mut self, cluster: &CandidateCluster, choices: &[Choice]) -> Vec<usize> {
        for choice in choices {
            if !self.known.contains_key(choice) {
                // Values that are each allowed may still contradict each other.
                let variant = self.space.variant(choice).unwrap_or_else(|problem| Variant {
                    cannot_start: Some(Refusal::Contradiction(problem.cause)),
                    ..self.space.base.clone()
                });
                self.known.insert(choice.clone(), self.trials.all.len());
                self.trials.all.push(Trial::new(choice.clone(), cluster.cost, variant));
            }
        }
        self.trials.screen();
        choices.iter().map(|choice| self.known[choice]).collect()
    }

    fn on(&self, cluster: &CandidateCluster, settings: &[usize]) -> Choice {
        let axes = self.space.axes.iter().enumerate();
        axes.map(|(at, axis)| if axis.is_hardware() { cluster.choice[at] } else { settings[at] }).collect()
    }

    /// The choices on the same cluster that differ in one value.
    fn neighbours(&self, choice: &[usize]) -> Vec<Choice> {
        let mut neighbours = Vec::new();
        for (position, axis) in self.space.axes.iter().enumerate().filter(|(_, axis)| !axis.is_hardware()) {
            let is_near = |index: &usize| match index.abs_diff(choice[position]) {
                0 => false,
                distance => axis.count() <= SHORT_AXIS || distance.is_power_of_two(),
            };
            neighbours.extend((0..axis.count()).filter(is_near).map(|index| with(choice, position, index)));
        }
        neighbours
    }

    fn is_marginal(&self, choice: &[usize]) -> bool {
        let refuted = self.trials.all.iter().filter(|trial| trial.is_refuted());
        refuted.filter(|trial| self.share_hardware(&trial.choice, choice)).count() >= MOST_REFUTED
    }
}
