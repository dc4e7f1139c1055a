//! Merges the lesser steps of a program that has too many to read.

use super::Trial;
use super::profile::Role;
use super::steps::Step;

/// Merged steps whose messages weigh less than this are left out, unless they grow.
const TRIFLING: f64 = 0.005;

/// Keeps the `kept` weightiest steps, and merges the others by kind. Those whose number grows with
/// a variable stay apart from those whose number does not.
pub fn coarsen(steps: &[Step], kept: usize, trials: &[&Trial]) -> Vec<Step> {
    let weights = Vec::from_iter(steps.iter().map(|step| step.weight(trials)));
    let mut ranked = Vec::from_iter((0..steps.len()).filter(|&it| steps[it].role != Role::Pass));
    ranked.sort_by(|&a, &b| weights[b].total_cmp(&weights[a]));
    ranked.truncate(kept);
    let largest = trials.last().map_or(0, |trial| trial.profile.ranks());
    let grows = |step: &Step| {
        let calls = step.seen.iter().zip(trials).filter(|it| it.1.profile.ranks() == largest);
        let calls = calls.map(|(seen, _)| seen.calls);
        calls.clone().fold(0.0, f64::max) > 1.1 * calls.fold(f64::INFINITY, f64::min)
    };
    let is_kept = |index: usize| {
        let shares_stage =
            |&it: &usize| steps[it].stage.is_some() && steps[it].stage == steps[index].stage;
        ranked.contains(&index) || ranked.iter().any(shares_stage)
    };
    let (mut coarse, mut pools) = (Vec::<Step>::new(), Vec::new());
    for (index, step) in steps.iter().enumerate() {
        let mut step = step.clone();
        if !is_kept(index) {
            (step.stage, step.is_awaited) = (None, true);
            step.role = if step.role == Role::Receive { Role::Pass } else { step.role };
            let kind = (step.role, step.pattern, grows(&step));
            if let Some(&(_, pool)) = pools.iter().find(|(other, _)| *other == kind) {
                let pool: &mut Step = &mut coarse[pool];
                pool.absorb(&step);
                continue;
            }
            pools.push((kind, coarse.len()));
        }
        coarse.push(step);
    }
    for ((.., grows), pool) in pools {
        if !grows && coarse[pool].messages_weight(trials) < TRIFLING {
            coarse[pool].role = Role::Pass;
        }
    }
    coarse
}
