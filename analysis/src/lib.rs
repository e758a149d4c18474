//! Answers from recordings: [`summary`] says where the time went, and [`check`] what is wrong.
//!
//! Both stream, and both read several recordings at once. `docs/answers.md` defines their figures and findings.

#![forbid(unsafe_code)]

pub mod check;
mod job;
pub mod summary;

pub use job::{Job, Source};
