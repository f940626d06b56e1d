//! Printed rows that are known to be wrong: Hive's guesses for dates, and sizes that the user has stated.
//!
//! The planner still decides from what was printed. These rows are what `true_sizes` starts from.

use std::collections::BTreeMap;

use super::catalog::SizedScan;
use super::dag::OperatorId;
use super::flow::Flow;
use super::graph::{Graph, JoinType, Kind, Operator, bounded, ratio};
use super::true_sizes::Correction;

/// The days that a table covers if nobody has said: five years. Assumed.
pub const USUAL_DAYS: f64 = 1826.0;
/// A table of this many rows that is filtered by date, or that prunes another, has a row for each day. Assumed.
pub const CALENDAR_ROWS: std::ops::RangeInclusive<f64> = 365.0..=100_000.0;
/// What Hive keeps for an equality, a bound and a range that it cannot evaluate (`StatsRulesProcFactory`).
const BLIND_SHARES: [f64; 3] = [1.0 / 2.0, 1.0 / 3.0, 1.0 / 9.0];

/// What a user knows of a query, and its plan cannot say.
#[derive(Clone, Debug, Default)]
pub struct Stated {
    /// By table or alias, the share of the rows that passes its filter.
    pub keep: BTreeMap<String, f64>,
    /// By vertex, the groups that it merges.
    pub groups: BTreeMap<String, f64>,
}

pub struct Restated {
    pub graph: Graph,
    pub flow: Flow,
    /// For each operator.
    pub corrections: Vec<Option<Correction>>,
    /// The tables for which `USUAL_DAYS` was used.
    pub guessed_tables: Vec<String>,
}

struct Restater<'a> {
    printed: &'a Graph,
    scans: &'a [Option<SizedScan>],
    stated: &'a Stated,
    /// Whether an operator's rows are a calendar's, and have been restated.
    counts_days: Vec<bool>,
    done: Restated,
}

pub fn restate(graph: &Graph, flow: &Flow, scans: &[Option<SizedScan>], stated: &Stated) -> Restated {
    let count = graph.operators.len();
    let done = Restated {
        graph: graph.clone(),
        flow: flow.clone(),
        corrections: vec![None; count],
        guessed_tables: Vec::new(),
    };
    let mut restater = Restater { printed: graph, scans, stated, counts_days: vec![false; count], done };
    for (id, operator) in graph.operators.iter().enumerate().filter(|(_, operator)| operator.actual.is_none())
    {
        let rows = bounded(restater.rows(id, operator));
        let restated = &mut restater.done.graph.operators[id];
        (restated.rows, restated.bytes) = (rows, operator.bytes_of(rows));
    }
    restater.done.flow.share_again(&restater.done.graph);
    restater.thin_calendars();
    restater.done
}

impl Restater<'_> {
    fn restated(&self, id: OperatorId) -> f64 {
        self.done.graph.operators[id].rows
    }

    fn change(&self, id: OperatorId) -> f64 {
        ratio(self.restated(id), self.printed.operators[id].rows)
    }

    fn is_calendar(&self, id: OperatorId) -> bool {
        let scan = self.done.flow.driving_scan(self.printed, id);
        self.scans[scan].as_ref().is_some_and(|scan| scan.days.is_none())
            && CALENDAR_ROWS.contains(&self.printed.operators[scan].rows)
    }

    /// The share of the table behind `id` that lies in so many days.
    fn share_of_days(&mut self, id: OperatorId, days: f64) -> (f64, Correction) {
        let scan = self.scans[self.done.flow.driving_scan(self.printed, id)].as_ref();
        let span = scan.and_then(|scan| scan.days);
        self.done.guessed_tables.extend(scan.filter(|_| span.is_none()).map(|scan| scan.files.table.clone()));
        let of = span.unwrap_or(USUAL_DAYS);
        ((days / of).min(1.0), Correction::ShareOfDays { days, of, is_assumed: span.is_none() })
    }

    fn rows(&mut self, id: OperatorId, operator: &Operator) -> f64 {
        let Some(driver) = self.done.flow.driving_input(self.printed, id) else { return operator.rows };
        self.counts_days[id] = self.counts_days[driver];
        if let Some(groups) = self.stated_groups(id) {
            return groups;
        }
        let followed = operator.rows * self.change(driver);
        match &operator.kind {
            Kind::Filter { days, .. } => self.filtered(id, driver, *days).unwrap_or(followed),
            Kind::Join(join) if join.key.is_some() => {
                let is_inner = join.conditions.iter().all(|condition| condition.kind == JoinType::Inner);
                self.joined(id, driver, is_inner, join.has(JoinType::Semi))
            }
            Kind::Union => {
                let total =
                    |rows: &dyn Fn(OperatorId) -> f64| operator.inputs.iter().map(|&id| rows(id)).sum();
                operator.rows
                    * ratio(total(&|id| self.restated(id)), total(&|id| self.printed.operators[id].rows))
            }
            Kind::Aggregate { .. } | Kind::Limit(_) if self.change(driver) < 1.0 => {
                operator.rows.min(followed.max(self.restated(driver)).max(1.0))
            }
            _ => followed,
        }
    }

    /// A plan prints no distinct counts, so the keys of a grouping bound it only where Hive or the user knows them.
    fn stated_groups(&mut self, id: OperatorId) -> Option<f64> {
        let (vertex, all) = (self.printed.grouping_vertex(id)?, &mut self.done.flow.groups);
        let Some(&count) = self.stated.groups.get(vertex) else {
            let is_guess = all[id].as_ref().is_some_and(|groups| !groups.limited_by.is_empty());
            self.done.corrections[id] = is_guess.then_some(Correction::GuessedGroups);
            return None;
        };
        for groups in all.iter_mut().flatten().filter(|groups| groups.merger == id) {
            groups.counted = Some((count, Vec::new()));
        }
        self.done.corrections[id] = Some(Correction::StatedGroups);
        Some(count)
    }

    /// None if nothing better than the printed share is known.
    fn filtered(&mut self, id: OperatorId, input: OperatorId, days: Option<f64>) -> Option<f64> {
        let (scan, sized) = self.printed.operators[input].scan().zip(self.scans[input].as_ref())?;
        let (printed, entering) = (self.printed.operators[id].rows, self.restated(input));
        let is_blind = BLIND_SHARES.iter().any(|share| (ratio(printed, entering) / share - 1.0).abs() < 0.01);
        let keep = &self.stated.keep;
        let (rows, correction) = match keep.get(&scan.alias).or(keep.get(&sized.files.table)) {
            Some(&share) => (entering * share, Correction::Stated { share }),
            None if self.is_calendar(input) => {
                let days = days.filter(|days| *days < printed)?;
                self.counts_days[id] = true;
                (days, Correction::Days(days))
            }
            None => {
                let (share, correction) = self.share_of_days(input, days.filter(|_| is_blind)?);
                (entering * share, correction)
            }
        };
        self.done.corrections[id] = Some(correction);
        Some(rows)
    }

    fn joined(&mut self, id: OperatorId, driver: OperatorId, is_inner: bool, is_semi: bool) -> f64 {
        let operator = &self.printed.operators[id];
        let mut rows = operator.rows * self.change(driver);
        for &other in operator.inputs.iter().filter(|&&other| other != driver) {
            // A plan does not tell a semi join from an anti join, but days are seldom what is left out.
            if !(is_inner || (is_semi && self.counts_days[other])) {
                continue;
            } else if self.counts_days[other] && !self.is_calendar(driver) {
                let (share, correction) = self.share_of_days(driver, self.restated(other));
                self.done.corrections[id] = Some(correction);
                rows = self.restated(driver) * share;
            } else {
                self.counts_days[id] |= self.counts_days[other];
                rows *= self.change(other);
            }
        }
        rows
    }

    /// A calendar spans far more days than the table that it prunes. So where it is thinned by a bloom filter of its
    /// own rows, the share that matters is that of the pruned table's days.
    fn thin_calendars(&mut self) {
        for index in 0..self.done.flow.reductions.len() {
            let reductions = &self.done.flow.reductions;
            let (source, scan) = (reductions[index].source, reductions[index].scan);
            let table = |id: OperatorId| {
                Some(&self.scans[self.done.flow.driving_scan(self.printed, id)].as_ref()?.files.table)
            };
            let pruned = reductions.iter().find(|event| reductions[index].thins.contains(&event.sender));
            if let Some(pruned) = pruned.map(|event| event.scan)
                && table(source) == table(scan)
                && self.is_calendar(scan)
            {
                self.done.flow.reductions[index].share =
                    self.share_of_days(pruned, self.restated(source).max(1.0)).0;
            }
        }
    }
}
