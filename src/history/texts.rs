//! The text in which any of a history's files may tell of a failure.

use std::fs::File;
use std::io::{self, BufRead};
use std::path::Path;

use super::input::{self, ZIP};
use super::sequence_file::{self, Record, Records};
use super::tez;

/// Gives `read` a log whole, each entry of a zip, or the diagnostics of each of Tez's protobuf events.
pub fn read_texts(path: &Path, read: &mut dyn FnMut(&mut dyn BufRead) -> io::Result<()>) -> io::Result<()> {
    let mut bytes = input::open(path, &|_| {})?;
    let start = input::start_of(&mut bytes);
    if start.starts_with(sequence_file::MAGIC) {
        let Some(mut records) = Records::open(bytes)? else { return Ok(()) };
        while let Some(record) = records.next()? {
            let Record::Message(message) = record else { continue };
            read(&mut tez::diagnostics_or_kind(message).as_bytes())?;
        }
        Ok(())
    } else if start.starts_with(ZIP) && path.is_file() {
        let mut archive = zip::ZipArchive::new(io::BufReader::new(File::open(path)?))?;
        (0..archive.len()).try_for_each(|index| read(&mut input::as_text(archive.by_index(index)?)))
    } else {
        read(&mut input::as_text(bytes))
    }
}
