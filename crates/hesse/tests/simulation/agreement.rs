//! The simulator, with every shortcut on, against the oracle.
//!
//! `HESSE_SEEDS=0..100000` runs more cases.

use hesse::{Simulation, Submission};
use mh_model::{Event, EventSink, Platform};

use crate::comparison::{Comparison, figures_of};
use crate::oracle::{self, Job};
use crate::random::{self, Dice, Shape};

#[test]
fn mixed_programs() {
    agree(600, Shape::Mixed, 1);
}

#[test]
fn heavy_traffic() {
    agree(400, Shape::Traffic, 1);
}

#[test]
fn several_applications() {
    agree(150, Shape::Mixed, 3);
}

#[test]
fn long_loops() {
    let skipped = agree(150, Shape::Loops(100), 1);
    assert!(skipped > 0.3, "only {skipped} of the cases skipped half their events");
}

#[test]
fn long_loops_of_two_applications() {
    let skipped = agree(40, Shape::Loops(60), 2);
    assert!(skipped > 0.0, "an application that is left alone should skip");
}

#[test]
fn shaped_links() {
    let [_, skipped] =
        [Shape::Mixed, Shape::Loops(60)].map(|shape| agree_with(200, shape, 1, 20_000));
    assert!(skipped > 0.1, "only {skipped} of the cases skipped half their events");
}

/// Returns the fraction of the cases in which most events were skipped.
fn agree(usual_seeds: u64, shape: Shape, applications: u32) -> f64 {
    agree_with(usual_seeds, shape, applications, 0)
}

fn agree_with(usual_seeds: u64, shape: Shape, applications: u32, burst: u64) -> f64 {
    let mut comparison = Comparison::default();
    for seed in random::seeds(usual_seeds) {
        let mut dice = Dice::new(seed);
        let mut platform = random::platform(&mut dice);
        platform.clusters.iter_mut().for_each(|cluster| cluster.burst = burst);
        let job = |number| {
            let start = if number == 0 { 0.0 } else { dice.pick(&[0.0, 0.003, 0.1]) };
            Job { start, ..random::job(&mut dice, &platform, shape) }
        };
        let jobs: Vec<Job> = (0..applications).map(job).collect();
        if burst > 0 && oracle::simulate(&platform, &jobs).has_tie {
            continue;
        }
        let (found, skipped) = simulate(&platform, &jobs, seed);
        comparison.add(seed, &found, skipped, &platform, |on| consult_oracle(on, &jobs));
    }
    comparison.conclude()
}

struct Arrivals(Vec<f64>);

impl EventSink for Arrivals {
    fn record(&mut self, event: &Event<'_>) {
        if let Event::Message { end, .. } = *event {
            self.0.push(end);
        }
    }
}

/// Each message's arrival, and then the summaries with and without skipping.
fn simulate(platform: &Platform, jobs: &[Job], seed: u64) -> (Vec<f64>, bool) {
    let programs: Vec<_> = jobs.iter().map(random::compile).collect();
    let simulation = || {
        jobs.iter().zip(&programs).fold(Simulation::new(platform), |simulation, (job, program)| {
            simulation.submit(Submission::new(program, &job.placement).at(job.start))
        })
    };
    let run = |simulation: Simulation<'_>| {
        simulation.run().unwrap_or_else(|error| panic!("seed {seed}: {error:?}"))
    };
    let mut arrivals = Arrivals(Vec::new());
    let recorded = run(simulation().summarize().record_to(&mut arrivals));
    let (summarized, plain) = (run(simulation().summarize()), run(simulation()));
    for (summarized, plain) in summarized.applications.iter().zip(&plain.applications) {
        assert_eq!((summarized.prediction, None), (plain.prediction, plain.unmatched), "{seed}");
    }
    let figures = [arrivals.0, figures_of(&recorded), figures_of(&summarized)].concat();
    (figures, plain.events < recorded.events / 2)
}

fn consult_oracle(platform: &Platform, jobs: &[Job]) -> Vec<f64> {
    let verdict = oracle::simulate(platform, jobs);
    let shared = platform.links.iter().zip(&verdict.carried).filter(|(link, _)| link.shared);
    let mut figures = vec![shared.map(|(l, bytes)| bytes / l.wire.bandwidth).fold(0.0, f64::max)];
    for (job, ranks) in jobs.iter().zip(&verdict.times) {
        let mean = |part: fn(&oracle::Times) -> f64| {
            ranks.iter().map(part).sum::<f64>() / ranks.len() as f64
        };
        let end = ranks.iter().map(|times| times.end).fold(0.0, f64::max);
        let waiting = mean(|t| t.end - t.computing - t.sleeping - t.transfers) - job.start;
        figures.extend([end - job.start, mean(|t| t.computing), mean(|t| t.sleeping)]);
        figures.extend([mean(|t| t.transfers), waiting, end - mean(|t| t.end)]);
    }
    [verdict.arrivals, figures.clone(), figures].concat()
}
