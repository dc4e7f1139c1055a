//! Gives each communicator an id on which its members agree, though they never exchanged one.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use mh_model::Rank;
use rustc_hash::FxHashMap;

use super::error::Flaw;
use super::event::Handle;
use crate::Communicator;

const WORLD: Handle = 1;

/// How many communicators have been made with each list of members. They all count alike, since
/// they all took part, and in one order.
type Children = FxHashMap<Arc<[Rank]>, u64>;

/// What each handle stands for now.
#[derive(Default)]
pub struct Communicators {
    known: FxHashMap<Handle, (Communicator, Children)>,
    orphans: Children,
}

impl Communicators {
    pub fn define(&mut self, handle: Handle, parent: Handle, members: Arc<[Rank]>) {
        let (parent, siblings) = match self.known.get_mut(&parent) {
            Some((parent, children)) => (Some(parent.id), children),
            None => (None, &mut self.orphans),
        };
        let count = siblings.entry(members.clone()).or_default();
        *count += 1;
        let mut hasher = DefaultHasher::new();
        (parent, &members, *count).hash(&mut hasher);
        let id = if handle == WORLD { 0 } else { hasher.finish().max(1) };
        self.known.insert(handle, (Communicator { id, members }, Children::default()));
    }

    pub fn get(&self, handle: Handle) -> Result<Communicator, Flaw> {
        let known = self.known.get(&handle).map(|(comm, _)| comm.clone());
        known.ok_or(Flaw::Content("a communicator is unknown"))
    }
}
