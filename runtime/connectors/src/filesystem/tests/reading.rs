use std::fs;
use std::io::Write;

use flinkc_core::connector::{Predicate, Progress};
use flinkc_core::row::{self, Layout, Repr};
use flinkc_core::{Context, Result};

use super::*;
use crate::testing::{drain, gzip, shown, table, zstd};
use crate::{Filter, Scan, open_source};

const NUMBER: &[(&str, Kind)] = &[("n", Kind::Int)];

/// The rows of the first column whose second column is `self.0`.
struct SecondIs(&'static str);

impl Predicate for SecondIs {
    fn holds(&self, _: &Context, row: &[u8]) -> Result<bool> {
        Ok(row::field(row, Layout::new([Repr::Bytes]).slot(0)) == Some(self.0.as_bytes()))
    }
}

impl SecondIs {
    fn read(self, world: &World, table: &Table) -> Vec<String> {
        let scan = Scan {
            columns: vec![0],
            filter: Some(Filter { columns: vec![1], predicate: Box::new(self), bounds: Vec::new() }),
        };
        let (batch, _) = drain(&mut *open_source(table, scan, &world.environment).unwrap()).unwrap();
        shown(&Table { columns: table.columns[..1].into(), ..table.clone() }, &batch)
    }
}

#[test]
fn a_folder_is_read_in_order_without_its_hidden_files() {
    let world = World::new();
    for (name, text) in
        [("b", "n\n2"), ("a", "n\n1"), ("c/d.csv", "3"), ("empty", ""), ("_SUCCESS", "x"), (".d/e", "x")]
    {
        world.save(&format!("in/{name}"), text);
    }
    #[cfg(unix)]
    std::os::unix::fs::symlink(world.path("in"), world.path("in/c/circle")).unwrap();
    assert_eq!(world.read(&world.table("in", NUMBER, &[])).unwrap(), "(1)(2)(3)");
    assert_eq!(world.read(&world.table("in", NUMBER, &[("source.path.regex-pattern", "/.*\\.csv")])).unwrap(), "(3)");
    let uri = format!("file://{}", world.path("in/a").display());
    assert_eq!(world.read(&world.table("", NUMBER, &[("path", &uri)])).unwrap(), "(1)");
}

#[test]
fn a_missing_file_suggests_its_neighbour() {
    let world = World::new();
    world.save("orders.csv", "");
    let error = |name| world.read(&world.table(name, NUMBER, &[])).unwrap_err();
    assert_has(&error("order.csv"), &["cannot read order.csv", "did you mean 'orders.csv'?"]);
    assert_has(&error("*.tsv"), &["no file matches *.tsv"]);
}

#[test]
fn gzip_and_zstd_are_unpacked_whole_or_refused() {
    let world = World::new();
    let table = world.table("in", NUMBER, &[]);
    for pack in [gzip, zstd] {
        let packed = [pack("\u{feff}1\n".as_bytes()), pack(b"2\n")].concat();
        world.save("in", &packed);
        assert_eq!(world.read(&table).unwrap(), "(1)(2)");
        world.save("in", &packed[..packed.len() - 1]);
        assert_has(&world.read(&table).unwrap_err(), &["cannot read in"]);
        world.save("in", [&packed[..packed.len() - 1], &[!packed[packed.len() - 1]]].concat());
        assert_has(&world.read(&table).unwrap_err(), &["cannot read in", "checksum"]);
    }
    world.save("in", b"PK\x03\x04");
    assert_has(&world.read(&table).unwrap_err(), &["a zip archive or a spreadsheet"]);
}

#[test]
fn encodings_serve_every_format() {
    let world = World::new();
    let utf_16: Vec<_> = "\u{feff}{\"s\":\"é\"}\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    world.save("in", gzip(&utf_16));
    let read = |options| world.read(&world.table("in", &[("s", Kind::STRING)], options)).unwrap();
    assert_eq!(read(&[("format", "json")]), "(é)");
    assert_eq!(read(&[("format", "raw")]), "({\"s\":\"é\"})");
    world.save("in", b"\xe9\n\n");
    assert_eq!(read(&[("format", "raw"), ("raw.charset", "ISO-8859-1")]), "(é)()");
}

#[test]
fn raw_reads_bytes_and_binary_numbers() {
    let world = World::new();
    world.save("in", b"\x1f\x8b\n\xff\r\n\0\n\n");
    let read =
        |kind, order| world.read(&world.table("in", &[("v", kind)], &[("format", "raw"), ("raw.endianness", order)]));
    assert_eq!(read(Kind::BYTES, "big-endian").unwrap(), "(x'1f8b')(x'ff')(x'00')(x'')");
    assert_eq!(read(Kind::SmallInt, "big-endian").unwrap(), "(8075)(-243)(10)");
    assert_eq!(read(Kind::SmallInt, "little-endian").unwrap(), "(-29921)(3583)(2560)");
    assert_has(&read(Kind::Int, "big-endian").unwrap_err(), &["has 2 bytes, but a raw INT has 4"]);
}

#[test]
fn metadata_columns_describe_each_file() {
    let world = World::new();
    world.save("in/a.csv", "12\n");
    let modified = std::time::UNIX_EPOCH + std::time::Duration::from_millis(86_400_123);
    fs::File::options().append(true).open(world.path("in/a.csv")).unwrap().set_modified(modified).unwrap();
    let mut table = world.table("in", NUMBER, &[]);
    for (index, (key, ty)) in crate::metadata(&table).unwrap().into_iter().enumerate() {
        table.columns.insert(index, crate::Column { name: key.clone(), ty, metadata: Some(key) });
    }
    assert_eq!(world.relative(world.read(&table).unwrap()), "(in/a.csv, a.csv, 3, 1970-01-02 00:00:00.123, 12)");
}

#[test]
fn partition_values_come_from_folders() {
    let world = World::new();
    for (folder, text) in [("day=19724", "a"), ("day=2024-01-03/more", "b"), ("day=__DEFAULT_PARTITION__", "c")] {
        world.save(&format!("in/{folder}/f"), text);
    }
    let table =
        Table { partition_keys: vec![0], ..world.table("in", &[("day", Kind::Date), ("s", Kind::STRING)], &[]) };
    assert_eq!(world.read(&table).unwrap(), "(2024-01-02, a)(2024-01-03, b)(NULL, c)");
    world.save("in/stray", "d");
    assert_has(&world.read(&table).unwrap_err(), &["in/stray is in no folder for the partition key `day`"]);
    world.save("in/day=soon/f", "e");
    assert_has(&world.read(&table).unwrap_err(), &["in/day=soon/f, partition key `day`: 'soon' is not a valid DATE"]);
}

#[test]
fn the_filter_is_tested_before_other_columns_are_read() {
    let world = World::new();
    world.save("in", "1,keep,x\nbad,drop,x\n3,keep,x\n");
    let table = world.table("in", &[("n", Kind::Int), ("tag", Kind::STRING), ("unread", Kind::Int)], &[]);
    assert_eq!(SecondIs("keep").read(&world, &table), ["(1)", "(3)"]);
}

#[test]
fn a_partition_that_the_filter_rules_out_is_not_opened() {
    let world = World::new();
    world.save("sales/region=north/f", "tea\n");
    world.save("sales/region=south/f", b"PK\x03\x04");
    #[cfg(unix)]
    std::os::unix::fs::symlink("nowhere", world.path("sales/region=south/fails_if_listed")).unwrap();
    assert_eq!(SecondIs("north").read(&world, &sales(&world, &[])), ["(tea)"]);
}

#[test]
fn a_monitored_folder_yields_each_new_file_once() {
    let world = World::new();
    world.save("in/b", "1\n");
    let table = world.table("in", NUMBER, &[("source.monitor-interval", "10 s")]);
    let mut source = world.source(&table).unwrap();
    let mut after = |millis| {
        world.pass(millis);
        let (batch, progress) = drain(&mut *source).unwrap();
        assert_eq!(progress, Progress::Idle);
        shown(&table, &batch).concat()
    };
    assert_eq!(after(0), "(1)");
    world.save("in/a", "2\n");
    assert_eq!([after(9_999), after(1), after(10_000)], ["", "(2)", ""]);
}

#[cfg(unix)]
#[test]
fn a_named_pipe_is_read_as_it_is_written() {
    let world = World::new();
    assert!(std::process::Command::new("mkfifo").arg(world.path("pipe")).status().unwrap().success());
    let table = world.table("pipe", NUMBER, &[]);
    let mut source = world.source(&table).unwrap();
    assert_eq!(drain(&mut *source).unwrap().1, Progress::Idle);
    assert_has(&world.read(&table).unwrap_err(), &["a pipe can be read only once"]);
    let mut next = || {
        let mut reads = std::iter::repeat_with(|| drain(&mut *source).unwrap());
        let (batch, _) = reads.find(|(batch, progress)| !batch.is_empty() || *progress == Progress::End).unwrap();
        shown(&table, &batch).concat()
    };
    let mut writer = fs::File::options().write(true).open(world.path("pipe")).unwrap();
    writer.write_all(b"1\n2").unwrap();
    assert_eq!(next(), "(1)");
    writer.write_all(b"3").unwrap();
    drop(writer);
    assert_eq!([next(), next()], ["(23)", ""]);
}

#[test]
fn standard_input_is_read_once() {
    const CHILD: &str = "FLINKC_TEST_READS_STANDARD_INPUT";
    if std::env::var_os(CHILD).is_some() {
        let world = World::new();
        let [dash, device] = ["-", "/dev/stdin"]
            .map(|path| table(NUMBER, &[("connector", "filesystem"), ("path", path), ("format", "csv")]));
        let (mut source, mut rows) = (world.source(&dash).unwrap(), flinkc_core::Batch::default());
        while source.read(&mut rows).unwrap() != Progress::End {}
        drop(source);
        return print!("{:?} {:?}", shown(&dash, &rows), world.read(&device));
    }
    let (reader, mut writer) = std::io::pipe().unwrap();
    writer.write_all(&gzip(b"n\n1\n2\n")).unwrap();
    drop(writer);
    let mut child = std::process::Command::new(std::env::current_exe().unwrap());
    let output =
        child.args(["standard_input_is_read_once", "--nocapture"]).env(CHILD, "1").stdin(reader).output().unwrap();
    assert_has(&String::from_utf8_lossy(&output.stdout), &[r#"["(1)", "(2)"]"#, "a pipe can be read only once"]);
}

#[test]
fn a_file_in_another_format_is_named_as_such() {
    let world = World::new();
    let read = |name, format, text: &str| {
        world.save(name, text);
        world.read(&world.table(name, NUMBER, &[("format", format)]))
    };
    assert_has(&read("in", "csv", r#"{"n":1,"m":2}"#).unwrap_err(), &["'format' = 'json'"]);
    assert_has(&read("in", "json", "n,m\n1,2").unwrap_err(), &["'format' = 'csv'"]);
    assert_has(&read("in.parquet", "csv", "PAR1").unwrap_err(), &["a Parquet file"]);
    assert_eq!(read("in", "json", r#"{"rows":[{"n":1}]}"#).unwrap(), "(NULL)");
    assert_has(&world.warnings(), &["in, line 1", "has no key that names a column"]);
}
