//! `mhstarter status`.

use mh_run::{Config, Machines, load_description};

use super::plan::{observe, read_queue};
use crate::arguments::launcher::Status;
use crate::output::{Console, Result, json, text};

pub fn status(arguments: &Status, console: &mut Console) -> Result<()> {
    let (mut request, config) = (arguments.machines.request(), Config::load()?);
    read_queue(&mut request, (&arguments.probing, &arguments.queue), &config, console)?;
    let warnings = &mut console.warnings;
    let description = arguments.description.as_ref().map(|path| load_description(path, warnings));
    let description = description.transpose()?;
    let described = description.as_ref().and_then(|description| description.system());
    let mut machines = Machines::gather(&request, described, &config, warnings)?;
    observe(&mut machines, &arguments.probing, None, console)?;
    if !arguments.probing.offline {
        machines.recall();
    }
    machines.count_jobs_as_load();
    console.print(&match arguments.json {
        _ if arguments.to.is_some() => machines.describe()?.trim_end().to_owned(),
        true => json::render(&json::status(&machines)),
        false => text::status(&machines),
    })
}
