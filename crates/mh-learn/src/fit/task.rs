//! Writes sections as the statements of a task.

use metapl::Tag;

use super::Trial;
use super::exchanges::{Exchanges, Modelled};
use super::formula::{self, Formula, Noise};
use super::notation::{Notation, number};
use super::profile::{Activity, add};
use super::sections::{Cadence, Section};
use super::steps::Step;
use super::work::{Ranks, Seconds};

/// A section with less than this share of every trial's computing gets no formula of its own.
const MINOR_SECTION: f64 = 0.03;
/// The same for a place within its section.
const MINOR_PLACE: f64 = 0.1;
/// A loop gets a time for each iteration, unless one for all of them fits this much better.
const EACH_PREFERRED: f64 = 2.0;
/// Less than this share is left out.
const NOTHING: f64 = 0.002;

pub fn write(sections: &[Section<'_>], trials: &[&Trial], notation: &mut Notation<'_>) -> Tag {
    let mut writer = Writer { trials, notation, exchanges: Exchanges::default() };
    let steps = || sections.iter().flat_map(|section| &section.members).map(|member| member.0);
    let mut rest = writer.sum(steps().flat_map(activities), |activity| &activity.lead_in);
    let mut statements = Vec::new();
    for section in sections {
        let seconds =
            writer.sum(section.members.iter().flat_map(|it| activities(it.0)), |it| &it.computed);
        let is_minor = largest_share(&seconds) < MINOR_SECTION;
        if is_minor {
            rest.iter_mut().zip(&seconds).for_each(|(rest, own)| add(&mut rest.1, &own.1));
        }
        statements.extend(writer.section(section, Some(&seconds).filter(|_| !is_minor)));
    }
    let classes = Ranks::of(&rest).into_iter().filter(|_| largest_share(&rest) >= NOTHING);
    let rest = Vec::from_iter(classes.map(|ranks| {
        let region = if statements.is_empty() { "work" } else { "set-up" };
        block(ranks, region, writer.notation.time(&ranks.fit(&rest).formula))
    }));
    let sleep = sleep(trials, writer.notation);
    let task = Tag::new("Task").holding(writer.exchanges.declarations).holding(rest);
    task.holding(sleep).holding(statements)
}

pub fn sleep(trials: &[&Trial], notation: &Notation<'_>) -> Option<Tag> {
    // Where load hid it, it was given as 0.
    let known =
        Vec::from_iter(trials.iter().map(|&it| (it, it.profile.idling())).filter(|it| it.1 > 0.0));
    let matters = known.iter().any(|(trial, idle)| *idle > MINOR_PLACE * trial.profile.computing());
    let time = || notation.time(&formula::fit(&known, Noise::TIMES).formula);
    matters.then(|| Tag::new("Sleep").with("time", time()))
}

/// What precedes a step, and what comes before its wait.
fn activities(step: &Step) -> [&[Activity]; 2] {
    [&step.seen, &step.meanwhile]
}

fn largest_share(seconds: &Seconds<'_>) -> f64 {
    let shares =
        seconds.iter().map(|(trial, it)| Ranks::All.typical(it) / trial.profile.computing());
    shares.fold(0.0, f64::max)
}

fn block(ranks: Ranks, region: &str, time: String) -> Tag {
    let block = Tag::new("CodeBlock").with("coderegion", region);
    let test = match ranks {
        Ranks::All => return block.with("time", time),
        Ranks::WithStraggler(factor) => {
            return block
                .with("time", format!("({time}) * if(rank == 0, {}, 1)", number(factor, 3)));
        }
        Ranks::Master => "rank == 0",
        Ranks::Workers => "rank gt 0",
    };
    Tag::new("If").with("test", test).holding([block.with("time", time)])
}

struct Writer<'a, 'n> {
    trials: &'a [&'a Trial],
    notation: &'a mut Notation<'n>,
    exchanges: Exchanges,
}

/// What some ranks compute in one iteration of a section, and the share of it at each of its places.
struct Work {
    ranks: Ranks,
    time: Formula,
    /// The count of iterations, where `time` is that of all together.
    over: Option<String>,
    shares: Vec<f64>,
}

impl<'a> Writer<'a, '_> {
    fn sum<'s>(
        &self,
        activities: impl IntoIterator<Item = &'s [Activity]>,
        part: impl Fn(&Activity) -> &[f64],
    ) -> Seconds<'a> {
        let none =
            self.trials.iter().map(|&trial| (trial, vec![0.0; trial.profile.ranks() as usize]));
        let mut seconds = Vec::from_iter(none);
        for in_each_trial in activities {
            seconds.iter_mut().zip(in_each_trial).for_each(|(sum, it)| add(&mut sum.1, part(it)));
        }
        seconds
    }

    fn work(&self, section: &Section<'_>, seconds: &Seconds<'_>, ranks: Ranks) -> Work {
        let most_ranks = self.trials[self.trials.len() - 1].profile.ranks();
        let from = self.trials.partition_point(|trial| trial.profile.ranks() < most_ranks);
        let shares = |of: &dyn Fn(&Activity, &Activity) -> f64| {
            let places =
                section.members.iter().flat_map(|it| activities(it.0).map(|at| (it.0, at)));
            let place = |(step, at): (&Step, &[Activity])| {
                at.iter().zip(&step.seen).map(|(at, seen)| of(at, seen)).collect::<Vec<_>>()
            };
            places.map(place).collect::<Vec<_>>()
        };
        let least = shares(&|at, seen| ranks.least(&at.computed, &seen.visitors));
        let mut shares = match Vec::from_iter(least.iter().map(|it| it[from..].iter().sum::<f64>()))
        {
            least if least.iter().any(|&it| it > 0.0) => least,
            _ => shares(&|at, _| ranks.typical(&at.computed))
                .iter()
                .map(|it| it.iter().sum())
                .collect(),
        };
        let (all, most) = (shares.iter().sum::<f64>(), shares.iter().copied().fold(0.0, f64::max));
        shares.iter_mut().filter(|it| **it < most.min(MINOR_PLACE * all)).for_each(|it| *it = 0.0);
        let kept = shares.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        shares.iter_mut().for_each(|share| *share /= kept);
        let (all, iterations) = (ranks.fit(seconds), section.iterations.as_ref());
        match iterations.map(|it| ranks.fit_each(seconds, it)) {
            Some(each) if each.score < EACH_PREFERRED * all.score => {
                Work { ranks, time: each.formula, over: None, shares }
            }
            _ => Work {
                ranks,
                time: all.formula,
                over: iterations.map(|it| self.notation.count(it)),
                shares,
            },
        }
    }

    fn section(&mut self, section: &Section<'_>, seconds: Option<&Seconds<'_>>) -> Vec<Tag> {
        let classes = seconds
            .into_iter()
            .flat_map(|it| Ranks::of(it).into_iter().map(move |ranks| (it, ranks)));
        let works =
            Vec::from_iter(classes.map(|(seconds, ranks)| self.work(section, seconds, ranks)));
        let wish = if section.iterations.is_some() { "loop" } else { "work" };
        let region = seconds.map(|_| self.notation.fresh(wish)).unwrap_or_default();
        let (mut statements, mut counter, mut place) = (Vec::new(), None, 0);
        for group in section.members.chunk_by(|a, b| a.1 == b.1) {
            let (cadence, mut body) = (&group[0].1, Body::default());
            for &(step, _) in group {
                let blocks = [place, place + 1].map(|place| {
                    let times = works.iter().filter(|work| work.shares[place] > 0.0);
                    let time = |work: &Work| {
                        let time = self.time(work.time.clone().times(work.shares[place]), cadence);
                        work.over
                            .as_ref()
                            .map_or(time.clone(), |count| format!("({time}) / {count}"))
                    };
                    Vec::from_iter(times.map(|work| block(work.ranks, &region, time(work))))
                });
                place += 2;
                let rounds =
                    self.trials.iter().map(|&it| (it, section.rounds_at(cadence, it))).collect();
                let modelled = Modelled { step, rounds, iterations: section.iterations.as_ref() };
                body.take(&modelled, self.exchanges.statements(&modelled, self.notation), blocks);
            }
            let body = body.finish();
            match cadence {
                Cadence::Once => statements.extend(body),
                Cadence::Every(period) => {
                    let counter = counter.get_or_insert_with(|| self.notation.fresh("step"));
                    statements.push(
                        Tag::new("If")
                            .with("test", format!("{counter} % {period} == 0"))
                            .holding(body),
                    );
                }
                Cadence::Times(times) => statements.push(self.repeated(times).holding(body)),
            }
        }
        match section
            .iterations
            .as_ref()
            .filter(|it| counter.is_some() || self.notation.count(it) != "1")
        {
            Some(iterations) => {
                vec![self.repeated(iterations).maybe("variable", counter).holding(statements)]
            }
            None => statements,
        }
    }

    fn repeated(&self, count: &Formula) -> Tag {
        Tag::new("Loop").with("iteration", self.notation.count(count))
    }

    /// The time of one round, where those of an iteration take `all`.
    fn time(&self, all: Formula, cadence: &Cadence) -> String {
        match cadence {
            Cadence::Once => self.notation.time(&all),
            Cadence::Every(period) => self.notation.time(&all.times(*period)),
            Cadence::Times(times) if times.is_constant() => {
                self.notation.time(&all.times(1.0 / times.at(self.trials[0])))
            }
            Cadence::Times(times) => {
                format!("({}) / {}", self.notation.time(&all), self.notation.count(times))
            }
        }
    }
}

/// Statements in a row, which leave no request open.
#[derive(Default)]
struct Body {
    statements: Vec<Tag>,
    has_requests: bool,
}

impl Body {
    fn take(&mut self, modelled: &Modelled<'_>, own: Vec<Tag>, [before, meanwhile]: [Vec<Tag>; 2]) {
        if !before.is_empty() || !modelled.posts() {
            self.wait();
        }
        self.statements.extend(before.into_iter().chain(own).chain(meanwhile));
        self.has_requests |= modelled.posts();
        if modelled.step.is_awaited {
            self.wait();
        }
    }

    fn wait(&mut self) {
        if std::mem::take(&mut self.has_requests) {
            self.statements.push(Tag::new("MPIWaitAll"));
        }
    }

    fn finish(mut self) -> Vec<Tag> {
        self.wait();
        self.statements
    }
}
