//! A call on its way to the driver, whose parameters the layer may read and replace.

use ddi_tables::{Count, Field, Function, FunctionId, SCHEMA, Type};

use crate::readable::{Readable, Trust, read_integer};

/// More than the parameters of any function take.
const MAX_PARAMS_BYTES: usize = 160;
/// A longer array of handles is taken for a wrong count, and left to the driver.
const MAX_HANDLES: usize = 1 << 20;

/// A copy of a call's parameters.
#[derive(Clone)]
pub(crate) struct Passing {
    pub id: FunctionId,
    bytes: [u8; MAX_PARAMS_BYTES],
}

impl Passing {
    #[inline]
    pub fn new(id: FunctionId, params: &[u8]) -> Self {
        let mut bytes = [0; MAX_PARAMS_BYTES];
        bytes[..params.len()].copy_from_slice(params);
        Self { id, bytes }
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    #[inline]
    pub fn function(&self) -> &'static Function {
        &SCHEMA.functions[self.id.index()]
    }

    /// The parameter at a position.
    #[inline]
    pub fn param(&self, index: usize) -> &'static Field {
        &self.function().params.fields[index]
    }

    /// The parameter of a name.
    pub fn named(&self, name: &str) -> &'static Field {
        self.function().params.field(name).expect("the function has this parameter")
    }

    /// The handle in the first parameter, which is the object that the call is about.
    #[inline(always)]
    pub fn subject(&self) -> usize {
        self.bytes.first_chunk().map_or(0, |bytes| usize::from_ne_bytes(*bytes))
    }

    /// An integer, a handle or a pointer.
    #[inline(always)]
    pub fn get(&self, param: &Field) -> usize {
        let bytes = &self.bytes[param.offset as usize..][..SCHEMA.size_of(&param.ty)];
        // SAFETY: `bytes` is a slice, and such parameters have the size of an integer.
        unsafe { read_integer(bytes.as_ptr(), bytes.len()) as usize }
    }

    /// [`Self::get`] by name.
    pub fn word(&self, name: &str) -> usize {
        self.get(self.named(name))
    }

    #[inline]
    pub fn set(&mut self, param: &Field, value: usize) {
        let size = SCHEMA.size_of(&param.ty);
        self.bytes[param.offset as usize..][..size].copy_from_slice(&value.to_le_bytes()[..size]);
    }

    /// What the pointer parameter of this name points to, if that is readable. Any bits must be a valid `T`.
    pub fn pointee<T: Copy>(&self, name: &str, readable: &mut Readable) -> Option<T> {
        readable.value(self.word(name))
    }

    /// The elements of a parameter that is an array of handles; none if it is not readable.
    #[inline]
    pub fn handles(&self, param: &Field, readable: &mut Readable) -> impl Iterator<Item = usize> + use<> {
        let start = self.get(param);
        let count = self.count_of(param).map_or(0, |count| self.get(count));
        let is_readable =
            count <= MAX_HANDLES && readable.check(start, count * size_of::<usize>(), Trust::None);
        // SAFETY: just checked; the program keeps the array until its call returns.
        (0..if is_readable { count } else { 0 })
            .map(move |index| unsafe { (start as *const usize).add(index).read_unaligned() })
    }

    /// Makes an array parameter `handles`, which must stay where they are until the call returns.
    pub fn set_handles(&mut self, param: &Field, handles: &[usize]) {
        self.set(param, handles.as_ptr() as usize);
        if let Some(count) = self.count_of(param) {
            self.set(count, handles.len());
        }
    }

    #[inline]
    fn count_of(&self, param: &Field) -> Option<&'static Field> {
        let Type::Pointer(_, Count::Field(index)) = param.ty else { return None };
        Some(self.param(index.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_parameters_of_every_function_fit() {
        let largest = SCHEMA.functions.iter().map(|function| function.params.size as usize).max();
        assert!(largest.is_some_and(|size| size <= MAX_PARAMS_BYTES), "{largest:?}");
    }
}
