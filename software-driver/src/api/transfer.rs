//! Copies, fills and hints on linear memory.

use ddi_tables::ids;
use level_zero_sys::*;

use crate::abi::pointers::{Address, In, Link};
use crate::call::Locked;
use crate::model::Context;
use crate::model::command::{Side, Work};
use crate::model::device::Device;
use crate::model::list::List;
use crate::model::memory::{Extent, Layout};
use crate::model::objects::Handle;
use crate::refusal::{Outcome, ensure, require};

pub fn side(driver: &Locked, address: Address, layout: Layout, extent: Extent) -> Outcome<Side> {
    Ok(Side { buffer: driver.memory.buffer(address, layout.reach(extent))?, layout })
}

pub fn copy(driver: &mut Locked, to: Address, from: Address, size: usize) -> Outcome<Work> {
    let (extent, layout) = ([size, 1, 1], Layout::default());
    Ok(Work::Copy {
        to: side(driver, to, layout, extent)?,
        from: side(driver, from, layout, extent)?,
        extent,
    })
}

pub fn copy_with_parameters(
    driver: &mut Locked,
    to: Address,
    from: Address,
    size: usize,
    _: Link,
) -> Outcome<Work> {
    copy(driver, to, from, size)
}

pub fn copy_from_context(
    driver: &mut Locked,
    to: Address,
    context: Handle<Context>,
    from: Address,
    size: usize,
) -> Outcome<Work> {
    driver.objects.get(context)?;
    copy(driver, to, from, size)
}

pub fn copy_region(
    driver: &mut Locked,
    to: Address,
    to_region: In<ze_copy_region_t>,
    to_row_pitch: u32,
    to_slice_pitch: u32,
    from: Address,
    from_region: In<ze_copy_region_t>,
    from_row_pitch: u32,
    from_slice_pitch: u32,
) -> Outcome<Work> {
    let locate = |address, region: ze_copy_region_t, row_pitch: u32, slice_pitch: u32| -> Outcome<_> {
        let origin = [region.originX, region.originY, region.originZ].map(|at| at as usize);
        // A depth of 0 means two dimensions.
        let extent = [region.width, region.height, region.depth.max(1)].map(|len| len as usize);
        let layout = Layout { origin, row_pitch: row_pitch as usize, slice_pitch: slice_pitch as usize };
        Ok((side(driver, address, layout, extent)?, extent))
    };
    between(
        locate(to, to_region.get()?, to_row_pitch, to_slice_pitch)?,
        locate(from, from_region.get()?, from_row_pitch, from_slice_pitch)?,
    )
}

pub fn between((to, extent): (Side, Extent), (from, from_extent): (Side, Extent)) -> Outcome<Work> {
    require(extent == from_extent, "the two regions differ in size")?;
    Ok(Work::Copy { to, from, extent })
}

pub fn fill(
    driver: &mut Locked,
    to: Address,
    pattern: In<u8>,
    pattern_size: usize,
    size: usize,
) -> Outcome<Work> {
    ensure(pattern_size.is_power_of_two(), ZE_RESULT_ERROR_INVALID_SIZE)?;
    Ok(Work::Fill { to: driver.memory.buffer(to, size)?, pattern: pattern.list(pattern_size)? })
}

pub fn fill_with_parameters(
    driver: &mut Locked,
    to: Address,
    pattern: In<u8>,
    pattern_size: usize,
    size: usize,
    _: Link,
) -> Outcome<Work> {
    fill(driver, to, pattern, pattern_size, size)
}

pub fn prefetch(driver: &mut Locked, list: Handle<List>, address: Address, size: usize) -> Outcome {
    driver.memory.buffer(address, size)?;
    driver.append(ids::zeCommandListAppendMemoryPrefetch, list, Work::Hint, Handle::NULL, &[])
}

pub fn advise(
    driver: &mut Locked,
    list: Handle<List>,
    device: Handle<Device>,
    address: Address,
    size: usize,
    _advice: ze_memory_advice_t,
) -> Outcome {
    driver.objects.get(device).and(driver.memory.buffer(address, size))?;
    driver.append(ids::zeCommandListAppendMemAdvise, list, Work::Hint, Handle::NULL, &[])
}
