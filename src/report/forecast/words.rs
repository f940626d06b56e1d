//! A forecast in sentences, for the terminal and the page.

use crate::analysis::bill::HOURS_IN_A_MONTH;
use crate::report::targets::plain_shortfall;
use crate::report::words::{counted, printable};
use crate::report::{advice, money};
use crate::study::forecast::{Forecast, Month, Outgrown, Plan};
use crate::study::search::{Currency, cost};

pub const PHASE_COLUMNS: [&str; 4] = ["Months", "Cheapest cluster", "Price", "Today's cluster"];

fn last_month(forecast: &Forecast) -> u32 {
    forecast.months.len() as u32 - 1
}

pub fn recommendation(forecast: &Forecast) -> String {
    let planned = forecast.months.iter().take_while(|month| month.cheapest().is_some()).count() as u32;
    let Some(first) = forecast.months[0].cheapest() else {
        return "No cluster that was tried meets the targets now.".into();
    };
    let cluster = |plan: &Plan| money::cluster(&plan.variant);
    let now = format!("{} {}", if first.changes.is_some() { "Run" } else { "Keep" }, cluster(first));
    let last = forecast.months[planned as usize - 1].cheapest().unwrap_or(first);
    let until = money::month(&forecast.today, planned - 1);
    let later = match cluster(last) == cluster(first) {
        true => format!(" until {until}."),
        false => format!(
            " now, and {} of {} by {until}.",
            money::workers(&last.variant),
            last.variant.cluster.site.worker.label()
        ),
    };
    now + &later
        + if planned > last_month(forecast) {
            ""
        } else {
            " After that, no cluster that was tried meets the targets."
        }
}

/// A row for each run of months that are alike.
pub fn phases(forecast: &Forecast) -> Vec<[String; 4]> {
    let row = |(number, month): (usize, &Month)| {
        let plan = month.cheapest();
        let cells = [
            plan.map_or("none that was tried".into(), |plan| money::cluster(&plan.variant)),
            plan.map_or("-".into(), |plan| money::monthly(&plan.variant, &plan.bill)),
            if month.today_passes { "meets the targets" } else { "misses" }.into(),
        ];
        (number, cells, plan.map(|plan| plan.changes.clone()))
    };
    let rows: Vec<_> = forecast.months.iter().enumerate().map(row).collect();
    let phase = |alike: &[(usize, [String; 3], _)]| {
        let ((first, cells, _), last) = (&alike[0], alike[alike.len() - 1].0);
        let [cluster, price, today] = cells.clone();
        [if *first == last { first.to_string() } else { format!("{first} to {last}") }, cluster, price, today]
    };
    rows.chunk_by(|a, b| (&a.1, &a.2) == (&b.1, &b.2)).map(phase).collect()
}

pub fn today(forecast: &Forecast) -> String {
    let own = format!("Today's cluster, {},", money::cluster(&forecast.today));
    let Some((variant, miss)) = &forecast.first_miss else {
        return format!(
            "{own} meets the targets until at least {}.",
            money::month(&forecast.today, last_month(forecast))
        );
    };
    let when = match variant.growth.month {
        0 => "misses a target already".into(),
        month => format!("first misses a target in {}", money::month(variant, month)),
    };
    let why = miss.bottleneck().map(|found| format!(" {}.", advice::meaning(found.kind))).unwrap_or_default();
    format!("{own} {when}: {}.{why}", plain_shortfall(variant, miss))
}

fn total(forecast: &Forecast, hourly: f64) -> String {
    match forecast.currency {
        Currency::PricePerHour => money::amount(&forecast.today, hourly * HOURS_IN_A_MONTH),
        Currency::Vcpus => format!("{hourly:.0} vCPU-months"),
    }
}

pub fn price(forecast: &Forecast) -> Option<String> {
    let (first, today) = (&forecast.months[0], &forecast.today);
    let now = first.cheapest().map(|plan| {
        let against = money::against(plan.cost(), cost(today, &first.today_bill));
        format!(
            "{} now, {against} today's {}.",
            money::monthly(&plan.variant, &plan.bill),
            money::monthly(today, &first.today_bill)
        )
    });
    let kept: f64 = forecast.months.iter().map(|month| cost(today, &month.today_bill)).sum();
    let whole = forecast.total(None).map(|sum| {
        let months = counted(forecast.months.len(), "month");
        format!(
            " Over the {months} from 0 to {} it is {}, against {} for leaving the cluster as it is.",
            last_month(forecast),
            total(forecast, sum),
            total(forecast, kept)
        )
    });
    Some(now? + &whole.unwrap_or_default())
}

/// What it costs to stay on each machine throughout, if there is a choice.
pub fn machines(forecast: &Forecast) -> Option<String> {
    let mut totals: Vec<_> = (0..forecast.machines.len())
        .map(|place| (forecast.total(Some(place)), &forecast.machines[place]))
        .collect();
    totals.sort_by(|a, b| a.0.unwrap_or(f64::INFINITY).total_cmp(&b.0.unwrap_or(f64::INFINITY)));
    let each = totals.iter().map(|(sum, machine)| match sum {
        Some(sum) => format!("{} on {}", total(forecast, *sum), machine.label()),
        None => format!("no plan for every month on {}", machine.label()),
    });
    (totals.len() > 1).then(|| format!("On one machine throughout: {}.", each.collect::<Vec<_>>().join("; ")))
}

pub fn joins(forecast: &Forecast) -> String {
    let Some(Outgrown { month, query, join, fails }) = &forecast.outgrown else {
        return format!("No map join stops fitting on today's cluster by month {}.", last_month(forecast));
    };
    let outcome = match fails {
        true => format!("runs out of memory at {}, unless its table is analysed again", join.actual.human()),
        false => format!(
            "becomes a {}, at an estimated {}",
            join.algorithm.name().replace('_', " "),
            join.estimated.human()
        ),
    };
    let (when, join, query) =
        (money::month(&forecast.today, *month), printable(&join.label), printable(query));
    format!("The first to stop fitting on today's cluster is \"{join}\" in {query}. In {when} it {outcome}.")
}
