//! Turns the calls of one rank into actions, all within the world.

use mh_filters::WriteError;
use mh_filters::trace::{Visitor, for_each_post};
use mh_model::Rank;
use mh_model::program::{
    Action, Builder, Collective, CollectiveKind, Comm, Completion, Label, Pending, Post,
};
use mh_source::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};

use super::hindsight::{Hindsight, Lane};
use crate::{Call, Communicator, Operation, Request};

/// A position in the calls of one rank.
pub struct Player<'a, 'v> {
    rank: Rank,
    flops_a_second: f64,
    visit: &'a mut Visitor<'v>,
    tags: &'a FxHashMap<Lane, u32>,
    abandoned: &'a FxHashSet<Request>,
    matches: std::slice::Iter<'a, (Rank, u32)>,
    labels: FxHashMap<Request, Label>,
    spare_labels: Vec<Label>,
}

impl<'a, 'v> Player<'a, 'v> {
    pub fn new(
        hindsight: &'a Hindsight,
        rank: Rank,
        flops_a_second: f64,
        visit: &'a mut Visitor<'v>,
    ) -> Self {
        let outcomes = &hindsight.outcomes[rank as usize];
        Self {
            rank,
            flops_a_second,
            visit,
            tags: &hindsight.tags,
            abandoned: &outcomes.abandoned,
            matches: outcomes.matches.iter(),
            labels: FxHashMap::default(),
            spare_labels: Vec::new(),
        }
    }

    pub fn play(&mut self, call: Call) -> Result<(), WriteError> {
        let flops = (call.computed * self.flops_a_second).round();
        if flops > 0.0 {
            (self.visit)(Action::Compute { flops, threads: 1, region: 0 })?;
        }
        match call.operation {
            Operation::Send { to, tag, bytes, comm, request } => {
                let completion = self.completion(request)?;
                self.post(Post::Send(to, bytes), (comm.id, Some(tag)), completion)
            }
            Operation::Receive { from, tag, comm, request } => {
                let envelope = from.zip(tag).or_else(|| self.matches.next().copied());
                match (envelope, self.completion(request)?) {
                    (None, _) | (_, Completion::Buffered) => Ok(()),
                    (Some((from, tag)), completion) => {
                        self.post(Post::Receive(from), (comm.id, Some(tag)), completion)
                    }
                }
            }
            Operation::Complete { request, .. } => {
                let Some(label) = self.labels.remove(&request) else { return Ok(()) };
                self.spare_labels.push(label);
                (self.visit)(Action::Wait(Pending::Labelled(label)))
            }
            Operation::Collective { kind, root, bytes, comm } => {
                self.collective(kind, root, bytes, &comm)
            }
            Operation::Unmodelled { seconds, .. } => (self.visit)(Action::Sleep(seconds)),
            Operation::Grid { .. } | Operation::End { .. } => Ok(()),
        }
    }

    fn completion(&mut self, request: Option<Request>) -> Result<Completion, Diagnostic> {
        let Some(request) = request else { return Ok(Completion::Blocking) };
        if self.abandoned.contains(&request) {
            return Ok(Completion::Buffered);
        }
        let fresh = || Label::try_from(self.labels.len()).ok();
        let label = self.spare_labels.pop().or_else(fresh).ok_or_else(|| {
            let (rank, most) = (self.rank, self.labels.len());
            Diagnostic::error(format!("rank {rank} has over {most} requests pending at once"))
                .help("a trace cannot hold so many; record a smaller run")
        })?;
        self.labels.insert(request, label);
        Ok(Completion::Request(label))
    }

    fn post(&mut self, post: Post, lane: Lane, completion: Completion) -> Result<(), WriteError> {
        let (&tag, comm) = (
            self.tags.get(&lane).ok_or_else(|| self.inconsistent("a message that nobody sent"))?,
            Comm::WORLD,
        );
        (self.visit)(match post {
            Post::Send(to, bytes) => Action::Send { to, tag, bytes, comm, completion },
            Post::Receive(from) => {
                Action::Receive { from: Some(from), tag: Some(tag), comm, completion }
            }
        })
    }

    fn collective(
        &mut self,
        kind: CollectiveKind,
        root: u32,
        bytes: u64,
        comm: &Communicator,
    ) -> Result<(), WriteError> {
        let place = comm.members.iter().position(|&member| member == self.rank);
        let place = place.ok_or_else(|| self.inconsistent("a collective of other ranks"))?;
        // The members are taken for a world of their own, whose ranks are their places.
        let world = Builder::new(comm.members.len() as u32).finish()?;
        let group = world.group(Comm::WORLD, place as u32);
        let collective = Collective { kind, comm: Comm::WORLD, group, root, bytes, sizes: &[] };
        if comm.id == 0 {
            return (self.visit)(Action::Collective(collective));
        }
        for_each_post(&collective, |post, completion| {
            let post = match post {
                Post::Send(to, bytes) => Post::Send(comm.members[to as usize], bytes),
                Post::Receive(from) => Post::Receive(comm.members[from as usize]),
            };
            self.post(post, (comm.id, None), completion)
        })
    }

    fn inconsistent(&self, what: &str) -> Diagnostic {
        Diagnostic::error(format!("the recording of rank {} has {what}", self.rank))
            .help("the ranks use a call that is not recorded, or their files are of several runs")
    }
}
