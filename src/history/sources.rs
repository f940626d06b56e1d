//! Tells what each file holds, and gives it to its reader.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufRead, Read};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::evidence::Evidence;
use super::input::{self, Contents, ZIP};
use super::sequence_file::{self, Record, Records};
use super::{documents, hive, prefix, tez};
use crate::config::files::{self as config_files, Configuration, Site};
use crate::config::keys;
use crate::error::{Origin, Problem, Result, Warnings};
use crate::plan::Plan;
use crate::text;

/// A larger log is not searched for plans or settings.
const LARGEST_COMPANION: u64 = 16 << 20;

/// Is told the bytes that have been read, and those of all the files.
pub type OnProgress<'a> = &'a dyn Fn(u64, u64);

/// The readers whose DAGs may lie in several files.
struct Sources<'a> {
    evidence: &'a mut Evidence,
    warnings: &'a mut Warnings,
    protobuf: tez::Reader,
    timeline: tez::Reader,
}

pub fn read_all(
    paths: &[PathBuf],
    evidence: &mut Evidence,
    on_progress: OnProgress,
    warnings: &mut Warnings,
) -> Result<()> {
    let files = input::files(paths)?;
    let total = files.iter().map(|path| size(path)).sum();
    // A conf folder's files combine by their own rules, and it holds others that are of no use.
    let named: BTreeSet<&PathBuf> = paths.iter().collect();
    let in_folders = files.iter().filter(|path| is_site_file(path) && !named.contains(path));
    let conf_folders: BTreeSet<&Path> = in_folders.filter_map(|path| path.parent()).collect();
    for folder in &conf_folders {
        evidence.configuration.push(config_files::read(folder, &mut Warnings::default())?);
    }
    let mut sources =
        Sources { evidence, warnings, protobuf: tez::Reader::default(), timeline: tez::Reader::unordered() };
    let done = Cell::new(0);
    let advance = |bytes: u64| {
        done.set(done.get() + bytes);
        on_progress(done.get(), total);
    };
    for path in &files {
        let is_in_conf_folder =
            !named.contains(path) && path.parent().is_some_and(|folder| conf_folders.contains(folder));
        if !is_site_file(path) {
            sources.read(path, is_in_conf_folder, &advance)?;
        } else if !is_in_conf_folder {
            sources.evidence.configuration.push(config_files::read(path, sources.warnings)?);
        }
    }
    sources.protobuf.finish(sources.evidence);
    sources.timeline.finish(sources.evidence);
    Ok(())
}

fn size(path: &Path) -> u64 {
    path.metadata().map_or(0, |file| file.len())
}

fn is_site_file(path: &Path) -> bool {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    Site::of_type(&stem).is_some() && path.extension().is_some_and(|ending| ending == "xml")
}

impl Sources<'_> {
    fn read(&mut self, path: &Path, is_in_conf_folder: bool, advance: &dyn Fn(u64)) -> Result<()> {
        let origin = text::origin(path);
        let failed = |error: io::Error| text::unreadable(&error, &origin);
        self.evidence.place = origin.clone();
        let mut bytes = input::open(path, advance).map_err(failed)?;
        let start = input::start_of(&mut bytes);
        // Today's file has nothing in it until its logger flushes.
        let is_of_a_day = path
            .parent()
            .and_then(Path::file_name)
            .is_some_and(|day| day.as_encoded_bytes().starts_with(b"date="));
        if start.starts_with(sequence_file::MAGIC) || (is_of_a_day && sequence_file::MAGIC.starts_with(start))
        {
            self.read_protobuf(bytes).map_err(failed)?;
        } else if start.starts_with(ZIP) && path.is_file() {
            self.read_zip(path).map_err(failed)?;
        } else {
            let mut text = input::as_text(bytes);
            let start = input::start_of(&mut text);
            if documents::is_document(start) {
                self.read_document(text);
            } else if let Some(separator) = hive::query_history::separator(start) {
                hive::query_history::read(text, separator, self.evidence).map_err(failed)?;
            } else {
                let contents = read_log(text, &origin, self.evidence, self.warnings)?;
                return self.read_companion(path, contents, is_in_conf_folder);
            }
        }
        (self.evidence.files, self.evidence.is_more_than_logs) = (self.evidence.files + 1, true);
        self.evidence.check_size()
    }

    fn read_protobuf(&mut self, bytes: impl BufRead) -> io::Result<()> {
        let Some(mut records) = Records::open(bytes)? else { return Ok(()) };
        while let Some(record) = records.next()? {
            // Each message begins with a short string. The index of DAGs, which adds nothing, has an id there.
            let is_read = match record {
                Record::Message([_, _, kind @ ..]) if kind.starts_with(b"dag_") => true,
                Record::Message(message @ [_, _, kind @ ..]) if kind.starts_with(b"QUERY_") => {
                    hive::events::read_protobuf(message, self.evidence).is_some()
                }
                Record::Message(message) => self.protobuf.read_protobuf(message, self.evidence).is_some(),
                Record::Damaged => false,
            };
            if !is_read {
                self.evidence.unreadable();
            }
        }
        Ok(())
    }

    /// One zip is one DAG.
    fn read_zip(&mut self, path: &Path) -> io::Result<()> {
        let mut archive = zip::ZipArchive::new(io::BufReader::new(File::open(path)?))
            .map_err(|_| io::Error::other("it is a zip that is cut short or damaged"))?;
        let (others, mut parts) = (std::mem::replace(&mut self.timeline, tez::Reader::unordered()), 0);
        for index in 0..archive.len() {
            let mut entry = input::as_text(archive.by_index(index)?);
            if documents::is_document(input::start_of(&mut entry)) {
                self.read_document(entry);
                parts += 1;
            }
        }
        std::mem::replace(&mut self.timeline, others).finish(self.evidence);
        if parts == 0 {
            Err(io::Error::other("it is a zip, but not the Tez UI's; unpack it first"))
        } else {
            Ok(())
        }
    }

    fn read_document(&mut self, text: impl BufRead) {
        let Self { evidence, timeline, .. } = self;
        let mut take = |entity: Value| {
            let is_read = match entity["entitytype"].as_str().or(entity["entityType"].as_str()) {
                Some("HIVE_QUERY_ID") => hive::events::read_entity(&entity, evidence),
                Some(_) => timeline.read_entity(&entity, evidence),
                None => hive::query_history::read_object(&entity, evidence),
            };
            if is_read.is_none() {
                evidence.unreadable();
            }
        };
        if documents::read(text, &mut take).is_err() {
            self.evidence.unreadable();
        }
    }

    /// A text file may hold plans beside its runs, or settings in their place.
    fn read_companion(&mut self, path: &Path, contents: Contents, is_in_conf_folder: bool) -> Result<()> {
        let origin = text::origin(path);
        let is_small = path.is_file() && size(path) <= LARGEST_COMPANION;
        let useless = contents.why_useless().at(&origin);
        if is_small && contents.has_plan {
            let mut text = Vec::new();
            let read = input::open(path, &|_| {})
                .and_then(|bytes| input::as_text(bytes).take(LARGEST_COMPANION).read_to_end(&mut text));
            read.map_err(|error| text::unreadable(&error, &origin))?;
            match Plan::from_explain(&String::from_utf8_lossy(&text), &origin, &mut Warnings::default()) {
                Ok(plans) => {
                    self.evidence.is_more_than_logs |= !contents.has_dags;
                    self.evidence.plans.add_explained(plans);
                    self.evidence.companions.extend((!contents.has_runs).then_some(useless));
                }
                Err(problem) if !contents.has_dags => self.warnings.add(problem),
                Err(_) => {}
            }
        } else if contents.has_runs || is_in_conf_folder {
        } else if let Some(source) = is_small.then(|| settings_in(path)).flatten() {
            self.evidence.configuration.push(source);
            self.evidence.companions.push(useless);
        } else {
            self.evidence.idle_files.push(useless);
        }
        Ok(())
    }
}

fn settings_in(path: &Path) -> Option<config_files::Source> {
    let source = config_files::read(path, &mut Warnings::default()).ok()?;
    let merged = Configuration::merge(&[&source], &mut Warnings::default());
    (merged.settings.keys().any(|name| keys::find(name).is_some()) || !merged.node_groups.is_empty())
        .then_some(source)
}

/// Any line may be of any kind: YARN joins an application's files into one.
pub fn read_log(
    log: impl BufRead,
    origin: &Origin,
    evidence: &mut Evidence,
    warnings: &mut Warnings,
) -> Result<Contents> {
    let (mut hive, mut tez) = (hive::Reader::default(), tez::Reader::default());
    let (mut lines, mut contents) = (input::Lines::new(log), Contents::default());
    let before = evidence.excerpts.len();
    evidence.place = origin.clone();
    loop {
        let (number, text) = match lines.next() {
            Ok(Some(line)) => line,
            Ok(None) => break,
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                warnings
                    .add(Problem::new("the compressed data ends early; what precedes is used").at(origin));
                break;
            }
            Err(error) => return Err(text::unreadable(&error, origin)),
        };
        evidence.place.line = Some(number);
        contents.note(&text, evidence.excerpts.len() > before);
        let line = prefix::split(&text);
        if !tez.read(&line, evidence) {
            hive.read(&line, evidence);
        }
        evidence.check_size()?;
    }
    hive.finish(evidence, before);
    tez.finish(evidence);
    contents.has_runs = evidence.excerpts.len() > before;
    contents.has_dags = evidence.excerpts[before..].iter().any(|excerpt| !excerpt.dags.is_empty());
    evidence.files += usize::from(contents.has_runs);
    Ok(contents)
}
