//! The state of an application at one moment, in a form that two moments can be compared in.

use mh_model::program::{Cursor, Label, Stride};

use super::message::{Envelope, Facts};
use super::polling::Polling;
use super::{Application, Purpose, State};
use crate::Services;
use crate::kernel::{Progress, resolution};
use crate::store::{NONE, Tally};

/// The fraction of a period by which the timing of two equal states may differ.
const TOLERANCE: f64 = 1e-9;

pub struct Snapshot<'a> {
    pub time: Tally,
    /// The summary's running totals.
    pub totals: Vec<Tally>,
    outline: Outline,
    backlog: f64,
    cursors: Vec<Cursor<'a>>,
    items: Vec<(Item, Progress)>,
}

/// What is quick to compare.
#[derive(PartialEq)]
struct Outline {
    epoch: u64,
    alive: u32,
    busy: usize,
    moving: usize,
    messages: usize,
    polling: Polling,
}

/// Part of a state. None holds an index that depends on how the state came about.
#[derive(Clone, Copy, PartialEq)]
enum Item {
    Rank { state: State, step: u32, learning: Option<(u32, u32)>, awaited: u32 },
    Request { label: Label, side: u8, envelope: Envelope, to: u32 },
    Message(Facts),
    Bucket,
}

impl<'a> Application<'a> {
    pub(super) fn snapshot(&mut self, services: &mut Services<'_>) -> Snapshot<'a> {
        Snapshot {
            time: services.clock(),
            totals: self.totals(services).map(|total| *total).collect(),
            outline: self.outline(services),
            backlog: backlog(services),
            cursors: self.ranks.iter().map(|process| process.cursor.clone()).collect(),
            items: self.items(services),
        }
    }

    /// How each rank has moved since `earlier`, if all else is as it was then.
    pub(super) fn strides_since(
        &self,
        earlier: &Snapshot<'a>,
        services: &Services<'_>,
    ) -> Option<Vec<Stride>> {
        let period = services.clock().since(earlier.time);
        let tolerance = TOLERANCE * period + 2.0 * resolution(services.simulated());
        if period <= 0.0 || self.outline(services) != earlier.outline {
            return None;
        }
        if (backlog(services) - earlier.backlog).abs() > tolerance * self.requests() as f64 {
            return None;
        }
        let cursors = self.ranks.iter().map(|process| &process.cursor).zip(&earlier.cursors);
        let strides = cursors.map(|(now, then)| now.stride_since(then)).collect::<Option<_>>()?;
        let items = self.items(services);
        let same = |(now, then): (&(Item, Progress), &(Item, Progress))| {
            (now.0, now.1.stage) == (then.0, then.1.stage)
                && (now.1.seconds - then.1.seconds).abs() <= tolerance
        };
        (items.len() == earlier.items.len() && items.iter().zip(&earlier.items).all(same))
            .then_some(strides)
    }

    /// The running totals of the summary, if there is one. Links come last, as more may be added.
    pub(super) fn totals<'s>(
        &'s mut self,
        services: &'s mut Services<'_>,
    ) -> impl Iterator<Item = &'s mut Tally> {
        let now = services.simulated();
        let transferring = self.post.transit.as_ref().map_or(0, |transit| transit.ranks);
        let totals = self
            .ledger
            .as_mut()
            .map(|ledger| ledger.totals(now, transferring).chain(services.network.carried()));
        totals.into_iter().flatten()
    }

    fn outline(&self, services: &Services<'_>) -> Outline {
        Outline {
            epoch: services.epoch(),
            alive: self.alive,
            busy: self.busy,
            moving: self.post.moving,
            messages: self.post.messages.len(),
            polling: self.polling,
        }
    }

    fn items(&self, services: &Services<'_>) -> Vec<(Item, Progress)> {
        let messages = &self.post.messages;
        let mut of_ranks = vec![Progress::default(); self.ranks.len()];
        let mut of_messages = vec![Progress::default(); messages.span() as usize];
        let mut moving = Vec::with_capacity(self.post.moving);
        services.visit_requests(|token, progress| match Purpose::of(token) {
            Purpose::Rank(rank) => of_ranks[rank as usize] = progress,
            Purpose::Message(id) => {
                of_messages[id as usize] = progress;
                moving.push((messages[id].facts, progress));
            }
        });
        moving.sort_unstable_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));

        let mut items = Vec::with_capacity(self.ranks.len() + 2 * messages.len());
        items.extend(moving.into_iter().map(|(facts, progress)| (Item::Message(facts), progress)));
        let refilling = services.network.buckets.refilling(services.simulated());
        items.extend(refilling.map(|seconds| (Item::Bucket, Progress { stage: 0, seconds })));
        let message = |id: u32| (Item::Message(messages[id].facts), of_messages[id as usize]);
        for (rank, (process, progress)) in self.ranks.iter().zip(of_ranks).enumerate() {
            let endpoint = &self.post.endpoints[rank];
            let step = process.collective.map_or(NONE, |_| process.step);
            // A wildcard receive may have its message while the rank still waits for its turn.
            let learning = process.learning.then_some(endpoint.received);
            let (state, awaited) = (process.state, endpoint.awaited);
            items.push((Item::Rank { state, step, learning, awaited }, progress));
            items.extend(
                endpoint.unmatched.iter().flat_map(|posted| posted.iter(messages)).map(message),
            );
            for request in &self.post.requests[rank] {
                let (label, side, envelope, to) =
                    (request.label, request.side, request.envelope, request.to);
                items.push((Item::Request { label, side, envelope, to }, Progress::default()));
                items.extend((request.message != NONE).then(|| message(request.message)));
            }
        }
        items
    }
}

/// The seconds that all requests still need: a checksum of the timing.
fn backlog(services: &Services<'_>) -> f64 {
    let mut sum = 0.0;
    services.visit_requests(|_, progress| sum += progress.seconds);
    sum
}
