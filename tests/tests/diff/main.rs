//! `zetrace diff` and `zetrace log --canonical`, on recordings of real runs.

mod canonical;
mod clients;
mod inputs;
mod planted;
mod reports;
mod rules;
mod runs;
