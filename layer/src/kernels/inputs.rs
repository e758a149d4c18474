//! What the program gives to a build, read with no fault whatever its pointers are.
//!
//! The slices are the program's memory, and are used only during its call.

use ddi_tables::NEXT_OFFSET;
use level_zero_sys::*;

use crate::readable::{PAGE_BYTES, Readable, Trust};

const MAX_LINKS: usize = 32;
const MAX_INPUTS: u32 = 4096;
const MAX_TEXT_BYTES: usize = 1 << 20;

/// One piece of code of a build.
#[derive(Clone, Copy)]
pub(super) struct Input {
    pub address: usize,
    pub size: usize,
    pub constants: usize,
}

pub(super) fn bytes<'a>(readable: &mut Readable, address: usize, len: usize) -> Option<&'a [u8]> {
    // SAFETY: just checked.
    (address != 0 && readable.check(address, len, Trust::None))
        .then(|| unsafe { std::slice::from_raw_parts(address as *const u8, len) })
}

/// A string without its NUL. A null pointer is an empty one.
pub(super) fn text<'a>(readable: &mut Readable, address: usize) -> Option<&'a [u8]> {
    if address == 0 {
        return Some(&[]);
    }
    let mut len = 0;
    while len < MAX_TEXT_BYTES {
        let (at, in_page) = (address + len, PAGE_BYTES - (address + len) % PAGE_BYTES);
        bytes(readable, at, 1)?;
        // SAFETY: the rest of a readable byte's page is readable, and so are the pages before.
        unsafe {
            let found = libc::strnlen(at as *const c_char, in_page);
            len += found;
            if found < in_page {
                return Some(std::slice::from_raw_parts(address as *const u8, len));
            }
        }
    }
    None
}

pub(super) fn element<T: Copy>(readable: &mut Readable, array: *const T, index: u32) -> Option<T> {
    if array.is_null() { None } else { readable.value(array.wrapping_add(index as usize) as usize) }
}

/// The extension that links several inputs, with its address.
pub(super) fn program(
    readable: &mut Readable,
    desc: &ze_module_desc_t,
) -> Option<(usize, ze_module_program_exp_desc_t)> {
    let mut link = desc.pNext as usize;
    for _ in 0..MAX_LINKS {
        if readable.value::<u32>(link)? == ZE_STRUCTURE_TYPE_MODULE_PROGRAM_EXP_DESC {
            let program = readable.value::<ze_module_program_exp_desc_t>(link)?;
            return (desc.format == ZE_MODULE_FORMAT_IL_SPIRV && program.count <= MAX_INPUTS)
                .then_some((link, program));
        }
        link = readable.value(link + NEXT_OFFSET)?;
    }
    None
}

pub(super) fn of(readable: &mut Readable, desc: &ze_module_desc_t) -> Option<Vec<Input>> {
    let Some((_, program)) = program(readable, desc) else {
        let (address, constants) = (desc.pInputModule as usize, desc.pConstants as usize);
        return Some(vec![Input { address, size: desc.inputSize, constants }]);
    };
    let input = |index| {
        Some(Input {
            address: element(readable, program.pInputModules, index)? as usize,
            size: element(readable, program.inputSizes, index)?,
            constants: element(readable, program.pConstants, index).map_or(0, |constants| constants as usize),
        })
    };
    (0..program.count).map(input).collect()
}

/// The address of each string of build flags, in the order in which the driver joins them.
pub(super) fn flags(readable: &mut Readable, desc: &ze_module_desc_t) -> Vec<usize> {
    let mut all = vec![desc.pBuildFlags as usize];
    if let Some((_, program)) = program(readable, desc) {
        let each = (0..program.count).map_while(|index| element(readable, program.pBuildFlags, index));
        all.extend(each.map(|flags| flags as usize));
    }
    all
}
