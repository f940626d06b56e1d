//! Checks that shards make up exactly one study, and joins them.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use super::file::{self, Contents, StoredRun};
use super::header::{Header, this_build};
use super::{Shard, files_in};
use crate::error::{Origin, Problem, Result, Warnings};
use crate::scenario::{Overrides, Scenario};
use crate::study::{Study, simulations};

/// How much of a differing line an error quotes.
const QUOTED_CHARS: usize = 60;

/// Every shard of a scenario.
pub struct Shards {
    pub scenario: Scenario,
    /// By position in the list of simulations.
    runs: BTreeMap<usize, StoredRun>,
}

struct Member {
    path: PathBuf,
    runs: BTreeMap<usize, StoredRun>,
}

impl Shards {
    /// Each place, of at least one, is a shard's file or a folder of them.
    pub fn gather(places: &[PathBuf], warnings: &mut Warnings) -> Result<Self> {
        let paths = places.iter().map(|place| shards_at(place)).collect::<Result<Vec<_>>>()?.concat();
        let build = this_build()?;
        let Contents { header: first, runs, .. } = read(&paths[0], build)?;
        let mut members = BTreeMap::from([(first.shard.number, Member { path: paths[0].clone(), runs })]);
        for path in &paths[1..] {
            let Contents { header, runs, .. } = read(path, build)?;
            check_match(&header, &first, &paths[0]).map_err(|problem| problem.at(&origin(path)))?;
            if let Some(earlier) = members.insert(header.shard.number, Member { path: path.clone(), runs }) {
                let cause =
                    format!("shard {} is repeated: it is also `{}`", header.shard, earlier.path.display());
                return Err(Problem::new(cause).at(&origin(path)).help("give each shard once"));
            }
        }
        let count = first.shard.count;
        check_none_missing(
            &(1..=count).filter(|number| !members.contains_key(number)).collect::<Vec<_>>(),
            count,
        )?;

        let scenario = Scenario::parse(&first.resolved, &paths[0], &Overrides::default(), warnings)?;
        let scenario = Scenario { name: first.name, resolved: first.resolved, ..scenario };
        let (total, mut runs) = (simulations(&scenario).len(), BTreeMap::new());
        for (number, member) in members {
            let shard = Shard { number, count };
            if !shard.positions(total).eq(member.runs.keys().copied()) {
                let (sound, due) = (member.runs.len(), shard.positions(total).count());
                return Err(Problem::new(format!(
                    "shard {shard} is damaged: {sound} of its {due} runs can be read"
                ))
                .at(&origin(&member.path))
                .help("copy it again, or repeat its `llapsim run`, which reuses the sound runs"));
            }
            runs.extend(member.runs);
        }
        Ok(Self { scenario, runs })
    }

    pub fn study(&self) -> Result<Study<'_>> {
        Study::of_stored(&self.scenario, self.runs.values().cloned())
    }
}

/// At least one.
fn shards_at(place: &Path) -> Result<Vec<PathBuf>> {
    if !place.is_dir() {
        return Ok(vec![place.into()]);
    }
    let paths = files_in(place, Shard::FILE_PREFIX)
        .map_err(|error| crate::text::unreadable(&error, &origin(place)))?;
    if paths.is_empty() {
        return Err(Problem::new("a shard is missing: this folder holds no finished one")
            .at(&origin(place))
            .help("`llapsim run --shard I/N` writes shard-I-of-N.runs when it ends, and resumes if it was cut short"));
    }
    Ok(paths)
}

fn read(path: &Path, build: u64) -> Result<Contents> {
    let contents = File::open(path)
        .and_then(|file| file::scan(&file, &path.into()))
        .map_err(|error| Problem::new(format!("cannot be read as a shard: {error}")).at(&origin(path)))?;
    if contents.header.build != build {
        return Err(Problem::new(format!(
            "shard {} was made by another build of llapsim",
            contents.header.shard
        ))
        .at(&origin(path))
        .help("use copies of one llapsim file for every shard and for the merge"));
    }
    Ok(contents)
}

fn check_match(header: &Header, first: &Header, first_path: &Path) -> Result<()> {
    let mismatch = |how: String| {
        Problem::new(format!("shard {} does not match `{}`: {how}", header.shard, first_path.display()))
    };
    if header.resolved != first.resolved {
        let (own, other) = first_difference(&header.resolved, &first.resolved);
        return Err(mismatch(format!("its scenario has `{own}` in place of `{other}`"))
            .help("run every shard with the same scenario, input files, --set and --seed"));
    }
    if header.shard.count != first.shard.count {
        return Err(mismatch(format!("that is one of {} shards", first.shard.count))
            .help("give every shard the same N in --shard I/N, and remove the shards of other splits"));
    }
    Ok(())
}

fn first_difference(one: &str, other: &str) -> (String, String) {
    let alike = one.lines().zip(other.lines()).take_while(|(a, b)| a == b).count();
    let quoted =
        |text: &str| text.lines().nth(alike).unwrap_or_default().trim().chars().take(QUOTED_CHARS).collect();
    (quoted(one), quoted(other))
}

fn check_none_missing(missing: &[u16], count: u16) -> Result<()> {
    let cause = match missing {
        [] => return Ok(()),
        [number] => format!("shard {number}/{count} is missing"),
        _ => format!("shards {} of {count} are missing", as_ranges(missing)),
    };
    Err(Problem::new(cause)
        .help("name the folder of every shard, and repeat any `llapsim run --shard` that did not end"))
}

/// As `sbatch --array` takes them: `2,5-7`.
fn as_ranges(numbers: &[u16]) -> String {
    let range = |span: &[u16]| match span {
        [first, .., last] => format!("{first}-{last}"),
        _ => span[0].to_string(),
    };
    numbers.chunk_by(|a, b| a + 1 == *b).map(range).collect::<Vec<_>>().join(",")
}

fn origin(path: &Path) -> Origin {
    Origin::new(path.to_string_lossy())
}
