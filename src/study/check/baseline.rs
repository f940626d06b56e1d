//! What a scenario is compared with: the scenario that an earlier result saved, or another scenario file.
//!
//! It is simulated again, so that both sides face the same arrivals in the same model for as many replications as
//! the verdict needs.

use std::path::Path;

use crate::error::{Problem, Result, Warnings};
use crate::scenario::{Overrides, Scenario, Variant};
use crate::study::stored::{FOLDER_FORMAT, MANIFEST};
use crate::text;

const REMAKE: &str = "give a result folder of `llapsim run`, or the scenario as it was before the change";

pub struct Baseline {
    pub scenario: Scenario,
}

impl Baseline {
    pub fn read(path: &Path) -> Result<Self> {
        let file = if path.is_file() {
            path.into()
        } else {
            check_format(path).map_err(|problem| problem.help(REMAKE))?;
            path.join("resolved.yaml")
        };
        // Its warnings were for whoever made it.
        let scenario = Scenario::load(&file, &Overrides::default(), &mut Warnings::default());
        Ok(Self { scenario: scenario.map_err(|problem| problem.about("the baseline"))? })
    }

    pub fn variant(&self, name: &str) -> Option<&Variant> {
        self.scenario.variants.iter().find(|variant| variant.name == name)
    }

    /// Where `compiled_with` names the files under review, gives each unchanged plan the server that it had in the
    /// baseline. Returns the names of those queries.
    pub fn freeze_compiled_with(&self, scenario: &mut Scenario) -> Vec<String> {
        let mut frozen = Vec::new();
        for variant in &mut scenario.variants {
            let earlier = self.variant(&variant.name).unwrap_or(&self.scenario.variants[0]);
            for query in variant.queries.iter_mut().filter(|query| query.is_compiled_with_live_files) {
                let same = earlier.queries.iter().find(|old| old.name == query.name);
                let same = same.filter(|old| old.plan.has_same_joins_and_sizes(&query.plan));
                if let Some(server) = same.and_then(|old| old.compiled_with.clone()) {
                    query.compiled_with = Some(server);
                    frozen.push(query.name.clone());
                }
            }
        }
        frozen.sort();
        frozen.dedup();
        frozen
    }
}

fn check_format(folder: &Path) -> Result<()> {
    let manifest = folder.join(MANIFEST);
    if !manifest.is_file() {
        let cause = if folder.is_dir() { "holds no finished result" } else { "is not a folder or a file" };
        return Err(Problem::new(format!("the baseline {cause}")).at(&text::origin(folder)));
    }
    let fields: serde_json::Value = serde_json::from_str(&text::read(&manifest)?).unwrap_or_default();
    if fields["format_version"] == FOLDER_FORMAT {
        return Ok(());
    }
    Err(Problem::new(format!("this is not format {FOLDER_FORMAT} of a result")).at(&text::origin(&manifest)))
}
