//! The short cut for the calls that programs make most: those whose pointers all lead to plain
//! bytes. What the walk would look up in the schema for each such call is worked out here at compile time.

use ddi_tables::{Access, Count, FUNCTION_COUNT, Layout, SCHEMA, Type};

const MAX_POINTERS: usize = 3;
/// A longer one takes the walk, which knows the capture limits.
const MAX_BYTES: usize = 4096;

/// A function's pointers, if all are flat.
#[derive(Clone, Copy)]
pub(super) struct FlatPointers {
    pointers: [FlatPointer; MAX_POINTERS],
    len: u8,
}

#[derive(Clone, Copy)]
pub(super) struct FlatPointer {
    /// Which parameter it is.
    pub index: u8,
    pub is_output: bool,
    /// Where that is among the parameters.
    pub offset: u8,
    count_offset: u8,
    /// 4 or 8; 0 for a single element.
    count_bytes: u8,
    element_bytes: u16,
}

pub(super) const FLAT: &[Option<FlatPointers>; FUNCTION_COUNT] = &{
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
        self.pointers.iter().take(self.len.into())
    }

    const fn of(params: &Layout) -> Option<Self> {
        let unused = FlatPointer {
            index: 0,
            is_output: false,
            offset: 0,
            count_offset: 0,
            count_bytes: 0,
            element_bytes: 0,
        };
        let mut flat = Self { pointers: [unused; MAX_POINTERS], len: 0 };
        if params.followed.len() > MAX_POINTERS || params.size > u8::MAX as u32 {
            return None;
        }
        while (flat.len as usize) < params.followed.len() {
            let index = params.followed[flat.len as usize];
            let param = &params.fields[index as usize];
            let (is_output, element, count) = match (param.access, &param.ty) {
                (Access::In, &Type::Pointer(element, count)) => (false, element, count),
                (Access::Out, &Type::Pointer(element, Count::One)) => (true, element, Count::One),
                _ => return None,
            };
            let (count_offset, count_bytes) = match count {
                Count::One => (0, 0),
                Count::Field(count)
                    if let Type::Unsigned(bytes @ (4 | 8)) = params.fields[count as usize].ty =>
                {
                    (params.fields[count as usize].offset as u8, bytes)
                }
                _ => return None,
            };
            if !is_flat(element) {
                return None;
            }
            let (offset, element_bytes) = (param.offset as u8, SCHEMA.size_of(element) as u16);
            flat.pointers[flat.len as usize] =
                FlatPointer { index, is_output, offset, count_offset, count_bytes, element_bytes };
            flat.len += 1;
        }
        Some(flat)
    }
}

impl FlatPointer {
    /// Where its bytes are and how long, unless it is too long for the short cut.
    ///
    /// # Safety
    /// `params` are those of its function.
    #[inline(always)]
    pub unsafe fn locate(&self, params: *const u8) -> (usize, Option<usize>) {
        // SAFETY: the offsets are those of the parameters.
        let (address, count) = unsafe {
            let count = params.add(self.count_offset.into());
            let count = match self.count_bytes {
                0 => 1,
                4 => count.cast::<u32>().read_unaligned() as usize,
                _ => count.cast::<usize>().read_unaligned(),
            };
            (params.add(self.offset.into()).cast::<usize>().read_unaligned(), count)
        };
        (address, count.checked_mul(self.element_bytes.into()).filter(|&len| len <= MAX_BYTES))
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
