//! Shims: the function pointers that the layer hands out in place of the driver's.
//!
//! A C function pointer carries no state, so each function has a few shims, one for each distinct pointer that it
//! may have to forward to: the loader's, and those that drivers hand out by name. A route, once taken, stays.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering};

use ddi_tables::{FUNCTION_COUNT, FunctionId, SCHEMA};
use zetrace_recording::Note;

use crate::generated::SHIMS;

const ROUTES: usize = 4;

static NEXT: [[AtomicPtr<c_void>; FUNCTION_COUNT]; ROUTES] =
    [const { [const { AtomicPtr::new(null_mut()) }; FUNCTION_COUNT] }; ROUTES];

/// One function's shims, by route.
pub(crate) struct Shims(pub [*const c_void; ROUTES]);

// SAFETY: they are addresses of functions.
unsafe impl Sync for Shims {}

/// What each function's slot in the loader's tables held last.
static IN_TABLE: [AtomicPtr<c_void>; FUNCTION_COUNT] = [const { AtomicPtr::new(null_mut()) }; FUNCTION_COUNT];

/// [`wrap`] for a slot of the loader's tables, through which the layer also makes its own calls.
pub(crate) fn wrap_slot(function: FunctionId, next: *const c_void) -> *const c_void {
    IN_TABLE[function.index()].store(next.cast_mut(), Ordering::Release);
    wrap(function, next)
}

/// The function below the layer in the loader's tables, or null.
#[inline]
pub(crate) fn in_table(function: FunctionId) -> *const c_void {
    IN_TABLE[function.index()].load(Ordering::Acquire)
}

/// The shim that records a call of `function` and forwards it to `next`. A shim of ours stays as it is.
pub(crate) fn wrap(function: FunctionId, next: *const c_void) -> *const c_void {
    let shims = &SHIMS[function.index()].0;
    if next.is_null() || shims.contains(&next) {
        return next;
    }
    for (route, &shim) in NEXT.iter().zip(shims) {
        let taken = route[function.index()].compare_exchange(
            null_mut(),
            next.cast_mut(),
            Ordering::AcqRel,
            Ordering::Acquire,
        );
        if taken.is_ok() || taken == Err(next.cast_mut()) {
            return shim;
        }
    }
    crate::session::note(Note::Untraced {
        function: SCHEMA.functions[function.index()].name.into(),
        reason: format!(
            "the process has more than {ROUTES} implementations of it, and the later ones are not traced"
        ),
    });
    next
}

/// What a shim of ours forwards to. Any other pointer stays as it is.
pub(crate) fn unwrap(function: FunctionId, pointer: *const c_void) -> *const c_void {
    SHIMS[function.index()]
        .0
        .iter()
        .position(|&shim| shim == pointer)
        .map_or(pointer, |route| next(function, route))
}

#[inline(always)]
pub(crate) fn next(function: FunctionId, route: usize) -> *const c_void {
    NEXT[route][function.index()].load(Ordering::Acquire)
}

/// A return value as a recording stores it.
pub(crate) trait Word {
    fn into_word(self) -> u64;
    fn from_word(word: u64) -> Self;
}

impl Word for u32 {
    fn into_word(self) -> u64 {
        self.into()
    }

    fn from_word(word: u64) -> Self {
        word as Self
    }
}

impl<T> Word for *mut T {
    fn into_word(self) -> u64 {
        self as u64
    }

    fn from_word(word: u64) -> Self {
        word as Self
    }
}

/// Declares a module, named after the function, with its `Args` and its `SHIMS`.
///
/// The shims are `C-unwind`, so that an exception or a cancellation passes through as it does untraced.
macro_rules! shim {
    ($name:ident($($param:ident: $ty:ty),* $(,)?) -> $returns:ty) => {
        #[allow(non_snake_case, clippy::too_many_arguments)]
        pub(crate) mod $name {
            use std::ffi::c_void;

            use ddi_tables::{SCHEMA, ids::$name as ID};
            use $crate::call::{Forward, Params, Path};
            use $crate::shim::{Shims, Word};

            use super::*;

            #[repr(C, packed(4))]
            #[derive(Clone, Copy)]
            pub(crate) struct Args {
                $(pub $param: $ty),*
            }

            const SIZE: usize = SCHEMA.functions[ID.index()].params.size as usize;
            const PATH: Path = Path::of(ID);
            const _: () = assert!(SIZE == zetrace_recording::padded(size_of::<Args>()));

            pub(crate) const SHIMS: Shims =
                Shims([entry::<0> as _, entry::<1> as _, entry::<2> as _, entry::<3> as _]);

            unsafe extern "C-unwind" fn entry<const ROUTE: usize>($($param: $ty),*) -> $returns {
                let mut params = Params([0; SIZE]);
                let _args = params.0.as_mut_ptr().cast::<Args>();
                // SAFETY: `params` has the room. Field by field, the padding stays zero.
                $(unsafe { (&raw mut (*_args).$param).write_unaligned($param) };)*
                let gate = $crate::select::Gate::of(ID);
                let forward = Forward { next: $crate::shim::next(ID, ROUTE), invoke };
                if !gate.is_open() {
                    std::hint::cold_path();
                    if gate.lets_past(PATH, &params.0) {
                        // SAFETY: as below.
                        return Word::from_word(unsafe { invoke(forward.next, params.0.as_ptr()) });
                    }
                    // SAFETY: the parameters are this function's, and so is `forward`.
                    let diverted = unsafe { $crate::select::divert(ID, gate, PATH, &params.0, forward) };
                    if let Some(value) = diverted {
                        return Word::from_word(value);
                    }
                }
                const { $crate::callers::Watch::of(ID) }.before(&params.0);
                // SAFETY: the parameters are this function's, and so is `forward`.
                Word::from_word(unsafe {
                    match PATH {
                        Path::Plain => $crate::call::trace_plain::<SIZE, false>(ID, &params, forward),
                        Path::EventQuery => $crate::call::trace_plain::<SIZE, true>(ID, &params, forward),
                        Path::Pointers => $crate::call::trace(ID, &params, forward),
                        Path::Device => $crate::call::trace_with_device(ID, &params, forward),
                        Path::Kernels if $crate::thread::is_in_layer() => {
                            $crate::call::trace_interrupting(ID, params, forward)
                        }
                        Path::Kernels => $crate::kernels::trace(ID, &params.0, forward),
                    }
                })
            }

            unsafe fn invoke(next: *const c_void, params: *const u8) -> u64 {
                // SAFETY: `next` was given for this function, and `params` holds its `Args`.
                unsafe {
                    let next: unsafe extern "C-unwind" fn($($ty),*) -> $returns = std::mem::transmute(next);
                    let Args { $($param),* } = params.cast::<Args>().read_unaligned();
                    next($($param),*).into_word()
                }
            }
        }
    };
}

pub(crate) use shim;
