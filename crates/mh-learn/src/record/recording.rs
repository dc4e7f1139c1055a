//! The files of one run.

use std::fs;
use std::path::{Path, PathBuf};

use mh_model::Rank;

use super::calls::Calls;
use super::error::Flaw;
use super::{RecordError, header};
use crate::Call;

/// A process leaves this if its rank has a file already.
const REPEATED: &str = "repeated";
const SUFFIX: &str = ".calls";

/// A run of which every rank was recorded to its end.
#[derive(Clone, Debug)]
pub struct Recording {
    folder: PathBuf,
    ranks: u32,
}

impl Recording {
    /// Checks that `folder` has a finished file for each rank.
    pub fn open(folder: &Path) -> Result<Self, RecordError> {
        let present = ranks_in(folder)?;
        let &first = present.first().ok_or(RecordError::Empty)?;
        let ranks = header::open(&path(folder, first), first)?.0.ranks;
        for &rank in &present {
            if header::open(&path(folder, rank), rank)?.0.ranks != ranks {
                return Err(Flaw::Content("it is of another run").of(path(folder, rank)));
            }
        }
        match (0..ranks).find(|&rank| present.get(rank as usize) != Some(&rank)) {
            Some(rank) => Err(RecordError::Missing { rank, ranks }),
            None => Ok(Self { folder: folder.to_owned(), ranks }),
        }
    }

    /// The rank count.
    pub fn ranks(&self) -> u32 {
        self.ranks
    }

    /// Reads what `rank` did, as it goes. The last item is the rank's end, or an error.
    pub fn calls(&self, rank: Rank) -> impl Iterator<Item = Result<Call, RecordError>> + use<> {
        let path = path(&self.folder, rank);
        let mut reader =
            Some(header::open(&path, rank).map(|(header, file)| Calls::new(header, file)));
        std::iter::from_fn(move || {
            let next = match reader.as_mut()? {
                Ok(calls) => calls.next().map_err(|flaw| flaw.of(&path)).transpose(),
                Err(_) => return reader.take()?.err().map(Err),
            };
            if let Some(Err(_)) = next {
                reader = None;
            }
            next
        })
    }
}

fn path(folder: &Path, rank: Rank) -> PathBuf {
    folder.join(format!("{rank}{SUFFIX}"))
}

/// The ranks that have a file, in order.
fn ranks_in(folder: &Path) -> Result<Vec<Rank>, RecordError> {
    let unreadable = |cause| Flaw::Io(cause).of(folder);
    let mut ranks = Vec::new();
    for entry in fs::read_dir(folder).map_err(unreadable)? {
        let name = entry.map_err(unreadable)?.file_name();
        if name == REPEATED {
            return Err(RecordError::Repeated);
        }
        ranks.extend(name.to_str().and_then(|it| it.strip_suffix(SUFFIX)?.parse::<Rank>().ok()));
    }
    ranks.sort_unstable();
    Ok(ranks)
}
