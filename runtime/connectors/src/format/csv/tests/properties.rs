use std::io::{self, ErrorKind, Read};

use flinkc_core::connector::Progress;
use flinkc_core::{Batch, Field};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::*;
use crate::format::{Assembler, Format, Origin, StreamReader};
use crate::options::Options;
use crate::testing::{batch_of, full_scan, row_type, shown};
use crate::{Insert, Table};

const DIALECTS: &[Pairs<'_>] = &[
    &[],
    &[("csv.escape-character", "\\"), ("csv.allow-comments", "true")],
    &[("csv.escape-character", "\\"), ("csv.disable-quote-character", "true")],
    &[("csv.field-delimiter", "§"), ("csv.quote-character", "þ"), ("csv.escape-character", "¬")],
    &[("csv.field-delimiter", "\\t"), ("csv.header", "true"), ("csv.skip-lines", "1")],
    &[("csv.field-delimiter", " "), ("csv.quote-character", "'"), ("encoding", "UTF-16LE")],
];

const SAMPLE: &str =
    "\"a \"\"b\"\"\r\nc\",-12345,2024-02-29 13:14:15.678,1;2,é;0.5,AQL/\r\n\nplain,7,2024-02-29T00:00:00,,,\n";

fn sample_columns() -> Vec<(&'static str, Kind)> {
    let pair = vec![Field::new("x", Kind::STRING.not_null()), Field::new("y", Kind::Decimal(4, 1).nullable())];
    vec![
        ("s", Kind::STRING),
        ("n", Kind::BigInt),
        ("t", Kind::Timestamp(3)),
        ("a", Kind::array(Kind::Int.nullable())),
        ("r", Kind::row(pair)),
        ("b", Kind::BYTES),
    ]
}

/// A pipe that falls silent after each piece.
struct Trickle<'a> {
    pieces: std::slice::Chunks<'a, u8>,
    silent: bool,
}

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.silent = !self.silent;
        if self.silent { Err(ErrorKind::WouldBlock.into()) } else { self.pieces.next().unwrap_or(&[]).read(buffer) }
    }
}

/// The rows, the error and the warnings, when the bytes arrive `step` at a time.
fn decode(world: &World, table: &Table, bytes: &[u8], step: usize) -> (Vec<String>, Option<String>, String) {
    let mut options = Options::for_checking(table).unwrap();
    let (decoder, bad_rows) =
        Format::chosen(&mut options).unwrap().unwrap().decoder(&mut options, &row_type(table).into()).unwrap();
    let origins: Vec<_> = (0..table.columns.len()).map(Origin::Field).collect();
    let mut reader =
        StreamReader::new(decoder, Assembler::new(table, &origins, full_scan(table), bad_rows, &world.environment));
    let (mut stream, mut rows) = (Trickle { pieces: bytes.chunks(step), silent: false }, Vec::new());
    loop {
        let mut batch = Batch::default();
        let progress = reader.read(&mut stream, &mut batch);
        rows.extend(shown(table, &batch));
        if !matches!(progress, Ok(Progress::More | Progress::Idle)) {
            reader.assembler.report();
            return (rows, progress.err().map(|error| error.to_string()), world.warnings());
        }
    }
}

/// The sample, long enough to reach the fast path, with some pieces put in or cut out.
fn mutated_sample() -> impl Strategy<Value = Vec<u8>> {
    let special = select(
        &["", ",", "\"", "\r", "\n", "\\", "#", " ", "\t", ";", "-", "§", "þ", "¬", "9999999999", "s,n,t,a,r,b\n"][..],
    );
    let piece = prop_oneof![3 => special.prop_map(Vec::from), 1 => vec(any::<u8>(), 1..3)];
    vec((any::<Index>(), 0..4usize, piece), 0..12).prop_map(|edits| {
        let mut bytes = SAMPLE.repeat(9).into_bytes();
        for (at, removed, piece) in edits {
            let at = at.index(bytes.len());
            bytes.splice(at..bytes.len().min(at + removed), piece);
        }
        bytes
    })
}

proptest! {
    #[test]
    fn mutated_csv_never_panics_and_reads_the_same_in_any_pieces(
        bytes in mutated_sample(),
        dialect in select(DIALECTS),
        lenient in select(&["true", "false"][..]),
        trims in select(&["true", "false"][..]),
        step in 1..70usize,
    ) {
        let world = World::new();
        let options = [dialect, &[("csv.ignore-parse-errors", lenient), ("csv.trim-spaces", trims)]].concat();
        let table = world.table("in", &sample_columns(), &options);
        prop_assert_eq!(decode(&world, &table, &bytes, step), decode(&world, &table, &bytes, bytes.len()));
    }

    #[test]
    fn written_text_reads_back(
        rows in vec(prop::array::uniform2("[a ,\"'\\\\\r\n\t#§þ¬©0n]{0,6}"), 1..30),
        dialect in select(DIALECTS),
    ) {
        let world = World::new();
        let table = world.table("out", &[("x", Kind::STRING), ("y", Kind::STRING)], dialect);
        let batch = batch_of(&table, &rows.iter().map(|row| row.each_ref().map(|text| Some(&**text))).collect::<Vec<_>>());
        world.write(&table, &Insert::default(), &batch).unwrap();
        prop_assert_eq!(shown(&table, &world.batch(&table).unwrap()), shown(&table, &batch));
    }

    #[test]
    fn integers_and_timestamps_read_in_line_as_they_were_written(
        values in vec((any::<i64>(), 0..64u32, -62_135_596_800_000..253_402_300_800_000i64), 1..30),
    ) {
        let columns = [("l", Kind::BigInt), ("i", Kind::Int), ("t", Kind::Timestamp(3))];
        let line = |&(number, shift, millis): &(i64, u32, i64)| {
            format!("{},{},{:.3}", number >> shift, (number >> shift) as i32, flinkc_core::types::Timestamp::from_millis(millis))
        };
        let lines: Vec<_> = values.iter().map(line).collect();
        prop_assert_eq!(rows(&columns, &[], lines.join("\n")), format!("({})", lines.join(")(").replace(',', ", ")));
    }
}
