//! What a trace must state early, and a recording only tells later.

use std::collections::BTreeSet;

use mh_model::Rank;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::record::{RecordError, Recording};
use crate::{Operation, Request};

/// Messages that only match each other: a communicator's id, and a tag unless they are those of
/// its collectives.
pub type Lane = (u64, Option<u32>);

/// The result of reading every rank once.
#[derive(Default)]
pub struct Hindsight {
    pub outcomes: Vec<Outcomes>,
    /// The tag that each lane has in the trace.
    pub tags: FxHashMap<Lane, u32>,
    unmodelled: BTreeSet<&'static str>,
    drops_receives: bool,
}

/// What became of one rank's requests.
#[derive(Default)]
pub struct Outcomes {
    /// The source and the tag that each receive with a wildcard got, in the order of posting.
    pub matches: Vec<(Rank, u32)>,
    /// Those that were cancelled, or never found complete.
    pub abandoned: FxHashSet<Request>,
}

enum Open {
    Send,
    /// With its place among the matches, if it has a wildcard.
    Receive(Option<usize>),
}

impl Hindsight {
    pub fn of(recording: &Recording) -> Result<Self, RecordError> {
        let mut hindsight = Self::default();
        for rank in 0..recording.ranks() {
            hindsight.add(recording, rank)?;
        }
        hindsight.choose_tags();
        Ok(hindsight)
    }

    /// A sentence for each thing that the trace only approximates.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if !self.unmodelled.is_empty() {
            let names = Vec::from_iter(self.unmodelled.iter().copied()).join(", ");
            notes.push(format!("these calls are written as sleeps as long as they took: {names}"));
        }
        if self.drops_receives {
            notes.push("receives that were cancelled or never completed are left out".to_owned());
        }
        notes
    }

    fn add(&mut self, recording: &Recording, rank: Rank) -> Result<(), RecordError> {
        let mut outcomes = Outcomes::default();
        let mut open = FxHashMap::default();
        for call in recording.calls(rank) {
            match call?.operation {
                Operation::Send { tag, comm, request, .. } => {
                    self.tags.insert((comm.id, Some(tag)), 0);
                    open.extend(request.map(|request| (request, Open::Send)));
                }
                Operation::Receive { from, tag, request: Some(request), .. } => {
                    let place = from.zip(tag).is_none().then_some(outcomes.matches.len());
                    outcomes.matches.extend(place.map(|_| (0, 0)));
                    open.insert(request, Open::Receive(place));
                }
                Operation::Complete { request, received } => {
                    match (open.remove(&request), received) {
                        (Some(Open::Receive(Some(place))), Some(envelope)) => {
                            outcomes.matches[place] = envelope;
                        }
                        (Some(Open::Receive(_)), None) => {
                            outcomes.abandoned.insert(request);
                            self.drops_receives = true;
                        }
                        _ => {}
                    }
                }
                Operation::Collective { comm, .. } => _ = self.tags.insert((comm.id, None), 0),
                Operation::Unmodelled { name, .. } => _ = self.unmodelled.insert(name),
                _ => {}
            }
        }
        self.drops_receives |= open.values().any(|it| matches!(it, Open::Receive(_)));
        outcomes.abandoned.extend(open.into_keys());
        self.outcomes.push(outcomes);
        Ok(())
    }

    /// The world keeps its tags, and the other lanes take the lowest that are left.
    fn choose_tags(&mut self) {
        let mut lanes = Vec::from_iter(self.tags.keys().copied());
        lanes.sort_unstable();
        let mut spare = 0;
        for lane in lanes {
            let tag = if let (0, Some(tag)) = lane {
                tag
            } else {
                while self.tags.contains_key(&(0, Some(spare))) {
                    spare += 1;
                }
                spare += 1;
                spare - 1
            };
            self.tags.insert(lane, tag);
        }
    }
}
