//! The device timeline, held against what the software driver and the rig log as having run.

mod clocks;
mod commands;
mod diffed;
mod intel;
mod lifetimes;
mod output;
mod random;
mod scenario;
mod timeline;
mod truth;
