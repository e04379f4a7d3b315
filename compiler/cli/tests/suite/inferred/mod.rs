//! Files that a query names by their path.

mod columns;
mod places;
mod queries;

use crate::files::{assert_has, run};
use crate::support::{Outcome, Run, Scratch};

const ORDERS: &str = "id,item,price,placed\n\
    1,tea,1.50,2024-01-02 10:00:00\n2,cake,12.25,2024-01-02 10:20:00\n3,tea,2.00,2024-01-02 11:00:00\n";

fn folder_with(files: &[(&str, &str)]) -> Scratch {
    let folder = Scratch::new();
    files.iter().for_each(|(name, content)| _ = folder.write(name, content));
    folder
}

/// What `DESCRIBE` prints of a path in quotes and its hint.
fn describe(folder: &Scratch, file: &str) -> String {
    folder.flinkc(&["run", "-e", &format!("DESCRIBE {file}")]).run().success()
}

/// The columns and the rows of a file, once it is certain that its `CREATE TABLE` reads the same.
#[track_caller]
fn read(folder: &Scratch, file: &str) -> (String, String) {
    let run = |script: String| run(folder, &format!("SET 'table.local-time-zone' = 'UTC'; {script}")).success();
    let (statement, rows) = (describe(folder, file), run(format!("SELECT * FROM {file}")));
    let name = statement.strip_prefix("CREATE TABLE ").and_then(|rest| rest.split_once(" (\n")).unwrap().0;
    assert_eq!(run(format!("{statement} SELECT * FROM {name}")), rows);
    let columns = statement.lines().skip(1).take_while(|line| !line.starts_with(')'));
    (Vec::from_iter(columns.map(|line| line.trim().replace('`', ""))).join(" "), rows)
}

#[track_caller]
fn assert_reads(folder: &Scratch, file: &str, columns: &str, rows: &[&str]) {
    let rows = rows.iter().map(|row| format!("+I[{row}]\n")).collect();
    assert_eq!(read(folder, file), (columns.into(), rows));
}

fn select_all(content: impl AsRef<[u8]>, hint: &str) -> Outcome {
    let folder = Scratch::new();
    folder.write("in", content);
    run(&folder, &format!("SELECT * FROM 'in' {hint}"))
}
