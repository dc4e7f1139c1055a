//! The records of a file, as the recorder wrote them.

use mh_model::Rank;
use mh_model::program::CollectiveKind;

use super::error::Flaw;
use super::numbers::{Numbers, OUT_OF_RANGE};

const LONGEST_NAME: u32 = 64;

/// The recorder's number for an address or a handle. MPI uses a freed handle again.
pub type Handle = u32;

/// One record. Times are in nanoseconds.
pub enum Event {
    Site {
        site: Handle,
        identity: u64,
    },
    /// The records up to the next such are of one call, made `later` than the one before.
    Call {
        site: Handle,
        computed: u64,
        later: i64,
    },
    /// Its `parent` is 0 if it has none.
    Communicator {
        comm: Handle,
        parent: Handle,
        members: Vec<Rank>,
    },
    Post {
        comm: Handle,
        completion: Completion,
        transfer: Transfer,
    },
    Start(Handle),
    /// The source and the tag mean something only for a receive.
    Complete {
        request: Handle,
        from: Peer,
        tag: Option<u32>,
    },
    HandOver {
        from: Handle,
        to: Handle,
    },
    Free(Handle),
    Grid(u32),
    Name {
        name: Handle,
        text: Vec<u8>,
    },
    Unmodelled {
        name: Handle,
        took: u64,
    },
    End,
}

/// What is posted.
#[derive(Clone, Copy)]
pub enum Transfer {
    Send { to: Peer, tag: u32, bytes: u64, is_buffered: bool },
    Receive { from: Peer, tag: Option<u32> },
    Collective { kind: CollectiveKind, root: u32, bytes: u64 },
}

/// When the program waits for it.
#[derive(Clone, Copy)]
pub enum Completion {
    AtOnce,
    Later(Handle),
    AfterEachStart(Handle),
}

/// The other end of a message.
#[derive(Clone, Copy)]
pub enum Peer {
    Nobody,
    Any,
    /// A place in the communicator.
    At(u64),
}

impl Event {
    /// Reads the next record of a run of so many ranks.
    #[inline]
    pub fn read(numbers: &mut Numbers, ranks: u32) -> Result<Self, Flaw> {
        Ok(match numbers.next::<u64>()? {
            1 => Self::Site { site: numbers.next()?, identity: numbers.next()? },
            2 => Self::Call {
                site: numbers.next()?,
                computed: numbers.next()?,
                later: signed(numbers.next()?),
            },
            3 => Self::Communicator {
                comm: numbers.next()?,
                parent: numbers.next()?,
                members: numbers.list(ranks)?,
            },
            4 => post(numbers, send)?,
            5 => post(numbers, receive)?,
            6 => post(numbers, collective)?,
            7 => Self::Start(numbers.next()?),
            8 => Self::Complete {
                request: numbers.next()?,
                from: peer(numbers)?,
                tag: tag(numbers)?,
            },
            9 => Self::HandOver { from: numbers.next()?, to: numbers.next()? },
            10 => Self::Free(numbers.next()?),
            11 => Self::Grid(numbers.next()?),
            12 => Self::Name { name: numbers.next()?, text: numbers.list(LONGEST_NAME)? },
            13 => Self::Unmodelled { name: numbers.next()?, took: numbers.next()? },
            14 => Self::End,
            _ => return Err(Flaw::Content("a record is of no known kind")),
        })
    }
}

fn post(
    numbers: &mut Numbers,
    transfer: impl FnOnce(&mut Numbers) -> Result<Transfer, Flaw>,
) -> Result<Event, Flaw> {
    let comm = numbers.next()?;
    let completion = match numbers.next::<Handle>()? {
        0 => Completion::AtOnce,
        code if code % 2 == 0 => Completion::Later(code / 2),
        code => Completion::AfterEachStart(code / 2),
    };
    Ok(Event::Post { comm, completion, transfer: transfer(numbers)? })
}

fn send(numbers: &mut Numbers) -> Result<Transfer, Flaw> {
    let (to, tag) = (peer(numbers)?, tag(numbers)?.unwrap_or(0));
    Ok(Transfer::Send { to, tag, bytes: numbers.next()?, is_buffered: numbers.next::<u8>()? != 0 })
}

fn receive(numbers: &mut Numbers) -> Result<Transfer, Flaw> {
    Ok(Transfer::Receive { from: peer(numbers)?, tag: tag(numbers)? })
}

fn collective(numbers: &mut Numbers) -> Result<Transfer, Flaw> {
    let &kind = CollectiveKind::ALL.get(numbers.next::<usize>()?).ok_or(OUT_OF_RANGE)?;
    Ok(Transfer::Collective { kind, root: numbers.next()?, bytes: numbers.next()? })
}

fn peer(numbers: &mut Numbers) -> Result<Peer, Flaw> {
    Ok(match numbers.next::<u64>()? {
        0 => Peer::Nobody,
        1 => Peer::Any,
        code => Peer::At(code - 2),
    })
}

fn tag(numbers: &mut Numbers) -> Result<Option<u32>, Flaw> {
    Ok(numbers.next::<u64>()?.checked_sub(1).map(|tag| tag as u32))
}

fn signed(code: u64) -> i64 {
    (code >> 1) as i64 ^ -((code & 1) as i64)
}
