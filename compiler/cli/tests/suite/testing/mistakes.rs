//! Test files with mistakes.

use super::{folder, run, totals};
use crate::support::Run;

#[test]
fn a_bad_step_gets_its_place_and_the_fix() {
    for (steps, place, message) in [
        ("inptu orders", "3:1", "did you mean `input`"),
        ("INPUT orders", "3:1", "write `input` in lower case"),
        ("é", "3:1", "no line starts with `é`"),
        ("input order\n|name|", "3:7", "did you mean `orders`"),
        ("input orders", "3:1", "has no rows"),
        ("input orders\n|name|amuont|", "4:7", "did you mean `amount`"),
        ("input orders\n|name|name|", "4:7", "`name` twice"),
        ("input orders\n|amount|\n|1|", "4:1", "`name`, which is NOT NULL"),
        ("input orders\n|name|amount|\n|a|", "5:1", "the header has 2 cells, and this row has 1"),
        ("input orders\n|name|amount|\n|a|1", "5:4", "does not end with `|`"),
        ("input orders\n|name|amount|\n|a|1.5|", "5:4", "a value of type INT"),
        ("input orders\n|name|amount|\n|a||", "5:4", "write a value, or NULL"),
        ("input orders\n|name|\n|NULL|", "5:2", "give it a value"),
        ("input orders\n|name|\n|\"open|", "5:2", "no valid quoted text"),
        ("input orders\n|op|name|\n|+X|a|", "5:2", "write +I, -U, +U or -D"),
        ("input orders\n|op|name|\n|-D|a|", "5:2", "only inserts"),
        ("input orders\n|", "4:1", "NOT NULL"),
        ("|a|", "3:1", "belongs to nothing"),
        ("watermark orders 2026-01-01", "3:1", "write `watermark TABLE ="),
        ("watermark orders = noon", "3:20", "as in 2026-03-01 10:15:00"),
        ("clock + soon", "3:1", "`clock + 5 s`"),
        ("clock = 9999-12-31\nclock + 1 d", "4:1", "the year 9999"),
        ("clock = 2026-01-02\nclock = 2026-01-01", "4:1", "cannot go back"),
        ("end\nclock + 1 s", "4:1", "only `expect` can follow"),
        ("expect rows", "3:1", "`expect changes` or `expect table`"),
        ("expect table totals", "3:14", "the choices are `query`"),
        ("function f\n|a|", "3:10", "calls no function `f`"),
        ("test other", "2:6", "expects nothing"),
        ("job other.sql", "3:1", "a file tests one script"),
    ] {
        let said = run(&totals(), &format!("{steps}\nexpect table")).failure(1);
        assert!(said.contains(&format!("job.sqltest:{place}\n")) && said.contains(message), "{steps}: {said}");
    }
}

#[test]
fn a_bad_file_is_left_as_it_is() {
    for (content, message) in [
        (&b""[..], "the file has no script"),
        (b"\xef\xbb\xbfjob job.sql\r\n", "the file has no test"),
        (b"job job.sql\nexpect table\ntest it", "belongs to no test"),
        (b"job jbo.sql\ntest it\nexpect table", "did you mean 'job.sql'"),
        (b"job job.sql\ntest caf\xe9", "line 2 of 'job.sqltest' is not valid UTF-8"),
        (b"job job.sql\ntest it\nexpect table\ninput nothing\n|a|", "reads no table `nothing`"),
    ] {
        let folder = folder(&totals(), content);
        let said = folder.flinkc(&["test", "--update"]).run().failure(1);
        assert!(said.contains(message), "{said}");
        assert_eq!(std::fs::read(folder.path().join("job.sqltest")).unwrap(), content);
    }
}

#[test]
fn control_characters_are_escaped_in_names_diffs_and_errors() {
    let steps = "expect table\n|\x1b[2J|\ntest \x1b[2J\ninput orders\n|name|amount|\n|a|\x1b[2J|\nexpect table";
    let folder = folder(&totals(), format!("job job.sql\ntest it\n{steps}"));
    // Without colour, every escape sequence would be stripped.
    let outcome = folder.flinkc(&["test"]).env_clear().env("CLICOLOR_FORCE", "1").run();
    let said = outcome.stdout + &outcome.stderr;
    assert!(said.contains("2 failed") && said.contains(r"\u001b[2J") && !said.contains("\x1b[2J"), "{said:?}");
}
