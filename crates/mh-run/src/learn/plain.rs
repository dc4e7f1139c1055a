//! Times the ranks of a program without MPI, and sees whether it loads MPI after all.

use std::fs;
use std::path::Path;

use mh_launch::MpiLibrary;
use mh_learn::{Call, Operation};
use mh_model::Command;
use mh_model::platform::Host;
use mh_source::Diagnostic;

use crate::store;

/// Begins the names of the loader's logs, of which each process has one.
const LOG: &str = "loaded";
/// The seconds by which the clocks of `plain.sh` may be off.
const RESOLUTION: f64 = 0.03;
/// The share of a rank's CPU time that it may lose to load that the probe did not see.
const NOISE: f64 = 0.1;

/// Has each rank of `command` leave its times in `folder`.
pub fn timed(command: Command, folder: &Path) -> Command {
    let first = ["-c", include_str!("plain.sh"), "mhstarter", &folder.to_string_lossy()];
    let arguments = first.map(String::from).into_iter().chain([command.path]);
    let arguments = arguments.chain(command.arguments).collect();
    Command { path: "/bin/sh".to_owned(), arguments, ..command }
}

/// The variables that have the loader note each library in `folder`.
pub fn watching(folder: &Path) -> [(String, String); 2] {
    let logs = folder.join(LOG).to_string_lossy().into_owned();
    [("LD_DEBUG".into(), "files".into()), ("LD_DEBUG_OUTPUT".into(), logs)]
}

/// Whether some process has loaded MPI, and then which, if that is known.
pub fn loaded_mpi(folder: &Path) -> Option<Option<MpiLibrary>> {
    let logs = store::entries(folder).filter(|path| path.file_stem().is_some_and(|it| it == LOG));
    let mut found = None;
    for log in logs.flat_map(fs::read) {
        let log = String::from_utf8_lossy(&log);
        let paths = log.lines().filter_map(|line| Some(line.split_once("calling init: ")?.1));
        for family in paths.filter_map(|path| mh_launch::mpi_family(path.rsplit('/').next()?)) {
            found = Some(found.flatten().or(family));
        }
    }
    found
}

/// The only step of `rank`, which was one of so many `neighbours` on `host`.
pub fn call(folder: &Path, rank: u32, host: &Host, neighbours: usize) -> Result<Call, Diagnostic> {
    let times = fs::read_to_string(folder.join(rank.to_string())).ok();
    let (time, computed) = times.as_deref().and_then(parse).ok_or_else(|| {
        Diagnostic::error(format!("rank {rank} on {} has left no timing", host.name))
            .help("name a folder that has room, and that all hosts share, with `--scratch`")
    })?;
    let sharers = (host.load_at(0.0) + neighbours as f64) / host.cores;
    let idle = idle(time, computed, sharers);
    Ok(Call { site: 0, computed, time, operation: Operation::End { idle } })
}

/// The wall time and the CPU time.
fn parse(times: &str) -> Option<(f64, f64)> {
    let seconds = |word: &str| {
        let (minutes, seconds) = word.trim_end_matches('s').split_once('m').unwrap_or(("0", word));
        Some(60.0 * minutes.parse::<f64>().ok()? + seconds.replace(',', ".").parse::<f64>().ok()?)
    };
    let numbers: Vec<f64> = times.split_whitespace().map(seconds).collect::<Option<_>>()?;
    let [start, end, _, _, user, system] = numbers[..] else { return None };
    Some((end - start, user + system))
}

/// How long a rank has waited for a shared core is a guess, so what remains must exceed that.
fn idle(time: f64, computed: f64, sharers: f64) -> f64 {
    let queuing = computed * (sharers - 1.0).max(0.0);
    let rest = time - computed - queuing;
    if rest > RESOLUTION + NOISE * computed + queuing { rest } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_times_of_any_shell_are_read() {
        assert_eq!(
            parse("10.50 80.75\n0m0.010000s 0m0s\n1m2,250s 0m0.500s\n"),
            Some((70.25, 62.75))
        );
        assert_eq!(parse("10.50 80.75\n"), None);
    }

    #[test]
    fn waiting_for_a_core_is_not_idling() {
        assert_eq!([idle(3.0, 1.0, 0.5), idle(1.05, 1.0, 0.5)], [2.0, 0.0]);
        assert_eq!([idle(4.0, 1.0, 4.0), idle(4.0, 0.0, 4.0)], [0.0, 4.0]);
        assert_eq!([idle(2.5, 1.0, 2.0), idle(9.0, 1.0, 2.0)], [0.0, 7.0]);
    }
}
