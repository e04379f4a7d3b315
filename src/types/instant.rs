//! Points in time.

use std::fmt;
use std::str::FromStr;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use flinkc_core::error::quoted;

use crate::{Error, Result, Time, Timestamp};

/// A SQL `TIMESTAMP_LTZ`: an instant, to the nanosecond. It prints and parses as in RFC 3339.
///
/// ```
/// let instant: flinkc::TimestampLtz = "2025-01-31T13:05:00+01:00".parse()?;
/// assert_eq!(instant.to_string(), "2025-01-31T12:05:00Z");
/// # Ok::<(), flinkc::Error>(())
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TimestampLtz(Timestamp);

impl TimestampLtz {
    /// What the machine's clock shows.
    pub fn now() -> Self {
        SystemTime::now().into()
    }

    /// The instant that lies `millis` after the Unix epoch.
    pub const fn from_millis(millis: i64) -> Self {
        Self(Timestamp::from_millis(millis))
    }

    /// Whole milliseconds since the Unix epoch.
    pub const fn millis(self) -> i64 {
        self.0.millis()
    }

    /// The instant at which it is this date and time in UTC.
    pub const fn from_utc(utc: Timestamp) -> Self {
        Self(utc)
    }

    /// The date and time in UTC.
    pub const fn to_utc(self) -> Timestamp {
        self.0
    }
}

/// A time that is millions of years away saturates, and no table takes it.
impl From<SystemTime> for TimestampLtz {
    fn from(time: SystemTime) -> Self {
        const NANOS_PER_SECOND: i128 = 1_000_000_000;
        const MOST_SECONDS: i128 = (i64::MAX / 1000 - 1) as i128;
        let nanos = match time.duration_since(UNIX_EPOCH) {
            Ok(after) => after.as_nanos() as i128,
            Err(before) => -(before.duration().as_nanos() as i128),
        };
        let seconds = nanos.div_euclid(NANOS_PER_SECOND).clamp(-MOST_SECONDS, MOST_SECONDS) as i64;
        Self(Timestamp::from_millis(seconds * 1000).with_nanosecond(nanos.rem_euclid(NANOS_PER_SECOND) as u32))
    }
}

impl TryFrom<TimestampLtz> for SystemTime {
    type Error = Error;

    fn try_from(instant: TimestampLtz) -> Result<Self> {
        let seconds = instant.millis().div_euclid(1000);
        let distance = Duration::from_secs(seconds.unsigned_abs());
        let whole = if seconds < 0 { UNIX_EPOCH.checked_sub(distance) } else { UNIX_EPOCH.checked_add(distance) };
        whole
            .and_then(|whole| whole.checked_add(Duration::from_nanos(instant.0.nanosecond().into())))
            .ok_or_else(|| Error::new(format!("{instant} is beyond the range of this machine's clock")))
    }
}

impl FromStr for TimestampLtz {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let instant = split_offset(text).and_then(|(local, offset)| {
            local.parse::<Timestamp>().ok().map(|local| Self(local.plus_millis(-i64::from(offset))))
        });
        instant.ok_or_else(|| {
            Error::new(format!("{} is not an instant", quoted(text)))
                .with_help("write it like '2025-01-31T13:05:00Z' or '2025-01-31T13:05:00+01:00'")
        })
    }
}

/// The local date and time, and its offset from UTC in milliseconds.
fn split_offset(text: &str) -> Option<(&str, i32)> {
    if let Some(local) = text.strip_suffix('Z') {
        return Some((local, 0));
    }
    let (local, offset) = text.split_at(text.rfind(['+', '-'])?);
    let millis = format!("{}:00", &offset[1..]).parse::<Time>().ok()?.millis();
    Some((local, if offset.starts_with('-') { -millis } else { millis }))
}

/// A precision, as in `{:.3}`, is the least number of digits in the fraction.
impl fmt::Display for TimestampLtz {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}Z", format!("{:.*}", f.precision().unwrap_or(0), self.0).replace(' ', "T"))
    }
}

impl fmt::Debug for TimestampLtz {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_system_time_survives_the_round_trip() {
        let before_1970 = UNIX_EPOCH - Duration::from_millis(1500);
        assert_eq!(TimestampLtz::from(before_1970).to_string(), "1969-12-31T23:59:58.5Z");
        for time in [before_1970, UNIX_EPOCH + Duration::new(1_700_000_000, 123_456_700)] {
            assert_eq!(SystemTime::try_from(TimestampLtz::from(time)), Ok(time));
        }
    }

    #[test]
    fn an_instant_needs_its_offset() {
        assert_eq!("1970-01-01 00:00:00-01:30".parse(), Ok(TimestampLtz::from_millis(5_400_000)));
        for text in ["2025-01-31 13:05:00", "2025-01-31", "2025-01-31T13:05:00+1", "Z"] {
            assert!(text.parse::<TimestampLtz>().is_err(), "{text}");
        }
    }
}
