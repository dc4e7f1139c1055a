//! `mhstarter history`.

use crate::arguments::launcher::History;
use crate::output::{Console, Result, json, text};

pub fn history(arguments: &History, console: &mut Console) -> Result<()> {
    let runs = mh_run::history::latest(arguments.description.as_deref(), arguments.last)?;
    console.print(&match arguments.json {
        true => json::render(&json::history(&runs)),
        false => text::history(&runs),
    })
}
