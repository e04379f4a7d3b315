//! Each SQL type as a Rust type.

use std::collections::BTreeMap;

use flinkc::{Date, Decimal, Entries, Timestamp, TimestampLtz, flink_sql};

flink_sql!(mod all from "tests/rust/all_types.sql");

use all::query_1::{Everything, EverythingAddress, Query};

fn everything() -> Everything {
    let address = EverythingAddress { city: "Oslo".into(), floors: Some(vec![Some(1), None]) };
    Everything {
        flag: true,
        tiny: -8,
        small: -16,
        medium: -32,
        big: i64::MIN,
        single: 0.5,
        twice: Some(-0.25),
        price: "-12.34".parse().unwrap(),
        wide: Some("1234567890123456789012345678.0123456789".parse().unwrap()),
        code: Some("äö".into()),
        bytes: Some(vec![0, 255]),
        birthday: "1969-12-31".parse().unwrap(),
        alarm: "23:59:58.125".parse().unwrap(),
        coarse: "1969-12-31 23:59:59.25".parse().unwrap(),
        fine: "2025-01-31 13:05:00.123456789".parse().unwrap(),
        instant: "2025-01-31T13:05:00.5+01:00".parse().unwrap(),
        months: "-1-02".parse().unwrap(),
        millis: "+1 02:03:04.005".parse().unwrap(),
        tags: Some(vec!["a".into(), String::new()]),
        scores: Some(BTreeMap::from([(None, Some(1)), (Some("b".into()), None)])),
        weights: Some(Entries(vec![(1.5, true)])),
        bag: Some(BTreeMap::from([(Decimal::from(7), 2)])),
        address: Some(address.clone()),
        history: Some(vec![None, Some(address)]),
    }
}

#[test]
fn every_type_comes_back_as_it_went_in() {
    let mut query = Query::new().unwrap();
    for row in [everything(), Everything::default()] {
        let back = query.insert(&row).unwrap().owned().next().unwrap().row;
        let fields = |text: String| text.split_once(' ').unwrap().1.replace("0.00", "0");
        assert_eq!(fields(format!("{back:?}")), fields(format!("{row:?}")));
    }
}

#[test]
fn sql_sees_the_values_that_rust_meant() {
    use all::query_2::{Everything, Query};
    let ours = everything();
    let row = Everything {
        price: ours.price,
        birthday: ours.birthday,
        alarm: ours.alarm,
        fine: ours.fine,
        instant: ours.instant,
        months: ours.months,
        millis: ours.millis,
        tags: ours.tags,
        scores: ours.scores,
        bag: ours.bag,
        ..Everything::default()
    };
    assert_eq!(
        Query::new().unwrap().insert(row).unwrap().next().unwrap().row.text(),
        "(-12.34, 1969-12-31, 23:59:58.125, 2025-01-31 13:05:00.123456789, 2025-01-31 12:05:00.500, -1-02, \
         +1 02:03:04.005, [a, ], {NULL=1, b=NULL}, {7=2})"
    );
}

#[test]
fn digits_are_dropped_as_a_cast_drops_them() {
    let row = Everything {
        price: Decimal::new(1005, 3),
        coarse: "2025-01-31 13:05:00.129".parse().unwrap(),
        instant: "2025-01-31T13:05:00.123999Z".parse().unwrap(),
        ..everything()
    };
    let mut query = Query::new().unwrap();
    let back = query.insert(row).unwrap().next().unwrap().row;
    let texts = [back.price().to_string(), back.coarse().to_string(), back.instant().to_string()];
    assert_eq!(texts, ["1.01", "2025-01-31 13:05:00.12", "2025-01-31T13:05:00.123Z"]);
}

#[test]
fn a_value_that_does_not_fit_refuses_the_whole_call() {
    let twins = BTreeMap::from([(Decimal::new(10, 1), 1), (Decimal::new(11, 1), 1)]);
    let cases = [
        (Everything { price: 10_000.into(), ..everything() }, "`price`: 10000 does not fit DECIMAL(6, 2)"),
        (Everything { wide: Some(Decimal::new(i128::MIN, 10)), ..everything() }, "does not fit DECIMAL(38, 10)"),
        (Everything { code: Some("abc".into()), ..everything() }, "`code`: 'abc' does not fit VARCHAR(2)"),
        (Everything { bytes: Some(vec![0; 3]), ..everything() }, "a value of 3 bytes does not fit VARBINARY(2)"),
        (Everything { birthday: Date::from_days(i32::MAX), ..everything() }, "does not fit DATE"),
        (Everything { fine: Timestamp::from_millis(i64::MIN), ..everything() }, "does not fit TIMESTAMP(9)"),
        (Everything { instant: TimestampLtz::from_millis(i64::MAX), ..everything() }, "does not fit TIMESTAMP_LTZ(3)"),
        (Everything { weights: Some(Entries(vec![(0.0, true), (-0.0, true)])), ..everything() }, "two keys of a map"),
        (Everything { bag: Some(twins), ..everything() }, "two keys of a map are the same DECIMAL(10, 0)"),
        (Everything { bag: Some(BTreeMap::from([(1.into(), 0)])), ..everything() }, "a count below 1"),
    ];
    let mut query = Query::new().unwrap();
    for (row, expected) in cases {
        let error = query.insert_all(std::iter::repeat_n(&everything(), 1500).chain([&row])).unwrap_err();
        assert!(
            error.message().starts_with("a row of `everything`: ") && error.message().contains(expected),
            "{error}"
        );
    }
    assert_eq!(query.insert(everything()).unwrap().len(), 1);
}
