//! The paper's experiment on the testbed: real runs beside `mpirun`, and beside every rank count.

use std::fs;
use std::process::Command;
use std::time::Instant;

use mh_model::figures::median;
use mh_model::hostlist;
use serde_json::Value;

use crate::measure::{Bench, MHSTARTER, heading, predicted};
use crate::testbed::{Testbed, reported_hosts};

const RUNS: usize = 3;
const MPIRUN: &str = "--allow-run-as-root --hostfile hosts --map-by node --bind-to none -np 7";
const RUN: &str = "run jacobi.metapl --hostfile hosts --result result.json";
/// A placement is stopped once it has taken this many times as long as the chosen one.
const HOPELESS: f64 = 1.15;

/// A name, the busy processes on each of so many hosts, and Jacobi's arguments.
struct Case(&'static str, (u32, u32), [u32; 3]);

const USUAL: [u32; 3] = [840, 10, 100];
const TABLE_1: [Case; 4] = [
    Case("Load 1", (4, 1), USUAL),
    Case("Load 2", (4, 2), USUAL),
    Case("Load 3", (4, 4), USUAL),
    Case("Load 4", (4, 6), USUAL),
];
const BY_LENGTH: [Case; 2] =
    [Case("Short job", (2, 6), [840, 10, 50]), Case("Long job", (2, 6), [840, 10, 600])];
const UNEQUAL: Case = Case("Unequal hosts", (0, 0), USUAL);
const SLOW_NETWORK: Case = Case("Slow network", (0, 0), [4200, 40, 1]);

/// The hosts in the order in which a person would add them.
const FREE_FIRST: [&str; 7] = ["h7", "h6", "h5", "h4", "h3", "h2", "h1"];
const FAST_FIRST: [&str; 7] = ["h2", "h4", "h6", "h1", "h3", "h5", "h7"];

pub fn beside_mpirun(_: &Bench) {
    let columns = ["Case", "Chosen", "`mpirun`", "Ours", "Sooner", "Cold", "Best tried", "Loss"];
    heading(&[&columns[..], &["Predicted", "Measured", "Error"]].concat());
    let mut errors = Vec::new();
    let mut compare = |testbed: &Testbed, case: &Case, order: &[&str]| {
        Trial::new(testbed, case).compare(case.0, order, &mut errors)
    };
    let testbed = set_up(&[]);
    let gains = TABLE_1.map(|case| compare(&testbed, &case, &FREE_FIRST));
    BY_LENGTH.iter().for_each(|case| _ = compare(&testbed, case, &FREE_FIRST));
    drop(testbed);
    compare(&set_up(&[("TESTBED_CPU", "10 20")]), &UNEQUAL, &FAST_FIRST);
    compare(&set_up(&[("TESTBED_RATE", "2mbit")]), &SLOW_NETWORK, &FREE_FIRST);

    let mean = |of: usize| gains.iter().map(|gain| gain[of]).product::<f64>().powf(0.25);
    println!("\nLoads 1 to 4: {:.1}x sooner as a geometric mean, {:.1}x cold", mean(0), mean(1));
    let (worst, runs) = (errors.iter().copied().fold(0.0, f64::max), errors.len());
    println!("Error over {runs} runs: median {:.1}%, worst {worst:.1}%", middle(errors));
}

/// Gives the model the time of a sweep on this machine, as its author would, and runs `setup`.
fn set_up(settings: &[(&str, &str)]) -> Testbed {
    let testbed = Testbed::up_with(7, settings);
    let alone = |_| {
        let output = Command::new(testbed.path("jacobi")).args(["1000", "1", "200"]).output();
        String::from_utf8(output.unwrap().stdout)
            .unwrap()
            .split(' ')
            .nth(1)
            .unwrap()
            .parse()
            .unwrap()
    };
    let term = format!("{:.3}ns", middle((0..RUNS).map(alone)) / 0.2);
    let model = fs::read_to_string(testbed.path("jacobi.metapl")).unwrap();
    assert!(model.contains("0.85ns"));
    fs::write(testbed.path("jacobi.metapl"), model.replace("0.85ns", &term)).unwrap();
    testbed.front(MHSTARTER, "setup jacobi.metapl --hostfile hosts");
    testbed
}

struct Trial<'a> {
    testbed: &'a Testbed,
    size: [u32; 3],
}

/// One `mhstarter run`: all of it by the wall clock, and its launch alone.
struct Timed {
    wall: f64,
    predicted: f64,
    measured: f64,
    /// They are none if the run was stopped.
    hosts: Vec<String>,
}

impl<'a> Trial<'a> {
    fn new(testbed: &'a Testbed, &Case(_, (processes, hosts), size): &Case) -> Self {
        testbed.verb(&["unload"]);
        for host in 1..=hosts {
            testbed.verb(&["load", &format!("h{host}"), &processes.to_string()]);
        }
        Self { testbed, size }
    }

    /// Prints a row, and returns the gains over `mpirun` with warm connections and with cold ones.
    fn compare(&self, name: &str, order: &[&str], errors: &mut Vec<f64>) -> [f64; 2] {
        let peer = middle((0..RUNS).map(|_| self.mpirun()));
        self.testbed.verb(&["front", "sh", "-c", "rm -rf /run/mhstarter-*"]);
        let cold = self.run("").wall;
        let mut runs = Vec::from_iter((0..RUNS).map(|_| self.run("")));
        errors.extend(runs.iter().map(|run| run.error().abs()));
        runs.sort_by(|a, b| a.wall.total_cmp(&b.wall));
        let ours = &runs[RUNS / 2];
        let (best, time) = self.best_by_trying(ours, order);
        println!(
            "| {name} | {} | {peer:.1} s | {:.1} s | {:.1}x | {cold:.1} s | {} | {:.0}% \
             | {:.2} s | {:.2} s | {:+.0}% |",
            hostlist::fold(ours.hosts.iter().map(String::as_str)),
            ours.wall,
            peer / ours.wall,
            hostlist::fold(best.iter().map(String::as_str)),
            (ours.measured / time - 1.0) * 100.0,
            ours.predicted,
            ours.measured,
            ours.error(),
        );
        [peer / ours.wall, peer / cold]
    }

    /// Tries each other rank count once, and repeats any that beats the best so far.
    fn best_by_trying(&self, chosen: &Timed, order: &[&str]) -> (Vec<String>, f64) {
        let mut best = (chosen.hosts.clone(), chosen.measured);
        for hosts in (1..=order.len()).map(|count| &order[..count]) {
            if hosts.len() == chosen.hosts.len()
                && chosen.hosts.iter().all(|it| hosts.contains(&&**it))
            {
                continue;
            }
            let options =
                format!(" --place {} --timeout {}s", hosts.join(","), HOPELESS * chosen.measured);
            let first = self.run(&options);
            if first.measured < best.1 {
                let again = (1..RUNS).map(|_| self.run(&options).measured);
                let time = middle(again.chain([first.measured]));
                best = if time < best.1 { (first.hosts, time) } else { best };
            }
        }
        best
    }

    fn mpirun(&self) -> f64 {
        let ([n, iterations, repeat], start) = (self.size, Instant::now());
        self.testbed
            .front("mpirun.openmpi", &format!("{MPIRUN} ./jacobi {n} {iterations} {repeat}"));
        start.elapsed().as_secs_f64()
    }

    /// No run learns from an earlier one.
    fn run(&self, options: &str) -> Timed {
        let _ = fs::remove_dir_all(self.testbed.path("mhstarter/history"));
        let [n, iterations, repeat] = self.size;
        let sizes = format!("-D n={n} -D iterations={iterations} -D repeat={repeat}");
        let line = format!("{MHSTARTER} {RUN} {sizes}{options} || [ $? = 124 ]");
        let start = Instant::now();
        let output = self.testbed.verb(&["front", "sh", "-c", &line]);
        let wall = start.elapsed().as_secs_f64();
        let result = fs::read(self.testbed.path("result.json")).unwrap();
        let result: Value = serde_json::from_slice(&result).unwrap();
        let mut hosts = Vec::from_iter(reported_hosts(&output).into_iter().map(String::from));
        hosts.sort();
        let measured = result["measured"]["total_s"].as_f64().unwrap();
        Timed { wall, predicted: predicted(&result, "total_s"), measured, hosts }
    }
}

impl Timed {
    fn error(&self) -> f64 {
        (self.predicted / self.measured - 1.0) * 100.0
    }
}

fn middle(values: impl IntoIterator<Item = f64>) -> f64 {
    median(values).unwrap()
}
