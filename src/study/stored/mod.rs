//! Runs kept on disk, so that a study can outgrow memory, be resumed, and be split between machines.

mod file;
mod header;
mod journal;
mod merge;
mod shard;

use std::io;
use std::path::{Path, PathBuf};

pub use file::StoredRun;
pub use journal::Journal;
pub use merge::Shards;
pub use shard::Shard;

/// What marks a folder as a finished result, and the version of its layout.
pub const MANIFEST: &str = "run.json";
pub const FOLDER_FORMAT: u32 = 1;
const EXTENSION: &str = ".runs";

fn hash(bytes: &[u8]) -> u64 {
    twox_hash::XxHash64::oneshot(0, bytes)
}

/// The files of runs in `folder` whose names start with `prefix`, in order of name.
fn files_in(folder: &Path, prefix: &str) -> io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in folder.read_dir()? {
        let entry = entry?;
        if entry
            .file_name()
            .to_str()
            .is_some_and(|name| name.starts_with(prefix) && name.ends_with(EXTENSION))
        {
            paths.push(entry.path());
        }
    }
    paths.sort();
    Ok(paths)
}
