//! The kinds of Chrome trace event, as JSON.

use zetrace_recording::Nanos;

use crate::show::{Json, Scalar, Visitor, push_integer};

const NANOS_PER_MICRO: u64 = 1000;

/// A row of the trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    pub time: Nanos,
}

pub(super) struct Events {
    origin: Nanos,
}

impl Events {
    pub fn new(origin: Nanos) -> Self {
        Self { origin }
    }

    /// A slice that lasts until `end`. `args` writes its arguments.
    #[inline]
    pub fn slice(&self, out: &mut Vec<u8>, head: Head, end: Nanos, args: impl FnOnce(&mut Vec<u8>)) {
        self.head(out, b'X', head);
        out.extend_from_slice(b",\"dur\":");
        push_micros(out, end.0.saturating_sub(head.time.0));
        close_with(out, args);
    }

    pub fn instant(&self, out: &mut Vec<u8>, head: Head, args: impl FnOnce(&mut Vec<u8>)) {
        self.head(out, b'i', head);
        out.extend_from_slice(b",\"s\":\"t\"");
        close_with(out, args);
    }

    /// An arrow between the slices that are around two instants.
    #[inline]
    pub fn flow(&self, out: &mut Vec<u8>, id: u64, from: Head, to: Head) {
        for (phase, head, end) in [(b's', from, &b"}"[..]), (b'f', to, b",\"bp\":\"e\"}")] {
            self.head(out, phase, head);
            out.extend_from_slice(b",\"id\":");
            push_integer(out, id);
            out.extend_from_slice(end);
        }
    }

    #[inline]
    pub fn counter(&self, out: &mut Vec<u8>, head: Head, unit: &str, value: u64) {
        self.head(out, b'C', head);
        close_with(out, |out| Json::new(out).entry(unit, Scalar::Unsigned(value)));
    }

    pub fn name_process(&self, out: &mut Vec<u8>, pid: u32, name: &str) {
        self.metadata(out, "process_name", Track { pid, tid: pid }, name);
    }

    pub fn name_track(&self, out: &mut Vec<u8>, track: Track, name: &str) {
        self.metadata(out, "thread_name", track, name);
    }

    fn metadata(&self, out: &mut Vec<u8>, what: &str, track: Track, name: &str) {
        self.head(
            out,
            b'M',
            Head { category: "__metadata", name: Scalar::Name(what), track, time: self.origin },
        );
        close_with(out, |out| Json::new(out).entry("name", Scalar::text(name)));
    }

    #[inline]
    fn head(&self, out: &mut Vec<u8>, phase: u8, head: Head) {
        // Only the line that opens the array ends in a line feed.
        if out.last() != Some(&b'\n') {
            out.extend_from_slice(b",\n");
        }
        out.extend_from_slice(b"{\"ph\":\"");
        out.push(phase);
        out.extend_from_slice(b"\",\"cat\":\"");
        out.extend_from_slice(head.category.as_bytes());
        out.extend_from_slice(b"\",\"name\":");
        Json::new(out).scalar(head.name);
        out.extend_from_slice(b",\"pid\":");
        push_integer(out, head.track.pid);
        out.extend_from_slice(b",\"tid\":");
        push_integer(out, head.track.tid);
        out.extend_from_slice(b",\"ts\":");
        push_micros(out, head.time.0.saturating_sub(self.origin.0));
    }
}

#[inline]
fn close_with(out: &mut Vec<u8>, args: impl FnOnce(&mut Vec<u8>)) {
    out.extend_from_slice(b",\"args\":{");
    args(out);
    out.extend_from_slice(b"}}");
}

#[inline]
fn push_micros(out: &mut Vec<u8>, nanos: u64) {
    crate::show::push_decimal(out, nanos, NANOS_PER_MICRO);
}
