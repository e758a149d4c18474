//! What zetrace reads from the environment, and what a traced process reports to `zetrace run`.
//!
//! The layer and the command share this crate, so a variable and its flag cannot disagree. Nothing here
//! prints or fails: a bad value becomes a [`Problem`] and the default stays in force.

#![forbid(unsafe_code)]

mod environment;
mod layers;
mod problem;
pub mod report;
mod selection;
mod settings;
mod value;

pub use environment::recorded_environment;
pub use layers::Layers;
pub use problem::Problem;
pub use selection::{Globs, Ranks};
pub use settings::{Export, SETTINGS, Setting, Settings};
