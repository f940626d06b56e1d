//! The price of each month's cheapest cluster, against today's.

use std::io;
use std::path::Path;

use plotters::style::text_anchor::HPos;

use super::page::*;
use super::plot::{self, WHOLE_PAGE_HEIGHT};
use super::scale::Scale;
use crate::analysis::bill::{Bill, HOURS_IN_A_MONTH};
use crate::report::forecast::words::recommendation;
use crate::scenario::Variant;
use crate::study::Study;
use crate::study::forecast::Forecast;
use crate::study::search::Currency;

/// Fixed nodes, steady workers and scaled workers: as a price for a month, or else as vCPUs.
fn parts(variant: &Variant, bill: &Bill) -> [f64; 3] {
    match bill.price {
        Some(price) => [price.fixed, price.steady, price.scaled].map(|hourly| hourly * HOURS_IN_A_MONTH),
        None => [0.0, bill.vcpus(variant), 0.0],
    }
}

pub fn draw(forecast: &Forecast, study: &Study, path: &Path) -> io::Result<()> {
    let bars: Vec<_> = forecast
        .months
        .iter()
        .map(|month| month.cheapest().map(|plan| (plan, parts(&plan.variant, &plan.bill))))
        .collect();
    let today: Vec<f64> =
        forecast.months.iter().map(|month| parts(&forecast.today, &month.today_bill).iter().sum()).collect();
    let segments =
        [(GREY, "fixed nodes"), (NAVY, "workers that are always there"), (SKY, "workers that come and go")];
    let is_used = |part: &usize| bars.iter().flatten().any(|(_, parts)| parts[*part] > 1e-6);
    let mut legend: Vec<Key> =
        (0..3).filter(is_used).map(|part| (Mark::Block, segments[part].0, segments[part].1.into())).collect();
    for (passes, mark, colour, name) in [
        (true, Mark::Dot, TEAL, "today's cluster, meeting the targets"),
        (false, Mark::Ring, VERMILION, "today's cluster, missing one"),
    ] {
        legend.extend(
            forecast
                .months
                .iter()
                .any(|month| month.today_passes == passes)
                .then(|| (mark, colour, name.into())),
        );
    }
    let subtitle = format!("{} Each bar has its fewest and its most workers.", recommendation(forecast));
    let heading = Heading {
        title: "The cheapest cluster that meets the targets, month by month".into(),
        subtitle,
        legend,
    };
    let highest = bars
        .iter()
        .flatten()
        .map(|(_, parts)| parts.iter().sum())
        .chain(today.iter().copied())
        .fold(0.0, f64::max);
    let months = Scale::of_bars((0..bars.len()).map(|month| month.to_string()));
    let quantity = if forecast.currency == Currency::Vcpus {
        "vCPUs".into()
    } else {
        plot::monthly_price(&forecast.today)
    };
    let from = forecast.today.clock.month(0).unwrap_or("now".into());
    heading.publish(study, path, WHOLE_PAGE_HEIGHT, |page, top| {
        let prices = Scale::linear(1.05 * highest, 8);
        let [x, y] =
            plot::whole_page(page, top, (&months, &format!("Months from {from}")), (&prices, &quantity))?;
        let half = ((x.pixel(0.5) - x.pixel(0.0)) * 9 / 10).clamp(1, 2 * LINE);
        for (month, (plan, parts)) in
            bars.iter().enumerate().filter_map(|(month, bar)| Some((month, bar.as_ref()?)))
        {
            let (middle, mut height) = (x.pixel(month as f64), 0.0);
            for (part, (colour, _)) in parts.iter().zip(segments).filter(|(part, _)| **part > 1e-6) {
                page.block(
                    (middle - half, y.pixel(height + part)),
                    (middle + half, y.pixel(height)),
                    colour,
                )?;
                height += part;
            }
            let (fewest, most) = plan.variant.worker_range();
            let sizes = if fewest == most { most.to_string() } else { format!("{fewest}-{most}") };
            // It steps over today's mark.
            let (own, other) = (y.pixel(height) - LINE / 2, y.pixel(today[month]));
            if Font::BODY.width(&sizes) <= 2 * half + 6 {
                page.text(
                    &sizes,
                    Font::BODY,
                    (middle, if own.abs_diff(other) < 22 { other - 24 } else { own }),
                    HPos::Center,
                )?;
            }
        }
        let points: Vec<Point> =
            today.iter().enumerate().map(|(month, price)| (x.pixel(month as f64), y.pixel(*price))).collect();
        page.line(&points, INK, 2)?;
        points.iter().zip(&forecast.months).try_for_each(|(point, month)| match month.today_passes {
            true => page.mark(Mark::Dot, TEAL, *point),
            false => page.mark(Mark::Ring, VERMILION, *point),
        })
    })
}
