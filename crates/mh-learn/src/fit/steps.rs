//! The program as steps that every rank takes together: exchanges and collectives, each with the
//! computing that leads up to it. Any order and any number of such steps is free of deadlock.

use super::pattern::Pattern;
use super::profile::{Activity, Role, add};
use super::{Trial, order};

/// A pattern that sends more than this share of the messages elsewhere is only a stand-in.
pub const IRREGULAR: f64 = 0.2;
/// How far apart the sends of one exchange may be, if ranks make them at different sites.
const NEARBY: usize = 8;
/// What a message and a byte count for, where steps are ranked by importance.
const MESSAGE_TIME: f64 = 20e-6;
const BYTE_TIME: f64 = 2e-9;

#[derive(Clone, Debug)]
pub struct Step {
    /// It is `Receive` only in a pipeline, and never `Complete`.
    pub role: Role,
    pub pattern: Pattern,
    pub misfit: f64,
    /// What happened in each trial.
    pub seen: Vec<Activity>,
    /// The same for the computing between a send and its wait.
    pub meanwhile: Vec<Activity>,
    /// Whether a wait comes before the next step.
    pub is_awaited: bool,
    /// The two halves of a pipeline's stage share a number.
    pub stage: Option<usize>,
}

impl Step {
    /// How often it was taken in a trial, unless the pattern is empty there.
    pub fn rounds(&self, index: usize, trial: &Trial) -> Option<f64> {
        let (seen, size) = (&self.seen[index], trial.profile.ranks());
        match self.role {
            Role::Pass | Role::Complete => Some(1.0),
            Role::Collective(_) => Some(seen.calls / f64::from(size)),
            Role::Send | Role::Receive => {
                let edges = Some(self.pattern.edges(size).len()).filter(|&edges| edges > 0)?;
                Some(seen.edges.values().sum::<f64>() / edges as f64)
            }
        }
    }

    /// Whether it was taken more than once in some trial.
    pub fn repeats(&self, trials: &[&Trial]) -> bool {
        trials.iter().enumerate().any(|(index, trial)| self.rounds(index, trial) >= Some(1.5))
    }

    /// Its largest share of any trial's time, were its messages to cross a modest network.
    pub fn weight(&self, trials: &[&Trial]) -> f64 {
        let computed = |index: usize| {
            self.seen[index].computed.iter().chain(&self.meanwhile[index].computed).sum::<f64>()
        };
        largest_share(trials, |index| computed(index) + self.sending(index))
    }

    pub fn messages_weight(&self, trials: &[&Trial]) -> f64 {
        largest_share(trials, |index| self.sending(index))
    }

    fn sending(&self, index: usize) -> f64 {
        let seen = &self.seen[index];
        seen.edges.values().sum::<f64>() * MESSAGE_TIME + seen.bytes * BYTE_TIME
    }

    /// How far the two are interleaved, in the largest trial that has both.
    pub fn overlap(&self, other: &Self) -> Option<f64> {
        let mut pairs = self.seen.iter().zip(&other.seen);
        pairs.rfind(|(a, b)| a.calls > 0.0 && b.calls > 0.0).and_then(|(a, b)| a.overlap(b))
    }

    pub fn absorb(&mut self, other: &Self) {
        self.seen.iter_mut().zip(&other.seen).for_each(|(own, other)| own.absorb(other));
        absorb_computing(&mut self.meanwhile, &other.meanwhile);
    }

    fn acts(&self) -> bool {
        let is_between_ranks = self.seen.iter().any(|seen| !seen.edges.is_empty());
        self.stage.is_some()
            || is_between_ranks && matches!(self.role, Role::Send | Role::Collective(_))
    }

    fn recognise(&mut self, patterns: &[Pattern], trials: &[&Trial]) {
        // Of the trials at one rank count, the last and largest is enough.
        let sizes = trials.iter().map(|trial| trial.profile.ranks());
        let mut seen = Vec::from_iter(sizes.zip(self.seen.iter().map(|it| &it.edges)).rev());
        seen.retain(|&(size, _)| size > 1);
        seen.dedup_by_key(|&mut (size, _)| size);
        (self.pattern, self.misfit) = Pattern::best(patterns, &seen);
    }
}

/// `seconds` gives a sum over the ranks of the trial at some place.
fn largest_share(trials: &[&Trial], seconds: impl Fn(usize) -> f64) -> f64 {
    let all = |trial: &Trial| trial.profile.computing() * f64::from(trial.profile.ranks());
    let shares =
        trials.iter().enumerate().map(|(index, it)| seconds(index) / all(it).max(MESSAGE_TIME));
    shares.fold(0.0, f64::max)
}

fn absorb_computing(own: &mut [Activity], other: &[Activity]) {
    own.iter_mut().zip(other).for_each(|(own, other)| own.absorb_computing(other));
}

/// The steps of `trials`, which are sorted by rank count.
pub fn find(trials: &[&Trial]) -> Vec<Step> {
    let declared = trials.iter().filter_map(|trial| trial.profile.dimensions).max();
    let (messages, groups) = (Pattern::of_messages(declared), Pattern::of_groups(declared));
    let nothing = Vec::from_iter(trials.iter().map(|trial| Activity::none(trial.profile.ranks())));
    let mut steps = Vec::from_iter(order::keys(trials).into_iter().map(|key @ (_, role)| {
        let seen = trials
            .iter()
            .zip(&nothing)
            .map(|(it, none)| it.profile.activities.get(&key).unwrap_or(none));
        let (seen, meanwhile) = (seen.cloned().collect(), nothing.clone());
        let pattern = Pattern::WORLD;
        let mut step =
            Step { role, pattern, misfit: 0.0, seen, meanwhile, is_awaited: false, stage: None };
        match role {
            Role::Pass => {}
            Role::Collective(_) => step.recognise(&groups, trials),
            Role::Send | Role::Receive | Role::Complete => step.recognise(&messages, trials),
        }
        step
    }));
    join_halves(&mut steps, &messages, trials);
    find_pipelines(&mut steps, trials);
    let mut steps = fold_bystanders(steps);
    // A master may come to one place once for each worker, which makes no loop of that step.
    for step in steps.iter_mut().filter(|step| !step.repeats(trials)) {
        for activity in step.seen.iter_mut().chain(&mut step.meanwhile) {
            add(&mut activity.computed, &activity.lead_in);
            activity.lead_in.fill(0.0);
        }
    }
    steps
}

/// Where odd ranks send at one site and even ones at another, only the two together are a pattern.
fn join_halves(steps: &mut Vec<Step>, patterns: &[Pattern], trials: &[&Trial]) {
    let is_partial = |step: &Step| step.role == Role::Send && step.misfit > IRREGULAR / 4.0;
    for first in (0..steps.len()).rev() {
        let seconds = (first + 1..steps.len()).take(NEARBY).filter(|&it| is_partial(&steps[it]));
        let mut wholes = seconds.filter(|_| is_partial(&steps[first])).map(|second| {
            let mut whole = steps[first].clone();
            whole.absorb(&steps[second]);
            whole.recognise(patterns, trials);
            (second, whole)
        });
        if let Some((second, whole)) = wholes.find(|(_, whole)| !is_partial(whole)) {
            steps[first] = whole;
            steps.remove(second);
        }
    }
}

/// In a pipeline, a rank has its message before it sends its own. Nothing may hold all ranks between.
fn find_pipelines(steps: &mut [Step], trials: &[&Trial]) {
    for send in 0..steps.len() {
        let (earlier, [sender, ..]) = steps.split_at_mut(send) else { continue };
        if sender.role != Role::Send || !sender.pattern.is_chain() || sender.misfit > IRREGULAR {
            continue;
        }
        let messages = |step: &Step| step.seen[trials.len() - 1].edges.values().sum::<f64>();
        let crosses = |step: &Step| step.stage.is_some() && step.pattern.crosses(sender.pattern);
        let holds_all = |step: &Step| step.acts() && !crosses(step);
        let receiver = earlier.iter_mut().rev().take_while(|step| !holds_all(step)).find(|step| {
            let is_free =
                matches!(step.role, Role::Receive | Role::Complete) && step.stage.is_none();
            is_free && step.pattern == sender.pattern && messages(step) == messages(sender)
        });
        if let Some(receiver) = receiver {
            (receiver.role, receiver.stage, sender.stage) = (Role::Receive, Some(send), Some(send));
            // With the same messages and span, the two get the same place in a loop.
            for (own, sent) in receiver.seen.iter_mut().zip(&sender.seen) {
                (own.edges, own.span, own.calls) = (sent.edges.clone(), sent.span, sent.calls);
            }
        }
    }
}

/// Gives the computing before every other call to a step of the same loop.
fn fold_bystanders(mut steps: Vec<Step>) -> Vec<Step> {
    let acting = Vec::from_iter((0..steps.len()).filter(|&it| steps[it].acts()));
    let mut is_kept = Vec::from_iter(steps.iter().map(Step::acts));
    for index in (0..steps.len()).filter(|index| acting.binary_search(index).is_err()) {
        let (bystander, after) = (steps[index].clone(), acting.partition_point(|&it| it < index));
        let (previous, next) =
            (after.checked_sub(1).map(|it| acting[it]), acting.get(after).copied());
        let repeats = |step: &Step| step.seen.iter().any(|seen| seen.repeats);
        let is_beside = |&host: &usize| match repeats(&steps[host]) {
            true => bystander.overlap(&steps[host]).is_some() && repeats(&bystander),
            false => !repeats(&bystander),
        };
        let sender = previous.filter(|&it| steps[it].role == Role::Send);
        let awaited = sender.filter(|_| bystander.role == Role::Complete).filter(is_beside);
        let host =
            next.filter(is_beside).or(previous.filter(|_| repeats(&bystander)).filter(is_beside));
        if let (Some(sender), Role::Receive | Role::Complete) = (sender, bystander.role) {
            steps[sender].is_awaited = true;
        }
        match (awaited, host) {
            (Some(host), _) => absorb_computing(&mut steps[host].meanwhile, &bystander.seen),
            (None, Some(host)) => absorb_computing(&mut steps[host].seen, &bystander.seen),
            (None, None) => {
                (steps[index].role, steps[index].misfit, is_kept[index]) = (Role::Pass, 0.0, true)
            }
        }
    }
    steps.into_iter().zip(is_kept).filter_map(|(step, is_kept)| is_kept.then_some(step)).collect()
}
