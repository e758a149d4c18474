//! Tells whether the program's memory can be read, without a fault and mostly without a system call.
//!
//! The live part of the thread's stack always can. For any other page the kernel is asked. Its answer holds until
//! the thread leaves the layer. It is remembered for longer, but a page can be unmapped later, so that alone counts
//! only for a pointer that the driver has just accepted.

use zetrace_recording::write::KeptErrno;

use crate::stack::Stack;

/// No page is smaller, so one readable byte vouches for this much around it.
pub(crate) const PAGE_BYTES: usize = 4096;
const REMEMBERED_PAGES: usize = 256;
const FRESH_PAGES: usize = 8;

/// What is known about a pointer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Trust {
    /// Nothing: the driver may refuse or ignore it.
    None,
    /// It is a parameter of a call that has just succeeded.
    Accepted,
}

/// One thread's knowledge of readable memory.
pub(crate) struct Readable {
    stack: Stack,
    pages: [usize; REMEMBERED_PAGES],
    /// The last few of them, each with the visit in which the kernel vouched for it.
    fresh: [(usize, u64); FRESH_PAGES],
    visit: u64,
}

impl Readable {
    /// For the calling thread.
    pub fn new() -> Self {
        Self { stack: Stack::of_this_thread(), pages: [usize::MAX; _], fresh: [(usize::MAX, 0); _], visit: 0 }
    }

    /// Call it when the program or the driver may have run since the last check.
    #[inline(always)]
    pub fn begin_visit(&mut self) {
        self.visit += 1;
    }

    /// Whether `len` bytes at `address` can be read now.
    #[inline(always)]
    pub fn check(&mut self, address: usize, len: usize, trust: Trust) -> bool {
        self.is_on_stack(address, len)
            || trust == Trust::Accepted && self.is_on_remembered_page(address, len)
            || self.check_pages(address, len, trust)
    }

    /// Whether checking this pointer costs a system call now and none once it is [`Trust::Accepted`].
    #[inline(always)]
    pub fn is_cheaper_later(&self, address: usize) -> bool {
        !self.is_on_stack(address, 1) && self.remembers(address / PAGE_BYTES)
    }

    /// The unsigned integer of `len` bytes at `address`.
    #[inline]
    pub fn integer(&mut self, address: usize, len: usize, trust: Trust) -> Option<u64> {
        // SAFETY: just checked.
        self.check(address, len, trust).then(|| unsafe { read_integer(address as *const u8, len) })
    }

    /// The value at `address`, of a type for which any bits are valid.
    pub fn value<T: Copy>(&mut self, address: usize) -> Option<T> {
        // SAFETY: just checked.
        (address != 0 && self.check(address, size_of::<T>(), Trust::None))
            .then(|| unsafe { (address as *const T).read_unaligned() })
    }

    /// Whether the range is in the live part of the thread's stack.
    #[inline(always)]
    pub fn is_on_stack(&self, address: usize, len: usize) -> bool {
        let marker = 0_u8;
        let here = &raw const marker as usize;
        // On a coroutine's or a signal handler's own stack, `here` is outside the thread's.
        let stack = &self.stack.known;
        stack.start <= here && here <= address && address < stack.end && len <= stack.end - address
    }

    #[inline(always)]
    fn remembers(&self, page: usize) -> bool {
        self.pages[page % REMEMBERED_PAGES] == page
    }

    #[inline(always)]
    fn is_on_remembered_page(&self, address: usize, len: usize) -> bool {
        len <= PAGE_BYTES - address % PAGE_BYTES && self.remembers(address / PAGE_BYTES)
    }

    fn check_pages(&mut self, address: usize, len: usize, trust: Trust) -> bool {
        let Some(rest) = len.checked_sub(1) else { return true };
        let Some(last) = address.checked_add(rest) else { return false };
        (address / PAGE_BYTES..last / PAGE_BYTES + 1).all(|page| {
            if trust == Trust::Accepted && self.remembers(page)
                || self.fresh[page % FRESH_PAGES] == (page, self.visit)
            {
                return true;
            }
            self.stack.explore(address);
            let readable = self.is_on_stack(address, len) || ask_kernel(address.max(page * PAGE_BYTES));
            let known = if readable { page } else { usize::MAX };
            self.pages[page % REMEMBERED_PAGES] = known;
            self.fresh[page % FRESH_PAGES] = (known, self.visit);
            readable
        })
    }
}

/// # Safety
/// `len` bytes at `at` are readable, and `len` is 1, 2, 4 or 8.
#[inline(always)]
pub(crate) unsafe fn read_integer(at: *const u8, len: usize) -> u64 {
    // SAFETY: the caller's promise.
    unsafe {
        match len {
            8 => at.cast::<u64>().read_unaligned(),
            4 => at.cast::<u32>().read_unaligned().into(),
            2 => at.cast::<u16>().read_unaligned().into(),
            _ => at.read().into(),
        }
    }
}

/// Has the kernel read the word around `address`, by a futex operation that moves no waiter. Unlike
/// `process_vm_readv`, no sandbox forbids it.
#[cold]
fn ask_kernel(address: usize) -> bool {
    let word = address - address % size_of::<u32>();
    let other = 0_u32;
    let operation = libc::FUTEX_CMP_REQUEUE | libc::FUTEX_PRIVATE_FLAG;
    let _errno = KeptErrno::keep();
    // SAFETY: the kernel checks the address and writes nothing.
    let result = unsafe {
        libc::syscall(libc::SYS_futex, word, operation, 0_usize, 0_usize, &raw const other, 0_usize)
    };
    result == 0 || std::io::Error::last_os_error().raw_os_error() == Some(libc::EAGAIN)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_is_readable_only_if_all_its_pages_are() {
        let (protection, flags) = (libc::PROT_READ, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: maps fresh pages and changes only those.
        let start = unsafe {
            let pages = libc::mmap(std::ptr::null_mut(), 2 * PAGE_BYTES, protection, flags, -1, 0);
            libc::mprotect(pages.add(PAGE_BYTES), PAGE_BYTES, libc::PROT_NONE);
            pages as usize
        };
        let mut readable = Readable::new();
        assert!(readable.check(start + 1, PAGE_BYTES - 1, Trust::None));
        assert!(!readable.check(start + 1, PAGE_BYTES, Trust::Accepted));
        assert!(!readable.check(0x10, 1, Trust::Accepted));
        assert!(!readable.check(usize::MAX - 1, 8, Trust::Accepted));

        // SAFETY: as above.
        unsafe { libc::mprotect(start as *mut _, PAGE_BYTES, libc::PROT_NONE) };
        readable.begin_visit();
        assert!(!readable.check(start, 1, Trust::None), "an old answer is no proof");
    }
}
