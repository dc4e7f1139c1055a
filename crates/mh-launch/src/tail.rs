//! Passes a file on as it is written.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;

/// A file that grows, or is yet to appear.
pub struct Tail<'a> {
    path: &'a Path,
    copied: u64,
    sink: &'a mut dyn Write,
}

impl<'a> Tail<'a> {
    /// It begins at the start of the file.
    pub fn new(path: &'a Path, sink: &'a mut dyn Write) -> Self {
        Self { path, copied: 0, sink }
    }

    /// Copies what has been added since the last call.
    pub fn copy_more(&mut self) -> io::Result<()> {
        // Only opening it anew makes NFS show what other hosts have written.
        let mut file = match File::open(self.path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(()),
            file => file?,
        };
        file.seek(SeekFrom::Start(self.copied))?;
        self.copied += io::copy(&mut file, self.sink)?;
        self.sink.flush()
    }
}
