//! Jobs over folders that grow, under a clock that the test sets: what they emit when, and what they tell the user.

use std::fs;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, Mutex};

use flinkc_core::connector::Progress;
use flinkc_core::job::Job;
use flinkc_core::types::Timestamp;
use flinkc_core::value::Row;
use flinkc_core::{Environment, Result, RowType};
use tempfile::TempDir;

const COUNT_BY_TENS: &str = "SELECT SECOND(window_end), COUNT(*) FROM TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '10' SECOND) GROUP BY window_start, window_end";

/// A job over the tables `a` and `b`, whose rows are seconds.
struct Live {
    job: Job,
    ty: RowType,
    folder: TempDir,
    files: usize,
    clock: Arc<AtomicI64>,
    warnings: Arc<Mutex<Vec<String>>>,
}

impl Live {
    /// `t` in the query stands for `table`.
    fn start(settings: &[(&str, &str)], table: &str, query: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let define = |name: &str| {
            fs::create_dir(folder.path().join(name)).unwrap();
            format!(
                "CREATE TABLE {name} (s BIGINT, ts AS TO_TIMESTAMP_LTZ(s, 0), now AS PROCTIME(), WATERMARK FOR ts AS ts)
                WITH ('connector' = 'filesystem', 'path' = '{}/{name}', 'format' = 'csv', 'source.monitor-interval' = '1 ms');",
                folder.path().display()
            )
        };
        let settings: String = settings.iter().map(|(key, value)| format!("SET '{key}' = '{value}';")).collect();
        let script = format!("{settings} {} {} CREATE VIEW t AS {table}; {query}", define("a"), define("b"));
        let program = flinkc_driver::compile(&script, &Default::default())
            .unwrap_or_else(|error| panic!("{}", error.render("query", &script, false)));
        let (clock, warnings) = (Arc::<AtomicI64>::default(), Arc::<Mutex<Vec<String>>>::default());
        let mut environment = Environment::new(Some("UTC")).unwrap();
        let (now, said) = (clock.clone(), warnings.clone());
        environment.clock = Arc::new(move || Timestamp::from_millis(now.load(Ordering::Relaxed)));
        environment.warnings = Arc::new(move |text| said.lock().unwrap().push(text.into()));
        let mut instance = flinkc_jit::start(&program.jobs[0].description, environment).unwrap();
        let (node, result) = instance.result.take().unwrap();
        instance.job.add_host_output(node);
        Self { job: instance.job, ty: RowType::new(result.fields), folder, files: 0, clock, warnings }
    }

    fn write(&mut self, table: &str, seconds: &[i64]) -> &mut Self {
        self.files += 1;
        let rows: String = seconds.iter().map(|second| format!("{second}\n")).collect();
        fs::write(self.folder.path().join(format!("{table}/{:03}.csv", self.files)), rows).unwrap();
        self
    }

    /// Moves the clock on, reads all that there is, and returns the changes.
    fn try_after(&mut self, millis: i64) -> Result<Vec<String>> {
        self.clock.fetch_add(millis, Ordering::Relaxed);
        while self.job.step()? == Progress::More {}
        let text = |(kind, row)| {
            let values: Vec<_> =
                Row::new(&self.ty, row).iter().map(|value| value.unwrap().integer().to_string()).collect();
            format!("{kind} {}", values.join(" "))
        };
        Ok(std::mem::take(self.job.host_output()).iter().map(text).collect())
    }

    fn after(&mut self, millis: i64) -> Vec<String> {
        self.try_after(millis).unwrap()
    }

    fn warnings(&self) -> Vec<String> {
        std::mem::take(&mut self.warnings.lock().unwrap())
    }
}

const NOTHING: [&str; 0] = [];
const A: &str = "SELECT * FROM a";
const BOTH: &str = "SELECT * FROM a UNION ALL SELECT * FROM b";

#[test]
fn each_file_has_its_own_watermark() {
    let mut live = Live::start(&[], A, COUNT_BY_TENS);
    assert_eq!(live.write("a", &[1, 12, 25]).write("a", &[2, 13]).after(1), ["+I 10 2", "+I 20 2"]);
    assert_eq!(live.warnings(), NOTHING);
}

#[test]
fn late_rows_are_counted_and_reported() {
    let mut live = Live::start(&[], A, COUNT_BY_TENS);
    assert_eq!(live.write("a", &[1, 12, 2, 3, 4]).after(1), ["+I 10 1"]);
    live.job.finish().unwrap();
    let warnings = live.warnings();
    assert!(
        warnings[0].starts_with("a window's aggregation dropped a late row for 1970-01-01 00:00:02"),
        "{warnings:?}"
    );
    assert_eq!(warnings[1..], ["a window's aggregation has dropped 3 late rows"]);
}

#[test]
fn a_late_row_can_be_an_error() {
    let mut live = Live::start(&[("flinkc.late-rows", "error")], A, COUNT_BY_TENS);
    let error = live.write("a", &[12, 2]).try_after(1).unwrap_err();
    assert!(error.message().contains("00:00:02") && error.help().unwrap().contains("WATERMARK"), "{error}");
}

#[test]
fn a_stall_names_the_silent_table_and_the_option() {
    let mut live = Live::start(&[], BOTH, COUNT_BY_TENS);
    assert_eq!(live.write("a", &[1, 12]).write("b", &[3]).after(1), NOTHING);
    assert_eq!((live.after(9_000), live.warnings()), (vec![], vec![]));
    assert_eq!(live.after(2_000), NOTHING);
    let [warning] = &live.warnings()[..] else { panic!("only one table holds the watermark back") };
    assert!(warning.contains("waiting for `b`") && warning.contains("'table.exec.source.idle-timeout'"), "{warning}");
}

#[test]
fn an_idle_table_holds_nothing_back_until_it_wakes() {
    let mut live = Live::start(&[("table.exec.source.idle-timeout", "5 s")], BOTH, COUNT_BY_TENS);
    assert_eq!(live.write("a", &[1]).after(1), NOTHING);
    assert_eq!(live.write("a", &[12]).after(4_000), NOTHING);
    assert_eq!(live.after(1_500), ["+I 10 1"]);
    assert_eq!(live.write("b", &[15]).after(1), NOTHING);
    assert_eq!(live.write("a", &[25]).after(1), NOTHING);
    assert_eq!(live.write("b", &[21]).after(1), ["+I 20 2"]);
}

#[test]
fn an_open_window_can_fire_early() {
    let early = [("table.exec.emit.early-fire.enabled", "true"), ("table.exec.emit.early-fire.delay", "1 s")];
    let mut live = Live::start(&early, A, COUNT_BY_TENS);
    assert_eq!(live.write("a", &[1, 2]).after(1), NOTHING);
    assert_eq!(live.after(1_000), ["+I 10 2"]);
    assert_eq!(live.after(1_000), NOTHING);
    assert_eq!(live.write("a", &[3, 12]).after(1), ["-U 10 2", "+U 10 3"]);
}

#[test]
fn a_closed_window_takes_rows_within_the_allowed_lateness() {
    let late = [
        ("table.exec.emit.late-fire.enabled", "true"),
        ("table.exec.emit.late-fire.delay", "0 s"),
        ("table.exec.emit.allow-lateness", "5 s"),
    ];
    let mut live = Live::start(&late, A, COUNT_BY_TENS);
    assert_eq!(live.write("a", &[1, 12, 2]).after(1), ["+I 10 1", "-U 10 1", "+U 10 2"]);
    assert_eq!(live.write("a", &[15, 3]).after(1), NOTHING);
    assert_eq!(live.warnings().len(), 1);
}

#[test]
fn a_window_of_processing_time_closes_by_the_clock() {
    let mut live = Live::start(&[], A, &COUNT_BY_TENS.replace("(ts)", "(now)"));
    assert_eq!(live.write("a", &[70, 5]).after(3_000), NOTHING);
    assert_eq!(live.write("a", &[9]).after(6_999), NOTHING);
    assert_eq!(live.write("a", &[9]).after(1), ["+I 10 3"]);
    assert_eq!(live.after(10_000), ["+I 20 1"]);
}

#[test]
fn a_lookup_keeps_no_row_and_needs_no_watermark() {
    let lookup = "SELECT s, twice FROM a JOIN t FOR SYSTEM_TIME AS OF a.now ON s = once";
    let mut live = Live::start(&[], "SELECT * FROM (VALUES (1, 2), (2, 4)) AS v (once, twice)", lookup);
    assert_eq!(live.write("a", &[2, 3, 1]).after(1), ["+I 2 4", "+I 1 2"]);
}

#[test]
fn a_null_event_time_names_its_row() {
    let mut live = Live::start(&[], A, COUNT_BY_TENS);
    let error = live.write("a", &[1, i64::MAX]).try_after(1).unwrap_err();
    assert_eq!(error.message(), "row 2 of `a` has a NULL event time");
}

#[test]
fn runaway_partial_matches_stop_at_a_stated_limit() {
    let pattern =
        "SELECT * FROM t MATCH_RECOGNIZE (ORDER BY ts MEASURES A.s AS s PATTERN (A X*? B) DEFINE B AS B.s < 0)";
    let mut live = Live::start(&[("flinkc.match.max-partial-matches", "20")], A, pattern);
    let error = live.write("a", &Vec::from_iter(1..30)).try_after(1).unwrap_err();
    assert!(
        error.message().contains("over 20 unfinished matches") && error.help().unwrap().contains("WITHIN"),
        "{error}"
    );
}
