//! A shared object as the dynamic linker mapped it: its exports, and the slots that hold its imports.
//!
//! It reads memory and not the file, which an upgrade may have replaced since. An [`Image`] is only used
//! while the object is starting or is on the call stack, so the object stays mapped.

use std::ffi::{CStr, OsStr, c_char, c_int, c_void};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{io, slice};

use libc::{Elf64_Phdr, Elf64_Rela, Elf64_Sym};

const DT_NULL: i64 = 0;
const DT_PLTRELSZ: i64 = 2;
const DT_HASH: i64 = 4;
const DT_STRTAB: i64 = 5;
const DT_SYMTAB: i64 = 6;
const DT_RELA: i64 = 7;
const DT_RELASZ: i64 = 8;
const DT_JMPREL: i64 = 23;
const DT_GNU_HASH: i64 = 0x6fff_fef5;
const R_X86_64_GLOB_DAT: u32 = 6;
const R_X86_64_JUMP_SLOT: u32 = 7;
const SHN_UNDEF: u16 = 0;
const PAGE: usize = 4096;

#[repr(C)]
struct DynamicEntry {
    tag: i64,
    value: usize,
}

pub struct Image {
    base: usize,
    path: &'static CStr,
    segments: &'static [Elf64_Phdr],
}

impl Image {
    pub fn containing(address: *const c_void) -> Option<Self> {
        type Search = (usize, Option<Image>);
        unsafe extern "C" fn visit(info: *mut libc::dl_phdr_info, _: usize, search: *mut c_void) -> c_int {
            // SAFETY: the dynamic linker passes a valid description, and `containing` passes its `Search`.
            let (image, (address, found)) = unsafe {
                let info = &*info;
                // Most objects are passed over here, before their headers and names are touched.
                if info.dlpi_addr as usize > (*search.cast::<Search>()).0 {
                    return 0;
                }
                let segments = slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into());
                let path = CStr::from_ptr(info.dlpi_name);
                (Image { base: info.dlpi_addr as usize, path, segments }, &mut *search.cast::<Search>())
            };
            let inside = image.spans(libc::PT_LOAD).any(|span| span.contains(address));
            *found = inside.then_some(image);
            inside.into()
        }
        let mut search: Search = (address.addr(), None);
        // SAFETY: `search` outlives the call.
        unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut search).cast()) };
        search.1
    }

    /// The name that it was opened by.
    pub fn name(&self) -> &CStr {
        self.path
    }

    pub fn path(&self) -> &Path {
        OsStr::from_bytes(self.path.to_bytes()).as_ref()
    }

    /// What was added to the addresses in its file.
    pub fn base(&self) -> usize {
        self.base
    }

    /// The addresses from its first segment to its last.
    pub fn extent(&self) -> Range<usize> {
        self.spans(libc::PT_LOAD).reduce(|first, last| first.start..last.end).unwrap_or_default()
    }

    /// The name and address of each symbol that it defines and whose name starts with `prefix`.
    pub fn exports(&self, prefix: &'static [u8]) -> impl Iterator<Item = (&CStr, usize)> {
        let symbols = self.symbols();
        (0..self.symbol_count()).filter_map(move |index| {
            let (name, symbol) = symbols?.get(index);
            (symbol.st_shndx != SHN_UNDEF && name.to_bytes().starts_with(prefix))
                .then_some((name, self.base + symbol.st_value as usize))
        })
    }

    /// Makes the object call `replacement` wherever it calls the imported function `name`. Returns
    /// whether that is a change.
    pub fn redirect(&self, name: &CStr, replacement: *const c_void) -> io::Result<bool> {
        let missing = || io::Error::other(format!("it does not import {name:?}"));
        let symbols = self.symbols().ok_or_else(missing)?;
        let mut slots = [(DT_RELA, DT_RELASZ), (DT_JMPREL, DT_PLTRELSZ)]
            .into_iter()
            .flat_map(|(start, size)| self.relocations(start, size).unwrap_or_default())
            .filter(|entry| matches!(entry.r_info as u32, R_X86_64_GLOB_DAT | R_X86_64_JUMP_SLOT))
            .filter(|entry| symbols.get((entry.r_info >> u32::BITS) as usize).0 == name)
            .map(|entry| self.base + entry.r_offset as usize)
            .peekable();
        slots.peek().ok_or_else(missing)?;
        slots.try_fold(false, |changed, slot| Ok(self.store(slot, replacement.addr())? || changed))
    }

    fn store(&self, slot: usize, value: usize) -> io::Result<bool> {
        let page_of = |address: usize| address & !(PAGE - 1);
        // The dynamic linker seals only the whole pages of this segment.
        let sealed = self
            .spans(libc::PT_GNU_RELRO)
            .any(|span| (page_of(span.start)..page_of(span.end)).contains(&slot));
        let protect = |access| {
            // SAFETY: the page holds only relocated data, and it stays readable.
            let failed = sealed && unsafe { libc::mprotect(page_of(slot) as *mut c_void, PAGE, access) } != 0;
            if failed { Err(io::Error::last_os_error()) } else { Ok(()) }
        };
        // SAFETY: a relocation names an aligned word of the object.
        let word = unsafe { AtomicUsize::from_ptr(slot as *mut usize) };
        if word.load(Ordering::Relaxed) == value {
            return Ok(false);
        }
        protect(libc::PROT_READ | libc::PROT_WRITE)?;
        word.store(value, Ordering::Release);
        protect(libc::PROT_READ).map(|()| true)
    }

    fn spans(&self, kind: u32) -> impl Iterator<Item = Range<usize>> {
        self.segments.iter().filter(move |segment| segment.p_type == kind).map(|segment| {
            let start = self.base.wrapping_add(segment.p_vaddr as usize);
            start..start + segment.p_memsz as usize
        })
    }

    fn dynamic(&self, tag: i64) -> Option<usize> {
        let span = self.spans(libc::PT_DYNAMIC).next()?;
        // SAFETY: the dynamic segment is an array of these entries.
        let entries = unsafe {
            slice::from_raw_parts(span.start as *const DynamicEntry, span.len() / size_of::<DynamicEntry>())
        };
        entries
            .iter()
            .take_while(|entry| entry.tag != DT_NULL)
            .find(|entry| entry.tag == tag)
            .map(|e| e.value)
    }

    fn table<T>(&self, tag: i64) -> Option<*const T> {
        // glibc adds the base to these entries, unless the segment is read-only.
        let address = self.dynamic(tag)?;
        Some(if address < self.base { self.base + address } else { address } as *const T)
    }

    fn relocations(&self, start: i64, size: i64) -> Option<&[Elf64_Rela]> {
        // SAFETY: the two entries describe an array of the object.
        Some(unsafe {
            slice::from_raw_parts(self.table(start)?, self.dynamic(size)? / size_of::<Elf64_Rela>())
        })
    }

    fn symbols(&self) -> Option<Symbols> {
        Some(Symbols { entries: self.table(DT_SYMTAB)?, names: self.table(DT_STRTAB)? })
    }

    /// Only the hash tables tell how long the symbol table is.
    fn symbol_count(&self) -> usize {
        // SAFETY: the reads follow the layouts of the two hash tables, as each lookup by the linker does.
        unsafe {
            if let Some(hash) = self.table::<[u32; 2]>(DT_HASH) {
                let [_buckets, symbols] = *hash;
                return symbols as usize;
            }
            let Some(hash) = self.table::<[u32; 4]>(DT_GNU_HASH) else { return 0 };
            let [buckets, first_hashed, bloom_words, _shift] = (*hash).map(|field| field as usize);
            let buckets =
                slice::from_raw_parts(hash.add(1).cast::<u64>().add(bloom_words).cast::<u32>(), buckets);
            let chains = buckets.as_ptr_range().end;
            let mut last = buckets.iter().max().map_or(0, |&start| start as usize);
            // The low bit ends a chain.
            while last >= first_hashed && *chains.add(last - first_hashed) & 1 == 0 {
                last += 1;
            }
            last + 1
        }
    }
}

#[derive(Clone, Copy)]
struct Symbols {
    entries: *const Elf64_Sym,
    names: *const c_char,
}

impl Symbols {
    fn get<'image>(self, index: usize) -> (&'image CStr, &'image Elf64_Sym) {
        // SAFETY: each index comes from a relocation or lies below the symbol count.
        unsafe {
            let symbol = &*self.entries.add(index);
            (CStr::from_ptr(self.names.add(symbol.st_name as usize)), symbol)
        }
    }
}
