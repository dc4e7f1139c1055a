//! The parts of a model, at the finest grain that is short enough to read.

use std::collections::BTreeSet;

use metapl::Tag;
use mh_model::units::FLOPS_AT_SPEED_ONE;

use super::formula::{self, Noise};
use super::notation::{Notation, number};
use super::pattern::Pattern;
use super::profile::Role;
use super::steps::{self, IRREGULAR, Step};
use super::{Subject, Trial, coarse, counts, sections, task};

/// How many steps may stay as they are, at each grain.
const GRAINS: [usize; 5] = [24, 12, 8, 4, 0];
/// The most lines of a task.
const LONGEST: usize = 140;
/// A step of less weight is not worth a note.
const NOTABLE: f64 = 0.02;

pub struct Draft {
    pub parts: Vec<Tag>,
    pub notes: Vec<String>,
}

/// `trials` are sorted by rank count, and `largest` has the default of each variable.
pub fn draft(subject: &Subject, trials: &[&Trial], largest: &[f64]) -> Draft {
    let (alone, parallel) = trials.split_at(trials.partition_point(|it| it.profile.ranks() == 1));
    let mut notes = Vec::new();
    // One rank often takes other paths, and has the caches to itself. It only serves as one more
    // point where there are too few others.
    let counts = BTreeSet::from_iter(trials.iter().map(|trial| trial.profile.ranks()));
    let is_apart =
        !alone.is_empty() && !parallel.is_empty() && (counts.len() > 3 || differs(trials));
    let mut tasks = vec![main_task(subject, if is_apart { parallel } else { trials }, &mut notes)];
    if is_apart {
        let samples = Vec::from_iter(alone.iter().map(|&trial| (trial, trial.profile.computing())));
        let notation = Notation::new(&subject.variables);
        let time = notation.time(&formula::fit(&samples, Noise::TIMES).formula);
        let block = Tag::new("CodeBlock").with("coderegion", "alone").with("time", time);
        let task = Tag::new("Task").with("when", "size == 1").holding([block]);
        tasks.push(task.holding(task::sleep(alone, &notation)));
    }
    let texts = String::from_iter(tasks.iter().map(Tag::document));
    let words = BTreeSet::from_iter(texts.split(|it: char| !it.is_alphanumeric() && it != '_'));
    let unused = subject.variables.iter().filter(|name| !words.contains(name.as_str()));
    notes.extend(unused.map(|name| {
        format!(
            "The model does not depend on {name}. If the program does, try values further apart."
        )
    }));

    let variables = subject.variables.iter().zip(largest);
    let variables =
        variables.map(|(name, value)| Tag::new("Variable").with("name", name).with("value", value));
    let speed =
        (subject.reference > 0.0).then(|| number(subject.reference / FLOPS_AT_SPEED_ONE, 3));
    let code = Tag::new("Code").maybe("referenceSpeed", speed).holding(variables).holding(tasks);
    Draft { parts: vec![code, mapping(subject, &counts)], notes }
}

/// Whether one rank alone makes other calls than several do.
fn differs(trials: &[&Trial]) -> bool {
    let [alone, parallel] = [trials[0], trials[trials.len() - 1]].map(|it| &it.profile.activities);
    parallel.keys().any(|key| !alone.contains_key(key))
}

fn main_task(subject: &Subject, trials: &[&Trial], notes: &mut Vec<String>) -> Tag {
    let steps = steps::find(trials);
    let sites = steps.iter().filter(|step| step.role != Role::Pass).count();
    let write = |steps: &[Step]| {
        task::write(&sections::fold(steps, trials), trials, &mut Notation::new(&subject.variables))
    };
    let attempts = GRAINS.into_iter().map(|kept| match sites <= kept {
        true => (kept, write(&steps)),
        false => (kept, write(&coarse::coarsen(&steps, kept.min(GRAINS[1]), trials))),
    });
    let mut attempts = attempts.skip_while(|(kept, task)| *kept > 0 && task.lines() > LONGEST);
    let (kept, task) = attempts.next().expect("the last grain is taken");
    if sites > kept {
        notes.push(format!(
            "This is a coarse model of the phases. Of {sites} places that communicate, \
             the {} weightiest are kept, and the others are merged by kind.",
            kept.min(GRAINS[1]),
        ));
    }
    let is_stand_in = |step: &Step| step.misfit > IRREGULAR && step.weight(trials) > NOTABLE;
    if steps.iter().any(is_stand_in) {
        notes.push(
            "Some peers follow no ring, grid or master, so this is a coarse model of them: \
             the nearest such pattern carries the same messages."
                .to_owned(),
        );
    }
    let is_dealt = |step: &Step| step.role == Role::Send && step.pattern == Pattern::FromMaster;
    if steps.iter().any(|step| is_dealt(step) && step.repeats(trials)) {
        notes.push(
            "Rank 0 deals work out in rounds here, so the slowest worker sets the pace.".to_owned(),
        );
    }
    task
}

fn mapping(subject: &Subject, counts: &BTreeSet<u32>) -> Tag {
    let requirements = counts::requirements(counts, &subject.failing_counts).into_iter();
    let requirements = requirements
        .flat_map(|(test, why)| [Tag::comment(&why), Tag::new("Require").with("test", test)]);
    let executable = subject.command.split_first().map(|(path, arguments)| {
        let kind = if subject.is_mpi { "mpi" } else { "plain" };
        let arguments = arguments.iter().map(|word| Tag::new("Argument").with("value", word));
        Tag::new("Executable").with("path", path).with("kind", kind).holding(arguments)
    });
    Tag::new("Mapping").holding(requirements).holding(executable)
}
