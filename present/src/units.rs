//! Durations, byte counts and counts as people read them.

/// Such as `850 ns`, `12.4 µs` or `3.20 s`.
pub fn duration(nanos: f64) -> String {
    scaled(nanos, 1000.0, &["ns", "µs", "ms", "s"])
}

/// Such as `512 B` or `1.50 MiB`.
pub fn bytes(bytes: u64) -> String {
    scaled(bytes as f64, 1024.0, &["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"])
}

/// Such as `1,234,567`.
pub fn count(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", count(number / 1000), number % 1000),
    }
}

/// Such as `1 call` or `1,200 calls`.
pub fn counted(number: u64, one: &str, several: &str) -> String {
    format!("{} {}", count(number), if number == 1 { one } else { several })
}

/// Three significant digits of the largest unit that fits. The first unit has no fractions.
fn scaled(mut value: f64, step: f64, units: &[&str]) -> String {
    let mut unit = 0;
    while value.abs().round() >= step && unit + 1 < units.len() {
        value /= step;
        unit += 1;
    }
    let decimals = match value.abs() {
        _ if unit == 0 => 0,
        ..9.995 => 2,
        ..99.95 => 1,
        _ => 0,
    };
    format!("{value:.decimals$} {}", units[unit])
}

#[test]
fn values_round_into_the_next_unit() {
    let durations = [0.0, 850.4, 999.6, 12_400.0, 99_960.0, 7.2e12].map(duration);
    assert_eq!(durations, ["0 ns", "850 ns", "1.00 µs", "12.4 µs", "100 µs", "7200 s"]);
    assert_eq!([1023, 3 << 19, u64::MAX].map(bytes), ["1023 B", "1.50 MiB", "16.0 EiB"]);
    assert_eq!([0, 999, 1_002_030].map(count), ["0", "999", "1,002,030"]);
}
