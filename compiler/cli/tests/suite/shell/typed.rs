//! The shell as a person uses it.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use vt100::Color;

use super::terminal::Terminal;
use crate::support::Scratch;

const CTRL_C: &str = "\x03";
const CTRL_D: &str = "\x04";
const CTRL_U: &str = "\x15";
const UP: &str = "\x1b[A";

/// A home whose init file defines `words`, which has the lines of each file that `arrive` adds, and never ends.
fn home() -> Scratch {
    let home = Scratch::new();
    let words = "CREATE TABLE words (spelling STRING, `odd name` AS 1)
        WITH ('connector' = 'filesystem', 'path' = 'words', 'format' = 'csv', 'source.monitor-interval' = '10 ms')";
    home.write(".config/flinkc/init.sql", words);
    fs::create_dir(home.path().join("words")).unwrap();
    home
}

fn arrive(home: &Scratch, name: &str, lines: &str) {
    fs::rename(home.write(name, lines), home.path().join("words").join(name)).unwrap();
}

const COUNT_WORDS: &str = "SELECT spelling, COUNT(*) AS n FROM words GROUP BY spelling;\r";

#[test]
fn an_entry_goes_on_to_a_semicolon_outside_quotes_comments_and_statement_sets() {
    let mut shell = Terminal::start(&home(), 50, 100);
    shell.ask("SELECT UPPER('a;\rb') AS x, -- it's;\r/* ;\r */ 1 AS `y;`\r;", "| A;\\nB |  1 |");
    shell.ask("CREATE TABLE p (n INT) WITH ('connector' = 'print'); SELECT UPPER('made');", "MADE");
    let set = "INSERT INTO p SELECT CASE WHEN TRUE THEN 40 + 1 END;\rINSERT INTO p VALUES (40 + 2);\rEND;";
    shell.ask(&format!("EXECUTE STATEMENT SET BEGIN\r{set}"), "+I[41]");
    let screen = shell.ask(&format!("BEGIN STATEMENT SET;\r{}", set.replace("40", "50")), "+I[52]");
    assert!(screen.contains("+I[42]") && !screen.contains("error"), "{screen}");
    shell.ask("help", "Ctrl-R");
    shell.press("QUIT\r");
    shell.assert_ends_well();
}

#[test]
fn an_error_and_a_dropped_entry_keep_the_definitions() {
    let mut shell = Terminal::start(&home(), 40, 100);
    shell.ask("CREATE VIEW v AS SELECT 6 * 7 AS answer; SELECT anser FROM v;", "did you mean `answer`");
    shell.ask("SELECT CAST(CAST(answer AS STRING) || 'x' AS INT) FROM v;", "42x");
    shell.ask("SELECT * FROM '-';", "standard input is the terminal");
    shell.press("DROP VIEW v");
    shell.wait_for("DROP VIEW v");
    shell.press(CTRL_C);
    shell.wait_for_prompt_after("DROP VIEW v");
    shell.ask("SELECT answer FROM v;", "|     42 |");
    shell.press(CTRL_D);
    shell.assert_ends_well();
}

#[test]
fn tab_completes_keywords_tables_columns_and_functions() {
    let mut shell = Terminal::start(&home(), 24, 100);
    shell.ask("CREATE VIEW later AS SELECT 1; SELECT UPPER('made');", "MADE");
    for (typed, completed) in [
        ("SELE", "SELECT"),
        ("sele", "select"),
        ("FROM wor", "FROM words"),
        ("w.spel", "w.spelling"),
        ("odd", "`odd name`"),
        ("1 + `odd n", "1 + `odd name`"),
        ("regexp_rep", "REGEXP_REPLACE"),
    ] {
        shell.press(&format!("{CTRL_U}{typed}\t"));
        shell.wait_for(&format!("flinkc> {completed}"));
    }
    shell.press(&format!("{CTRL_U}late\t\t"));
    shell.wait_for("lateral");
}

#[test]
fn keywords_texts_and_comments_have_colours() {
    let mut shell = Terminal::start(&home(), 24, 100);
    shell.press("select name, 'from' -- end");
    shell.wait(|screen| {
        let color = |offset: u16| screen.cell(screen.cursor_position().0, 8 + offset).unwrap().fgcolor();
        [0, 7, 14, 25].map(color) == [Color::Idx(4), Color::Default, Color::Idx(2), Color::Idx(8)]
    });
}

#[test]
fn the_history_outlasts_the_shell_and_holds_no_password() {
    let home = home();
    let mut shell = Terminal::start(&home, 30, 100);
    shell.ask("CREATE TABLE t (a INT) WITH ('connector' = 'jdbc',\r'password' = 'hunter2'); SELECT 10 + 1;", "11 |");
    shell.ask("SELECT\r20 + 2;", "22 |");
    shell.press(CTRL_D);
    shell.assert_ends_well();
    let path = home.path().join(".local/state/flinkc/history");
    let history = fs::read_to_string(&path).unwrap();
    assert!(history.contains("'password' = '*******'") && !history.contains("hunter2"), "{history}");
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0);
    Terminal::start(&home, 30, 100).ask(UP, "22 |");
}

#[test]
fn a_history_that_cannot_be_written_stops_nothing() {
    let home = home();
    home.write(".local", "");
    let screen = Terminal::start(&home, 24, 200).ask("SELECT 20 + 2;", "22 |");
    assert!(screen.contains("the history is not kept"), "{screen}");
}

#[test]
fn a_live_table_refreshes_until_it_is_cancelled() {
    let home = home();
    let mut shell = Terminal::start(&home, 24, 100);
    shell.press(COUNT_WORDS);
    arrive(&home, "1", "tea\ncoffee\n");
    shell.wait_for("| tea      | 1 |\n| coffee   | 1 |");
    arrive(&home, "2", "tea\n");
    let screen = shell.wait_for("| tea      | 2 |\n| coffee   | 1 |\n+----------+---+\n2 rows\nrunning");
    assert_eq!(screen.matches("tea").count(), 1, "{screen}");
    shell.press(CTRL_C);
    let screen = shell.wait_for_prompt_after("cancelled");
    assert!(screen.contains("GROUP BY spelling") && screen.contains("| tea      | 2 |"), "{screen}");
    shell.ask("SELECT UPPER(spelling) FROM words LIMIT 1;", "TEA");
}

#[test]
fn a_live_table_fits_the_terminal_and_follows_its_size() {
    let home = home();
    let mut shell = Terminal::start(&home, 12, 40);
    arrive(&home, "1", &String::from_iter((0..100).map(|row| format!("{row}{}\n", "茶".repeat(30)))));
    shell.press(COUNT_WORDS);
    let screen = shell.wait_for("the first 5 of 100 rows\nrunning");
    assert!(screen.starts_with("+---") && screen.lines().filter(|it| it.ends_with('…')).count() == 9, "{screen}");
    shell.resize(20, 100);
    let screen = shell.wait_for("the first 13 of 100 rows\nrunning");
    assert!(screen.starts_with("+---") && !screen.contains('…'), "{screen}");
}

#[test]
fn a_busy_query_on_several_workers_is_drawn_and_cancelled() {
    let mut shell = Terminal::start(&home(), 24, 120);
    shell.press("SET 'parallelism.default' = '2'; CREATE TABLE t (b BOOLEAN) WITH ('connector' = 'datagen'); ");
    shell.press("SELECT b, COUNT(*) FROM t GROUP BY b;\r");
    let first = shell.wait_for("2 rows\nrunning");
    shell.wait(|screen| screen.contents().contains("2 rows\nrunning") && screen.contents() != first);
    shell.press(CTRL_C);
    shell.wait_for_prompt_after("cancelled");
}

#[test]
fn an_updating_result_that_ends_is_printed_whole() {
    let mut shell = Terminal::start(&home(), 12, 100);
    let numbers = "CREATE TABLE t (n INT) WITH ('connector' = 'datagen', 'fields.n.kind' = 'sequence',
        'fields.n.start' = '1', 'fields.n.end' = '60');";
    shell
        .ask(&format!("{numbers} SELECT 'k' || CAST(n % 30 AS STRING), COUNT(*) FROM t GROUP BY n % 30;"), "\n30 rows");
    let raw = String::from_utf8_lossy(&shell.raw);
    assert!((0..30).all(|key| raw.contains(&format!("| k{key} "))), "{raw}");
}

#[test]
fn a_changelog_on_several_workers_is_cancelled_with_the_rest_of_its_entry() {
    let home = home();
    let mut shell = Terminal::start(&home, 30, 100);
    arrive(&home, "1", "tea\ntea\n");
    shell.press("SET 'sql-client.execution.result-mode' = 'changelog'; SET 'parallelism.default' = '2'; ");
    shell.press(&COUNT_WORDS.replace('\r', " DROP TABLE words;\r"));
    shell.wait_for("+I[tea, 1]\n-U[tea, 1]\n+U[tea, 2]");
    shell.press(CTRL_C);
    shell.wait_for_prompt_after("cancelled");
    shell.ask("SHOW TABLES;", "+I[words]");
}

#[test]
fn control_characters_in_data_never_reach_the_terminal() {
    let home = home();
    let mut shell = Terminal::start(&home, 40, 120);
    arrive(&home, "1", "a\x1b]0;title\x07\u{9b}b\n");
    for mode in ["table", "tableau", "changelog"] {
        // Ctrl-L clears the screen.
        shell.press(&format!("\x0cSET 'sql-client.execution.result-mode' = '{mode}'; {COUNT_WORDS}"));
        shell.wait(|screen| screen.contents().contains(r"a\u{1b}]0;title") && !screen.contents().contains("cancelled"));
        shell.press(CTRL_C);
        shell.wait_for_prompt_after("cancelled");
    }
    shell.ask("SELECT CAST(spelling AS INT) FROM words;", "error");
    let raw = String::from_utf8_lossy(&shell.raw);
    assert!(!raw.contains("\x1b]") && !raw.contains(['\x07', '\u{9b}']), "{raw:?}");
}
