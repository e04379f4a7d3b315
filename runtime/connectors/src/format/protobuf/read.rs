//! Reads messages straight into rows. Fields go by name, and those that no column has are skipped.

use flinkc_core::row::{RowWriter, Slot};
use flinkc_core::types::{Date, Decimal, Timestamp};
use flinkc_core::{Error, Kind, Result, RowKind, RowType, varint};
use prost_reflect::{FieldDescriptor, Kind as Type, MessageDescriptor, Value as Preset};
use smallvec::SmallVec;

use super::wire::{Item, Shape, each_field, malformed};
use crate::format::datum::{self, Datum, entry_types, mismatch};
use crate::format::{Fault, Filled, Output, Remarks, in_field, try_build};

/// How a message becomes a row.
pub struct Message {
    /// For each field of the row, that of the message.
    fields: Vec<Option<Field>>,
    /// The number of each of those, with its place in the row, in order.
    numbers: Vec<(u32, usize)>,
}

struct Field {
    ty: Type,
    shape: Shape,
    /// What it has if it is not set, unless that is NULL.
    preset: Option<Preset>,
    content: Content,
    is_repeated: bool,
}

enum Content {
    Scalar,
    /// Also an entry of a map, as a row of its key and its value.
    Row(Message),
    /// A message around one scalar.
    Wrapper(Message),
    WellKnown(ReadWellKnown),
}

type ReadWellKnown = fn(&[u8]) -> Result<Datum<'static>>;

/// What a message has for the row's fields, in the order of those.
type Found<'a> = SmallVec<[(usize, Item<'a>); 24]>;

impl Message {
    pub fn new(descriptor: &MessageDescriptor, row: &RowType, reads_defaults: bool) -> Result<Self> {
        let (mut fields, mut numbers) = (Vec::new(), Vec::new());
        for (index, column) in row.fields().iter().enumerate() {
            let found =
                descriptor.get_field_by_name(&column.name).or_else(|| descriptor.get_field_by_json_name(&column.name));
            numbers.extend(found.as_ref().map(|field| (field.number(), index)));
            let field = found.map(|field| Field::new(&field, &column.ty.kind, reads_defaults)).transpose();
            fields.push(field.map_err(|error| in_field(&column.name, error))?);
        }
        numbers.sort_unstable();
        Ok(Self { fields, numbers })
    }

    /// A message whose fields 1, 2 and so on have these types, and are always there.
    fn numbered(descriptor: &MessageDescriptor, kinds: &[&Kind], reads_defaults: bool) -> Result<Self> {
        let field = |(number, kind): (u32, &&Kind)| {
            let descriptor = descriptor.get_field(number).ok_or_else(malformed)?;
            let field = Field::new(&descriptor, kind, reads_defaults)?;
            Ok(Some(Field { preset: Some(descriptor.default_value()), ..field }))
        };
        Ok(Self {
            fields: (1..).zip(kinds).map(field).collect::<Result<_>>()?,
            numbers: (1..).zip(0..kinds.len()).collect(),
        })
    }

    /// The first column that the message has no field for.
    pub fn missing(&self) -> Option<usize> {
        self.fields.iter().position(Option::is_none)
    }

    pub fn add(&self, bytes: &[u8], output: &mut Output<'_>) -> Result<(), Fault> {
        let found = self.find(&[(0, Item::Bytes(bytes))])?;
        output.add(RowKind::Insert, |target, row, remarks| {
            self.read(&found, target.field, &target.ty.kind, row, target.slot, remarks)
        })
    }

    /// A message that comes in several parts is all of them merged.
    fn find<'a>(&self, parts: &[(usize, Item<'a>)]) -> Result<Found<'a>> {
        let mut found = Found::new();
        for (_, part) in parts {
            let Item::Bytes(bytes) = part else { return Err(malformed()) };
            each_field(bytes, |number, shape, item| {
                let Ok(at) = self.numbers.binary_search_by_key(&number, |(number, _)| *number) else { return Ok(()) };
                let index = self.numbers[at].1;
                match (self.fields[index].as_ref().expect("it has a number"), item) {
                    (field, _) if field.shape == shape => found.push((index, item)),
                    (field, Item::Bytes(mut packed)) if field.is_repeated => {
                        while !packed.is_empty() {
                            found.push((index, field.shape.take(&mut packed)?));
                        }
                    }
                    _ => return Err(malformed()),
                }
                Ok(())
            })?;
        }
        found.sort_by_key(|(index, _)| *index);
        Ok(found)
    }

    fn read(
        &self,
        found: &Found<'_>,
        index: usize,
        kind: &Kind,
        row: &mut RowWriter<'_>,
        slot: Slot,
        remarks: &mut Remarks,
    ) -> Result<Filled> {
        let items = items_of(found, index);
        let Some(field) = self.fields[index].as_ref().filter(|field| field.preset.is_some() || !items.is_empty())
        else {
            return Ok(Filled::Null);
        };
        match (kind, entry_types(kind), &field.content) {
            (Kind::Array(element), ..) => try_build(row, slot, |out| {
                datum::write_elements(out, element, items.chunks(1), |item, row, slot| {
                    field.read(item, &element.kind, row, slot, remarks)
                })
            }),
            (_, Some(types), Content::Row(entry)) => try_build(row, slot, |out| {
                let key_field = entry.fields[0].as_ref().expect("an entry has a key");
                let keys = items.chunks(1).map(|item| {
                    let key = key_field.scalar(items_of(&entry.find(item)?, 0).last().map(|it| it.1), &types.0.kind)?;
                    Ok((key.encode(&types.0.kind, &mut Remarks::new(false))?, item))
                });
                datum::write_entries(out, types, keys, |item, row, slot| {
                    entry.read(&entry.find(item)?, 1, &types.1.kind, row, slot, remarks)
                })
            }),
            _ => field.read(items, kind, row, slot, remarks),
        }
    }
}

fn items_of<'f, 'a>(found: &'f Found<'a>, index: usize) -> &'f [(usize, Item<'a>)] {
    &found[found.partition_point(|(other, _)| *other < index)..found.partition_point(|(other, _)| *other <= index)]
}

impl Field {
    fn new(field: &FieldDescriptor, kind: &Kind, reads_defaults: bool) -> Result<Self> {
        let (ty, is_repeated) = (field.kind(), field.is_list() || field.is_map());
        let item = match kind {
            Kind::Array(element) if is_repeated => &element.kind,
            _ if field.is_map() && entry_types(kind).is_some() => kind,
            _ if is_repeated => return Err(mismatch("a repeated field", kind)),
            _ => kind,
        };
        let content = match (ty.as_message(), item, entry_types(item)) {
            _ if field.is_group() => {
                return Err(Error::new("a group is not supported yet").with_help("leave the column out"));
            }
            (Some(entry), _, Some((key, value))) if field.is_map() => {
                Content::Row(Message::numbered(entry, &[&key.kind, &value.kind], reads_defaults)?)
            }
            (Some(message), Kind::Row(row), _) => Content::Row(Message::new(message, row, reads_defaults)?),
            (Some(message), ..) if let Some(read) = well_known(message.full_name()) => Content::WellKnown(read),
            (Some(message), ..) if message.parent_file().name() == "google/protobuf/wrappers.proto" => {
                Content::Wrapper(Message::numbered(message, &[item], reads_defaults)?)
            }
            (Some(message), ..) => return Err(mismatch(&format!("the message {}", message.full_name()), item)),
            (None, ..) if item.is_nested() => return Err(mismatch("a scalar", item)),
            (None, ..) => Content::Scalar,
        };
        let has_preset = reads_defaults || !is_repeated && !field.supports_presence();
        Ok(Self { shape: Shape::of(&ty), preset: has_preset.then(|| field.default_value()), ty, content, is_repeated })
    }

    /// Reads one value, which a message may have had several times, or not at all.
    fn read(
        &self,
        items: &[(usize, Item<'_>)],
        kind: &Kind,
        row: &mut RowWriter<'_>,
        slot: Slot,
        remarks: &mut Remarks,
    ) -> Result<Filled> {
        let last = items.last().map(|(_, item)| *item);
        match (&self.content, kind) {
            (Content::Row(message), Kind::Row(fields)) => try_build(row, slot, |out| {
                let found = message.find(items)?;
                datum::write_fields(out, fields, |kind, row, slot| {
                    message.read(&found, slot.index, kind, row, slot, remarks)
                })
            }),
            (Content::Wrapper(message), _) => message.read(&message.find(items)?, 0, kind, row, slot, remarks),
            (Content::WellKnown(read), _) => {
                read(if let Some(Item::Bytes(bytes)) = last { bytes } else { b"" })?.store(kind, row, slot, remarks)
            }
            (_, _)
                if kind.is_text()
                    && let (Type::Enum(symbols), Datum::Integer(number)) = (&self.ty, self.scalar(last, kind)?) =>
            {
                let symbol = symbols.get_value(number as i32);
                row.set_bytes(slot.offset, symbol.as_ref().map_or("UNRECOGNIZED", |symbol| symbol.name()).as_bytes());
                Ok(Filled::Value)
            }
            _ => self.scalar(last, kind)?.store(kind, row, slot, remarks),
        }
    }

    /// As in Java, an unsigned number has its bits in a signed column of the same width.
    #[inline]
    fn scalar<'a>(&'a self, item: Option<Item<'a>>, kind: &Kind) -> Result<Datum<'a>> {
        Ok(match (item, &self.ty) {
            (Some(Item::Bytes(text)), Type::String) => Datum::Text(text),
            (Some(Item::Bytes(bytes)), _) => Datum::Bytes(bytes),
            (Some(Item::Number(bits)), ty) => match ty {
                Type::Bool => Datum::Boolean(bits != 0),
                Type::Double => Datum::Float(f64::from_bits(bits)),
                Type::Float => Datum::Float(f32::from_bits(bits as u32).into()),
                Type::Sint32 | Type::Sint64 => Datum::Integer(varint::unzigzag(bits)),
                Type::Uint64 | Type::Fixed64 if *kind != Kind::BigInt => Datum::Decimal(Decimal::new(bits.into(), 0)),
                Type::Int64 | Type::Sfixed64 | Type::Uint64 | Type::Fixed64 => Datum::Integer(bits as i64),
                Type::Uint32 | Type::Fixed32 if *kind != Kind::Int => Datum::Integer((bits as u32).into()),
                _ => Datum::Integer((bits as i32).into()),
            },
            (None, _) => match self.preset.as_ref().ok_or_else(malformed)? {
                Preset::Bool(value) => Datum::Boolean(*value),
                Preset::I32(value) | Preset::EnumNumber(value) => Datum::Integer((*value).into()),
                Preset::I64(value) => Datum::Integer(*value),
                Preset::U32(bits) => self.scalar(Some(Item::Number((*bits).into())), kind)?,
                Preset::U64(bits) => self.scalar(Some(Item::Number(*bits)), kind)?,
                Preset::F32(value) => Datum::Float((*value).into()),
                Preset::F64(value) => Datum::Float(*value),
                Preset::String(text) => Datum::Text(text.as_bytes()),
                Preset::Bytes(bytes) => Datum::Bytes(bytes),
                _ => Datum::Null,
            },
        })
    }
}

fn well_known(name: &str) -> Option<ReadWellKnown> {
    /// The fields 1 to 4 as numbers, and any bytes.
    fn parts(message: &[u8]) -> Result<([i64; 4], &[u8])> {
        let (mut numbers, mut bytes) = ([0; 4], &b""[..]);
        each_field(message, |field, _, item| {
            match (item, numbers.get_mut(field as usize - 1)) {
                (Item::Number(bits), Some(number)) => *number = bits as i64,
                (Item::Bytes(found), _) => bytes = found,
                _ => {}
            }
            Ok(())
        })?;
        Ok((numbers, bytes))
    }
    Some(match name {
        "google.protobuf.Timestamp" => |message| {
            let ([seconds, nanos, ..], _) = parts(message)?;
            let millis =
                seconds.checked_mul(1000).filter(|_| (0..1_000_000_000).contains(&nanos)).ok_or_else(malformed)?;
            Ok(Datum::Timestamp(Timestamp::from_millis(millis).with_nanosecond(nanos as u32)))
        },
        "google.type.Date" => |message| {
            let ([year, month, day, _], _) = parts(message)?;
            let date = Date::from_ymd(year as i32, month as u32, day as u32);
            date.map(Datum::Date).ok_or_else(|| Error::new(format!("{year}-{month}-{day} is no date")))
        },
        "google.type.TimeOfDay" => |message| {
            let [hours, minutes, seconds, nanos] = parts(message)?.0.map(|part| i64::from(part as i32));
            Ok(Datum::Time((hours * 3600 + minutes * 60 + seconds).saturating_mul(1_000_000_000).saturating_add(nanos)))
        },
        "confluent.type.Decimal" => |message| {
            let ([_, _, scale, _], digits) = parts(message)?;
            Datum::decimal(digits, scale.try_into().unwrap_or(u8::MAX))
        },
        _ => return None,
    })
}
