//! Calls as slices on their threads' tracks. A run of equal polls becomes one slice.

use std::collections::BTreeMap;

use ddi_tables::Function;
use zetrace_recording::Nanos;
use zetrace_recording::read::Recording;

use super::arrows::Arrows;
use super::rows::{Rows, Slice};
use super::writer::Writer;
use crate::CallView;
use crate::device::Row;
use crate::show::{Scalar, Visitor};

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
    function: &'static Function,
    depth: usize,
    args: Vec<u8>,
    start: Nanos,
    end: Nanos,
    count: u64,
    /// The time inside the calls.
    busy_ns: u64,
}

pub(super) struct CallSlices {
    polls: Vec<Polls>,
    /// By thread id.
    runs: BTreeMap<u32, Run>,
    args: Vec<u8>,
    /// The last time at which the process is known to have been alive.
    latest: Nanos,
}

impl CallSlices {
    pub fn new(recording: &Recording) -> Self {
        Self {
            polls: recording.schema().functions.iter().map(polls).collect(),
            runs: BTreeMap::new(),
            args: Vec::new(),
            latest: recording.last_sample(),
        }
    }

    #[inline]
    pub fn add(&mut self, call: &CallView, rows: &mut Rows<impl Writer>, arrows: &mut Arrows) {
        let tid = call.thread.tid;
        arrows.allow(Row::Thread(tid), call.start);
        self.latest = self.latest.max(call.end.unwrap_or(call.start));
        let is_poll = match self.polls[call.raw.call.function.index()] {
            Polls::Never => false,
            Polls::Always => true,
            Polls::WhenNotReady => call.shown_result() == Scalar::Name("ZE_RESULT_NOT_READY"),
        };
        match call.end {
            Some(end) if is_poll => self.add_poll(call, end, rows),
            end => {
                if !self.runs.is_empty()
                    && let Some(run) = self.runs.remove(&tid)
                {
                    run.write(tid, rows);
                }
                let slice = slice(call.function, tid, call.start, end.unwrap_or(self.latest));
                rows.add(slice, call.raw.call.depth, 1, |writer, args| write_args(call, writer, args));
            }
        }
    }

    pub fn finish(self, rows: &mut Rows<impl Writer>) {
        self.runs.iter().for_each(|(&tid, run)| run.write(tid, rows));
    }

    fn add_poll(&mut self, call: &CallView, end: Nanos, rows: &mut Rows<impl Writer>) {
        let (function, start) = (call.function, call.start);
        let (tid, depth, busy_ns) = (call.thread.tid, call.raw.call.depth, end.0 - start.0);
        self.args.clear();
        write_args(call, rows.writer, &mut self.args);
        let first = |args| Run { function, depth, args, start, end, count: 1, busy_ns };
        match self.runs.get_mut(&tid) {
            Some(run)
                if std::ptr::eq(run.function, function) && (run.depth, &run.args) == (depth, &self.args) =>
            {
                (run.end, run.count, run.busy_ns) = (end, run.count + 1, run.busy_ns + busy_ns);
            }
            Some(run) => {
                run.write(tid, rows);
                self.args = std::mem::replace(run, first(std::mem::take(&mut self.args))).args;
            }
            None => _ = self.runs.insert(tid, first(self.args.clone())),
        }
    }
}

impl Run {
    fn write(&self, tid: u32, rows: &mut Rows<impl Writer>) {
        rows.add(slice(self.function, tid, self.start, self.end), self.depth, self.count, |writer, args| {
            args.extend_from_slice(&self.args);
            if self.count > 1 {
                let mut args = writer.args(args);
                args.entry("count", Scalar::Unsigned(self.count));
                args.entry("in_calls_ns", Scalar::Unsigned(self.busy_ns));
            }
        });
    }
}

#[inline(always)]
fn slice(function: &'static Function, tid: u32, start: Nanos, end: Nanos) -> Slice<'static> {
    Slice {
        category: CATEGORY,
        name: Scalar::Name(function.name),
        row: Row::Thread(tid),
        start,
        end: Some(end),
    }
}

#[inline(always)]
fn write_args(call: &CallView, writer: &mut impl Writer, args: &mut Vec<u8>) {
    let mut args = writer.args(args);
    call.show_params(&mut args);
    call.show_detail(&mut args);
    args.entry("result", call.shown_result());
    call.show_backtrace(&mut args);
}
