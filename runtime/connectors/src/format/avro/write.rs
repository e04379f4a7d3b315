//! Writes rows as values of a schema. Columns go to fields by name.

use flinkc_core::error::quoted;
use flinkc_core::types::quote_identifier;
use flinkc_core::{DataType, Error, Kind, Result, RowType, Value};

use super::binary::{write_bytes, write_items, write_long};
use super::schema::{Id, Meaning, Member, Schema, Type};
use crate::format::datum::{NANOS_PER_MILLI, entry_types, units_since_epoch};
use crate::format::in_field;

/// How a SQL type becomes a type of the schema.
enum Writer {
    Scalar(Type),
    /// The branch for NULL, and that for any other value.
    Union(Option<usize>, usize, Box<Writer>),
    Array(Box<Writer>),
    Map(Box<Writer>),
    Record(Vec<Origin>),
}

enum Origin {
    Field(usize, Writer),
    Default(Vec<u8>),
}

/// Writes the rows of one type.
pub struct Rows {
    ty: DataType,
    root: Writer,
}

impl Rows {
    /// Fails unless the schema has a place for each column, and a value for each of its own fields.
    pub fn new(schema: &Schema, fields: &RowType) -> Result<Self> {
        let ty = Kind::Row(fields.clone().into()).not_null();
        let root = match fields.fields() {
            [only] if !schema.has_records() => {
                Writer::Record(vec![Origin::Field(0, Writer::new(schema, schema.root, &only.ty.kind)?)])
            }
            _ => Writer::new(schema, schema.root, &ty.kind)?,
        };
        Ok(Self { ty, root })
    }

    pub fn write(&self, row: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let start = out.len();
        self.root.write(Some(Value::new(&self.ty, row)), out).inspect_err(|_| out.truncate(start))
    }
}

impl Writer {
    fn new(schema: &Schema, id: Id, kind: &Kind) -> Result<Self> {
        Ok(match (&schema[id], kind, entry_types(kind)) {
            (Type::Union(branches), ..) => {
                let null = branches.iter().position(|&id| matches!(schema[id], Type::Null));
                let others = branches.iter().enumerate().filter(|&(at, _)| Some(at) != null || branches.len() == 1);
                let tries =
                    others.map(|(at, &id)| Self::new(schema, id, kind).map(|it| Self::Union(null, at, it.into())));
                tries.reduce(Result::or).unwrap_or_else(|| Err(Error::new("a union has no branch")))?
            }
            (&Type::Array(item), Kind::Array(element), _) => {
                Self::Array(Self::new(schema, item, &element.kind)?.into())
            }
            (&Type::Map(item), _, Some((_, value))) => Self::Map(Self::new(schema, item, &value.kind)?.into()),
            (Type::Record(members), Kind::Row(fields), _) => Self::record(schema, members, fields)?,
            (ty, ..) if holds(ty, kind) => Self::Scalar(ty.clone()),
            _ => return Err(Error::new(format!("the Avro type {} cannot hold a {kind}", quoted(schema.name(id))))),
        })
    }

    fn record(schema: &Schema, members: &[Member], fields: &RowType) -> Result<Self> {
        let fields = fields.fields();
        if let Some(field) = fields.iter().find(|field| members.iter().all(|member| member.name != field.name)) {
            return Err(Error::new(format!("the schema has no field {}", quote_identifier(&field.name))));
        }
        let origin = |member: &Member| match (fields.iter().position(|it| it.name == member.name), &member.default) {
            (Some(index), _) => Ok(Origin::Field(index, Self::new(schema, member.ty, &fields[index].ty.kind)?)),
            (None, Some(default)) => {
                let mut bytes = Vec::new();
                super::json::default_to_binary(schema, member.ty, default, &mut bytes).map(|()| Origin::Default(bytes))
            }
            (None, None) => Err(Error::new("the table has no such column, and the schema no default")),
        };
        let named = |member: &Member| origin(member).map_err(|error| in_field(&member.name, error));
        members.iter().map(named).collect::<Result<_>>().map(Self::Record)
    }

    fn write(&self, value: Option<Value<'_>>, out: &mut Vec<u8>) -> Result<()> {
        match (self, value) {
            (Self::Union(Some(null), ..), None) => write_long(out, *null as i64),
            (Self::Scalar(Type::Null), _) => {}
            (_, None) => return Err(Error::new("the value is NULL, which its Avro type does not admit")),
            (Self::Union(_, branch, writer), _) => {
                write_long(out, *branch as i64);
                writer.write(value, out)?;
            }
            (Self::Scalar(ty), Some(value)) => write_scalar(ty, value, out)?,
            (Self::Array(writer), Some(value)) => {
                write_items(out, value.array().iter(), |out, item| writer.write(item, out))?
            }
            (Self::Map(writer), Some(value)) => write_items(out, value.map().iter(), |out, (key, item)| {
                write_bytes(out, key.ok_or_else(|| Error::new("a key of an Avro map cannot be NULL"))?.bytes);
                writer.write(item, out)
            })?,
            (Self::Record(origins), Some(value)) => {
                let row = value.row();
                for origin in origins {
                    match origin {
                        Origin::Field(index, writer) => writer
                            .write(row.get(*index), out)
                            .map_err(|error| in_field(&row.ty.fields()[*index].name, error))?,
                        Origin::Default(bytes) => out.extend_from_slice(bytes),
                    }
                }
            }
        }
        Ok(())
    }
}

fn holds(ty: &Type, kind: &Kind) -> bool {
    match (ty, kind) {
        (Type::Null, Kind::Null) | (Type::Boolean, Kind::Boolean) => true,
        (Type::Float, Kind::Float) | (Type::Double, Kind::Float | Kind::Double) => true,
        (Type::Int(_), Kind::BigInt | Kind::IntervalMillis) => false,
        (Type::Int(meaning) | Type::Long(meaning), _) => match meaning {
            _ if kind.is_integer() || kind.is_interval() => true,
            Meaning::Date => *kind == Kind::Date,
            Meaning::Time(_) => matches!(kind, Kind::Time(_)),
            _ => kind.is_timestamp() && matches!(ty, Type::Long(_)),
        },
        (Type::String | Type::Enum(_), _) => kind.is_text(),
        (Type::Bytes(_, Meaning::Decimal(..)), _) => kind.exact_digits().is_some(),
        (Type::Bytes(..), _) => kind.is_binary(),
        _ => false,
    }
}

fn write_scalar(ty: &Type, value: Value<'_>, out: &mut Vec<u8>) -> Result<()> {
    match ty {
        Type::Boolean => out.push(value.boolean().into()),
        Type::Float => out.extend((value.float() as f32).to_le_bytes()),
        Type::Double => out.extend(value.float().to_le_bytes()),
        Type::Int(meaning) | Type::Long(meaning) => {
            let unit =
                if let Meaning::Time(unit) | Meaning::Timestamp(unit) = meaning { *unit } else { NANOS_PER_MILLI };
            let number = match &value.ty.kind {
                kind if kind.is_timestamp() => units_since_epoch(value.timestamp(), unit)?,
                Kind::Time(_) => value.integer() as i64 * (NANOS_PER_MILLI / unit),
                _ => value.integer() as i64,
            };
            write_long(out, number);
        }
        Type::Enum(symbols) => {
            let symbol = symbols.iter().position(|symbol| symbol.as_bytes() == value.bytes);
            let unknown = || Error::new(format!("{} is not one of {}", quoted(value.bytes), symbols.join(", ")));
            write_long(out, symbol.ok_or_else(unknown)? as i64);
        }
        &Type::Bytes(size, Meaning::Decimal(precision, scale)) => {
            let unfit =
                || Error::new(format!("{} does not fit the Avro decimal({precision}, {scale})", value.decimal()));
            let exact = |fitted: &_| *fitted == value.decimal();
            let fitted = (scale <= 38).then(|| value.decimal().fit(precision.min(38), scale)).flatten().filter(exact);
            let unscaled = fitted.ok_or_else(unfit)?.unscaled();
            let sign = unscaled >> 127;
            let least = (128 - (unscaled ^ sign).leading_zeros() as usize) / 8 + 1;
            match size {
                None => write_long(out, least as i64),
                Some(size) => out.extend(std::iter::repeat_n(sign as u8, size.checked_sub(least).ok_or_else(unfit)?)),
            }
            out.extend_from_slice(&unscaled.to_be_bytes()[16 - least..]);
        }
        &Type::Bytes(Some(size), _) if size != value.bytes.len() => {
            return Err(Error::new(format!("the value has {} bytes, and its Avro type {size}", value.bytes.len())));
        }
        Type::Bytes(Some(_), _) => out.extend_from_slice(value.bytes),
        _ => write_bytes(out, value.bytes),
    }
    Ok(())
}
