//! Shows that long work is getting somewhere.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use mh_model::units::{Count, Seconds};
use mh_plan::Progress;

use super::Console;

/// A search that ends sooner than this shows nothing.
const PATIENCE: Duration = Duration::from_millis(200);

/// A line on stderr, if that is a terminal. It is wiped when dropped.
pub struct Spinner(ProgressBar);

impl Spinner {
    pub fn new(console: &Console) -> Self {
        let bar = if console.quiet { ProgressBar::hidden() } else { ProgressBar::new_spinner() };
        let style = ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}");
        Self(bar.with_style(style.expect("a valid template")).with_finish(ProgressFinish::AndClear))
    }

    /// Names a step that has no news until it ends.
    pub fn step(&self, name: &str) {
        self.0.set_message(name.to_owned());
        self.0.enable_steady_tick(PATIENCE);
    }

    pub fn update(&self, Progress { best, statistics }: Progress<'_>) {
        if self.0.is_hidden() || self.0.elapsed() < PATIENCE {
            return;
        }
        let best = best.map_or(String::new(), |best| {
            let ranks = Count(best.choice.ranks.into(), "rank");
            format!("; best so far: {ranks} in {}", Seconds(best.prediction.total()))
        });
        self.0.set_message(format!("{}{best}", Count(statistics.simulations, "simulation")));
        self.0.tick();
    }
}
