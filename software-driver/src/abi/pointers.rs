//! The caller's pointers as types with safe methods.
//!
//! Each has the layout of a pointer and comes only from a call's arguments. The methods rely on what the
//! specification demands of the caller: a pointer is null, or valid for its type and its count.

use std::ffi::{CStr, c_char, c_void};
use std::iter;

use level_zero_sys::{ZE_RESULT_ERROR_INVALID_NULL_POINTER, ze_base_desc_t};
use serde_json::Value;

use crate::abi::shims::Argument;
use crate::refusal::{Outcome, ensure};

/// Memory that the caller filled.
#[repr(transparent)]
pub struct In<T>(*const T);

/// Memory for the driver to fill.
#[repr(transparent)]
pub struct Out<T>(*mut T);

/// Memory that a command will use, of the driver's allocations or of the program's own.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Address(usize);

/// A function of the program's that takes its own data.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Callback(Option<unsafe extern "C" fn(*mut c_void)>);

/// A `pNext` pointer, and each struct that it leads to.
pub type Link = In<ze_base_desc_t>;

fn present(is_null: bool) -> Outcome {
    ensure(!is_null, ZE_RESULT_ERROR_INVALID_NULL_POINTER)
}

impl<T: Copy> In<T> {
    pub fn optional(&self) -> Option<T> {
        self.get().ok()
    }

    pub fn get(&self) -> Outcome<T> {
        self.at(0)
    }

    pub fn at(&self, index: usize) -> Outcome<T> {
        present(self.0.is_null())?;
        // SAFETY: the caller vouches for the elements that its count covers.
        Ok(unsafe { self.0.add(index).read_unaligned() })
    }

    pub fn list(&self, count: usize) -> Outcome<Vec<T>> {
        (0..count).map(|index| self.at(index)).collect()
    }

    /// Follows a pointer that the value holds.
    pub fn follow<U>(&self, field: impl FnOnce(T) -> *const U) -> Outcome<In<U>> {
        Ok(In(field(self.get()?)))
    }

    /// The same memory as the type that its `stype` or its kernel parameter names.
    pub fn cast<U>(&self) -> In<U> {
        In(self.0.cast())
    }

    /// This struct, which starts with `stype` and `pNext`, and those chained to it, each with its `stype`.
    pub fn chain(&self) -> impl Iterator<Item = (u32, Link)> {
        let mut next: Link = self.cast();
        iter::from_fn(move || {
            let head = next.optional()?;
            Some((head.stype, std::mem::replace(&mut next, In(head.pNext.cast()))))
        })
    }

    /// The struct of the chain that has this `stype`.
    pub fn chained<U: Copy>(&self, stype: u32) -> Option<U> {
        self.chain().find(|link| link.0 == stype)?.1.cast().optional()
    }
}

impl In<c_char> {
    pub fn text(&self) -> Outcome<Vec<u8>> {
        present(self.0.is_null())?;
        // SAFETY: the caller vouches for a C string.
        Ok(unsafe { CStr::from_ptr(self.0) }.to_bytes().to_vec())
    }
}

impl<T: Copy> Out<T> {
    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    /// What the caller left there.
    pub fn input(&self) -> In<T> {
        In(self.0)
    }

    pub fn set(&self, value: T) -> Outcome {
        self.fill(&[value])
    }

    pub fn set_if_wanted(&self, value: T) -> Outcome {
        if self.is_null() { Ok(()) } else { self.set(value) }
    }

    /// Makes the value only if there is a place for it, so that a refused call leaves no object behind.
    pub fn set_with(&self, make: impl FnOnce() -> Outcome<T>) -> Outcome {
        present(self.is_null())?;
        self.set(make()?)
    }

    pub fn fill(&self, values: &[T]) -> Outcome {
        present(self.is_null())?;
        // SAFETY: the caller vouches for the elements that its count covers, and `values` is the driver's.
        unsafe { self.0.cast::<u8>().copy_from_nonoverlapping(values.as_ptr().cast(), size_of_val(values)) };
        Ok(())
    }

    /// Changes some fields of a struct and keeps the others, `stype` and `pNext` among them.
    pub fn update(&self, change: impl FnOnce(&mut T)) -> Outcome {
        let mut value = self.input().get()?;
        change(&mut value);
        self.set(value)
    }

    /// Follows a pointer that the value holds.
    pub fn follow<U>(&self, field: impl FnOnce(T) -> *mut U) -> Outcome<Out<U>> {
        Ok(Out(field(self.input().get()?)))
    }

    /// The memory right after the value.
    pub fn after<U>(&self) -> Out<U> {
        Out(self.0.wrapping_add(1).cast())
    }

    /// Changes the struct of the chain that has this `stype`, if there is one.
    pub fn update_chained<U: Copy>(&self, stype: u32, change: impl FnOnce(&mut U)) -> Outcome {
        let link = self.input().chain().find(|link| link.0 == stype);
        link.map_or(Ok(()), |(_, link)| Out(link.0.cast_mut().cast()).update(change))
    }

    /// The query in two steps: with no capacity it reports `total`, otherwise it describes what fits.
    pub fn describe_each(&self, count: &Out<u32>, total: usize, describe: impl Fn(usize, &mut T)) -> Outcome {
        let capacity = count.input().get()? as usize;
        if capacity == 0 || self.is_null() {
            return count.set(total as u32);
        }
        for index in 0..capacity.min(total) {
            Out(self.0.wrapping_add(index)).update(|value| describe(index, value))?;
        }
        count.set(capacity.min(total) as u32)
    }

    pub fn enumerate(&self, count: &Out<u32>, values: &[T]) -> Outcome {
        self.describe_each(count, values.len(), |index, value| *value = values[index])
    }
}

impl Out<u8> {
    /// The query in two steps for bytes.
    pub fn bytes<N: Copy + TryFrom<usize> + TryInto<usize>>(&self, size: &Out<N>, bytes: &[u8]) -> Outcome {
        let capacity = if self.is_null() { 0 } else { size.input().get()?.try_into().unwrap_or(0) };
        let len = if capacity == 0 { bytes.len() } else { capacity.min(bytes.len()) };
        if capacity > 0 {
            self.fill(&bytes[..len])?;
        }
        N::try_from(len).map_or(Ok(()), |len| size.set(len))
    }

    /// The query in two steps for a C string. The size counts the NUL.
    pub fn text<N: Copy + TryFrom<usize> + TryInto<usize>>(&self, size: &Out<N>, text: &[u8]) -> Outcome {
        self.bytes(size, &[text, &[0]].concat())
    }
}

impl Address {
    pub fn value(self) -> usize {
        self.0
    }
}

impl Callback {
    /// Binds the function to its data.
    pub fn bind(self, data: Address) -> Outcome<impl Fn() + Send + Sync + 'static> {
        let function = self.0.ok_or(ZE_RESULT_ERROR_INVALID_NULL_POINTER)?;
        // SAFETY: the program handed the two over to be called together, on any thread.
        Ok(move || unsafe { function(data.0 as *mut c_void) })
    }
}

impl<T> Clone for In<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for In<T> {}

impl<T> Clone for Out<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Out<T> {}

impl<T> Argument for In<T> {
    fn logged(self) -> Value {
        self.0.addr().into()
    }
}

impl<T> Argument for Out<T> {
    fn logged(self) -> Value {
        self.0.addr().into()
    }
}

impl Argument for Address {
    fn logged(self) -> Value {
        self.0.into()
    }
}

impl Argument for Callback {
    fn logged(self) -> Value {
        self.0.map_or(0, |function| function as usize).into()
    }
}
