//! The classic layout (`ExplainTask`): a list of edges, then each vertex's operators with rows flowing downwards.

use std::collections::{BTreeMap, BTreeSet};

use super::limits;
use super::lines::{Line, between, dependencies, stage_name, vertex_name};
use super::node::{Link, Node, Statistics, integer, join_type};
use super::stage::Stage;
use super::wiring::{PrintedEdge, wire};
use crate::error::{Origin, Problem, Result, Warnings};
use crate::plan::graph::{Condition, JoinType};

/// What the deeper lines after a line belong to.
#[derive(Clone, Copy)]
enum Scope<'a> {
    Vertex,
    Tree,
    Operator(usize),
    Attribute(usize, &'a str),
    Ignored,
}

pub fn stages(lines: &[Line]) -> Vec<Stage<'_>> {
    let name = |line: &'_ Line| line.text.starts_with("Stage: ");
    let mut waits = BTreeMap::<&str, Vec<&str>>::new();
    for line in lines.iter().take_while(|line| !name(line)) {
        // A conditional stage comes before those that it consists of.
        let (before, children) = line.text.split_once("consists of").unwrap_or((&line.text, ""));
        let mut names = stage_names(before.split("has a backup stage").next().unwrap_or(before));
        let Some(stage) = names.next() else { continue };
        waits.entry(stage).or_default().extend(names);
        stage_names(children).for_each(|child| waits.entry(child).or_default().push(stage));
    }
    let stages = lines.chunk_by(|_, next| !name(next)).filter_map(|chunk| {
        let name = chunk[0].text.strip_prefix("Stage: ")?;
        Some(Stage {
            name,
            line: chunk[0].number,
            lines: &chunk[1..],
            after: waits.remove(name).unwrap_or_default(),
        })
    });
    let mut stages: Vec<Stage> = stages.collect();
    // Those that are listed and never printed show that the plan was cut short.
    stages.extend(waits.into_iter().map(|(name, after)| Stage {
        name,
        line: lines[0].number,
        lines: &[],
        after,
    }));
    stages
}

fn stage_names(text: &str) -> impl Iterator<Item = &str> {
    text.split([' ', ',']).filter_map(stage_name)
}

/// The operators of one stage; none unless it is Tez's.
pub fn read(lines: &[Line], file: &Origin, warnings: &mut Warnings) -> Result<Vec<Node>> {
    let Some(tez) = lines.iter().find(|line| line.text == "Tez") else { return Ok(Vec::new()) };
    let mut reader = Reader::default();
    // Log lines may fall in the middle of a plan, at the margin.
    for line in lines.iter().filter(|line| line.indent > tez.indent) {
        reader.line(line).map_err(|problem| problem.at(&file.at_line(line.number)))?;
    }
    if reader.nodes.is_empty() {
        return Err(no_operators().at(&file.at_line(tez.number)));
    }
    wire(reader.nodes, &reader.edges, file, warnings)
}

fn no_operators() -> Problem {
    Problem::new("the Tez stage has no operators")
        .help("save all of the plan; with EXPLAIN VECTORIZATION, leave out the word ONLY")
}

/// Reads `Num rows: 500 Data size: 43500 ...`.
pub fn statistics(text: &str) -> Option<Statistics> {
    let bytes = integer(between(text, "Data size: ", " ")?)?;
    Statistics::new(between(text, "Num rows: ", " ")?, |_| bytes)
}

#[derive(Default)]
struct Reader<'a> {
    nodes: Vec<Node>,
    edges: Vec<PrintedEdge<'a>>,
    scopes: Vec<(usize, Scope<'a>)>,
    vertex: &'a str,
    vectorized: bool,
    /// The lateral views whose next branch is the second of a pair.
    half_read_views: BTreeSet<usize>,
}

impl<'a> Reader<'a> {
    fn line(&mut self, line: &'a Line) -> Result<()> {
        while self.scopes.pop_if(|(indent, _)| *indent >= line.indent).is_some() {}
        let text = line.text.as_str();
        let scope = match self.scopes.last().map(|&(_, scope)| scope) {
            None => {
                if let Some((to, sources)) = dependencies(text) {
                    let edge = |(from, kind)| PrintedEdge { from, to, kind, line: line.number };
                    self.edges.extend(sources.into_iter().map(edge));
                    limits::EDGES.check(self.edges.len())?;
                }
                let Some((vertex, "")) = vertex_name(text) else { return Ok(()) };
                (self.vertex, self.vectorized) = (vertex, false);
                Scope::Vertex
            }
            Some(Scope::Vertex) => self.vertex_attribute(text),
            Some(Scope::Tree) if text.ends_with(" Vectorization:") => return Err(no_operators()),
            Some(Scope::Tree) => self.operator(line, None),
            Some(Scope::Operator(index)) => match text.split_once(':') {
                Some((name, value)) => self.attribute(index, name, value.trim())?,
                None => self.operator(line, Some(index)),
            },
            Some(Scope::Attribute(index, name)) => self.entry(index, name, text)?,
            Some(Scope::Ignored) => Scope::Ignored,
        };
        self.scopes.push((line.indent, scope));
        limits::OPERATORS.check(self.nodes.len())
    }

    fn vertex_attribute(&mut self, text: &str) -> Scope<'a> {
        if text.starts_with("Execution mode:") && text.contains("vectorized") {
            self.vectorized = true;
            self.nodes
                .iter_mut()
                .rev()
                .take_while(|node| node.vertex == self.vertex)
                .for_each(|node| node.vectorized = true);
        }
        if text.ends_with("Operator Tree:") { Scope::Tree } else { Scope::Ignored }
    }

    fn operator(&mut self, line: &Line, parent: Option<usize>) -> Scope<'a> {
        // Some builds print an operator's ID after its name.
        let name = line.text.split(['(', '[']).next().unwrap_or_default().trim();
        // A lateral view prints all that follows it twice: under its select, and then under its function.
        if let Some(view) = parent.filter(|&parent| self.nodes[parent].is("Lateral View Forward"))
            && !self.half_read_views.remove(&view)
        {
            self.half_read_views.insert(view);
            return Scope::Ignored;
        }
        if !name.starts_with(char::is_uppercase) {
            return Scope::Ignored;
        }
        self.nodes.push(Node {
            name: name.to_string(),
            line: line.number,
            vertex: self.vertex.to_string(),
            vectorized: self.vectorized,
            inputs: parent.map(|from| Link { from, edge: None }).into_iter().collect(),
            ..Node::default()
        });
        Scope::Operator(self.nodes.len() - 1)
    }

    fn attribute(&mut self, index: usize, name: &'a str, value: &str) -> Result<Scope<'a>> {
        if name == "Statistics" {
            self.nodes[index].statistics = Some(statistics(value).ok_or_else(|| {
                Problem::new("unreadable statistics")
                    .help("Hive prints `Statistics: Num rows: 500 Data size: 43500 ...`")
            })?);
        } else {
            self.nodes[index].set(name, value);
        }
        Ok(Scope::Attribute(index, name))
    }

    /// A line of a join's `condition map`, `keys` or `input vertices`.
    fn entry(&mut self, index: usize, attribute: &str, text: &str) -> Result<Scope<'a>> {
        let node = &mut self.nodes[index];
        let (position, value) = text.split_once(' ').unwrap_or((text, ""));
        match (attribute, position.parse::<u8>()) {
            // A unique join has a line for each input, and every line names the first.
            ("condition map", _) if position == "Unique" => node.conditions.push(Condition {
                kind: JoinType::Inner,
                left: 0,
                right: node.conditions.len(),
            }),
            ("condition map", _) => node.conditions.push(condition(text).ok_or_else(|| {
                Problem::new("unknown join condition").help("Hive prints `Inner Join 0 to 1` and the like")
            })?),
            ("keys", Ok(position)) => drop(node.keys.insert(position.into(), value.to_string())),
            ("input vertices", Ok(position)) => {
                drop(node.small_inputs.insert(position.into(), value.to_string()))
            }
            _ => {}
        }
        Ok(Scope::Ignored)
    }
}

fn condition(text: &str) -> Option<Condition> {
    let (kind, positions) = text.split_once("Join")?;
    let (left, right) = positions.split_once(" to ")?;
    let position = |text: &str| text.trim().parse::<u8>().ok().map(usize::from);
    Some(Condition { kind: join_type(kind.trim())?, left: position(left)?, right: position(right)? })
}
