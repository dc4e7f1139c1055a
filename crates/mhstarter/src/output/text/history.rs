//! Past runs, with what was predicted beside what was measured.

use std::path::Path;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use mh_model::hostlist;
use mh_model::units::Seconds;
use mh_run::history::Run;

use super::table;

/// The newest of `runs` comes first there, and last here.
pub fn history(runs: &[Run]) -> String {
    if runs.is_empty() {
        return "No run is on record.".to_owned();
    }
    let heading =
        ["requested", "application", "ranks", "hosts", "predicted", "measured", "error", "status"];
    let zone = TimeZone::system();
    let rows = runs.iter().rev().map(|run| {
        let time = Timestamp::from_second(run.requested as i64).unwrap_or_default();
        let name = Path::new(&run.description).file_name().unwrap_or_default().display();
        let settings = run.settings.iter().map(|(name, value)| format!(" -D {name}={value}"));
        let hosts = hostlist::expand(&run.hosts).unwrap_or_default();
        let hosts = hostlist::abridged(hosts.iter().map(String::as_str));
        let [measured, error, status] =
            run.measured.map_or(["-", "", "-"].map(String::from), |it| {
                let error = format!("{:+.0}%", (run.predicted() / it.total - 1.0) * 100.0);
                let error = if it.exit_code == 0 { error } else { String::new() };
                [Seconds(it.total).to_string(), error, it.exit_code.to_string()]
            });
        [
            time.to_zoned_datetime(zone.clone()).strftime("%F %T").to_string(),
            format!("{name}{}", String::from_iter(settings)),
            run.ranks.to_string(),
            run.job.as_ref().map_or(hosts, |job| format!("job {}", job.id)),
            Seconds(run.predicted()).to_string(),
            measured,
            error,
            status,
        ]
    });
    table([heading.map(String::from)].into_iter().chain(rows), &[2, 4, 5, 6, 7])
}
