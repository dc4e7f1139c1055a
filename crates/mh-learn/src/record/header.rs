//! The start of a rank's file, which says whether the rest is whole.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use mh_model::Rank;

use super::RecordError;
use super::error::Flaw;

const MAGIC: &[u8; 8] = b"MHRECORD";
const VERSION: u64 = 1;
const BYTES: usize = 64;

/// What a finished file says of itself.
#[derive(Clone, Copy, Debug)]
pub struct Header {
    pub ranks: u32,
    pub checksum: u64,
    /// The CPU nanoseconds after `MPI_Finalize`.
    pub computed_after_end: u64,
}

/// Opens the file of `rank`, at its first record.
pub fn open(path: &Path, rank: Rank) -> Result<(Header, File), RecordError> {
    let unreadable = |cause| Flaw::Io(cause).of(path);
    let damaged = |flaw| Err(Flaw::Content(flaw).of(path));
    let mut file = File::open(path).map_err(unreadable)?;
    let size = file.metadata().map_err(unreadable)?.len();
    if size < BYTES as u64 {
        return Err(RecordError::Unfinished { rank });
    }
    let mut words = [[0; 8]; BYTES / 8];
    file.read_exact(words.as_flattened_mut()).map_err(unreadable)?;
    let [_, version, owner, ranks, error, length, checksum, computed_after_end] =
        words.map(u64::from_le_bytes);
    if &words[0] != MAGIC {
        return damaged("it is not a recording");
    }
    if version != VERSION {
        return Err(RecordError::Version { path: path.to_owned(), version });
    }
    if owner != u64::from(rank) || owner >= ranks || ranks > u64::from(u32::MAX) {
        return damaged("it is of another rank");
    }
    if error != 0 {
        return Err(RecordError::Lost { rank, cause: io::Error::from_raw_os_error(error as i32) });
    }
    if length == 0 {
        return Err(RecordError::Unfinished { rank });
    }
    if length != size - BYTES as u64 {
        return damaged("its length has changed");
    }
    Ok((Header { ranks: ranks as u32, checksum, computed_after_end }, file))
}
