use super::*;
use crate::statistics;
use crate::testing::{gzip, shown, table, zstd};

const NUMBERED: &[(&str, Kind)] = &[("n", Kind::Int), ("s", Kind::STRING)];

fn lines(numbers: std::ops::Range<u64>) -> String {
    numbers.map(|n| format!("{:x},{n}\n", n.wrapping_mul(0x9e37_79b9_7f4a_7c15))).collect()
}

#[track_caller]
fn assert_near(estimate: u64, rows: u64, percent: u64) {
    assert!(estimate.abs_diff(rows) * 100 <= rows * percent, "{estimate} is not near {rows}");
}

#[test]
fn a_small_table_is_its_own_sample() {
    let world = World::new();
    world.save("sales/region=north/f", "tea\nmilk\n");
    world.save("sales/region=south/f", gzip(b"rice"));
    let table = sales(&world, &[]);
    let found = statistics(&table).unwrap();
    assert_eq!((found.rows, found.is_complete), (3, true));
    assert_eq!(shown(&table, &found.sample).concat(), "(tea, north)(milk, north)(rice, south)");
}

#[test]
fn a_sample_is_spread_over_a_large_file_and_follows_its_header() {
    let world = World::new();
    let text = format!("s,n\n{}", lines(0..50_000));
    world.save("in", &text);
    let found = statistics(&world.table("in", NUMBERED, &[])).unwrap();
    assert_eq!((found.bytes, found.is_complete), (text.len() as u64, false));
    assert_near(found.rows, 50_000, 2);
    let numbers: Vec<i32> = found.sample.iter().map(|(_, row)| flinkc_core::row::get(row, 1)).collect();
    assert!(numbers.is_sorted() && numbers.len() < 10_000 && numbers.last() > Some(&49_000));
}

#[test]
fn rows_are_estimated_for_many_files_packed_files_and_one_long_line() {
    let world = World::new();
    (0..200).for_each(|file| world.save(&format!("many/{file}"), lines(file * 100..file * 100 + 100)));
    world.save("gzip", gzip(lines(0..20_000).as_bytes()));
    world.save("zstd", zstd(lines(0..20_000).as_bytes()));
    world.save("array", format!("[{}{{}}]", r#"{"n":1,"s":"tea"},"#.repeat(20_000)));
    for (name, format) in [("many", "csv"), ("gzip", "csv"), ("zstd", "csv"), ("array", "json")] {
        let table = world.table(name, &[NUMBERED[1].clone(), NUMBERED[0].clone()], &[("format", format)]);
        assert_near(statistics(&table).unwrap().rows, 20_000, 15);
    }
}

#[test]
fn sampling_leaves_no_trace_and_no_input_is_used_up() {
    let world = World::new();
    world.save("in", "1,a\nbad,b\n");
    let dead_letters = world.path("bad.json");
    assert!(
        statistics(&world.table("in", NUMBERED, &[("dead-letter.path", dead_letters.to_str().unwrap())])).is_some()
    );
    assert!(!dead_letters.exists());
    for unknown in [
        world.table("missing", NUMBERED, &[]),
        world.table("in", NUMBERED, &[("source.monitor-interval", "1 s")]),
        world.table("in", NUMBERED, &[("source.report-statistics", "NONE")]),
        world.table("in", NUMBERED, &[("path", "-")]),
        table(NUMBERED, &[("connector", "datagen")]),
    ] {
        assert!(statistics(&unknown).is_none());
    }
}
