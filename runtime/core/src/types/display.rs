//! Types as Flink spells them.

use std::fmt;

use super::{DataType, Kind, MAX_LENGTH};

/// A name in backticks, as SQL reads it back.
pub fn quote_identifier(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

impl DataType {
    /// Its name without Flink's short forms, such as `STRING`.
    pub fn full_name(&self) -> String {
        let kind = match &self.kind {
            Kind::Varchar(length) => format!("VARCHAR({length})"),
            Kind::Varbinary(length) => format!("VARBINARY({length})"),
            Kind::TimestampLtz(precision) => format!("TIMESTAMP({precision}) WITH LOCAL TIME ZONE"),
            Kind::Array(element) => format!("ARRAY<{}>", element.full_name()),
            Kind::Multiset(element) => format!("MULTISET<{}>", element.full_name()),
            Kind::Map(key, value) => format!("MAP<{}, {}>", key.full_name(), value.full_name()),
            Kind::Row(row) => {
                let fields = row.fields().iter();
                let fields = fields.map(|field| format!("{} {}", quote_identifier(&field.name), field.ty.full_name()));
                format!("ROW<{}>", fields.collect::<Vec<_>>().join(", "))
            }
            kind => kind.to_string(),
        };
        if self.nullable { kind } else { kind + " NOT NULL" }
    }
}

impl fmt::Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.kind, if self.nullable { "" } else { " NOT NULL" })
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("NULL"),
            Self::Boolean => f.write_str("BOOLEAN"),
            Self::TinyInt => f.write_str("TINYINT"),
            Self::SmallInt => f.write_str("SMALLINT"),
            Self::Int => f.write_str("INT"),
            Self::BigInt => f.write_str("BIGINT"),
            Self::Float => f.write_str("FLOAT"),
            Self::Double => f.write_str("DOUBLE"),
            Self::Decimal(precision, scale) => write!(f, "DECIMAL({precision}, {scale})"),
            Self::Char(length) => write!(f, "CHAR({length})"),
            Self::Varchar(MAX_LENGTH) => f.write_str("STRING"),
            Self::Varchar(length) => write!(f, "VARCHAR({length})"),
            Self::Binary(length) => write!(f, "BINARY({length})"),
            Self::Varbinary(MAX_LENGTH) => f.write_str("BYTES"),
            Self::Varbinary(length) => write!(f, "VARBINARY({length})"),
            Self::Date => f.write_str("DATE"),
            Self::Time(precision) => write!(f, "TIME({precision})"),
            Self::Timestamp(precision) => write!(f, "TIMESTAMP({precision})"),
            Self::TimestampLtz(precision) => write!(f, "TIMESTAMP_LTZ({precision})"),
            Self::IntervalMonths => f.write_str("INTERVAL MONTH"),
            Self::IntervalMillis => f.write_str("INTERVAL SECOND(3)"),
            Self::Array(element) => write!(f, "ARRAY<{element}>"),
            Self::Map(key, value) => write!(f, "MAP<{key}, {value}>"),
            Self::Multiset(element) => write!(f, "MULTISET<{element}>"),
            Self::Row(row) => {
                let fields = row.fields().iter().map(|field| format!("{} {}", quote_identifier(&field.name), field.ty));
                write!(f, "ROW<{}>", fields.collect::<Vec<_>>().join(", "))
            }
        }
    }
}
