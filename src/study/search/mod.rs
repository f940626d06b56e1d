//! The cheapest candidate that meets the targets, and the evidence around it.

mod assessment;
#[cfg(test)]
mod benchmark;
mod bounds;
mod clusters;
mod early_stop;
mod explorer;
mod headroom;
mod peak_day;
mod sample;
#[cfg(test)]
mod tests;
mod trials;

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::analysis::targets::{self, Verdict};
use crate::error::{Problem, Result};
use crate::scenario::search::Space;
use crate::scenario::{Scenario, Target, Variant};
pub use assessment::Assessment;
use assessment::excess;
use clusters::{CandidateCluster, Line};
pub use clusters::{Currency, cost};
pub use early_stop::{StopRule, assess_unless_stopped};
use explorer::Explorer;
pub use headroom::Headroom;
pub use peak_day::scout;
pub use sample::has_easy_sample;
pub use trials::Trial;
use trials::Trials;

/// Every run of an exhaustive search may be kept in memory.
const MAX_EXHAUSTIVE: f64 = 10_000.0;
/// So few candidates are all tried, since cleverness would save little.
const FEW_CANDIDATES: f64 = 20.0;
/// The sizes that the frontier shows, as multiples of the answer's.
const FRONTIER_SIZES: [f64; 5] = [0.5, 0.75, 1.25, 1.5, 2.0];
/// A search that fails is repeated once on this many times its largest cluster.
const ENLARGEMENT: u32 = 4;
/// Workers help if the enlargement brings a missed target about a tenth nearer.
const LEAST_GAIN: f64 = 0.1;

#[derive(Clone, Copy)]
pub enum Effort {
    /// The most candidates that are simulated on one cluster.
    AtMost(usize),
    Exhaustive,
}

pub struct Search {
    pub currency: Currency,
    /// How many there are, tried or not.
    pub candidates: f64,
    pub trials: Vec<Trial>,
    /// Runs that were started, for any purpose.
    pub simulations: usize,
    /// The winner, or else the trial that came closest.
    pub best: usize,
    /// That trial alone.
    pub scenario: Scenario,
    /// Today's cluster, that trial, and any runner-up.
    pub review: Scenario,
    pub answer: Answer,
}

pub enum Answer {
    Found {
        /// The best trial on the dearest cluster that would be a saving.
        next_cheaper: Option<usize>,
        /// The cheapest that passes on another machine.
        runner_up: Option<usize>,
        headroom: Box<Headroom>,
    },
    /// The closest trial on a much larger cluster, if that can start.
    Missed(Option<Box<Enlarged>>),
}

pub struct Enlarged {
    pub variant: Variant,
    pub assessment: Assessment,
    /// Whether it is clearly nearer to what the closest trial missed.
    pub helps: bool,
}

impl Search {
    /// Simulates on the current thread pool, calling `on_finished` after each simulation.
    pub fn run(space: &mut Space, effort: Effort, on_finished: impl Fn() + Sync) -> Result<Self> {
        let candidates: f64 = space.axes.iter().map(|axis| axis.count() as f64).product();
        check(space, candidates, effort)?;
        let ((lines, currency), today) = (clusters::lines(space)?, space.today(None)?);
        let simulations = AtomicUsize::new(0);
        let count = || {
            simulations.fetch_add(1, Ordering::Relaxed);
            on_finished();
        };
        let limit = match effort {
            Effort::AtMost(limit) if candidates > FEW_CANDIDATES => Some(limit),
            _ => None,
        };
        let mut explorer =
            Explorer::new(space, Trials::new(limit.is_some(), &count), limit.unwrap_or(usize::MAX));

        let (best, answer) = loop {
            explore(&mut explorer, &lines, limit.is_none());
            let leader = explorer.leader();
            let best = match leader {
                Some(leader) => best_near(&mut explorer, &lines, leader),
                None => closest(&mut explorer),
            };
            if leader.is_some() && !confirm(&mut explorer.trials.all[best], &count) {
                continue;
            }
            let next_cheaper = leader.and_then(|_| next_cheaper(&mut explorer, best));
            let runner_up =
                leader.and_then(|_| runner_up(&mut explorer, &lines, best, limit.is_none(), &count));
            measure_other_sizes(&mut explorer, &lines, best);
            // Those last simulations may have found a pass that the search had given up on.
            match explorer.leader().map(|leader| explorer.trials.all[leader].cost) {
                None => break (best, Answer::Missed(enlarged(&mut explorer, &lines, best, &count))),
                Some(cost) if leader.is_some() && cost == explorer.trials.all[best].cost => {
                    let headroom = Box::new(headroom::find(&explorer.trials.all[best].variant, &count));
                    break (best, Answer::Found { next_cheaper, runner_up, headroom });
                }
                Some(_) => {}
            }
        };
        let trials = explorer.trials.all;
        let scenario = space.scenario(&trials[best].choice)?;
        let others = match answer {
            Answer::Found { runner_up, .. } => {
                [Some((best, "recommended")), runner_up.map(|trial| (trial, "runner-up"))]
            }
            Answer::Missed(_) => [Some((best, "closest")), None],
        };
        let others = others.into_iter().flatten().map(|(trial, name)| trials[trial].variant.named(name));
        let variants = [today.named("today")].into_iter().chain(others).collect();
        let review = Scenario { variants, ..space.scenario(&trials[best].choice)? };
        Ok(Self {
            currency,
            candidates,
            trials,
            simulations: simulations.into_inner(),
            best,
            scenario,
            review,
            answer,
        })
    }

    /// The latency that the frontier shows.
    pub fn headline_target(&self) -> Target {
        self.scenario.variants[0].headline_target()
    }

    pub fn latency(&self, found: &Assessment) -> Option<f64> {
        targets::measure(&found.summary, &self.headline_target())
    }

    /// The fully simulated, sound trials that no other beats on both cost and latency, cheapest first.
    pub fn frontier(&self) -> Vec<(&Trial, f64)> {
        let sound = |trial: &Trial| self.latency(trial.full().filter(|found| found.is_sound())?);
        let mut points: Vec<_> =
            self.trials.iter().filter_map(|trial| Some((trial, sound(trial)?))).collect();
        points.sort_by(|a, b| a.0.cost.total_cmp(&b.0.cost).then(a.1.total_cmp(&b.1)));
        points.dedup_by(|later, kept| later.1 >= kept.1);
        points
    }
}

pub(super) fn check_targets(variant: &Variant, space: &Space) -> Result<()> {
    if variant.targets.is_empty() {
        return Err(Problem::new("there is no target to meet")
            .at(&space.origin)
            .help("add `expect: [{metric: latency_p95_s, below: 10}]` at the top level"));
    }
    Ok(())
}

fn check(space: &Space, candidates: f64, effort: Effort) -> Result<()> {
    if space.axes.is_empty() {
        return Err(Problem::new("there is nothing to search")
            .at(&space.origin)
            .help("add `search: {cluster.workers: {from: 2, to: 64}}`"));
    }
    check_targets(&space.base, space)?;
    if matches!(effort, Effort::Exhaustive) && candidates > MAX_EXHAUSTIVE {
        let cause = format!("{candidates} candidates are more than --exhaustive's limit of {MAX_EXHAUSTIVE}");
        return Err(Problem::new(cause)
            .at(&space.origin)
            .help("search fewer values, or raise --effort instead"));
    }
    Ok(())
}

fn explore(explorer: &mut Explorer, lines: &[Line], is_exhaustive: bool) {
    // Where the size follows the load, a larger limit need not cost more.
    if !is_exhaustive && !lines.iter().flatten().any(|cluster| cluster.follows_load) {
        return lines.iter().for_each(|line| explorer.descend(line));
    }
    let mut clusters: Vec<&CandidateCluster> = lines.iter().flatten().collect();
    clusters.sort_by(|a, b| a.cost.total_cmp(&b.cost));
    for cluster in clusters {
        if explorer.is_saving(cluster) {
            explorer.tune(cluster);
        }
    }
}

/// A fallback, for when the winner's machine cannot be had.
fn runner_up(
    explorer: &mut Explorer,
    lines: &[Line],
    winner: usize,
    is_exhaustive: bool,
    on_finished: &(dyn Fn() + Sync),
) -> Option<usize> {
    let machine = explorer.trials.all[winner].variant.cluster.site.worker.clone();
    let others: Vec<Line> = lines.iter().filter(|line| line[0].machine != machine).cloned().collect();
    explorer.shunned = Some(machine);
    let found = loop {
        explore(explorer, &others, is_exhaustive);
        let leader = explorer.leader();
        if leader.is_none_or(|leader| confirm(&mut explorer.trials.all[leader], on_finished)) {
            break leader;
        }
    };
    explorer.shunned = None;
    found
}

/// A trial's line, and its place on it.
fn locate<'a>(explorer: &Explorer, lines: &'a [Line], trial: usize) -> (&'a Line, usize) {
    let is_own = |cluster: &CandidateCluster| {
        explorer.share_hardware(&cluster.choice, &explorer.trials.all[trial].choice)
    };
    let place = lines.iter().find_map(|line| Some((line, line.iter().position(is_own)?)));
    place.expect("every trial is on a cluster")
}

fn best_near(explorer: &mut Explorer, lines: &[Line], leader: usize) -> usize {
    let (line, place) = locate(explorer, lines, leader);
    explorer.try_neighbouring_settings(&line[place], leader);
    explorer.leader().unwrap_or(leader)
}

/// Of equals, the dearest: it is the one that shows what money cannot buy.
fn closest(explorer: &mut Explorer) -> usize {
    let all = &explorer.trials.all;
    let mut dearest_first: Vec<usize> = (0..all.len()).collect();
    dearest_first.sort_by(|a, b| all[*b].cost.total_cmp(&all[*a].cost));
    let any_full = dearest_first.iter().any(|index| all[*index].full().is_some_and(Assessment::is_sound));
    dearest_first.retain(|index| !any_full || all[*index].full().is_some());
    let best = explorer.trials.ranked(dearest_first)[0];
    explorer.trials.complete(best);
    best
}

/// The best of many candidates owes something to luck, so it has to pass again on other draws.
fn confirm(trial: &mut Trial, on_finished: &(dyn Fn() + Sync)) -> bool {
    let fresh = Variant { seed: fresh_seed(&trial.variant), ..trial.variant.clone() };
    trial.confirmation.get_or_insert_with(|| Assessment::in_full(&fresh, on_finished)).passes()
}

pub fn fresh_seed(variant: &Variant) -> u64 {
    variant.seed.wrapping_add(1)
}

fn next_cheaper(explorer: &mut Explorer, winner: usize) -> Option<usize> {
    let all = &explorer.trials.all;
    let cost = all.iter().map(|trial| trial.cost).filter(|cost| *cost < all[winner].cost).reduce(f64::max)?;
    let rivals = explorer.trials.ranked((0..all.len()).filter(|index| all[*index].cost == cost));
    let refuted = rivals.iter().find(|index| all[**index].is_refuted());
    let best = *refuted.or(rivals.iter().find(|index| all[**index].full().is_some())).unwrap_or(&rivals[0]);
    explorer.trials.complete(best);
    Some(best)
}

/// Measures a trial's settings on smaller and larger clusters of the same machines.
fn measure_other_sizes(explorer: &mut Explorer, lines: &[Line], trial: usize) {
    let (line, place) = locate(explorer, lines, trial);
    let settings = explorer.trials.all[trial].choice.clone();
    for factor in FRONTIER_SIZES {
        let distance = |cluster: &CandidateCluster| {
            (f64::from(cluster.workers) - factor * f64::from(line[place].workers)).abs()
        };
        if let Some(cluster) = line.iter().min_by(|a, b| distance(a).total_cmp(&distance(b))) {
            let other = explorer.trial(cluster, &settings);
            explorer.trials.complete(other);
        }
    }
}

fn enlarged(
    explorer: &mut Explorer,
    lines: &[Line],
    closest: usize,
    on_finished: &(dyn Fn() + Sync),
) -> Option<Box<Enlarged>> {
    let largest = locate(explorer, lines, closest).0.last()?.workers;
    let trial = &explorer.trials.all[closest];
    let before = trial.full()?;
    let variant = explorer.space.resized(&trial.choice, ENLARGEMENT * largest).ok()?;
    let assessment = variant.cannot_start.is_none().then(|| Assessment::in_full(&variant, on_finished))?;
    let is_nearer = |(then, now): (&Verdict, &Verdict)| {
        then.is_met() || now.is_met() || excess(now) < excess(then) - LEAST_GAIN
    };
    let fails_less =
        assessment.unexcused_failures as f64 <= (1.0 - LEAST_GAIN) * before.unexcused_failures as f64;
    let helps = before.verdicts.iter().zip(&assessment.verdicts).all(is_nearer)
        && fails_less
        && (assessment.summary.overload.is_none() || before.verdicts.iter().any(|then| !then.is_met()));
    Some(Box::new(Enlarged { variant, assessment, helps }))
}
