//! The harness of the end-to-end tests: compile a program, run it as a user would, read its trace.
//!
//! Everything here panics with the cause when it cannot do its job, and nothing skips.
//!
//! ```no_run
//! use zetrace_tests::{Compile, Loader, Run, perfetto};
//!
//! let program = Compile::new("example.c").link(Loader::V1_8).program();
//! let outcome = Run::on_software_driver(&program, Loader::V1_8).traced().succeed();
//! assert_eq!(outcome.log().calls_to("zeInit").len(), 1);
//! perfetto::assert_imports_whole(&outcome.trace());
//! ```

pub mod cache;
mod chrome;
mod compile;
pub mod duckdb;
pub mod headers;
mod loader;
mod log;
mod outcome;
pub mod perfetto;
pub mod process;
pub mod product;
mod run;
mod strict_json;

pub use chrome::ChromeTrace;
pub use compile::{Compile, Compiled, spirv};
pub use loader::Loader;
pub use log::Log;
pub use outcome::Outcome;
pub use run::{Device, Run, Running};
