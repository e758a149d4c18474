//! Copies what a call's pointers lead to into its thread's stream, as the schema describes it.
//!
//! Inputs are read before the call and outputs after it, unless it failed. Nothing is read before
//! [`crate::readable`] has allowed it; a pointer that fails that check is recorded as an address alone.

mod arguments;
mod clean;
mod flat;
mod walk;

use ddi_tables::{Access, Count, Function, FunctionId, SCHEMA, Type};

use crate::readable::{Trust, read_integer};
use crate::thread::Thread;
use flat::{FLAT, FlatPointers};
use walk::{Place, Walk};

/// More parameters than any function has.
const MAX_PARAMS: usize = 32;

/// What has been captured of one call.
pub(crate) struct Capture<'a> {
    function: &'static Function,
    flat: Option<&'static FlatPointers>,
    params: &'a [u8],
    /// The length of the call's bytes so far.
    len: usize,
    /// A bit for each input that is read after the call, when that saves a system call.
    postponed: u32,
    /// For each parameter that holds a capacity and then a count, the capacity.
    capacities: Option<[u32; MAX_PARAMS]>,
    /// Whether it has a `pArguments` that has not been recorded.
    awaits_arguments: bool,
}

impl<'a> Capture<'a> {
    #[inline(always)]
    pub fn new(function: FunctionId, params: &'a [u8]) -> Self {
        let awaits_arguments = function == arguments::FUNCTION;
        let (flat, function) = (FLAT[function.index()].as_ref(), &SCHEMA.functions[function.index()]);
        Self { function, flat, params, len: params.len(), postponed: 0, capacities: None, awaits_arguments }
    }

    /// Call it before the driver runs.
    #[inline(always)]
    pub fn inputs(&mut self, thread: &mut Thread) {
        if self.awaits_arguments {
            self.arguments(thread, None);
        }
        let Some(flat) = self.flat else { return self.walk_inputs(thread) };
        for pointer in flat.iter().filter(|pointer| pointer.access != Access::Out) {
            // SAFETY: `flat` is this function's.
            let (address @ 1.., len) = (unsafe { pointer.locate(self.params.as_ptr()) }) else { continue };
            let is_input = pointer.access == Access::In;
            let len = len.filter(|&len| thread.readable.is_on_stack(address, len));
            // SAFETY: just checked.
            if len.is_some_and(|len| unsafe { pointer.record(self, thread, (address, len), is_input) }) {
                continue;
            }
            if is_input && thread.readable.is_cheaper_later(address) {
                self.postponed |= 1 << pointer.index;
            } else {
                self.param(thread, pointer.index, Trust::None, is_input);
            }
        }
    }

    /// Call it when the driver has returned `value`.
    #[inline(always)]
    pub fn outputs(&mut self, thread: &mut Thread, value: u64) {
        if self.awaits_arguments {
            self.arguments(thread, Some(value));
        }
        let Some(flat) = self.flat.filter(|_| value == 0) else { return self.walk_outputs(thread, value) };
        for pointer in flat.iter() {
            if pointer.access == Access::In && self.postponed & (1 << pointer.index) == 0 {
                continue;
            }
            // SAFETY: `flat` is this function's.
            let (address @ 1.., len) = (unsafe { pointer.locate(self.params.as_ptr()) }) else { continue };
            let len = len.filter(|&len| thread.readable.check(address, len, Trust::Accepted));
            // SAFETY: just checked.
            if !len.is_some_and(|len| unsafe { pointer.record(self, thread, (address, len), true) }) {
                self.param(thread, pointer.index, Trust::Accepted, true);
            }
        }
    }

    /// Records what the pointer at a position among the call's bytes points to.
    ///
    /// # Safety
    /// `len` bytes at `source` are readable.
    #[inline(always)]
    unsafe fn bytes(&mut self, thread: &mut Thread, pointer: usize, source: *const u8, len: usize) {
        // SAFETY: the caller's promise.
        unsafe { thread.stream.pointee(pointer as u32, source, len) };
        self.len += zetrace_recording::padded(len);
    }

    #[inline(never)]
    fn walk_inputs(&mut self, thread: &mut Thread) {
        for &index in self.function.params.followed {
            let field = &self.function.params.fields[usize::from(index)];
            let address = self.word(index);
            match (field.access, &field.ty) {
                _ if address == 0 => continue,
                (Access::Out, _) => continue,
                (Access::In, Type::Pointer(..)) if thread.readable.is_cheaper_later(address) => {
                    self.postponed |= 1 << index;
                    continue;
                }
                (Access::InOut, &Type::Pointer(&Type::Unsigned(bytes), Count::One)) => {
                    let capacity = thread.readable.integer(address, bytes.into(), Trust::None).unwrap_or(0);
                    self.capacities.get_or_insert_default()[usize::from(index)] =
                        capacity.try_into().unwrap_or(u32::MAX);
                }
                _ => {}
            }
            self.param(thread, index, Trust::None, field.access == Access::In);
        }
    }

    #[inline(never)]
    fn walk_outputs(&mut self, thread: &mut Thread, value: u64) {
        let trust = if self.function.succeeded(value) { Trust::Accepted } else { Trust::None };
        for &index in self.function.params.followed {
            let is_output = self.function.params.fields[usize::from(index)].access != Access::In;
            if is_output && self.function.has_outputs(value) || self.postponed & (1 << index) != 0 {
                self.param(thread, index, trust, true);
            }
        }
    }

    /// `filled` says whether the fields that the driver writes have their values.
    #[inline(never)]
    fn param(&mut self, thread: &mut Thread, index: u8, trust: Trust, filled: bool) {
        let layout = &self.function.params;
        let place = Place { memory: self.params.as_ptr(), position: 0 };
        // SAFETY: `params` has this layout.
        unsafe { Walk { call: self, thread, filled }.field(layout, index, place, trust, 0) };
    }

    /// A parameter that is an integer or a pointer.
    #[inline]
    fn word(&self, index: u8) -> usize {
        let field = &self.function.params.fields[usize::from(index)];
        // SAFETY: the field is inside `params`.
        unsafe {
            read_integer(self.params.as_ptr().add(field.offset as usize), SCHEMA.size_of(&field.ty)) as usize
        }
    }

    /// The count that a parameter points to, and no more than the caller had room for.
    fn count_behind(&self, thread: &mut Thread, index: u8, trust: Trust) -> usize {
        let field = &self.function.params.fields[usize::from(index)];
        let Type::Pointer(integer, _) = field.ty else { return 0 };
        let count = thread.readable.integer(self.word(index), SCHEMA.size_of(integer), trust).unwrap_or(0);
        match field.access {
            Access::InOut => {
                count.min(self.capacities.as_ref().map_or(0, |all| all[usize::from(index)]).into()) as usize
            }
            _ => count as usize,
        }
    }
}
