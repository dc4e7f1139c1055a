//! What all ranks must agree on before the first of them is written.

use std::hash::{DefaultHasher, Hash, Hasher};

use mh_model::program::{Action, Cause, Collective, CollectiveKind, Comm, MAX_TAG, Site};
use mh_model::{Fault, Rank};
use rustc_hash::FxHashMap;

use super::pieces::{MAX_MESSAGE, MAX_PLAIN, Piece, pieces};
use super::script::Script;
use crate::WriteError;
use crate::traffic::for_each_send;

/// The collectives that SimGrid carries out as we do.
const NATIVE: [CollectiveKind; 9] = [
    CollectiveKind::Barrier,
    CollectiveKind::Broadcast,
    CollectiveKind::Reduce,
    CollectiveKind::AllReduce,
    CollectiveKind::Gather,
    CollectiveKind::Scatter,
    CollectiveKind::AllGather,
    CollectiveKind::AllToAll,
    CollectiveKind::Scan,
];

/// Messages that only match each other. Those of collectives have no tag.
pub type Lane = (Comm, Option<u32>);

/// A sender, a receiver and a tag as written.
pub type Channel = (Rank, Rank, u32);

/// The result of walking through every rank once.
pub struct Survey<'a> {
    pub script: &'a dyn Script,
    /// A size that every receive can state.
    pub capacity: Piece,
    /// The messages that are cut, each with its place in its channel and its number of pieces.
    pub cut: FxHashMap<Channel, Vec<(u64, usize)>>,
    /// Whether messages of several communicators, or of collectives, share the one that SimGrid has.
    pub mixes_lanes: bool,
    native: [bool; NATIVE.len()],
    /// The tags of communicator `i` start at `i` times this. The last is for its collectives.
    tag_span: u32,
    /// The tag of each lane, if there is no room for that scheme.
    renumbered: FxHashMap<Lane, u32>,
}

impl<'a> Survey<'a> {
    pub fn new(script: &'a dyn Script) -> Result<Self, WriteError> {
        let mut survey = Self {
            script,
            capacity: Piece(0),
            cut: FxHashMap::default(),
            mixes_lanes: false,
            native: [true; NATIVE.len()],
            tag_span: 2,
            renumbered: FxHashMap::default(),
        };
        let last_comm = survey.measure()?;
        let tags = (last_comm.index() as u64 + 1) * u64::from(survey.tag_span);
        if survey.mixes_lanes && tags > MAX_TAG.into() {
            survey.renumber()?;
        }
        if survey.capacity.0 > MAX_PLAIN {
            survey.capacity = Piece::LARGEST;
            (0..script.ranks()).try_for_each(|rank| survey.find_cuts(rank))?;
        }
        Ok(survey)
    }

    /// Whether SimGrid's own action stands for `collective`.
    pub fn is_native(&self, collective: &Collective) -> bool {
        native_index(collective).is_some_and(|index| self.native[index])
    }

    /// The tag that a lane has in the trace.
    pub fn tag(&self, lane @ (comm, tag): Lane) -> u32 {
        match self.renumbered.get(&lane) {
            Some(&tag) => tag,
            None => comm.index() as u32 * self.tag_span + tag.unwrap_or(self.tag_span - 1),
        }
    }

    /// Finds the largest size and tag, and the collectives that all ranks call alike. Returns
    /// the last communicator in use.
    fn measure(&mut self) -> Result<Comm, WriteError> {
        let (mut last_comm, mut first_calls) = (Comm::WORLD, None);
        for rank in 0..self.script.ranks() {
            let mut calls: [DefaultHasher; NATIVE.len()] = Default::default();
            self.script.play(rank, &mut |action| {
                let bytes = match action {
                    Action::Send { bytes, .. } => bytes,
                    Action::Collective(collective) => self.tally(&collective, &mut calls),
                    _ => 0,
                };
                if bytes > MAX_MESSAGE {
                    let limit = format!("a trace cannot hold over {MAX_MESSAGE:e} bytes a message");
                    let (site, cause) = (Site::default(), Cause::Limit(limit));
                    return Err(Fault { site, rank: Some(rank), cause, values: Vec::new() }.into());
                }
                self.capacity.0 = self.capacity.0.max(bytes);
                if let Some((comm, tag)) = lane(&action) {
                    last_comm = last_comm.max(comm);
                    self.tag_span = self.tag_span.max(tag.unwrap_or(0) + 2);
                }
                Ok(())
            })?;
            let calls = calls.map(|hasher| hasher.finish());
            let first_calls = first_calls.get_or_insert(calls);
            (0..NATIVE.len())
                .for_each(|kind| self.native[kind] &= calls[kind] == first_calls[kind]);
        }
        self.mixes_lanes |= last_comm != Comm::WORLD || self.native.contains(&false);
        Ok(last_comm)
    }

    /// Returns the size of the largest message that the rank sends in `collective`.
    fn tally(&mut self, collective: &Collective, calls: &mut [DefaultHasher]) -> u64 {
        let mut largest = 0;
        for_each_send(collective, |_, bytes| largest = largest.max(bytes));
        let Some(index) = native_index(collective) else {
            self.mixes_lanes = true;
            return largest;
        };
        let &Collective { kind, root, bytes, sizes, group, .. } = collective;
        (root, bytes).hash(&mut calls[index]);
        let fits = bytes.saturating_mul(group.size.into()) <= MAX_PLAIN;
        // SimGrid skips an empty reduction.
        let skipped = kind == CollectiveKind::Reduce && bytes == 0;
        self.native[index] &= sizes.is_empty() && fits && !skipped;
        largest
    }

    fn renumber(&mut self) -> Result<(), WriteError> {
        for rank in 0..self.script.ranks() {
            self.script.play(rank, &mut |action| {
                if let Some(lane) = lane(&action) {
                    let next = self.renumbered.len() as u32;
                    self.renumbered.entry(lane).or_insert(next);
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    fn find_cuts(&mut self, from: Rank) -> Result<(), WriteError> {
        let mut sent: FxHashMap<Channel, u64> = FxHashMap::default();
        self.script.play(from, &mut |action| {
            let Some(tag) = lane(&action).map(|lane| self.tag(lane)) else { return Ok(()) };
            let native = matches!(&action, Action::Collective(it) if self.is_native(it));
            let mut send = |to, bytes| {
                let place = sent.entry((from, to, tag)).or_default();
                if let count @ 2.. = pieces(bytes).count() {
                    self.cut.entry((from, to, tag)).or_default().push((*place, count));
                }
                *place += 1;
            };
            match action {
                Action::Send { to, bytes, .. } => send(to, bytes),
                Action::Collective(collective) if !native => for_each_send(&collective, send),
                _ => {}
            }
            Ok(())
        })
    }
}

fn native_index(collective: &Collective) -> Option<usize> {
    NATIVE.iter().position(|&kind| kind == collective.kind && collective.comm == Comm::WORLD)
}

fn lane(action: &Action) -> Option<Lane> {
    match *action {
        Action::Send { comm, tag, .. }
        | Action::Receive { comm, tag: Some(tag), .. }
        | Action::Probe { comm, tag: Some(tag), .. } => Some((comm, Some(tag))),
        Action::Collective(collective) => Some((collective.comm, None)),
        _ => None,
    }
}
