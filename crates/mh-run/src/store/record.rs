//! One stored file: JSON that states its format version, and is replaced atomically.

use std::fs;
use std::path::Path;

use mh_source::Diagnostic;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::OutputFile;

#[derive(Serialize, Deserialize)]
struct Record<T> {
    version: u32,
    content: T,
}

/// The content, unless the file is missing, damaged or of another version.
pub fn read<T: DeserializeOwned>(path: &Path, version: u32) -> Option<T> {
    let bytes = path.is_file().then(|| fs::read(path).ok())??;
    let record: Record<T> = serde_json::from_slice(&bytes).ok()?;
    (record.version == version).then_some(record.content)
}

/// Of writers that race, the last wins, and readers never see a mixture.
pub fn write(path: &Path, version: u32, content: &impl Serialize) -> Result<(), Diagnostic> {
    // If this fails, creating the file does too, and says why.
    let _ = path.parent().map(super::make_folder);
    let bytes = serde_json::to_vec(&Record { version, content }).expect("records have plain keys");
    OutputFile::create(path)?.commit_with(&bytes)
}
