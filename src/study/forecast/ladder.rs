//! Finds each month's cheapest cluster from the last month's.
//!
//! It assumes that more workers do no harm, and that a cluster which has missed a target misses it in every later
//! month too, unless something shrinks.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::Plan;
use super::outlook::{Method, Outlook, Proof};
use crate::analysis::bill::Bill;
use crate::error::{Problem, Result};
use crate::machine::Machine;
use crate::scenario::scaling::Policy;
use crate::scenario::search::{Choice, Space};
use crate::scenario::{Growth, Variant};
use crate::study::search::{Currency, cost, scout};
use crate::yarn::Site;

const MOST_LADDERS: usize = 500;
/// With no range of sizes to search, up to this many times today's are tried.
const MOST_ENLARGEMENT: u32 = 32;

/// Candidates that differ only in their size, smallest first.
struct Ladder {
    rungs: Vec<(Choice, Option<u32>)>,
    /// Those below this have missed.
    floor: usize,
    /// Where to begin in the first month.
    start: usize,
    /// By rung.
    outlooks: BTreeMap<usize, Outlook>,
}

/// By machine. The first of each had the last month's answer.
pub struct Ladders(Vec<(Machine, Vec<Ladder>)>);

impl Ladders {
    pub fn new(space: &mut Space, today: &Variant) -> Result<Self> {
        let (size, mut by_machine) = (space.size_axis(), Vec::<(Machine, Vec<Ladder>)>::new());
        let mut choices = vec![Choice::new()];
        for (position, axis) in space.axes.iter().enumerate() {
            let count = if size == Some(position) { 1 } else { axis.count() };
            if choices.len() * count > MOST_LADDERS {
                let cause =
                    format!("search: a forecast takes at most {MOST_LADDERS} combinations beside the size");
                return Err(Problem::new(cause)
                    .at(&space.origin)
                    .help("let `optimize` choose the settings first"));
            }
            choices = choices
                .iter()
                .flat_map(|choice| (0..count).map(|index| [&choice[..], &[index]].concat()))
                .collect();
        }
        for choice in choices {
            // Values that are each allowed may still contradict each other.
            let rungs = size.map(|size| rungs_of_axis(space, &choice, size));
            let largest =
                rungs.as_ref().and_then(|rungs| rungs.last()).map_or(&choice, |(largest, _)| largest);
            let Ok((variant, _)) = space.grown(largest, None, 0) else { continue };
            Currency::of(today).check(&variant, space)?;
            let ladder = match rungs {
                Some(rungs) => Ladder { start: rungs.len() / 2, rungs, floor: 0, outlooks: BTreeMap::new() },
                None => Ladder::of_peaks(&variant, &choice),
            };
            let machine = variant.cluster.site.worker;
            match by_machine.iter_mut().find(|(known, _)| *known == machine) {
                Some((_, ladders)) => ladders.push(ladder),
                None => by_machine.push((machine, vec![ladder])),
            }
        }
        if by_machine.iter().all(|(machine, _)| *machine != today.cluster.site.worker) {
            by_machine.push((today.cluster.site.worker.clone(), Vec::new()));
        }
        Ok(Self(by_machine))
    }

    pub fn machines(&self) -> Vec<Machine> {
        self.0.iter().map(|(machine, _)| machine.clone()).collect()
    }

    /// For each machine. `today` is today's cluster if it passes, which wins any tie.
    pub fn cheapest(
        &mut self,
        space: &mut Space,
        growth: Growth,
        today: Option<&Rc<Plan>>,
        proof_on: impl Fn(&Machine) -> Proof,
        method: Method,
    ) -> Vec<Option<Rc<Plan>>> {
        let on_machine = |(machine, ladders): &mut (Machine, Vec<Ladder>)| {
            let mut best = today.filter(|plan| plan.variant.cluster.site.worker == *machine).cloned();
            let mut winner = 0;
            for (place, ladder) in ladders.iter_mut().enumerate() {
                if growth.data < 0.0 || growth.load < 0.0 {
                    (ladder.start, ladder.floor) = (ladder.floor, 0);
                }
                let limit = best.as_ref().map_or(f64::INFINITY, |plan| plan.cost());
                let savings = ladder.savings(space, limit);
                let first = match (place, &best) {
                    (0, _) | (_, None) if ladder.floor == 0 => ladder.start,
                    (0, _) | (_, None) => ladder.floor,
                    // One miss rules out a rival's whole ladder.
                    _ => savings,
                };
                if let Some(plan) = ladder
                    .climb(space, growth.month, (first, savings), proof_on(machine), method)
                    .filter(|plan| plan.cost() < limit)
                {
                    (best, winner) = (Some(Rc::new(plan)), place);
                }
            }
            if winner > 0 {
                ladders.swap(0, winner);
            }
            best
        };
        self.0.iter_mut().map(on_machine).collect()
    }
}

fn rungs_of_axis(space: &Space, choice: &[usize], size: usize) -> Vec<(Choice, Option<u32>)> {
    let mut indexes: Vec<usize> = (0..space.axes[size].count()).collect();
    indexes.sort_by_key(|index| space.axes[size].workers(*index));
    indexes
        .into_iter()
        .map(|index| ([&choice[..size], &[index], &choice[size + 1..]].concat(), None))
        .collect()
}

impl Ladder {
    fn of_peaks(variant: &Variant, choice: &Choice) -> Self {
        let step = match variant.scaling.as_ref().map(|scaling| &scaling.policy) {
            Some(Policy::Load(rules)) => rules.step,
            _ => 1,
        };
        let peak = variant.worker_range().1;
        let peaks = (step..=(MOST_ENLARGEMENT * peak).clamp(step, Site::MAX_WORKERS)).step_by(step as usize);
        Self {
            rungs: peaks.map(|peak| (choice.clone(), Some(peak))).collect(),
            floor: 0,
            start: ((peak - 1) / step) as usize,
            outlooks: BTreeMap::new(),
        }
    }

    /// How many of its rungs may cost less than `limit`.
    fn savings(&self, space: &mut Space, limit: f64) -> usize {
        let is_saving = |(choice, peak): &(Choice, Option<u32>)| {
            limit == f64::INFINITY
                || !space
                    .grown(choice, *peak, 0)
                    .is_ok_and(|(variant, _)| cost(&variant, &Bill::new(&variant, &[])) >= limit)
        };
        self.floor + self.rungs[self.floor..].partition_point(is_saving)
    }

    /// The lowest rung below `end` that passes. It tries `first`, goes up in doubling strides, and then bisects.
    fn climb(
        &mut self,
        space: &mut Space,
        month: u32,
        (first, mut end): (usize, usize),
        proof: Proof,
        method: Method,
    ) -> Option<Plan> {
        let mut grown =
            |rung: usize, month: u32| space.grown(&self.rungs[rung].0, self.rungs[rung].1, month).ok();
        // With nothing known, and no rival to beat, the peak day says where to begin. A miss just below then ends it.
        let is_unknown = self.outlooks.is_empty() && first < end && !method.is_exhaustive;
        let reach = end.min(2 * first + 2);
        let guess = is_unknown
            .then(|| scout(reach, |rung| Some(grown(rung, month)?.0), method.on_finished))
            .flatten();
        let (mut next, mut stride, mut found) = (guess.unwrap_or(first), 0, None);
        while self.floor < end {
            let rung = next.clamp(self.floor, end - 1);
            let passing = grown(rung, month).and_then(|(variant, changes)| {
                let outlook = self.outlooks.entry(rung).or_default();
                let bill = outlook.bill(&variant, proof, |month| Some(grown(rung, month)?.0), method)?;
                Some(Plan { variant, bill, changes: Some(changes) })
            });
            match passing {
                Some(plan) => (end, found) = (rung, Some(plan)),
                None => self.floor = rung + 1,
            }
            next = match found {
                Some(_) if guess == Some(end) => end.saturating_sub(1),
                Some(_) => (self.floor + end) / 2,
                None => self.floor + stride,
            };
            stride = 2 * stride + 1;
        }
        found
    }
}
