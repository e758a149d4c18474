//! Puts one recording's slices on their tracks and on the trace's clock.

use zetrace_recording::Nanos;

use super::reduce::{Piece, Reduction};
use super::tracks::Tracks;
use super::writer::{Head, Writer};
use crate::Part;
use crate::device::Row;
use crate::show::Scalar;

pub(super) struct Rows<'a, W> {
    pub part: Part<'a>,
    pub writer: &'a mut W,
    pub tracks: Tracks<'a>,
    pub reduction: &'a mut Reduction,
}

/// A slice or an instant of a recording.
#[derive(Clone, Copy)]
pub(super) struct Slice<'a> {
    pub category: &'static str,
    pub name: Scalar<'a>,
    pub row: Row,
    pub start: Nanos,
    /// `None` for an instant.
    pub end: Option<Nanos>,
}

impl<W: Writer> Rows<'_, W> {
    /// Adds a slice that stands for `count` calls or commands and is inside of `depth` others.
    #[inline(always)]
    pub fn add(&mut self, slice: Slice, depth: usize, count: u64, args: impl FnOnce(&mut W, &mut Vec<u8>)) {
        let piece = Piece { depth, count, ..self.place(slice) };
        self.reduction.add(piece, self.writer, args);
    }

    /// Adds a slice that is never folded.
    pub fn add_whole(&mut self, slice: Slice, args: impl FnOnce(&mut W, &mut Vec<u8>)) {
        self.place(slice).write(self.writer, args);
    }

    #[inline(always)]
    pub fn head<'n>(&mut self, category: &'static str, name: Scalar<'n>, row: Row, time: Nanos) -> Head<'n> {
        Head { category, name, track: self.tracks.of(row, self.writer), time_ns: self.part.time_ns(time) }
    }

    #[inline(always)]
    fn place<'n>(&mut self, slice: Slice<'n>) -> Piece<'n> {
        let head = self.head(slice.category, slice.name, slice.row, slice.start);
        Piece {
            head,
            duration_ns: slice.end.map(|end| end.0.saturating_sub(slice.start.0)),
            depth: 0,
            count: 1,
        }
    }
}
