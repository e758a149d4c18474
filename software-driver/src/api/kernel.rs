//! Kernels: their settings and their descriptions.

use level_zero_sys::*;

use crate::abi::pointers::{In, Out};
use crate::call::Locked;
use crate::faults::Quirk;
use crate::model::device::{MAX_GROUP_SIZE, SUBGROUP_SIZE};
use crate::model::kernel::{Kernel, Module};
use crate::model::objects::Handle;
use crate::model::program::Parameter;
use crate::refusal::{Outcome, ensure};

const PREFERRED_GROUP_SIZE: u32 = 256;
const MAX_COOPERATIVE_GROUPS: u32 = 64;

pub fn create(
    driver: &mut Locked,
    module: Handle<Module>,
    desc: In<ze_kernel_desc_t>,
    out: Out<Handle<Kernel>>,
) -> Outcome {
    let name = desc.follow(|desc| desc.pKernelName)?.text()?;
    let Module { kernels, profile_flags, .. } = driver.objects.get(module)?;
    let definition = kernels.iter().find(|kernel| kernel.name.as_bytes() == name);
    let kernel = Kernel::new(definition.ok_or(ZE_RESULT_ERROR_INVALID_KERNEL_NAME)?.clone(), *profile_flags);
    out.set_with(|| driver.objects.insert_child(module, kernel))
}

pub fn destroy(driver: &mut Locked, kernel: Handle<Kernel>) -> Outcome {
    driver.destroy(kernel).map(drop)
}

fn parameter(kernel: &Kernel, index: u32) -> Outcome<&Parameter> {
    Ok(kernel
        .definition
        .parameters
        .get(index as usize)
        .ok_or(ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX)?)
}

/// As with Intel's driver, a value may be longer than the part that the kernel uses, and null is zeros.
pub fn store_argument(kernel: &mut Kernel, index: u32, size: usize, value: In<u8>) -> Outcome {
    let parameter = parameter(kernel, index)?;
    ensure(size >= parameter.size, ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE)?;
    kernel.arguments[index as usize].bytes = if parameter.is_local() {
        size.to_ne_bytes().into()
    } else {
        value.list(parameter.size).unwrap_or_else(|_| vec![0; parameter.size])
    };
    Ok(())
}

pub fn set_argument(
    driver: &mut Locked,
    kernel: Handle<Kernel>,
    index: u32,
    size: usize,
    value: In<u8>,
) -> Outcome {
    store_argument(driver.objects.get_mut(kernel)?, index, size, value)
}

pub fn set_group_size(driver: &mut Locked, kernel: Handle<Kernel>, x: u32, y: u32, z: u32) -> Outcome {
    driver.objects.get_mut(kernel)?.set_group_size([x, y, z])
}

pub fn set_global_offset(driver: &mut Locked, kernel: Handle<Kernel>, x: u32, y: u32, z: u32) -> Outcome {
    driver.objects.get_mut(kernel).map(|kernel| kernel.global_offset = [x, y, z])
}

pub fn set_indirect_access(driver: &mut Locked, kernel: Handle<Kernel>, flags: u32) -> Outcome {
    driver.objects.get_mut(kernel).map(|kernel| kernel.indirect_access = flags)
}

pub fn indirect_access(driver: &mut Locked, kernel: Handle<Kernel>, out: Out<u32>) -> Outcome {
    out.set(driver.objects.get(kernel)?.indirect_access)
}

pub fn suggest_group_size(
    driver: &mut Locked,
    kernel: Handle<Kernel>,
    global_x: u32,
    global_y: u32,
    global_z: u32,
    x: Out<u32>,
    y: Out<u32>,
    z: Out<u32>,
) -> Outcome {
    driver.objects.get(kernel)?;
    let mut room = PREFERRED_GROUP_SIZE;
    [(global_x, x), (global_y, y), (global_z, z)].into_iter().try_for_each(|(global, out)| {
        let size = (1..=room.min(global)).rfind(|size| global.is_multiple_of(*size));
        let size = size.ok_or(ZE_RESULT_ERROR_INVALID_GLOBAL_WIDTH_DIMENSION)?;
        room /= size;
        out.set(size)
    })
}

pub fn max_cooperative_groups(driver: &mut Locked, kernel: Handle<Kernel>, out: Out<u32>) -> Outcome {
    driver.objects.get(kernel)?;
    out.set(MAX_COOPERATIVE_GROUPS)
}

pub fn name(driver: &mut Locked, kernel: Handle<Kernel>, size: Out<usize>, out: Out<u8>) -> Outcome {
    out.text(&size, driver.objects.get(kernel)?.definition.name.as_bytes())
}

pub fn properties(driver: &mut Locked, kernel: Handle<Kernel>, out: Out<ze_kernel_properties_t>) -> Outcome {
    let definition = &driver.objects.get(kernel)?.definition;
    out.update(|properties| {
        *properties = ze_kernel_properties_t {
            stype: properties.stype,
            pNext: properties.pNext,
            numKernelArgs: definition.parameters.len() as u32,
            maxSubgroupSize: SUBGROUP_SIZE,
            maxNumSubgroups: MAX_GROUP_SIZE / SUBGROUP_SIZE,
            localMemSize: definition.local_bytes,
            privateMemSize: definition.private_bytes,
            spillMemSize: definition.spill_bytes,
            ..Default::default()
        }
    })
}

pub fn argument_size(driver: &mut Locked, kernel: Handle<Kernel>, index: u32, out: Out<u32>) -> Outcome {
    out.set(parameter(driver.objects.get(kernel)?, index)?.size as u32)
}

pub fn argument_type(
    driver: &mut Locked,
    kernel: Handle<Kernel>,
    index: u32,
    size: Out<u32>,
    out: Out<u8>,
) -> Outcome {
    out.text(&size, parameter(driver.objects.get(kernel)?, index)?.type_name.as_bytes())
}

/// The tokens follow the struct in the caller's memory, whose size the call is not told.
pub fn profile_info(
    driver: &mut Locked,
    kernel: Handle<Kernel>,
    out: Out<zet_profile_properties_t>,
) -> Outcome {
    let Kernel { definition, profile_flags, .. } = driver.objects.get(kernel)?;
    let wanted = profile_flags & ZET_PROFILE_FLAG_FREE_REGISTER_INFO != 0;
    let tokens = if wanted { definition.free_registers.as_slice() } else { &[] };
    out.update(|profile| (profile.flags, profile.numTokens) = (*profile_flags, tokens.len() as u32))?;
    let mut words = Vec::new();
    for sequences in tokens {
        let size = size_of::<zet_profile_free_register_token_t>() + size_of_val(sequences.as_slice());
        let unless = |quirk, bad, good| if driver.has_quirk(quirk) { bad } else { good };
        words.push(unless(Quirk::BadTokenType, u32::MAX, ZET_PROFILE_TOKEN_TYPE_FREE_REGISTER));
        words.push(unless(Quirk::BadTokenSize, 0, size as u32));
        words.push(unless(Quirk::BadTokenCount, u32::MAX, sequences.len() as u32));
        words.extend(sequences.as_flattened());
    }
    out.after().fill(&words)
}
