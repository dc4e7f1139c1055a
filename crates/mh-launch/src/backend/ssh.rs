//! Plain processes on any hosts. One ssh session runs all the ranks of a host, since servers limit
//! the sessions of a connection.

use std::collections::BTreeMap;

use super::{local, script};
use crate::invocation::{command_line, quote};
use crate::job::CheckedJob;
use crate::launch::RemoteHost;
use crate::{Launch, LaunchError, capture, is_this_machine, ssh};

pub(super) fn prepare(checked: &CheckedJob) -> Result<Launch, LaunchError> {
    let job = checked.job;
    let processes = local::processes(checked)?;
    let mut ranks_by_host: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (rank, host) in job.hosts.iter().enumerate().filter(|(_, host)| !is_this_machine(host)) {
        ranks_by_host.entry(host).or_default().push(rank);
    }
    let remote_host = |(name, ranks): (&str, Vec<usize>)| RemoteHost {
        name: name.to_owned(),
        shell: ssh::shell(name, &job.launcher_arguments, &capture::soon()),
        script: script(checked, &ranks),
        reads_input: ranks.contains(&0),
        program: job.command.path.clone(),
        directory: checked.directory.clone(),
    };
    let remote_hosts = ranks_by_host.into_iter().map(remote_host).collect();
    Ok(Launch { processes, remote_hosts, ..Launch::default() })
}

/// The script travels on stdin, so no value appears in a command line.
fn script(checked: &CheckedJob, ranks: &[usize]) -> String {
    let command = &checked.job.command;
    let ranks: Vec<String> = ranks.iter().map(usize::to_string).collect();
    format!(
        "{}main {} '{}' {}\n",
        script::definitions(include_str!("ranks.sh"), &checked.plain_environment()),
        quote(&checked.directory.to_string_lossy()),
        ranks.join(" "),
        command_line(&command.path, &command.arguments),
    )
}
