//! Time zones, named as Java names them.

use jiff::tz::{AmbiguousOffset, Offset, TimeZone};

use super::Timestamp;
use crate::error::{Error, Result, quoted};

/// The rules that relate instants to local time.
#[derive(Clone, Debug)]
pub struct Zone(TimeZone);

impl Zone {
    /// Coordinated universal time.
    pub const UTC: Self = Self(TimeZone::UTC);

    /// The machine's zone, or UTC if it has none.
    pub fn system() -> Self {
        TimeZone::try_system().map_or(Self::UTC, Self)
    }

    /// A region such as `Europe/Berlin`, or an offset such as `GMT+08:00`.
    pub fn named(name: &str) -> Result<Self> {
        if matches!(name, "UTC" | "GMT" | "Z") {
            return Ok(Self::UTC);
        }
        fixed_offset(name).map(TimeZone::fixed).or_else(|| TimeZone::get(name).ok()).map(Self).ok_or_else(|| {
            Error::new(format!("{} is not a time zone", quoted(name)))
                .with_help("use a region such as 'Europe/Berlin', or an offset such as 'GMT+08:00'")
        })
    }

    /// The underlying rules.
    pub fn rules(&self) -> &TimeZone {
        &self.0
    }

    /// Seconds east of UTC at an instant.
    #[inline]
    pub fn offset_at(&self, instant: Timestamp) -> i32 {
        self.0.to_offset(clamped(instant)).seconds()
    }

    /// Lends the zone's abbreviation at an instant, such as `CEST` or `+03`.
    pub fn with_abbreviation<T>(&self, instant: Timestamp, read: impl FnOnce(&str) -> T) -> T {
        read(self.0.to_offset_info(clamped(instant)).abbreviation())
    }

    /// What a clock in this zone shows at an instant.
    #[inline]
    pub fn to_local(&self, instant: Timestamp) -> Timestamp {
        instant.plus_millis(i64::from(self.offset_at(instant)) * 1000)
    }

    /// When a clock in this zone shows `local`. Around a change of offset, the earlier offset counts.
    pub fn to_instant(&self, local: Timestamp) -> Timestamp {
        self.resolve(local, |before, _| before)
    }

    /// Like [`Zone::to_instant`], but a time that the clock shows twice means the second one.
    pub fn to_later_instant(&self, local: Timestamp) -> Timestamp {
        self.resolve(local, |_, after| after)
    }

    /// The last instant at which a clock in this zone shows less than `local`.
    pub fn last_instant_before(&self, local: Timestamp) -> Timestamp {
        let latest = self.to_later_instant(local.plus_millis(-1));
        if self.to_local(latest) < local {
            return latest;
        }
        // The clock skips that time.
        let jump = self.0.preceding(clamped(latest.plus_millis(1000))).next();
        jump.map_or(latest, |jump| Timestamp::from_millis(jump.timestamp().as_millisecond() - 1))
    }

    fn resolve(&self, local: Timestamp, in_a_fold: fn(Offset, Offset) -> Offset) -> Timestamp {
        let offset = match self.0.to_ambiguous_timestamp(Offset::UTC.to_datetime(clamped(local))).offset() {
            AmbiguousOffset::Unambiguous { offset } | AmbiguousOffset::Gap { before: offset, .. } => offset,
            AmbiguousOffset::Fold { before, after } => in_a_fold(before, after),
        };
        local.plus_millis(i64::from(offset.seconds()) * -1000)
    }
}

/// Zone rules end near the years -9999 and 9999; their first and last offsets hold beyond.
#[inline]
fn clamped(time: Timestamp) -> jiff::Timestamp {
    let limit = if time.millis() < 0 { jiff::Timestamp::MIN } else { jiff::Timestamp::MAX };
    jiff::Timestamp::from_second(time.millis().div_euclid(1000)).unwrap_or(limit)
}

fn fixed_offset(name: &str) -> Option<Offset> {
    let name = ["GMT", "UTC", "UT"].iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name);
    let (sign, digits) = name.split_at_checked(1)?;
    let sign = [("+", 1), ("-", -1)].into_iter().find(|(symbol, _)| *symbol == sign)?.1;
    let (hours, minutes) = match digits.split_once(':') {
        Some(parts) => parts,
        None if digits.len() == 4 => digits.split_at_checked(2)?,
        None => (digits, "0"),
    };
    let (hours, minutes) = (hours.parse::<u8>().ok()?, minutes.parse::<u8>().ok()?);
    let seconds = sign * (i32::from(hours) * 3600 + i32::from(minutes) * 60);
    (hours <= 18 && minutes < 60).then(|| Offset::from_seconds(seconds).ok())?
}
