//! What traces are written from.

use mh_model::program::{Action, Collective, Completion, Post};
use mh_model::{Fault, Program, Rank};

use crate::{Matches, WriteError, walk};

/// Takes one action after another.
pub type Visitor<'v> = dyn FnMut(Action) -> Result<(), WriteError> + 'v;

/// The actions of every rank. They are gone through several times, so need not be in memory.
pub trait Script {
    /// The number of ranks.
    fn ranks(&self) -> u32;

    /// Gives `visit` the actions of `rank`, in order, until it fails.
    fn play(&self, rank: Rank, visit: &mut Visitor) -> Result<(), WriteError>;
}

/// A program, with the messages that its wildcards got.
pub struct Walked<'a>(pub &'a Program, pub &'a Matches);

impl Script for Walked<'_> {
    fn ranks(&self) -> u32 {
        self.0.ranks()
    }

    fn play(&self, rank: Rank, visit: &mut Visitor) -> Result<(), WriteError> {
        let mut actions = walk(self.0, rank, self.1);
        while let Some(action) = actions.next().transpose()? {
            visit(action).map_err(|error| match error {
                WriteError::Fault(fault) => Fault { site: actions.site(), ..fault }.into(),
                other => other,
            })?;
        }
        Ok(())
    }
}

/// Gives `visit` one rank's sends and receives in `collective`. The last of each step blocks.
pub fn for_each_post(
    collective: &Collective,
    mut visit: impl FnMut(Post, Completion) -> Result<(), WriteError>,
) -> Result<(), WriteError> {
    let (mut step, mut posts) = (0, Vec::new());
    while collective.step(step, |post| posts.push(post)) {
        let count = posts.len();
        for (number, post) in (1..).zip(posts.drain(..)) {
            visit(post, if number == count { Completion::Blocking } else { Completion::Paired })?;
        }
        step += 1;
    }
    Ok(())
}
