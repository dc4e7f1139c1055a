//! `mhstarter learn`.

use mh_run::learn::{Progress, Stop};
use mh_run::{Config, Machines};

use super::plan::{observe, read_queue};
use crate::arguments::learn::Learn;
use crate::output::{Console, Result, text};

/// Returns our exit status.
pub fn learn(arguments: &Learn, console: &mut Console) -> Result<u8> {
    console.quiet = arguments.quiet;
    let (lesson, config) = (arguments.lesson(), Config::load()?);
    let mut request = arguments.machines.request();
    read_queue(&mut request, (&arguments.probing, &arguments.queue), &config, console)?;
    let mut machines = Machines::gather(&request, None, &config, &mut console.warnings)?;
    observe(&mut machines, &arguments.probing, None, console)?;
    let calibration = if arguments.probing.offline { None } else { machines.recall() };
    console.show_warnings();

    let progress = |progress: Progress<'_>| {
        let mut console = Console { quiet: arguments.quiet, ..Console::default() };
        text::trial_progress(&lesson, progress).iter().for_each(|line| console.remark(line));
    };
    match lesson.learn((&machines, calibration.as_ref()), &config, &progress, &mut console.warnings)
    {
        Ok(findings) => console.print(&text::findings(&lesson, &findings)).map(|()| 0),
        Err(Stop::Failed(errors)) => Err(errors.into()),
        Err(Stop::Cancelled(status)) => {
            console.remark("cancelled; nothing was written");
            Ok(status)
        }
    }
}
