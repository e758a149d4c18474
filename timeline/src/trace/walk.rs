//! Gives each event of each recording to the part that draws it.

use std::io;

use serde_json::Value;

use super::about;
use super::arrows::Arrows;
use super::calls::CallSlices;
use super::counters::Counters;
use super::reduce::Reduction;
use super::rows::{Rows, Slice};
use super::tracks::Tracks;
use super::writer::Writer;
use crate::device::Command;
use crate::relay::{self, FULL_BYTES, Relay};
use crate::show::{Scalar, Visitor};
use crate::{Event, Part};

pub(super) struct Walk<'a, W> {
    writer: W,
    relay: Relay<'a>,
    reduction: Reduction,
    /// In a merge, the last id of a process or a row.
    last_merged: Option<u32>,
    last_flow: u64,
    /// What each recording says about itself.
    described: Vec<Value>,
}

impl<'a, W: Writer> Walk<'a, W> {
    pub fn new(writer: W, relay: Relay<'a>, reduction: Reduction, is_merge: bool) -> Self {
        Self {
            writer,
            relay,
            reduction,
            last_merged: is_merge.then_some(0),
            last_flow: 0,
            described: Vec::new(),
        }
    }

    pub fn add(&mut self, part: Part) -> io::Result<()> {
        let is_survey = self.reduction.is_survey();
        let tracks = Tracks::new(part.recording, &mut self.last_merged, &mut self.writer);
        let rows = &mut Rows { part, writer: &mut self.writer, tracks, reduction: &mut self.reduction };
        let mut calls = CallSlices::new(part.recording);
        let mut arrows = Arrows::new(&mut self.last_flow, !part.cut.is_whole() && !is_survey);
        let mut counters = Counters::default();
        let (totals, extent) = part.replay(|event| {
            match event {
                Event::Call(call) => calls.add(call, rows, &mut arrows),
                Event::Hidden(_) | Event::Minor { .. } => {}
                Event::Range(range) => super::marks::add_range(range, rows),
                Event::Device(device) => rows.tracks.add_device(device, rows.writer),
                Event::Command(command) => add_command(command, rows, &mut arrows),
                Event::Flow(_) | Event::Counter(_) if is_survey => {}
                Event::Flow(flow) => arrows.add(flow, rows),
                Event::Counter(counter) => counters.add(counter, rows),
            }
            if rows.writer.out().len() >= FULL_BYTES {
                rows.reduction.check_size()?;
                (self.relay)(rows.writer.out())?;
            }
            io::Result::Ok(())
        })?;
        calls.finish(rows);
        rows.reduction.flush(rows.writer);
        counters.flush(rows.writer);
        about::mark_troubles(rows, extent.end);
        super::marks::add_omissions(rows, extent.end);
        self.described.push(about::describe(part, extent.calls, &totals));
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<Reduction> {
        self.reduction.check_size()?;
        self.writer.finish(&about::other_data(self.described, self.reduction.grain()));
        relay::write_rest(self.relay, self.writer.out())?;
        Ok(self.reduction)
    }
}

fn add_command(command: &Command, rows: &mut Rows<impl Writer>, arrows: &mut Arrows) {
    let (category, span) = match command.span {
        Ok(span) => (command.work.category(), span),
        Err(_) => ("untimed", command.submitted),
    };
    let (name, end) = (command.work.name(), command.span.is_ok().then_some(span.end));
    if end.is_some() {
        arrows.allow(span.row, span.start);
    }
    let slice = Slice { category, name: Scalar::text(&name), row: span.row, start: span.start, end };
    rows.add(slice, 0, 1, |writer, args| {
        let mut args = writer.args(args);
        if let Err(reason) = command.span {
            args.entry("reason", Scalar::text(&reason.to_string()));
        }
        command.show(&mut args);
    });
}
