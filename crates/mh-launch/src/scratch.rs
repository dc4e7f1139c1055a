//! Private files that last as long as their launch. Their paths need no quoting, since starters
//! split them at spaces and Globus puts them into URLs.

use std::env;
use std::fs::Permissions;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempDir};

use crate::LaunchError;

const PREFIX: &str = "mhstarter-";

/// A file, and the text that it was given.
#[derive(Debug)]
pub(crate) struct ScratchFile {
    file: NamedTempFile,
    pub text: String,
}

impl ScratchFile {
    pub fn new(text: String) -> Result<Self, LaunchError> {
        let file = NamedTempFile::with_prefix_in(PREFIX, base())
            .and_then(|mut file| file.write_all(text.as_bytes()).map(|()| file))
            .map_err(LaunchError::during("write a temporary file"))?;
        Ok(Self { file, text })
    }

    pub fn path(&self) -> String {
        self.file.path().to_string_lossy().into_owned()
    }
}

/// A folder, empty at first.
#[derive(Debug)]
pub(crate) struct ScratchFolder(TempDir);

impl ScratchFolder {
    pub fn new() -> Result<Self, LaunchError> {
        let private = Permissions::from_mode(0o700);
        let folder =
            tempfile::Builder::new().prefix(PREFIX).permissions(private).tempdir_in(base());
        folder.map(Self).map_err(LaunchError::during("make a temporary folder"))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }
}

fn base() -> PathBuf {
    Some(env::temp_dir()).filter(|base| is_plain(base)).unwrap_or_else(|| "/tmp".into())
}

/// Whether `path` is absolute, and means itself to a shell, to ssh and in a URL.
pub fn is_plain(path: &Path) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "/._-".contains(c);
    path.is_absolute() && path.to_str().is_some_and(|text| text.chars().all(is_plain))
}
