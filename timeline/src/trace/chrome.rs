//! The Chrome trace: a JSON object with `traceEvents`, one a line, and `otherData`.

use serde_json::Value;

use super::writer::{Head, Track, Writer};
use crate::show::{Json, Scalar, Visitor, push_integer, push_short, push_thousandths};

pub(super) struct Chrome {
    out: Vec<u8>,
    is_first: bool,
    /// The last event's track, and its spelling up to the time.
    track: (Track, Vec<u8>),
}

impl Chrome {
    pub fn new() -> Self {
        let out = b"{\"displayTimeUnit\":\"ns\",\"traceEvents\":[".into();
        Self { out, is_first: true, track: (Track::default(), Vec::new()) }
    }

    fn metadata(&mut self, what: &str, track: Track, key: &str, value: Scalar) {
        self.head(b'M', Head { category: "__metadata", name: Scalar::Name(what), track, time_ns: 0 });
        self.close_with_entry(key, value);
    }

    #[inline(always)]
    fn head(&mut self, phase: u8, head: Head) {
        let out = &mut self.out;
        if !std::mem::take(&mut self.is_first) {
            out.push(b',');
        }
        out.extend_from_slice(b"\n{\"ph\":\"");
        out.push(phase);
        out.extend_from_slice(b"\",\"cat\":\"");
        out.extend_from_slice(head.category.as_bytes());
        out.extend_from_slice(b"\",\"name\":");
        Json::new(out).value(head.name);
        let (track, spelling) = &mut self.track;
        if *track != head.track || spelling.is_empty() {
            *track = head.track;
            spelling.clear();
            spelling.extend_from_slice(b",\"pid\":");
            push_integer(spelling, track.pid);
            spelling.extend_from_slice(b",\"tid\":");
            push_integer(spelling, track.tid);
            spelling.extend_from_slice(b",\"ts\":");
        }
        push_short(out, spelling);
        push_thousandths(out, head.time_ns);
    }

    #[inline(always)]
    fn close_with(&mut self, args: &[u8]) {
        self.out.extend_from_slice(b",\"args\":{");
        self.out.extend_from_slice(args);
        self.out.extend_from_slice(b"}}");
    }

    fn close_with_entry(&mut self, key: &str, value: Scalar) {
        self.out.extend_from_slice(b",\"args\":{");
        Json::new(&mut self.out).entry(key, value);
        self.out.extend_from_slice(b"}}");
    }
}

impl Writer for Chrome {
    #[inline]
    fn args<'a>(&'a mut self, args: &'a mut Vec<u8>) -> impl Visitor {
        Json::for_perfetto(args)
    }

    fn process(&mut self, pid: u32, name: &str) {
        self.metadata("process_name", Track { pid, tid: pid }, "name", Scalar::text(name));
    }

    fn thread(&mut self, track: Track, name: &str) {
        self.metadata("thread_name", track, "name", Scalar::text(name));
    }

    #[inline(always)]
    fn slice(&mut self, head: Head, duration_ns: u64, args: &[u8]) {
        self.head(b'X', head);
        self.out.extend_from_slice(b",\"dur\":");
        push_thousandths(&mut self.out, duration_ns);
        self.close_with(args);
    }

    fn instant(&mut self, head: Head, args: &[u8]) {
        self.head(b'i', head);
        self.out.extend_from_slice(b",\"s\":\"t\"");
        self.close_with(args);
    }

    fn flow(&mut self, id: u64, from: Head, to: Head) {
        for (phase, head, end) in [(b's', from, &b"}"[..]), (b'f', to, b",\"bp\":\"e\"}")] {
            self.head(phase, head);
            self.out.extend_from_slice(b",\"id\":");
            push_integer(&mut self.out, id);
            self.out.extend_from_slice(end);
        }
    }

    fn counter(&mut self, head: Head, unit: &str, value: u64) {
        self.head(b'C', head);
        self.close_with_entry(unit, Scalar::Unsigned(value));
    }

    fn finish(&mut self, about: &Value) {
        self.out.extend_from_slice(format!("\n],\"otherData\":{about}}}\n").as_bytes());
    }

    #[inline]
    fn out(&mut self) -> &mut Vec<u8> {
        &mut self.out
    }
}
