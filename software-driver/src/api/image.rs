//! Images of one, two or three dimensions with plain pixels, and their copies.

use level_zero_sys::*;

use super::transfer::{between, side};
use crate::abi::pointers::{Address, In, Out};
use crate::call::Locked;
use crate::model::Context;
use crate::model::command::{Side, Work};
use crate::model::device::{Device, MAX_ALLOCATION_BYTES};
use crate::model::memory::{Buffer, Extent, Image, Kind, Layout};
use crate::model::objects::Handle;
use crate::refusal::{Outcome, ensure, require};

type Region = In<ze_image_region_t>;

fn pixel_bytes(layout: ze_image_format_layout_t) -> Outcome<usize> {
    match layout {
        ZE_IMAGE_FORMAT_LAYOUT_8 => Ok(1),
        ZE_IMAGE_FORMAT_LAYOUT_16 | ZE_IMAGE_FORMAT_LAYOUT_8_8 => Ok(2),
        ZE_IMAGE_FORMAT_LAYOUT_32 | ZE_IMAGE_FORMAT_LAYOUT_16_16 | ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8 => Ok(4),
        ZE_IMAGE_FORMAT_LAYOUT_32_32 | ZE_IMAGE_FORMAT_LAYOUT_16_16_16_16 => Ok(8),
        ZE_IMAGE_FORMAT_LAYOUT_32_32_32_32 => Ok(16),
        _ => Err(ZE_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT.into()),
    }
}

pub fn create(
    driver: &mut Locked,
    context: Handle<Context>,
    device: Handle<Device>,
    desc: In<ze_image_desc_t>,
    out: Out<Handle<Image>>,
) -> Outcome {
    driver.objects.get(device)?;
    let desc = desc.get()?;
    let pixel_bytes = pixel_bytes(desc.format.layout)?;
    let [height, depth] = match desc.r#type {
        ZE_IMAGE_TYPE_1D => [1, 1],
        ZE_IMAGE_TYPE_2D => [desc.height, 1],
        ZE_IMAGE_TYPE_3D => [desc.height, desc.depth],
        _ => return Err(ZE_RESULT_ERROR_UNSUPPORTED_ENUMERATION.into()),
    };
    let extent = [pixel_bytes.saturating_mul(desc.width as usize), height as usize, depth as usize];
    let bytes = extent.into_iter().fold(1, usize::saturating_mul);
    ensure((1..=MAX_ALLOCATION_BYTES).contains(&bytes), ZE_RESULT_ERROR_UNSUPPORTED_SIZE)?;
    let image = Image { buffer: Buffer::allocate(Kind::Image, bytes, 0)?, pixel_bytes, extent };
    out.set_with(|| driver.objects.insert_child(context, image))
}

pub fn destroy(driver: &mut Locked, image: Handle<Image>) -> Outcome {
    if let Some(usage) = driver.objects.get(image)?.buffer.usage.clone() {
        driver.release(&usage)?;
    }
    driver.destroy(image).map(drop)
}

/// A region of an image, or all of it.
fn locate(
    driver: &Locked,
    image: Handle<Image>,
    region: Option<ze_image_region_t>,
) -> Outcome<(Side, Extent)> {
    let Image { buffer, pixel_bytes, extent: whole } = driver.objects.get(image)?;
    let in_bytes = |[x, y, z]: [u32; 3]| [x as usize * pixel_bytes, y as usize, z as usize];
    let (origin, extent) = region.map_or(([0; 3], *whole), |region| {
        let origin = [region.originX, region.originY, region.originZ];
        (in_bytes(origin), in_bytes([region.width, region.height.max(1), region.depth.max(1)]))
    });
    require((0..3).all(|axis| origin[axis] + extent[axis] <= whole[axis]), "the region leaves the image")?;
    let layout = Layout { origin, row_pitch: whole[0], slice_pitch: whole[0] * whole[1] };
    Ok((Side { buffer: buffer.clone(), layout }, extent))
}

/// A pitch of 0 means that the rows or slices are packed.
fn pitched(extent: Extent, row_pitch: u32, slice_pitch: u32) -> Layout {
    let row_pitch = extent[0].max(row_pitch as usize);
    Layout { origin: [0; 3], row_pitch, slice_pitch: (row_pitch * extent[1]).max(slice_pitch as usize) }
}

pub fn copy(driver: &mut Locked, to: Handle<Image>, from: Handle<Image>) -> Outcome<Work> {
    between(locate(driver, to, None)?, locate(driver, from, None)?)
}

pub fn copy_region(
    driver: &mut Locked,
    to: Handle<Image>,
    from: Handle<Image>,
    to_region: Region,
    from_region: Region,
) -> Outcome<Work> {
    between(locate(driver, to, to_region.optional())?, locate(driver, from, from_region.optional())?)
}

pub fn to_memory(driver: &mut Locked, to: Address, from: Handle<Image>, region: Region) -> Outcome<Work> {
    to_pitched_memory(driver, to, from, region, 0, 0)
}

pub fn to_pitched_memory(
    driver: &mut Locked,
    to: Address,
    from: Handle<Image>,
    region: Region,
    row_pitch: u32,
    slice_pitch: u32,
) -> Outcome<Work> {
    let (from, extent) = locate(driver, from, region.optional())?;
    Ok(Work::Copy { to: side(driver, to, pitched(extent, row_pitch, slice_pitch), extent)?, from, extent })
}

pub fn from_memory(driver: &mut Locked, to: Handle<Image>, from: Address, region: Region) -> Outcome<Work> {
    from_pitched_memory(driver, to, from, region, 0, 0)
}

pub fn from_pitched_memory(
    driver: &mut Locked,
    to: Handle<Image>,
    from: Address,
    region: Region,
    row_pitch: u32,
    slice_pitch: u32,
) -> Outcome<Work> {
    let (to, extent) = locate(driver, to, region.optional())?;
    Ok(Work::Copy { to, from: side(driver, from, pitched(extent, row_pitch, slice_pitch), extent)?, extent })
}
