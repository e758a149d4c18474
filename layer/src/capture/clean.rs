//! Copies structs without what merely lies in them: padding, the rest of a text buffer, outputs not yet written.
//! Those bytes are leftovers of the program's memory, which do not belong in a recording.

use ddi_tables::{Access, Layout, SCHEMA, Type};

/// The length of the text at `text`, which ends at a NUL or after `capacity` bytes.
///
/// # Safety
/// The text is readable.
pub(super) unsafe fn text_len(text: *const u8, capacity: usize) -> usize {
    // SAFETY: the caller's promise.
    unsafe { libc::strnlen(text.cast(), capacity) }
}

/// Makes `copy` the structs at `source`. Unless `filled`, the fields that the driver writes are zero.
///
/// # Safety
/// `count` readable values of `layout` are at `source`, and `copy` has their size.
#[inline]
pub(super) unsafe fn copy_structs(
    layout: &Layout,
    count: usize,
    source: *const u8,
    filled: bool,
    copy: &mut [u8],
) {
    let size = layout.size as usize;
    copy.fill(0);
    for start in (0..count).map(|index| index * size) {
        // SAFETY: both sides have `count` values.
        unsafe { copy_fields(layout, source.add(start), copy.as_mut_ptr().add(start), filled) };
    }
}

/// # Safety
/// A value of `layout` is readable at `from` and writable at `to`.
#[inline]
unsafe fn copy_fields(layout: &Layout, from: *const u8, to: *mut u8, filled: bool) {
    for field in layout.fields.iter().filter(|field| filled || field.access != Access::Out) {
        let offset = field.offset as usize;
        // SAFETY: the field is inside the layout.
        unsafe {
            let (from, to) = (from.add(offset), to.add(offset));
            // A constant length makes the usual copies single instructions.
            match field.ty {
                Type::Unsigned(4) | Type::Enum(_, 4) | Type::Flags(_, 4) => {
                    to.copy_from_nonoverlapping(from, 4)
                }
                Type::Unsigned(8) | Type::Handle(_) | Type::Next(_) => to.copy_from_nonoverlapping(from, 8),
                _ => copy_value(&field.ty, from, to, filled),
            }
        }
    }
}

/// # Safety
/// A value of `ty` is readable at `from` and writable at `to`.
unsafe fn copy_value(ty: &Type, from: *const u8, to: *mut u8, filled: bool) {
    // SAFETY: every copy stays inside the value.
    unsafe {
        match *ty {
            Type::Struct(id) => copy_fields(&SCHEMA.structs[id.index()].layout, from, to, filled),
            Type::Array(Type::Char, len) => to.copy_from_nonoverlapping(from, text_len(from, len as usize)),
            Type::Array(element @ Type::Struct(_), len) => {
                for start in (0..len as usize).map(|index| index * SCHEMA.size_of(element)) {
                    copy_value(element, from.add(start), to.add(start), filled);
                }
            }
            _ => to.copy_from_nonoverlapping(from, SCHEMA.size_of(ty)),
        }
    }
}
