//! The list of the files that llapsim wrote in a folder, with the checksum of each.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::hash::Hasher;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Author;
use crate::study::stored::FOLDER_FORMAT;

#[derive(Deserialize, Serialize)]
pub(super) struct Manifest {
    format_version: u32,
    llapsim_version: String,
    /// The first is the manifest itself.
    pub files: Vec<String>,
    /// Version 0.1 wrote none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checksums: Option<BTreeMap<String, String>>,
}

impl Manifest {
    /// Writes the first of `names`, which lists the others as they are in `folder`.
    pub fn write(folder: &Path, names: &[String]) -> io::Result<()> {
        let entry = |name: &String| Ok((name.clone(), checksum(&folder.join(name))?));
        let manifest = Self {
            format_version: FOLDER_FORMAT,
            llapsim_version: env!("CARGO_PKG_VERSION").into(),
            files: names.into(),
            checksums: Some(names[1..].iter().map(entry).collect::<io::Result<_>>()?),
        };
        fs::write(folder.join(&names[0]), manifest.text())
    }

    pub fn read(path: &Path) -> Option<Self> {
        let bytes = path.is_file().then(|| fs::read(path))?.ok()?;
        serde_json::from_slice(&bytes).ok().filter(|found: &Self| found.format_version == FOLDER_FORMAT)
    }

    /// Judges a file that is listed.
    pub fn author(&self, folder: &Path, name: &String) -> Author {
        let (Some(checksums), path) = (&self.checksums, folder.join(name)) else { return Author::Llapsim };
        let is_plain = path.symlink_metadata().is_ok_and(|found| found.is_file());
        let is_intact = || match checksums.get(name) {
            Some(written) => checksum(&path).is_ok_and(|now| now == *written),
            None => {
                self.files.first() == Some(name)
                    && fs::read(&path).is_ok_and(|now| now == self.text().as_bytes())
            }
        };
        if is_plain && is_intact() { Author::Llapsim } else { Author::Editor }
    }

    fn text(&self) -> String {
        serde_json::to_string_pretty(self).expect("a manifest is names and numbers") + "\n"
    }
}

fn checksum(path: &Path) -> io::Result<String> {
    let (mut file, mut hasher) = (BufReader::new(File::open(path)?), twox_hash::XxHash64::default());
    while let block @ [_, ..] = file.fill_buf()? {
        hasher.write(block);
        let length = block.len();
        file.consume(length);
    }
    Ok(format!("{:016x}", hasher.finish()))
}
