//! Reading users' text files.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::LazyLock;

use encoding_rs_io::DecodeReaderBytesBuilder;
use regex::{Captures, Regex};

use crate::error::{Origin, Problem, Result, unless_assignment};
use crate::units::Bytes;

const MAX_FILE_SIZE: Bytes = Bytes::mib(512);

/// Reads UTF-8, or UTF-16 with a byte-order mark. The path `-` is standard input.
pub fn read(path: &Path) -> Result<String> {
    String::from_utf8(decoded(path)?).map_err(|error| {
        let before = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = 1 + before.iter().filter(|byte| **byte == b'\n').count() as u64;
        Problem::new("this is not UTF-8 text").at(&origin(path).at_line(line)).help("save the file as UTF-8")
    })
}

/// The same for a log or a trace, which may quote bytes that are not text.
pub fn read_log(path: &Path) -> Result<String> {
    Ok(String::from_utf8_lossy(&decoded(path)?).into_owned())
}

pub fn unreadable(error: &io::Error, file: &Origin) -> Problem {
    Problem::new(format!("cannot be read: {error}")).at(file)
}

fn check_size(size: u64, file: &Origin) -> Result<()> {
    if size <= MAX_FILE_SIZE.0 {
        return Ok(());
    }
    let cause = format!("is larger than the limit of {MAX_FILE_SIZE} for a file");
    Err(Problem::new(cause).at(file).help("cut out the part that matters"))
}

fn decoded(path: &Path) -> Result<Vec<u8>> {
    let name = origin(path);
    if path == Path::new("-") {
        return decoded_from(io::stdin(), &name);
    }
    let file = File::open(path).map_err(|error| unreadable(&error, &name))?;
    check_size(file.metadata().map_or(0, |file| file.len()), &name)?;
    decoded_from(file, &name)
}

fn decoded_from(source: impl Read, file: &Origin) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    // A pipe does not tell its size.
    decoder(source)
        .take(MAX_FILE_SIZE.0 + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| unreadable(&error, file))?;
    check_size(bytes.len() as u64, file).map(|()| bytes)
}

/// Turns UTF-16 with a byte-order mark into UTF-8, and passes anything else on.
pub fn decoder(source: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source)
}

/// Text with Unix's line ends, and without what a terminal or the joining of files leaves in it: colour codes and
/// byte-order marks.
pub fn plain(text: &str) -> Cow<'_, str> {
    static LEFTOVER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\r\n?|\u{feff}|(?:\x1b|\^\[)\[[0-9;?]*[A-Za-z]").expect("the pattern is valid")
    });
    LEFTOVER.replace_all(text, |found: &Captures| if found[0].starts_with('\r') { "\n" } else { "" })
}

pub fn origin(path: &Path) -> Origin {
    let name = path.to_string_lossy();
    Origin::new(match &*name {
        "-" => "standard input".into(),
        // A second KEY=VALUE after one --set is taken for a file.
        _ if !path.exists() => unless_assignment(&name),
        _ => name.into_owned(),
    })
}

/// Lines end as on Unix, on Windows or with a carriage return alone.
pub fn line_breaks(text: &str) -> u64 {
    (text.matches('\n').count() + text.matches('\r').count() - text.matches("\r\n").count()) as u64
}

/// Finds the line of a position in a text.
pub struct LineIndex(Vec<usize>);

impl LineIndex {
    pub fn new(text: &str) -> Self {
        Self(text.match_indices('\n').map(|(at, _)| at).collect())
    }

    pub fn number_at(&self, offset: usize) -> u64 {
        1 + self.0.partition_point(|end| *end < offset) as u64
    }
}

/// llapsim's own tables put an apostrophe before text that a spreadsheet would take for a formula.
pub fn unescaped_cell(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|text| text.trim_start().starts_with(['=', '+', '-', '@'])).unwrap_or(cell)
}
