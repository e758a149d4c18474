//! Turns a safe handler into a C function whose parameters are the handler's.

use std::mem;

use ddi_tables::FunctionId;
use level_zero_sys::*;
use serde_json::{Value, json};

use crate::abi::pointers::In;
use crate::call::{Locked, dispatch};
use crate::log::hex;
use crate::model::command::Work;
use crate::model::event::Event;
use crate::model::list::List;
use crate::model::objects::Handle;
use crate::refusal::Outcome;

/// A type with the layout of a C parameter.
pub trait Argument: Copy {
    fn logged(self) -> Value;
}

macro_rules! arguments {
    ($($type:ty: $value:ident => $logged:expr;)*) => {$(
        impl Argument for $type {
            fn logged(self) -> Value {
                let $value = self;
                json!($logged)
            }
        }
    )*};
}

arguments! {
    u32: word => word;
    u64: word => word;
    usize: word => word;
    ze_group_count_t: count => [count.groupCountX, count.groupCountY, count.groupCountZ];
    ze_group_size_t: size => [size.groupSizeX, size.groupSizeY, size.groupSizeZ];
    IpcHandle: handle => hex(&handle.0.map(u64::to_le_bytes).concat());
}

/// Any of the `ze_ipc_*_handle_t`.
#[derive(Clone, Copy)]
#[repr(C, packed)]
pub struct IpcHandle(pub [u64; 8]);

impl<T> Argument for Handle<T> {
    fn logged(self) -> Value {
        self.raw().into()
    }
}

/// What a handler gives on success, and how C gets it.
pub trait Reply: Sized {
    type Raw;
    fn raw(outcome: Result<Self, ze_result_t>) -> Self::Raw;
}

impl Reply for () {
    type Raw = ze_result_t;

    fn raw(outcome: Result<(), ze_result_t>) -> ze_result_t {
        outcome.err().unwrap_or(ZE_RESULT_SUCCESS)
    }
}

impl Reply for u32 {
    type Raw = u32;

    fn raw(outcome: Result<u32, ze_result_t>) -> u32 {
        outcome.unwrap_or(u32::MAX)
    }
}

impl<T> Reply for Handle<T> {
    type Raw = Self;

    fn raw(outcome: Result<Self, ze_result_t>) -> Self {
        outcome.unwrap_or(Self::NULL)
    }
}

/// A function that the driver offers.
pub struct Entry {
    pub function: FunctionId,
    pub address: usize,
    /// The size of each parameter, to hold against the schema.
    #[cfg(test)]
    pub sizes: Vec<usize>,
}

/// The handler of a whole call.
pub trait Handler<Parameters> {
    fn entry<const ID: u16>(self) -> Entry;
}

/// The handler of a `zeCommandListAppend*` function that starts with the list and ends with the signal
/// event and the wait list. It gets the parameters between them and returns the work to append.
pub trait CommandHandler<Parameters> {
    fn command_entry<const ID: u16>(self) -> Entry;
}

/// The only value of a function item's type.
fn instance<F: Copy>() -> F {
    const { assert!(size_of::<F>() == 0, "a handler captures nothing") };
    // SAFETY: the type has no bytes, it is `Copy`, and the entry was made from a value of it.
    unsafe { mem::zeroed() }
}

macro_rules! handlers {
    ($($value:ident: $type:ident),*) => {
        impl<F, R: Reply, $($type: Argument),*> Handler<(R, $($type,)*)> for F
        where
            F: Fn(&mut Locked, $($type),*) -> Outcome<R> + Copy,
        {
            fn entry<const ID: u16>(self) -> Entry {
                extern "C" fn shim<const ID: u16, F, R: Reply, $($type: Argument),*>($($value: $type),*) -> R::Raw
                where
                    F: Fn(&mut Locked, $($type),*) -> Outcome<R> + Copy,
                {
                    let arguments = || json!([$($value.logged()),*]);
                    R::raw(dispatch(FunctionId(ID), arguments, |driver| instance::<F>()(driver, $($value),*)))
                }
                Entry {
                    function: FunctionId(ID),
                    address: shim::<ID, F, R, $($type),*> as *const () as usize,
                    #[cfg(test)]
                    sizes: vec![$(size_of::<$type>()),*],
                }
            }
        }

        impl<F, $($type: Argument),*> CommandHandler<($($type,)*)> for F
        where
            F: Fn(&mut Locked, $($type),*) -> Outcome<Work> + Copy,
        {
            fn command_entry<const ID: u16>(self) -> Entry {
                extern "C" fn shim<const ID: u16, F, $($type: Argument),*>(
                    list: Handle<List>,
                    $($value: $type,)*
                    signal: Handle<Event>,
                    wait_count: u32,
                    waits: In<Handle<Event>>,
                ) -> ze_result_t
                where
                    F: Fn(&mut Locked, $($type),*) -> Outcome<Work> + Copy,
                {
                    let arguments =
                        || json!([list.logged(), $($value.logged(),)* signal.logged(), wait_count, waits.logged()]);
                    <()>::raw(dispatch(FunctionId(ID), arguments, |driver| {
                        let work = instance::<F>()(driver, $($value),*)?;
                        driver.append(FunctionId(ID), list, work, signal, &waits.list(wait_count as usize)?)
                    }))
                }
                Entry {
                    function: FunctionId(ID),
                    address: shim::<ID, F, $($type),*> as *const () as usize,
                    #[cfg(test)]
                    sizes: vec![8, $(size_of::<$type>(),)* 8, 4, 8],
                }
            }
        }
    };
}

handlers!();
handlers!(a: A);
handlers!(a: A, b: B);
handlers!(a: A, b: B, c: C);
handlers!(a: A, b: B, c: C, d: D);
handlers!(a: A, b: B, c: C, d: D, e: E);
handlers!(a: A, b: B, c: C, d: D, e: E, g: G);
handlers!(a: A, b: B, c: C, d: D, e: E, g: G, h: H);
handlers!(a: A, b: B, c: C, d: D, e: E, g: G, h: H, i: I);
