use mh_learn::fit::{self, Profile, Subject, Totals, Trial};
use mh_learn::{Call, Operation};

use crate::support::{VALUES, learn, model, run_time, subject, trial};

/// A number in [0, 1) that depends only on its arguments.
fn chance(seed: u32, draw: u32) -> f64 {
    metapl::evaluate(&format!("random({seed}, {draw})")).unwrap()
}

fn computing(text: &str, n: f64, ranks: u32) -> f64 {
    Totals::of(text, &["n".into()], &[n], ranks).unwrap().computing
}

#[test]
fn noise_of_five_percent_does_not_bend_the_formula() {
    let truth =
        model(r#"<Loop iteration="10"><CodeBlock time="1us * n^2 / size"/><MPIBarrier/></Loop>"#);
    let errors = (0..40).map(|seed| {
        let runs = [1, 2, 3, 4].into_iter().flat_map(|ranks| VALUES.map(|n| (n, ranks))).zip(0..);
        let trials =
            runs.map(|((n, ranks), draw)| trial(&truth, n, ranks, 0.95 + 0.1 * chance(seed, draw)));
        let learned = fit::learn(&subject(), &Vec::from_iter(trials)).text;
        (computing(&learned, 800.0, 16) / computing(&truth, 800.0, 16) - 1.0).abs()
    });
    assert!(errors.filter(|&error| error > 0.1).count() <= 2);
}

/// Statements that suit any count, from a mix of every kind of exchange.
fn random_statements(seed: u32) -> String {
    let statement = |index: u32| {
        let draw =
            |what: u32, choices: u32| (chance(seed, 10 * index + what) * f64::from(choices)) as u32;
        let (by, dim) = (draw(0, 5) + 1, 8 << draw(1, 16));
        let exchange = match draw(2, 7) {
            0 => format!(
                r#"<Call name="shift" by="{by}" periodic="true" dim="{dim}"/><MPIWaitAll/>"#
            ),
            1 => format!(r#"<Call name="halo2d" dim="{dim}"/>"#),
            2 => format!(
                r#"<Call name="take"/><CodeBlock time="1ms"/><Call name="pass" dim="{dim}"/>"#
            ),
            3 => format!(r#"<Call name="take" by="-1"/><Call name="pass" by="-1" dim="{dim}"/>"#),
            4 => format!(r#"<If test="size % 2 == 0"><MPIAllToAll dim="{dim}"/></If>"#),
            5 => format!(r#"<MPIBcast dim="{dim}" root="size - 1"/>"#),
            _ => format!(r#"<MPIAllReduce dim="{dim}"/>"#),
        };
        let count = ["1", "7", "n / 10", "size"][draw(3, 4) as usize];
        format!(
            r#"<Loop iteration="{count}"><CodeBlock time="{by}us * n / size"/>{exchange}</Loop>"#
        )
    };
    let statements = String::from_iter((0..1 + seed * seed % 60).map(statement));
    format!(r#"<Loop iteration="{}">{statements}</Loop>"#, 1 + seed % 3)
}

#[test]
fn whatever_is_learned_is_short_and_runs_at_every_count() {
    for seed in 0..10 {
        let truth = model(&random_statements(seed));
        let learned = learn(&truth, &[1, 2, 3, 4, 6]).text;
        assert!(learned.lines().count() < 200, "{seed}\n{learned}");
        for ranks in [1, 2, 5, 12] {
            assert!(run_time(&learned, 300.0, ranks) > 0.0);
        }
        let ratio = computing(&learned, 200.0, 6) / computing(&truth, 200.0, 6);
        assert!((0.8..1.25).contains(&ratio), "{seed}: {ratio}\n{learned}");
    }
}

#[test]
fn a_coarse_model_says_so_and_a_fine_one_does_not() {
    let many = r#"<CodeBlock time="1ms"/><MPIBcast dim="8"/>"#.repeat(100);
    assert!(learn(&model(&many), &[2, 4]).notes[0].contains("coarse"));
    let scattered = r#"<Loop iteration="9"><Call name="shift" by="3" periodic="true" dim="1MB"/><MPIWaitAll/></Loop>"#;
    assert!(learn(&model(scattered), &[7, 8]).notes[0].contains("coarse"));
    assert!(
        learn(&model(r#"<CodeBlock time="1ms * n"/><MPIBcast dim="8"/>"#), &[2, 4])
            .notes
            .is_empty()
    );
}

#[test]
fn the_checks_show_what_a_fit_could_not_have_known() {
    let cliff =
        model(r#"<CodeBlock time="1ms * n / size * if(n gt 150, 2, 1)"/><MPIAllReduce dim="8"/>"#);
    let fit::Learned { checks, notes, .. } = learn(&cliff, &[1, 2, 4]);
    assert!(notes[0].contains("poorly"));
    assert_eq!(checks[1].to_string(), "n=200: computing -50%, bytes sent +0%");
    assert_eq!(checks[0].unseen, "4 ranks");
}

#[test]
fn unmodelled_calls_idling_and_the_users_words_all_arrive() {
    let trial = |ranks: u32| {
        let mut profile = Profile::new(ranks);
        let operations =
            [Operation::Unmodelled { name: "MPI_Put", seconds: 1.0 }, Operation::End { idle: 3.0 }];
        let call = |operation| Ok::<_, ()>(Call { site: 0, computed: 0.5, time: 4.0, operation });
        (0..ranks).for_each(|rank| {
            profile.add_rank(rank, 2.0, operations.clone().map(call).into_iter()).unwrap()
        });
        Trial { values: vec![5.0], profile }
    };
    let command = ["./a", "<&\"--{{n}}"].map(String::from).into();
    let learned =
        fit::learn(&Subject { command, reference: 12e9, ..subject() }, &[1, 2, 3, 4].map(trial));
    assert!(
        learned.notes[0].contains("not depend on n") && learned.notes[1].contains("MPI_Put 25.0%")
    );
    assert!((run_time(&learned.text, 5.0, 1) - 5.0).abs() < 1e-9, "{}", learned.text);
    assert!((run_time(&learned.text, 5.0, 2) - 5.0).abs() < 1e-9, "{}", learned.text);
    for part in [r#"referenceSpeed="12""#, "&lt;&amp;&quot;--{{n}}"] {
        assert!(learned.text.contains(part), "{}", learned.text);
    }
}
