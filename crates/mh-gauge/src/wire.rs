//! Times TCP between two instruments.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, TcpStream, ToSocketAddrs};
use std::thread;
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(3);
const PINGS: usize = 100;
const PINGING: Duration = Duration::from_millis(300);
/// Blocks double from the first size until one takes so many seconds. An endless stream would
/// overflow a shaper's queue, and measure the recovery.
const FIRST_BLOCK: u32 = 4096;
const LONG_ENOUGH: f64 = 0.12;
const REPEATS: usize = 2;
/// Only a shaper lets a stream begin this many times as fast as it goes on.
const SHAPED: f64 = 2.0;
/// Above so many bytes a second, caches and CPU quotas do that too.
const FASTEST_SHAPED: f64 = 100e6;
const BUFFER: usize = 1 << 16;

/// What the instruments of one survey know each other by. Nobody else gets an answer.
pub type Token = u128;

/// Answers on a port of its own for as long as the process lives.
pub fn listen(token: Token) -> io::Result<u16> {
    let everywhere: [SocketAddr; 2] =
        [(Ipv6Addr::UNSPECIFIED, 0).into(), (Ipv4Addr::UNSPECIFIED, 0).into()];
    let listener = TcpListener::bind(&everywhere[..])?;
    let port = listener.local_addr()?.port();
    thread::Builder::new().spawn(move || {
        for stream in listener.incoming().flatten() {
            // Every conversation ends with the other side hanging up.
            let _ = answer(stream, token);
        }
    })?;
    Ok(port)
}

fn answer(mut stream: TcpStream, token: Token) -> io::Result<()> {
    prepare(&stream)?;
    if Token::from_le_bytes(receive(&mut stream)?) != token {
        return Ok(());
    }
    let buffer = vec![0; BUFFER];
    loop {
        let wanted = u32::from_le_bytes(receive(&mut stream)?) as usize;
        for sent in (0..wanted).step_by(BUFFER) {
            stream.write_all(&buffer[..BUFFER.min(wanted - sent)])?;
        }
    }
}

/// The seconds that it takes to ask for so many bytes, and to get them.
fn fetch(stream: &mut TcpStream, bytes: u32, buffer: &mut [u8]) -> io::Result<f64> {
    let (start, most) = (Instant::now(), buffer.len());
    stream.write_all(&bytes.to_le_bytes())?;
    for received in (0..bytes as usize).step_by(most) {
        stream.read_exact(&mut buffer[..most.min(bytes as usize - received)])?;
    }
    Ok(start.elapsed().as_secs_f64())
}

/// Half of the quickest round trip, in seconds.
pub fn latency(address: &str, port: u16, token: Token) -> io::Result<f64> {
    let mut stream = connect(address, port, token)?;
    let (start, mut quickest) = (Instant::now(), f64::INFINITY);
    for _ in (0..PINGS).take_while(|&ping| ping < 3 || start.elapsed() < PINGING) {
        quickest = quickest.min(fetch(&mut stream, 1, &mut [0])?);
    }
    Ok(quickest / 2.0)
}

/// The bytes a second that one connection brings from there, and those that came ahead of that rate.
pub fn flow(address: &str, port: u16, token: Token) -> io::Result<[f64; 2]> {
    let (mut stream, mut buffer) = (connect(address, port, token)?, vec![0; BUFFER]);
    let mut fetch = |bytes: u32| fetch(&mut stream, bytes, &mut buffer);
    let round_trip = fetch(1)?.min(fetch(1)?);
    let (start, mut block, mut arrivals) = (Instant::now(), FIRST_BLOCK, Vec::new());
    loop {
        let seconds = fetch(block)?;
        arrivals
            .push((start.elapsed().as_secs_f64(), 2.0 * f64::from(block) - f64::from(FIRST_BLOCK)));
        match block.checked_mul(2) {
            Some(twice) if seconds < LONG_ENOUGH + 2.0 * round_trip => block = twice,
            _ => break,
        }
    }
    let seconds =
        (0..REPEATS).try_fold(f64::INFINITY, |least, _| fetch(block).map(|it| it.min(least)))?;
    let rate = f64::from(block) / (seconds - round_trip).max(seconds / 2.0);
    Ok([rate, burst(&arrivals, rate)])
}

/// The largest lead over `rate` among times and the bytes that had come by then, if it is a shaper's.
fn burst(arrivals: &[(f64, f64)], rate: f64) -> f64 {
    let is_shaped = arrivals.iter().any(|&(time, bytes)| bytes > SHAPED * rate * time);
    let leads = arrivals.iter().map(|&(time, bytes)| bytes - rate * time);
    leads.filter(|_| is_shaped && rate < FASTEST_SHAPED).fold(0.0, f64::max)
}

fn connect(address: &str, port: u16, token: Token) -> io::Result<TcpStream> {
    let address = (address, port).to_socket_addrs()?.next().ok_or(io::ErrorKind::NotFound)?;
    let mut stream = TcpStream::connect_timeout(&address, PATIENCE)?;
    prepare(&stream)?;
    stream.write_all(&token.to_le_bytes())?;
    Ok(stream)
}

fn prepare(stream: &TcpStream) -> io::Result<()> {
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(PATIENCE))?;
    stream.set_write_timeout(Some(PATIENCE))
}

fn receive<const N: usize>(stream: &mut TcpStream) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    stream.read_exact(&mut bytes).map(|()| bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_those_who_know_the_token_get_an_answer() {
        let port = listen(7).unwrap();
        assert!(latency("127.0.0.1", port, 8).is_err());
        assert!(flow("127.0.0.1", port, 8).is_err());
        assert!(latency("127.0.0.1", port, 7).unwrap() > 0.0);
        assert!(flow("127.0.0.1", port, 7).unwrap()[0] > 0.0);
    }

    #[test]
    fn a_head_start_is_a_burst_and_mere_jitter_is_not() {
        assert_eq!(burst(&[(0.5, 900.0), (1.0, 1100.0), (2.0, 1190.0)], 100.0), 1000.0);
        assert_eq!(burst(&[(0.5, 10.0), (1.0, 130.0), (2.0, 220.0)], 100.0), 0.0);
        assert_eq!(burst(&[(1e-3, 3e6), (0.1, 5e7)], 3e8), 0.0);
    }
}
