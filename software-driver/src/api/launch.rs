//! The ways to launch a kernel. Each takes the kernel's settings as they are at the append.

use level_zero_sys::*;

use super::kernel::store_argument;
use crate::abi::pointers::{Address, In, Link};
use crate::call::Locked;
use crate::model::command::{GROUP_COUNT_BYTES, Work};
use crate::model::kernel::{Dimensions, Kernel};
use crate::model::objects::Handle;
use crate::refusal::Outcome;

pub fn dimensions(count: ze_group_count_t) -> Dimensions {
    [count.groupCountX, count.groupCountY, count.groupCountZ]
}

fn snapshot(driver: &Locked, kernel: Handle<Kernel>) -> Outcome<Kernel> {
    let mut kernel = driver.objects.get(kernel)?.clone();
    kernel.resolve_pointers(&driver.memory);
    Ok(kernel)
}

pub fn direct(driver: &mut Locked, kernel: Handle<Kernel>, groups: In<ze_group_count_t>) -> Outcome<Work> {
    Ok(Work::Launch { kernel: snapshot(driver, kernel)?, groups: dimensions(groups.get()?) })
}

pub fn with_parameters(
    driver: &mut Locked,
    kernel: Handle<Kernel>,
    groups: In<ze_group_count_t>,
    _: Link,
) -> Outcome<Work> {
    direct(driver, kernel, groups)
}

/// As with Intel's driver, the group size and the arguments stay set on the kernel.
pub fn with_arguments(
    driver: &mut Locked,
    handle: Handle<Kernel>,
    groups: ze_group_count_t,
    size: ze_group_size_t,
    values: In<In<u8>>,
    _: Link,
) -> Outcome<Work> {
    let kernel = driver.objects.get_mut(handle)?;
    kernel.set_group_size([size.groupSizeX, size.groupSizeY, size.groupSizeZ])?;
    for (index, parameter) in kernel.definition.clone().parameters.iter().enumerate() {
        let value = values.at(index)?;
        let size = if parameter.is_local() { value.cast().get()? } else { parameter.size };
        store_argument(kernel, index as u32, size, value)?;
    }
    Ok(Work::Launch { kernel: snapshot(driver, handle)?, groups: dimensions(groups) })
}

pub fn indirect(driver: &mut Locked, kernel: Handle<Kernel>, groups: Address) -> Outcome<Work> {
    let groups = driver.memory.buffer(groups, GROUP_COUNT_BYTES)?;
    Ok(Work::IndirectLaunch { kernels: vec![snapshot(driver, kernel)?], count: None, groups })
}

pub fn multiple_indirect(
    driver: &mut Locked,
    most: u32,
    kernels: In<Handle<Kernel>>,
    count: Address,
    groups: Address,
) -> Outcome<Work> {
    let kernels = kernels.list(most as usize)?.into_iter().map(|kernel| snapshot(driver, kernel));
    Ok(Work::IndirectLaunch {
        kernels: kernels.collect::<Outcome<_>>()?,
        count: Some(driver.memory.buffer(count, size_of::<u32>())?),
        groups: driver.memory.buffer(groups, most as usize * GROUP_COUNT_BYTES)?,
    })
}
