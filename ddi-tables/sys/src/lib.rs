//! The types, constants and function signatures of the Level Zero ABI, under their C names.
//!
//! It covers the `ze`, `zet`, `zes` and `zer` APIs and the extensions of Intel's driver, and links to nothing.
//! A C enum is a `u32` with constants, because a driver may return any value. Every struct's `Default` is all
//! zeros, `stype` included. [`pfn`] has the type of a pointer to each function.

#![no_std]
#![allow(missing_docs, non_camel_case_types, non_snake_case, non_upper_case_globals)]

pub use core::ffi::{CStr, c_char, c_void};

macro_rules! handle {
    ($name:ident, $object:ident) => {
        #[repr(C)]
        pub struct $object([u8; 0]);
        pub type $name = *mut $object;
    };
}

macro_rules! zeroed_default {
    ($name:ident) => {
        impl Default for $name {
            fn default() -> Self {
                // SAFETY: it holds only numbers, raw pointers and optional function pointers.
                unsafe { core::mem::zeroed() }
            }
        }
    };
}

mod generated;

pub use generated::*;

/// A `ze_api_version_t`, or the version of an extension.
pub const fn ZE_MAKE_VERSION(major: u32, minor: u32) -> u32 {
    major << 16 | minor & 0xffff
}
