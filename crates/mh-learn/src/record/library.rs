//! The recorder's source, and its compilation.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use super::RecordError;

/// Names the folder in which each rank writes its file. It must exist on every host.
pub const FOLDER_VARIABLE: &str = "MHSTARTER_RECORDING";

macro_rules! sources {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("c/", $name)))),*] };
}

/// The name and the text of each file. The first includes the others.
pub const SOURCES: &[(&str, &str)] = sources![
    "recorder.c",
    "call.h",
    "clock.h",
    "communicators.h",
    "file.h",
    "notes.h",
    "requests.h",
    "sites.h",
    "support.h",
    "symbols.h",
    "table.h",
    "wrap_collectives.h",
    "wrap_communicators.h",
    "wrap_lifetime.h",
    "wrap_messages.h",
    "wrap_requests.h",
    "wrap_unmodelled.h",
];

/// `--as-needed` drops the MPI library, which the recorder finds at run time.
const FLAGS: [&str; 6] = ["-std=gnu11", "-O2", "-shared", "-fPIC", "-pthread", "-Wl,--as-needed"];

/// Builds the library for the MPI of `mpicc`. `output` appears whole, or not at all.
pub fn compile(mpicc: &Path, output: &Path) -> Result<(), RecordError> {
    let unwritable = |cause| RecordError::Unwritable { path: output.to_owned(), cause };
    let output = std::path::absolute(output).map_err(unwritable)?;
    let folder = output.parent().unwrap_or(&output);
    fs::create_dir_all(folder).map_err(unwritable)?;
    let draft = tempfile::tempdir_in(folder).map_err(unwritable)?;
    for (name, text) in SOURCES {
        fs::write(draft.path().join(name), text).map_err(unwritable)?;
    }
    let library = draft.path().join("recorder.so");
    let run = Command::new(mpicc)
        .args(FLAGS)
        .arg(draft.path().join(SOURCES[0].0))
        .args(["-ldl", "-o"])
        .arg(&library)
        .stdin(Stdio::null())
        .output()
        .map_err(|cause| RecordError::NoCompiler { mpicc: mpicc.to_owned(), cause })?;
    if !run.status.success() || !library.exists() {
        let said = String::from_utf8_lossy(&run.stderr);
        let said = Vec::from_iter(said.lines().take(20)).join("\n");
        return Err(RecordError::Compilation { mpicc: mpicc.to_owned(), said });
    }
    fs::rename(library, &output).map_err(unwritable)
}
