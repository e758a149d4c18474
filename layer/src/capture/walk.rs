//! Follows the pointers of one parameter, within the capture limits that `docs/reliability.md` states.

use ddi_tables::{
    Access, CHAIN_HEAD_BYTES, ChainId, Count, Layout, NEXT_OFFSET, POINTER_BYTES, SCHEMA, Type,
};

use super::{Capture, clean};
use crate::readable::{PAGE_BYTES, Trust, read_integer};
use crate::thread::Thread;

/// The most bytes of one array or string.
const MAX_POINTEE_BYTES: usize = 1 << 20;
/// Once a call has this many bytes, its further pointers are not followed.
const MAX_CALL_BYTES: usize = 4 << 20;
/// Ends a cycle of pointers. Each link of a `pNext` chain counts 1, so a parameter's chain can have 32.
const MAX_DEPTH: usize = 32 + POINTER_DEPTH;
/// What any other pointer counts, as following it takes stack.
const POINTER_DEPTH: usize = 4;

/// Where a value is in the program's memory, and where its copy is among the call's bytes.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub memory: *const u8,
    pub position: usize,
}

impl Place {
    fn offset(self, bytes: usize) -> Self {
        Self { memory: self.memory.wrapping_add(bytes), position: self.position + bytes }
    }
}

pub(super) struct Walk<'w, 'a> {
    pub call: &'w mut Capture<'a>,
    pub thread: &'w mut Thread,
    /// Whether the fields that the driver writes have their values.
    pub filled: bool,
}

impl Walk<'_, '_> {
    /// # Safety
    /// A readable value of `layout` is at `place`.
    #[inline]
    pub unsafe fn field(&mut self, layout: &Layout, index: u8, place: Place, trust: Trust, depth: usize) {
        let field = &layout.fields[usize::from(index)];
        let count = match field.ty {
            Type::Pointer(_, Count::Field(count)) => {
                let count = &layout.fields[usize::from(count)];
                // SAFETY: the field is inside the layout.
                unsafe {
                    read_integer(place.memory.add(count.offset as usize), SCHEMA.size_of(&count.ty)) as usize
                }
            }
            Type::Pointer(_, Count::BehindParam(count)) => self.call.count_behind(self.thread, count, trust),
            _ => 1,
        };
        // SAFETY: the field is inside the layout.
        unsafe { self.value(&field.ty, count, place.offset(field.offset as usize), trust, depth) };
    }

    /// Follows the pointers in a value. If it is itself a [`Type::Pointer`], it has `count` elements.
    ///
    /// # Safety
    /// A readable value of `ty` is at `place`.
    unsafe fn value(&mut self, ty: &Type, count: usize, place: Place, trust: Trust, depth: usize) {
        // SAFETY: the caller's promise covers the value's fields and elements.
        unsafe {
            let target = || Some(read_integer(place.memory, POINTER_BYTES) as usize).filter(|&to| to != 0);
            match *ty {
                Type::Pointer(..) | Type::String if self.is_over_limit(depth) && target().is_some() => {
                    self.leave_out(place.position);
                }
                Type::Pointer(element, _) if let Some(address) = target() => {
                    self.elements(element, count, address, place.position, trust, depth + POINTER_DEPTH);
                }
                Type::String if let Some(address) = target() => self.string(address, place.position, trust),
                Type::Next(chain) if let Some(address) = target() => {
                    self.links(chain, address, place.position, depth);
                }
                Type::Struct(id) => self.fields(&SCHEMA.structs[id.index()].layout, 0, place, depth),
                Type::Array(element, len) => self.each(element, len as usize, place, depth),
                _ => {}
            }
        }
    }

    /// Drivers ignore fields, and working programs leave garbage in those, so no field is trusted. Those before
    /// the offset `start` are skipped.
    ///
    /// # Safety
    /// A readable value of `layout` is at `place`.
    unsafe fn fields(&mut self, layout: &Layout, start: usize, place: Place, depth: usize) {
        for &index in layout.followed {
            let field = &layout.fields[usize::from(index)];
            // SAFETY: the caller's promise.
            let ends_chain = matches!(field.ty, Type::Next(_))
                && unsafe { read_integer(place.memory.add(field.offset as usize), POINTER_BYTES) } == 0;
            if !ends_chain && field.offset as usize >= start && (self.filled || field.access != Access::Out) {
                // SAFETY: the caller's promise.
                unsafe { self.field(layout, index, place, Trust::None, depth) };
            }
        }
    }

    /// # Safety
    /// `count` readable elements are at `place`.
    #[inline]
    unsafe fn each(&mut self, element: &Type, count: usize, place: Place, depth: usize) {
        let has_pointers = match element {
            Type::Struct(id) => !SCHEMA.structs[id.index()].layout.followed.is_empty(),
            _ => matches!(element, Type::Pointer(..) | Type::String | Type::Next(_) | Type::Array(..)),
        };
        if has_pointers {
            let size = SCHEMA.size_of(element);
            for index in 0..count {
                // SAFETY: the caller's promise.
                unsafe { self.value(element, 1, place.offset(index * size), Trust::None, depth) };
            }
        }
    }

    #[inline]
    fn elements(
        &mut self,
        element: &Type,
        count: usize,
        address: usize,
        pointer: usize,
        trust: Trust,
        depth: usize,
    ) {
        let size = SCHEMA.size_of(element);
        let fits = count.checked_mul(size).is_some_and(|len| len <= MAX_POINTEE_BYTES);
        let kept = if fits { count } else { MAX_POINTEE_BYTES / size };
        if !self.thread.readable.check(address, kept * size, trust) {
            return;
        }
        let place = Place { memory: address as *const u8, position: self.call.len };
        // SAFETY: just checked.
        unsafe {
            match element {
                Type::Struct(id) => self.structs(&SCHEMA.structs[id.index()].layout, kept, address, pointer),
                Type::Char => self.bytes(pointer, place.memory, clean::text_len(place.memory, kept)),
                _ => self.bytes(pointer, place.memory, kept * size),
            }
            if !fits {
                self.thread.stream.cut();
            }
            self.each(element, kept, place, depth);
        }
    }

    fn string(&mut self, address: usize, pointer: usize, trust: Trust) {
        let mut len = 0;
        let mut ended = false;
        while !ended && len < MAX_POINTEE_BYTES {
            let at = address + len;
            let in_page = (PAGE_BYTES - at % PAGE_BYTES).min(MAX_POINTEE_BYTES - len);
            if !self.thread.readable.check(at, 1, trust) {
                break;
            }
            // SAFETY: the rest of a readable byte's page is readable.
            let found = unsafe { clean::text_len(at as *const u8, in_page) };
            (len, ended) = (len + found, found < in_page);
        }
        if ended || len > 0 {
            // SAFETY: these bytes have just been read.
            unsafe { self.bytes(pointer, address as *const u8, len) };
            if !ended {
                self.thread.stream.cut();
            }
        }
    }

    /// A struct with an unknown `stype` is recorded by its head, and the chain goes on from there. It is a loop, so
    /// that a long chain fits a small stack.
    fn links(&mut self, chain: ChainId, mut address: usize, mut pointer: usize, mut depth: usize) {
        while address != 0 {
            if self.is_over_limit(depth) {
                return self.leave_out(pointer);
            }
            depth += 1;
            let readable = &mut self.thread.readable;
            if !readable.check(address, CHAIN_HEAD_BYTES, Trust::None) {
                return;
            }
            let place = Place { memory: address as *const u8, position: self.call.len };
            let next = place.offset(NEXT_OFFSET);
            // SAFETY: the head is checked above, and the whole of a known struct below.
            unsafe {
                let head =
                    [read_integer(place.memory, size_of::<u32>()), read_integer(next.memory, POINTER_BYTES)];
                match SCHEMA.chained(chain, head[0] as u32).map(|link| &link.layout) {
                    Some(layout) if readable.check(address, layout.size as usize, Trust::None) => {
                        self.structs(layout, 1, address, pointer);
                        self.fields(layout, CHAIN_HEAD_BYTES, place, depth);
                    }
                    _ => self.bytes(pointer, head.as_ptr().cast(), CHAIN_HEAD_BYTES),
                }
                (address, pointer) = (head[1] as usize, next.position);
            }
        }
    }

    fn is_over_limit(&self, depth: usize) -> bool {
        depth >= MAX_DEPTH || self.call.len >= MAX_CALL_BYTES
    }

    /// Marks a pointer that is not followed.
    #[cold]
    fn leave_out(&mut self, pointer: usize) {
        // SAFETY: no bytes are read.
        unsafe { self.bytes(pointer, [].as_ptr(), 0) };
        self.thread.stream.cut();
    }

    /// # Safety
    /// `count` readable values of `layout` are at `address`.
    #[inline]
    unsafe fn structs(&mut self, layout: &Layout, count: usize, address: usize, pointer: usize) {
        let len = count * layout.size as usize;
        let copy = self.thread.small_scratch.get_mut(..len).unwrap_or_else(|| {
            self.thread.scratch.resize(len, 0);
            &mut self.thread.scratch
        });
        // SAFETY: the caller's promise; writing the stream does not touch `scratch`.
        unsafe {
            clean::copy_structs(layout, count, address as *const u8, self.filled, copy);
            let source = copy.as_ptr();
            self.bytes(pointer, source, len);
        }
    }

    /// # Safety
    /// `len` bytes at `source` are readable.
    #[inline]
    unsafe fn bytes(&mut self, pointer: usize, source: *const u8, len: usize) {
        // SAFETY: the caller's promise.
        unsafe { self.call.bytes(self.thread, pointer, source, len) };
    }
}
