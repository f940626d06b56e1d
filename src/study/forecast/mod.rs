//! Month by month: whether today's cluster meets its targets, and the cheapest one that does.

mod joins;
mod ladder;
mod outlook;

use std::rc::Rc;

use super::search::{Assessment, Currency, check_targets, cost};
use crate::analysis::bill::Bill;
use crate::error::{Problem, Result};
use crate::machine::Machine;
use crate::scenario::search::Space;
use crate::scenario::{Scenario, Variant};
pub use joins::Outgrown;
use ladder::Ladders;
pub use outlook::{Method, Outlook, Proof};

/// A cluster that meets the targets in one month.
pub struct Plan {
    pub variant: Variant,
    pub bill: Bill,
    /// What it changes in the scenario, as `KEY=VALUE`. None if it is today's cluster.
    pub changes: Option<Vec<String>>,
}

#[derive(PartialEq)]
enum Contender {
    /// Today's cluster as it is.
    Today,
    On(Machine),
}

impl Plan {
    fn contender(&self) -> Contender {
        self.changes
            .as_ref()
            .map_or(Contender::Today, |_| Contender::On(self.variant.cluster.site.worker.clone()))
    }

    pub fn cost(&self) -> f64 {
        cost(&self.variant, &self.bill)
    }
}

pub struct Month {
    pub today_passes: bool,
    /// If its size follows the load and it misses, that of the last month that was simulated to its end.
    pub today_bill: Bill,
    /// The cheapest on each of the forecast's machines.
    pub plans: Vec<Option<Rc<Plan>>>,
}

impl Month {
    pub fn cheapest(&self) -> Option<&Plan> {
        self.plans.iter().flatten().map(Rc::as_ref).min_by(|a, b| a.cost().total_cmp(&b.cost()))
    }
}

pub struct Forecast {
    pub currency: Currency,
    /// In month 0.
    pub today: Variant,
    pub machines: Vec<Machine>,
    pub months: Vec<Month>,
    /// Today's cluster in the first month in which it misses a target.
    pub first_miss: Option<(Variant, Assessment)>,
    pub outgrown: Option<Outgrown>,
    /// Today's cluster, the cheapest, and the cheapest on another machine, in the last month that has a plan.
    pub review: Scenario,
}

impl Forecast {
    /// Simulates on the current thread pool.
    pub fn run(space: &mut Space, method: Method) -> Result<Self> {
        let today = space.today(Some(0))?;
        check(&today, space)?;
        let grown: Vec<Variant> =
            (0..=method.last_month).map(|month| space.today(Some(month))).collect::<Result<_>>()?;
        let mut ladders = Ladders::new(space, &today)?;
        let (mut months, mut first_miss, mut outlook) = (Vec::<Month>::new(), None, Outlook::default());
        for variant in &grown {
            // Only the month's cheapest must pass a whole run of that month. It is most likely where the last one was.
            let mut leaders = Vec::from_iter(months.last().and_then(Month::cheapest).map(Plan::contender));
            let month = loop {
                let proof = |one| if leaders.contains(&one) { Proof::WholeRun } else { Proof::Sample };
                let in_month = |month| grown.get(month as usize).cloned();
                let bill = outlook.bill(variant, proof(Contender::Today), in_month, method);
                let as_it_is =
                    bill.map(|bill| Rc::new(Plan { variant: variant.clone(), bill, changes: None }));
                // The first month tries many sizes that it does not keep, so it is not worth looking ahead for them.
                let proof_on = |machine: &Machine| match months.is_empty() {
                    true => Proof::WholeRun,
                    false => proof(Contender::On(machine.clone())),
                };
                let month = Month {
                    plans: ladders.cheapest(space, variant.growth, as_it_is.as_ref(), proof_on, method),
                    today_passes: bill.is_some(),
                    today_bill: bill.unwrap_or_else(|| {
                        let assess = || (variant.clone(), outlook.assessment(variant, method));
                        first_miss.get_or_insert_with(assess).1.summary.bill
                    }),
                };
                match month.cheapest().map(Plan::contender) {
                    Some(leader) if !leaders.contains(&leader) => leaders.push(leader),
                    _ => break month,
                }
            };
            months.push(month);
        }
        let shown = months.iter().rposition(|month| month.cheapest().is_some()).unwrap_or(0);
        let review = Scenario {
            variants: reviewed(&grown[shown], &months[shown]),
            ..space.scenario(&vec![0; space.axes.len()])?
        };
        let (currency, outgrown) = (Currency::of(&today), joins::first_outgrown(&grown));
        Ok(Self { currency, today, machines: ladders.machines(), months, first_miss, outgrown, review })
    }

    /// The sum of the months' costs for an hour, on one of `machines` or else on each month's cheapest. None if a
    /// month has no plan.
    pub fn total(&self, machine: Option<usize>) -> Option<f64> {
        let cost = |month: &Month| {
            machine.map_or(month.cheapest(), |machine| month.plans[machine].as_deref()).map(Plan::cost)
        };
        self.months.iter().map(cost).sum()
    }
}

fn check(today: &Variant, space: &Space) -> Result<()> {
    check_targets(today, space)?;
    if today.growth.is_none() {
        return Err(Problem::new("nothing grows, so every month is like the first")
            .at(&space.origin)
            .help("add `growth: {data: 4%, load: 2%}` at the top level"));
    }
    today.named("today").check_start().map_err(|problem| problem.at(&space.origin))
}

fn reviewed(today: &Variant, month: &Month) -> Vec<Variant> {
    let mut plans: Vec<&Rc<Plan>> = month.plans.iter().flatten().collect();
    plans.sort_by(|a, b| a.cost().total_cmp(&b.cost()));
    let names = ["recommended", "runner-up"];
    [today.named("today")]
        .into_iter()
        .chain(plans.iter().zip(names).map(|(plan, name)| plan.variant.named(name)))
        .collect()
}
