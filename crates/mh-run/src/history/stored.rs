//! A folder for each model, with a file for each run, whose name sorts by time.

use std::path::{Path, PathBuf};

use mh_source::Diagnostic;

use super::{Run, full_path};
use crate::Scenario;
use crate::store::{self, Digest, record};

const FOLDER: &str = "history";
const VERSION: u32 = 1;

impl Scenario {
    /// Adds a run of this scenario to the history, or brings it up to date.
    pub fn remember(&self, run: &Run) -> Result<(), Diagnostic> {
        record::write(&self.path_of(run)?, VERSION, run)
    }

    /// Takes back a run that never began.
    pub fn forget(&self, run: &Run) {
        let _ = self.path_of(run).map(std::fs::remove_file);
    }

    fn path_of(&self, run: &Run) -> Result<PathBuf, Diagnostic> {
        Ok(folder_of(self)?.join(format!("{:018.6}-{}.json", run.requested, std::process::id())))
    }
}

/// The latest runs, newest first: of every description, or of the one at a path.
pub fn latest(description: Option<&Path>, count: usize) -> Result<Vec<Run>, Diagnostic> {
    let paths = store::entries(&store::state_folder(FOLDER)?).flat_map(|it| store::entries(&it));
    let wanted = description.map(full_path);
    let is_wanted = |run: &Run| wanted.as_ref().is_none_or(|it| it == Path::new(&run.description));
    Ok(newest_first(paths).filter(is_wanted).take(count).collect())
}

/// The latest runs of the same description and command under the same launcher, newest first.
pub fn of_model(scenario: &Scenario, count: usize) -> Vec<Run> {
    let paths = folder_of(scenario).into_iter().flat_map(|folder| store::entries(&folder));
    newest_first(paths).take(count).collect()
}

fn newest_first(paths: impl Iterator<Item = PathBuf>) -> impl Iterator<Item = Run> {
    let mut paths = Vec::from_iter(paths);
    paths.sort_by_cached_key(|path| path.file_name().map(ToOwned::to_owned));
    paths.into_iter().rev().filter_map(|path| record::read(&path, VERSION)).map(Run::settled)
}

fn folder_of(scenario: &Scenario) -> Result<PathBuf, Diagnostic> {
    let mut digest = Digest::default();
    let words = scenario.replacement.iter().flatten().map(String::as_str);
    let texts = scenario.model.texts().chain([scenario.profile.launcher.name()]).chain(words);
    texts.for_each(|text| digest.add_text(text));
    Ok(store::state_folder(FOLDER)?.join(digest.finish()))
}
