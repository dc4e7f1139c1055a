//! `metapl convert`.

use std::io;
use std::path::Path;

use mh_run::{Config, OutputFile, View};

use crate::arguments::language::Convert;
use crate::output::{Console, Result};

pub fn convert(arguments: &Convert, console: &mut Console) -> Result<()> {
    let request = arguments.scenario.request(&arguments.program);
    let (queue, launch) = (arguments.queue.options(), arguments.launch.options());
    let path = arguments.output.as_deref().filter(|&path| path != Path::new("-"));
    let mut write = |out: &mut dyn io::Write| {
        let (config, warnings) = (Config::default(), &mut console.warnings);
        mh_run::convert(&request, &config, arguments.to, (&queue, &launch), (path, out), warnings)
    };
    match path.filter(|_| arguments.to != View::Trace) {
        Some(path) => {
            let mut file = OutputFile::create(path)?;
            write(&mut file)?.map_err(|cause| file.failure(&cause))?;
            Ok(file.commit()?)
        }
        None => Ok(write(&mut io::stdout().lock())??),
    }
}
