//! The short cut for the calls that programs make most: those whose pointers all lead to plain bytes, or to one small
//! struct that leads no further unless it has a chain. What the walk would look up in the schema for each such call is
//! worked out here at compile time.

use ddi_tables::{Access, Count, FUNCTION_COUNT, Field, Layout, NEXT_OFFSET, POINTER_BYTES, SCHEMA, Type};

use super::Capture;
use crate::readable::read_integer;
use crate::thread::Thread;

const MAX_POINTERS: usize = 3;
/// A longer one takes the walk, which knows the capture limits.
const MAX_BYTES: usize = 4096;
const WORD_BYTES: usize = size_of::<u32>();

/// A bit for each word of a small struct.
type Words = u16;

/// A function's pointers, if all are flat.
#[derive(Clone, Copy)]
pub(super) struct FlatPointers([Option<FlatPointer>; MAX_POINTERS]);

#[derive(Clone, Copy)]
pub(super) struct FlatPointer {
    /// Which parameter it is.
    pub index: u8,
    pub access: Access,
    /// Where that is among the parameters.
    offset: u8,
    count_offset: u8,
    /// 4 or 8; 0 for a single element.
    count_bytes: u8,
    element_bytes: u16,
    /// For a struct with a `pNext`, the words to record before and after the driver has filled it.
    chainable: Option<[Words; 2]>,
}

pub(super) static FLAT: [Option<FlatPointers>; FUNCTION_COUNT] = {
    let mut all = [None; FUNCTION_COUNT];
    let mut index = 0;
    while index < FUNCTION_COUNT {
        all[index] = FlatPointers::of(&SCHEMA.functions[index].params);
        index += 1;
    }
    all
};

impl FlatPointers {
    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = &FlatPointer> {
        self.0.iter().map_while(Option::as_ref)
    }

    const fn of(params: &Layout) -> Option<Self> {
        if params.followed.len() > MAX_POINTERS || params.size > u8::MAX as u32 {
            return None;
        }
        let (mut pointers, mut place) = ([None; MAX_POINTERS], 0);
        while place < params.followed.len() {
            pointers[place] = FlatPointer::of(params, params.followed[place]);
            if pointers[place].is_none() {
                return None;
            }
            place += 1;
        }
        Some(Self(pointers))
    }
}

impl FlatPointer {
    const fn of(params: &Layout, index: u8) -> Option<Self> {
        let Field { access, offset, ty: Type::Pointer(element, count), .. } = params.fields[index as usize]
        else {
            return None;
        };
        let (count_offset, count_bytes, chainable) = match (access, count) {
            (_, Count::One) if let Some(words) = chainable_words(element) => (0, 0, Some(words)),
            _ if !is_flat(element) => return None,
            (Access::In | Access::Out, Count::One) => (0, 0, None),
            (Access::In, Count::Field(count))
                if let Type::Unsigned(bytes @ (4 | 8)) = params.fields[count as usize].ty =>
            {
                (params.fields[count as usize].offset as u8, bytes, None)
            }
            _ => return None,
        };
        let (offset, element_bytes) = (offset as u8, SCHEMA.size_of(element) as u16);
        Some(Self { index, access, offset, count_offset, count_bytes, element_bytes, chainable })
    }

    /// Where its bytes are and how many, unless they are too many for the short cut.
    ///
    /// # Safety
    /// `params` are those of its function.
    #[inline(always)]
    pub unsafe fn locate(&self, params: *const u8) -> (usize, Option<usize>) {
        // SAFETY: the offsets are those of the parameters.
        let (address, count) = unsafe {
            let count = match self.count_bytes {
                0 => 1,
                bytes => read_integer(params.add(self.count_offset.into()), bytes.into()) as usize,
            };
            (read_integer(params.add(self.offset.into()), POINTER_BYTES) as usize, count)
        };
        (address, count.checked_mul(self.element_bytes.into()).filter(|&len| len <= MAX_BYTES))
    }

    /// Records what [`Self::locate`] found, unless it has a chain. Says whether it did.
    ///
    /// # Safety
    /// `len` bytes at `address` are readable.
    #[inline(always)]
    pub unsafe fn record(
        &self,
        capture: &mut Capture,
        thread: &mut Thread,
        (address, len): (usize, usize),
        filled: bool,
    ) -> bool {
        let (mut source, mut copy) = (address as *const u8, [0; Words::BITS as usize]);
        // SAFETY: the caller's promise; such a struct has a `pNext`, and no more words than `copy`.
        unsafe {
            if let Some(words) = self.chainable {
                if read_integer(source.add(NEXT_OFFSET), POINTER_BYTES) != 0 {
                    return false;
                }
                for index in
                    (0..len / WORD_BYTES).filter(|index| words[usize::from(filled)] >> index & 1 != 0)
                {
                    copy[index] = source.cast::<u32>().add(index).read_unaligned();
                }
                source = copy.as_ptr().cast();
            }
            capture.bytes(thread, self.offset.into(), source, len);
        }
        true
    }
}

/// Whether every byte of such a value is worth recording, and none leads further.
const fn is_flat(ty: &Type) -> bool {
    let Type::Struct(id) = ty else {
        return matches!(ty, Type::Unsigned(_) | Type::Byte | Type::Handle(_) | Type::Address);
    };
    let layout = &SCHEMA.structs[id.index()].layout;
    let (mut fields, mut bytes) = (layout.fields, 0);
    while let [field, rest @ ..] = fields
        && is_flat(&field.ty)
    {
        (fields, bytes) = (rest, bytes + SCHEMA.size_of(&field.ty));
    }
    bytes == layout.size as usize
}

/// For a small struct of a `pNext` and of numbers that are whole words: the words of its inputs, and of all its fields.
const fn chainable_words(ty: &Type) -> Option<[Words; 2]> {
    let Type::Struct(id) = ty else { return None };
    let Layout { mut fields, size, .. } = SCHEMA.structs[id.index()].layout;
    let (mut inputs, mut all, mut has_next) = (0, 0, false);
    while let [field, rest @ ..] = fields {
        let (offset, bytes) = (field.offset as usize, SCHEMA.size_of(&field.ty));
        let is_next = matches!(field.ty, Type::Next(_)) && offset == NEXT_OFFSET;
        let is_number =
            matches!(field.ty, Type::Unsigned(_) | Type::Enum(..) | Type::Flags(..) | Type::Handle(_));
        let is_whole = offset.is_multiple_of(WORD_BYTES) && bytes.is_multiple_of(WORD_BYTES);
        if !(is_next || is_number) || !is_whole || size as usize > Words::BITS as usize * WORD_BYTES {
            return None;
        }
        let words = ((1 << (bytes / WORD_BYTES)) - 1) << (offset / WORD_BYTES);
        inputs |= if matches!(field.access, Access::Out) { 0 } else { words };
        (fields, all, has_next) = (rest, all | words, has_next || is_next);
    }
    if has_next { Some([inputs, all]) } else { None }
}
