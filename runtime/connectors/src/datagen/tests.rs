use std::collections::BTreeSet;

use flinkc_core::{Field, Kind};

use super::*;
use crate::check_source;
use crate::testing::{Pairs, World, assert_has, drain, shown, table};

fn datagen(kind: Kind, options: Pairs<'_>) -> Table {
    table(&[("v", kind)], &[&[("connector", "datagen")], options].concat())
}

/// The different values among a thousand.
fn values(kind: Kind, options: Pairs<'_>) -> Vec<String> {
    let table = datagen(kind, &[options, &[("number-of-rows", "1000"), ("rows-per-second", "1000000")]].concat());
    BTreeSet::from_iter(shown(&table, &World::new().batch(&table).unwrap())).into_iter().collect()
}

#[test]
fn random_values_cover_their_range_and_no_more() {
    let range = |min, max| [("fields.v.min", min), ("fields.v.max", max)];
    assert_eq!(values(Kind::TinyInt, &range("126", "127")), ["(126)", "(127)"]);
    assert_eq!(values(Kind::Decimal(3, 2), &range("-0.01", "0.01")), ["(-0.01)", "(0.00)", "(0.01)"]);
    assert_eq!(values(Kind::Double, &range("0.1", "0.1")), ["(0.1)"]);
    assert_eq!(values(Kind::Boolean, &[("fields.v.null-rate", "0.5")]), ["(FALSE)", "(NULL)", "(TRUE)"]);
    let recent = values(Kind::Timestamp(0), &[("fields.v.max-past", "1 s")]);
    assert_eq!(recent.first().unwrap(), "(2023-11-14 22:13:19)");
    let texts = values(Kind::Varchar(9), &[("fields.v.length", "2"), ("fields.v.var-len", "true")]);
    assert_eq!(BTreeSet::from_iter(texts.iter().map(|text| text.len() - 2)), [1, 2].into());
}

#[test]
fn nested_values_take_nested_options() {
    let map = Kind::map(Kind::Int.nullable(), Kind::array(Kind::Char(0).nullable()).nullable());
    let options = [("fields.v.m.key.min", "7"), ("fields.v.m.key.max", "7"), ("fields.v.m.value.length", "2")];
    assert_eq!(values(Kind::row(vec![Field::new("m", map.nullable())]), &options), ["(({7=[, ]}))"]);
}

#[test]
fn a_sequence_ends_the_table_even_at_the_end_of_its_type() {
    let max = i64::MAX.to_string();
    let options =
        [("fields.v.kind", "sequence"), ("fields.v.start", &(i64::MAX - 1).to_string()), ("fields.v.end", &max)];
    let table = datagen(Kind::BigInt, &options);
    assert!(check_source(&table, &mut Vec::new()).unwrap().bounded);
    assert_eq!(World::new().read(&table).unwrap(), format!("({})({max})", i64::MAX - 1));
}

#[test]
fn rows_come_at_the_rate_of_the_clock() {
    let (world, table) = (World::new(), datagen(Kind::Int, &[("rows-per-second", "2")]));
    assert!(!check_source(&table, &mut Vec::new()).unwrap().bounded);
    let mut source = world.source(&table).unwrap();
    for (millis, rows) in [(0, 1), (400, 0), (100, 1), (1_000_000, 2000)] {
        world.pass(millis);
        let (batch, progress) = drain(&mut *source).unwrap();
        assert_eq!((batch.len(), progress), (rows, Progress::Idle));
    }
}

#[test]
fn impossible_options_are_refused() {
    let sequence = |start, end| [("fields.v.kind", "sequence"), ("fields.v.start", start), ("fields.v.end", end)];
    let strings = Kind::array(Kind::STRING.nullable());
    for (kind, options, expected) in [
        (Kind::Int, &[("fields.v.min", "2"), ("fields.v.max", "1")][..], "'fields.v.min' is above 'fields.v.max'"),
        (Kind::Int, &sequence("2", "1"), "is above"),
        (Kind::TinyInt, &sequence("1", "128"), "fits TINYINT"),
        (Kind::Int, &sequence("1", "2")[..2], "'fields.v.end' is missing"),
        (Kind::Date, &sequence("1", "2"), "cannot have the type DATE"),
        (Kind::Varchar(5), &[("fields.v.length", "6")], "fits VARCHAR(5)"),
        (Kind::Int, &[("fields.w.min", "1")], "did you mean 'fields.v.min'?"),
        (strings, &[("fields.v.length", "18446744073709551615")], "over the limit of 64 MiB"),
    ] {
        assert_has(&check_source(&datagen(kind, options), &mut Vec::new()).unwrap_err().error.to_string(), &[expected]);
    }
}
