//! What `llapsim forecast` prints and writes.

pub(super) mod words;

use std::io;
use std::path::Path;

use super::caveat::caveat_for;
use super::cell::{number, text as cell};
use super::output::{Destination, Outputs};
use super::terminal::{borderless, notes, wrapped};
use super::words::printable;
use super::{charts, money, review, write_page_alone};
use crate::error::{Result, Warnings};
use crate::study::Study;
use crate::study::forecast::Forecast;

const TABLE: &str = "forecast.csv";

/// Checks the place without changing it, so that no simulation is wasted on a bad one.
pub fn prepare(outputs: &mut Outputs, path: &Path) -> Result<Destination> {
    outputs.folder(
        path,
        vec![TABLE.into(), charts::FORECAST.into(), charts::svg_name(charts::FORECAST), review::FILE.into()],
    )
}

/// `study` is that of the forecast's `review`.
pub fn write(forecast: &Forecast, study: &Study, folder: Destination, warnings: &mut Warnings) -> Result<()> {
    folder.publish(warnings, |stage| {
        table(forecast, &stage.join(TABLE))?;
        charts::forecast::draw(forecast, study, &stage.join(charts::FORECAST))?;
        write_page_alone(study, review::Subject::Forecast(forecast), charts::FORECAST, stage)
    })
}

fn table(forecast: &Forecast, path: &Path) -> io::Result<()> {
    let mut file = csv::Writer::from_path(path)?;
    file.write_record([
        "month",
        "meets_targets",
        "workers_needed",
        "price_per_month",
        "today_price_per_month",
        "fewest_workers",
        "mean_workers",
        "machine",
        "changes",
    ])?;
    for (index, month) in forecast.months.iter().enumerate() {
        let plan = month.cheapest();
        let range = plan.map(|plan| plan.variant.worker_range());
        file.write_record([
            index.to_string(),
            month.today_passes.to_string(),
            number(range.map(|(_, most)| most.into())),
            number(plan.and_then(|plan| Some(plan.bill.price?.per_month()))),
            number(month.today_bill.price.map(|price| price.per_month())),
            number(range.map(|(fewest, _)| fewest.into())),
            number(plan.map(|plan| plan.bill.mean_workers)),
            cell(&plan.map(|plan| plan.variant.cluster.site.worker.label()).unwrap_or_default()),
            cell(
                &plan
                    .and_then(|plan| plan.changes.as_ref())
                    .map(|changes| changes.join(" "))
                    .unwrap_or_default(),
            ),
        ])?;
    }
    file.flush()
}

pub fn text(forecast: &Forecast, folder: &Path) -> String {
    let header = words::PHASE_COLUMNS.map(str::to_lowercase).into();
    let remarks = [
        ("today", Some(words::today(forecast))),
        ("price", words::price(forecast)),
        ("one machine", words::machines(forecast)),
        ("joins", Some(words::joins(forecast))),
        ("prices", money::basis(&forecast.review.variants)),
    ];
    let sections = [
        wrapped(&format!("{}: {}", forecast.review.name, words::recommendation(forecast))),
        borderless([header].into_iter().chain(words::phases(forecast).into_iter().map(Vec::from)), 1)
            .trim_fmt(),
        notes(remarks.into_iter().filter_map(|(topic, text)| Some([topic.into(), text?])).collect()),
        format!(
            "{}\nreport.html, forecast.csv and its chart are in {}",
            wrapped(&caveat_for(&forecast.review.variants)),
            printable(&folder.to_string_lossy())
        ),
    ];
    sections.join("\n\n") + "\n"
}
