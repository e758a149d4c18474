//! The Chrome trace: a JSON object with `traceEvents`, one a line, and `otherData`.

use serde_json::Value;

use super::writer::{Head, Track, Writer};
use crate::show::{
    Json, Out, SHORT_BYTES, Scalar, Visitor, Window, push_integer, push_short, push_thousandths,
};

/// Room for an event up to its name, or from there up to its arguments.
const HALF_HEAD_BYTES: usize = 128;
/// The spellings of so many tracks are kept.
const TRACKS_KEPT: usize = 31;

pub(super) struct Chrome {
    out: Vec<u8>,
    is_first: bool,
    /// Recent tracks, each with its spelling up to the time.
    tracks: [(Option<Track>, Vec<u8>); TRACKS_KEPT],
}

impl Chrome {
    pub fn new() -> Self {
        let out = b"{\"displayTimeUnit\":\"ns\",\"traceEvents\":[".into();
        Self { out, is_first: true, tracks: Default::default() }
    }

    fn metadata(&mut self, what: &str, track: Track, key: &str, value: Scalar) {
        self.head(b'M', Head { category: "__metadata", name: Scalar::Name(what), track, time_ns: 0 }, None);
        self.close_with_entry(key, value);
    }

    #[inline(always)]
    fn head(&mut self, phase: u8, head: Head, duration_ns: Option<u64>) {
        let has_comma = !std::mem::take(&mut self.is_first);
        let short_name = match head.name {
            Scalar::Name(name) if name.len() <= SHORT_BYTES => Some(name),
            _ => None,
        };
        Window::<HALF_HEAD_BYTES>::append(
            &mut self.out,
            #[inline(always)]
            |out| {
                out.put_first(b",", usize::from(has_comma));
                out.put(b"\n{\"ph\":\"");
                out.put(&[phase]);
                out.put(b"\",\"cat\":\"");
                push_short(out, head.category.as_bytes());
                out.put(b"\",\"name\":");
                if let Some(name) = short_name {
                    out.put(b"\"");
                    push_short(out, name.as_bytes());
                    out.put(b"\"");
                }
            },
        );
        if short_name.is_none() {
            Json::new(&mut self.out).scalar(head.name);
        }
        let (track, spelling) = &mut self.tracks[head.track.tid as usize % TRACKS_KEPT];
        if *track != Some(head.track) {
            std::hint::cold_path();
            *track = Some(head.track);
            spelling.clear();
            for (key, id) in [(b",\"pid\":", head.track.pid), (b",\"tid\":", head.track.tid)] {
                spelling.put(key);
                push_integer(spelling, id);
            }
            spelling.put(b",\"ts\":");
        }
        Window::<HALF_HEAD_BYTES>::append(
            &mut self.out,
            #[inline(always)]
            |out| {
                push_short(out, spelling);
                push_thousandths(out, head.time_ns);
                if let Some(duration_ns) = duration_ns {
                    out.put(b",\"dur\":");
                    push_thousandths(out, duration_ns);
                }
            },
        );
    }

    #[inline(always)]
    fn close_with(&mut self, args: impl FnOnce(&mut Self, &mut Vec<u8>)) {
        let mut out = std::mem::take(&mut self.out);
        out.extend_from_slice(b",\"args\":{");
        args(self, &mut out);
        out.extend_from_slice(b"}}");
        self.out = out;
    }

    fn close_with_entry(&mut self, key: &str, value: Scalar) {
        self.close_with(|_, out| Json::new(out).entry(key, value));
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
    fn slice(&mut self, head: Head, duration_ns: u64, args: impl FnOnce(&mut Self, &mut Vec<u8>)) {
        self.head(b'X', head, Some(duration_ns));
        self.close_with(args);
    }

    fn instant(&mut self, head: Head, args: impl FnOnce(&mut Self, &mut Vec<u8>)) {
        self.head(b'i', head, None);
        self.out.extend_from_slice(b",\"s\":\"t\"");
        self.close_with(args);
    }

    fn flow(&mut self, id: u64, from: Head, to: Head) {
        for (phase, head, end) in [(b's', from, &b"}"[..]), (b'f', to, b",\"bp\":\"e\"}")] {
            self.head(phase, head, None);
            self.out.extend_from_slice(b",\"id\":");
            push_integer(&mut self.out, id);
            self.out.extend_from_slice(end);
        }
    }

    fn counter(&mut self, head: Head, unit: &str, value: u64) {
        self.head(b'C', head, None);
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
