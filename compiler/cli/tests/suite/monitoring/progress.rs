//! The progress bar, on a pseudo-terminal of util-linux's `script`.

use std::io;
use std::process::Command;
use std::time::Duration;

use flinkc_connectors::console::Format;
use flinkc_core::Environment;
use flinkc_core::connector::{Fraction, Progress};
use flinkc_core::watch::Watch;
use flinkc_driver::Sampling;

use super::*;
use crate::support::{compile_to_spread, interpreted};

const ERASE_LINE: &str = "\u{1b}[2K";

/// A thousand rows take a second. Each hundredth row is out of order.
fn slow(rows: &str) -> String {
    format!(
        "CREATE TABLE slow (n INT, ts AS TO_TIMESTAMP_LTZ(IF(n % 100 = 0, 0, n), 0), WATERMARK FOR ts AS ts)
        WITH ('connector' = 'datagen', 'rows-per-second' = '1000', 'fields.n.kind' = 'sequence',
            'fields.n.start' = '1', 'fields.n.end' = '{rows}');
        SELECT COUNT(*) FROM TUMBLE(TABLE slow, DESCRIPTOR(ts), INTERVAL '50' SECOND) GROUP BY window_start, window_end"
    )
}

/// All that reaches the terminal. `rest` follows the command in a shell.
fn on_terminal(folder: &Scratch, script: &str, rest: &str) -> String {
    folder.write("job.sql", script);
    let line = format!("stty cols 80 rows 24; \"$FLINKC\" run job.sql --format changelog {rest}");
    let mut command = Command::new("script");
    command.args(["--quiet", "--return", "--command", &line, "/dev/null"]).current_dir(folder.path());
    command.env("FLINKC", env!("CARGO_BIN_EXE_flinkc")).env("TERM", "xterm").env("SHELL", "/bin/sh").run().success()
}

/// What stays on the screen.
fn screen(sent: &str) -> Vec<&str> {
    sent.split("\r\n").filter_map(|line| line.rsplit(ERASE_LINE).next()).collect()
}

#[test]
fn the_bar_comes_between_results_and_warnings_and_leaves_no_trace() {
    for workers in [1, 2] {
        let flags = format!("--parallelism {workers}");
        let [shown, quiet] = [&flags, &format!("{flags} --quiet")].map(|it| on_terminal(&folder(), &slow("1500"), it));
        assert!(!quiet.contains('%') && !quiet.contains('\u{1b}'), "{quiet:?}");
        let (_, after_first_bar) = shown.split_once("% ").expect(&shown);
        assert!(after_first_bar.contains("+I[") && after_first_bar.contains("warning: "), "{shown:?}");
        let (mut left, mut expected) = (screen(&shown), screen(&quiet));
        assert!(left.remove(left.len() - 2).starts_with("summary: 1500 rows in"), "{shown:?}");
        // Workers warn at their own pace.
        [&mut left, &mut expected].into_iter().for_each(|lines| lines.sort_unstable());
        assert_eq!(left, expected);
    }
}

#[test]
fn files_advance_by_their_bytes() {
    let folder = Scratch::new();
    (0..2).for_each(|file| _ = folder.write(&format!("{file}.csv"), "1234567\n".repeat(4000)));
    let options = format!("'connector' = 'filesystem', 'path' = '{}', 'format' = 'csv'", folder.path().display());
    let program =
        compile_to_spread(&format!("CREATE TABLE t (n INT) WITH ({options}); SELECT n FROM t"), Sampling::Never);
    let instance = interpreted(&program.unwrap().jobs[0].description, Environment::new(None).unwrap()).unwrap();
    let (mut job, watch, mut seen) = (instance.printing(Format::Csv, Box::new(io::sink())), Watch::default(), vec![0]);
    job.watch(&watch, false);
    while job.step().unwrap() != Progress::End {
        // A job posts its figures only so often.
        std::thread::sleep(Duration::from_millis(60));
        job.post_if_due();
        let figures = watch.figures();
        assert_eq!(figures.progress, Some(Fraction { done: 8 * figures.totals().rows_in, total: 64_000 }));
        seen.push(figures.totals().rows_in);
    }
    assert!(seen.iter().any(|rows| (4001..8000).contains(rows)), "{seen:?}");
}

#[test]
fn a_job_of_one_batch_shows_only_its_summary() {
    let script = "CREATE TABLE t (n INT) WITH ('connector' = 'datagen', 'number-of-rows' = '1'); SELECT 7 FROM t";
    assert_eq!(on_terminal(&folder(), script, ""), "+I[7]\r\nsummary: 1 row in, 1 row out, 0 late, 0 bad\r\n");
}

#[test]
fn there_is_none_for_an_endless_input_or_off_a_terminal_or_beside_a_pager() {
    for (script, rest) in [
        (format!("{ENDLESS} SELECT n FROM endless LIMIT 1200"), ""),
        (slow("1200"), "2> said; cat said"),
        (slow("1200"), "| cat"),
    ] {
        let shown = on_terminal(&folder(), &script, rest);
        // A pipe counts from its first result on.
        let shown = shown.split_once("+I[").expect(&shown).1;
        assert!(shown.contains("summary: ") && !shown.contains('\u{1b}'), "{shown:?}");
    }
}
