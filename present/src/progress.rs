//! A progress bar on stderr. It shows only on a terminal, and leaves nothing behind.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const LAYOUT: &str = "zetrace: {msg} {wide_bar} {percent:>3}%, {eta} left";

/// The progress of one piece of work, which ends when this is dropped.
pub struct Progress(ProgressBar);

impl Progress {
    /// Starts work that is done at `total`.
    pub fn new(activity: &'static str, total: u64) -> Self {
        let style = ProgressStyle::with_template(LAYOUT).expect("the layout is valid");
        Self(
            ProgressBar::new(total)
                .with_style(style)
                .with_message(activity)
                .with_finish(ProgressFinish::AndClear),
        )
    }

    /// Says that so much more is done.
    pub fn advance(&self, more: u64) {
        self.0.inc(more);
    }

    /// Says how much is done.
    pub fn set(&self, done: u64) {
        self.0.set_position(done);
    }
}
