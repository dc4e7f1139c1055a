//! The statements that carry out a step's messages.

use metapl::Tag;
use mh_model::program::CollectiveKind;

use super::Trial;
use super::formula::{self, Fit, Formula, Input, Noise};
use super::notation::Notation;
use super::pattern::{Grid, Pattern};
use super::profile::Role;
use super::steps::Step;

/// Messages are taken to be faces of a divided cube unless equal ones fit this much better.
const FACES_PREFERRED: f64 = 1.2;

/// Writes steps, and collects the grids and communicators that they need.
#[derive(Default)]
pub struct Exchanges {
    pub declarations: Vec<Tag>,
    grids: Vec<(Grid, Vec<String>)>,
    groups: Vec<(Pattern, String)>,
}

/// A step, with the rounds of it that the model has in each trial.
pub struct Modelled<'a> {
    pub step: &'a Step,
    pub rounds: Vec<(&'a Trial, f64)>,
    /// Those of the loop that it is in.
    pub iterations: Option<&'a Formula>,
}

impl Modelled<'_> {
    /// The size with which the model sends all that was recorded, given the messages of a round.
    fn size(&self, messages: impl Fn(u32) -> f64) -> Fit {
        self.size_beside(&[], messages)
    }

    fn size_beside(&self, counted: &[Input], messages: impl Fn(u32) -> f64) -> Fit {
        let counted =
            [counted, &self.iterations.map(Formula::variables).unwrap_or_default()].concat();
        let samples =
            self.rounds.iter().zip(&self.step.seen).filter_map(|(&(trial, rounds), seen)| {
                let messages = rounds * messages(trial.profile.ranks());
                (messages > 0.0).then_some((trial, seen.bytes / messages))
            });
        formula::fit_beside(&counted, &Vec::from_iter(samples), Noise::SIZES)
    }

    /// Whether its statements leave requests to wait for.
    pub fn posts(&self) -> bool {
        let Step { role, pattern, stage, .. } = self.step;
        *role == Role::Send && stage.is_none() && matches!(pattern, Pattern::Shift { .. })
    }
}

impl Exchanges {
    pub fn statements(&mut self, modelled: &Modelled<'_>, notation: &mut Notation<'_>) -> Vec<Tag> {
        let Step { role, pattern, .. } = *modelled.step;
        let name = match (role, pattern) {
            (Role::Pass | Role::Complete, _) => return Vec::new(),
            (Role::Collective(kind), _) => {
                let dim = notation.bytes(&modelled.size(f64::from).formula);
                let tag = Tag::new(element(kind))
                    .maybe("dim", (kind != CollectiveKind::Barrier).then_some(dim));
                return vec![tag.maybe("comm", self.group(pattern, notation))];
            }
            (_, Pattern::Shift { .. }) => return self.shifts(modelled, notation),
            (_, Pattern::ToMaster) => "MPIGather",
            (_, Pattern::FromMaster) => "MPIScatter",
            (_, Pattern::Everyone) => "MPIAllToAll",
        };
        let size = modelled.size(|ranks| pattern.edges(ranks).len() as f64);
        vec![Tag::new(name).with("dim", notation.bytes(&size.formula))]
    }

    fn shifts(&mut self, modelled: &Modelled<'_>, notation: &mut Notation<'_>) -> Vec<Tag> {
        let Step { role, pattern, stage, .. } = *modelled.step;
        let Pattern::Shift { grid, axis, way, is_periodic } = pattern else { return Vec::new() };
        let equal = modelled.size(|ranks| pattern.edges(ranks).len() as f64);
        let faces = modelled.size_beside(&[Input::Size, Input::Workers], |ranks| {
            pattern.edges(ranks).iter().map(|edge| edge.1).sum()
        });
        let are_faces = grid.dimensions > 1 && faces.score < FACES_PREFERRED * equal.score;
        let mut size = notation.bytes(if are_faces { &faces.formula } else { &equal.formula });
        if are_faces && faces.formula.terms.len() > 1 {
            size = format!("({size})");
        }
        let construct = match (stage, role, way) {
            (Some(_), Role::Receive, _) => "take",
            (Some(_), _, _) => "pass",
            (None, _, Some(_)) => "shift",
            (None, _, None) => "neighbours",
        };
        let extents = self.extents(grid, notation);
        let axes = (0..grid.dimensions).filter(|&index| axis.is_none_or(|axis| axis == index));
        let call = |index: usize| {
            let dim = if are_faces {
                format!("{size} * {} / size", extents[index])
            } else {
                size.clone()
            };
            let call = Tag::new("Call").with("name", construct);
            call.maybe("dim", (role == Role::Send).then_some(dim))
                .maybe("by", way.filter(|&way| way != 1))
                .maybe("stride", (index > 0).then(|| extents[..index].join(" * ")))
                .maybe("extent", (grid.dimensions > 1).then(|| &extents[index]))
                .maybe("periodic", is_periodic.then_some(true))
                .maybe("tag", stage)
        };
        axes.map(call).collect()
    }

    /// The name of each axis's extent.
    fn extents(&mut self, grid: Grid, notation: &mut Notation<'_>) -> Vec<String> {
        if grid.dimensions == 1 {
            return vec!["size".to_owned()];
        }
        if let Some((_, names)) = self.grids.iter().find(|(known, _)| *known == grid) {
            return names.clone();
        }
        let names = ["columns", "rows", "layers"][..grid.dimensions].iter();
        let names = Vec::from_iter(names.map(|name| notation.fresh(name)));
        let mut shortest_first = names.clone();
        if grid.is_long_first {
            shortest_first.reverse();
        }
        self.declarations
            .push(Tag::comment("The ranks form a grid, as square as their number allows."));
        let mut rest = "size".to_owned();
        for (name, root) in shortest_first.iter().zip(&["cbrt", "sqrt", ""][3 - grid.dimensions..])
        {
            let value = if root.is_empty() {
                rest.clone()
            } else {
                format!("divisor({rest}, {root}({rest}))")
            };
            self.declarations.push(Tag::new("Variable").with("name", name).with("value", value));
            rest += &format!(" / {name}");
        }
        self.grids.push((grid, names.clone()));
        names
    }

    /// The communicator of a row, a column or the like.
    fn group(&mut self, pattern: Pattern, notation: &mut Notation<'_>) -> Option<String> {
        let Pattern::Shift { grid: grid @ Grid { dimensions: 2.., .. }, axis: Some(axis), .. } =
            pattern
        else {
            return None;
        };
        if let Some((_, name)) = self.groups.iter().find(|(known, _)| *known == pattern) {
            return Some(name.clone());
        }
        let (extents, name) =
            (self.extents(grid, notation), notation.fresh(["row", "column", "pillar"][axis]));
        let (stride, extent) = (extents[..axis].join(" * "), &extents[axis]);
        let color = match axis {
            0 => format!("floor(rank / {extent})"),
            _ => format!("rank - {stride} * (floor(rank / ({stride})) % {extent})"),
        };
        self.declarations.push(Tag::new("MPICommSplit").with("name", &name).with("color", color));
        self.groups.push((pattern, name.clone()));
        Some(name)
    }
}

fn element(kind: CollectiveKind) -> &'static str {
    match kind {
        CollectiveKind::Barrier => "MPIBarrier",
        CollectiveKind::Broadcast => "MPIBcast",
        CollectiveKind::Reduce => "MPIReduce",
        CollectiveKind::AllReduce => "MPIAllReduce",
        CollectiveKind::Gather => "MPIGather",
        CollectiveKind::Scatter => "MPIScatter",
        CollectiveKind::AllGather => "MPIAllGather",
        CollectiveKind::AllToAll | CollectiveKind::AllToAllAtOnce => "MPIAllToAll",
        CollectiveKind::ReduceScatter => "MPIReduceScatter",
        CollectiveKind::Scan => "MPIScan",
    }
}
