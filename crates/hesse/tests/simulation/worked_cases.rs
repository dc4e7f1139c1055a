//! Cases worked out by hand. Each figure is also what SimGrid 3.32 gives, unless it says otherwise.

use hesse::{Simulation, Submission};
use mh_model::program::{CollectiveKind, Comm, Completion};

use crate::support::*;

#[track_caller]
fn check(found: f64, by_hand: f64, figure: f64) {
    assert_close(found, by_hand);
    assert!((found - figure).abs() < 1e-9, "{found} is not {figure}");
}

/// The sender sends and then works; the receiver posts its receive at 10 ms.
fn late_receive(bytes: u32, work: f64) -> f64 {
    time(&program(2, |code, rank| {
        if rank == 0 {
            code.put(1, bytes).work(work)
        } else {
            code.pause(0.01).get(0)
        };
    }))
}

#[test]
fn one_message() {
    let program = program(2, |code, rank| {
        if rank == 0 {
            code.put(1, 1_000_000)
        } else {
            code.get(0)
        };
    });
    check(time(&program), L + 1_000_016.0 / B, 0.008110128);
}

/// By default SimGrid starts the transfer only at the receive, and takes L + 1016 / B longer.
#[test]
fn a_small_message_is_there_when_its_receive_comes() {
    check(late_receive(1000, 0.0), f64::max(0.01, L + 1016.0 / B), 0.01);
}

#[test]
fn the_largest_eager_send_does_not_wait() {
    check(late_receive(65535, 0.02), 0.02, 0.02);
}

#[test]
fn the_smallest_rendezvous_send_waits() {
    check(late_receive(65536, 0.02), 0.01 + L + 65552.0 / B + 0.02, 0.030634416);
}

#[test]
fn two_messages_share_their_receivers_link() {
    let program = program(3, |code, rank| {
        if rank == 0 {
            code.receive(Some(1.into()), None, Comm::WORLD, Completion::Paired);
            code.get(2);
        } else {
            code.put(0, rank * 1_000_000);
        }
    });
    check(time(&program), L + 3_000_032.0 / B, 0.024110256);
}

#[test]
fn a_near_sender_gets_more_than_a_far_one() {
    const W: f64 = 1120e-6;
    let mut platform = cluster(3);
    let far = platform.ports[2].up.unwrap();
    platform.links[far as usize].wire.latency += W - L;
    let program = program(3, |code, rank| {
        if rank == 0 {
            code.receive(Some(1.into()), None, Comm::WORLD, Completion::Paired);
            code.get(2);
        } else {
            code.put(0, 1_000_000).work(if rank == 1 { 0.1 } else { 0.0 });
        }
    });
    let by_hand = W + (1_000_016.0 - (W - L) * B) / (B * W / (W + L)) + 0.1;
    check(run_time(&simulate(&platform, &program).unwrap()), by_hand, 0.108796658);
}

#[test]
fn six_ranks_share_four_cores() {
    let mut platform = cluster(1);
    platform.hosts[0].cores = 4.0;
    let program = program(6, |code, rank| {
        code.work(if rank == 5 { 2.0 } else { 1.0 });
    });
    let outcome = Simulation::new(&platform).submit(Submission::new(&program, &[0; 6])).run();
    check(run_time(&outcome.unwrap()), 6.0 / 4.0 + 1.0, 2.5);
}

#[test]
fn the_eager_sends_of_a_broadcast_overlap() {
    let program = program(4, |code, _| {
        code.collective(CollectiveKind::Broadcast, 0.into(), 1000.into(), Comm::WORLD);
    });
    check(time(&program), 2.0 * L + 3.0 * 1016.0 / B, 0.000244384);
}

#[test]
fn a_shaped_link_sends_at_once_what_it_has_saved_up() {
    let mut platform = cluster(2);
    platform.clusters[0].burst = 250_000;
    let program = program(2, |code, rank| {
        code.repeat(1000.0, |code, _| {
            _ = if rank == 0 { code.work(1e-3).put(1, 999_984) } else { code.get(0) };
        });
    });
    // The first megabyte finds the bucket full. From then on it saves up whatever the work and the
    // latency would have wasted, so the link counts as never idle.
    let expected = 1e-3 + L + (1000.0 * 1e6 - 250_000.0) / B;
    assert_close(run_time(&simulate(&platform, &program).unwrap()), expected);
}
