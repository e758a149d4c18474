//! Copies the values of a launch that passes pointers to them and no sizes.

use zetrace_recording::Passed;

use super::Handle;
use crate::readable::{Trust, read_integer};
use crate::thread::Thread;

const POINTER_BYTES: usize = size_of::<usize>();

/// Puts what the pointers in `array` lead to in the thread's `scratch`, and says whether it did.
///
/// With `may_postpone` it gives up rather than make a system call that the driver's verdict would save.
#[inline]
pub(crate) fn pack_arguments(
    thread: &mut Thread,
    kernel: Handle,
    array: usize,
    trust: Trust,
    may_postpone: bool,
) -> bool {
    let Thread { kernels, readable, scratch, .. } = thread;
    if array == 0 || may_postpone && (kernels.postpones || readable.is_cheaper_later(array)) {
        return false;
    }
    let mut postpones = false;
    let packed = kernels.with(kernel, |kernel| {
        if kernel.sizes.is_empty() || !readable.check(array, kernel.sizes.len() * POINTER_BYTES, trust) {
            return false;
        }
        scratch.clear();
        for (index, size) in kernel.sizes.iter().map(|&size| usize::from(size)).enumerate() {
            // SAFETY: the array has been checked.
            let address =
                unsafe { read_integer((array + index * POINTER_BYTES) as _, POINTER_BYTES) } as usize;
            let passed = match address {
                _ if size == 0 => Passed::Unread,
                0 => Passed::Null,
                _ if may_postpone && readable.is_cheaper_later(address) => {
                    postpones = true;
                    return false;
                }
                _ if readable.check(address, size, trust) => {
                    // SAFETY: just checked; the program keeps the value until its call returns.
                    Passed::Bytes(unsafe { std::slice::from_raw_parts(address as *const u8, size) })
                }
                _ => Passed::Unread,
            };
            passed.pack(scratch);
        }
        true
    });
    kernels.postpones |= postpones;
    packed == Some(true)
}
