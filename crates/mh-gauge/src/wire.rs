//! Times TCP between two instruments.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, TcpStream, ToSocketAddrs};
use std::thread;
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(3);
const PINGS: usize = 100;
const PINGING: Duration = Duration::from_millis(300);
/// What arrives first shows TCP's slow start and a shaper's burst, and is not counted.
const WARMING: Duration = Duration::from_millis(150);
const COUNTING: Duration = Duration::from_millis(400);
const BLOCK: usize = 1 << 16;

const ECHO: u8 = b'e';
const POUR: u8 = b'p';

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
    while receive(&mut stream)? == [ECHO] {
        stream.write_all(&[ECHO])?;
    }
    let block = vec![0; BLOCK];
    loop {
        stream.write_all(&block)?;
    }
}

/// Half of the quickest round trip, in seconds.
pub fn latency(address: &str, port: u16, token: Token) -> io::Result<f64> {
    let mut stream = connect(address, port, token)?;
    let (start, mut quickest) = (Instant::now(), Duration::MAX);
    for _ in (0..PINGS).take_while(|&ping| ping < 3 || start.elapsed() < PINGING) {
        let sent = Instant::now();
        stream.write_all(&[ECHO])?;
        receive::<1>(&mut stream)?;
        quickest = quickest.min(sent.elapsed());
    }
    Ok(quickest.as_secs_f64() / 2.0)
}

/// The bytes a second that one stream brings from there.
pub fn bandwidth(address: &str, port: u16, token: Token) -> io::Result<f64> {
    let (mut stream, mut block) = (connect(address, port, token)?, vec![0; BLOCK]);
    stream.write_all(&[POUR])?;
    let mut drain = |duration: Duration| {
        let (start, mut bytes) = (Instant::now(), 0);
        while start.elapsed() < duration {
            bytes += match stream.read(&mut block)? {
                0 => return Err(io::ErrorKind::UnexpectedEof.into()),
                count => count,
            };
        }
        Ok(bytes as f64 / start.elapsed().as_secs_f64())
    };
    drain(WARMING)?;
    drain(COUNTING)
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
        assert!(bandwidth("127.0.0.1", port, 8).is_err());
        assert!(latency("127.0.0.1", port, 7).unwrap() > 0.0);
        assert!(bandwidth("127.0.0.1", port, 7).unwrap() > 0.0);
    }
}
