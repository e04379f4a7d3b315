//! The pieces of Avro's binary encoding. Each function that reads takes its bytes off the front.

use flinkc_core::{Error, Result, varint};

use super::schema::{Id, Schema, Type};

/// A recursive type could otherwise use up the stack.
pub const DEEPEST: usize = 200;

#[cold]
pub fn malformed() -> Error {
    Error::new("the bytes do not fit the Avro schema")
}

#[inline]
pub fn long(input: &mut &[u8]) -> Result<i64> {
    varint::read(input).map(varint::unzigzag).ok_or_else(malformed)
}

#[inline]
pub fn take<'a>(input: &mut &'a [u8], length: usize) -> Result<&'a [u8]> {
    input.split_off(..length).ok_or_else(malformed)
}

#[inline]
pub fn array<const N: usize>(input: &mut &[u8]) -> Result<[u8; N]> {
    take(input, N).map(|bytes| bytes.try_into().expect("it has that length"))
}

/// Bytes after their length, or else those of a `fixed`.
#[inline]
pub fn bytes<'a>(input: &mut &'a [u8], size: Option<usize>) -> Result<&'a [u8]> {
    let length = size.map_or_else(|| long(input).map(|length| length as usize), Ok)?;
    take(input, length)
}

/// The branch of a union or the symbol of an enum.
#[inline]
pub fn choice<'a, T>(input: &mut &[u8], choices: &'a [T]) -> Result<&'a T> {
    choices.get(long(input)? as usize).ok_or_else(malformed)
}

/// Calls `item` for each item of an array or a map, which must take it.
pub fn items<'a>(input: &mut &'a [u8], mut item: impl FnMut(&mut &'a [u8]) -> Result<()>) -> Result<()> {
    // Items can have no bytes, but not in any number.
    let mut allowance = input.len() as u64 + 1024;
    loop {
        let count = long(input)?;
        if count == 0 {
            return Ok(());
        } else if count < 0 {
            long(input)?;
        }
        allowance = allowance.checked_sub(count.unsigned_abs()).ok_or_else(malformed)?;
        (0..count.unsigned_abs()).try_for_each(|_| item(input))?;
    }
}

/// Passes over a value.
#[inline]
pub fn skip(schema: &Schema, id: Id, input: &mut &[u8]) -> Result<()> {
    skip_within(schema, id, input, 0)
}

fn skip_within(schema: &Schema, mut id: Id, input: &mut &[u8], depth: usize) -> Result<()> {
    if let Type::Union(branches) = &schema[id] {
        id = *choice(input, branches)?;
    }
    match &schema[id] {
        Type::Null => Ok(()),
        Type::Boolean => take(input, 1).map(drop),
        Type::Int(_) | Type::Long(_) | Type::Enum(_) => long(input).map(drop),
        Type::Float => take(input, 4).map(drop),
        Type::Double => take(input, 8).map(drop),
        Type::String => bytes(input, None).map(drop),
        Type::Bytes(size, _) => bytes(input, *size).map(drop),
        _ if depth == DEEPEST => Err(Error::new(format!("the record is nested more than {DEEPEST} levels deep"))),
        Type::Array(item) => items(input, |input| skip_within(schema, *item, input, depth + 1)),
        Type::Map(value) => {
            items(input, |input| bytes(input, None).and_then(|_| skip_within(schema, *value, input, depth + 1)))
        }
        Type::Record(members) => members.iter().try_for_each(|member| skip_within(schema, member.ty, input, depth + 1)),
        Type::Union(_) => unreachable!("no union holds another"),
    }
}

#[inline]
pub fn write_long(out: &mut Vec<u8>, value: i64) {
    varint::write(out, varint::zigzag(value));
}

#[inline]
pub fn write_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    write_long(out, bytes.len() as i64);
    out.extend_from_slice(bytes);
}

/// Appends an array or a map as one block.
pub fn write_items<T>(
    out: &mut Vec<u8>,
    mut items: impl ExactSizeIterator<Item = T>,
    mut write: impl FnMut(&mut Vec<u8>, T) -> Result<()>,
) -> Result<()> {
    if items.len() > 0 {
        write_long(out, items.len() as i64);
    }
    items.try_for_each(|item| write(out, item)).map(|()| out.push(0))
}
