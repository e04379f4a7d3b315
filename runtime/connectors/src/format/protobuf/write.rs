//! Writes rows as messages. Columns go to fields by name, and NULL leaves a field unset.

use std::sync::Arc;

use flinkc_core::error::quoted;
use flinkc_core::types::{Zone, quote_identifier};
use flinkc_core::value::{BytesAs, Row};
use flinkc_core::{Error, Kind, Result, RowType, Value, varint};
use prost_reflect::{Cardinality, FieldDescriptor, Kind as Type, MessageDescriptor};

use super::wire::{Shape, write_sized};
use crate::format::datum::entry_types;
use crate::format::{in_field, print};

/// How a row becomes a message. Each field has its place in the row, and they are in the order of their numbers.
pub struct Message(Vec<(usize, Field)>);

struct Field {
    number: u32,
    ty: Type,
    shape: Shape,
    content: Content,
    is_packed: bool,
    is_required: bool,
    /// Whether a zero is the same as no value, and is left out.
    omits_zero: bool,
    null_text: Arc<str>,
}

enum Content {
    Scalar,
    Row(Message),
    Entry(Box<[Field; 2]>),
    Wrapper(Box<Field>),
    Timestamp,
}

impl Message {
    pub fn new(descriptor: &MessageDescriptor, row: &RowType, null_text: &str) -> Result<Self> {
        let lacks = |name: &str| {
            Error::new(format!("the message {} has no field {}", descriptor.full_name(), quote_identifier(name)))
        };
        let field = |(index, column): (usize, &flinkc_core::Field)| {
            let found =
                descriptor.get_field_by_name(&column.name).or_else(|| descriptor.get_field_by_json_name(&column.name));
            let field = Field::new(&found.ok_or_else(|| lacks(&column.name))?, &column.ty.kind, null_text);
            Ok((index, field.map_err(|error| in_field(&column.name, error))?))
        };
        let mut fields: Vec<_> = row.fields().iter().enumerate().map(field).collect::<Result<_>>()?;
        fields.sort_by_key(|(_, field)| field.number);
        let is_unwritten = |field: &FieldDescriptor| fields.iter().all(|(_, other)| other.number != field.number());
        match descriptor.fields().find(|field| field.cardinality() == Cardinality::Required && is_unwritten(field)) {
            Some(field) => Err(Error::new(format!("the required field {} has no column", field.full_name()))),
            None => Ok(Self(fields)),
        }
    }

    pub fn write(&self, row: Row<'_>, out: &mut Vec<u8>) -> Result<()> {
        self.0.iter().try_for_each(|(index, field)| {
            field.write(row.get(*index), out).map_err(|error| in_field(&row.ty.fields()[*index].name, error))
        })
    }
}

impl Field {
    fn new(field: &FieldDescriptor, kind: &Kind, null_text: &str) -> Result<Self> {
        let (ty, unfit) = (field.kind(), || Error::new(format!("{} cannot hold a {kind}", field.full_name())));
        let item = match kind {
            Kind::Array(element) if field.is_list() => &element.kind,
            _ if field.is_list() || field.is_group() || field.is_map() != entry_types(kind).is_some() => {
                return Err(unfit());
            }
            _ => kind,
        };
        let inner = |message: &MessageDescriptor, number, kind| {
            Self::new(&message.get_field(number).ok_or_else(unfit)?, kind, null_text)
        };
        let content = match (&ty, item, entry_types(item)) {
            (Type::Message(entry), _, Some((key, value))) if field.is_map() => {
                Content::Entry([inner(entry, 1, &key.kind)?, inner(entry, 2, &value.kind)?].into())
            }
            (Type::Message(message), Kind::Row(row), _) => Content::Row(Message::new(message, row, null_text)?),
            (Type::Message(message), ..)
                if message.full_name() == "google.protobuf.Timestamp" && item.is_timestamp() =>
            {
                Content::Timestamp
            }
            (Type::Message(message), ..) if message.parent_file().name() == "google/protobuf/wrappers.proto" => {
                Content::Wrapper(inner(message, 1, item)?.into())
            }
            _ if holds(&ty, item) => Content::Scalar,
            _ => return Err(unfit()),
        };
        Ok(Self {
            number: field.number(),
            shape: Shape::of(&ty),
            is_packed: field.is_packed(),
            is_required: field.cardinality() == Cardinality::Required,
            omits_zero: !field.supports_presence(),
            null_text: null_text.into(),
            content,
            ty,
        })
    }

    fn write(&self, value: Option<Value<'_>>, out: &mut Vec<u8>) -> Result<()> {
        let Some(value) = value else {
            return if self.is_required {
                Err(Error::new("the value is NULL, and the field is required"))
            } else {
                Ok(())
            };
        };
        match (&value.ty.kind, &self.content) {
            (Kind::Array(_), _) if self.is_packed && !value.array().is_empty() => {
                Shape::Sized.write_tag(self.number, out);
                write_sized(out, |out| value.array().iter().try_for_each(|item| self.write_bare(item, out)))
            }
            (Kind::Array(_), _) => value.array().iter().try_for_each(|item| self.write_tagged(item, out)),
            (_, Content::Entry(halves)) => value.map().iter().try_for_each(|(key, item)| {
                Shape::Sized.write_tag(self.number, out);
                write_sized(out, |out| {
                    halves[0].write_tagged(key, out).and_then(|()| halves[1].write_tagged(item, out))
                })
            }),
            _ => {
                let start = out.len();
                self.shape.write_tag(self.number, out);
                let after_tag = out.len();
                self.write_bare(Some(value), out)?;
                if self.omits_zero && out[after_tag..].iter().all(|&byte| byte == 0) {
                    out.truncate(start);
                }
                Ok(())
            }
        }
    }

    fn write_tagged(&self, value: Option<Value<'_>>, out: &mut Vec<u8>) -> Result<()> {
        self.shape.write_tag(self.number, out);
        self.write_bare(value, out)
    }

    /// NULL, in an array or a map, is the type's zero.
    fn write_bare(&self, value: Option<Value<'_>>, out: &mut Vec<u8>) -> Result<()> {
        if self.shape != Shape::Sized {
            let bits = value.map_or(Ok(0), |value| self.bits(value))?;
            match self.shape {
                Shape::Fixed64 => out.extend(bits.to_le_bytes()),
                Shape::Fixed32 => out.extend((bits as u32).to_le_bytes()),
                _ => varint::write(out, bits),
            }
            return Ok(());
        }
        write_sized(out, |out| {
            match (&self.content, value) {
                (Content::Scalar, None) if self.ty == Type::String => out.extend(self.null_text.bytes()),
                (_, None) => {}
                (Content::Row(message), Some(value)) => message.write(value.row(), out)?,
                (Content::Wrapper(field), _) => field.write(value, out)?,
                (Content::Timestamp, Some(value)) => {
                    let time = value.timestamp();
                    let parts = [(1, time.millis().div_euclid(1000)), (2, time.nanosecond().into())];
                    for (number, part) in parts.into_iter().filter(|(_, part)| *part != 0) {
                        Shape::Varint.write_tag(number, out);
                        varint::write(out, part as u64);
                    }
                }
                (_, Some(value)) if value.ty.kind.is_text() || value.ty.kind.is_binary() => out.extend(value.bytes),
                (_, Some(value)) => print::display(out, value.display(&Zone::UTC, BytesAs::Utf8)),
            }
            Ok(())
        })
    }

    fn bits(&self, value: Value<'_>) -> Result<u64> {
        let integer = match &self.ty {
            Type::Bool => return Ok(value.boolean().into()),
            Type::Double => return Ok(value.float().to_bits()),
            Type::Float => return Ok((value.float() as f32).to_bits().into()),
            Type::Enum(symbols) if value.ty.kind.is_text() => {
                let unknown = || Error::new(format!("{} is no value of {}", quoted(value.bytes), symbols.full_name()));
                symbols.get_value_by_name(&value.text()).ok_or_else(unknown)?.number().into()
            }
            _ => value.integer() as i64,
        };
        let bits = match self.ty {
            Type::Sint64 => Some(varint::zigzag(integer)),
            Type::Sint32 => i32::try_from(integer).ok().map(|_| varint::zigzag(integer)),
            Type::Int32 | Type::Sfixed32 | Type::Enum(_) => i32::try_from(integer).ok().map(|_| integer as u64),
            Type::Uint32 | Type::Fixed32 if value.ty.kind == Kind::Int => Some((integer as u32).into()),
            Type::Uint32 | Type::Fixed32 => u32::try_from(integer).ok().map(u64::from),
            _ => Some(integer as u64),
        };
        bits.ok_or_else(|| Error::new(format!("{integer} does not fit 32 bits")))
    }
}

fn holds(ty: &Type, kind: &Kind) -> bool {
    match ty {
        Type::Bool => *kind == Kind::Boolean,
        Type::Float => *kind == Kind::Float,
        Type::Double => kind.is_float(),
        Type::String => {
            kind.is_text() || kind.is_timestamp() || matches!(kind, Kind::Decimal(..) | Kind::Date | Kind::Time(_))
        }
        Type::Bytes => kind.is_binary(),
        Type::Enum(_) => kind.is_text() || kind.is_integer(),
        Type::Message(_) => false,
        _ => kind.is_integer() || kind.is_interval(),
    }
}
