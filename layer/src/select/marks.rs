//! What a program asks for from its own code. `include/zetrace.h` has the numbers too.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int};

use zetrace_recording::Fact;
use zetrace_recording::write::now;

use crate::{session, thread};

const PUSH: c_int = 0;
const POP: c_int = 1;
const PAUSE: c_int = 2;
const RESUME: c_int = 3;
const MAX_NAME_BYTES: usize = 1024;

thread_local! {
    /// How many ranges are open, and a bit for each of the outer ones that began in a pause and is not recorded.
    static OPEN: Cell<(u32, u128)> = const { Cell::new((0, 0)) };
}

/// The preload's `zetrace_mark` leads here.
///
/// # Safety
/// `name` is null or a C string.
#[unsafe(no_mangle)]
unsafe extern "C" fn zetrace_layer_mark(action: c_int, name: *const c_char) {
    if !session::has_started() {
        return;
    }
    // SAFETY: the caller's promise.
    let name = || if name.is_null() { c"" } else { unsafe { CStr::from_ptr(name) } }.to_bytes();
    _ = std::panic::catch_unwind(|| match action {
        PUSH => push(name()),
        POP => pop(),
        PAUSE | RESUME => super::set_paused(action == PAUSE, None),
        _ => {}
    });
}

fn push(name: &[u8]) {
    let (depth, skipped) = OPEN.get();
    let bit = if super::is_paused() { bit_of(depth) } else { 0 };
    OPEN.set((depth.saturating_add(1), skipped | bit));
    if bit == 0 {
        record(&Fact::RangeBegun(String::from_utf8_lossy(&name[..name.len().min(MAX_NAME_BYTES)]).into()));
    }
}

fn pop() {
    let (depth, skipped) = OPEN.get();
    let Some(depth) = depth.checked_sub(1) else { return };
    OPEN.set((depth, skipped & !bit_of(depth)));
    if skipped & bit_of(depth) == 0 {
        record(&Fact::RangeEnded);
    }
}

fn bit_of(depth: u32) -> u128 {
    1_u128.checked_shl(depth).unwrap_or(0)
}

fn record(fact: &Fact) {
    thread::current().with(|thread| {
        thread.stream.fact(fact);
        thread.stream.mark(now());
    });
}
