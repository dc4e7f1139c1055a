//! Writes the actions of one rank.

use std::collections::{BTreeSet, VecDeque};
use std::io::{self, Write};

use mh_model::Rank;
use mh_model::program::{Action, Collective, CollectiveKind, Completion, Label, Pending, Post};
use mh_source::Diagnostic;
use rustc_hash::FxHashMap;

use super::pieces::{EAGER_LIMIT, pieces};
use super::script::for_each_post;
use super::survey::{Channel, Survey};
use crate::WriteError;
use crate::trace::{ANY_SOURCE, ANY_SOURCE_PENDING, ANY_TAG, SIGNATURE};

const THREADS: &str = "SimGrid has one thread for each rank, so work on several threads takes as \
                       long as if each had a core";
const BUFFERED: &str = "a buffered send of 64 KiB or more is written as `isend`, whose transfer \
                        waits for the receive";
const CUT: &str = "messages of 2 GiB or more travel in pieces, to avoid an overflow in SimGrid";
const ANY_LANE: &str = "SimGrid has one communicator, so a receive with any tag may take a \
                        message of another communicator or of a collective";
const IN_ORDER: &str = "SimGrid waits for requests with the same peer and tag oldest first, so \
                        some are waited for early";

/// The sender, the receiver and the tag that SimGrid files a request under.
type Key = (i64, Rank, i64);

/// An operation that has been posted, and that the program has not waited for.
struct Request {
    key: Key,
    /// How many lines have been posted under the key, up to its own last one.
    end: u64,
    lines: u64,
    label: Label,
    /// What [`Pending::Envelope`] knows it by.
    envelope: Pending,
}

/// Lines with one key: how many were posted, and how many waited for.
#[derive(Default)]
struct Queue {
    posted: u64,
    waited: u64,
    /// How many of the program's requests, buffered sends included, rely on those counts.
    open: u64,
}

struct Writer<'a, W> {
    survey: &'a Survey<'a>,
    rank: Rank,
    out: W,
    notes: &'a mut BTreeSet<&'static str>,
    queues: FxHashMap<Key, Queue>,
    /// Those that a wait of the program's may pick, oldest first.
    requests: VecDeque<Request>,
    /// Those that end with the current exchange, or with the current step of a collective.
    paired: Vec<Request>,
    /// Whether a send is under way that must never be waited for, which rules out `waitall`.
    buffering: bool,
    /// How many messages have been asked for, on the channels that have cut ones.
    received: FxHashMap<Channel, u64>,
    /// Whether the next receive probes first.
    probing: bool,
}

/// Writes the trace of `rank`, and adds to `notes` what it only approximates.
pub fn write(
    survey: &Survey,
    rank: Rank,
    notes: &mut BTreeSet<&'static str>,
    mut out: impl Write,
) -> Result<(), WriteError> {
    writeln!(out, "# {SIGNATURE}\n{rank} init")?;
    let mut writer = Writer {
        survey,
        rank,
        out,
        notes,
        queues: FxHashMap::default(),
        requests: VecDeque::new(),
        paired: Vec::new(),
        buffering: false,
        received: FxHashMap::default(),
        probing: false,
    };
    survey.script.play(rank, &mut |action| writer.action(action))?;
    Ok(writeln!(writer.out, "{rank} finalize")?)
}

impl<W: Write> Writer<'_, W> {
    fn action(&mut self, action: Action) -> Result<(), WriteError> {
        let (rank, survey) = (self.rank, self.survey);
        match action {
            Action::Compute { flops, threads, .. } => {
                self.notes.extend((threads > 1).then_some(THREADS));
                writeln!(self.out, "{rank} compute {flops}")?;
            }
            Action::Sleep(seconds) => writeln!(self.out, "{rank} sleep {seconds}")?,
            Action::Send { to, tag, bytes, comm, completion } => {
                let envelope = Pending::Envelope { from: Some(rank), to, tag: Some(tag) };
                self.send(to, survey.tag((comm, Some(tag))), bytes, completion, envelope)?;
            }
            Action::Receive { from, tag, comm, completion } => {
                let envelope = Pending::Envelope { from, to: rank, tag };
                self.notes.extend((tag.is_none() && survey.mixes_lanes).then_some(ANY_LANE));
                let tag = tag.map(|tag| survey.tag((comm, Some(tag))));
                self.receive(from, tag, completion, envelope)?;
            }
            Action::Probe { .. } => self.probing = true,
            Action::Wait(pending) => {
                let request = self.find(pending).and_then(|place| self.requests.remove(place));
                request.map_or(Ok(()), |request| self.wait(&request))?;
            }
            Action::Test(pending) => {
                if let Some((from, to, tag)) = self.find(pending).map(|at| self.requests[at].key) {
                    writeln!(self.out, "{rank} test {from} {to} {tag}")?;
                }
            }
            Action::WaitAll => {
                self.paired.extend(self.requests.drain(..));
                self.end_exchange()?;
            }
            Action::Collective(it) if survey.is_native(&it) => self.native(&it)?,
            Action::Collective(it) => self.expand(&it)?,
            Action::Print(_) | Action::Iterate | Action::Exit => {}
        }
        Ok(())
    }

    fn native(&mut self, &Collective { kind, root, bytes, .. }: &Collective) -> io::Result<()> {
        use CollectiveKind::*;
        write!(self.out, "{} {}", self.rank, kind.name())?;
        match kind {
            Broadcast => writeln!(self.out, " {bytes} {root}"),
            Reduce => writeln!(self.out, " {bytes} 0 {root}"),
            AllReduce | Scan => writeln!(self.out, " {bytes} 0"),
            Gather | Scatter => writeln!(self.out, " {bytes} {bytes} {root}"),
            AllGather | AllToAll => writeln!(self.out, " {bytes} {bytes}"),
            Barrier | AllToAllAtOnce | ReduceScatter => writeln!(self.out),
        }
    }

    fn expand(&mut self, collective: &Collective) -> Result<(), WriteError> {
        let tag = self.survey.tag((collective.comm, None));
        for_each_post(collective, |post, end| match post {
            Post::Send(to, bytes) => Ok(self.send(to, tag, bytes, end, Pending::Any)?),
            Post::Receive(from) => self.receive(Some(from), Some(tag), end, Pending::Any),
        })
    }

    fn send(
        &mut self,
        to: Rank,
        tag: u32,
        bytes: u64,
        completion: Completion,
        envelope: Pending,
    ) -> io::Result<()> {
        let blocks = match completion {
            Completion::Blocking => true,
            Completion::Paired | Completion::Buffered => bytes < EAGER_LIMIT,
            Completion::Request(_) => false,
        };
        let (rank, verb, mut lines) = (self.rank, if blocks { "send" } else { "isend" }, 0);
        for piece in pieces(bytes) {
            writeln!(self.out, "{rank} {verb} {to} {tag} {piece}")?;
            lines += 1;
        }
        self.notes.extend((lines > 1).then_some(CUT));
        let key = (rank.into(), to, tag.into());
        self.posted(key, if blocks { 0 } else { lines }, completion, envelope)
    }

    fn receive(
        &mut self,
        from: Option<Rank>,
        tag: Option<u32>,
        completion: Completion,
        envelope: Pending,
    ) -> Result<(), WriteError> {
        let (rank, capacity, lines) = (self.rank, self.survey.capacity, self.arriving(from, tag)?);
        let blocks = completion == Completion::Blocking;
        let verb = if blocks { "recv" } else { "irecv" };
        let (source, tag) = (from.map_or(ANY_SOURCE, i64::from), tag.map_or(ANY_TAG, i64::from));
        for _ in 0..lines {
            match std::mem::take(&mut self.probing) {
                true => writeln!(self.out, "{rank} {verb} {source} {tag} -1")?,
                false => writeln!(self.out, "{rank} {verb} {source} {tag} {capacity}")?,
            }
        }
        let key = (from.map_or(ANY_SOURCE_PENDING, i64::from), rank, tag);
        Ok(self.posted(key, if blocks { 0 } else { lines }, completion, envelope)?)
    }

    /// The number of pieces of the next such message.
    fn arriving(&mut self, from: Option<Rank>, tag: Option<u32>) -> Result<u64, Diagnostic> {
        let (rank, cut) = (self.rank, &self.survey.cut);
        let Some(channel) = from.zip(tag).map(|(from, tag)| (from, rank, tag)) else {
            let may_get = |&(sender, to, sent): &Channel| {
                to == rank && from.is_none_or(|it| it == sender) && tag.is_none_or(|it| it == sent)
            };
            if !cut.keys().any(may_get) {
                return Ok(1);
            }
            return Err(Diagnostic::error(format!(
                "rank {rank} may get 2 GiB or more in a wildcard receive, which SimGrid cannot replay"
            ))
            .help("name the source and the tag, or make the receive a blocking one"));
        };
        let Some(cuts) = cut.get(&channel) else { return Ok(1) };
        let place = self.received.entry(channel).or_default();
        let found = cuts.binary_search_by_key(place, |&(place, _)| place);
        *place += 1;
        Ok(found.map_or(1, |at| cuts[at].1 as u64))
    }

    /// Keeps track of an operation that has left `lines` requests pending in SimGrid.
    fn posted(
        &mut self,
        key: Key,
        lines: u64,
        completion: Completion,
        envelope: Pending,
    ) -> io::Result<()> {
        if lines == 0 {
            return if completion == Completion::Blocking { self.end_exchange() } else { Ok(()) };
        }
        let queue = self.queues.entry(key).or_default();
        queue.posted += lines;
        queue.open += 1;
        let request = Request { key, end: queue.posted, lines, label: 0, envelope };
        match completion {
            Completion::Request(label) => self.requests.push_back(Request { label, ..request }),
            Completion::Buffered => {
                self.notes.insert(BUFFERED);
                self.buffering = true;
            }
            Completion::Paired | Completion::Blocking => self.paired.push(request),
        }
        Ok(())
    }

    fn end_exchange(&mut self) -> io::Result<()> {
        if self.paired.is_empty() {
            return Ok(());
        }
        if self.requests.is_empty() && !self.buffering {
            self.paired.clear();
            self.queues.clear();
            return writeln!(self.out, "{} waitall", self.rank);
        }
        std::mem::take(&mut self.paired).iter().try_for_each(|request| self.wait(request))
    }

    fn find(&self, pending: Pending) -> Option<usize> {
        self.requests.iter().position(|request| match pending {
            Pending::Any => true,
            Pending::Labelled(label) => request.label == label,
            Pending::Envelope { .. } => request.envelope == pending,
        })
    }

    fn wait(&mut self, request: &Request) -> io::Result<()> {
        let (from, to, tag) = request.key;
        let queue = self.queues.entry(request.key).or_default();
        let lines = request.end.saturating_sub(queue.waited);
        queue.waited += lines;
        self.notes.extend((lines > request.lines).then_some(IN_ORDER));
        queue.open -= 1;
        if queue.open == 0 {
            self.queues.remove(&request.key);
        }
        (0..lines).try_for_each(|_| writeln!(self.out, "{} wait {from} {to} {tag}", self.rank))
    }
}
