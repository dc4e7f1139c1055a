//! Keeps a recorded run as SimGrid's traces.
//!
//! The files are read several times, and never held in memory. Traces have one communicator, so
//! the messages of the others get tags of their own.

mod hindsight;
mod player;

use std::path::Path;

use mh_filters::WriteError;
use mh_filters::trace::{self, Script, Visitor};
use mh_model::units::FLOPS_AT_SPEED_ONE;
use mh_model::{HostId, Platform, Rank};
use mh_source::Diagnostic;

use super::{RecordError, Recording};
use hindsight::Hindsight;
use player::Player;

/// Writes a folder that `metapl replay` reads, for a run whose ranks were on `placement`. Returns
/// a sentence for each approximation.
///
/// # Panics
/// Unless there is one host for each rank.
pub fn write_traces(
    recording: &Recording,
    platform: &Platform,
    placement: &[HostId],
    folder: &Path,
) -> Result<Vec<String>, RecordError> {
    let speeds = placement.iter().map(|&host| platform.host(host).speed * FLOPS_AT_SPEED_ONE);
    let run = Run { recording, hindsight: Hindsight::of(recording)?, speeds: speeds.collect() };
    let mut notes = run.hindsight.notes();
    notes.extend(trace::write_script(platform, placement, &run, folder)?);
    Ok(notes)
}

struct Run<'a> {
    recording: &'a Recording,
    hindsight: Hindsight,
    /// The flops a second of each rank.
    speeds: Vec<f64>,
}

impl Script for Run<'_> {
    fn ranks(&self) -> u32 {
        self.recording.ranks()
    }

    fn play(&self, rank: Rank, visit: &mut Visitor) -> Result<(), WriteError> {
        let mut player = Player::new(&self.hindsight, rank, self.speeds[rank as usize], visit);
        self.recording.calls(rank).try_for_each(|call| {
            player.play(call.map_err(|error| Diagnostic::error(error.to_string()))?)
        })
    }
}
