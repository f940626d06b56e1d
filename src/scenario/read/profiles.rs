//! Profiled queries: their files, and the clusters that ran them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::load;
use crate::error::{Origin, Result, Warnings};
use crate::plan::profile::Profile;
use crate::plan::scan::Storage;
use crate::plan::{Catalog, Plan, Request, Stated};
use crate::scenario::{Conditions, Query, Recorded};

/// A profile as it was read.
pub struct ProfileFile {
    pub profile: Arc<Profile>,
    pub plan: Arc<Plan>,
    pub conditions: Arc<Conditions>,
}

/// Reads profiles, most of which ran under the same conditions.
#[derive(Default)]
pub struct ProfileReader(BTreeMap<String, Arc<Conditions>>);

impl ProfileReader {
    pub fn read(&mut self, text: &str, file: &Origin) -> Result<ProfileFile> {
        let profile = Profile::parse(text, file)?;
        let key = profile.ran_under.to_string();
        if !self.0.contains_key(&key) {
            let conditions = load::conditions(&profile.ran_under, file, &[], &mut Warnings::default())?;
            self.0.insert(key.clone(), Arc::new(conditions));
        }
        Ok(ProfileFile {
            plan: Arc::new(profile.plan(file)),
            profile: Arc::new(profile),
            conditions: self.0[&key].clone(),
        })
    }
}

/// Gives each profiled query its record. The scenario's `tables` and `scale` are changes to what was recorded, so they
/// play no part in it.
pub fn anchor(queries: &mut [Query], profiled: &[(usize, Arc<ProfileFile>)], storage: Storage) {
    let plans: Vec<&Plan> = profiled.iter().map(|(_, file)| &*file.plan).collect();
    let catalog = Catalog::new(&plans, &BTreeMap::new(), storage, &mut Warnings::default());
    for (index, file) in profiled {
        let planner = &file.conditions.planner;
        let (observed, stated) = (&BTreeSet::new(), &Stated::default());
        let request = Request {
            plan: &file.plan,
            catalog: &catalog,
            scale: 1.0,
            compiled_with: Some(planner),
            observed,
            stated,
        };
        let dag = planner.compile(request, &mut Warnings::default());
        let query = &mut queries[*index];
        query.compiled_with = Some(planner.clone());
        query.recorded = Some(Arc::new(Recorded::new(file.profile.clone(), file.conditions.clone(), dag)));
    }
}
