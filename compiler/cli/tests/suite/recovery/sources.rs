//! Sources go on where a checkpoint left them.

use std::process::Command;

use super::*;

fn copying(options: &str) -> String {
    format!(
        "{CHECKPOINTS} {EVERY_HOUR}
        CREATE TABLE input (a INT, b STRING) WITH ('connector' = 'filesystem', 'path' = '${{DIR}}/in', {options});
        CREATE TABLE output WITH ('connector' = 'filesystem', 'path' = '${{DIR}}/out', 'format' = 'csv') AS SELECT * FROM input;"
    )
}

const CSV: &str = "'format' = 'csv'";

#[test]
fn every_form_of_file_resumes_in_its_middle() {
    // Enough for several buffers.
    let lines = |line: fn(u32) -> String| (0..30_000).map(line).collect::<String>();
    let (plain, reordered) =
        (lines(|n| format!("{n},é{n}\n")), format!("\u{feff}b,a\r\n{}", lines(|n| format!("\"é{n}\",{n}\r\n"))));
    let json = format!("[\n{}]", lines(|n| format!("{{\"a\": {n},\n \"b\": \"é{n}\"}},\n")));
    let utf16: Vec<u8> = reordered.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let folder = Scratch::new();
    let packed = Command::new("gzip").arg("--stdout").arg(folder.write("plain", &plain)).output().unwrap().stdout;
    let forms = [
        (CSV, plain.clone().into()),
        (CSV, reordered.into()),
        (CSV, utf16),
        (CSV, packed),
        ("'format' = 'json'", json.into()),
    ];
    let mut expected = None;
    for (format, bytes) in forms {
        let world = World::new();
        world.folder.write("in", bytes);
        for _ in 0..3 {
            world.crash_after(&copying(format), 1, 7001);
        }
        world.run(&copying(format)).unwrap();
        assert_eq!(world.output().lines().count(), 30_000);
        assert!(*expected.get_or_insert_with(|| world.output()) == world.output(), "{format}");
    }
}

#[test]
fn a_glob_resumes_in_a_file_that_lacks_a_column() {
    let world = World::new();
    for (name, content) in [("in/1.csv", "a,b\n1,x\n"), ("in/2.csv", "c,a\ny,2\ny,3\ny,4\n"), ("in/3.txt", "a\n9\n")] {
        world.folder.write(name, content);
    }
    let script = copying("'format' = 'csv', 'csv.header' = 'by-name'").replace("/in'", "/in/*.csv'");
    world.crash_after(&script, 3, 1);
    world.run(&script).unwrap();
    assert_eq!(Vec::from_iter(world.output().lines()), ["1,x", "2,", "3,", "4,"]);
}

#[test]
fn a_bad_row_has_its_line_after_a_restore() {
    let world = World::new();
    world.folder.write("in", "1,a\n2,b\n3,c\nfour,d\n");
    world.crash_after(&copying(CSV), 2, 1);
    assert_has(world.run(&copying(CSV)).unwrap_err(), &["line 4"]);
}

#[test]
fn a_file_that_was_replaced_is_not_read_from_the_old_place() {
    for replacement in [Some("7,a\n8,b\n9,c\n"), Some("1,a\n"), None] {
        let world = World::new();
        let file = world.folder.write("in/1.csv", "1,a\n2,b\n3,c\n");
        world.crash_after(&copying(CSV), 2, 1);
        replacement.map_or_else(|| fs::remove_file(&file), |text| fs::write(&file, text)).unwrap();
        assert_has(world.run(&copying(CSV)).unwrap_err(), &["cannot go on reading", "1.csv", "put the file back"]);
    }
}

#[test]
fn each_file_of_a_monitored_folder_is_read_once() {
    let (world, script) = (World::new(), copying("'format' = 'csv', 'source.monitor-interval' = '1 ms'"));
    world.folder.write("in/m.csv", "1,a\n2,b\n");
    world.crash_after(&script, 1, 1);
    // New files come both before and after the old ones by name.
    for (name, rows) in [("a", "3,c\n"), ("z", "4,d\n"), ("sub/b", "5,e\n")] {
        let mut job = world.start(&script).unwrap();
        world.folder.write(&format!("in/{name}.csv"), rows);
        catch_up(&world, &mut job);
        job.checkpoint().unwrap();
        // This one is read, and forgotten with the crash.
        world.folder.write("in/last.csv", "6,f\n");
        catch_up(&world, &mut job);
    }
    let mut rows: Vec<_> = world.output().lines().map(String::from).collect();
    rows.sort();
    assert_eq!(rows, ["1,a", "2,b", "3,c", "4,d", "5,e", "6,f"]);
}

#[test]
fn a_sequence_goes_on_and_so_does_a_final_table() {
    let world = World::new();
    let script = format!(
        "{CHECKPOINTS} {EVERY_HOUR}
        CREATE TABLE numbers (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '1000000',
            'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '100');
        SELECT n <= 10 AS is_low, SUM(n) AS total FROM numbers GROUP BY n <= 10"
    );
    let description = world.compile(&script);
    let mut job =
        interpreted(&description, world.environment.clone()).unwrap().printing(Format::Csv, Box::new(std::io::sink()));
    job.limit_reads(20);
    job.begin(&description.state, None).and_then(|()| job.step()).and_then(|_| job.checkpoint()).unwrap();
    drop(job);
    let resumed =
        crate::support::Run::run(&mut world.folder.flinkc(&["run", "--format", "csv", "-e", &world.fill_in(&script)]));
    assert_has(&resumed.stderr, &["note: resuming from"]);
    assert_eq!(resumed.success(), "is_low,total\nTRUE,55\nFALSE,4995\n");
}
