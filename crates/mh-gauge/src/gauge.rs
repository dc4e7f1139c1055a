//! Our side of the conversation with an instrument on a host.

use std::io::{self, BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use crate::wire::Token;
use crate::{COMMAND, PROTOCOL, Path, REPLY_PREFIX, Station};

/// How long a host may take for one answer, which may include receiving the executable.
const PATIENCE: Duration = Duration::from_secs(60);
/// A shared ssh connection keeps the pipe open, so the end of its client has to be looked for.
const LIFE_CHECK: Duration = Duration::from_millis(200);
const REST: Duration = Duration::from_millis(250);

/// Runs our executable where the host has it, and else a copy that has no name once it runs. The
/// braces make the shell read all of this before anything else reads stdin.
const SCRIPT: &str = r#"{
    [ "$("$ours" "$command" 2>/dev/null)" != "$protocol" ] || exec "$ours" "$command" serve
    copy=$(mktemp) || exit
    chmod 700 "$copy" && exec 3<"$copy" 4>"$copy"
    rm -f "$copy"
    echo "${prefix}send"
    head -c "$bytes" >&4 && exec 4>&-
    exec /proc/self/fd/3 "$command" serve
}
"#;

/// Why a host could not be measured.
#[derive(Debug, thiserror::Error)]
pub enum GaugeError {
    /// Something failed on this machine.
    #[error("{0}")]
    System(#[from] io::Error),
    /// The host said this.
    #[error("{0}")]
    Host(String),
    /// The host said nothing.
    #[error("no answer within {} s", PATIENCE.as_secs())]
    Late,
}

/// The executable that measures, and the secret of one survey.
#[derive(Debug)]
pub struct Instrument {
    path: PathBuf,
    token: Token,
}

impl Instrument {
    /// The running executable.
    pub fn ours() -> io::Result<Self> {
        Ok(Self { path: env::current_exe()?, token: fastrand::u128(..) })
    }

    /// The words that make it an MPI rank with nothing to do, under one of `libraries`.
    pub fn as_rank(&self, libraries: Vec<String>) -> (String, Vec<String>) {
        let role = [COMMAND, "rank"].map(String::from);
        (self.path.to_string_lossy().into_owned(), role.into_iter().chain(libraries).collect())
    }

    fn script(&self) -> io::Result<String> {
        let path = self.path.to_string_lossy();
        let (ours, bytes) = (shlex::try_quote(&path).map_err(io::Error::other)?, self.size()?);
        let words = format!("command={COMMAND} protocol='{PROTOCOL}' prefix='{REPLY_PREFIX}'");
        Ok(format!("ours={ours} bytes={bytes} {words}\n{SCRIPT}"))
    }

    fn size(&self) -> io::Result<u64> {
        Ok(self.path.metadata()?.len())
    }
}

/// An instrument at work on a host. Dropping it ends the instrument.
#[derive(Debug)]
pub struct Gauge {
    shell: Child,
    /// A thread writes these to the shell, since a host may stop reading.
    requests: Option<Sender<Vec<u8>>>,
    lines: Receiver<String>,
    /// The address and the port where it answers other instruments.
    endpoint: String,
    /// Whether the host has our executable at our path, rather than a copy.
    pub is_installed: bool,
}

impl Gauge {
    /// Starts the instrument through `shell`, a POSIX shell that reads its script from stdin.
    pub fn open(mut shell: Command, instrument: &Instrument) -> Result<Self, GaugeError> {
        let (output, writer) = io::pipe()?;
        let mut child =
            shell.stdin(Stdio::piped()).stderr(writer.try_clone()?).stdout(writer).spawn()?;
        let (sender, lines) = mpsc::channel();
        let ((requests, unsent), stdin) = (mpsc::channel::<Vec<u8>>(), child.stdin.take());
        let mut gauge = Self {
            shell: child,
            requests: Some(requests),
            lines,
            endpoint: String::new(),
            is_installed: true,
        };
        thread::Builder::new().spawn(move || {
            let mut lines = BufReader::new(output).split(b'\n').map_while(Result::ok);
            lines.try_for_each(|line| sender.send(String::from_utf8_lossy(&line).into_owned()))
        })?;
        // A shell that has died explains itself better than the broken pipe does.
        let send =
            move |mut stdin: ChildStdin| unsent.iter().try_for_each(|it| stdin.write_all(&it));
        thread::Builder::new().spawn(move || stdin.map(send))?;
        if gauge.exchange(instrument.script()?.into())? == "send" {
            gauge.is_installed = false;
            gauge.exchange(fs::read(&instrument.path)?)?;
        }
        gauge.endpoint = gauge.ask(&format!("listen {}", instrument.token))?;
        Ok(gauge)
    }

    /// Keeps so many threads busy there, in place of those before.
    pub fn spin(&mut self, threads: u32) -> Result<(), GaugeError> {
        self.ask(&format!("spin {threads}")).map(drop)
    }

    /// The first is above zero.
    fn numbers<const N: usize>(&mut self, order: &str) -> Result<[f64; N], GaugeError> {
        let answer = self.ask(order)?;
        let numbers = Vec::from_iter(answer.split(' ').map_while(|word| word.parse::<f64>().ok()));
        <[f64; N]>::try_from(numbers)
            .ok()
            .filter(|it| it[0].is_normal())
            .ok_or(GaugeError::Host(answer))
    }

    fn ask(&mut self, order: &str) -> Result<String, GaugeError> {
        let answer = self.exchange(format!("{order}\n").into())?;
        match answer.strip_prefix("failed ") {
            Some(cause) => Err(GaugeError::Host(cause.to_owned())),
            None => Ok(answer),
        }
    }

    fn exchange(&mut self, request: Vec<u8>) -> Result<String, GaugeError> {
        let _ = self.requests.as_ref().map(|requests| requests.send(request));
        let (start, mut complaint) = (Instant::now(), "the shell ended with no answer".to_owned());
        while start.elapsed() < PATIENCE {
            match self.lines.recv_timeout(LIFE_CHECK) {
                Ok(line) => match line.split_once(REPLY_PREFIX) {
                    Some((_, answer)) => return Ok(answer.to_owned()),
                    None if line.trim().is_empty() => {}
                    None => complaint = line.trim().to_owned(),
                },
                Err(RecvTimeoutError::Timeout) if self.shell.try_wait()?.is_none() => {}
                Err(_) => return Err(GaugeError::Host(complaint)),
            }
        }
        Err(GaugeError::Late)
    }
}

impl Station for Gauge {
    fn speed(&mut self) -> Result<f64, GaugeError> {
        self.numbers("speed").map(|[speed]| speed)
    }

    fn latency(&mut self, other: &Self) -> Result<f64, GaugeError> {
        self.numbers(&format!("latency {}", other.endpoint)).map(|[latency]| latency)
    }

    fn path(&mut self, other: &Self) -> Result<Path, GaugeError> {
        let latency = self.latency(other)?;
        // A shaper gets the time to save up again.
        thread::sleep(REST);
        let [bandwidth, burst] = self.numbers(&format!("flow {}", other.endpoint))?;
        Ok(Path { latency, bandwidth, burst })
    }
}

/// The end of stdin lets the instrument go. Killing `srun` at once would leave its step behind.
impl Drop for Gauge {
    fn drop(&mut self) {
        self.requests = None;
        let start = Instant::now();
        while start.elapsed().as_secs() < 2 && matches!(self.shell.try_wait(), Ok(None)) {
            thread::sleep(Duration::from_millis(2));
        }
        let _ = self.shell.kill();
        let _ = self.shell.wait();
    }
}
