//! Reads values of a writer's schema straight into rows. Fields go by name, and those that no column has are skipped.

use flinkc_core::row::{self, Layout, RowWriter, Slot};
use flinkc_core::types::{Date, quote_identifier};
use flinkc_core::{Error, Kind, Result, RowKind, RowType};
use smallvec::SmallVec;

use super::binary::{self, malformed};
use super::schema::{Id, Meaning, Member, Schema, Type};
use crate::format::datum::{self, Datum, entry_types, mismatch};
use crate::format::{Fault, Filled, Output, Remarks, try_build};

/// A type of the reader's schema, which gives fields their aliases and defaults.
pub type Expected<'a> = Option<(&'a Schema, Id)>;

/// How a type of the writer becomes a SQL type.
enum Reader {
    /// It may also be a nested type that the column is not, which is an error once a value has it.
    Scalar(Id),
    Union(Vec<Reader>),
    Array(Id, Box<Reader>),
    Map(Id, Box<Reader>),
    Record(Record),
}

/// How a record becomes a row.
pub struct Record {
    members: Vec<Id>,
    fields: Vec<Origin>,
}

enum Origin {
    Member(usize, Reader),
    /// The writer lacks the field, which has this encoded value.
    Default(Option<Vec<u8>>),
}

/// The bytes from the start of each member on.
pub type Starts<'a> = SmallVec<[&'a [u8]; 32]>;

/// Reads the rows of one schema.
pub struct Rows {
    pub schema: Schema,
    root: Reader,
}

impl Rows {
    pub fn new(schema: Schema, fields: &RowType, expected: Option<&Schema>) -> Result<Self> {
        let (ty, expected) = (Kind::Row(fields.clone().into()), expected.map(|schema| (schema, schema.root)));
        let root = match fields.fields() {
            _ if schema.has_records() => Reader::new(&schema, schema.root, &ty, expected)?,
            // A key is often a bare string or number.
            [only] => {
                let value = Reader::new(&schema, schema.root, &only.ty.kind, expected)?;
                Reader::Record(Record { members: vec![schema.root], fields: vec![Origin::Member(0, value)] })
            }
            _ => return Err(Error::new(format!("the schema is a {}, and no record", schema.name(schema.root)))),
        };
        Ok(Self { schema, root })
    }

    /// Takes one datum off the input, and finds its members.
    #[inline]
    pub fn locate<'a>(&self, input: &mut &'a [u8]) -> Result<Option<(&Record, Starts<'a>)>> {
        self.root.locate(&self.schema, input)
    }

    /// Takes one datum off the input, and adds its row.
    #[inline]
    pub fn add(&self, input: &mut &[u8], output: &mut Output<'_>) -> Result<(), Fault> {
        self.locate(input)?
            .map_or(Ok(()), |(record, starts)| record.add(&self.schema, &starts, RowKind::Insert, output))
    }
}

impl Record {
    fn new(schema: &Schema, members: &[Member], fields: &RowType, expected: Expected<'_>) -> Result<Self> {
        let origin = |field: &flinkc_core::Field| {
            let declared = expected.and_then(|(reader, id)| {
                let members = reader.branches(id).into_iter().find_map(|id| match &reader[id] {
                    Type::Record(members) => Some(members),
                    _ => None,
                });
                Some((reader, members?.iter().find(|member| member.name == field.name)?))
            });
            let mut names = std::iter::once(&field.name).chain(declared.iter().flat_map(|(_, it)| &it.aliases));
            let found = names.find_map(|name| members.iter().position(|member| member.name == *name));
            Ok(match (found, declared) {
                (Some(index), _) => {
                    let expected = declared.map(|(reader, member)| (reader, member.ty));
                    Origin::Member(index, Reader::new(schema, members[index].ty, &field.ty.kind, expected)?)
                }
                (None, Some((reader, member))) => Origin::Default(default_of(reader, member, &field.ty.kind)?),
                (None, None) => Origin::Default(None),
            })
        };
        let fields = fields.fields().iter().map(origin).collect::<Result<_>>()?;
        Ok(Self { members: members.iter().map(|member| member.ty).collect(), fields })
    }

    #[inline]
    fn locate<'a>(&self, schema: &Schema, input: &mut &'a [u8]) -> Result<Starts<'a>> {
        let mut starts = Starts::new();
        for &member in &self.members {
            starts.push(*input);
            binary::skip(schema, member, input)?;
        }
        Ok(starts)
    }

    pub fn add(
        &self,
        schema: &Schema,
        starts: &Starts<'_>,
        kind: RowKind,
        output: &mut Output<'_>,
    ) -> Result<(), Fault> {
        if !self.fields.iter().any(|origin| matches!(origin, Origin::Member(..))) {
            output.remark("no column", || "the schema has no field that names a column; check the names".into());
        }
        output.add(kind, |target, row, remarks| {
            self.read(
                schema,
                starts,
                target.field,
                &mut Place { kind: &target.ty.kind, row, slot: target.slot, remarks },
            )
        })
    }

    #[inline]
    fn read(&self, schema: &Schema, starts: &Starts<'_>, field: usize, place: &mut Place<'_, '_>) -> Result<Filled> {
        match &self.fields[field] {
            Origin::Member(member, reader) => reader.read(schema, starts[*member], place),
            Origin::Default(None) => Ok(Filled::Null),
            Origin::Default(Some(value)) => {
                place.row.set_field(place.slot, Some(value));
                Ok(Filled::Value)
            }
        }
    }

    /// The record in one of its fields, unless that is NULL.
    #[cfg(feature = "schema-registry")]
    pub fn record_in<'a>(
        &self,
        schema: &Schema,
        starts: &Starts<'a>,
        field: usize,
    ) -> Result<Option<(&Self, Starts<'a>)>> {
        let Origin::Member(member, reader) = &self.fields[field] else { return Ok(None) };
        reader.locate(schema, &mut { starts[*member] })
    }

    /// The scalar in one of its fields.
    #[cfg(feature = "schema-registry")]
    pub fn scalar_in<'a>(&self, schema: &'a Schema, starts: &Starts<'a>, field: usize) -> Result<Datum<'a>> {
        let Origin::Member(member, reader) = &self.fields[field] else { return Ok(Datum::Null) };
        let mut input = starts[*member];
        match reader.branch(&mut input)? {
            Reader::Scalar(id) => scalar(schema, *id, input, &Kind::STRING),
            _ => Err(malformed()),
        }
    }
}

/// Where a value goes.
struct Place<'a, 'r> {
    kind: &'a Kind,
    row: &'a mut RowWriter<'r>,
    slot: Slot,
    remarks: &'a mut Remarks,
}

impl Reader {
    fn new(schema: &Schema, id: Id, kind: &Kind, expected: Expected<'_>) -> Result<Self> {
        let inner = expected.and_then(|(reader, id)| {
            reader.branches(id).into_iter().find_map(|id| match reader[id] {
                Type::Array(inner) | Type::Map(inner) => Some((reader, inner)),
                _ => None,
            })
        });
        Ok(match (&schema[id], kind, entry_types(kind)) {
            (Type::Union(branches), ..) => {
                Self::Union(branches.iter().map(|&id| Self::new(schema, id, kind, expected)).collect::<Result<_>>()?)
            }
            (&Type::Array(item), Kind::Array(element), _) => {
                Self::Array(item, Self::new(schema, item, &element.kind, inner)?.into())
            }
            (&Type::Map(item), _, Some((_, value))) => {
                Self::Map(item, Self::new(schema, item, &value.kind, inner)?.into())
            }
            (Type::Record(members), Kind::Row(fields), _) => {
                Self::Record(Record::new(schema, members, fields, expected)?)
            }
            _ => Self::Scalar(id),
        })
    }

    #[inline]
    fn branch(&self, input: &mut &[u8]) -> Result<&Self> {
        if let Self::Union(branches) = self { binary::choice(input, branches) } else { Ok(self) }
    }

    fn locate<'a>(&self, schema: &Schema, input: &mut &'a [u8]) -> Result<Option<(&Record, Starts<'a>)>> {
        match self.branch(input)? {
            Self::Record(record) => Ok(Some((record, record.locate(schema, input)?))),
            Self::Scalar(id) if matches!(schema[*id], Type::Null) => Ok(None),
            _ => Err(Error::new("the value is no record")),
        }
    }

    fn read(&self, schema: &Schema, mut input: &[u8], place: &mut Place<'_, '_>) -> Result<Filled> {
        let Place { kind, row, slot, remarks } = place;
        let mut nested = |reader: &Self, input: &[u8], kind: &Kind, row: &mut RowWriter<'_>, slot| {
            reader.read(schema, input, &mut Place { kind, row, slot, remarks })
        };
        match (self.branch(&mut input)?, &**kind) {
            (Self::Scalar(id), _) if matches!(schema[*id], Type::Bytes(Some(16), Meaning::Uuid)) && kind.is_text() => {
                row.build_bytes(slot.offset, |out| binary::array(&mut input).map(|id| datum::write_uuid(out, id)))?;
                Ok(Filled::Value)
            }
            (Self::Scalar(id), _) => scalar(schema, *id, input, kind)?.store(kind, row, *slot, remarks),
            (Self::Array(item, reader), Kind::Array(element)) => try_build(row, *slot, |out| {
                let mut starts = Starts::new();
                binary::items(&mut input, |input| {
                    starts.push(*input);
                    binary::skip(schema, *item, input)
                })?;
                datum::write_elements(out, element, starts.into_iter(), |at, row, slot| {
                    nested(reader, at, &element.kind, row, slot)
                })
            }),
            (Self::Map(item, reader), _) => try_build(row, *slot, |out| {
                let (types, mut entries) = (entry_types(kind).ok_or_else(malformed)?, SmallVec::<[_; 16]>::new());
                binary::items(&mut input, |input| {
                    let key =
                        Datum::Text(binary::bytes(input, None)?).encode(&types.0.kind, &mut Remarks::new(false))?;
                    entries.push(Ok((key, *input)));
                    binary::skip(schema, *item, input)
                })?;
                datum::write_entries(out, types, entries.into_iter(), |at, row, slot| {
                    nested(reader, at, &types.1.kind, row, slot)
                })
            }),
            (Self::Record(record), Kind::Row(fields)) => try_build(row, *slot, |out| {
                let starts = record.locate(schema, &mut input)?;
                datum::write_fields(out, fields, |kind, row, slot| {
                    record.read(schema, &starts, slot.index, &mut Place { kind, row, slot, remarks })
                })
            }),
            _ => unreachable!("a reader is made for its type"),
        }
    }
}

/// A column of an integer type gets the number itself, whatever that means.
#[inline]
fn scalar<'a>(schema: &'a Schema, id: Id, mut input: &'a [u8], kind: &Kind) -> Result<Datum<'a>> {
    let input = &mut input;
    Ok(match &schema[id] {
        Type::Null => Datum::Null,
        Type::Boolean => Datum::Boolean(binary::array::<1>(input)? != [0]),
        Type::Int(meaning) | Type::Long(meaning) => match (binary::long(input)?, *meaning) {
            (number, _) if kind.is_integer() => Datum::Integer(number),
            (days, Meaning::Date) => Datum::Date(Date::from_days(days.try_into().map_err(|_| malformed())?)),
            (units, Meaning::Time(unit)) => Datum::Time(units.saturating_mul(unit)),
            (units, Meaning::Timestamp(unit)) => Datum::timestamp(units, unit)?,
            (number, _) => Datum::Integer(number),
        },
        Type::Float => Datum::Float(f32::from_le_bytes(binary::array(input)?).into()),
        Type::Double => Datum::Float(f64::from_le_bytes(binary::array(input)?)),
        Type::String => Datum::Text(binary::bytes(input, None)?),
        Type::Bytes(size, Meaning::Decimal(_, scale)) if !kind.is_binary() => {
            Datum::decimal(binary::bytes(input, *size)?, *scale)?
        }
        Type::Bytes(size, _) => Datum::Bytes(binary::bytes(input, *size)?),
        Type::Enum(symbols) => Datum::Text(binary::choice(input, symbols)?.as_bytes()),
        Type::Record(_) => return Err(mismatch("a record", kind)),
        _ => return Err(mismatch(&format!("the Avro {}", schema.name(id)), kind)),
    })
}

fn default_of(schema: &Schema, member: &Member, kind: &Kind) -> Result<Option<Vec<u8>>> {
    let Some(default) = &member.default else { return Ok(None) };
    let (layout, mut bytes, mut packed) = (Layout::new([kind.repr()]), Vec::new(), Vec::new());
    let read = super::json::default_to_binary(schema, member.ty, default, &mut bytes).and_then(|()| {
        let (row, remarks) = (&mut RowWriter::new(&mut packed, layout.fixed_size()), &mut Remarks::new(false));
        let reader = Reader::new(schema, member.ty, kind, None)?;
        reader.read(schema, &bytes, &mut Place { kind, row, slot: layout.slot(0), remarks })
    });
    let filled = read.map_err(|error| error.at(format_args!("the default of {}", quote_identifier(&member.name))))?;
    Ok(row::field(&packed, layout.slot(0)).filter(|_| filled == Filled::Value).map(Into::into))
}
