//! What `setup` has measured.

use mh_gauge::{Path, Site};
use mh_model::hostlist;
use mh_model::units::{Bytes, Seconds};
use mh_run::Scenario;
use mh_run::calibration::Calibration;

use super::table;

/// `scenario` has recalled `calibration`.
pub fn calibration(scenario: &Scenario, calibration: &Calibration) -> String {
    let names = |site: &Site| hostlist::abridged(site.hosts.iter().map(|host| host.name.as_str()));
    let row = |hosts: String, speed: String, path: Option<Path>| {
        let [latency, bandwidth] = path.map_or(["-", "-"].map(String::from), |path| {
            let burst = (path.burst > 0.0).then(|| format!(" after {}", Bytes(path.burst)));
            let bandwidth = format!("{}/s{}", Bytes(path.bandwidth), burst.unwrap_or_default());
            [Seconds(path.latency).to_string(), bandwidth]
        });
        [hosts, speed, latency, bandwidth]
    };
    let sites = &calibration.survey.sites;
    let mut rows = vec![["hosts", "speed", "latency", "bandwidth"].map(String::from)];
    rows.extend(sites.iter().map(|site| {
        let speeds = site.hosts.iter().map(|host| host.speed / calibration.reference);
        let [least, most] = [f64::min, f64::max].map(|pick| speeds.clone().reduce(pick));
        let mut speeds = Vec::from_iter(least.into_iter().chain(most).map(|it| format!("{it:.2}")));
        speeds.dedup();
        row(names(site), speeds.join(" to "), site.within)
    }));
    rows.extend(calibration.survey.crossings.iter().map(|crossing| {
        let ends = crossing.sites.map(|site| names(&sites[site]));
        row(ends.join(" to "), String::new(), Some(crossing.path))
    }));
    let profile = scenario.profile;
    let [once, for_host, host_work, rank_work] =
        [profile.delay, profile.delay_for_host, profile.work_for_host, profile.work_for_rank]
            .map(Seconds);
    format!(
        "{}\n\nStart-up under {}: waits {once}, and {for_host} a host; \
         computes {host_work} a host, and {rank_work} a rank.\n",
        table(rows, &[1, 2, 3]),
        profile.launcher,
    )
}
