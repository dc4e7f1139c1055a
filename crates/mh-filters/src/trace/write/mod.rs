//! Writes a folder that `smpirun -replay` can run in.

mod folder;
mod pieces;
mod rank;
mod script;
mod survey;

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;

use mh_model::{HostId, Platform, Program};

use super::SPEEDS_FOLDER;
use crate::platform::write::write_schedule;
use crate::{Matches, WriteError};
use folder::Draft;
pub use folder::discard_draft;
use script::Walked;
pub use script::{Script, Visitor, for_each_post};
use survey::Survey;

/// The file that lists the trace of each rank.
pub const INDEX: &str = "traces.txt";
/// The file that describes the hosts and links.
pub const PLATFORM: &str = "platform.xml";
/// The file that gives the host of each rank.
pub const HOSTFILE: &str = "hostfile";

const RANKS_FOLDER: &str = "ranks";

/// Writes [`INDEX`], [`PLATFORM`], [`HOSTFILE`] and the files that they name into `folder`,
/// which is made if need be. Returns a sentence for each thing that SimGrid can only approximate.
///
/// An earlier set is replaced once the new one is complete. Other files are never touched.
pub fn write(
    platform: &Platform,
    placement: &[HostId],
    program: &Program,
    matches: &Matches,
    folder: &Path,
) -> Result<Vec<String>, WriteError> {
    write_script(platform, placement, &Walked(program, matches), folder)
}

/// Does what [`write()`] does, for actions from any source.
pub fn write_script(
    platform: &Platform,
    placement: &[HostId],
    script: &dyn Script,
    folder: &Path,
) -> Result<Vec<String>, WriteError> {
    assert_eq!(placement.len(), script.ranks() as usize, "each rank has a host");
    let survey = Survey::new(script)?;
    write_surveyed(platform, placement, &survey, folder).map_err(|error| match error {
        WriteError::Io(cause) => WriteError::Folder { path: folder.to_owned(), cause },
        other => other,
    })
}

fn write_surveyed(
    platform: &Platform,
    placement: &[HostId],
    survey: &Survey,
    folder: &Path,
) -> Result<Vec<String>, WriteError> {
    let mut draft = Draft::new(folder)?;
    let ranks = 0..survey.script.ranks();
    let rank_file = |rank| format!("{RANKS_FOLDER}/{rank}.txt");

    let written =
        draft.add(PLATFORM, |out| Ok(crate::platform::write::write(platform, placement, out)?))?;
    for (number, schedule) in written.schedules.iter().enumerate() {
        let name = format!("{SPEEDS_FOLDER}/{number}.txt");
        draft.add(&name, |out| Ok(write_schedule(schedule, out)?))?;
    }
    draft.add(HOSTFILE, |out| {
        Ok(placement.iter().try_for_each(|host| writeln!(out, "{}", written.names[host]))?)
    })?;
    let mut notes = BTreeSet::new();
    for rank in ranks.clone() {
        draft.add(&rank_file(rank), |out| rank::write(survey, rank, &mut notes, out))?;
    }
    draft.add(INDEX, |out| {
        Ok(ranks.clone().try_for_each(|rank| writeln!(out, "{}", rank_file(rank)))?)
    })?;
    draft.publish()?;
    Ok(written.notes.into_iter().chain(notes.into_iter().map(str::to_owned)).collect())
}
