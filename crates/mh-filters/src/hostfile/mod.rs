//! Host lists: those of Open MPI, Hydra and the batch systems.
//!
//! A host that is named once, without a count, has no limit on its slots. Otherwise every
//! mention adds its count, or one.

mod allocation;
mod tally;

use std::io::{self, Write};
use std::path::Path;

use mh_model::platform::{Host, HostNames};
use mh_model::{HostId, Platform, hostlist};
use mh_source::{Diagnostic, Source};

pub use allocation::{Allocation, BatchSystem, allocation};

use tally::{Offer, Tally, count};

/// The size of the largest host file.
pub const MAX_FILE_BYTES: u64 = 64 << 20;

/// Open MPI's spellings.
const SLOTS: [&str; 3] = ["slots", "count", "cpu"];
const MAX_SLOTS: [&str; 4] = ["max_slots", "max-slots", "slots_max", "slots-max"];
/// Options of Hydra that say nothing of capacity.
const HYDRAS_OWN: [&str; 2] = ["ifhn", "binding"];

/// Writes the host of each rank, one a line. A name that repeats is written `cluster/name`.
pub fn write(platform: &Platform, placement: &[HostId], mut out: impl Write) -> io::Result<()> {
    let names = HostNames::new(platform);
    placement.iter().try_for_each(|&host| writeln!(out, "{}", names.label(host)))
}

/// Writes each host once, with the ranks that it takes.
pub fn write_slots(platform: &Platform, hosts: &[HostId], mut out: impl Write) -> io::Result<()> {
    let names = HostNames::new(platform);
    hosts.iter().try_for_each(|&id| {
        writeln!(out, "{} slots={}", names.label(id), platform.host(id).usable_cores())
    })
}

/// Reads a host file in any dialect.
pub fn read(path: &Path) -> Result<Vec<Host>, Diagnostic> {
    parse(&mh_source::read_text(path, MAX_FILE_BYTES)?)
}

/// Reads the text of a host file in any dialect.
pub fn parse(source: &Source) -> Result<Vec<Host>, Diagnostic> {
    let mut tally = Tally::default();
    add_lines(source, Offer::default(), &mut tally)?;
    tally.finish(source.path())
}

/// Reads the value of `--host`, such as `a,b:2,c[1-4]:8`.
pub fn parse_list(list: &str) -> Result<Vec<Host>, Diagnostic> {
    let (source, mut tally) = (Source::new("--host", list), Tally::default());
    for item in hostlist::items(source.text()) {
        let (names, slots) = split_count(&source, item)?;
        tally.add(&source, names, Offer { slots, max_slots: None })?;
    }
    tally.finish(source.path())
}

/// Adds up the entries of a list whose names are aliases of one host, under the first of them.
pub fn merge_aliases(list: Vec<Host>, is_alias: impl Fn(&str) -> bool) -> Vec<Host> {
    let (mut tally, mut first) = (Tally::default(), None);
    for Host { name, slots, max_slots, .. } in list {
        let name = if is_alias(&name) { first.get_or_insert(name).clone() } else { name };
        tally.mention(name, Offer { slots, max_slots });
    }
    tally.hosts()
}

/// `bare` is what a line without a count offers.
fn add_lines(source: &Source, bare: Offer, tally: &mut Tally) -> Result<(), Diagnostic> {
    for line in source.text().trim_start_matches('\u{feff}').split(['\n', '\r']) {
        let line = line.split_once('#').map_or(line, |(line, _)| line).trim();
        let (first, options) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        if first.is_empty() {
            continue;
        }
        let (names, slots) = split_count(source, first)?;
        let offer = read_options(source, options.trim(), Offer { slots, max_slots: None })?;
        tally.add(source, names, if offer == Offer::default() { bare } else { offer })?;
    }
    Ok(())
}

/// Splits `name:count`.
fn split_count<'s>(source: &Source, item: &'s str) -> Result<(&'s str, Option<u32>), Diagnostic> {
    match item.split_once(':') {
        Some((_, rest)) if rest.contains(':') => {
            Err(Diagnostic::error(format!("`{item}` has more than one colon"))
                .at(&source.span_of(item), "")
                .note("IPv6 addresses are not supported in host lists")
                .help("write `name` or `name:slots`; an address can get a name in /etc/hosts"))
        }
        Some((names, slots)) => Ok((names, Some(count(source, slots)?))),
        None => Ok((item, None)),
    }
}

/// Reads what follows the name on a line.
fn read_options(source: &Source, options: &str, mut offer: Offer) -> Result<Offer, Diagnostic> {
    let mut words =
        options.split(|c: char| c.is_whitespace() || c == '=').filter(|w| !w.is_empty());
    let error = |message: String, word| Diagnostic::error(message).at(&source.span_of(word), "");
    while let Some(word) = words.next() {
        let field = match word {
            _ if SLOTS.contains(&word) => &mut offer.slots,
            _ if MAX_SLOTS.contains(&word) => &mut offer.max_slots,
            _ if HYDRAS_OWN.contains(&word) && words.next().is_some() => continue,
            // Grid Engine's further fields name a queue and cores.
            _ if offer == Offer::default() && word.starts_with(|c: char| c.is_ascii_digit()) => {
                return Ok(Offer { slots: Some(count(source, word)?), max_slots: None });
            }
            _ => {
                return Err(error(format!("`{word}` is not an option of a host"), word)
                    .help("write one host a line, as in `node1 slots=2 max_slots=4`")
                    .suggest(word, [SLOTS[0], MAX_SLOTS[0]]));
            }
        };
        let missing = || error(format!("`{word}` has no value"), word).help("write `slots=2`");
        if field.replace(count(source, words.next().ok_or_else(missing)?)?).is_some() {
            return Err(error(format!("the line gives `{word}` twice"), word).help("keep one"));
        }
    }
    match (offer.slots, offer.max_slots) {
        (Some(slots), Some(most)) if slots > most => {
            Err(error(format!("{slots} slots are more than the maximum of {most}"), options)
                .help("raise `max_slots`, or lower `slots`"))
        }
        (slots, max_slots) => Ok(Offer { slots: slots.or(max_slots), max_slots }),
    }
}
