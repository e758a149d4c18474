//! What a format must be able to spell. A writer decides nothing, so that all formats show the same.

use serde_json::Value;

use crate::show::{Scalar, Visitor};

/// A row of the trace. No two rows have the same `tid`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Track {
    pub pid: u32,
    pub tid: u32,
}

/// What every event starts with.
#[derive(Clone, Copy)]
pub(super) struct Head<'a> {
    pub category: &'static str,
    pub name: Scalar<'a>,
    pub track: Track,
    /// From the trace's origin.
    pub time_ns: u64,
}

/// Events come in no order of time, but of two slices that touch on a track the earlier comes first.
pub(super) trait Writer {
    /// Appends arguments to `args`, which can be kept for a later event.
    fn args<'a>(&'a mut self, args: &'a mut Vec<u8>) -> impl Visitor;
    fn process(&mut self, pid: u32, name: &str);
    fn thread(&mut self, track: Track, name: &str);
    /// `args` appends the arguments to the buffer that it is given, and writes no event.
    fn slice(&mut self, head: Head, duration_ns: u64, args: impl FnOnce(&mut Self, &mut Vec<u8>));
    fn instant(&mut self, head: Head, args: impl FnOnce(&mut Self, &mut Vec<u8>));
    /// An arrow between the slices that are around two instants.
    fn flow(&mut self, id: u64, from: Head, to: Head);
    /// A value of a counter that belongs to the head's process.
    fn counter(&mut self, head: Head, unit: &str, value: u64);
    /// Ends the trace with what it says about itself.
    fn finish(&mut self, about: &Value);
    /// What is written so far, to be taken away between events.
    fn out(&mut self) -> &mut Vec<u8>;
}
