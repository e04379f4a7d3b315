//! The English names of fields' values, and of time zones.

use crate::temporal::field::Field;

/// A field's names in three lengths. Each list starts at the field's [`first_value`].
pub struct Names {
    pub short: &'static [&'static str],
    pub full: &'static [&'static str],
    pub narrow: &'static [&'static str],
}

pub fn of(field: Field) -> Names {
    match field {
        Field::Era => Names { short: &["BC", "AD"], full: &["Before Christ", "Anno Domini"], narrow: &["B", "A"] },
        Field::HalfDay => Names { short: &["AM", "PM"], full: &["AM", "PM"], narrow: &["a", "p"] },
        Field::Quarter => Names {
            short: &["Q1", "Q2", "Q3", "Q4"],
            full: &["1st quarter", "2nd quarter", "3rd quarter", "4th quarter"],
            narrow: &["1", "2", "3", "4"],
        },
        Field::Month => Names {
            short: &["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"],
            full: &MONTHS,
            narrow: &["J", "F", "M", "A", "M", "J", "J", "A", "S", "O", "N", "D"],
        },
        _ => Names {
            short: &["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"],
            full: &["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"],
            narrow: &["S", "M", "T", "W", "T", "F", "S"],
        },
    }
}

pub fn first_value(field: Field) -> i64 {
    if matches!(field, Field::Era | Field::HalfDay) { 0 } else { 1 }
}

#[rustfmt::skip]
const MONTHS: [&str; 12] = [
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
];

/// Abbreviation, minutes east of UTC, and name. Text that holds an ambiguous abbreviation means its first entry.
pub const ZONES: &[(&str, i32, &str)] = &[
    ("UTC", 0, "Coordinated Universal Time"),
    ("GMT", 0, "Greenwich Mean Time"),
    ("BST", 60, "British Summer Time"),
    ("WET", 0, "Western European Standard Time"),
    ("WEST", 60, "Western European Summer Time"),
    ("CET", 60, "Central European Standard Time"),
    ("CEST", 120, "Central European Summer Time"),
    ("EET", 120, "Eastern European Standard Time"),
    ("EEST", 180, "Eastern European Summer Time"),
    ("MSK", 180, "Moscow Standard Time"),
    ("SAST", 120, "South Africa Standard Time"),
    ("IST", 330, "India Standard Time"),
    ("HKT", 480, "Hong Kong Standard Time"),
    ("JST", 540, "Japan Standard Time"),
    ("KST", 540, "Korean Standard Time"),
    ("AWST", 480, "Australian Western Standard Time"),
    ("AEST", 600, "Australian Eastern Standard Time"),
    ("AEDT", 660, "Australian Eastern Daylight Time"),
    ("NZST", 720, "New Zealand Standard Time"),
    ("NZDT", 780, "New Zealand Daylight Time"),
    ("AST", -240, "Atlantic Standard Time"),
    ("ADT", -180, "Atlantic Daylight Time"),
    ("EST", -300, "Eastern Standard Time"),
    ("EDT", -240, "Eastern Daylight Time"),
    ("CST", -360, "Central Standard Time"),
    ("CDT", -300, "Central Daylight Time"),
    ("MST", -420, "Mountain Standard Time"),
    ("MDT", -360, "Mountain Daylight Time"),
    ("PST", -480, "Pacific Standard Time"),
    ("PDT", -420, "Pacific Daylight Time"),
    ("AKST", -540, "Alaska Standard Time"),
    ("AKDT", -480, "Alaska Daylight Time"),
    ("HST", -600, "Hawaii-Aleutian Standard Time"),
    ("CST", 480, "China Standard Time"),
];
