use mh_learn::fit::Totals;

use crate::support::{learn, model, run_time};

const COUNTS: [u32; 6] = [1, 2, 3, 4, 6, 8];

/// Learns from small runs, and compares times and traffic at five times the size on many ranks.
#[track_caller]
fn recovered(statements: &str, counts: &[u32], far: &[u32]) -> String {
    let truth = model(statements);
    let learned = learn(&truth, counts).text;
    for &ranks in far {
        let [found, expected] = [&learned, &truth].map(|text| {
            let totals = Totals::of(text, &["n".into()], &[1000.0], ranks).unwrap();
            [run_time(text, 1000.0, ranks), totals.computing, totals.bytes + 1.0]
        });
        let is_close = found
            .iter()
            .zip(expected)
            .all(|(found, expected)| (found / expected - 1.0).abs() < 0.05);
        assert!(is_close, "{found:?} for {expected:?} on {ranks}\n{learned}");
    }
    learned
}

#[test]
fn a_solver_comes_back_as_it_was_written() {
    let solver = r#"<CodeBlock time="2ms * n"/><MPIBarrier/><Loop iteration="50">
        <CodeBlock time="3us * n^2 / size"/><MPIAllGather dim="8 * n / size"/></Loop>"#;
    let learned = recovered(solver, &[1, 2, 3, 4], &[1, 7, 50]);
    for part in [r#"<Loop iteration="50">"#, r#"time="3us * n^2 / size""#, r#"time="2ms * n""#] {
        assert!(learned.contains(part), "{learned}");
    }
}

#[test]
fn loops_within_loops_and_steps_that_are_only_taken_now_and_then() {
    let nested = r#"<Loop iteration="2 * n" variable="i">
        <CodeBlock time="1ms / size + 100us"/><MPIAllReduce dim="8"/>
        <Loop iteration="5"><CodeBlock time="50us / size"/><MPIBcast dim="800"/></Loop>
        <If test="i % 10 == 0"><MPIGather dim="80kB / size"/></If></Loop>"#;
    let learned = recovered(nested, &COUNTS, &[5, 32]);
    assert!(learned.contains("% 10 == 0") && learned.contains(r#"iteration="5""#), "{learned}");
}

#[test]
fn a_ring_whose_odd_and_even_ranks_take_turns() {
    let send = r#"<MPISend to="(rank + 1) % size" dim="400 * n"/>"#;
    let receive = r#"<MPIRecv from="(rank - 1) % size"/>"#;
    let ring = format!(
        r#"<Loop iteration="20"><CodeBlock time="1ms * n * log2(n) / size"/>
        <If test="rank % 2 == 0">{send}{receive}<Else>{receive}{send}</Else></If></Loop>"#
    );
    assert!(recovered(&ring, &[2, 4, 6, 8], &[10, 64]).contains(r#"name="shift""#));
}

#[test]
fn halos_follow_the_grid_at_counts_that_give_it_other_shapes() {
    let plane = r#"<Variable name="x" value="divisor(size, sqrt(size))"/><Loop iteration="20">
        <CodeBlock time="1us * n^2 / size"/>
        <Call name="halo2d" dim="80 * n * x / size" dimY="80 * n / x"/></Loop>"#;
    recovered(plane, &COUNTS, &[1, 13, 36, 60]);
    let space = r#"<Variable name="x" value="divisor(size, cbrt(size))"/>
        <Variable name="y" value="divisor(size / x, sqrt(size / x))"/><Loop iteration="20">
        <CodeBlock time="1ns * n^3 / size"/><Call name="halo3d" periodic="true"
        dim="8 * n^2 * x / size" dimY="8 * n^2 * y / size" dimZ="8 * n^2 / x / y"/></Loop>"#;
    recovered(space, &COUNTS, &[7, 27, 60]);
}

#[test]
fn computing_that_hides_an_exchange_stays_between_its_start_and_its_wait() {
    let hidden = r#"<Loop iteration="20"><Call name="neighbours" dim="1kB * n" periodic="true"/>
        <CodeBlock time="160us * n / size"/><MPIWaitAll/></Loop>"#;
    recovered(hidden, &COUNTS, &[10, 20]);
}

#[test]
fn a_pipeline_and_a_wavefront_keep_their_fill_time() {
    let pipeline = r#"<Loop iteration="40"><If test="rank gt 0"><MPIRecv from="rank - 1"/></If>
        <CodeBlock time="1ms * n / size"/>
        <If test="rank lt size - 1"><MPISend to="rank + 1" dim="8 * n"/></If></Loop>"#;
    recovered(pipeline, &COUNTS, &[1, 5, 40]);
    let wavefront = r#"<Variable name="x" value="divisor(size, sqrt(size))"/><Loop iteration="40">
        <If test="rank % x gt 0"><MPIRecv from="rank - 1"/></If>
        <If test="rank ge x"><MPIRecv from="rank - x"/></If><CodeBlock time="1ms * n / size"/>
        <If test="rank % x lt x - 1"><MPISend to="rank + 1" dim="800"/></If>
        <If test="rank + x lt size"><MPISend to="rank + x" dim="800"/></If></Loop>"#;
    recovered(wavefront, &COUNTS, &[25, 48]);
}

#[test]
fn a_master_and_its_workers() {
    let farm = r#"<Loop iteration="round(21 * n / (size - 1))"><If test="rank == 0">
        <Loop iteration="size - 1" variable="w"><MPISend to="w + 1" dim="1kB"/></Loop>
        <Loop iteration="size - 1" variable="w"><MPIRecv from="w + 1"/></Loop>
        <Else><MPIRecv from="0"/><CodeBlock time="20ms"/><MPISend to="0" dim="4kB"/></Else></If></Loop>"#;
    let learned = recovered(farm, &COUNTS[1..], &[5, 31]);
    assert!(learned.contains(r#"test="size ge 2""#), "{learned}");
}

#[test]
fn collectives_within_rows_and_columns() {
    let summa = r#"<Variable name="x" value="divisor(size, sqrt(size))"/>
        <MPICommSplit name="r" color="floor(rank / x)"/><MPICommSplit name="c" color="rank % x"/>
        <Loop iteration="10"><MPIBcast comm="r" dim="8 * n^2 / size"/><MPIBcast comm="c" dim="8 * n^2 / size"/>
        <CodeBlock time="0.1ns * n^3 / size"/></Loop><MPIBarrier/>"#;
    recovered(summa, &COUNTS, &[16, 30]);
}

#[test]
fn a_rank_0_that_works_too_and_then_collects_the_parts() {
    let collected = r#"<CodeBlock time="2ms * n / size"/><If test="rank == 0">
        <Loop iteration="size - 1" variable="w"><MPIRecv from="w + 1"/></Loop>
        <Else><MPISend to="0" dim="8"/></Else></If>"#;
    recovered(collected, &COUNTS, &[1, 2, 16]);
}

#[test]
fn blocks_that_pass_all_the_way_round_a_ring() {
    let bodies = r#"<Loop iteration="10"><CodeBlock time="2us * n^2 / size^2"/><Loop iteration="size - 1">
        <Call name="shift" periodic="true" dim="32 * n / size"/><MPIWaitAll/>
        <CodeBlock time="2us * n^2 / size^2"/></Loop></Loop>"#;
    recovered(bodies, &COUNTS[1..], &[5, 16]);
}

#[test]
fn a_program_without_messages_is_one_block() {
    let learned = recovered(r#"<CodeBlock time="1s + 4ms * n / size"/>"#, &[1, 2, 4], &[1, 64]);
    assert_eq!(learned.matches("<CodeBlock").count(), 1, "{learned}");
}
