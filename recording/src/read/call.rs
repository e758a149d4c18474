//! One call as it was recorded: raw bytes, and which pointer leads to which of them.

use std::ops::Range;

use ddi_tables::FunctionId;

use crate::Ticks;
use crate::record::padded;

/// The parameters of most functions fit in this.
const SHORT_BYTES: usize = 64;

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
        if self.captured.pointees.len() > 1 {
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

    /// Adds the first `len` of `source`.
    #[inline(always)]
    pub fn push(&mut self, source: &[u8], len: usize) {
        // A copy of fixed size is a few instructions where `memcpy` is a call.
        match source.first_chunk::<SHORT_BYTES>() {
            Some(short) if len <= SHORT_BYTES => {
                let end = self.bytes.len() + len;
                self.bytes.extend_from_slice(short);
                self.bytes.truncate(end);
            }
            _ => self.bytes.extend_from_slice(&source[..len]),
        }
    }

    /// Adds the first `len` of `source`, and their padding, to the last pointee.
    #[inline(always)]
    pub fn extend(&mut self, source: &[u8], len: usize) {
        if let Some(last) = self.pointees.last_mut() {
            last.range.end += len;
            self.push(source, padded(len));
        }
    }

    /// Moves all of `other` to the end of this.
    #[inline(always)]
    pub fn take_from(&mut self, other: &mut Self) {
        if other.pointees.is_empty() {
            return;
        }
        let shift = self.bytes.len();
        match other.bytes.len() {
            4 => self.bytes.extend_from_slice(&other.bytes[..4]),
            8 => self.bytes.extend_from_slice(&other.bytes[..8]),
            _ => self.bytes.extend_from_slice(&other.bytes),
        }
        for &Pointee { pointer, range: Range { start, end }, cut } in &other.pointees {
            self.pointees.push(Pointee { pointer, range: start + shift..end + shift, cut });
        }
        other.clear();
    }
}
