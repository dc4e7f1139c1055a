//! Folders that are removed however we end.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::{env, io};

use mh_source::Diagnostic;

use super::during;
use crate::store;

/// Begins the name of a scratch folder.
pub const PREFIX: &str = ".mhstarter-trials-";

/// Waits for the end of its input. Ranks may have left read-only folders, or still be writing.
const JANITOR: &str = r#"PATH=/usr/bin:/bin:$PATH
read -r _
for pause in 0 0 3 15; do sleep $pause; rm -rf -- "$1" && exit; chmod -R u+rwx -- "$1"; done"#;

/// A folder, and a shell that removes it when our pipe closes, as it does even after SIGKILL.
pub struct Scratch {
    path: PathBuf,
    janitor: Child,
}

impl Scratch {
    /// A private one. Other hosts are only known to share the working folder.
    pub fn new(chosen: Option<&Path>, is_for_other_hosts: bool) -> Result<Self, Diagnostic> {
        let cache = || store::cache_folder("trials").filter(|it| store::make_folder(it).is_ok());
        let usual = if is_for_other_hosts { ".".into() } else { env::temp_dir() };
        match chosen {
            Some(base) => Self::within(base),
            None => Self::within(&usual).or_else(|error| Self::within(&cache().ok_or(error)?)),
        }
    }

    /// Makes `path`, which must be new.
    pub fn at(path: PathBuf) -> io::Result<Self> {
        fs::create_dir(&path)?;
        Self::guard(path)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    fn within(base: &Path) -> Result<Self, Diagnostic> {
        let make = || {
            let base = base.canonicalize()?;
            // It goes into `LD_PRELOAD`, and into arguments that may be scripts.
            if !mh_launch::is_plain_path(&base) {
                return Err(io::Error::other("its path may hold only letters, digits and `._-`"));
            }
            let private = Permissions::from_mode(0o700);
            let folder =
                tempfile::Builder::new().prefix(PREFIX).permissions(private).tempdir_in(base)?;
            Self::guard(folder.path().to_owned()).inspect(|_| drop(folder.keep()))
        };
        make().map_err(during(&format!("run trials in `{}`", base.display())))
    }

    fn guard(path: PathBuf) -> io::Result<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", JANITOR, "mhstarter-janitor"]).arg(&path);
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        // Ctrl-C must spare it.
        Ok(Self { janitor: shell.process_group(0).spawn()?, path })
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // Waiting closes the pipe first.
        let _ = self.janitor.wait();
    }
}
