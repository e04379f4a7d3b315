//! Lengths of time and sizes, as Flink's options write them.

use std::time::Duration;

/// A length of time such as `10 s`. A bare number is milliseconds.
pub fn duration(text: &str) -> Option<Duration> {
    const UNITS: &[(&str, u64)] = &[
        ("ns nano nanos nanosecond nanoseconds", 1),
        ("µs us micro micros microsecond microseconds", 1_000),
        (" ms milli millis millisecond milliseconds", 1_000_000),
        ("s sec secs second seconds", 1_000_000_000),
        ("m min minute minutes", 60_000_000_000),
        ("h hour hours", 3_600_000_000_000),
        ("d day days", 86_400_000_000_000),
    ];
    quantity(text, UNITS).map(Duration::from_nanos)
}

/// A number of bytes such as `128 MB`.
pub fn size(text: &str) -> Option<u64> {
    const UNITS: &[(&str, u64)] = &[
        (" b bytes", 1),
        ("k kb kibibytes", 1 << 10),
        ("m mb mebibytes", 1 << 20),
        ("g gb gibibytes", 1 << 30),
        ("t tb tebibytes", 1 << 40),
    ];
    quantity(text, UNITS)
}

/// A whole number and a unit. Each entry of `units` lists its spellings, where a leading space admits no unit.
fn quantity(text: &str, units: &[(&str, u64)]) -> Option<u64> {
    let text = text.trim().to_lowercase();
    let (number, unit) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    let (_, factor) = units.iter().find(|(names, _)| names.split(' ').any(|name| name == unit.trim()))?;
    number.parse::<u64>().ok()?.checked_mul(*factor)
}
