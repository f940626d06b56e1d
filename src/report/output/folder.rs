//! Replaces a result folder's files all together or not at all, and leaves the user's own files alone.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::{fs, io};

use tempfile::TempDir;

use super::manifest::Manifest;
use super::{Outputs, Rule, SCRATCH_PREFIX, file, nearest_existing};
use crate::error::{Origin, Problem, Result, Warnings};
use crate::study::stored::MANIFEST;

/// The only folder within a folder.
pub const PROFILES: &str = "profiles";
const KEPT: &str = "earlier";

/// A folder that is known to take the files.
pub struct Destination {
    path: PathBuf,
    /// The manifest comes first, and then a file that this command always writes and no other does.
    names: Vec<String>,
    rule: Rule,
}

/// What a new result takes the place of.
struct Earlier {
    /// The manifest comes first.
    names: Vec<String>,
    /// They have no checksums, so nothing tells whether they were edited.
    may_be_edited: bool,
}

impl Outputs {
    /// Fails unless files of these names can be published at `path`.
    pub fn folder(&mut self, path: &Path, names: Vec<String>) -> Result<Destination> {
        self.folder_with_manifest(path, MANIFEST, names)
    }

    /// The same for files that may share a folder with a run's.
    pub fn folder_with_manifest(
        &mut self,
        path: &Path,
        manifest: &str,
        mut names: Vec<String>,
    ) -> Result<Destination> {
        names.insert(0, manifest.into());
        let destination = Destination { path: path.into(), names, rule: self.rule.clone() };
        destination.earlier()?;
        destination.scratch().map_err(|error| destination.unwritable(&error))?;
        destination.names.iter().try_for_each(|name| self.claim(&path.join(name)))?;
        Ok(destination)
    }
}

impl Destination {
    /// For files that will not be written after all.
    pub fn leave_out(&mut self, names: &[&str]) {
        self.names.retain(|name| !names.contains(&name.as_str()));
    }

    /// For files whose names were not known at first. They are checked when they are published.
    pub fn add(&mut self, names: impl Iterator<Item = String>) {
        self.names.extend(names);
    }

    /// Has `write` fill an empty folder, and only then moves its files into place.
    pub fn publish(
        &self,
        warnings: &mut Warnings,
        write: impl FnOnce(&Path) -> io::Result<()>,
    ) -> Result<()> {
        let unwritable = |error: io::Error| self.unwritable(&error);
        let _lock = clear_abandoned_scratch(nearest_existing(&self.path));
        let scratch = self.scratch().map_err(unwritable)?;
        let new = scratch.path().join("new");
        fs::create_dir(&new).and_then(|()| write(&new)).map_err(unwritable)?;
        Manifest::write(&new, &self.names).map_err(unwritable)?;
        // Some file systems report a full disk only now, and a power cut must not leave empty files.
        let flush = |name: &String| File::options().write(true).open(new.join(name))?.sync_all();
        self.names.iter().try_for_each(flush).map_err(unwritable)?;
        if !self.path.exists() {
            let parent = self.path.parent().unwrap_or(&self.path);
            return fs::create_dir_all(parent)
                .and_then(|()| fs::rename(&new, &self.path))
                .map_err(unwritable);
        }

        // An existing folder stays: it may be a mount point, a link or somebody's working directory. All
        // the old files leave before a new one comes, the manifest last out and first in, so that even a
        // kill leaves no mixture of two runs and no file that the next run would take for the user's.
        let earlier = self.earlier()?;
        let old = if earlier.may_be_edited { self.place_to_keep() } else { scratch.path().join("old") };
        fs::create_dir(&old).map_err(unwritable)?;
        let leaving = earlier.names.iter().rev().map(|name| (self.path.join(name), old.join(name)));
        let coming = self.names.iter().map(|name| (new.join(name), self.path.join(name)));
        rename_all(&leaving.chain(coming).collect::<Vec<_>>()).map_err(|error| {
            _ = fs::remove_dir(old.join(PROFILES));
            let is_restored = fs::remove_dir(&old).is_ok();
            if is_restored {
                return unwritable(error);
            }
            _ = scratch.keep();
            unwritable(error).help(format!("the earlier result's files are in {}", old.display()))
        })?;
        // It goes only if it is empty.
        _ = earlier
            .names
            .iter()
            .any(|name| name.starts_with(PROFILES))
            .then(|| fs::remove_dir(self.path.join(PROFILES)));
        if earlier.may_be_edited {
            let cause = format!(
                "llapsim 0.1 wrote this folder, so edits to its files cannot be detected; they are kept in `{}`",
                old.display()
            );
            warnings
                .add(self.problem(cause).help("copy back any edits of yours, and then delete that folder"));
        }
        Ok(())
    }

    fn place_to_keep(&self) -> PathBuf {
        let names = [KEPT.into()].into_iter().chain((2..).map(|number| format!("{KEPT}-{number}")));
        let mut places = names.map(|name| self.path.join(name));
        places.find(|place| place.symlink_metadata().is_err()).expect("a folder's entries are finite")
    }

    /// A temporary folder on the destination's file system, where renaming is atomic.
    fn scratch(&self) -> io::Result<TempDir> {
        tempfile::Builder::new().prefix(SCRATCH_PREFIX).tempdir_in(nearest_existing(&self.path))
    }

    /// Fails if any of the files that would go must stay.
    fn earlier(&self) -> Result<Earlier> {
        if self.path.symlink_metadata().is_ok() && !self.path.is_dir() {
            return Err(self.problem("is not a folder".into()));
        }
        let (own, entry) = (&self.names[0], |name: &str| self.path.join(name).symlink_metadata());
        let manifest = Manifest::read(&self.path.join(own));
        let mut names = Vec::new();
        if let Some(manifest) = &manifest {
            for name in [own].into_iter().chain(&manifest.files) {
                let within =
                    name.strip_prefix(PROFILES).and_then(|rest| rest.strip_prefix('/')).unwrap_or(name);
                let is_plain = Path::new(within).file_name().is_some_and(|last| last == within);
                if is_plain && entry(name).is_ok_and(|entry| !entry.is_dir()) && !names.contains(name) {
                    names.push(name.clone());
                }
            }
            if let Some(name) =
                names.get(1).filter(|_| !manifest.files.contains(&self.names[1]) && !self.rule.force)
            {
                return Err(self
                    .problem(format!(
                        "holds another command's results, such as `{name}`, which would be lost"
                    ))
                    .help("choose another folder with --out, or add --force if they may go"));
            }
            for name in &names {
                let lost = if self.names.contains(name) { "overwritten" } else { "deleted" };
                self.rule.allow(&self.path.join(name), manifest.author(&self.path, name), lost)?;
            }
        }
        for name in &self.names {
            let (Ok(found), false) = (entry(name), names.contains(name)) else { continue };
            if found.is_dir() {
                return Err(self.problem(format!("`{name}` cannot be written, as a folder has that name")));
            }
            let path = self.path.join(name);
            self.rule.allow(&path, file::author(&path), "overwritten")?;
            names.push(name.clone());
        }
        let has_no_checksums = manifest.is_some_and(|manifest| manifest.checksums.is_none());
        Ok(Earlier { may_be_edited: has_no_checksums && names.len() > 1 && !self.rule.force, names })
    }

    fn unwritable(&self, error: &io::Error) -> Problem {
        self.problem(format!("results cannot be written here: {error}"))
    }

    fn problem(&self, cause: String) -> Problem {
        Problem::new(cause)
            .at(&Origin::new(self.path.to_string_lossy()))
            .help("choose another folder with --out")
    }
}

/// Removes what killed runs were writing, unless a live one is at work in `folder`. While the result is
/// held, other runs know that this one is.
fn clear_abandoned_scratch(folder: &Path) -> io::Result<File> {
    let lock = File::open(folder)?;
    if lock.try_lock().is_ok() {
        for entry in folder.read_dir()?.flatten() {
            let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
            if is_folder && entry.file_name().to_string_lossy().starts_with(SCRATCH_PREFIX) {
                // `old` goes only if it is empty: otherwise it has the last copy of an earlier result.
                _ = fs::remove_dir_all(entry.path().join("new"));
                _ = fs::remove_dir(entry.path().join("old"));
                _ = fs::remove_dir(entry.path());
            }
        }
    }
    lock.try_lock_shared()?;
    Ok(lock)
}

/// Makes every move, or undoes those made before one fails.
fn rename_all(moves: &[(PathBuf, PathBuf)]) -> io::Result<()> {
    for (done, (from, to)) in moves.iter().enumerate() {
        let has_place =
            to.parent().filter(|folder| folder.ends_with(PROFILES)).map_or(Ok(()), fs::create_dir_all);
        if let Err(error) = has_place.and_then(|()| fs::rename(from, to)) {
            moves[..done].iter().rev().try_for_each(|(from, to)| fs::rename(to, from))?;
            return Err(error);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn destination(path: &Path, names: &[&str]) -> Result<Destination> {
        Outputs::new(false, [""; 0]).folder(path, names.iter().map(ToString::to_string).collect())
    }

    fn publish(path: &Path, names: &[&str], text: &str) -> Result<()> {
        destination(path, names)?.publish(&mut Warnings::default(), |stage| {
            names.iter().try_for_each(|name| fs::write(stage.join(name), text))
        })
    }

    /// `name=text` for everything but the manifest.
    fn contents(path: &Path) -> Vec<String> {
        let names =
            fs::read_dir(path).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let mut contents: Vec<String> = names
            .filter(|name| name != MANIFEST)
            .map(|name| format!("{name}={}", fs::read_to_string(path.join(&name)).unwrap_or_default()))
            .collect();
        contents.sort();
        contents
    }

    #[test]
    fn a_new_result_replaces_the_old_one_and_keeps_other_files() {
        let root = TempDir::new().unwrap();
        let path = root.path().join("out/study");
        publish(&path, &["a", "stale"], "1").unwrap();
        fs::write(path.join("notes"), "mine").unwrap();
        publish(&path, &["a", "b"], "2").unwrap();
        assert_eq!(contents(&path), ["a=2", "b=2", "notes=mine"]);
        assert_eq!(contents(root.path()), ["out="]);
    }

    #[test]
    fn a_failure_while_writing_or_swapping_leaves_the_old_result() {
        let root = TempDir::new().unwrap();
        publish(root.path(), &["a", "b"], "1").unwrap();
        let destination = destination(root.path(), &["a", "b"]).unwrap();
        assert!(
            destination
                .publish(&mut Warnings::default(), |_| Err(io::ErrorKind::StorageFull.into()))
                .is_err()
        );
        let moves = [("a", "moved"), ("absent", "b")]
            .map(|(from, to)| (root.path().join(from), root.path().join(to)));
        assert!(rename_all(&moves).is_err());
        assert_eq!(contents(root.path()), ["a=1", "b=1"]);
        assert!(root.path().join(MANIFEST).exists());
    }

    #[test]
    #[cfg(unix)]
    fn a_killed_runs_scratch_goes_and_a_live_ones_stays() {
        let root = TempDir::new().unwrap();
        fs::create_dir_all(root.path().join(".llapsim-killed/new")).unwrap();
        let write_while_another_publishes = |stage: &Path| {
            fs::write(stage.join("a"), "slow")?;
            publish(root.path(), &["a"], "quick").map_err(io::Error::other)
        };
        destination(root.path(), &["a"])
            .unwrap()
            .publish(&mut Warnings::default(), write_while_another_publishes)
            .unwrap();
        assert_eq!(contents(root.path()), ["a=slow"]);
    }

    #[test]
    fn a_file_that_no_manifest_lists_is_never_overwritten() {
        for name in ["a", MANIFEST] {
            let root = TempDir::new().unwrap();
            fs::write(root.path().join(name), "{}").unwrap();
            let problem = publish(root.path(), &["a"], "1").unwrap_err();
            assert!(problem.cause.contains(name), "{problem}");
            assert_eq!(fs::read_to_string(root.path().join(name)).unwrap(), "{}");
        }
    }

    #[test]
    fn one_commands_results_do_not_replace_anothers() {
        let root = TempDir::new().unwrap();
        publish(root.path(), &["scenario.yaml"], "1").unwrap();
        assert!(publish(root.path(), &["summary.csv"], "2").unwrap_err().cause.contains("scenario.yaml"));
        assert_eq!(contents(root.path()), ["scenario.yaml=1"]);
    }

    #[test]
    fn a_manifest_cannot_claim_folders_or_files_elsewhere() {
        let root = TempDir::new().unwrap();
        let path = root.path().join("out");
        fs::create_dir_all(path.join("folder")).unwrap();
        fs::write(root.path().join("outside"), "mine").unwrap();
        let manifest =
            r#"{"format_version": 1, "llapsim_version": "0", "files": ["../outside", "folder", ""]}"#;
        fs::write(path.join(MANIFEST), manifest).unwrap();
        publish(&path, &["a"], "1").unwrap();
        assert_eq!(contents(root.path()), ["out=", "outside=mine"]);
        assert_eq!(contents(&path), ["a=1", "folder="]);
    }

    #[test]
    fn a_place_that_cannot_hold_a_folder_is_refused_at_once() {
        let root = TempDir::new().unwrap();
        fs::write(root.path().join("file"), "").unwrap();
        assert!(destination(&root.path().join("file"), &["a"]).is_err());
        assert!(destination(&root.path().join("file/below"), &["a"]).is_err());
    }
}
