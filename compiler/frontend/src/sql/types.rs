//! The grammar of types.

use std::ops::RangeInclusive;

use flinkc_core::types::{MAX_LENGTH, MAX_PRECISION};
use flinkc_core::{DataType, Field, Kind};
use flinkc_plan::limits::MAX_NESTING;
use flinkc_plan::{Diagnostic, Result, Span};
use sqlparser::tokenizer::Token;

use super::reader::Reader;
use super::tokens::too_deep;

const NAMES: &str = "ARRAY BIGINT BINARY BOOLEAN BYTES CHAR DATE DECIMAL DOUBLE FLOAT INT INTEGER INTERVAL MAP MULTISET \
    NUMERIC ROW SMALLINT STRING TIME TIMESTAMP TIMESTAMP_LTZ TINYINT VARBINARY VARCHAR";

impl Reader<'_, '_> {
    pub fn data_type(&mut self) -> Result<DataType> {
        self.nested_type(0)
    }

    fn nested_type(&mut self, mut depth: usize) -> Result<DataType> {
        let mut kind = self.kind(depth)?;
        loop {
            let ty = kind.with_nullable(self.eat_any(&["NOT NULL", "NULL"]) != Some("NOT NULL"));
            kind = match self.eat_any(&["ARRAY", "MULTISET"]) {
                Some(_) if depth >= MAX_NESTING => return Err(too_deep(self.here())),
                Some("ARRAY") => Kind::array(ty),
                Some(_) => Kind::multiset(ty),
                None => return Ok(ty),
            };
            depth += 1;
        }
    }

    fn kind(&mut self, depth: usize) -> Result<Kind> {
        let name = self.peek_word().ok_or_else(|| self.expected("a type"))?;
        let span = self.advance();
        if depth >= MAX_NESTING {
            return Err(too_deep(span));
        }
        Ok(match name.as_str() {
            "BOOLEAN" => Kind::Boolean,
            "TINYINT" => Kind::TinyInt,
            "SMALLINT" => Kind::SmallInt,
            "INT" | "INTEGER" => Kind::Int,
            "BIGINT" => Kind::BigInt,
            "FLOAT" | "REAL" => Kind::Float,
            "DOUBLE" => {
                self.eat("PRECISION");
                Kind::Double
            }
            "DECIMAL" | "DEC" | "NUMERIC" => self.decimal()?,
            "STRING" => Kind::STRING,
            "BYTES" => Kind::BYTES,
            "CHAR" | "CHARACTER" if !self.eat("VARYING") => Kind::Char(self.length(1)?),
            "CHAR" | "CHARACTER" | "VARCHAR" => Kind::Varchar(self.length(MAX_LENGTH)?),
            "BINARY" if !self.eat("VARYING") => Kind::Binary(self.length(1)?),
            "BINARY" | "VARBINARY" => Kind::Varbinary(self.length(MAX_LENGTH)?),
            "DATE" => Kind::Date,
            "TIME" => {
                let precision = self.precision(0)?;
                self.eat("WITHOUT TIME ZONE");
                Kind::Time(precision.min(3))
            }
            "TIMESTAMP" => self.timestamp(span)?,
            "TIMESTAMP_LTZ" => Kind::TimestampLtz(self.precision(6)?),
            "INTERVAL" => self.interval_qualifier()?.kind(),
            "ARRAY" => self.type_arguments(depth).map(|[element]| Kind::array(element))?,
            "MULTISET" => self.type_arguments(depth).map(|[element]| Kind::multiset(element))?,
            "MAP" => self.type_arguments(depth).map(|[key, value]| Kind::map(key, value))?,
            "ROW" => self.row(depth)?,
            "RAW" | "VARIANT" | "BITMAP" | "STRUCTURED" => {
                return Err(Diagnostic::unsupported(span, format!("the type {name}")));
            }
            "TEXT" => return Err(Diagnostic::new(span, "there is no type `TEXT`").help("use STRING")),
            _ => {
                return Err(
                    Diagnostic::new(span, format!("there is no type `{name}`")).suggest(&name, NAMES.split(' '))
                );
            }
        })
    }

    fn decimal(&mut self) -> Result<Kind> {
        if !self.eat_token(&Token::LParen) {
            return Ok(Kind::Decimal(10, 0));
        }
        let precision = self.bounded("precision", 1..=MAX_PRECISION.into())?;
        let scale = if self.eat_token(&Token::Comma) { self.bounded("scale", 0..=precision)? } else { 0 };
        self.expect_token(&Token::RParen)?;
        Ok(Kind::Decimal(precision as u8, scale as u8))
    }

    fn timestamp(&mut self, start: Span) -> Result<Kind> {
        let precision = self.precision(6)?;
        match self.eat_any(&["WITH LOCAL TIME ZONE", "WITHOUT TIME ZONE", "WITH TIME ZONE"]) {
            Some("WITH LOCAL TIME ZONE") => Ok(Kind::TimestampLtz(precision)),
            Some("WITH TIME ZONE") => Err(Diagnostic::new(self.since(start), "Flink SQL has no such type")
                .help("use TIMESTAMP_LTZ, which holds an instant")),
            _ => Ok(Kind::Timestamp(precision)),
        }
    }

    fn row(&mut self, depth: usize) -> Result<Kind> {
        if self.eat_token(&Token::Neq) {
            return Ok(Kind::row(Vec::new()));
        }
        let brackets = if self.is_at(&Token::LParen) { [Token::LParen, Token::RParen] } else { [Token::Lt, Token::Gt] };
        let mut names = std::collections::HashSet::new();
        let fields = self.enclosed(brackets, |reader| {
            let (name, ty) = (reader.name()?, reader.nested_type(depth + 1)?);
            if matches!(reader.peek(0), Token::SingleQuotedString(_)) {
                reader.advance();
            }
            if !names.insert(name.text.clone()) {
                return Err(Diagnostic::new(name.span, format!("this ROW has two fields named `{}`", name.text)));
            }
            Ok(Field::new(name.text, ty))
        })?;
        Ok(Kind::row(fields))
    }

    fn type_arguments<const N: usize>(&mut self, depth: usize) -> Result<[DataType; N]> {
        let start = self.here();
        let types = self.enclosed([Token::Lt, Token::Gt], |reader| reader.nested_type(depth + 1))?;
        let wanted = if N == 1 { "the type of the elements" } else { "the types of the keys and the values" };
        types.try_into().map_err(|_| Diagnostic::new(self.since(start), format!("expected {wanted}")))
    }

    fn length(&mut self, default: u32) -> Result<u32> {
        Ok(self.parameter("length", 1..=MAX_LENGTH)?.unwrap_or(default))
    }

    pub fn precision(&mut self, default: u8) -> Result<u8> {
        Ok(self.parameter("precision", 0..=9)?.map_or(default, |precision| precision as u8))
    }

    fn parameter(&mut self, what: &str, range: RangeInclusive<u32>) -> Result<Option<u32>> {
        if !self.eat_token(&Token::LParen) {
            return Ok(None);
        }
        let value = self.bounded(what, range)?;
        self.expect_token(&Token::RParen).map(|()| Some(value))
    }

    fn bounded(&mut self, what: &str, range: RangeInclusive<u32>) -> Result<u32> {
        let (value, span) = self.integer()?;
        let message = || format!("the {what} must be from {} to {}", range.start(), range.end());
        u32::try_from(value).ok().filter(|value| range.contains(value)).ok_or_else(|| Diagnostic::new(span, message()))
    }
}
