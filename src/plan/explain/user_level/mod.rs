//! The user-level layout (`jsonexplain.Op` and `Vertex`): one tree, with the result on top and inputs below.

mod attributes;
mod links;

use std::collections::{BTreeMap, BTreeSet};

use super::lines::{Line, between, dependencies, stage_name, vertex_name};
use super::node::{Node, SINK, Statistics, edge_kind, integer};
use super::stage::Stage;
use super::{cut_short, limits};
use crate::error::{Origin, Problem, Result};
use crate::plan::dag::EdgeKind;
use attributes::attributes;

pub const REFERENCE: &str = "Please refer to the previous ";

/// What the deeper lines after a line belong to.
#[derive(Clone, Copy)]
enum Scope {
    Operator(usize),
    Visit(usize),
}

/// A vertex where the tree enters it. A vertex is entered once for each edge out of it.
struct Visit<'a> {
    vertex: &'a str,
    vectorized: bool,
    /// The last operators printed under it; for a union, its members.
    ends: Vec<Source<'a>>,
    line: u64,
}

/// A vertex and an operator's ID, which in Hive 2 the members of a union share.
type Id<'a> = (&'a str, &'a str);

#[derive(Clone, Copy)]
enum Source<'a> {
    /// By ID, and the line that names it.
    Operator(Id<'a>, u64),
    Visit(usize, Option<EdgeKind>),
}

#[derive(Default)]
struct Reader<'a> {
    nodes: Vec<Node>,
    sources: Vec<Vec<Source<'a>>>,
    by_id: BTreeMap<Id<'a>, usize>,
    visits: Vec<Visit<'a>>,
    /// With twice their column, so that an arrow can sit between an operator and its attributes.
    scopes: Vec<(usize, Scope)>,
    /// The operator whose attributes may come next.
    undescribed: Option<usize>,
    /// How many edges have left each union so far.
    union_uses: BTreeMap<&'a str, usize>,
    memberships: usize,
}

/// A stage prints its own operators, and then, deeper, the stages that it waits for.
pub fn stages(lines: &[Line]) -> Vec<Stage<'_>> {
    let is_reference = |line: &Line| line.text.starts_with(REFERENCE);
    let name = |line: &'_ Line| stage_name(line.text.trim_start_matches(REFERENCE)).is_some();
    let (mut stages, mut open) = (Vec::<Stage>::new(), Vec::<(usize, usize)>::new());
    for chunk in lines.chunk_by(|_, next| !name(next)) {
        let Some(name) = stage_name(chunk[0].text.trim_start_matches(REFERENCE)) else { continue };
        let indent = chunk[0].indent.saturating_sub(is_reference(&chunk[0]).into());
        while open.pop_if(|(outer, _)| *outer >= indent).is_some() {}
        if let Some(&(_, waiting)) = open.last() {
            stages[waiting].after.push(name);
        }
        if !is_reference(&chunk[0]) {
            open.push((indent, stages.len()));
            stages.push(Stage { name, line: chunk[0].number, lines: &chunk[1..], after: Vec::new() });
        }
    }
    stages
}

pub fn check_vertices_are_printed(lines: &[Line], file: &Origin) -> Result<()> {
    let tree = lines.iter().filter(|line| dependencies(&line.text).is_none());
    let printed: BTreeSet<&str> =
        tree.filter_map(|line| Some(vertex_name(line.text.trim_start_matches("<-"))?.0)).collect();
    for line in lines.iter().take_while(|line| stage_name(&line.text).is_none()) {
        let Some((vertex, sources)) = dependencies(&line.text) else { continue };
        let mut names = sources.iter().map(|&(name, _)| name).chain([vertex]);
        if let Some(name) = names.find(|name| !printed.contains(name)) {
            let cause = format!("{name} has an edge but no operators");
            return Err(cut_short(cause).at(&file.at_line(line.number)));
        }
    }
    Ok(())
}

/// The operators of one stage; none unless it is Tez's.
pub fn read(lines: &[Line], plan: &[Line], file: &Origin) -> Result<Vec<Node>> {
    let mut reader = Reader::default();
    // Log lines may fall in the middle of a plan, at the margin.
    for line in lines.iter().filter(|line| line.indent > 0) {
        reader.line(line).map_err(|problem| problem.at(&file.at_line(line.number)))?;
    }
    match reader.visits.first() {
        Some(visit) if reader.nodes.is_empty() => {
            Err(cut_short(format!("{} has no operators", visit.vertex)).at(&file.at_line(visit.line)))
        }
        _ => reader.link(plan, file),
    }
}

impl<'a> Reader<'a> {
    fn line(&mut self, line: &'a Line) -> Result<()> {
        let (text, is_arrow) =
            line.text.strip_prefix("<-").map_or((&*line.text, false), |rest| (rest.trim_start(), true));
        let (text, is_reference) = text.strip_prefix(REFERENCE).map_or((text, false), |rest| (rest, true));
        // A query's summary, which may follow the plan, has lines of vertices and their figures.
        let vertex =
            vertex_name(text).filter(|(_, rest)| !rest.contains(|letter: char| letter.is_ascii_digit()));
        // An arrow starts in the column of what it feeds, and a top vertex in that of its own operators.
        let depth = 2 * line.indent + 2 + usize::from(is_arrow) - usize::from(vertex.is_some() && !is_arrow);
        while self.scopes.pop_if(|(open, _)| *open >= depth).is_some() {}
        let parent = self.scopes.last().map(|&(_, scope)| scope);
        let undescribed = self.undescribed.take();
        if let Some((vertex, rest)) = vertex {
            let edge =
                between(rest, "[", "]").filter(|&edge| edge != "CONTAINS").map(edge_kind).transpose()?;
            limits::EDGES.check(self.visits.len())?;
            self.visits.push(Visit {
                vertex,
                vectorized: rest.contains("vectorized"),
                ends: Vec::new(),
                line: line.number,
            });
            self.attach(parent, Source::Visit(self.visits.len() - 1, edge));
            self.scopes.push((depth, Scope::Visit(self.visits.len() - 1)));
        } else if let Some((name, id, rest)) = operator(text).filter(|_| parent.is_some()) {
            // A reference to a join's own input has no arrow, and so looks like part of the vertex before it.
            if is_reference
                && !self.by_id.contains_key(&(self.vertex(), id))
                && let Some(visit) =
                    self.scopes.iter().rposition(|(_, scope)| matches!(scope, Scope::Visit(_)))
            {
                self.scopes.truncate(visit);
            }
            let (parent, id) = (self.scopes.last().map(|&(_, scope)| scope), (self.vertex(), id));
            self.attach(parent, Source::Operator(id, line.number));
            if !is_reference {
                let index = self.add_operator(name, id, rest, line.number)?;
                self.scopes.push((if is_arrow { depth + 3 } else { depth }, Scope::Operator(index)));
                self.undescribed = Some(index);
            }
        } else if text.trim_start_matches(['|', ' ']).starts_with("Statistics:") {
            return Err(Problem::new("this is the layout of Hive 2.0 and earlier")
                .help("run `set hive.explain.user=false;` before EXPLAIN"));
        } else if let Some(index) = undescribed {
            attributes(&mut self.nodes[index], text);
        }
        Ok(())
    }

    fn attach(&mut self, parent: Option<Scope>, source: Source<'a>) {
        match parent {
            Some(Scope::Operator(index)) => self.sources[index].push(source),
            Some(Scope::Visit(index)) => self.visits[index].ends.push(source),
            None => {}
        }
    }

    fn visit(&self) -> Option<&Visit<'a>> {
        self.scopes.iter().rev().find_map(|(_, scope)| match scope {
            Scope::Visit(index) => Some(&self.visits[*index]),
            Scope::Operator(_) => None,
        })
    }

    fn vertex(&self) -> &'a str {
        self.visit().map_or("", |visit| visit.vertex)
    }

    fn add_operator(&mut self, name: &str, id: Id<'a>, rest: &str, line: u64) -> Result<usize> {
        let statistics = between(rest, "rows=", " ").map(|rows| {
            let width = between(rest, "width=", ")").and_then(integer);
            let statistics = width.and_then(|width| Statistics::new(rows, |rows| rows.abs() * width));
            statistics.ok_or_else(|| {
                Problem::new("unreadable statistics").help("Hive prints `(rows=500 width=87)`")
            })
        });
        let mut node = Node {
            name: if id.1.starts_with("RS_") { SINK } else { name }.to_string(),
            line,
            vertex: id.0.to_string(),
            vectorized: self.visit().is_some_and(|visit| visit.vectorized),
            statistics: statistics.transpose()?,
            ..Node::default()
        };
        node.set("id", id.1);
        self.by_id.entry(id).or_insert(self.nodes.len());
        self.nodes.push(node);
        self.sources.push(Vec::new());
        limits::OPERATORS.check(self.nodes.len())?;
        Ok(self.nodes.len() - 1)
    }
}

/// Splits `Select Operator [SEL_9] (rows=...)` into its name, its ID and the rest.
fn operator(text: &str) -> Option<(&str, &str, &str)> {
    let (name, rest) = text.split_once(" [")?;
    let (id, rest) = rest.split_once(']')?;
    let is_name = name.starts_with(char::is_uppercase)
        && name.chars().all(|letter| letter.is_alphabetic() || " _-".contains(letter));
    (is_name && id.rsplit_once('_').is_some_and(|(_, number)| number.parse::<u32>().is_ok()))
        .then_some((name, id, rest))
}
