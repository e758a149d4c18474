//! Long jobs: filters, ranks, pauses, the ring, backtraces and a program's own ranges.

mod control;
mod filters;
mod marks;
mod ring;
mod scenario;
