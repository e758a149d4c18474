//! What the devices say about themselves, and their clocks.

use level_zero_sys::*;

use super::c_text;
use crate::abi::pointers::{In, Out};
use crate::abi::process::{NS_PER_SECOND, now_ns};
use crate::call::{FOREVER, Locked};
use crate::model::Root;
use crate::model::clock::Clock;
use crate::model::device::*;
use crate::model::objects::Handle;
use crate::refusal::Outcome;

pub const DEVICE_NAME: &str = "Software GPU";
const MEMORY_BYTES: u64 = 16 << 30;
const LOCAL_MEMORY_BYTES: u32 = 64 << 10;
const MAX_ARGUMENTS_BYTES: u32 = 2048;
const MAX_FILL_PATTERN_BYTES: usize = 128;

pub fn check_all(driver: &Locked, count: u32, devices: In<Handle<Device>>) -> Outcome {
    devices.list(count as usize)?.into_iter().try_for_each(|device| driver.objects.get(device).map(drop))
}

pub fn get(driver: &mut Locked, root: Handle<Root>, count: Out<u32>, out: Out<Handle<Device>>) -> Outcome {
    driver.objects.get(root)?;
    out.enumerate(&count, &driver.devices)
}

pub fn root(driver: &mut Locked, device: Handle<Device>, out: Out<Handle<Device>>) -> Outcome {
    let place = driver.objects.get(device)?.place;
    out.set(place.tile.map_or(Handle::NULL, |_| driver.devices[place.device as usize]))
}

pub fn tiles(
    driver: &mut Locked,
    device: Handle<Device>,
    count: Out<u32>,
    out: Out<Handle<Device>>,
) -> Outcome {
    out.enumerate(&count, &driver.objects.get(device)?.tiles)
}

pub fn identifier(driver: &mut Locked, device: Handle<Device>) -> Outcome<u32> {
    Ok(driver.objects.get(device)?.place.device)
}

pub fn identified(driver: &mut Locked, identifier: u32) -> Outcome<Handle<Device>> {
    Ok(*driver.devices.get(identifier as usize).ok_or(ZE_RESULT_ERROR_INVALID_ARGUMENT)?)
}

pub fn describe(Place { device, tile }: Place, clock: &Clock, properties: &mut ze_device_properties_t) {
    let mut id = *b"software gpu\0\0\0\0";
    id[14..].copy_from_slice(&[device as u8, tile.map_or(0, |tile| tile as u8 + 1)]);
    *properties = ze_device_properties_t {
        stype: properties.stype,
        pNext: properties.pNext,
        r#type: ZE_DEVICE_TYPE_GPU,
        flags: tile.map_or(0, |_| ZE_DEVICE_PROPERTY_FLAG_SUBDEVICE),
        subdeviceId: tile.unwrap_or(0),
        coreClockRate: 1000,
        maxMemAllocSize: MAX_ALLOCATION_BYTES as u64,
        maxHardwareContexts: 1024,
        numThreadsPerEU: 8,
        physicalEUSimdWidth: SUBGROUP_SIZE,
        numEUsPerSubslice: 8,
        numSubslicesPerSlice: 4,
        numSlices: 1,
        // As with Intel's driver, the older form is cut to whole nanoseconds.
        timerResolution: match properties.stype {
            ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2 => clock.rate_hz,
            _ => NS_PER_SECOND / clock.rate_hz,
        },
        timestampValidBits: clock.bits,
        kernelTimestampValidBits: clock.kernel_bits,
        uuid: ze_device_uuid_t { id },
        name: c_text(DEVICE_NAME),
        ..Default::default()
    };
}

pub fn properties(driver: &mut Locked, device: Handle<Device>, out: Out<ze_device_properties_t>) -> Outcome {
    let place = driver.objects.get(device)?.place;
    out.update(|properties| describe(place, &driver.settings.clock, properties))?;
    out.update_chained(
        ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_LIST_EXP_PROPERTIES,
        |mutable: &mut ze_mutable_command_list_exp_properties_t| {
            (mutable.mutableCommandListFlags, mutable.mutableCommandFlags) = (0, super::mutable::SUPPORTED);
        },
    )
}

pub fn compute_properties(
    driver: &mut Locked,
    device: Handle<Device>,
    out: Out<ze_device_compute_properties_t>,
) -> Outcome {
    driver.objects.get(device)?;
    out.update(|limits| {
        limits.maxTotalGroupSize = MAX_GROUP_SIZE;
        [limits.maxGroupSizeX, limits.maxGroupSizeY, limits.maxGroupSizeZ] = [MAX_GROUP_SIZE; 3];
        [limits.maxGroupCountX, limits.maxGroupCountY, limits.maxGroupCountZ] = [u32::MAX; 3];
        limits.maxSharedLocalMemory = LOCAL_MEMORY_BYTES;
        (limits.numSubGroupSizes, limits.subGroupSizes[0]) = (1, SUBGROUP_SIZE);
    })
}

pub fn module_properties(
    driver: &mut Locked,
    device: Handle<Device>,
    out: Out<ze_device_module_properties_t>,
) -> Outcome {
    driver.objects.get(device)?;
    out.update(|properties| {
        let (stype, next) = (properties.stype, properties.pNext);
        *properties = ze_device_module_properties_t { stype, pNext: next, ..Default::default() };
        properties.maxArgumentsSize = MAX_ARGUMENTS_BYTES;
    })
}

pub fn engine_groups(
    driver: &mut Locked,
    device: Handle<Device>,
    count: Out<u32>,
    out: Out<ze_command_queue_group_properties_t>,
) -> Outcome {
    const COMPUTE: u32 = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE
        | ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COOPERATIVE_KERNELS;
    driver.objects.get(device)?;
    out.describe_each(&count, ENGINE_GROUPS.len(), |ordinal, properties| {
        let group = &ENGINE_GROUPS[ordinal];
        properties.flags =
            ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY | if group.computes { COMPUTE } else { 0 };
        (properties.maxMemoryFillPatternSize, properties.numQueues) = (MAX_FILL_PATTERN_BYTES, group.engines);
    })
}

pub fn memory_properties(
    driver: &mut Locked,
    device: Handle<Device>,
    count: Out<u32>,
    out: Out<ze_device_memory_properties_t>,
) -> Outcome {
    driver.objects.get(device)?;
    out.describe_each(&count, 1, |_, memory| {
        (memory.flags, memory.maxClockRate, memory.maxBusWidth) = (0, 1000, 64);
        (memory.totalSize, memory.name) = (MEMORY_BYTES, c_text("RAM"));
    })
}

pub fn pci_bus(driver: &Locked, device: Handle<Device>) -> Outcome<u32> {
    Ok(driver.objects.get(device)?.place.device + 1)
}

pub fn pci_properties(
    driver: &mut Locked,
    device: Handle<Device>,
    out: Out<ze_pci_ext_properties_t>,
) -> Outcome {
    let address = ze_pci_address_ext_t { bus: pci_bus(driver, device)?, ..Default::default() };
    let unknown = ze_pci_speed_ext_t { genVersion: -1, width: -1, maxBandwidth: -1 };
    out.update(|pci| (pci.address, pci.maxSpeed) = (address, unknown))
}

pub fn can_access_peer(
    driver: &mut Locked,
    device: Handle<Device>,
    peer: Handle<Device>,
    out: Out<ze_bool_t>,
) -> Outcome {
    driver.objects.get(device).and(driver.objects.get(peer))?;
    out.set(1)
}

pub fn status(driver: &mut Locked, device: Handle<Device>) -> Outcome {
    driver.objects.get(device)?;
    driver.check_device()
}

pub fn timestamps(driver: &mut Locked, device: Handle<Device>, host: Out<u64>, ticks: Out<u64>) -> Outcome {
    driver.check_device()?;
    let (place, now) = (driver.objects.get(device)?.place, now_ns());
    host.set(now)?;
    ticks.set(driver.settings.clock.device_ticks(place.device, now))
}

/// A root device waits for its tiles too.
pub fn synchronize(driver: &mut Locked, device: Handle<Device>) -> Outcome {
    let place = driver.objects.get(device)?.place;
    let covers = |other: Place| other == place || (place.tile.is_none() && other.device == place.device);
    let streams = driver.streams.by_id.iter().filter(|(_, stream)| covers(stream.engine.place));
    let streams: Vec<_> = streams.map(|(&id, _)| id).collect();
    driver.synchronize(&streams, FOREVER)
}
