//! A short cut through the commonest calls, for readers that want only their times.

use ddi_tables::FunctionId;

use super::assembly::Entry;
use crate::record::{self, WORD, padded};

/// The records of a call that goes without its arguments, and that has no facts and no call inside it.
pub(super) struct BareRecords<'a> {
    pub function: FunctionId,
    /// The ticks that pass before its entry, and then before its return.
    pub passed: [u32; 2],
    pub rest: &'a [u8],
}

impl<'a> BareRecords<'a> {
    /// `None` unless `records` start with such a call, whole.
    #[inline(always)]
    pub fn at(records: &'a [u8], entries: &[Entry]) -> Option<Self> {
        let (tag, before, body) = after_pointees(records)?;
        let function = FunctionId(tag.checked_sub(record::ENTER)? as u16);
        let entry = entries.get(function.index()).filter(|entry| entry.is_bare)?;
        let (tag, during, body) = after_pointees(body.get(entry.params_bytes as usize..)?)?;
        let rest = match tag {
            record::RETURN_ZERO => body,
            record::RETURN => body.get(size_of::<u64>()..)?,
            _ => return None,
        };
        Some(Self { function, passed: [before, during], rest })
    }
}

/// The tag, the operand and the body of the first record that is no pointee.
#[inline(always)]
fn after_pointees(mut records: &[u8]) -> Option<(u32, u32, &[u8])> {
    loop {
        let (word, body) = records.split_first_chunk()?;
        match record::split(u32::from_le_bytes(*word)) {
            (record::POINTEE, len) => records = body.get(WORD + padded(len as usize)..)?,
            (tag, operand) => return Some((tag, operand, body)),
        }
    }
}
