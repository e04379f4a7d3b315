//! Protobuf's encoding: each field is its number with its shape, then a number or so many bytes.

use flinkc_core::{Error, Result, varint};
use prost_reflect::Kind as Type;

/// What follows a tag.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Varint = 0,
    Fixed64 = 1,
    Sized = 2,
    Fixed32 = 5,
}

#[derive(Clone, Copy)]
pub enum Item<'a> {
    Number(u64),
    Bytes(&'a [u8]),
}

#[cold]
pub fn malformed() -> Error {
    Error::new("the bytes are no Protobuf message of this type")
}

impl Shape {
    pub fn of(ty: &Type) -> Self {
        match ty {
            Type::Double | Type::Fixed64 | Type::Sfixed64 => Self::Fixed64,
            Type::Float | Type::Fixed32 | Type::Sfixed32 => Self::Fixed32,
            Type::String | Type::Bytes | Type::Message(_) => Self::Sized,
            _ => Self::Varint,
        }
    }

    #[inline]
    pub fn take<'a>(self, input: &mut &'a [u8]) -> Result<Item<'a>> {
        let fixed = |bytes: &[u8]| Item::Number(bytes.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte)));
        let item = match self {
            Self::Varint => varint::read(input).map(Item::Number),
            Self::Fixed64 => input.split_off(..8).map(fixed),
            Self::Fixed32 => input.split_off(..4).map(fixed),
            Self::Sized => varint::read(input).and_then(|length| input.split_off(..length as usize)).map(Item::Bytes),
        };
        item.ok_or_else(malformed)
    }

    pub fn write_tag(self, number: u32, out: &mut Vec<u8>) {
        varint::write(out, u64::from(number) << 3 | self as u64);
    }
}

/// Calls `found` with each field of a message. Groups, which are obsolete, are passed over.
#[inline]
pub fn each_field<'a>(mut input: &'a [u8], mut found: impl FnMut(u32, Shape, Item<'a>) -> Result<()>) -> Result<()> {
    let mut open_groups = 0usize;
    while !input.is_empty() {
        let tag = varint::read(&mut input).filter(|tag| (1..1 << 29).contains(&(tag >> 3))).ok_or_else(malformed)?;
        let shape = match tag & 7 {
            0 => Shape::Varint,
            1 => Shape::Fixed64,
            2 => Shape::Sized,
            5 => Shape::Fixed32,
            3 | 4 => {
                open_groups =
                    open_groups.checked_add_signed(if tag & 7 == 3 { 1 } else { -1 }).ok_or_else(malformed)?;
                continue;
            }
            _ => return Err(malformed()),
        };
        let item = shape.take(&mut input)?;
        if open_groups == 0 {
            found((tag >> 3) as u32, shape, item)?;
        }
    }
    if open_groups == 0 { Ok(()) } else { Err(malformed()) }
}

/// Appends whatever `write` does, after its length.
pub fn write_sized(out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>) -> Result<()>) -> Result<()> {
    let start = out.len();
    write(out)?;
    let length = out.len() - start;
    varint::write(out, length as u64);
    out[start..].rotate_left(length);
    Ok(())
}
