//! Folds steps into loops.

use super::Trial;
use super::formula::{self, Formula, Noise};
use super::notation::whole;
use super::steps::Step;

/// Ratios within this factor of one another count as one.
const STEADY: f64 = 1.3;
/// A step that is interleaved with less than this share of a loop is no part of it.
const INTERLEAVED: f64 = 0.5;

/// A loop, or a stretch of steps that are taken once.
pub struct Section<'s> {
    pub iterations: Option<Formula>,
    pub members: Vec<(&'s Step, Cadence)>,
}

/// How often a step is taken in each iteration.
#[derive(Clone, Debug, PartialEq)]
pub enum Cadence {
    Once,
    /// In the first of every so many.
    Every(f64),
    Times(Formula),
}

impl Section<'_> {
    pub fn iterations_at(&self, trial: &Trial) -> f64 {
        self.iterations.as_ref().map_or(1.0, |formula| whole(formula.at(trial)))
    }

    /// How often the model takes a step in all.
    pub fn rounds_at(&self, cadence: &Cadence, trial: &Trial) -> f64 {
        let iterations = self.iterations_at(trial);
        match cadence {
            Cadence::Once => iterations,
            Cadence::Every(period) => (iterations / period).ceil(),
            Cadence::Times(formula) => iterations * whole(formula.at(trial)),
        }
    }
}

/// The weightiest repeated step sets the count of a loop, and those interleaved with it join it.
pub fn fold<'s>(steps: &'s [Step], trials: &[&Trial]) -> Vec<Section<'s>> {
    let rounds = Vec::from_iter(steps.iter().map(|step| {
        let rounds =
            trials.iter().enumerate().map(|(index, &it)| Some((it, step.rounds(index, it)?)));
        Vec::from_iter(rounds.flatten())
    }));
    let repeats = |&index: &usize| steps[index].repeats(trials);
    let weights = Vec::from_iter(steps.iter().map(|step| step.weight(trials)));
    let (mut open, single): (Vec<usize>, Vec<usize>) = (0..steps.len()).partition(repeats);
    let once =
        |index: usize| Section { iterations: None, members: vec![(&steps[index], Cadence::Once)] };
    let mut placed = Vec::from_iter(single.into_iter().map(|index| (index, once(index))));
    while let Some(&leader) = open.iter().max_by(|&&a, &&b| weights[a].total_cmp(&weights[b])) {
        let iterations = formula::fit(&rounds[leader], Noise::COUNTS).formula;
        let mut members = Vec::new();
        open.retain(|&index| {
            let is_leader = index == leader
                || steps[index].stage.is_some_and(|it| Some(it) == steps[leader].stage);
            let cadence = steps[index].overlap(&steps[leader]).and_then(|overlap| {
                let cadence = cadence(&rounds[index], &iterations)?;
                (overlap >= INTERLEAVED || cadence == Cadence::Once).then_some(cadence)
            });
            let cadence = if is_leader { Some(Cadence::Once) } else { cadence };
            cadence.map(|cadence| members.push((&steps[index], cadence))).is_none()
        });
        placed.push((leader, Section { iterations: Some(iterations), members }));
    }
    placed.sort_by_key(|&(index, _)| index);

    let mut sections: Vec<Section<'s>> = Vec::new();
    for (_, mut section) in placed {
        match sections
            .last_mut()
            .filter(|last| last.iterations.is_none() && section.iterations.is_none())
        {
            Some(last) => last.members.append(&mut section.members),
            None => sections.push(section),
        }
    }
    sections
}

/// There is none if the step's count has nothing to do with the loop's.
fn cadence(rounds: &[(&Trial, f64)], iterations: &Formula) -> Option<Cadence> {
    let ratios =
        Vec::from_iter(rounds.iter().map(|&(it, rounds)| (it, rounds / whole(iterations.at(it)))));
    let least = ratios.iter().map(|it| it.1).fold(f64::INFINITY, f64::min);
    let most = ratios.iter().map(|it| it.1).fold(0.0, f64::max);
    if least >= 1.0 / STEADY && most <= STEADY {
        Some(Cadence::Once)
    } else if least >= 1.0 {
        let times = formula::fit_beside(&iterations.variables(), &ratios, Noise::SIZES).formula;
        let rounded = || Formula::constant(whole(times.at(ratios[0].0)));
        Some(Cadence::Times(if times.is_constant() { rounded() } else { times }))
    } else {
        let is_periodic = most <= STEADY * least && rounds.iter().any(|it| it.1 >= 3.0);
        let period = (1.0 / least).round();
        is_periodic.then_some(if period > 1.0 { Cadence::Every(period) } else { Cadence::Once })
    }
}
