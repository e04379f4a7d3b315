//! The methods of an expression, under Flink's names for them.

use flinkc_core::value::Direction;

use super::{Expr, Form, list, names};
use crate::api::{DataType, Over, Table, if_then_else, null_of};

const ASCENDING: Direction = Direction { descending: false, nulls_first: false };

/// Passes the methods that are one call each to another macro. The receiver is the call's first argument.
macro_rules! with_methods {
    ($consumer:ident) => {
        $consumer! {
            eq(other) "=", ne(other) "<>", lt(other) "<", le(other) "<=", gt(other) ">", ge(other) ">=",
            is_not_distinct_from(other) "IS NOT DISTINCT FROM", between(low, high) "BETWEEN", and(other) "AND", or(other) "OR",
            is_null() "IS NULL", is_true() "IS TRUE", is_false() "IS FALSE", if_null(other) "IFNULL", null_if(other) "NULLIF",

            abs() "ABS", acos() "ACOS", asin() "ASIN", atan() "ATAN", bin() "BIN", ceil() "CEIL", cos() "COS", cosh() "COSH",
            cot() "COT", degrees() "DEGREES", exp() "EXP", floor() "FLOOR", hex() "HEX", ln() "LN", log10() "LOG10",
            log2() "LOG2", power(exponent) "POWER", radians() "RADIANS", round(places) "ROUND", sign() "SIGN", sin() "SIN",
            sinh() "SINH", sqrt() "SQRT", tan() "TAN", tanh() "TANH", truncate(places) "TRUNCATE",

            ascii() "ASCII", btrim(characters) "BTRIM", char_length() "CHAR_LENGTH", chr() "CHR", concat(other) "CONCAT",
            decode(charset) "DECODE", encode(charset) "ENCODE", ends_with(suffix) "ENDSWITH", from_base64() "FROM_BASE64",
            init_cap() "INITCAP", instr(needle) "INSTR", left(count) "LEFT", like(pattern) "LIKE", lower_case() "LOWER",
            lpad(length, padding) "LPAD", ltrim() "LTRIM", overlay(replacement, start) "OVERLAY", parse_url(part) "PARSE_URL",
            position(text) "POSITION", regexp(pattern) "REGEXP", regexp_count(pattern) "REGEXP_COUNT",
            regexp_extract(pattern, group) "REGEXP_EXTRACT", regexp_extract_all(pattern, group) "REGEXP_EXTRACT_ALL",
            regexp_instr(pattern) "REGEXP_INSTR", regexp_replace(pattern, replacement) "REGEXP_REPLACE",
            regexp_substr(pattern) "REGEXP_SUBSTR", repeat(count) "REPEAT", replace(needle, replacement) "REPLACE",
            reverse() "REVERSE", right(count) "RIGHT", rpad(length, padding) "RPAD", rtrim() "RTRIM",
            similar(pattern) "SIMILAR TO", split(separator) "SPLIT", split_index(separator, index) "SPLIT_INDEX",
            starts_with(prefix) "STARTSWITH", str_to_map() "STR_TO_MAP", substring(start, length) "SUBSTRING",
            to_base64() "TO_BASE64", translate(from, to) "TRANSLATE", trim() "BTRIM", unhex() "UNHEX", upper_case() "UPPER",
            url_decode() "URL_DECODE", url_encode() "URL_ENCODE",
            json_quote() "JSON_QUOTE", json_unquote() "JSON_UNQUOTE",
            md5() "MD5", sha1() "SHA1", sha224() "SHA224", sha256() "SHA256", sha384() "SHA384", sha512() "SHA512",

            ceil_to(unit) "CEIL", floor_to(unit) "FLOOR",

            array_append(element) "ARRAY_APPEND", array_concat(other) "ARRAY_CONCAT", array_contains(element) "ARRAY_CONTAINS",
            array_distinct() "ARRAY_DISTINCT", array_except(other) "ARRAY_EXCEPT", array_intersect(other) "ARRAY_INTERSECT",
            array_join(delimiter) "ARRAY_JOIN", array_max() "ARRAY_MAX", array_min() "ARRAY_MIN",
            array_position(element) "ARRAY_POSITION", array_prepend(element) "ARRAY_PREPEND",
            array_remove(element) "ARRAY_REMOVE", array_reverse() "ARRAY_REVERSE", array_slice(first, last) "ARRAY_SLICE",
            array_sort() "ARRAY_SORT", array_union(other) "ARRAY_UNION", at(index) "ITEM", cardinality() "CARDINALITY",
            element() "ELEMENT", map_entries() "MAP_ENTRIES", map_keys() "MAP_KEYS", map_union(other) "MAP_UNION",
            map_values() "MAP_VALUES",

            array_agg() "ARRAY_AGG", avg() "AVG", collect() "COLLECT", count() "COUNT", first_value() "FIRST_VALUE",
            last_value() "LAST_VALUE", list_agg(separator) "LISTAGG", max() "MAX", max_by(key) "MAX_BY", min() "MIN",
            min_by(key) "MIN_BY", percentile(fraction) "PERCENTILE", stddev_pop() "STDDEV_POP", stddev_samp() "STDDEV_SAMP",
            sum() "SUM", sum0() "SUM0", var_pop() "VAR_POP", var_samp() "VAR_SAMP"
        }
    };
}
pub(crate) use with_methods;

macro_rules! define {
    ($($name:ident($($argument:ident),*) $sql:literal),*) => {
        /// One call each. [`call`](crate::api::call) reaches their other forms, and every other function.
        impl Expr {$(
            #[doc = concat!("SQL's `", $sql, "`.")]
            #[track_caller]
            pub fn $name(&self, $($argument: impl Into<Expr>),*) -> Self {
                Self::call($sql, [self.clone(), $($argument.into()),*])
            }
        )*}
    };
}
with_methods!(define);

impl Expr {
    /// Names a column.
    #[track_caller]
    pub fn alias(&self, name: impl Into<String>) -> Self {
        self.wrap(Form::Alias(vec![name.into()]))
    }

    /// Names all columns that a function gives.
    #[track_caller]
    pub fn alias_all(&self, columns: impl IntoIterator<Item: Into<String>>) -> Self {
        self.wrap(Form::Alias(names(columns)))
    }

    /// `CAST`.
    #[track_caller]
    pub fn cast(&self, ty: impl Into<DataType>) -> Self {
        self.wrap(Form::Cast(ty.into(), false))
    }

    /// `TRY_CAST`.
    #[track_caller]
    pub fn try_cast(&self, ty: impl Into<DataType>) -> Self {
        self.wrap(Form::Cast(ty.into(), true))
    }

    /// `IS NOT NULL`.
    #[track_caller]
    pub fn is_not_null(&self) -> Self {
        !self.is_null()
    }

    /// Whether it equals one of these values.
    #[track_caller]
    pub fn is_in(&self, values: impl IntoIterator<Item: Into<Expr>>) -> Self {
        match list(values) {
            none if none.is_empty() => false.into(),
            values => Self::call("IN", [self.clone()].into_iter().chain(values)),
        }
    }

    /// Whether it equals a row of a table.
    #[track_caller]
    pub fn in_table(&self, table: &Table) -> Self {
        self.wrap(Form::In(table.clone()))
    }

    /// One value if this condition is true, and another if not.
    #[track_caller]
    pub fn then(&self, value: impl Into<Expr>, otherwise: impl Into<Expr>) -> Self {
        if_then_else(self, value, otherwise)
    }

    /// A field of a `ROW`.
    #[track_caller]
    pub fn get(&self, field: impl Into<String>) -> Self {
        self.wrap(Form::Field(field.into()))
    }

    /// A field of a `ROW`, by its position from 0.
    #[track_caller]
    pub fn get_at(&self, position: u64) -> Self {
        self.wrap(Form::FieldAt(position))
    }

    /// All fields of a `ROW`, each as a column.
    #[track_caller]
    pub fn flatten(&self) -> Self {
        self.wrap(Form::Flatten)
    }

    /// `EXTRACT`, as in `extract("HOUR")`.
    #[track_caller]
    pub fn extract(&self, unit: &str) -> Self {
        Self::call("EXTRACT", [unit.to_uppercase().into(), self.clone()])
    }

    /// The value as JSON text.
    #[track_caller]
    pub fn json_string(&self) -> Self {
        self.wrap(Form::Json)
    }

    /// `IS JSON`.
    #[track_caller]
    pub fn is_json(&self) -> Self {
        Self::call("IS_JSON", [self.clone(), "VALUE".into()])
    }

    /// `JSON_EXISTS`.
    #[track_caller]
    pub fn json_exists(&self, path: &str) -> Self {
        Self::call("JSON_EXISTS", [self.clone(), path.into(), "FALSE".into()])
    }

    /// `JSON_VALUE`, returning a type.
    #[track_caller]
    pub fn json_value(&self, path: &str, ty: impl Into<DataType>) -> Self {
        let null = null_of(ty);
        Self::call("JSON_VALUE", [self.clone(), path.into(), "NULL".into(), null.clone(), "NULL".into(), null])
    }

    /// `JSON_QUERY`.
    #[track_caller]
    pub fn json_query(&self, path: &str) -> Self {
        let clauses = ["WITHOUT", "NULL", "NULL"].map(Self::from);
        Self::call("JSON_QUERY", [self.clone(), path.into(), null_of("STRING")].into_iter().chain(clauses))
    }

    /// This aggregate, in which equal arguments count once.
    #[track_caller]
    pub fn distinct(&self) -> Self {
        self.wrap(Form::Distinct)
    }

    /// This aggregate, of only the rows for which a condition is true.
    #[track_caller]
    pub fn filter(&self, condition: impl Into<Expr>) -> Self {
        Self::new(Form::Filtered, [self.clone(), condition.into()])
    }

    /// This aggregate or rank over a window, or over the one of [`Table::over_window`] that a column names.
    #[track_caller]
    pub fn over(&self, window: impl Into<Over>) -> Self {
        self.wrap(Form::Over(window.into().into()))
    }

    /// A sort key with the least value first, and NULL last. Unlike SQL, the Table API takes NULL as the greatest.
    #[track_caller]
    pub fn asc(&self) -> Self {
        self.wrap(Form::Sorted(ASCENDING))
    }

    /// A sort key with the greatest value first, and NULL before that.
    #[track_caller]
    pub fn desc(&self) -> Self {
        self.wrap(Form::Sorted(Direction { descending: true, nulls_first: true }))
    }

    /// This sort key with NULL first, or else last.
    #[track_caller]
    pub fn nulls_first(&self, nulls_first: bool) -> Self {
        let (key, direction) = self.as_sort_key();
        key.wrap(Form::Sorted(Direction { nulls_first, ..direction }))
    }

    pub(crate) fn as_sort_key(&self) -> (&Self, Direction) {
        match self.0.form {
            Form::Sorted(direction) => (self.0.operands[0].as_sort_key().0, direction),
            _ => (self, ASCENDING),
        }
    }

    /// The start of the group window that this column names.
    #[track_caller]
    pub fn start(&self) -> Self {
        self.wrap(Form::WindowProperty("start"))
    }

    /// The end of that window, which it does not include.
    #[track_caller]
    pub fn end(&self) -> Self {
        self.wrap(Form::WindowProperty("end"))
    }

    /// The last moment of that window, as a time that later windows and joins can go by.
    #[track_caller]
    pub fn rowtime(&self) -> Self {
        self.wrap(Form::WindowProperty("rowtime"))
    }
}
