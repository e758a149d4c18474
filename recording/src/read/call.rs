//! One call as it was recorded: raw bytes, and which pointer leads to which of them.

use std::ops::Range;

use ddi_tables::FunctionId;

use crate::Ticks;
use crate::record::padded;

/// A call, with all that was captured of it.
#[derive(Clone, Debug)]
pub struct Call {
    /// Which function, in the recording's schema.
    pub function: FunctionId,
    /// When the driver was entered.
    pub start: Ticks,
    /// `None` if the recording ends inside the call.
    pub returned: Option<Return>,
    /// How many calls of its thread it is inside of.
    pub depth: usize,
    /// Whether it was filtered out, paused or dropped, and is here only because later calls need it.
    pub is_hidden: bool,
    pub(super) captured: Captured,
}

/// How a call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Return {
    /// When the driver returned.
    pub end: Ticks,
    /// What it returned, widened with zeros.
    pub value: u64,
}

/// What one pointer pointed to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pointee {
    /// The position of the pointer among the call's bytes.
    pub(crate) pointer: u32,
    /// Its place among the call's bytes.
    pub range: Range<usize>,
    /// Whether there was more than was captured.
    pub cut: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Captured {
    pub bytes: Vec<u8>,
    pub pointees: Vec<Pointee>,
}

impl Call {
    pub(super) fn empty() -> Self {
        Self {
            function: FunctionId(0),
            start: Ticks(0),
            returned: None,
            depth: 0,
            is_hidden: false,
            captured: Captured::default(),
        }
    }

    /// The parameters, as the function's layout has them, followed by the pointees.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.captured.bytes
    }

    /// What the pointer at this position last pointed to, if that was captured.
    #[inline]
    pub fn pointee(&self, position: usize) -> Option<&Pointee> {
        let pointees = &self.captured.pointees;
        let last = pointees.partition_point(|pointee| pointee.pointer as usize <= position).checked_sub(1)?;
        Some(&pointees[last]).filter(|pointee| pointee.pointer as usize == position)
    }

    pub(crate) fn pointees(&self) -> &[Pointee] {
        &self.captured.pointees
    }

    /// Makes [`Self::pointee`] work.
    #[inline]
    pub(super) fn seal(&mut self) {
        if !self.captured.pointees.is_sorted_by_key(|pointee| pointee.pointer) {
            self.captured.pointees.sort_by_key(|pointee| pointee.pointer);
        }
    }
}

impl Captured {
    #[inline]
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.pointees.clear();
    }

    /// Starts a pointee with no bytes yet.
    #[inline]
    pub fn begin(&mut self, pointer: u32) {
        self.pointees.push(Pointee { pointer, range: self.bytes.len()..self.bytes.len(), cut: false });
    }

    /// Adds the first `len` of these padded bytes to the last pointee.
    #[inline]
    pub fn extend(&mut self, bytes: &[u8], len: usize) {
        debug_assert_eq!(bytes.len(), padded(len));
        if let Some(last) = self.pointees.last_mut() {
            last.range.end += len;
            // A constant length makes the usual copies single instructions.
            match bytes.len() {
                8 => self.bytes.extend_from_slice(&bytes[..8]),
                4 => self.bytes.extend_from_slice(&bytes[..4]),
                _ => self.bytes.extend_from_slice(bytes),
            }
        }
    }

    /// Moves all of `other` to the end of this.
    #[inline]
    pub fn take_from(&mut self, other: &mut Self) {
        if other.pointees.is_empty() {
            return;
        }
        let shift = self.bytes.len();
        self.bytes.append(&mut other.bytes);
        self.pointees.extend(other.pointees.drain(..).map(|pointee| Pointee {
            range: pointee.range.start + shift..pointee.range.end + shift,
            ..pointee
        }));
    }
}
