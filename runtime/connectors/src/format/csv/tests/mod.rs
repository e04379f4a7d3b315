mod forms;
mod properties;

use flinkc_core::Kind;

use crate::testing::{Pairs, World};

const STOCK: &[(&str, Kind)] = &[("item", Kind::STRING), ("units", Kind::Int), ("unit_price", Kind::Decimal(8, 2))];

/// The rows or the error, and the warnings.
fn read_with_warnings(
    columns: &[(&str, Kind)],
    options: Pairs<'_>,
    text: impl AsRef<[u8]>,
) -> (Result<String, String>, String) {
    let world = World::new();
    world.save("in.csv", text);
    (world.read(&world.table("in.csv", columns, options)), world.warnings())
}

/// The rows of a file that reads without a warning.
#[track_caller]
fn rows(columns: &[(&str, Kind)], options: Pairs<'_>, text: impl AsRef<[u8]>) -> String {
    let (rows, warnings) = read_with_warnings(columns, options, text);
    assert_eq!(warnings, "");
    rows.unwrap()
}

#[track_caller]
fn failure(columns: &[(&str, Kind)], options: Pairs<'_>, text: impl AsRef<[u8]>) -> String {
    read_with_warnings(columns, options, text).0.unwrap_err()
}
