//! The expressions that start from nothing, or from several others alike.

use super::{Expr, Form, list};

/// The column of this name, which is taken as it is. `col("*")` stands for all columns.
#[track_caller]
pub fn col(name: impl Into<String>) -> Expr {
    match name.into() {
        all if all == "*" => Expr::new(Form::Columns(false), []),
        name => Expr::new(Form::Column(name), []),
    }
}

/// A call of any built-in or declared function, by its name in SQL. A keyword among its arguments is given as text.
#[track_caller]
pub fn call(name: &str, arguments: impl IntoIterator<Item = Expr>) -> Expr {
    Expr::call(name, arguments)
}

/// An expression in SQL.
#[track_caller]
pub fn call_sql(sql: &str) -> Expr {
    Expr::new(Form::Sql(sql.into()), [])
}

/// One of two values.
#[track_caller]
pub fn if_then_else(condition: impl Into<Expr>, then: impl Into<Expr>, otherwise: impl Into<Expr>) -> Expr {
    Expr::new(Form::Choice, [condition.into(), then.into(), otherwise.into()])
}

/// `COUNT(*)`.
#[track_caller]
pub fn count_all() -> Expr {
    col("*").count()
}

/// Some columns, by their names, their positions from 1, or a [`range`] of either.
#[track_caller]
pub fn with_columns(columns: impl IntoIterator<Item: Into<Expr>>) -> Expr {
    Expr::new(Form::Columns(true), list(columns))
}

/// All columns but those that [`with_columns`] would give.
#[track_caller]
pub fn without_columns(columns: impl IntoIterator<Item: Into<Expr>>) -> Expr {
    Expr::new(Form::Columns(false), list(columns))
}

/// The columns from one to another, both included, for [`with_columns`] and [`without_columns`].
#[track_caller]
pub fn range(first: impl Into<Expr>, last: impl Into<Expr>) -> Expr {
    Expr::new(Form::ColumnRange, [first.into(), last.into()])
}

/// The end of a frame of rows that has no bound.
#[track_caller]
pub fn unbounded_row() -> Expr {
    Expr::new(Form::Rows, [])
}

/// The end of a range that has no bound.
#[track_caller]
pub fn unbounded_range() -> Expr {
    Expr::new(Form::RangeEnd(true), [])
}

/// The end of a frame of rows at the current one.
#[track_caller]
pub fn current_row() -> Expr {
    Expr::new(Form::Rows, [0.into()])
}

/// The end of a range at the current row, with all that tie with it.
#[track_caller]
pub fn current_range() -> Expr {
    Expr::new(Form::RangeEnd(false), [])
}

/// A JSON object of these names and values.
#[track_caller]
pub fn json_object(members: impl IntoIterator<Item = (impl Into<Expr>, impl Into<Expr>)>) -> Expr {
    let members = members.into_iter().flat_map(|(name, value)| [name.into(), value.into().json_string()]);
    Expr::call("JSON_OBJECT", ["NULL".into()].into_iter().chain(members))
}

/// A JSON array of those of these values that are not NULL.
#[track_caller]
pub fn json_array(values: impl IntoIterator<Item: Into<Expr>>) -> Expr {
    Expr::call("JSON_ARRAY", ["ABSENT".into()].into_iter().chain(values.into_iter().map(|it| it.into().json_string())))
}

/// Passes the functions that are one call each to another macro: first those of fixed arguments, then those of a list.
macro_rules! with_constructors {
    ($consumer:ident) => {
        $consumer! {
            atan2(y, x) "ATAN2", convert_tz(text, from, to) "CONVERT_TZ", current_date() "CURRENT_DATE",
            current_time() "CURRENT_TIME", current_timestamp() "CURRENT_TIMESTAMP", current_watermark(time) "CURRENT_WATERMARK",
            date_format(time, pattern) "DATE_FORMAT", dense_rank() "DENSE_RANK", e() "E", from_unixtime(seconds) "FROM_UNIXTIME",
            lag(value, offset) "LAG", lead(value, offset) "LEAD", local_timestamp() "LOCALTIMESTAMP",
            map_from_arrays(keys, values) "MAP_FROM_ARRAYS", pi() "PI", proctime() "PROCTIME", rand() "RAND",
            rand_integer(bound) "RAND_INTEGER", rank() "RANK", row_number() "ROW_NUMBER",
            timestamp_add(unit, count, time) "TIMESTAMPADD", timestamp_diff(unit, start, end) "TIMESTAMPDIFF",
            to_timestamp_ltz(count, precision) "TO_TIMESTAMP_LTZ", unix_timestamp(text) "UNIX_TIMESTAMP",
            unnest(collection) "UNNEST", unnest_with_ordinality(collection) "UNNEST WITH ORDINALITY", uuid() "UUID";
            and "AND", array "ARRAY", coalesce "COALESCE", concat "CONCAT", concat_ws "CONCAT_WS", greatest "GREATEST",
            least "LEAST", map "MAP", or "OR", row "ROW"
        }
    };
}
pub(crate) use with_constructors;

macro_rules! define {
    ($($name:ident($($argument:ident),*) $sql:literal),*; $($variadic:ident $variadic_sql:literal),*) => {
        $(
            #[doc = concat!("SQL's `", $sql, "`.")]
            #[track_caller]
            pub fn $name($($argument: impl Into<Expr>),*) -> Expr {
                Expr::call($sql, [$($argument.into()),*])
            }
        )*
        $(
            #[doc = concat!("SQL's `", $variadic_sql, "`.")]
            #[track_caller]
            pub fn $variadic(arguments: impl IntoIterator<Item: Into<Expr>>) -> Expr {
                Expr::call($variadic_sql, list(arguments))
            }
        )*
    };
}
with_constructors!(define);
