//! What SQL cases cannot show: extreme values, an injected clock, and the wording of errors.

use std::sync::Arc;

use flinkc_core::types::{Timestamp, Zone};
use flinkc_core::{Context, Environment, Kind};

use super::field::Field;
use super::pattern::{Lenient, Strict};
use super::point::Point;
use super::unit::Unit;
use super::zones::NamedZone;
use super::{clock, epoch, operators, rounding, span};
use crate::cast::parse_timestamp;
use crate::declaration::{Prepare, Site};

const EVERY_LETTER: &str = "GGGG u yy YYYY QQQQ MMM w W d D F EEEE e a H k K h m s SSS n N A XXX x O Z VV z zzzz";

fn at(text: &str) -> Timestamp {
    parse_timestamp(text).unwrap()
}

/// Tokyo, where the clock stands at 05:00:01.5 on 1 January 2030.
fn context() -> Context {
    let clock = Arc::new(|| at("2029-12-31 20:00:01.5"));
    Context::new(Environment { clock, ..Environment::new(Some("Asia/Tokyo")).unwrap() })
}

fn site(arguments: &[Kind], result: Kind) -> Site {
    Site::new(arguments.iter().map(|kind| kind.clone().not_null()).collect(), result.not_null())
}

fn written(pattern: &str, timestamp: Timestamp) -> String {
    let (cx, point) = (context(), Point { timestamp, is_instant: false });
    String::from_utf8(Strict::prepare(pattern).unwrap().0.format(&cx, point, &Zone::UTC).to_vec()).unwrap()
}

fn refusal<T: Prepare>(text: &str) -> String {
    T::prepare(text).map(drop).unwrap_err().to_string()
}

#[test]
fn the_clock_is_read_in_the_session_zone() {
    let cx = context();
    assert_eq!(clock::now::call(&cx), at("2029-12-31 20:00:01.5").to_wide());
    assert_eq!(clock::local_timestamp::call(&cx), at("2030-01-01 05:00:01.5").to_wide());
    assert_eq!(clock::current_date::call(&cx), at("2030-01-01").date().days());
    assert_eq!(clock::current_time::call(&cx), (5 * 3600 + 1) * 1000);
    assert_eq!(clock::unix_time::call(&cx), 1_893_441_601);
}

#[test]
fn a_short_year_lies_from_80_years_ago_to_20_ahead() {
    let read = |text: &str| Lenient::prepare("yy-MM-dd").unwrap().0.parse(&context(), text.as_bytes()).unwrap().local;
    assert_eq!((read("49-12-31"), read("50-01-01")), (at("2049-12-31"), at("1950-01-01")));
}

#[test]
fn a_template_writes_what_the_general_writer_does() {
    for step in -3000..12_000 {
        let timestamp = Timestamp::from_millis(step * 23_456_789_123).with_nanosecond((step * step * 7) as u32);
        for pattern in ["yyyy-MM-dd HH:mm:ss.SSS", "uuuu/yy 'é' SSSSSSSSS", "HHmm"] {
            // A section has no template.
            assert_eq!(written(pattern, timestamp), written(&format!("[{pattern}]"), timestamp));
        }
    }
    assert_eq!(written("yyyy-MM", Timestamp::from_millis(253_402_300_800_000)), "+10000-01");
}

#[test]
fn both_dialects_read_back_what_a_pattern_writes() {
    let cx = context();
    for pattern in ["yyyyMMddHHmmssSSS", "EEEE, d MMMM y h:m:s.SSS a", "yyyy D kk mm ss SSS", "YYYY w E H m s SSS"] {
        for step in 0..800 {
            let timestamp = Timestamp::from_millis(step * 987_654_321);
            let text = written(pattern, timestamp);
            for reader in [Strict::prepare(pattern).unwrap().0, Lenient::prepare(pattern).unwrap().0] {
                assert_eq!(reader.parse(&cx, text.as_bytes()).map(|reading| reading.local), Some(timestamp), "{text}");
            }
        }
    }
}

#[test]
fn extreme_values_do_not_panic() {
    let cx = context();
    let extremes = [i64::MIN, i64::MIN + 1, -1, 0, i64::from(i32::MAX) * 86_400_000, i64::MAX];
    let instant = Kind::TimestampLtz(9);
    for (millis, count) in extremes.into_iter().flat_map(|millis| extremes.map(|count| (millis, count))) {
        let (x, y) = (Timestamp::from_millis(millis).to_wide(), Timestamp::from_millis(count).to_wide());
        written(EVERY_LETTER, Timestamp::from_millis(millis));
        Field::Nanosecond.of_millis(millis);
        operators::timestamp_minus_months::call(&cx, x, count as i32);
        operators::time_minus_millis::call(&cx, 1, count);
        for unit in ["MILLENNIUM", "MONTH", "WEEK", "SECOND", "MICROSECOND"].map(str::as_bytes) {
            rounding::ceil::call(&cx, &site(&[instant.clone(), Kind::STRING], instant.clone()), x, unit).unwrap();
            let site = site(&[Kind::STRING, instant.clone(), instant.clone()], Kind::Int);
            span::timestamp_add::call(&cx, &site, unit, count, x).unwrap();
            _ = span::timestamp_diff::call(&cx, &site, unit, x, y);
        }
    }
    let site = site(&[Kind::Double, Kind::Int], instant);
    for count in [f64::NAN, f64::INFINITY, f64::MIN] {
        assert_eq!(epoch::from_double::call(&cx, &site, count, 0), Ok(None));
    }
}

#[test]
fn huge_numbers_in_text_do_not_panic() {
    let cx = context();
    for pattern in ["y M d H m s", "y D A", "Y w E N", "y Q k", "yy K n"] {
        for number in ["0", "999999", "999999999", "99999999999999999999"] {
            let text = pattern.split(' ').map(|field| if field == "E" { "Mon" } else { number });
            let text = text.collect::<Vec<_>>().join(" ");
            assert!(Strict::prepare(pattern).unwrap().0.parse(&cx, text.as_bytes()).is_none(), "{pattern}: {text}");
            _ = Lenient::prepare(pattern).map(|pattern| pattern.0.parse(&cx, text.as_bytes()));
        }
    }
    assert_eq!(written(&format!("{}d", "[".repeat(999)), Timestamp::default()), "1");
}

#[test]
fn a_bad_argument_is_named_with_its_fix() {
    assert!(refusal::<Strict>("yyyy-MM-ddTHH").contains("'yyyy-MM-ddTHH' cannot use 'T'\n  help: write fields"));
    assert!(refusal::<Lenient>("HH 'o").contains("has a quote that is not closed"));
    assert!(refusal::<Strict>(&"[".repeat(100_000)).contains("is over the limit of 1000 bytes"));
    assert!(refusal::<Unit>("minuet").ends_with("did you mean MINUTE?"));
    assert!(refusal::<NamedZone>("Europe/Atlantis").starts_with("'Europe/Atlantis' is not a time zone"));
}

#[test]
fn a_difference_beyond_an_int_is_an_error() {
    let site = site(&[Kind::STRING, Kind::Date, Kind::Date], Kind::Int);
    let error = span::timestamp_diff::call(&context(), &site, b"MILLISECOND", 0, 25).unwrap_err();
    assert_eq!(error.message(), "the difference 2160000000 does not fit in INT");
}
