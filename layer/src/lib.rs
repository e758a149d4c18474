//! The layer: it sits in the loader's tables, forwards every call and records it.
//!
//! A call goes from a generated shim through [`call`], which has [`capture`] copy its arguments into the stream
//! of its [`thread`]. [`session`] owns the recording, and [`exit`] finishes it. [`device`] times commands.

mod call;
mod callers;
mod capture;
mod device;
mod driver;
mod exit;
mod exporter;
mod extension;
mod frames;
mod generated;
mod install;
mod kernels;
mod last_thread;
mod output;
mod passing;
mod readable;
mod renewable;
mod report;
mod say;
mod select;
mod session;
mod shim;
mod spread;
mod stack;
mod tasks;
mod thread;
