//! The program's own ranges, and what the recording leaves out on purpose. Each has rows of its own, since it need
//! not nest with calls.

use zetrace_recording::Nanos;

use super::rows::{Rows, Slice};
use super::writer::Writer;
use crate::UserRange;
use crate::device::Row;
use crate::show::{Scalar, Visitor};

pub(super) fn add_range(range: &UserRange, rows: &mut Rows<impl Writer>) {
    let UserRange { tid, start, end, .. } = *range;
    if rows.part.keeps(tid, start, end) {
        let name = Scalar::text(&range.name);
        rows.reduction.count_whole();
        rows.add_whole(
            Slice { category: "range", name, row: Row::Ranges(tid), start, end: Some(end) },
            |_, _| {},
        );
    }
}

/// Perfetto does not show `otherData`, so these are events too.
pub(super) fn add_omissions(rows: &mut Rows<impl Writer>, end: Nanos) {
    let recording = rows.part.recording;
    let (coverage, clock) = (recording.coverage(), recording.clock());
    let slice = |name, start, end| Slice {
        category: "zetrace",
        name: Scalar::Name(name),
        row: Row::Omissions,
        start,
        end,
    };
    let kept_from = coverage.dropped.map_or(clock.origin(), |dropped| clock.nanos(dropped.until));
    if let Some(dropped) = coverage.dropped.filter(|_| rows.part.keeps_time(clock.origin(), kept_from)) {
        rows.add_whole(slice("dropped by the ring", clock.origin(), Some(kept_from)), |writer, args| {
            writer.args(args).entry("calls", Scalar::Unsigned(dropped.calls));
        });
    }
    if coverage.filter != Default::default() {
        rows.add_whole(slice("filtered", kept_from, None), |writer, args| {
            let mut args = writer.args(args);
            args.entry("include", Scalar::text(&coverage.filter.include.join(",")));
            args.entry("exclude", Scalar::text(&coverage.filter.exclude.join(",")));
        });
    }
    for pause in coverage.pauses {
        let from = clock.nanos(pause.from).max(kept_from);
        let to = pause.to.map_or(end, |to| clock.nanos(to)).max(from);
        if rows.part.keeps_time(from, to) {
            rows.add_whole(slice("paused", from, Some(to)), |_, _| {});
        }
    }
}
