//! Arrows between slices. One is drawn only if both its ends are in the trace.

use rustc_hash::FxHashSet;
use zetrace_recording::Nanos;

use super::rows::Rows;
use super::writer::Writer;
use crate::device::{Flow, FlowKind, Row, Span};
use crate::show::Scalar;

/// A cut trace remembers at least so many of its last slices. An arrow to an older one is left out.
const REMEMBERED: usize = 100_000;

/// The length of the slice that an arrow lands on, just inside the end of a wait.
const LANDING_NS: u64 = 2;

pub(super) struct Arrows<'a> {
    last_id: &'a mut u64,
    /// In a cut trace, the slices that were kept: the latest, and those before.
    kept: Option<[FxHashSet<(Row, u64)>; 2]>,
}

impl<'a> Arrows<'a> {
    pub fn new(last_id: &'a mut u64, is_cut: bool) -> Self {
        Self { last_id, kept: is_cut.then(Default::default) }
    }

    /// A slice is in the trace.
    #[inline(always)]
    pub fn allow(&mut self, row: Row, start: Nanos) {
        if let Some([latest, before]) = &mut self.kept {
            if latest.len() == REMEMBERED {
                std::mem::swap(latest, before);
                latest.clear();
            }
            latest.insert((row, start.0));
        }
    }

    /// Each end is bound to the slice around an instant, which must be inside it and not go back in time.
    pub fn add(&mut self, flow: &Flow, rows: &mut Rows<impl Writer>) {
        let Flow { kind, from, to } = *flow;
        let tail = Nanos(from.start.0.saturating_add(1));
        let (name, tip) = match kind {
            FlowKind::Submit => ("submit", Nanos(to.start.0.saturating_add(1))),
            FlowKind::Event => ("event", Nanos(to.start.0.saturating_add(1))),
            FlowKind::Wait => ("wait", Nanos(to.end.0.saturating_sub(LANDING_NS))),
        };
        let grain_ns = rows.reduction.grain().map_or(0, |grain| grain.nanos());
        let is_shown = |span: Span| {
            let may_be_folded = matches!(span.row, Row::Lane(..)) && span.end.0 - span.start.0 < grain_ns;
            let is_in = |kept: &FxHashSet<_>| kept.contains(&(span.row, span.start.0));
            !may_be_folded && self.kept.as_ref().is_none_or(|kept| kept.iter().any(is_in))
        };
        // Perfetto turns an arrow round if its tip is in a slice that began first, as a wait usually has.
        let landing = (to.start < from.start).then(|| Nanos(tip.0.saturating_sub(1)));
        let can_land =
            landing.is_none_or(|start| kind == FlowKind::Wait && grain_ns == 0 && from.start <= start);
        if tail < from.end && to.start < tip && tail <= tip && can_land && is_shown(from) && is_shown(to) {
            if let Some(start) = landing {
                let head = rows.head("flow", Scalar::Name("wait ends"), to.row, start);
                rows.writer.slice(head, LANDING_NS, |_, _| {});
            }
            *self.last_id += 1;
            let [from, to] = [(from.row, tail), (to.row, tip)]
                .map(|(row, time)| rows.head("flow", Scalar::Name(name), row, time));
            rows.writer.flow(*self.last_id, from, to);
        }
    }
}
