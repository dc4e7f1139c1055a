//! Follows the records of one rank, and gives its calls.

use std::collections::BTreeSet;
use std::fs::File;
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::communicators::Communicators;
use super::error::Flaw;
use super::event::{Event, Handle};
use super::header::Header;
use super::numbers::{Numbers, OUT_OF_RANGE};
use super::requests::Requests;
use crate::{Call, Operation};

/// A position in a rank's file.
pub struct Calls {
    header: Header,
    numbers: Numbers,
    sites: FxHashMap<Handle, u64>,
    names: FxHashMap<Handle, &'static str>,
    communicators: Communicators,
    requests: Requests,
    site: u64,
    time: f64,
    /// Since the last step. A call that is no step, such as one with no peer, passes it on.
    computed: f64,
    has_ended: bool,
}

impl Calls {
    pub fn new(header: Header, file: File) -> Self {
        Self {
            header,
            numbers: Numbers::new(file),
            sites: FxHashMap::default(),
            names: FxHashMap::default(),
            communicators: Communicators::default(),
            requests: Requests::default(),
            site: 0,
            time: 0.0,
            computed: 0.0,
            has_ended: false,
        }
    }

    pub fn next(&mut self) -> Result<Option<Call>, Flaw> {
        while !self.has_ended {
            let event = Event::read(&mut self.numbers, self.header.ranks)?;
            if let Some(operation) = self.follow(event)? {
                let computed = std::mem::take(&mut self.computed);
                return Ok(Some(Call { site: self.site, computed, time: self.time, operation }));
            }
        }
        Ok(None)
    }

    fn follow(&mut self, event: Event) -> Result<Option<Operation>, Flaw> {
        match event {
            Event::Site { site, identity } => _ = self.sites.insert(site, identity),
            Event::Name { name, text } => _ = self.names.insert(name, lasting(&text)),
            Event::Call { site, computed, later } => {
                self.site = *self.sites.get(&site).ok_or(Flaw::Content("a site is unknown"))?;
                self.computed += seconds(computed as f64);
                self.time += seconds(later as f64);
            }
            Event::Communicator { comm, parent, members } => {
                if members.iter().any(|&member| member >= self.header.ranks) {
                    return Err(OUT_OF_RANGE);
                }
                self.communicators.define(comm, parent, members.into());
            }
            Event::HandOver { from, to } => self.requests.hand_over(from, to)?,
            Event::Free(request) => self.requests.free(request),
            Event::Post { comm, completion, transfer } => {
                return self.requests.post(transfer, self.communicators.get(comm)?, completion);
            }
            Event::Start(request) => return self.requests.start(request),
            Event::Complete { request, from, tag } => {
                return self.requests.complete(request, from, tag);
            }
            Event::Grid(dimensions) => return Ok(Some(Operation::Grid { dimensions })),
            Event::Unmodelled { name, took } => {
                let name = self.names.get(&name).ok_or(Flaw::Content("a name is unknown"))?;
                return Ok(Some(Operation::Unmodelled { name, seconds: seconds(took as f64) }));
            }
            Event::End => {
                self.numbers.finish(self.header.checksum)?;
                self.computed += seconds(self.header.computed_after_end as f64);
                self.has_ended = true;
                return Ok(Some(Operation::End { idle: 0.0 }));
            }
        }
        Ok(None)
    }
}

fn seconds(nanoseconds: f64) -> f64 {
    nanoseconds / 1e9
}

/// Keeps one copy of each name for good. MPI has only some hundreds.
fn lasting(text: &[u8]) -> &'static str {
    static NAMES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    let text = String::from_utf8_lossy(text);
    names.get(&*text).copied().unwrap_or_else(|| {
        let name = &*text.into_owned().leak();
        names.insert(name);
        name
    })
}
