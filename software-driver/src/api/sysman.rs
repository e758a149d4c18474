//! Enough of sysman to list the devices. Its handles are the core ones.

use level_zero_sys::*;

use super::c_text;
use super::device::{DEVICE_NAME, describe, pci_bus};
use crate::abi::pointers::Out;
use crate::call::Locked;
use crate::model::device::Device;
use crate::model::objects::Handle;
use crate::refusal::{Outcome, ensure};

pub fn init(_: &mut Locked, flags: zes_init_flags_t) -> Outcome {
    ensure(flags <= ZES_INIT_FLAG_PLACEHOLDER, ZE_RESULT_ERROR_INVALID_ENUMERATION)
}

pub fn properties(driver: &mut Locked, device: Handle<Device>, out: Out<zes_device_properties_t>) -> Outcome {
    let Device { place, tiles } = driver.objects.get(device)?;
    out.update(|properties| {
        describe(*place, &driver.settings.clock, &mut properties.core);
        properties.numSubdevices = tiles.len() as u32;
        [properties.serialNumber, properties.boardNumber] = [c_text("unknown"); 2];
        [properties.brandName, properties.vendorName] = [c_text("zetrace"); 2];
        properties.modelName = c_text(DEVICE_NAME);
        properties.driverVersion = c_text(env!("CARGO_PKG_VERSION"));
    })
}

pub fn pci_properties(
    driver: &mut Locked,
    device: Handle<Device>,
    out: Out<zes_pci_properties_t>,
) -> Outcome {
    let address = zes_pci_address_t { bus: pci_bus(driver, device)?, ..Default::default() };
    out.update(|pci| {
        (pci.address, pci.maxSpeed) = (address, zes_pci_speed_t { r#gen: -1, width: -1, maxBandwidth: -1 });
        [pci.haveBandwidthCounters, pci.havePacketCounters, pci.haveReplayCounters] = [0; 3];
    })
}
