//! Passing on the output of remote ranks.
//!
//! ssh does not get our own streams: it would make them non-blocking for local ranks too, and a
//! shared connection could hold them open after we have gone.

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::sync::mpsc::Sender;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::Event;
use crate::pipe;

/// How long an unfinished line, such as a prompt, waits for its end.
const LINE_PATIENCE: Duration = Duration::from_millis(20);

/// Output with no line ends is passed on in pieces of about this size.
const LONGEST_HELD_LINE: usize = 1 << 16;

/// Copies in the background. Dropping it waits for what has already arrived to be passed on.
pub(super) struct Relay(Option<(PipeWriter, JoinHandle<()>)>);

impl Relay {
    pub fn start(
        source: impl Into<OwnedFd>,
        sink: impl Write + Send + 'static,
        events: Sender<Event>,
    ) -> io::Result<Self> {
        let source = File::from(source.into());
        let (finish_signal, finish) = io::pipe()?;
        let thread = thread::Builder::new().spawn(move || {
            // Ranks learn of a closed pipe by their next write, as they would on this machine.
            let failure = copy(source, sink, &finish_signal).err();
            let failure = failure.filter(|cause| cause.kind() != io::ErrorKind::BrokenPipe);
            let _ = failure.map(|cause| events.send(Event::OutputLost(cause)));
        })?;
        Ok(Self(Some((finish, thread))))
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        if let Some((finish, thread)) = self.0.take() {
            drop(finish);
            let _ = thread.join();
        }
    }
}

/// Writes whole lines where it can, so that those of different hosts do not mix.
fn copy(mut source: File, mut sink: impl Write, finish_signal: &PipeReader) -> io::Result<()> {
    let mut held = Vec::new();
    loop {
        let patience = (!held.is_empty()).then_some(LINE_PATIENCE);
        let [has_more, must_finish] =
            pipe::await_readable([Some(source.as_fd()), Some(finish_signal.as_fd())], patience)?;
        let has_ended =
            if has_more { !pipe::read_more(&mut source, &mut held)? } else { must_finish };
        let whole_lines = held.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
        let may_hold = has_more && !has_ended && held.len() - whole_lines < LONGEST_HELD_LINE;
        let count = if may_hold { whole_lines } else { held.len() };
        sink.write_all(held.drain(..count).as_slice())?;
        sink.flush()?;
        if has_ended {
            return Ok(());
        }
    }
}
