//! `zetKernelGetProfileInfo`, which writes its tokens after the struct and is not told how much room there is.

use level_zero_sys::*;
use memmap2::MmapOptions;
use zetrace_modules::profile::decode;
use zetrace_recording::{Fact, Profile};

use super::inputs;
use crate::driver::own;
use crate::passing::Passing;
use crate::thread::Thread;

/// The address space that the layer's own query gives the driver. Only the pages that it writes cost memory.
const RESERVED_BYTES: usize = 256 << 20;
const HEAD_BYTES: usize = size_of::<zet_profile_properties_t>();

pub(super) fn query(kernel: ze_kernel_handle_t) -> Result<Profile, String> {
    let room = MmapOptions::new().len(RESERVED_BYTES).no_reserve_swap().map_anon();
    let mut room =
        room.map_err(|error| format!("cannot reserve address space for its profile info: {error}"))?;
    // A huge page would have to be cleared for each kernel.
    _ = room.advise(memmap2::Advice::NoHugePage);
    let head = room.as_mut_ptr().cast::<zet_profile_properties_t>();
    // SAFETY: the kernel is alive, and the mapping is aligned, zeroed and the layer's own.
    let (result, head) = unsafe {
        (*head).stype = ZET_STRUCTURE_TYPE_PROFILE_PROPERTIES;
        (own!(zetKernelGetProfileInfo(kernel, head)), head.read())
    };
    result.map_err(|result| format!("the driver does not give its profile info: error {result:#x}"))?;
    Ok(decode(head.flags, head.numTokens, |offset, len| room.get(HEAD_BYTES + offset..)?.get(..len)))
}

/// Records what the program's own call was given.
pub(super) fn record_programs(thread: &mut Thread, call: &Passing) -> Option<()> {
    let address = call.word("pProfileProperties");
    let head: zet_profile_properties_t = thread.readable.value(address)?;
    let read = |offset, len| inputs::bytes(&mut thread.readable, address + HEAD_BYTES + offset, len);
    let profile = decode(head.flags, head.numTokens, read);
    thread.stream.fact(&Fact::Profile(Box::new(profile)));
    Some(())
}
