//! Turning the signals that would end us into events.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::{fs, io, thread};

use rustix::process::Signal;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::{Handle, Signals};

use super::Event;

/// Catches signals until it is dropped.
pub(super) struct Watch(Handle);

impl Watch {
    pub fn start(events: Sender<Event>) -> io::Result<Self> {
        let mut watches = watches();
        let mut signals = Signals::new(&watches.signals)?;
        let handle = signals.handle();
        thread::Builder::new().spawn(move || {
            for signal in signals.forever().filter_map(Signal::from_named_raw) {
                let _ = events.send(Event::Signalled(signal));
            }
        })?;
        watches.count += 1;
        watches.none_active.store(false, Ordering::SeqCst);
        Ok(Self(handle))
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let mut watches = watches();
        watches.count -= 1;
        watches.none_active.store(watches.count == 0, Ordering::SeqCst);
        self.0.close();
    }
}

/// Does `work`. A signal that would end the process meanwhile still does, but after `tidy`.
pub fn tidy_on_signal<T>(tidy: impl FnOnce() + Send, work: impl FnOnce() -> T) -> T {
    let (sender, events) = mpsc::channel();
    thread::scope(|scope| {
        // Without a watch, the work is only less tidy.
        let _watch = Watch::start(sender);
        scope.spawn(move || {
            if let Ok(Event::Signalled(signal)) = events.recv() {
                tidy();
                let _ = signal_hook::low_level::emulate_default_handler(signal.as_raw());
            }
        });
        work()
    })
}

/// A handler cannot be taken back, so between runs ours acts as the default would.
struct Watches {
    signals: Vec<i32>,
    count: usize,
    none_active: Arc<AtomicBool>,
}

fn watches() -> MutexGuard<'static, Watches> {
    static WATCHES: LazyLock<Mutex<Watches>> = LazyLock::new(|| {
        let mut signals = vec![SIGINT, SIGTERM, SIGQUIT, SIGUSR1, SIGUSR2];
        if !is_under_nohup() {
            signals.push(SIGHUP);
        }
        let none_active = Arc::new(AtomicBool::new(true));
        for &signal in &signals {
            // `Watch::start` reports any failure, when it registers the same signals.
            let _ = signal_hook::flag::register_conditional_default(signal, none_active.clone());
        }
        Mutex::new(Watches { signals, count: 0, none_active })
    });
    WATCHES.lock().unwrap_or_else(PoisonError::into_inner)
}

fn is_under_nohup() -> bool {
    is_in_mask("self", "SigIgn:", SIGHUP)
}

/// Whether `signal` is in the mask that follows `label` in the status of `process`.
pub(super) fn is_in_mask(process: &str, label: &str, signal: i32) -> bool {
    let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix(label));
    let mask = mask.and_then(|mask| u128::from_str_radix(mask.trim(), 16).ok());
    mask.is_some_and(|mask| mask & (1 << (signal - 1)) != 0)
}
