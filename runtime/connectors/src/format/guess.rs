//! The type that the values of a sample have in common. Where a type might lose something, it is text.

use std::collections::HashMap;

use flinkc_core::types::MAX_PRECISION;
use flinkc_core::{Field, Kind};

/// The start of an input, as UTF-8.
pub struct Sample {
    /// What messages call the input.
    pub name: String,
    pub bytes: Vec<u8>,
    pub is_whole: bool,
}

/// What is known of some values.
#[derive(Clone, Debug, Default)]
pub enum Guess {
    /// All are NULL.
    #[default]
    Nothing,
    Boolean,
    Number(Digits),
    Date,
    /// Each of these has the most digits after the seconds.
    Time(u8),
    Timestamp(u8),
    Instant(u8),
    /// Text that an option would make a value of.
    Foreign(Habit),
    Text,
    Array(Box<Guess>),
    Object(Members),
}

/// The most that any of some numbers needs.
#[derive(Clone, Copy, Debug)]
pub struct Digits {
    pub whole: usize,
    pub places: usize,
    pub has_exponent: bool,
    pub fit_bigint: bool,
    pub fit_double: bool,
}

/// A way of writing that has two readings.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Habit {
    /// `01/02/2024`.
    YearLast,
    /// `1,234`.
    Commas,
    /// This word among values.
    WordForNull(String),
}

/// Columns, or the keys of objects, in the order in which they first came.
#[derive(Clone, Debug, Default)]
pub struct Members {
    pub list: Vec<(String, Guess)>,
    positions: HashMap<String, usize>,
}

impl Members {
    /// The one with this name, which is added if it is new.
    pub fn named(&mut self, name: &str) -> &mut Guess {
        let position = self.positions.get(name).copied().unwrap_or_else(|| {
            self.positions.insert(name.into(), self.list.len());
            self.list.push((name.into(), Guess::Nothing));
            self.list.len() - 1
        });
        &mut self.list[position].1
    }

    pub fn fields(&self) -> Vec<Field> {
        self.list.iter().map(|(name, guess)| Field::new(name, guess.kind().nullable())).collect()
    }
}

impl Guess {
    /// Objects with more keys than this use them as data.
    const MOST_FIELDS: usize = 200;

    /// Widens it to cover other values too.
    pub fn merge(&mut self, other: Self) {
        use Guess::*;
        *self = match (std::mem::take(self), other) {
            (Nothing, only) | (only, Nothing) => only,
            (Boolean, Boolean) => Boolean,
            (Number(a), Number(b)) => Number(a.merge(b)),
            (Date, Date) => Date,
            (Time(a), Time(b)) => Time(a.max(b)),
            (Timestamp(a), Timestamp(b)) => Timestamp(a.max(b)),
            (Timestamp(places), Date) | (Date, Timestamp(places)) => Timestamp(places),
            (Instant(a), Instant(b)) => Instant(a.max(b)),
            (Foreign(a), Foreign(b)) if a == b => Foreign(a),
            (Foreign(Habit::Commas), Number(_)) | (Number(_), Foreign(Habit::Commas)) => Foreign(Habit::Commas),
            (Array(mut a), Array(b)) => {
                a.merge(*b);
                Array(a)
            }
            (Object(mut a), Object(b)) => {
                b.list.into_iter().for_each(|(name, guess)| a.named(&name).merge(guess));
                Object(a)
            }
            _ => Text,
        }
    }

    pub fn kind(&self) -> Kind {
        // Writers drop the zeros at the end of a fraction, so a sample may not show all of its digits.
        let precision = |places: u8| places.max(1).next_multiple_of(3);
        match self {
            Self::Boolean => Kind::Boolean,
            Self::Number(digits) => digits.kind(),
            Self::Date => Kind::Date,
            Self::Time(places) => Kind::Time(places.next_multiple_of(3)),
            Self::Timestamp(places) => Kind::Timestamp(precision(*places)),
            Self::Instant(places) => Kind::TimestampLtz(precision(*places)),
            Self::Array(element) => Kind::array(element.kind().nullable()),
            Self::Object(members) if members.list.len() > Self::MOST_FIELDS => {
                let mut value = Self::Nothing;
                members.list.iter().for_each(|(_, guess)| value.merge(guess.clone()));
                Kind::map(Kind::STRING.nullable(), value.kind().nullable())
            }
            Self::Object(members) if !members.list.is_empty() => Kind::row(members.fields()),
            _ => Kind::STRING,
        }
    }
}

impl Digits {
    fn merge(self, other: Self) -> Self {
        Self {
            whole: self.whole.max(other.whole),
            places: self.places.max(other.places),
            has_exponent: self.has_exponent || other.has_exponent,
            fit_bigint: self.fit_bigint && other.fit_bigint,
            fit_double: self.fit_double && other.fit_double,
        }
    }

    fn kind(self) -> Kind {
        /// The widest decimal that takes 64 bits, and the room that it must leave for larger values.
        const NARROW: u8 = 18;
        const SPARE: usize = 4;
        match self.whole + self.places {
            _ if self.fit_bigint => Kind::BigInt,
            count if self.has_exponent || count > MAX_PRECISION.into() => {
                if self.fit_double {
                    Kind::Double
                } else {
                    Kind::STRING
                }
            }
            count if count + SPARE <= NARROW.into() => Kind::Decimal(NARROW, self.places as u8),
            _ => Kind::Decimal(MAX_PRECISION, self.places as u8),
        }
    }
}

impl Habit {
    /// What the user can do about it, in a format with this name.
    pub fn advice(&self, format: &str) -> String {
        match self {
            Self::YearLast => format!("for dates, set '{format}.date-order' = 'DMY' or 'MDY'"),
            Self::WordForNull(word) => format!("if {word} stands for NULL, set '{format}.null-literal' = '{word}'"),
            Self::Commas => {
                format!("for numbers, set '{format}.decimal-separator' = ',' or '{format}.thousands-separator' = ','")
            }
        }
    }
}
