//! Files that are written here by the documented format, whole and damaged.

use std::fs;
use std::path::Path;

use mh_learn::record::{self, RecordError, Recording};
use tempfile::TempDir;

use crate::support::{calls, replay, story};

/// A site, the world of two ranks, and a call after 0.25 s of computing and 0.5 s in all.
const OPENING: [u64; 13] = [1, 1, 77, 3, 1, 0, 2, 0, 1, 2, 1, 250_000_000, 1_000_000_000];
const END: u64 = 14;
/// 1000 bytes to rank 1 with tag 5.
const SEND: [u64; 7] = [4, 1, 0, 3, 6, 1000, 0];
/// From any rank with any tag, under request 1, which then gets that message.
const RECEIVE: [u64; 9] = [5, 1, 2, 1, 0, 8, 1, 2, 6];

fn file(rank: u64, records: &[u64]) -> Vec<u8> {
    let mut body = Vec::new();
    for mut number in [&OPENING, records, &[END]].concat() {
        while number >= 0x80 {
            body.push(number as u8 | 0x80);
            number >>= 7;
        }
        body.push(number as u8);
    }
    let mix = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    let checksum = body.iter().fold(0xcbf2_9ce4_8422_2325, mix);
    let header = [1, rank, 2, 0, body.len() as u64, checksum, 125_000_000].map(u64::to_le_bytes);
    [b"MHRECORD", header.as_flattened(), &body].concat()
}

fn folder(files: [&[u8]; 2]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (rank, bytes) in files.iter().enumerate() {
        fs::write(folder.path().join(format!("{rank}.calls")), bytes).unwrap();
    }
    folder
}

/// Why a run cannot be read in which this is the file of rank 1.
fn refusal(bytes: &[u8]) -> String {
    let folder = folder([&file(0, &SEND), bytes]);
    let read = |it: Recording| it.calls(1).try_for_each(|call| call.map(drop));
    Recording::open(folder.path()).and_then(read).unwrap_err().to_string()
}

fn traced(folder: &Path, rank: u32) -> Vec<String> {
    let text = fs::read_to_string(folder.join(format!("ranks/{rank}.txt"))).unwrap();
    text.lines().skip(1).map(|line| line[2..].to_owned()).collect()
}

#[test]
fn a_whole_recording_is_read() {
    let folder = folder([&file(0, &SEND), &file(1, &RECEIVE)]);
    let recording = Recording::open(folder.path()).unwrap();
    assert_eq!(story(&recording, 0), "send 1 t5 1000B");
    assert_eq!(story(&recording, 1), "recv * t* r1, done r1 0 t5");
    let steps =
        Vec::from_iter(calls(&recording, 1).iter().map(|it| (it.site, it.computed, it.time)));
    assert_eq!(steps, [(77, 0.25, 0.5), (77, 0.0, 0.5), (77, 0.125, 0.5)]);
}

#[test]
fn traces_name_what_a_wildcard_got_and_keep_communicators_apart() {
    // The ranks in reverse, and a broadcast of 8 bytes from the first of those.
    let broadcast = [3, 2, 1, 2, 1, 0, 6, 2, 0, 1, 0, 8];
    let files =
        [(0, &SEND[..]), (1, &RECEIVE)].map(|(rank, it)| file(rank, &[it, &broadcast].concat()));
    let folder = folder([&files[0], &files[1]]);
    let replay = replay(&Recording::open(folder.path()).unwrap());
    let expected = "init, compute 500000000, irecv 0 5 1000, wait 0 1 5, send 0 0 8, \
        compute 250000000, finalize";
    assert_eq!(traced(replay.folder.path(), 1).join(", "), expected);
    assert!(replay.notes.is_empty() && (0.375..0.376).contains(&replay.seconds));
}

#[test]
fn every_cut_and_every_changed_record_is_noticed() {
    let whole = file(1, &RECEIVE);
    for length in 0..whole.len() {
        let cause = if length < 64 { "stops before `MPI_Finalize`" } else { "length has changed" };
        assert!(refusal(&whole[..length]).contains(cause));
    }
    for (at, bit) in (64..whole.len()).flat_map(|at| (0..8).map(move |bit| (at, bit))) {
        let mut bytes = whole.clone();
        bytes[at] ^= 1 << bit;
        assert!(refusal(&bytes).contains("1.calls` is damaged"));
    }
}

#[test]
fn the_header_says_what_went_wrong() {
    for (field, value, cause) in [
        (0, 0, "it is not a recording"),
        (1, 2, "has version 2 of the format"),
        (2, 0, "it is of another rank"),
        (3, 3, "it is of another run"),
        (4, 28, "rank 1 could not write its recording: No space left"),
        (5, 0, "rank 1 stops before `MPI_Finalize`"),
        (6, 0, "its checksum is wrong"),
    ] {
        let mut bytes = file(1, &RECEIVE);
        bytes[8 * field..][..8].copy_from_slice(&u64::to_le_bytes(value));
        assert!(refusal(&bytes).contains(cause), "{}", refusal(&bytes));
    }
}

#[test]
fn records_that_make_no_sense_are_refused() {
    for (records, cause) in [
        (&[99][..], "no known kind"),
        (&[2, 9, 0, 0], "a site is unknown"),
        (&[3, 2, 1, 1, 2], "out of range"),
        (&[3, 2, 1, u32::MAX.into()], "out of range"),
        (&[4, 9, 0, 2, 1, 0, 0], "a communicator is unknown"),
        (&[4, 1, 0, 4, 1, 0, 0], "a peer is not in its communicator"),
        (&[6, 1, 0, 1, 2, 0], "a peer is not in its communicator"),
        (&[7, 1], "a request is unknown"),
        (&[13, 1, 0], "a name is unknown"),
        (&[11], "it has no end"),
    ] {
        assert!(refusal(&file(1, records)).contains(cause), "{records:?}");
    }
}

#[test]
fn missing_files_are_told_from_none() {
    let folder = folder([&file(0, &SEND), &file(1, &RECEIVE)]);
    let open_without = |name| {
        fs::remove_file(folder.path().join(name)).unwrap();
        Recording::open(folder.path())
    };
    assert!(matches!(open_without("0.calls"), Err(RecordError::Missing { rank: 0, ranks: 2 })));
    assert!(matches!(open_without("1.calls"), Err(RecordError::Empty)));
    let absent = Recording::open(&folder.path().join("absent"));
    assert!(matches!(absent, Err(RecordError::Unreadable { .. })));
}

#[test]
fn a_failed_compilation_leaves_nothing() {
    let folder = TempDir::new().unwrap();
    let compile = |mpicc: &str| record::compile(mpicc.as_ref(), &folder.path().join("out.so"));
    assert!(matches!(compile("/absent/mpicc"), Err(RecordError::NoCompiler { .. })));
    assert!(matches!(compile("false"), Err(RecordError::Compilation { .. })));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}
