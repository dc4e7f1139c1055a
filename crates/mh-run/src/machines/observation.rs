//! Replaces what is declared about hosts with what is found out.

use std::time::Duration;

use mh_launch::{Claims, ProbeError, ProbeOptions, Reading};
use mh_model::platform::Load;
use mh_model::{HostId, hostlist};
use mh_source::{Diagnostic, Diagnostics};
use rustc_hash::FxHashMap;

use super::Machines;
use super::identity::address;
use crate::Result;

/// Beyond this many, further causes are only counted.
const MAX_CAUSES_SHOWN: usize = 5;

/// How the hosts are read.
#[derive(Clone, Copy, Debug)]
pub struct Probe<'a> {
    /// A shell command that asks the site's monitor, in place of ssh.
    pub command: Option<&'a str>,
    /// How long to wait for the slowest hosts once most have answered, if not to the deadline.
    pub grace: Option<Duration>,
}

impl Probe<'_> {
    fn read(self, names: &[&str]) -> Result<Vec<std::result::Result<Reading, ProbeError>>> {
        let Some(command) = self.command else {
            let options = ProbeOptions { grace: self.grace, ..ProbeOptions::default() };
            return Ok(mh_launch::probe(names, &options));
        };
        let readings = mh_launch::ask_monitor(command, names);
        Ok(readings.map_err(|error| Diagnostic::error(error.to_string()).help(self.remedy()))?)
    }

    fn remedy(self) -> &'static str {
        match self.command {
            Some(_) => "have the probe command print `HOST CPUS LOAD [FREE_BYTES]` for each host",
            None => {
                "check that `ssh HOST true` needs no prompt; for imaginary hosts, add `--offline`"
            }
        }
    }
}

impl Machines {
    /// Probes the offered hosts. Those that fail are left out, with a warning that names them.
    /// Those that Slurm has granted need no probe.
    pub fn observe(&mut self, probe: Probe<'_>, warnings: &mut Diagnostics) -> Result<()> {
        self.check_distinct()?;
        self.check_granted()?;
        if self.are_slurms {
            return Ok(());
        }
        let hosts = std::mem::take(&mut self.offered);
        let names = Vec::from_iter(hosts.iter().map(|&id| self.platform.host(id).name.as_str()));
        for (id, result) in hosts.iter().copied().zip(probe.read(&names)?) {
            match result {
                Ok(reading) => self.take_reading(id, reading),
                Err(error) => self.unreachable.push((id, error.cause.to_string())),
            }
        }
        if self.unreachable.is_empty() {
            return Ok(());
        }
        let lost = self.unreachable.iter().map(|&(id, _)| self.platform.host(id).name.as_str());
        let lost = hostlist::abridged(lost);
        if self.offered.is_empty() || self.placement.is_some() {
            let error = Diagnostic::error(format!("cannot probe {lost}")).help(probe.remedy());
            return Err(self.with_causes(error).into());
        }
        let warning = Diagnostic::warning(format!("leaving out {lost}, which could not be probed"));
        warnings.push(self.with_causes(warning));
        Ok(())
    }

    /// Counts the threads of the user's other launches as load, where the probe saw less.
    pub fn respect(&mut self, claims: &Claims) {
        let mut claimed: FxHashMap<String, f64> = FxHashMap::default();
        for (name, &threads) in &claims.threads {
            *claimed.entry(address(name)).or_default() += f64::from(threads);
        }
        for id in self.offered.iter().filter(|id| !self.assumed.contains(id)) {
            let host = &mut self.platform.hosts[*id as usize];
            let threads = claimed.get(&address(&host.name));
            if let Some(&threads) = threads.filter(|&&threads| threads > host.load_at(0.0)) {
                host.load = vec![Load::lasting(threads)];
            }
        }
    }

    /// Stops offering a host that has failed. False if no other choice is open.
    pub fn give_up_on(&mut self, name: &str, cause: &str) -> bool {
        let place = self.offered.iter().position(|&id| self.platform.host(id).name == name);
        let place = place.filter(|_| self.placement.is_none() && self.offered.len() > 1);
        self.unreachable.extend(place.map(|place| (self.offered.remove(place), cause.to_owned())));
        place.is_some()
    }

    /// Whether the user has stated the load of some host, which may not be its real one.
    pub(crate) fn has_assumed_load(&self) -> bool {
        !self.assumed.is_empty()
    }

    fn take_reading(&mut self, id: HostId, reading: Reading) {
        let host = &mut self.platform.hosts[id as usize];
        host.cores = reading.cpus;
        if !self.assumed.contains(&id) {
            host.load = Vec::from_iter((reading.load > 0.0).then(|| Load::lasting(reading.load)));
        }
        let free = reading.free_memory.map(|bytes| bytes as f64);
        host.memory = host.memory.into_iter().chain(free).reduce(f64::min);
        self.offered.push(id);
    }

    fn with_causes(&self, diagnostic: Diagnostic) -> Diagnostic {
        let shown = self.unreachable.iter().take(MAX_CAUSES_SHOWN);
        let diagnostic = shown.fold(diagnostic, |diagnostic, (id, cause)| {
            diagnostic.note(format!("{}: {cause}", self.platform.host(*id).name))
        });
        match self.unreachable.len().saturating_sub(MAX_CAUSES_SHOWN) {
            0 => diagnostic,
            more => diagnostic.note(format!("and {more} more")),
        }
    }
}
