//! Reading Hive's EXPLAIN output. Each layout is read into the same nodes, which are then lowered to operators.

mod classic;
mod columns;
mod dates;
mod json;
mod limits;
mod lines;
mod lower;
mod merged;
mod node;
mod operations;
mod pairing;
mod scans;
mod sinks;
mod stage;
mod statements;
mod unions;
mod user_level;
mod wiring;

use super::dag::ServerScan;
use super::graph::{Fetched, Graph};
use crate::error::{Origin, Problem, Result, Warnings};
use lines::Line;
use stage::Stage;
use statements::Layout;

/// Every plan in a file; at least one.
pub fn read(text: &str, file: &Origin, warnings: &mut Warnings) -> Result<Vec<Graph>> {
    let lines = lines::clean(text);
    let statements = statements::split(&lines);
    limits::PLANS.check(statements.len()).map_err(|problem| problem.at(file))?;
    let mut graphs = Vec::new();
    for (layout, lines) in statements {
        let start = file.at_line(lines[0].number);
        match layout {
            Layout::Classic => graphs.push(graph(classic::stages(lines), lines, layout, &start, warnings)?),
            Layout::UserLevel => {
                user_level::check_vertices_are_printed(lines, file)?;
                graphs.push(graph(user_level::stages(lines), lines, layout, &start, warnings)?);
            }
            Layout::Json => {
                for lines in json::to_classic(lines).map_err(|problem| problem.at(&start))? {
                    graphs.push(graph(classic::stages(&lines), &lines, layout, &start, warnings)?);
                }
            }
        }
    }
    if graphs.is_empty() {
        let cause = if lines.is_empty() { "is empty" } else { "is not the output of Hive's EXPLAIN" };
        return Err(Problem::new(cause)
            .help("save all that `EXPLAIN <query>` prints; it has a line `STAGE PLANS:` or `Stage-0`")
            .at(file));
    }
    Ok(graphs)
}

fn graph(
    stages: Vec<Stage>,
    lines: &[Line],
    layout: Layout,
    start: &Origin,
    warnings: &mut Warnings,
) -> Result<Graph> {
    // CREATE TABLE IF NOT EXISTS lists no stage when the table does.
    let is_whole = layout == Layout::Json || lines.get(1).is_some_and(|line| line.text == "STAGE PLANS:");
    let does_nothing = stages.is_empty() && is_whole;
    let stages = if does_nothing { stages } else { stage::in_running_order(stages, start)? };
    let mut graph = Graph { file: Some(start.clone()), ..Graph::default() };
    let mut operators = 0;
    for stage in &stages {
        let here = start.at_line(stage.line);
        if stage.opens_with("Map Reduce") || stage.opens_with("Spark") {
            return Err(Problem::new("the plan is not for Tez")
                .help("run `set hive.execution.engine=tez;` before EXPLAIN")
                .at(&here));
        } else if stage.has_line("File Merge") {
            warnings.add(Problem::new("merging small output files is not simulated").at(start));
            continue;
        }
        let mut nodes = match layout {
            Layout::UserLevel => user_level::read(stage.lines, lines, start)?,
            Layout::Classic | Layout::Json => classic::read(stage.lines, start, warnings)?,
        };
        operators += nodes.len();
        limits::OPERATORS.check(operators).map_err(|problem| problem.at(&here))?;
        merged::assign_edges_by_size(&mut nodes);
        lower::add_stage(&mut graph, &nodes, start, warnings)?;
    }
    lower::check_ends(&graph, start, stages.iter().any(|stage| stage.opens_with("Stats")))?;
    graph.fetched = fetched(&stages, graph.operators.is_empty());
    if graph.operators.is_empty() {
        // Hive prints nothing for some DDL, so a bare stage shows a cut only if it is the last, or is merely listed.
        let is_cut = |stage: &&Stage| {
            stage.lines.is_empty()
                && (stage.line == lines[0].number || stages.iter().all(|other| other.line <= stage.line))
        };
        if let Some(bare) = stages.iter().find(is_cut).filter(|_| stages.len() > 1) {
            return Err(
                cut_short(format!("nothing is printed for {}", bare.name)).at(&start.at_line(bare.line))
            );
        }
        let cause = "the plan has no Tez stage: HiveServer2 answers it alone, so no daemon or cache can speed it \
                     up, and its reading is timed as part of its fetch";
        let help = "to run a select on LLAP, `set hive.fetch.task.conversion=none;`";
        warnings.add(Problem::new(cause).help(help).at(start));
    }
    Ok(graph)
}

fn fetched(stages: &[Stage], by_server: bool) -> Fetched {
    let Some(fetch) = stages.iter().find(|stage| stage.opens_with("Fetch Operator")) else {
        // A statement that writes a table moves its files, and has nothing to fetch.
        let moves = stages.iter().any(|stage| stage.opens_with("Move Operator"));
        return if moves { Fetched::AtMost(0.0) } else { Fetched::All };
    };
    let limit = |line: &Line| line.text.strip_prefix("limit:")?.trim().parse::<u64>().ok();
    let limit = fetch.lines.iter().find_map(limit).map(|rows| rows as f64);
    if !by_server {
        return limit.map_or(Fetched::All, Fetched::AtMost);
    }
    let before_limit = fetch.lines.iter().take_while(|line| line.text.trim() != "Limit");
    let sizes: Vec<_> = before_limit.filter_map(|line| classic::statistics(&line.text)).collect();
    let (table, kept) = (sizes.first().copied().unwrap_or_default(), sizes.last().and_then(|size| size.rows));
    let rows = kept.into_iter().chain(limit).reduce(f64::min).unwrap_or(0.0);
    // It stops reading once it has the limit's rows.
    let share = kept.filter(|kept| *kept > rows).map_or(1.0, |kept| rows / kept);
    let read = |size: Option<f64>| share * size.unwrap_or(0.0);
    Fetched::ByServer { rows, scan: ServerScan { rows: read(table.rows), bytes: read(table.bytes) } }
}

fn cut_short(cause: String) -> Problem {
    Problem::new(cause)
        .help("the plan seems cut short or edited; save all of it, with beeline's --truncateTable off")
}
