//! Functions of the time between two points: `TIMESTAMPADD`, `TIMESTAMPDIFF` and `OVERLAPS`.

use flinkc_core::types::calendar::MILLIS_PER_DAY;
use flinkc_core::types::{Date, Timestamp, Zone};
use flinkc_core::{DataType, Error, Kind, Result};
use flinkc_declare::function;

use super::point::{self, Point, add_months};
use super::unit::{Unit, keyword};
use crate::declaration::{Argument, Prepare, Site};

/// `x` moved by `count` units, from MILLENNIUM down to NANOSECOND. The result has the type of `x`, made finer
/// where the unit needs it: hours added to a `DATE` give a `TIMESTAMP(6)`.
#[function(
    "TIMESTAMPADD(unit KEYWORD, count INTEGRAL, x TIMESTAMP) -> TIMESTAMP",
    "TIMESTAMPADD(unit KEYWORD, count INTEGRAL, x TIMESTAMP_LTZ) -> TIMESTAMP_LTZ",
    "TIMESTAMPADD(unit KEYWORD, count INTEGRAL, x DATE) -> DATE",
    "TIMESTAMPADD(unit KEYWORD, count INTEGRAL, x TIME) -> TIME",
    returns = fine_enough_for_the_unit,
    example = "TIMESTAMPADD(WEEK, 2, DATE '2024-02-20')" => "2024-03-05",
    example = "TIMESTAMPADD(MICROSECOND, -1, TIMESTAMP '2024-01-01 00:00:00')" => "2023-12-31 23:59:59.999999",
)]
fn timestamp_add(site: &Site, unit: &Unit, count: i64, x: i128) -> i128 {
    point::result(site, unit.add(Point::argument(site, 2, x).timestamp, count))
}

fn fine_enough_for_the_unit(arguments: &[Argument<'_>]) -> Result<DataType> {
    let unit = Unit::prepare(&keyword(&arguments[0]))?;
    let digits = match unit {
        Unit::Nanos(1) => 9,
        Unit::Nanos(_) => 6,
        Unit::Millis(1) => 3,
        _ => 0,
    };
    let kind = match arguments[2].ty.kind {
        Kind::Timestamp(precision) => Kind::Timestamp(precision.max(digits)),
        Kind::TimestampLtz(precision) => Kind::TimestampLtz(precision.max(digits)),
        Kind::Time(precision) => Kind::Time(precision.max(digits.min(3))),
        _ if unit.is_on_the_calendar() => Kind::Date,
        _ => Kind::Timestamp(digits.max(6)),
    };
    Ok(kind.not_null())
}

/// The whole units from `start` to `end`, which are negative if `end` comes first. The result is an `INT`, and for
/// NANOSECOND a `BIGINT`.
#[function(
    "TIMESTAMPDIFF(unit KEYWORD, start TIMESTAMP, end TIMESTAMP) -> INT",
    "TIMESTAMPDIFF(unit KEYWORD, start TIMESTAMP_LTZ, end TIMESTAMP_LTZ) -> INT",
    "TIMESTAMPDIFF(unit KEYWORD, start DATE, end DATE) -> INT",
    "TIMESTAMPDIFF(unit KEYWORD, start DATE, end TIMESTAMP) -> INT",
    "TIMESTAMPDIFF(unit KEYWORD, start TIMESTAMP, end DATE) -> INT",
    "TIMESTAMPDIFF(unit KEYWORD, start TIME, end TIME) -> INT",
    returns = count_type,
    example = "TIMESTAMPDIFF(DAY, DATE '2024-02-01', TIMESTAMP '2024-03-01 23:00:00')" => "29",
    example = "TIMESTAMPDIFF(MONTH, TIMESTAMP '2024-03-15 12:00:00', TIMESTAMP '2024-02-15 11:00:00')" => "-1",
)]
fn timestamp_diff(site: &Site, unit: &Unit, start: i128, end: i128) -> Result<i64> {
    let count = unit.between(Point::argument(site, 1, start).timestamp, Point::argument(site, 2, end).timestamp);
    let fitted = match site.result().kind {
        Kind::Int => i32::try_from(count).map(i64::from),
        _ => i64::try_from(count),
    };
    fitted.map_err(|_| {
        Error::new(format!("the difference {count} does not fit in {}", site.result().with_nullable(true)))
            .with_help("use a larger unit, or EXTRACT(EPOCH FROM end - start) for seconds as a BIGINT")
    })
}

fn count_type(arguments: &[Argument<'_>]) -> Result<DataType> {
    let unit = Unit::prepare(&keyword(&arguments[0]))?;
    Ok(if unit == Unit::Nanos(1) { Kind::BigInt } else { Kind::Int }.not_null())
}

/// Whether two periods share a moment, if only an end. Each is two points in either order, or a point and an interval.
#[function(
    "OVERLAPS(start1 ANY, end1 ANY, start2 ANY, end2 ANY) -> BOOLEAN",
    syntax = "(start1, end1) OVERLAPS (start2, end2)",
    returns = periods_must_compare,
    example = "(TIME '09:00:00', INTERVAL '1' HOUR) OVERLAPS (TIME '10:00:00', TIME '11:00:00')" => "TRUE",
    example = "(DATE '2024-01-31', DATE '2024-01-01') OVERLAPS (DATE '2024-02-01', INTERVAL '1' MONTH)" => "FALSE",
)]
fn overlaps(
    site: &Site,
    zone: &Zone,
    start1: Option<i128>,
    end1: Option<i128>,
    start2: Option<i128>,
    end2: Option<i128>,
) -> Option<bool> {
    let [from1, to1] = period(site, zone, 0, start1, end1);
    let [from2, to2] = period(site, zone, 2, start2, end2);
    let in_order = |from: Option<Timestamp>, to: Option<Timestamp>| Some(from? <= to?);
    match (in_order(from1, to2), in_order(from2, to1)) {
        (Some(false), _) | (_, Some(false)) => Some(false),
        (first, second) => first.and(second),
    }
}

/// The period whose arguments start at `index`, earlier end first. As in Flink, a pair with a NULL counts as reversed.
fn period(site: &Site, zone: &Zone, index: usize, start: Option<i128>, end: Option<i128>) -> [Option<Timestamp>; 2] {
    let types = site.arguments();
    let has_instants = types.iter().any(|ty| matches!(ty.kind, Kind::TimestampLtz(_)));
    let comparable = |point: Point| if has_instants { point.instant(zone) } else { point.timestamp };
    let start = start.map(|start| comparable(Point::argument(site, index, start)));
    let end = end.and_then(|end| match (&types[index].kind, &types[index + 1].kind) {
        (_, Kind::IntervalMonths) => Some(add_months(start?, end as i64)),
        (Kind::Date, Kind::IntervalMillis) => Some(start?.plus_millis(end as i64 / MILLIS_PER_DAY * MILLIS_PER_DAY)),
        (Kind::Time(_), Kind::IntervalMillis) => Some(Date::default().at(start?.plus_millis(end as i64).time())),
        (_, Kind::IntervalMillis) => Some(start?.plus_millis(end as i64)),
        _ => Some(comparable(Point::argument(site, index + 1, end))),
    });
    if start.is_some() && start <= end { [start, end] } else { [end, start] }
}

fn periods_must_compare(arguments: &[Argument<'_>]) -> Result<DataType> {
    let is_time = |kind: &Kind| matches!(kind, Kind::Time(_));
    let of_times = arguments.iter().any(|argument| is_time(&argument.ty.kind));
    for (index, Argument { ty, .. }) in arguments.iter().enumerate() {
        let is_point = if of_times { is_time(&ty.kind) } else { ty.kind.is_timestamp() || ty.kind == Kind::Date };
        if !(is_point || ty.kind == Kind::Null || index % 2 == 1 && ty.kind.is_interval()) {
            let end = ["start", "end"][index % 2];
            return Err(Error::new(format!(
                "this period cannot {end} with a value of type {}",
                ty.with_nullable(true)
            ))
            .with_help("give both periods as times, or both as dates or timestamps; an end may be an interval"));
        }
    }
    Ok(Kind::Boolean.nullable())
}
