//! Rust values as expressions.

use std::time::Duration;

use flinkc_core::types::{Date, Decimal, Time, Timestamp};
use flinkc_core::{Kind, value::Fixed};
use flinkc_frontend::sql::literal;
use flinkc_plan::{Expr as Value, Result, Span};

use super::{Expr, Form};
use crate::api::DataType;

/// A literal. Most calls take the plain value too, so it is needed only to call a method on one.
#[track_caller]
pub fn lit(value: impl Into<Expr>) -> Expr {
    value.into()
}

/// NULL of a type.
#[track_caller]
pub fn null_of(ty: impl Into<DataType>) -> Expr {
    Expr::new(Form::Null(ty.into()), [])
}

/// A `DECIMAL` with these digits, as in `decimal("0.908")`. A Rust float is a `DOUBLE`.
#[track_caller]
pub fn decimal(digits: &str) -> Expr {
    match digits.parse::<Decimal>() {
        Ok(value) => value.into(),
        Err(_) => Expr::invalid(format!("'{digits}' is no decimal"), "write at most 38 digits, as in 12.50"),
    }
}

/// A `DATE`, as in `date("2024-12-31")`.
#[track_caller]
pub fn date(text: &str) -> Expr {
    checked(literal::temporal("DATE", text, Span::default()))
}

/// A `TIME`, as in `time("23:59:59")`.
#[track_caller]
pub fn time(text: &str) -> Expr {
    checked(literal::temporal("TIME", text, Span::default()))
}

/// A `TIMESTAMP`, as in `timestamp("2024-12-31 23:59:59.999")`.
#[track_caller]
pub fn timestamp(text: &str) -> Expr {
    checked(literal::temporal("TIMESTAMP", text, Span::default()))
}

#[track_caller]
fn checked(value: Result<Value>) -> Expr {
    Expr::new(value.map_or_else(|error| Form::Invalid(error.into()), Form::Literal), [])
}

impl Expr {
    /// A literal in its encoded form.
    #[doc(hidden)]
    #[track_caller]
    pub fn encoded(kind: Kind, bytes: &[u8]) -> Self {
        checked(Ok(Value::literal(kind, bytes)))
    }
}

macro_rules! literals {
    ($(|$value:ident: $rust:ty| $literal:expr;)*) => {$(
        impl From<$rust> for Expr {
            #[track_caller]
            fn from($value: $rust) -> Self {
                checked(Ok($literal))
            }
        }
    )*};
}

literals! {
    |value: bool| Value::boolean(value);
    |value: i8| Value::scalar(Kind::TinyInt, value);
    |value: i16| Value::scalar(Kind::SmallInt, value);
    |value: i32| Value::scalar(Kind::Int, value);
    |value: i64| Value::scalar(Kind::BigInt, value);
    |value: f32| Value::scalar(Kind::Float, value);
    |value: f64| Value::scalar(Kind::Double, value);
    |value: &str| Value::text(value);
    |value: String| Value::text(&value);
    |value: &[u8]| Value::literal(Kind::Binary(value.len() as u32), value);
    |value: Date| Value::scalar(Kind::Date, value.days());
    |value: Time| Value::scalar(Kind::Time(if value.millis() % 1000 == 0 { 0 } else { 3 }), value.millis());
    |value: Duration| Value::scalar(Kind::IntervalMillis, i64::try_from(value.as_millis()).unwrap_or(i64::MAX));
    |value: Timestamp| {
        let kind = Kind::Timestamp((0..9).find(|&digits| value.truncate(digits) == value).unwrap_or(9));
        Value::literal(kind.clone(), &Fixed::timestamp(&kind, value))
    };
    |value: Decimal| {
        let digits = value.unscaled().unsigned_abs().checked_ilog10().unwrap_or(0) as u8 + 1;
        let kind = Kind::Decimal(digits.max(value.scale() + 1).min(38), value.scale());
        Value::literal(kind.clone(), &Fixed::integer(&kind, value.unscaled()))
    };
}

/// `None` is a NULL that takes its type from where it is used.
impl<T: Into<Expr>> From<Option<T>> for Expr {
    #[track_caller]
    fn from(value: Option<T>) -> Self {
        value.map_or(checked(Ok(Value::null(Kind::Null))), Into::into)
    }
}

macro_rules! rows {
    () => {};
    ($First:ident $($T:ident)*) => {
        #[allow(non_snake_case)]
        impl<$First: Into<Expr>, $($T: Into<Expr>),*> From<($First, $($T,)*)> for Expr {
            #[track_caller]
            fn from(($First, $($T,)*): ($First, $($T,)*)) -> Self {
                Self::call("ROW", [$First.into(), $($T.into()),*])
            }
        }
        rows!($($T)*);
    };
}
rows!(A B C D E F G H I J K L);

/// So many of a unit, which is a number of milliseconds or of months.
#[track_caller]
fn interval(count: Expr, kind: Kind, unit: i64) -> Expr {
    let of = |amount: i64| Expr::encoded(kind.clone(), &Fixed::integer(&kind, amount.into()));
    let Some(number) = count.as_integer() else { return count * of(unit) };
    match number.checked_mul(unit) {
        Some(amount) if kind == Kind::IntervalMillis || i32::try_from(amount).is_ok() => of(amount),
        _ => Expr::invalid("this interval is out of range".into(), "use a smaller number"),
    }
}

macro_rules! units {
    ($($method:ident $kind:ident $unit:expr;)*) => {
        /// Lengths of time and numbers of rows, as in `10.minutes()`.
        pub trait IntoInterval: Into<Expr> {
            $(
                #[doc = concat!("An interval of so many ", stringify!($method), ".")]
                #[track_caller]
                fn $method(self) -> Expr {
                    interval(self.into(), Kind::$kind, $unit)
                }
            )*

            /// So many rows, as the size of a window or the end of a frame.
            #[track_caller]
            fn rows(self) -> Expr {
                Expr::new(Form::Rows, [self.into()])
            }
        }
    };
}

units! {
    millis IntervalMillis 1;
    seconds IntervalMillis 1000;
    minutes IntervalMillis 60_000;
    hours IntervalMillis 3_600_000;
    days IntervalMillis 86_400_000;
    weeks IntervalMillis 7 * 86_400_000;
    months IntervalMonths 1;
    quarters IntervalMonths 3;
    years IntervalMonths 12;
}

impl IntoInterval for i32 {}
impl IntoInterval for i64 {}
impl IntoInterval for Expr {}
