//! Functions that read the wall clock.

use flinkc_core::Context;
use flinkc_core::types::{Date, Time, Timestamp, Zone};
use flinkc_declare::function;

/// The instant at which the row is processed.
#[function(
    "CURRENT_TIMESTAMP() -> TIMESTAMP_LTZ(3)",
    "CURRENT_ROW_TIMESTAMP() -> TIMESTAMP_LTZ(3)",
    "NOW() -> TIMESTAMP_LTZ(3)",
    syntax = "CURRENT_TIMESTAMP, CURRENT_ROW_TIMESTAMP(), NOW()",
    volatile,
    example = "NOW() > TO_TIMESTAMP_LTZ(0)" => "TRUE",
)]
fn now(cx: &Context) -> Timestamp {
    (cx.environment().clock)().truncate(3)
}

/// The date and time in the session's zone.
#[function(
    "LOCALTIMESTAMP() -> TIMESTAMP(3)",
    syntax = "LOCALTIMESTAMP",
    volatile,
    example = "LOCALTIMESTAMP > TIMESTAMP '2020-01-01 00:00:00'" => "TRUE",
)]
fn local_timestamp(cx: &Context, zone: &Zone) -> Timestamp {
    zone.to_local(now(cx))
}

/// The date in the session's zone.
#[function(
    "CURRENT_DATE() -> DATE",
    syntax = "CURRENT_DATE",
    volatile,
    example = "CURRENT_DATE > DATE '2020-01-01'" => "TRUE",
)]
fn current_date(cx: &Context, zone: &Zone) -> Date {
    local_timestamp(cx, zone).date()
}

/// The time of day in the session's zone, in whole seconds.
#[function(
    "CURRENT_TIME() -> TIME(0)",
    "LOCALTIME() -> TIME(0)",
    syntax = "CURRENT_TIME, LOCALTIME",
    volatile,
    example = "CURRENT_TIME <= TIME '23:59:59'" => "TRUE",
)]
fn current_time(cx: &Context, zone: &Zone) -> Time {
    local_timestamp(cx, zone).truncate(0).time()
}

/// The seconds since 1970.
#[function("UNIX_TIMESTAMP() -> BIGINT", volatile, example = "UNIX_TIMESTAMP() > 1600000000" => "TRUE")]
fn unix_time(cx: &Context) -> i64 {
    now(cx).millis().div_euclid(1000)
}

/// The watermark that the row meets, or NULL before the first. A row whose `time` is not after it is late.
#[function(
    "CURRENT_WATERMARK(time TIMESTAMP) -> TIMESTAMP(3)",
    "CURRENT_WATERMARK(time TIMESTAMP_LTZ) -> TIMESTAMP_LTZ(3)",
    volatile,
    example = "CURRENT_WATERMARK(TIMESTAMP '2025-01-01 00:00:00')" => "NULL",
)]
fn current_watermark(cx: &Context, _time: Option<Timestamp>) -> Option<Timestamp> {
    Some(cx.watermark()).filter(|&watermark| watermark > i64::MIN && watermark < i64::MAX).map(Timestamp::from_millis)
}
