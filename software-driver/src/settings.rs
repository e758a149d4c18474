//! The environment variables, read once. One that does not parse is named on stderr and fails every call.

use std::env;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use crate::abi::process;
use crate::faults::{Faults, Quirk};
use crate::log::Log;
use crate::model::clock::Clock;

const PREFIX: &str = "ZE_SOFTWARE_DRIVER_";
const ANY: RangeInclusive<i128> = 0..=u64::MAX as i128;

pub struct Settings {
    pub clock: Clock,
    /// The time of a launch before its groups are counted.
    pub launch_ns: u64,
    /// The time that each group adds to a launch.
    pub group_ns: u64,
    pub faults: Faults,
    pub log: Option<Log>,
}

/// The settings, unless one is bad.
pub fn settings() -> Option<&'static Settings> {
    static SETTINGS: LazyLock<Option<Settings>> =
        LazyLock::new(|| Settings::read().inspect_err(|error| eprintln!("software driver: {error}")).ok());
    SETTINGS.as_ref()
}

impl Settings {
    fn read() -> Result<Self, String> {
        let bits = number("BITS", 36, 8..=64)? as u32;
        let clock = Clock {
            origin_ns: process::now_ns(),
            rate_hz: number("RATE", 19_200_000, 1..=1_000_000_000_000)? as u64,
            bits,
            kernel_bits: number("KERNEL_BITS", bits.min(32).into(), 8..=bits.into())? as u32,
            start_tick: number("START_TICK", 1_000_000, ANY)? as u64,
            skew_ticks: number("SKEW_TICKS", 123_456_789, ANY)? as u64,
            drift_ppm: number("DRIFT_PPM", 0, -999_999..=1_000_000)? as i64,
        };
        let faults = Faults::parse(&text("FAULTS").unwrap_or_default())
            .map_err(|error| format!("{PREFIX}FAULTS: {error}"))?;
        if faults.strikes(Quirk::AbortAfterTeardown) {
            process::watch_for_teardown();
        }
        let log_calls = number("LOG_CALLS", 1, 0..=1)? == 1;
        let log = env::var_os(format!("{PREFIX}LOG")).filter(|path| !path.is_empty()).map(|path| {
            Log::open(path.as_ref(), log_calls)
                .map_err(|error| format!("{PREFIX}LOG: cannot open {}: {error}", path.display()))
        });
        Ok(Self {
            clock,
            launch_ns: number("LAUNCH_NS", 2_000, ANY)? as u64,
            group_ns: number("GROUP_NS", 100, ANY)? as u64,
            faults,
            log: log.transpose()?,
        })
    }
}

fn text(name: &str) -> Option<String> {
    let value = env::var_os(format!("{PREFIX}{name}"))?;
    Some(value.to_string_lossy().trim().to_owned()).filter(|value| !value.is_empty())
}

fn number(name: &str, default: i128, range: RangeInclusive<i128>) -> Result<i128, String> {
    let Some(value) = text(name) else { return Ok(default) };
    parse_integer(&value).filter(|number| range.contains(number)).ok_or_else(|| {
        format!("{PREFIX}{name}: {value:?} is not an integer from {} to {}", range.start(), range.end())
    })
}

/// Decimal or `0x` hexadecimal, with `_` allowed between digits.
pub fn parse_integer<T: TryFrom<i128>>(text: &str) -> Option<T> {
    let digits = text.replace('_', "").to_ascii_lowercase();
    let number = match digits.strip_prefix("0x") {
        Some(hex) => i128::from_str_radix(hex, 16),
        None => digits.parse(),
    };
    number.ok()?.try_into().ok()
}
