//! What is kept from one command to the next.

mod digest;
mod preparations;
pub mod record;

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

pub use digest::Digest;
use etcetera::BaseStrategy;
use mh_source::Diagnostic;
pub use preparations::Preparations;

/// A folder for what cannot be worked out again. It need not exist yet.
pub fn state_folder(name: &str) -> Result<PathBuf, Diagnostic> {
    let state = etcetera::choose_base_strategy().ok().and_then(|folders| folders.state_dir());
    state.map(|state| state.join("mhstarter").join(name)).ok_or_else(|| {
        Diagnostic::error("there is no folder to keep state in")
            .help("set `HOME` or `XDG_STATE_HOME`")
    })
}

/// A folder for what can be worked out again, if there is a place for one. It need not exist yet.
pub fn cache_folder(name: &str) -> Option<PathBuf> {
    Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("mhstarter").join(name))
}

/// Makes a folder, and any above it, that only the user can read.
pub fn make_folder(folder: &Path) -> std::io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

/// The paths in `folder`, which are none if it is missing.
pub fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}

/// The seconds from 1970 to `time`.
pub fn timestamp(time: SystemTime) -> f64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64()
}
