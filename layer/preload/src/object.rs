//! Finds the shared object that an address lies in. Unlike `dladdr`, it does not search the symbols.

use core::ffi::{CStr, c_int, c_void};

/// A mapped object. It must stay mapped while this value is used.
pub struct Object {
    path: &'static CStr,
}

struct Search {
    address: u64,
    found: Option<Object>,
}

impl Object {
    pub fn containing(address: *const c_void) -> Option<Self> {
        let mut search = Search { address: address.addr() as u64, found: None };
        // SAFETY: `visit` gets `search`, which outlives the call.
        unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut search).cast()) };
        search.found
    }

    /// The path up to and with its last slash.
    pub fn folder(&self) -> &[u8] {
        self.path.to_bytes().strip_suffix(self.file()).unwrap_or_default()
    }

    pub fn file(&self) -> &[u8] {
        self.path.to_bytes().rsplit(|&byte| byte == b'/').next().unwrap_or_default()
    }

    /// The object's own definition of `name`, or null.
    pub fn symbol(&self, name: &CStr) -> *mut c_void {
        // SAFETY: both names are C strings, and only the reference taken here is given back.
        unsafe {
            let handle = libc::dlopen(self.path.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
            if handle.is_null() {
                return handle;
            }
            let symbol = libc::dlsym(handle, name.as_ptr());
            libc::dlclose(handle);
            symbol
        }
    }
}

unsafe extern "C" fn visit(info: *mut libc::dl_phdr_info, _: usize, search: *mut c_void) -> c_int {
    // SAFETY: the dynamic linker passes a valid description, and `containing` passes its `Search`.
    unsafe {
        let (info, search) = (&*info, &mut *search.cast::<Search>());
        let offset = search.address.wrapping_sub(info.dlpi_addr);
        let inside = core::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into())
            .iter()
            .any(|part| part.p_type == libc::PT_LOAD && offset.wrapping_sub(part.p_vaddr) < part.p_memsz);
        if inside {
            search.found = Some(Object { path: CStr::from_ptr(info.dlpi_name) });
        }
        inside.into()
    }
}
