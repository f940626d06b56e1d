//! Simulates candidates a few replications at a time, and only for as long as they might pass.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::assessment::{Assessment, excess};
use super::clusters::cost;
use super::early_stop::StopRule;
use crate::model::Simulator;
use crate::model::records::{Run, Timeline};
use crate::scenario::Variant;
use crate::scenario::search::Choice;
use crate::units::SimTime;

/// Excesses are logarithms. Only a candidate within a factor of two of a limit teaches how it wavers there.
const NEAR: f64 = 0.7;
/// How far early replications may miss a limit, beyond what has been seen: with nothing seen, with one or
/// two candidates, and at least.
const BLIND_SLACK: f64 = 1.0;
const EARLY_SLACK: f64 = 0.4;
const LEAST_SLACK: f64 = 0.05;

type MakeRule = for<'a> fn(&'a Variant) -> StopRule<'a>;

pub struct Trial {
    pub choice: Choice,
    pub cost: f64,
    pub variant: Variant,
    /// Of the replications that have finished, if any have.
    pub assessment: Option<Assessment>,
    /// When a run that could no longer pass was stopped. With no simulations, its bounds ruled it out.
    pub stopped_at: Option<SimTime>,
    /// On a seed that the search did not use.
    pub confirmation: Option<Assessment>,
    pub simulations: u32,
    runs: Vec<Run>,
    /// Each target's excess, by the number of replications that it was found with.
    progress: BTreeMap<u32, Vec<f64>>,
}

/// Lower is nearer to passing.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Rank {
    Sound(f64),
    Unsound(f64),
    /// Minus the seconds that it lasted.
    Stopped(f64),
    Untried,
}

impl Trial {
    pub fn new(choice: Choice, cost: f64, variant: Variant) -> Self {
        let (runs, progress) = (Vec::new(), BTreeMap::new());
        Self {
            choice,
            cost,
            variant,
            assessment: None,
            stopped_at: None,
            confirmation: None,
            simulations: 0,
            runs,
            progress,
        }
    }

    pub fn can_start(&self) -> bool {
        self.variant.cannot_start.is_none()
    }

    /// The assessment, once it covers every replication.
    pub fn full(&self) -> Option<&Assessment> {
        self.assessment.as_ref().filter(|found| found.replications == self.variant.replications)
    }

    pub fn is_refuted(&self) -> bool {
        self.confirmation.as_ref().is_some_and(|fresh| !fresh.passes())
    }

    pub fn passes(&self) -> bool {
        self.full().is_some_and(Assessment::passes) && !self.is_refuted()
    }

    pub fn rank(&self) -> Rank {
        match (self.stopped_at, &self.assessment) {
            (Some(time), _) => Rank::Stopped(-time.as_secs()),
            (None, None) => Rank::Untried,
            (None, Some(found)) => {
                let worst = found.worst().map_or(0.0, excess);
                if found.is_sound() { Rank::Sound(worst) } else { Rank::Unsound(worst) }
            }
        }
    }

    fn is_open(&self) -> bool {
        self.can_start() && self.full().is_none() && self.stopped_at.is_none()
    }

    /// Simulates up to that replication.
    fn advance(&mut self, last: u32, stop: Option<MakeRule>, on_finished: &(dyn Fn() + Sync)) {
        let variant = &self.variant;
        let rule = stop.map(|make| make(variant));
        if rule.as_ref().is_some_and(|rule| rule.is_hopeless) {
            self.stopped_at = Some(SimTime::ZERO);
            return;
        }
        let simulator = Simulator::new(variant);
        let simulate = |replication| {
            let run = simulator
                .run_unless(replication, &|run| rule.as_ref().is_some_and(|rule| rule.stops(run, &[])));
            on_finished();
            run.map(|run| Run { timeline: Timeline::default(), ..run })
        };
        let runs: Vec<_> = (self.runs.len() as u32 + 1..=last).into_par_iter().map(simulate).collect();
        self.simulations += runs.len() as u32;
        self.stopped_at = runs.iter().find_map(|run| run.as_ref().err().copied());
        self.runs.extend(runs.into_iter().map_while(Result::ok));
        if self.stopped_at.is_none() {
            let found = Assessment::new(variant, &self.runs);
            self.progress.insert(last, found.verdicts.iter().map(excess).collect());
            if variant.follows_load() {
                self.cost = cost(variant, &found.summary.bill);
            }
            self.assessment = Some(found);
        }
        if self.full().is_some() {
            self.runs = Vec::new();
        }
    }
}

/// Nothing here depends on the order in which simulations finish, so neither does the search.
pub struct Trials<'a> {
    pub all: Vec<Trial>,
    /// Whether a candidate is dropped because its first replications look bad.
    is_racing: bool,
    /// By replications and target: how much worse than in the end each finished candidate looked.
    waverings: BTreeMap<(u32, usize), Vec<f64>>,
    pub on_finished: &'a (dyn Fn() + Sync),
}

impl<'a> Trials<'a> {
    pub fn new(is_racing: bool, on_finished: &'a (dyn Fn() + Sync)) -> Self {
        Self { all: Vec::new(), is_racing, waverings: BTreeMap::new(), on_finished }
    }

    fn stop_rule(&self) -> MakeRule {
        if self.is_racing {
            |variant| StopRule::with_shortcuts(variant)
        } else {
            |variant| StopRule::certain(variant)
        }
    }

    /// Gives one replication to each new trial.
    pub fn screen(&mut self) {
        let rule = self.stop_rule();
        let new = self.all.iter_mut().filter(|trial| trial.is_open() && trial.simulations == 0);
        let new: Vec<&mut Trial> = new.collect();
        new.into_par_iter().with_max_len(1).for_each(|trial| trial.advance(1, Some(rule), self.on_finished));
    }

    /// Adds replications for as long as the trial might pass, and tells whether it does.
    pub fn replicate_while_promising(&mut self, index: usize) -> bool {
        while self.all[index].is_open() && self.might_pass(&self.all[index]) {
            let trial = &self.all[index];
            let (doubled, all) = ((2 * trial.runs.len() as u32).max(1), trial.variant.replications);
            self.advance(index, if 3 * doubled > 2 * all { all } else { doubled }, true);
        }
        self.all[index].passes()
    }

    /// Runs the remaining replications, however the first looked, unless one rules the trial out.
    pub fn replicate_in_full(&mut self, index: usize) -> bool {
        if self.all[index].is_open() {
            self.advance(index, self.all[index].variant.replications, true);
        }
        self.all[index].passes()
    }

    /// Runs even a trial that is ruled out to its end, for its figures.
    pub fn complete(&mut self, index: usize) {
        if self.all[index].can_start() && self.all[index].full().is_none() {
            self.advance(index, self.all[index].variant.replications, false);
        }
    }

    /// Best first, and otherwise in the order given.
    pub fn ranked(&self, indexes: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let mut ranks: Vec<_> = indexes.into_iter().map(|index| (self.all[index].rank(), index)).collect();
        ranks.sort_by(|a, b| a.0.partial_cmp(&b.0).expect("no rank holds a NaN"));
        ranks.into_iter().map(|(_, index)| index).collect()
    }

    fn advance(&mut self, index: usize, last: u32, may_stop: bool) {
        let (rule, trial) = (may_stop.then(|| self.stop_rule()), &mut self.all[index]);
        trial.advance(last, rule, self.on_finished);
        let Some(end) = trial.progress.get(&trial.variant.replications) else { return };
        for (replications, early) in &trial.progress {
            for (target, (early, end)) in early.iter().zip(end).enumerate() {
                if end.abs() < NEAR {
                    self.waverings.entry((*replications, target)).or_default().push(early - end);
                }
            }
        }
    }

    /// Candidates share their random draws, so a replication that was unlucky for some is for the others.
    fn might_pass(&self, trial: &Trial) -> bool {
        let Some(found) = trial.assessment.as_ref().filter(|_| self.is_racing) else { return true };
        let slack = |target: usize| {
            let seen = self.waverings.get(&(found.replications, target)).map_or(&[][..], Vec::as_slice);
            let least = seen.iter().copied().fold(f64::INFINITY, f64::min);
            let most = seen.iter().copied().fold(f64::NEG_INFINITY, f64::max);
            match seen.len() {
                0 => BLIND_SLACK,
                1 | 2 => most.max(0.0) + EARLY_SLACK,
                _ => most + LEAST_SLACK.max((most - least) / 2.0),
            }
        };
        let mut verdicts = found.verdicts.iter().enumerate();
        found.is_sound()
            && verdicts
                .all(|(target, one)| one.actual.is_none() || one.is_met() || excess(one) <= slack(target))
    }
}
