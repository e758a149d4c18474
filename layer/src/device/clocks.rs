//! Devices: what each says about itself, and rare samples of its clock beside the host's.

use std::ffi::CStr;
use std::ptr::null_mut;
use std::time::{Duration, Instant};

use level_zero_sys::*;
use zetrace_recording::write::{discreetly, monotonic_raw};
use zetrace_recording::{DeviceInfo, DeviceSample, Nanos, Note};

use super::Handle;
use super::lane::Engine;
use super::tracker::Tracker;
use crate::driver::own;

/// A sample can take 100 microseconds, so they start this close and then are twice as far apart each time.
const FIRST_GAP: Duration = Duration::from_millis(4);
const MAX_GAP: Duration = Duration::from_secs(1);
const NANOS_PER_SECOND: u64 = 1_000_000_000;
/// Old drivers give nanoseconds for a tick whatever is asked, and no timer is slower than this many hertz.
const MIN_HERTZ: u64 = 100_000;

pub(super) struct Device {
    /// By queue group.
    can_compute: Vec<bool>,
    next_sample: Instant,
    gap: Duration,
    /// Whether work has been given to it since its last sample.
    used: bool,
}

impl Tracker {
    /// Describes a device in the recording, unless that is done.
    pub fn meet_device(&mut self, device: Handle) {
        self.devices.entry(device).or_insert_with(|| {
            let info = discreetly(|| describe(device));
            let can_compute =
                info.groups.iter().map(|flags| flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE != 0);
            let can_compute = can_compute.collect();
            crate::session::note(Note::Device(info));
            Device { can_compute, next_sample: Instant::now(), gap: FIRST_GAP, used: false }
        });
    }

    pub fn can_compute(&self, engine: Engine) -> bool {
        self.devices.get(&engine.device).and_then(|device| device.can_compute.get(engine.ordinal as usize))
            == Some(&true)
    }

    pub fn sample_if_due(&mut self, handle: Handle) {
        let Some(device) = self.devices.get_mut(&handle) else { return };
        let now = Instant::now();
        device.used = true;
        if now >= device.next_sample {
            (device.next_sample, device.gap) = (now + device.gap, (device.gap * 2).min(MAX_GAP));
            sample(handle);
        }
    }

    /// Samples the devices that have been used, so that their latest commands lie between two samples.
    pub fn sample_used(&mut self) {
        for (&handle, device) in &mut self.devices {
            if std::mem::take(&mut device.used) {
                sample(handle);
            }
        }
    }
}

fn sample(device: Handle) {
    discreetly(|| {
        let (mut host, mut ticks) = (0, 0);
        let before = monotonic_raw().0;
        // SAFETY: devices live as long as their driver.
        unsafe { own!(zeDeviceGetGlobalTimestamps(device as _, &mut host, &mut ticks)) }.ok()?;
        let after = monotonic_raw().0;
        // The driver's reading of the host is the closer one, if it is of the same clock.
        let (nanos, error_ns) = if (before..=after).contains(&host) {
            (host, 0)
        } else {
            (before.midpoint(after), (after - before).div_ceil(2))
        };
        let sample = DeviceSample { device: device as u64, ticks, nanos: Nanos(nanos), error_ns };
        crate::session::output().map(|output| output.recorder.note(&Note::DeviceClock(sample)))
    });
}

fn describe(device: Handle) -> DeviceInfo {
    let mut properties =
        ze_device_properties_t { stype: ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2, ..Default::default() };
    let stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES;
    let mut count = 0;
    // SAFETY: the program has just used this device, and `groups` has room for `count`. Failures leave zeros.
    let groups = unsafe {
        _ = own!(zeDeviceGetProperties(device as _, &mut properties));
        _ = own!(zeDeviceGetCommandQueueGroupProperties(device as _, &mut count, null_mut()));
        let mut groups =
            vec![ze_command_queue_group_properties_t { stype, ..Default::default() }; count as usize];
        _ = own!(zeDeviceGetCommandQueueGroupProperties(device as _, &mut count, groups.as_mut_ptr()));
        groups
    };
    let name = properties.name.map(|character| character as u8);
    let resolution = properties.timerResolution;
    DeviceInfo {
        handle: device as u64,
        name: CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into(),
        tile: (properties.flags & ZE_DEVICE_PROPERTY_FLAG_SUBDEVICE != 0).then_some(properties.subdeviceId),
        hertz: if resolution < MIN_HERTZ {
            NANOS_PER_SECOND.checked_div(resolution).unwrap_or(0)
        } else {
            resolution
        },
        clock_bits: properties.timestampValidBits,
        command_bits: properties.kernelTimestampValidBits,
        groups: groups.iter().map(|group| group.flags).collect(),
    }
}
