//! Dates and times.

pub mod clock;
pub mod epoch;
pub mod extract;
mod field;
pub mod formatting;
pub mod operators;
pub mod parsing;
mod pattern;
mod point;
pub mod rounding;
pub mod span;
#[cfg(test)]
mod tests;
mod unit;
mod zones;

pub use pattern::Strict;

crate::group!("Dates and times":
    clock::now,
    clock::current_watermark,
    clock::local_timestamp,
    clock::current_date,
    clock::current_time,
    clock::unix_time,
    operators::timestamp_plus_millis,
    operators::timestamp_minus_millis,
    operators::timestamp_plus_months,
    operators::timestamp_minus_months,
    operators::date_plus_millis,
    operators::date_minus_millis,
    operators::date_plus_months,
    operators::date_minus_months,
    operators::time_plus_millis,
    operators::time_minus_millis,
    operators::time_plus_months,
    operators::interval_plus_point,
    operators::elapsed,
    operators::interval_plus,
    operators::interval_minus,
    operators::interval_negate,
    operators::interval_times,
    operators::interval_times_fraction,
    operators::fraction_times_interval,
    operators::interval_divide,
    span::timestamp_add,
    span::timestamp_diff,
    span::overlaps,
    extract::extract,
    extract::year,
    extract::quarter,
    extract::month,
    extract::week,
    extract::day_of_year,
    extract::day_of_month,
    extract::day_of_week,
    extract::hour,
    extract::minute,
    extract::second,
    rounding::floor,
    rounding::ceil,
    rounding::date_trunc,
    rounding::last_day,
    formatting::date_format,
    formatting::reformat,
    formatting::from_unix_time,
    formatting::convert_tz,
    parsing::to_date,
    parsing::to_date_by_pattern,
    parsing::to_timestamp,
    parsing::to_timestamp_by_pattern,
    parsing::to_instant,
    parsing::to_instant_by_pattern,
    parsing::unix_timestamp,
    epoch::from_count,
    epoch::from_decimal,
    epoch::from_double,
    epoch::to_seconds,
);
