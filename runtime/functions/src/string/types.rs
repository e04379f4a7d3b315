//! Result types that follow from the lengths of the arguments.

use flinkc_core::types::MAX_LENGTH;
use flinkc_core::{DataType, Error, Kind, Result};

use crate::declaration::Argument;

/// The declared length of a string type, and no limit for any other.
fn length(kind: &Kind) -> u32 {
    match *kind {
        Kind::Char(length) | Kind::Varchar(length) | Kind::Binary(length) | Kind::Varbinary(length) => length,
        _ => MAX_LENGTH,
    }
}

/// A string of at most `length`, binary if `like` is.
fn varying(like: &Kind, length: u32) -> DataType {
    let length = length.min(MAX_LENGTH);
    if like.is_binary() { Kind::Varbinary(length) } else { Kind::Varchar(length) }.nullable()
}

/// A part of the argument at `INDEX`.
pub fn part_of<const INDEX: usize>(arguments: &[Argument<'_>]) -> Result<DataType> {
    let whole = &arguments[INDEX].ty.kind;
    Ok(varying(whole, length(whole)))
}

/// At most the first two arguments together.
pub fn part_of_both(arguments: &[Argument<'_>]) -> Result<DataType> {
    let (first, second) = (&arguments[0].ty.kind, &arguments[1].ty.kind);
    Ok(varying(first, length(first).saturating_add(length(second))))
}

/// Exactly the first two arguments together, which has a fixed length if both do.
pub fn both(arguments: &[Argument<'_>]) -> Result<DataType> {
    let (first, second) = (&arguments[0].ty.kind, &arguments[1].ty.kind);
    match (first, second, length(first).saturating_add(length(second))) {
        (Kind::Char(_), Kind::Char(_), sum @ ..MAX_LENGTH) => Ok(Kind::Char(sum).nullable()),
        (Kind::Binary(_), Kind::Binary(_), sum @ ..MAX_LENGTH) => Ok(Kind::Binary(sum).nullable()),
        _ => part_of_both(arguments),
    }
}

/// A `STRING` made of the arguments' printed forms. Bytes and nested values have several, and so are refused.
pub fn printed(arguments: &[Argument<'_>]) -> Result<DataType> {
    match arguments.iter().find(|argument| argument.ty.kind.is_binary() || argument.ty.kind.is_nested()) {
        None => Ok(Kind::STRING.nullable()),
        Some(argument) => Err(Error::new(format!("cannot concatenate {} as text", argument.ty.with_nullable(true)))
            .with_help("write CAST(value AS STRING)")),
    }
}

/// Any one of the arguments after the first.
pub fn any_after_first(arguments: &[Argument<'_>]) -> Result<DataType> {
    let mut kinds = arguments[1..].iter().map(|argument| &argument.ty.kind);
    let (first, longest) = (&arguments[1].ty.kind, kinds.clone().map(length).max().unwrap_or(MAX_LENGTH));
    Ok(if kinds.all(|kind| kind == first) { first.clone().nullable() } else { varying(first, longest) })
}
