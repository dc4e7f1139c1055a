use std::collections::VecDeque;

use hesse::{Simulation, Submission};
use metapl::Description;
use mh_learn::fit::{self, Learned, Profile, Subject, Trial};
use mh_learn::{Call, Communicator, Operation};
use mh_model::platform::{Host, System};
use mh_model::program::{Action, Completion};
use mh_model::{Application, Choice, Program, Rank};
use mh_source::Source;

pub const VALUES: [f64; 3] = [100.0, 150.0, 200.0];

/// A description with the variable `n`.
pub fn model(statements: &str) -> String {
    format!(
        r#"<MetaPL><Code><Variable name="n" value="1"/><Task>{statements}</Task></Code></MetaPL>"#
    )
}

pub fn program(text: &str, n: f64, ranks: u32) -> Program {
    let description = Description::parse(Source::new("model", text))
        .unwrap_or_else(|it| panic!("{it:?}\n{text}"));
    let model = description.bind(&[("n", &n.to_string())]).unwrap();
    model
        .program(&Choice { ranks, values: Vec::new() })
        .unwrap_or_else(|it| panic!("{it:?}\n{text}"))
}

/// The seconds on hosts of one core, joined by gigabit Ethernet.
pub fn run_time(text: &str, n: f64, ranks: u32) -> f64 {
    let platform =
        System::of_hosts((0..ranks).map(|it| Host::new(format!("h{it}"))).collect()).platform();
    let (program, placement) = (program(text, n, ranks), Vec::from_iter(0..ranks));
    let outcome = Simulation::new(&platform).submit(Submission::new(&program, &placement)).run();
    let report =
        &outcome.unwrap_or_else(|error| panic!("{error:?} on {ranks}\n{text}")).applications[0];
    assert!(report.unmatched.is_none(), "{text}");
    report.prediction.run
}

/// What a recorder would have noted of `rank`, if its clock ran at `pace`.
fn calls(program: &Program, rank: Rank, pace: f64) -> Vec<Call> {
    let (mut calls, mut pending) = (Vec::new(), VecDeque::new());
    let (mut walk, mut computed, mut time) = (program.walk(rank, &[]), 0.0, 0.0);
    let world = Communicator { id: 0, members: (0..program.ranks()).collect() };
    loop {
        let action = walk.next().map(Result::unwrap);
        let mut request = |completion, received| {
            (completion != Completion::Blocking).then(|| pending.push_back(received)).map(|()| 0)
        };
        let complete = |received| Operation::Complete { request: 0, received };
        let operations = match action {
            Some(Action::Compute { flops, .. }) => {
                computed += flops * 1e-9 * pace;
                continue;
            }
            Some(Action::Send { to, tag, bytes, completion, .. }) => {
                vec![Operation::Send {
                    to,
                    tag,
                    bytes,
                    comm: world.clone(),
                    request: request(completion, None),
                }]
            }
            Some(Action::Receive { from, tag, completion, .. }) => {
                vec![Operation::Receive {
                    from,
                    tag,
                    comm: world.clone(),
                    request: request(completion, from.zip(tag)),
                }]
            }
            Some(Action::WaitAll) => pending.drain(..).map(complete).collect(),
            Some(Action::Collective(it)) => {
                let members = (0..it.group.size).map(|place| it.group.member(place)).collect();
                let comm = Communicator { id: it.comm.index() as u64, members };
                vec![Operation::Collective { kind: it.kind, root: it.root, bytes: it.bytes, comm }]
            }
            Some(other) => panic!("{other:?} is not recorded"),
            None => vec![Operation::End { idle: 0.0 }],
        };
        let site = action.map_or(0, |_| walk.site().0.into());
        for operation in operations {
            time += computed + 1e-6;
            calls.push(Call { site, computed: std::mem::take(&mut computed), time, operation });
        }
        if action.is_none() {
            // In a real run, ranks that wait for one another keep in step.
            calls.iter_mut().for_each(|call| call.time /= time);
            return calls;
        }
    }
}

pub fn trial(truth: &str, n: f64, ranks: u32, pace: f64) -> Trial {
    let (program, mut profile) = (program(truth, n, ranks), Profile::new(ranks));
    for rank in 0..ranks {
        profile
            .add_rank(rank, 1.0, calls(&program, rank, pace).into_iter().map(Ok::<_, ()>))
            .unwrap();
    }
    Trial { values: vec![n], profile }
}

pub fn subject() -> Subject {
    Subject { variables: vec!["n".into()], ..Subject::default() }
}

pub fn learn(truth: &str, counts: &[u32]) -> Learned {
    let trials = counts.iter().flat_map(|&ranks| VALUES.map(|n| trial(truth, n, ranks, 1.0)));
    fit::learn(&subject(), &Vec::from_iter(trials))
}
