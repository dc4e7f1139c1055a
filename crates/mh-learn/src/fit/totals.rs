//! What a written model comes to, as the language itself reads it.

use metapl::Description;
use mh_model::program::{Action, CollectiveKind};
use mh_model::units::FLOPS_AT_SPEED_ONE;
use mh_model::{Application, Choice};
use mh_source::Source;

/// The sums that a model and a recording are compared by.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Totals {
    /// The CPU seconds of the average rank.
    pub computing: f64,
    /// The bytes that all ranks send.
    pub bytes: f64,
}

impl Totals {
    /// Those of the model `text`, whose `variables` have `values`. None if it is at fault there.
    pub fn of(text: &str, variables: &[String], values: &[f64], ranks: u32) -> Option<Self> {
        let values = Vec::from_iter(values.iter().map(f64::to_string));
        let settings = Vec::from_iter(variables.iter().zip(&values).map(|(n, v)| (&**n, &**v)));
        let model = Description::parse(Source::new("model", text)).ok()?.bind(&settings).ok()?;
        let program = model.program(&Choice { ranks, values: Vec::new() }).ok()?;
        let (mut flops, mut sent) = (0.0, 0.0);
        for action in (0..ranks).flat_map(|rank| program.walk(rank, &[])) {
            match action.ok()? {
                Action::Compute { flops: more, .. } => flops += more,
                Action::Send { bytes, .. } => sent += bytes as f64,
                Action::Collective(it) => sent += traffic(it.kind, it.group.size, it.bytes),
                _ => {}
            }
        }
        Some(Self { computing: flops / FLOPS_AT_SPEED_ONE / f64::from(ranks), bytes: sent })
    }
}

/// What the average member of a group sends in a collective on blocks of `bytes`.
pub(super) fn traffic(kind: CollectiveKind, members: u32, bytes: u64) -> f64 {
    use CollectiveKind::*;
    let others = f64::from(members.saturating_sub(1));
    bytes as f64
        * match kind {
            Barrier | Broadcast | Reduce | Gather | Scatter => others / (others + 1.0),
            AllReduce | Scan => (others + 1.0).log2(),
            AllGather | AllToAll | AllToAllAtOnce | ReduceScatter => others,
        }
}
