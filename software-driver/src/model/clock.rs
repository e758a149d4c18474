//! The device clocks, as a function of the host's. Tiles share the clock of their device.

use crate::abi::process::NS_PER_SECOND;

const PPM: u128 = 1_000_000;

pub struct Clock {
    /// The host's time at which the first device shows `start_tick`.
    pub origin_ns: u64,
    pub start_tick: u64,
    /// How far each device is ahead of the one before it.
    pub skew_ticks: u64,
    /// The rate that the driver reports. The true one differs by `drift_ppm`.
    pub rate_hz: u64,
    pub drift_ppm: i64,
    pub bits: u32,
    pub kernel_bits: u32,
}

impl Clock {
    /// What `zeDeviceGetGlobalTimestamps` reads.
    pub fn device_ticks(&self, device: u32, host_ns: u64) -> u64 {
        self.ticks(device, host_ns, self.bits)
    }

    /// What an event records.
    pub fn kernel_ticks(&self, device: u32, host_ns: u64) -> u64 {
        self.ticks(device, host_ns, self.kernel_bits)
    }

    fn ticks(&self, device: u32, host_ns: u64, bits: u32) -> u64 {
        let speed = PPM.saturating_add_signed(self.drift_ppm.into());
        let scaled = u128::from(host_ns - self.origin_ns) * u128::from(self.rate_hz) * speed;
        let elapsed = (scaled / (PPM * u128::from(NS_PER_SECOND))) as u64;
        let start = self.start_tick.wrapping_add(self.skew_ticks.wrapping_mul(device.into()));
        start.wrapping_add(elapsed) & (u64::MAX >> (u64::BITS - bits))
    }
}

#[test]
fn an_hour_of_drift_and_a_wrap_come_out_exactly() {
    let clock = Clock {
        origin_ns: 5,
        start_tick: 7,
        skew_ticks: 100,
        rate_hz: 19_200_000,
        drift_ppm: 200,
        bits: 64,
        kernel_bits: 32,
    };
    let (hour, ticks) = (5 + 3600 * NS_PER_SECOND, 7 + 69_120_000_000 + 13_824_000);
    assert_eq!(clock.device_ticks(0, hour), ticks);
    assert_eq!(clock.kernel_ticks(1, hour), (ticks + 100) % (1 << 32));
}
