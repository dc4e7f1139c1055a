//! The network. A transfer first waits for the latency of its route, and then flows.

mod alone;
mod bookings;
mod buckets;
mod fairness;
mod link;
mod routes;
mod warming;

use mh_model::platform::LinkId;
use mh_model::{HostId, Platform};

use crate::kernel::{Node, Wake};
use crate::store::{Agenda, Tally};
use crate::{Error, LinkUse};
use buckets::Buckets;
use fairness::Fairness;
use routes::{Passage, Routes};

pub struct Network<'a> {
    routes: Routes<'a>,
    fairness: Fairness,
    pub buckets: Buckets,
    /// Flows that wait for their latency.
    starting: Agenda<u32>,
    /// Transfers that share no link, whose end is known from the start.
    unhindered: Agenda<Wake>,
    /// The bytes that each shared link has carried, if they are counted.
    carried: Option<Vec<Tally>>,
}

/// No network joins these two hosts.
#[derive(Clone, Copy)]
pub struct NoRoute(HostId, HostId);

impl From<NoRoute> for Error {
    fn from(NoRoute(from, to): NoRoute) -> Self {
        Self::NoRoute(from, to)
    }
}

impl<'a> Network<'a> {
    /// A `metered` network counts the bytes on each link.
    pub fn new(platform: &'a Platform, metered: bool) -> Self {
        let (starting, unhindered) = Default::default();
        let (routes, fairness) = (Routes::new(platform), Fairness::default());
        let buckets = Buckets::new(platform);
        Self { routes, fairness, buckets, starting, unhindered, carried: metered.then(Vec::new) }
    }

    pub fn attach(&mut self, host: HostId) {
        self.routes.attach(host, &mut self.fairness);
        self.buckets.attach(self.routes.platform, host);
    }

    #[inline(always)]
    pub fn start(
        &mut self,
        ends: [Node; 2],
        bytes: f64,
        wake: Wake,
        now: f64,
    ) -> Result<(), NoRoute> {
        let (id, bytes) = (self.fairness.flows.claim(), self.buckets.charge(ends, bytes, now));
        let Passage { latency, limit } = self.routes.lay(ends, id, &mut self.fairness)?;
        let flow = &mut self.fairness.flows[id];
        if flow.path.is_empty() {
            self.fairness.flows.remove(id);
            self.unhindered.push(now + latency + bytes / limit, wake);
            return Ok(());
        }
        // As under TCP, a flow's share is inversely proportional to its latency.
        flow.weight = if latency > 0.0 { latency.recip() } else { 1.0 };
        (flow.wake, flow.mark) = (wake, bytes);
        if limit < f64::INFINITY {
            self.fairness.cap(id, limit);
        }
        self.starting.push(now + latency, id);
        Ok(())
    }

    #[inline]
    pub fn settle(&mut self, now: f64) {
        self.fairness.settle(now);
    }

    #[inline]
    pub fn next_end(&self) -> f64 {
        self.starting.next_key().min(self.unhindered.next_key()).min(self.fairness.next_end())
    }

    /// Lists the transfers that end by `horizon`, and lets those flow whose latency is over.
    #[inline]
    pub fn collect(&mut self, now: f64, horizon: f64, ended: &mut Vec<Wake>) {
        self.fairness.collect(horizon, ended);
        while let Some((_, wake)) = self.unhindered.pop_if(|time| time <= horizon) {
            ended.push(wake);
        }
        while let Some((_, flow)) = self.starting.pop_if(|time| time <= horizon) {
            self.fairness.warm_batch(&self.starting, |flow| flow);
            self.fairness.start(flow, now);
            if let Some(carried) = &mut self.carried {
                carried.resize(self.fairness.links.len(), Tally::default());
                let flow = &self.fairness.flows[flow];
                flow.path.iter().for_each(|&link| carried[link as usize].simulated += flow.mark);
            }
        }
    }

    /// Has the next flows stored in the order in which they start.
    pub fn defragment(&mut self) {
        self.fairness.flows.defragment();
    }

    /// Reports each transfer, whether it flows yet, and the seconds left of that stage.
    pub fn visit(&self, now: f64, mut visit: impl FnMut(Wake, bool, f64)) {
        let flows = &self.fairness.flows;
        self.starting.iter().for_each(|(time, flow)| visit(flows[flow].wake, false, time - now));
        self.unhindered.iter().for_each(|(time, wake)| visit(wake, true, time - now));
        self.fairness.visit(now, |wake, seconds| visit(wake, true, seconds));
    }

    /// The bytes that each link has carried so far.
    pub fn carried(&mut self) -> impl Iterator<Item = &mut Tally> {
        self.carried.iter_mut().flatten()
    }

    pub fn busiest_link(&self) -> Option<LinkUse> {
        let used = |(link, local): (LinkId, u32)| {
            let bytes = self.carried.as_ref()?.get(local as usize)?.total();
            let capacity = self.fairness.links[local as usize].capacity;
            (bytes > 0.0).then_some(LinkUse { link, bytes, busy: bytes / capacity })
        };
        let order = |a: &LinkUse, b: &LinkUse| a.busy.total_cmp(&b.busy).then(b.link.cmp(&a.link));
        self.routes.shared_links().filter_map(used).max_by(order)
    }
}
