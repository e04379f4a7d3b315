use std::io::{self, ErrorKind, Read};

use flinkc_core::connector::{Predicate, Progress};
use flinkc_core::{Batch, Context, Error, Field, Result, RowType};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::*;
use crate::format::csv::{Dialect, decode::CsvDecoder, vectors::Vectors};
use crate::format::{Assembler, BadRows, Origin, StreamReader};
use crate::options::Options;
use crate::testing::{batch_of, full_scan, row_type, shown};
use crate::{Filter, Insert, Scan, Table};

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

/// Rows of the types that runs can hold.
const FLAT_SAMPLE: &str = concat!(
    "\"a \"\"b\"\"\r\nc\",-12345,2024-02-29 13:14:15.678,0.5,true,1999-12-31,\"12.25\",some text that is longer than one stride\r\n",
    "plain,7,2024-02-29T00:00:00,,FALSE,,1e2,\"\"\n",
    "é,123456789012,1970-01-01 00:00:00.5,-12345678.25,false,2000-02-29,7, x ,\n",
);

const FLAT_COLUMNS: &[(&str, Kind)] = &[
    ("s", Kind::STRING),
    ("n", Kind::BigInt),
    ("t", Kind::Timestamp(3)),
    ("f", Kind::Double),
    ("b", Kind::Boolean),
    ("d", Kind::Date),
    ("m", Kind::Decimal(6, 2)),
    ("x", Kind::STRING),
];
const CONSTANTS: &[(&str, Kind)] = &[("region", Kind::STRING), ("shard", Kind::TinyInt)];

const FLAT_OPTIONS: &[(&str, &str)] = &[
    ("csv.ignore-parse-errors", "true"),
    ("csv.trim-spaces", "true"),
    ("csv.allow-comments", "true"),
    ("csv.null-literal", "7"),
    ("csv.empty-string-as-null", "true"),
    ("csv.escape-character", "\\"),
    ("csv.ignore-trailing-unmappable", "true"),
    ("csv.fail-on-missing-columns", "false"),
];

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

/// Keeps the rows whose bytes sum to an odd number, and fails at a few.
struct Arbitrary;

impl Predicate for Arbitrary {
    fn holds(&self, _: &Context, row: &[u8]) -> Result<bool> {
        let sum: usize = row.iter().map(|&byte| usize::from(byte)).sum();
        if sum % 499 == 7 { Err(Error::new("the filter fails")) } else { Ok(sum % 2 == 1) }
    }
}

/// The bytes of each row, the error and the warnings, when the input arrives `step` bytes at a time. The table's last
/// two columns come from the connector.
fn decode(
    (world, table): (&World, &Table),
    (vectors, filters): (Option<Vectors>, bool),
    bytes: &[u8],
    step: usize,
) -> (Vec<Vec<u8>>, Option<String>, String) {
    let (mut options, width) = (Options::for_checking(table).unwrap(), table.columns.len() - 2);
    let fields = RowType::new(row_type(table).fields()[..width].into());
    let dialect = options.within("csv", |options| Dialect::new(options, &fields)).unwrap();
    let origins: Vec<_> = (0..width).map(Origin::Field).chain([Origin::Connector; 2]).collect();
    let filter = filters.then(|| Filter { columns: vec![1, 0], predicate: Box::new(Arbitrary), bounds: Vec::new() });
    let (scan, bad_rows) = (Scan { filter, ..full_scan(table) }, BadRows::new(&mut options, "csv").unwrap());
    let mut assembler = Assembler::new(table, &origins, scan, bad_rows, &world.environment);
    assembler.set_constant(width, Some(b"north"));
    assembler.set_constant(width + 1, Some(&[7]));
    let mut reader = StreamReader::new(Box::new(CsvDecoder::new(dialect, &fields, vectors)), assembler);
    let (mut stream, mut rows) = (Trickle { pieces: bytes.chunks(step), silent: false }, Vec::new());
    loop {
        let mut batch = Batch::default();
        let progress = reader.read(&mut stream, &mut batch);
        rows.extend(batch.iter().map(|(_, row)| row.to_vec()));
        if !matches!(progress, Ok(Progress::More | Progress::Idle)) {
            reader.assembler.report();
            return (rows, progress.err().map(|error| error.to_string()), world.warnings());
        }
    }
}

/// The sample with some pieces put in or cut out.
fn mutated(sample: String) -> impl Strategy<Value = Vec<u8>> {
    let special = select(
        &["", ",", "\"", "\r", "\n", "\\", "#", " ", "\t", ";", "-", "§", "þ", "¬", "9999999999", "s,n,t,a,r,b\n"][..],
    );
    let piece = prop_oneof![3 => special.prop_map(Vec::from), 1 => vec(any::<u8>(), 1..3)];
    vec((any::<Index>(), 0..4usize, piece), 0..12).prop_map(move |edits| {
        let mut bytes = sample.clone().into_bytes();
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
        bytes in mutated(SAMPLE.repeat(9)),
        dialect in select(DIALECTS),
        lenient in select(&["true", "false"][..]),
        trims in select(&["true", "false"][..]),
        step in 1..70usize,
    ) {
        let world = World::new();
        let options = [dialect, &[("csv.ignore-parse-errors", lenient), ("csv.trim-spaces", trims)]].concat();
        let table = world.table("in", &[&sample_columns(), CONSTANTS].concat(), &options);
        let read = |step| decode((&world, &table), (Some(Vectors::widest()), false), &bytes, step);
        prop_assert_eq!(read(step), read(bytes.len()));
    }

    #[test]
    fn runs_with_any_vectors_read_as_single_records_do(
        bytes in mutated(FLAT_SAMPLE.repeat(20)),
        options in prop::sample::subsequence(FLAT_OPTIONS, 0..FLAT_OPTIONS.len()),
        not_null in 0..3 * FLAT_COLUMNS.len(),
        filters: bool,
    ) {
        let world = World::new();
        let mut table = world.table("in", &[FLAT_COLUMNS, CONSTANTS].concat(), &options);
        table.columns.get_mut(not_null).into_iter().for_each(|column| column.ty.nullable = false);
        let read = |vectors| decode((&world, &table), (vectors, filters), &bytes, bytes.len());
        let alone = read(None);
        prop_assert_eq!(&read(Some(Vectors::Portable)), &alone);
        prop_assert_eq!(&read(Some(Vectors::widest())), &alone);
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
