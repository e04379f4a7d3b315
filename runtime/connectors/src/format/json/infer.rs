//! Finds the columns of samples of JSON.

use flinkc_core::{Error, RowType};
use flinkc_functions::json::{Json, Parser, Shape};
use memchr::memchr;

use super::Settings;
use crate::TableError;
use crate::format::guess::{Guess, Members, Sample};
use crate::format::notation::{Notation, digits};
use crate::options::{Checked, Options};

/// Anything deeper is read as its text, since a type has a limit on nesting.
const DEEPEST: usize = 32;

/// Whether a text starts as an object or an array of objects does.
pub fn is_json(text: &[u8]) -> bool {
    let mut marks = text.iter().filter(|byte| !byte.is_ascii_whitespace());
    matches!(
        (marks.next(), marks.next()),
        (Some(b'{'), None | Some(b'"' | b'}')) | (Some(b'['), None | Some(b'{' | b']'))
    )
}

/// Whether a sample has a whole record.
pub fn has_row(sample: &Sample) -> bool {
    let mut found = false;
    each_object(&sample.bytes, |_| found = true);
    found
}

/// Every key of the samples' records.
pub fn infer(options: &mut Options, samples: &[Sample]) -> Checked<Members> {
    let Settings { notation, .. } = Settings::new(options, "json", &RowType::new(Vec::new()))?;
    let mut columns = Members::default();
    let first_fault = samples.iter().fold(None, |first, sample| {
        let fault = each_object(&sample.bytes, |object| add_members(&mut columns, object, &notation, 0));
        first.or(fault.map(|error| error.at(&sample.name)))
    });
    if !columns.list.is_empty() {
        return Ok(columns);
    }
    let fault = first_fault.unwrap_or_else(|| Error::new(format!("{} has no JSON object with a key", samples[0].name)));
    Err(TableError::of_table(fault.message(), "each record must be an object; for another format, set 'format'"))
}

/// Passes over what is no object, which is the job's to report. Returns what is wrong with the first such line.
fn each_object(mut text: &[u8], mut take: impl FnMut(Json<'_>)) -> Option<Error> {
    let (mut parser, mut fault) = (Parser::admitting_controls(), None);
    while let Some(start) = text.iter().position(|byte| !b" \t\r\n[,]".contains(byte)) {
        text = &text[start..];
        let length = match parser.parse_prefix(text) {
            Ok(value) if value.shape() == Shape::Object => {
                take(value);
                value.end()
            }
            Ok(other) => other.end(),
            // The sample ends within this record, whose inner objects are no records.
            Err(malformed) if malformed.at == text.len() => return fault.or(Some(malformed.error(text))),
            Err(malformed) => {
                fault.get_or_insert_with(|| malformed.error(text));
                memchr(b'\n', text).unwrap_or(text.len())
            }
        };
        text = &text[length..];
    }
    fault
}

fn add_members(members: &mut Members, object: Json<'_>, notation: &Notation, depth: usize) {
    object.members().for_each(|(key, value)| add(members.named(&key.text()), value, notation, depth + 1));
}

fn add(guess: &mut Guess, value: Json<'_>, notation: &Notation, depth: usize) {
    guess.merge(match value.shape() {
        Shape::Null => Guess::Nothing,
        Shape::Boolean => Guess::Boolean,
        Shape::Number => digits(value.raw()).map_or(Guess::Text, Guess::Number),
        // Whoever put a number in quotes meant it as text.
        Shape::String => notation.guess_time(&value.content()),
        _ if depth > DEEPEST => Guess::Text,
        Shape::Array => Guess::Array(Box::default()),
        Shape::Object => Guess::Object(Members::default()),
    });
    match (guess, value.shape()) {
        (Guess::Array(element), Shape::Array) => value.children().for_each(|it| add(element, it, notation, depth + 1)),
        (Guess::Object(members), Shape::Object) => add_members(members, value, notation, depth),
        _ => {}
    }
}
