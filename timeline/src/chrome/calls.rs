//! Calls as slices on their threads' tracks. A run of equal polls becomes one slice.

use std::collections::BTreeMap;

use ddi_tables::Function;
use zetrace_recording::read::Recording;
use zetrace_recording::{Nanos, Note};

use super::events::{Events, Head, Track};
use crate::CallView;
use crate::show::{Json, Scalar, Visitor};

const CATEGORY: &str = "api";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Polls {
    Never,
    Always,
    /// A wait that timed out.
    WhenNotReady,
}

fn polls(function: &Function) -> Polls {
    match function.name {
        "zeEventQueryStatus" | "zeFenceQueryStatus" | "zeContextGetStatus" | "zeDeviceGetStatus" => {
            Polls::Always
        }
        "zeEventQueryKernelTimestamp" => Polls::WhenNotReady,
        name if name.ends_with("Synchronize") => Polls::WhenNotReady,
        _ => Polls::Never,
    }
}

/// Equal polls of one thread, with nothing between them.
struct Run {
    first: Call,
    end: Nanos,
    count: u64,
    /// The time inside the calls.
    busy_ns: u64,
}

struct Call {
    function: &'static Function,
    depth: usize,
    start: Nanos,
    args: Vec<u8>,
}

pub(super) struct CallSlices {
    pid: u32,
    polls: Vec<Polls>,
    /// By thread id.
    runs: BTreeMap<u32, Run>,
    args: Vec<u8>,
    count: u64,
    /// The last time at which the process is known to have been alive.
    latest: Nanos,
}

impl CallSlices {
    pub fn new(recording: &Recording) -> Self {
        let samples = recording.notes().iter().filter_map(|note| match note {
            Note::Clock(sample) => Some(sample.nanos),
            _ => None,
        });
        Self {
            pid: recording.process().pid,
            polls: recording.schema().functions.iter().map(polls).collect(),
            runs: BTreeMap::new(),
            args: Vec::new(),
            count: 0,
            latest: samples.max().unwrap_or(recording.clock().origin()),
        }
    }

    #[inline]
    pub fn add(&mut self, events: &Events, call: &CallView, out: &mut Vec<u8>) {
        self.count += 1;
        self.latest = self.latest.max(call.end.unwrap_or(call.start));
        let is_poll = match self.polls[call.raw.call.function.index()] {
            Polls::Never => false,
            Polls::Always => true,
            Polls::WhenNotReady => call.shown_result() == Scalar::Name("ZE_RESULT_NOT_READY"),
        };
        match call.end {
            Some(end) if is_poll => self.add_poll(events, call, end, out),
            end => {
                let tid = call.thread.tid;
                if let Some(run) = self.runs.remove(&tid) {
                    self.write_run(events, tid, &run, out);
                }
                let head = self.head(call.function, tid, call.start);
                events.slice(out, head, end.unwrap_or(self.latest), |out| write_args(call, out));
            }
        }
    }

    /// Returns the number of calls and the end of the trace.
    pub fn finish(self, events: &Events, out: &mut Vec<u8>) -> (u64, Nanos) {
        self.runs.iter().for_each(|(&tid, run)| self.write_run(events, tid, run, out));
        (self.count, self.latest)
    }

    fn add_poll(&mut self, events: &Events, call: &CallView, end: Nanos, out: &mut Vec<u8>) {
        let (tid, depth, busy_ns) = (call.thread.tid, call.raw.call.depth, end.0 - call.start.0);
        self.args.clear();
        write_args(call, &mut self.args);
        if let Some(run) = self.runs.get_mut(&tid)
            && std::ptr::eq(run.first.function, call.function)
            && (run.first.depth, &run.first.args) == (depth, &self.args)
        {
            (run.end, run.count, run.busy_ns) = (end, run.count + 1, run.busy_ns + busy_ns);
            return;
        }
        let first = Call { function: call.function, depth, start: call.start, args: self.args.clone() };
        if let Some(run) = self.runs.insert(tid, Run { first, end, count: 1, busy_ns }) {
            self.write_run(events, tid, &run, out);
        }
    }

    fn write_run(&self, events: &Events, tid: u32, run: &Run, out: &mut Vec<u8>) {
        events.slice(out, self.head(run.first.function, tid, run.first.start), run.end, |out| {
            out.extend_from_slice(&run.first.args);
            if run.count > 1 {
                let mut json = Json::for_perfetto(out);
                json.entry("count", Scalar::Unsigned(run.count));
                json.entry("in_calls_ns", Scalar::Unsigned(run.busy_ns));
            }
        });
    }

    #[inline]
    fn head(&self, function: &'static Function, tid: u32, time: Nanos) -> Head<'static> {
        Head {
            category: CATEGORY,
            name: Scalar::Name(function.name),
            track: Track { pid: self.pid, tid },
            time,
        }
    }
}

#[inline]
fn write_args(call: &CallView, out: &mut Vec<u8>) {
    let mut json = Json::for_perfetto(out);
    call.show_params(&mut json);
    json.entry("result", call.shown_result());
}
