//! Turns transfers into operations, and pairs each completion with what it completes.

use std::collections::VecDeque;

use mh_model::Rank;
use rustc_hash::FxHashMap;

use super::error::Flaw;
use super::event::{Completion, Handle, Peer, Transfer};
use crate::call::NEVER_AWAITED;
use crate::{Communicator, Operation, Request};

const NO_SUCH_PEER: Flaw = Flaw::Content("a peer is not in its communicator");
const NO_SUCH_REQUEST: Flaw = Flaw::Content("a request is unknown");

enum Pending {
    Send(Request),
    Receive(Request, Communicator),
    /// Its completion is no step: a collective, a buffered send, or a message with no peer.
    Silent,
}

/// The operations that a rank has under way.
#[derive(Default)]
pub struct Requests {
    /// Oldest first. MPI gives one handle to all that end at once, and one thread may be given a
    /// handle before another has recorded its completion.
    pending: FxHashMap<Handle, VecDeque<Pending>>,
    persistent: FxHashMap<Handle, (Transfer, Communicator)>,
    last: Request,
}

impl Requests {
    pub fn post(
        &mut self,
        transfer: Transfer,
        comm: Communicator,
        completion: Completion,
    ) -> Result<Option<Operation>, Flaw> {
        match completion {
            Completion::AtOnce => operation(transfer, comm, None),
            Completion::Later(handle) => self.begin(handle, transfer, comm),
            Completion::AfterEachStart(handle) => {
                self.persistent.insert(handle, (transfer, comm));
                Ok(None)
            }
        }
    }

    pub fn start(&mut self, handle: Handle) -> Result<Option<Operation>, Flaw> {
        let (transfer, comm) = self.persistent.get(&handle).ok_or(NO_SUCH_REQUEST)?.clone();
        self.begin(handle, transfer, comm)
    }

    pub fn complete(
        &mut self,
        handle: Handle,
        from: Peer,
        tag: Option<u32>,
    ) -> Result<Option<Operation>, Flaw> {
        Ok(match self.take(handle).ok_or(NO_SUCH_REQUEST)? {
            Pending::Send(request) => Some(Operation::Complete { request, received: None }),
            Pending::Receive(request, comm) => {
                Some(Operation::Complete { request, received: rank(from, &comm)?.zip(tag) })
            }
            Pending::Silent => None,
        })
    }

    pub fn hand_over(&mut self, from: Handle, to: Handle) -> Result<(), Flaw> {
        let pending = self.take(from).ok_or(NO_SUCH_REQUEST)?;
        self.pending.entry(to).or_default().push_back(pending);
        Ok(())
    }

    pub fn free(&mut self, handle: Handle) {
        self.persistent.remove(&handle);
        // A program frees what it has just posted, and waits for the older ones.
        self.pending.get_mut(&handle).and_then(VecDeque::pop_back);
    }

    fn begin(
        &mut self,
        handle: Handle,
        transfer: Transfer,
        comm: Communicator,
    ) -> Result<Option<Operation>, Flaw> {
        self.last += 1;
        let operation = operation(transfer, comm, Some(self.last))?;
        self.pending.entry(handle).or_default().push_back(match &operation {
            Some(Operation::Send { request: Some(NEVER_AWAITED), .. }) => Pending::Silent,
            Some(Operation::Send { .. }) => Pending::Send(self.last),
            Some(Operation::Receive { comm, .. }) => Pending::Receive(self.last, comm.clone()),
            _ => Pending::Silent,
        });
        Ok(operation)
    }

    fn take(&mut self, handle: Handle) -> Option<Pending> {
        self.pending.get_mut(&handle)?.pop_front()
    }
}

fn operation(
    transfer: Transfer,
    comm: Communicator,
    request: Option<Request>,
) -> Result<Option<Operation>, Flaw> {
    Ok(match transfer {
        Transfer::Send { to, tag, bytes, is_buffered } => {
            let request = if is_buffered { Some(NEVER_AWAITED) } else { request };
            rank(to, &comm)?.map(|to| Operation::Send { to, tag, bytes, comm, request })
        }
        Transfer::Receive { from: Peer::Nobody, .. } => None,
        Transfer::Receive { from, tag } => {
            Some(Operation::Receive { from: rank(from, &comm)?, tag, comm, request })
        }
        Transfer::Collective { kind, root, bytes } => {
            rank(Peer::At(root.into()), &comm)?;
            Some(Operation::Collective { kind, root, bytes, comm })
        }
    })
}

fn rank(peer: Peer, comm: &Communicator) -> Result<Option<Rank>, Flaw> {
    match peer {
        Peer::Nobody | Peer::Any => Ok(None),
        Peer::At(place) => comm.members.get(place as usize).copied().map(Some).ok_or(NO_SUCH_PEER),
    }
}
