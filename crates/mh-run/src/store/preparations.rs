//! Simulations made ahead of time, filed under the content of everything that went into them.

use std::path::PathBuf;

use mh_model::Application;
use mh_model::platform::Host;
use mh_plan::Prepared;
use mh_source::Diagnostic;
use serde::{Deserialize, Serialize};

use super::{Digest, record};
use crate::{Constraints, Scenario};

const VERSION: u32 = 1;

/// A folder for each model, with a file for each set of machines. It is only a cache.
pub struct Preparations {
    folder: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    /// Shows damage that leaves the file readable.
    checksum: String,
    prepared: Prepared,
}

impl Preparations {
    /// The user's store, if there is a folder for one. It need not exist yet.
    pub fn open() -> Option<Self> {
        Some(Self { folder: super::cache_folder("prepared")? })
    }

    pub fn find(&self, scenario: &Scenario) -> Option<Prepared> {
        // Most models have no folder, and then a large platform need not be hashed.
        let folder = Some(self.folder_of(scenario)).filter(|folder| folder.is_dir())?;
        let entry: Entry = record::read(&folder.join(file_name(scenario)), VERSION)?;
        (entry.checksum == checksum(&entry.prepared)).then_some(entry.prepared)
    }

    pub fn keep(&self, scenario: &Scenario, prepared: &Prepared) -> Result<(), Diagnostic> {
        let entry = Entry { checksum: checksum(prepared), prepared: prepared.clone() };
        record::write(&self.folder_of(scenario).join(file_name(scenario)), VERSION, &entry)
    }

    fn folder_of(&self, scenario: &Scenario) -> PathBuf {
        let mut digest = Digest::default();
        digest.add(env!("CARGO_PKG_VERSION"));
        let settings = scenario.model.settings().flat_map(<[&str; 2]>::from);
        scenario.model.texts().chain(settings).for_each(|text| digest.add_text(text));
        self.folder.join(digest.finish())
    }
}

/// Load and free memory change by the minute, and a preparation holds whatever they are.
fn file_name(Scenario { model, machines, profile, constraints, .. }: &Scenario) -> String {
    let (platform, mut digest) = (&machines.platform, Digest::default());
    for host in &platform.hosts {
        digest.add(Host { load: Vec::new(), memory: None, ..host.clone() });
    }
    digest.add((&platform.ports, &platform.links, &platform.clusters, &platform.routes));
    digest.add((platform.client, &machines.offered, &machines.placement, profile));
    let Constraints { ranks, max_cores, oversubscribe, .. } = constraints;
    digest.add((ranks, max_cores, oversubscribe, constraints.target(model.target())));
    digest.finish() + ".json"
}

fn checksum(prepared: &Prepared) -> String {
    let mut digest = Digest::default();
    digest.add(prepared);
    digest.finish()
}
