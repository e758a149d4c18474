//! The table getters that a loader calls on the layer.
//!
//! A table has no size field. A slot is touched only if the version asked for covers it and the loader
//! exports its function; a null slot stays null; a table that we do not know is passed on as it is.

use std::cell::Cell;
use std::ffi::{CStr, c_void};

use ddi_tables::{FunctionId, TABLES, Table};

use super::contain;
use super::loader::Loader;
use crate::shim;

pub const GETTER_SUFFIX: &str = "ProcAddrTable";
const SUCCESS: u32 = 0;

type Getter = unsafe extern "C" fn(version: u32, slots: *mut *const c_void) -> u32;

thread_local! {
    /// A getter's arguments do not say which loader calls, but each call follows that loader's lookup.
    static CALLER: Cell<Option<&'static Loader>> = const { Cell::new(None) };
}

macro_rules! getters {
    ($($row:literal)*) => { [$(getters!(@$row: 0 1 2 3 4 5 6 7 8 9)),*] };
    (@$row:literal: $($column:literal)*) => { [$(get::<{ $row * 10 + $column }>),*] };
}

/// One for each of [`TABLES`], and some to spare.
const GETTERS: &[Getter] = <[[Getter; 10]]>::as_flattened(&getters!(0 1 2 3 4 5 6 7 8 9));
const _: () = assert!(TABLES.len() <= GETTERS.len(), "add a row of getters");

/// Our answer to a loader that looks up `name`, if that is a table getter. A getter that is missing would
/// make `zeInit` fail, so there is one for every name.
pub fn getter(loader: &'static Loader, name: &CStr) -> Option<*const c_void> {
    if !name.to_bytes().ends_with(GETTER_SUFFIX.as_bytes()) {
        return None;
    }
    CALLER.set(Some(loader));
    let getter = match TABLES.iter().position(|table| table.getter == name) {
        Some(index) => GETTERS[index],
        None => validation_getter(loader, name),
    };
    Some(getter as *const c_void)
}

fn validation_getter(loader: &Loader, name: &CStr) -> Getter {
    extern "C" fn pass(_: u32, _: *mut *const c_void) -> u32 {
        SUCCESS
    }
    // SAFETY: every table getter has this signature, and null becomes `None`.
    unsafe { std::mem::transmute::<*const c_void, Option<Getter>>(loader.slot.validation_symbol(name)) }
        .unwrap_or(pass)
}

unsafe extern "C" fn get<const INDEX: usize>(version: u32, slots: *mut *const c_void) -> u32 {
    // SAFETY: the loader passes the table that this getter was looked up for.
    unsafe { fill(INDEX, version, slots) }
}

/// # Safety
///
/// `slots` must be null or the calling loader's table number `index`, as long as `version` makes it.
#[inline(never)]
unsafe fn fill(index: usize, version: u32, slots: *mut *const c_void) -> u32 {
    let fill = || {
        let (loader, table): (_, &Table) = (CALLER.get().filter(|_| !slots.is_null())?, TABLES.get(index)?);
        let replace = |with: fn(FunctionId, *const c_void) -> *const c_void| {
            for (position, slot) in table.slots.iter().enumerate() {
                if loader.traces(slot, version) {
                    // SAFETY: so the slot lies within the table.
                    let pointer = unsafe { &mut *slots.add(position) };
                    if !pointer.is_null() {
                        *pointer = with(slot.function, *pointer);
                    }
                }
            }
        };
        // A table that is fetched again may still hold our shims. Validation must not take them for the
        // driver: it lies below us, so that its verdicts are in the trace.
        replace(shim::unwrap);
        // SAFETY: these are the loader's own arguments.
        let result = unsafe { validation_getter(loader, table.getter)(version, slots) };
        if result == SUCCESS {
            replace(shim::wrap_slot);
        }
        Some(result)
    };
    contain(fill).flatten().unwrap_or(SUCCESS)
}
