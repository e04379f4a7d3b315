//! SQL's types, and the Rust types that hold their scalar values.

pub mod calendar;
mod decimal;
mod decimal_ops;
mod display;
mod from_str;
mod stack_text;
mod temporal;
mod zone;

use std::sync::Arc;

pub use decimal::{Decimal, power_of_ten};
pub use display::quote_identifier;
pub use stack_text::StackText;
pub use temporal::{Date, Time, Timestamp};
pub use zone::Zone;

use crate::row::{Layout, Repr};

/// The length of `STRING` and `BYTES`.
pub const MAX_LENGTH: u32 = i32::MAX as u32;
/// The most digits of a `DECIMAL`.
pub const MAX_PRECISION: u8 = 38;
/// The most digits of a `DECIMAL` that is stored in 64 bits.
pub const MAX_NARROW_PRECISION: u8 = 18;

/// A SQL type, with whether it admits NULL.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DataType {
    /// The values.
    pub kind: Kind,
    /// Whether NULL is one of them. It never changes the layout of a row.
    pub nullable: bool,
}

/// A SQL type apart from its nullability. Each variant says how it is stored.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// The type of a bare `NULL`, stored like a boolean.
    Null,
    /// One byte, 0 or 1.
    Boolean,
    /// `i8`.
    TinyInt,
    /// `i16`.
    SmallInt,
    /// `i32`.
    Int,
    /// `i64`.
    BigInt,
    /// `f32`.
    Float,
    /// `f64`.
    Double,
    /// Precision and scale. The unscaled value, as `i64` up to 18 digits and `i128` beyond.
    Decimal(u8, u8),
    /// UTF-8 of exactly this many characters.
    Char(u32),
    /// UTF-8 of at most this many characters.
    Varchar(u32),
    /// Exactly this many bytes.
    Binary(u32),
    /// At most this many bytes.
    Varbinary(u32),
    /// Days since 1970, as `i32`.
    Date,
    /// Milliseconds since midnight, as `i32`.
    Time(u8),
    /// Milliseconds since 1970 as `i64` up to precision 3, and [`Timestamp::to_wide`] beyond.
    Timestamp(u8),
    /// An instant, stored like the `TIMESTAMP` of its time in UTC.
    TimestampLtz(u8),
    /// A year-month interval: months, as `i32`.
    IntervalMonths,
    /// A day-time interval: milliseconds, as `i64`.
    IntervalMillis,
    /// See [`crate::value::Array`].
    Array(Arc<DataType>),
    /// Key and value. See [`crate::value::Map`].
    Map(Arc<DataType>, Arc<DataType>),
    /// Stored like a map from element to `INT`.
    Multiset(Arc<DataType>),
    /// A nested packed row.
    Row(Arc<RowType>),
}

impl Kind {
    /// `STRING`.
    pub const STRING: Self = Self::Varchar(MAX_LENGTH);
    /// `BYTES`.
    pub const BYTES: Self = Self::Varbinary(MAX_LENGTH);

    /// `ARRAY<element>`.
    pub fn array(element: DataType) -> Self {
        Self::Array(Arc::new(element))
    }

    /// `MAP<key, value>`.
    pub fn map(key: DataType, value: DataType) -> Self {
        Self::Map(Arc::new(key), Arc::new(value))
    }

    /// `MULTISET<element>`.
    pub fn multiset(element: DataType) -> Self {
        Self::Multiset(Arc::new(element))
    }

    /// `ROW<fields>`.
    pub fn row(fields: Vec<Field>) -> Self {
        Self::Row(Arc::new(RowType::new(fields)))
    }

    /// The type that admits NULL.
    pub const fn nullable(self) -> DataType {
        self.with_nullable(true)
    }

    /// The type that does not admit NULL.
    pub const fn not_null(self) -> DataType {
        self.with_nullable(false)
    }

    /// The type that admits NULL or not, as told.
    pub const fn with_nullable(self, nullable: bool) -> DataType {
        DataType { kind: self, nullable }
    }

    /// How a value is held in a slot or register.
    #[inline]
    pub fn repr(&self) -> Repr {
        use Kind::*;
        match self {
            Null | Boolean => Repr::Bool,
            TinyInt => Repr::I8,
            SmallInt => Repr::I16,
            Int | Date | Time(_) | IntervalMonths => Repr::I32,
            BigInt | IntervalMillis | Decimal(..=MAX_NARROW_PRECISION, _) => Repr::I64,
            Timestamp(..=3) | TimestampLtz(..=3) => Repr::I64,
            Decimal(..) | Timestamp(_) | TimestampLtz(_) => Repr::I128,
            Float => Repr::F32,
            Double => Repr::F64,
            Char(_) | Varchar(_) | Binary(_) | Varbinary(_) | Array(_) | Map(..) | Multiset(_) | Row(_) => Repr::Bytes,
        }
    }

    /// `TINYINT` to `BIGINT`.
    pub fn is_integer(&self) -> bool {
        matches!(self, Self::TinyInt | Self::SmallInt | Self::Int | Self::BigInt)
    }

    /// `FLOAT` or `DOUBLE`.
    pub fn is_float(&self) -> bool {
        matches!(self, Self::Float | Self::Double)
    }

    /// An integer, a `DECIMAL` or a float.
    pub fn is_numeric(&self) -> bool {
        self.is_float() || self.exact_digits().is_some()
    }

    /// `CHAR` or `VARCHAR`.
    pub fn is_text(&self) -> bool {
        matches!(self, Self::Char(_) | Self::Varchar(_))
    }

    /// `BINARY` or `VARBINARY`.
    pub fn is_binary(&self) -> bool {
        matches!(self, Self::Binary(_) | Self::Varbinary(_))
    }

    /// `TIMESTAMP` or `TIMESTAMP_LTZ`.
    pub fn is_timestamp(&self) -> bool {
        matches!(self, Self::Timestamp(_) | Self::TimestampLtz(_))
    }

    /// Either kind of interval.
    pub fn is_interval(&self) -> bool {
        matches!(self, Self::IntervalMonths | Self::IntervalMillis)
    }

    /// A type whose values hold other values.
    pub fn is_nested(&self) -> bool {
        matches!(self, Self::Array(_) | Self::Map(..) | Self::Multiset(_) | Self::Row(_))
    }

    /// The precision and scale of a `DECIMAL`, or of the narrowest one that holds an integer type.
    pub fn exact_digits(&self) -> Option<(u8, u8)> {
        match *self {
            Self::TinyInt => Some((3, 0)),
            Self::SmallInt => Some((5, 0)),
            Self::Int => Some((10, 0)),
            Self::BigInt => Some((19, 0)),
            Self::Decimal(precision, scale) => Some((precision, scale)),
            _ => None,
        }
    }

    /// Its fields, if it is a `ROW`.
    #[inline]
    pub fn as_row(&self) -> Option<&RowType> {
        if let Self::Row(row) = self { Some(row) } else { None }
    }

    /// The types directly inside a nested type.
    pub fn children(&self) -> Vec<&DataType> {
        match self {
            Self::Array(element) | Self::Multiset(element) => vec![element],
            Self::Map(key, value) => vec![key, value],
            Self::Row(row) => row.fields().iter().map(|field| &field.ty).collect(),
            _ => Vec::new(),
        }
    }

    /// Whether this type, or one at any depth inside it, passes the test.
    pub fn contains(&self, test: &impl Fn(&Kind) -> bool) -> bool {
        test(self) || self.children().iter().any(|child| child.kind.contains(test))
    }
}

impl DataType {
    /// The same values, admitting NULL or not.
    #[must_use]
    pub fn with_nullable(&self, nullable: bool) -> Self {
        self.kind.clone().with_nullable(nullable)
    }

    /// How a value is held in a slot or register.
    #[inline]
    pub fn repr(&self) -> Repr {
        self.kind.repr()
    }
}

/// A column of a table, or a field of a `ROW`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    /// Its name, which is case-sensitive.
    pub name: String,
    /// Its type.
    pub ty: DataType,
}

impl Field {
    /// A field with this name and type.
    pub fn new(name: impl Into<String>, ty: DataType) -> Self {
        Self { name: name.into(), ty }
    }
}

/// Fields, and where they lie in a packed row.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RowType {
    fields: Vec<Field>,
    layout: Layout,
}

impl RowType {
    /// Lays the fields out in order.
    pub fn new(fields: Vec<Field>) -> Self {
        let layout = Layout::new(fields.iter().map(|field| field.ty.repr()));
        Self { fields, layout }
    }

    /// The fields, in order.
    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// Where each field lies.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }
}
