//! Files, folders and standard input as bytes and as lines.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use std::sync::LazyLock;

use flate2::bufread::MultiGzDecoder;
use regex::Regex;
use walkdir::{DirEntry, WalkDir};

use super::WHAT_TO_GIVE;
use crate::error::{Problem, Result};
use crate::text;

const GZIP: [u8; 2] = [0x1f, 0x8b];
pub const ZIP: &[u8] = b"PK\x03\x04";
const BUFFER: usize = 1 << 16;
/// Enough to hold a record with a whole Hadoop configuration.
const START: u64 = 1 << 20;
/// The rest of a longer line is dropped. A DAG's plan is one line, and may run to megabytes.
const LONGEST_LINE: usize = 16 << 20;

/// Each file once. A folder stands for the files in and below it, but for hidden ones.
pub fn files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let problem = |cause: String| Problem::new(cause).at(&text::origin(path));
        let is_shown =
            |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
        let before = files.len();
        for entry in WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_shown) {
            let path = entry.map_err(|error| problem(format!("cannot be read: {error}")))?.into_path();
            files.extend(path.is_file().then_some(path));
        }
        if files.len() == before {
            return Err(problem("is a folder with no files".into()).help(WHAT_TO_GIVE));
        }
    }
    let mut seen = BTreeSet::new();
    files.retain(|path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())));
    Ok(files)
}

/// The bytes of a file, compressed with gzip or not. `advance` hears of those that have been read from it.
pub fn open<'a>(path: &Path, advance: &'a dyn Fn(u64)) -> io::Result<impl BufRead + use<'a>> {
    struct Counted<'a>(Box<dyn Read>, &'a dyn Fn(u64));

    impl Read for Counted<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            self.0.read(buffer).inspect(|count| self.1(*count as u64))
        }
    }

    let source: Box<dyn Read> =
        if path == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let mut source = BufReader::with_capacity(BUFFER, Counted(source, advance));
    let is_compressed = source.fill_buf()?.starts_with(&GZIP);
    let bytes: Box<dyn Read> =
        if is_compressed { Box::new(MultiGzDecoder::new(source)) } else { Box::new(source) };
    Ok(BufReader::with_capacity(BUFFER, bytes))
}

/// Reads UTF-8, or UTF-16 with a byte-order mark. Its buffer begins full, so that `start_of` shows enough to judge by.
pub fn as_text(bytes: impl Read) -> impl BufRead {
    let (mut text, mut start) = (text::decoder(bytes), Vec::new());
    // The reader meets an error again when it gets there.
    _ = (&mut text).take(START).read_to_end(&mut start);
    io::Cursor::new(start).chain(BufReader::with_capacity(BUFFER, text))
}

pub fn start_of(source: &mut impl BufRead) -> &[u8] {
    source.fill_buf().unwrap_or_default()
}

/// Lines that are not empty, with their numbers. They end at a line feed or a carriage return.
pub struct Lines<R> {
    source: R,
    line: Vec<u8>,
    breaks: u64,
    follows_return: bool,
}

impl<R: BufRead> Lines<R> {
    pub fn new(source: R) -> Self {
        Self { source, line: Vec::new(), breaks: 0, follows_return: false }
    }

    pub fn next(&mut self) -> io::Result<Option<(u64, Cow<'_, str>)>> {
        self.line.clear();
        loop {
            let (number, buffer) = (self.breaks + 1, self.source.fill_buf()?);
            let (is_last, end) = (buffer.is_empty(), memchr::memchr2(b'\n', b'\r', buffer));
            let length = end.unwrap_or(buffer.len());
            self.line.extend_from_slice(&buffer[..length.min(LONGEST_LINE - self.line.len())]);
            if let Some(end) = end {
                let is_return = buffer[end] == b'\r';
                self.breaks += u64::from(is_return || !self.follows_return || !self.line.is_empty());
                self.follows_return = is_return;
            }
            self.source.consume(length + usize::from(end.is_some()));
            if !self.line.is_empty() && (is_last || end.is_some()) {
                return Ok(Some((number, plain(&self.line))));
            }
            if is_last {
                return Ok(None);
            }
        }
    }
}

fn plain(line: &[u8]) -> Cow<'_, str> {
    str::from_utf8(line)
        .map_or_else(|_| text::plain(&String::from_utf8_lossy(line)).into_owned().into(), text::plain)
}

/// What a text file turned out to hold.
#[derive(Clone, Copy, Default)]
pub struct Contents {
    pub has_runs: bool,
    pub has_dags: bool,
    pub has_plan: bool,
    /// If it has no runs.
    seems: Seems,
}

#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
enum Seems {
    #[default]
    Nothing,
    Text,
    Plan,
    Exhaustion,
    Binary,
}

impl Contents {
    pub fn note(&mut self, line: &str, has_runs: bool) {
        static PLAN: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new("STAGE PLANS|STAGE DEPENDENCIES|Vertex dependency in").expect("the pattern is valid")
        });
        self.has_plan = self.has_plan || PLAN.is_match(line);
        let seen = match () {
            () if has_runs || line.trim().is_empty() => Seems::Nothing,
            () if line.contains('\0') => Seems::Binary,
            () if line.contains("MapJoinMemoryExhaustion") => Seems::Exhaustion,
            () if self.has_plan => Seems::Plan,
            () => Seems::Text,
        };
        if seen > self.seems {
            self.seems = seen;
        }
    }

    pub fn why_useless(self) -> Problem {
        let (cause, help) = match self.seems {
            Seems::Nothing => ("is empty", WHAT_TO_GIVE),
            Seems::Text => ("has no record of a query's run", WHAT_TO_GIVE),
            Seems::Plan => (
                "has a plan, but no record of a query's run",
                "`llapsim plan` shows it, and `llapsim init` builds a scenario round it",
            ),
            Seems::Exhaustion => {
                ("has an exhaustion error, but no record of a query's run", "`llapsim diagnose` explains it")
            }
            Seems::Binary => ("is not text", "give logs as text or gzip; unpack any other archive first"),
        };
        Problem::new(cause).help(help)
    }
}
