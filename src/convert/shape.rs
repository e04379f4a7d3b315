//! The SQL types that a Rust type can stand for.

use std::fmt;
use std::mem::discriminant;

use flinkc_core::Kind;

/// A family of SQL types: a type without its lengths, precisions, field names and nullability.
#[derive(Clone, Copy, Debug)]
pub enum Shape {
    /// A type whose values are checked one by one.
    Any,
    /// A type that holds no other, by its name in SQL.
    Scalar(&'static str),
    /// An `ARRAY`.
    Array(&'static Shape),
    /// A `MAP`, or a `MULTISET` as a map to `INT`.
    Map(&'static [Shape; 2]),
    /// A `ROW`.
    Row(&'static [Shape]),
}

impl Shape {
    /// Whether both stand for the same SQL types. Generated code asks this while it is compiled.
    pub const fn matches(&self, other: &Self) -> bool {
        match (*self, *other) {
            (Self::Any, _) | (_, Self::Any) => true,
            (Self::Scalar(name), Self::Scalar(other)) => name.eq_ignore_ascii_case(other),
            (Self::Array(element), Self::Array(other)) => element.matches(other),
            (Self::Map(entry), Self::Map(other)) => Self::all_match(entry, other),
            (Self::Row(fields), Self::Row(other)) => Self::all_match(fields, other),
            _ => false,
        }
    }

    const fn all_match(shapes: &[Self], others: &[Self]) -> bool {
        match (shapes, others) {
            ([shape, shapes @ ..], [other, others @ ..]) => shape.matches(other) && Self::all_match(shapes, others),
            _ => shapes.is_empty() && others.is_empty(),
        }
    }

    /// Whether a SQL type is of this family.
    pub fn includes(&self, kind: &Kind) -> bool {
        match (*self, kind) {
            (Self::Any, _) => true,
            (Self::Array(shape), Kind::Array(element)) => shape.includes(&element.kind),
            (Self::Map([keys, values]), Kind::Map(key, value)) => {
                keys.includes(&key.kind) && values.includes(&value.kind)
            }
            (Self::Map([keys, counts]), Kind::Multiset(key)) => keys.includes(&key.kind) && counts.includes(&Kind::Int),
            (Self::Row(shapes), Kind::Row(row)) => {
                shapes.len() == row.fields().len()
                    && shapes.iter().zip(row.fields()).all(|(shape, field)| shape.includes(&field.ty.kind))
            }
            (Self::Scalar(name), _) if kind.is_text() => name == "STRING",
            (Self::Scalar(name), _) if kind.is_binary() => name == "BYTES",
            (Self::Scalar(name), _) => widest(name).is_some_and(|own| discriminant(&own) == discriminant(kind)),
            _ => false,
        }
    }

    /// The type of this family that holds the most, if it is one family. The fields of a row are `f0`, `f1` and so on.
    #[cfg(feature = "jit")]
    pub(crate) fn to_type(self) -> Option<flinkc_core::DataType> {
        let field =
            |(index, shape): (usize, &Self)| Some(flinkc_core::Field::new(format!("f{index}"), shape.to_type()?));
        let kind = match self {
            Self::Any => return None,
            Self::Scalar(name) => widest(name)?,
            Self::Array(element) => Kind::array(element.to_type()?),
            Self::Map([key, value]) => Kind::map(key.to_type()?, value.to_type()?),
            Self::Row(fields) => Kind::row(fields.iter().enumerate().map(field).collect::<Option<_>>()?),
        };
        Some(kind.nullable())
    }
}

fn widest(name: &str) -> Option<Kind> {
    Some(match name {
        "BOOLEAN" => Kind::Boolean,
        "TINYINT" => Kind::TinyInt,
        "SMALLINT" => Kind::SmallInt,
        "INT" => Kind::Int,
        "BIGINT" => Kind::BigInt,
        "FLOAT" => Kind::Float,
        "DOUBLE" => Kind::Double,
        "DECIMAL" => Kind::Decimal(38, 18),
        "STRING" => Kind::STRING,
        "BYTES" => Kind::BYTES,
        "DATE" => Kind::Date,
        "TIME" => Kind::Time(3),
        "TIMESTAMP" => Kind::Timestamp(9),
        "TIMESTAMP_LTZ" => Kind::TimestampLtz(9),
        "INTERVAL MONTH" => Kind::IntervalMonths,
        "INTERVAL SECOND" => Kind::IntervalMillis,
        _ => return None,
    })
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Any => f.write_str("any type"),
            Self::Scalar(name) => f.write_str(name),
            Self::Array(element) => write!(f, "ARRAY<{element}>"),
            Self::Map([key, value]) => write!(f, "MAP<{key}, {value}>"),
            Self::Row(fields) => write!(f, "({})", fields.iter().map(Self::to_string).collect::<Vec<_>>().join(", ")),
        }
    }
}
