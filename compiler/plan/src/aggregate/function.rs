//! The aggregate functions, each with its declaration.

use std::sync::Arc;

use flinkc_core::value::write_map;
use flinkc_core::{DataType, Kind};
use flinkc_functions::declaration::name_of;

use super::{Declaration, Nulls};
use crate::Expr;
use crate::catalog::UserFunction;
use crate::types::{average_type, sum_type};

macro_rules! declare {
    ($($(#[doc = $doc:literal])+ $function:ident($($signature:literal),+) { $($field:ident: $value:expr,)* })*) => {
        /// An aggregate function.
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        pub enum AggregateFunction {
            $($(#[doc = $doc])+ $function,)*
            /// One that the script declares.
            User(Arc<UserFunction>),
        }

        impl AggregateFunction {
            /// The built-in ones, in the order of the reference.
            pub const BUILT_IN: &[Self] = &[$(Self::$function),*];

            /// What is known about it.
            pub fn declaration(&self) -> &'static Declaration {
                match self {
                    $(Self::$function => &const {
                        let doc = concat!($($doc),+).trim_ascii();
                        Declaration { signatures: &[$($signature),+], doc, $($field: $value,)* ..Declaration::USUAL }
                    },)*
                    Self::User(_) => &USER,
                }
            }
        }
    };
}

declare! {
    /// The number of rows in which no value is NULL.
    Count("COUNT(value ANY, more ANY...) -> BIGINT") {
        syntax: Some("COUNT({* | value, ...}) -> BIGINT"),
        examples: &[("COUNT(*)", "4"), ("COUNT(DISTINCT item) FILTER (WHERE qty > 0)", "2")],
        returns: |_| Kind::BigInt,
        over_no_rows: Some(zero),
    }
    /// The same as `COUNT(DISTINCT value)`, which is exact.
    ApproxCountDistinct("APPROX_COUNT_DISTINCT(value ANY) -> BIGINT") {
        examples: &[("APPROX_COUNT_DISTINCT(item)", "3")],
        ignores_repeats: true,
        returns: |_| Kind::BigInt,
        over_no_rows: Some(zero),
    }
    /// The sum. Integers wrap around in their own type. A `DECIMAL` has 38 digits, and is NULL while it needs more.
    Sum("SUM(value NUMERIC) -> NUMERIC") {
        examples: &[("SUM(qty)", "18")],
        returns: |arguments| sum_type(&arguments[0].ty.kind),
    }
    /// Like `SUM`, and 0 for no values.
    Sum0("SUM0(value NUMERIC) -> NUMERIC") {
        examples: &[("SUM0(qty) FILTER (WHERE id > 9)", "0")],
        returns: |arguments| sum_type(&arguments[0].ty.kind),
        over_no_rows: Some(zero),
    }
    /// The mean, in the type of the values: that of integers is cut to an integer. A `DECIMAL` has 38 digits, at
    /// least 6 of them after the point.
    Avg("AVG(value NUMERIC) -> NUMERIC") {
        examples: &[("AVG(id)", "2"), ("AVG(id * 1.0)", "2.500000")],
        returns: like_average,
    }
    /// The least value. NaN is greater than any number.
    Min("MIN(value T) -> T") {
        examples: &[("MIN(item)", "jam")],
        ignores_repeats: true,
    }
    /// The greatest value.
    Max("MAX(value T) -> T") {
        examples: &[("MAX(qty)", "11")],
        ignores_repeats: true,
    }
    /// The variance of a population, in the type that `AVG` has.
    VarPop("VAR_POP(value NUMERIC) -> NUMERIC") {
        examples: &[("VAR_POP(id * 1e0)", "1.25")],
        returns: like_average,
    }
    /// The variance of a sample, which is NULL for one value.
    VarSamp("VAR_SAMP(value NUMERIC) -> NUMERIC", "VARIANCE(value NUMERIC) -> NUMERIC") {
        examples: &[("VAR_SAMP(qty)", "19")],
        returns: like_average,
        may_give_null: true,
    }
    /// The square root of `VAR_POP`.
    StddevPop("STDDEV_POP(value NUMERIC) -> NUMERIC") {
        examples: &[("STDDEV_POP(id * 1.0)", "1.118034")],
        returns: like_average,
    }
    /// The square root of `VAR_SAMP`.
    StddevSamp("STDDEV_SAMP(value NUMERIC) -> NUMERIC", "STDDEV(value NUMERIC) -> NUMERIC") {
        examples: &[("STDDEV_SAMP(qty * 1.0)", "4.358899")],
        returns: like_average,
        may_give_null: true,
    }
    /// The value that a constant `fraction` from 0 to 1 of the values lie below, interpolated between neighbors.
    /// Each value counts `frequency` times, and not at all if that is not positive.
    Percentile(
        "PERCENTILE(value NUMERIC, fraction DOUBLE, frequency INTEGRAL = 1) -> DOUBLE",
        "PERCENTILE(value NUMERIC, fractions ARRAY<DOUBLE>, frequency INTEGRAL = 1) -> ARRAY<DOUBLE>"
    ) {
        examples: &[("PERCENTILE(id, 0.5)", "2.5"), ("PERCENTILE(qty, ARRAY[0, 0.75])", "[3.0, 7.5]")],
        constant: Some(1),
        returns: |arguments| match arguments[1].ty.kind {
            Kind::Array(_) => Kind::array(Kind::Double.nullable()),
            _ => Kind::Double,
        },
        may_give_null: true,
    }
    /// Whether every condition holds.
    BoolAnd("BOOL_AND(condition BOOLEAN) -> BOOLEAN", "EVERY(condition BOOLEAN) -> BOOLEAN") {
        examples: &[("BOOL_AND(qty > 0)", "TRUE")],
        ignores_repeats: true,
    }
    /// Whether any condition holds.
    BoolOr("BOOL_OR(condition BOOLEAN) -> BOOLEAN") {
        examples: &[("BOOL_OR(qty > 20)", "FALSE")],
        ignores_repeats: true,
    }
    /// The first value. With `RESPECT NULLS` it may be NULL.
    FirstValue("FIRST_VALUE(value T) -> T") {
        examples: &[("FIRST_VALUE(qty ORDER BY item)", "11")],
        nulls: Nulls::SkippedByDefault,
        depends_on_order: true,
    }
    /// The last value. With `RESPECT NULLS` it may be NULL.
    LastValue("LAST_VALUE(value T) -> T") {
        examples: &[("LAST_VALUE(item)", "rye")],
        nulls: Nulls::SkippedByDefault,
        depends_on_order: true,
    }
    /// The value, even NULL, of the first row with the least `key`. Rows without a key do not count.
    MinBy("MIN_BY(value T, key K) -> T") {
        examples: &[("MIN_BY(id, item)", "2")],
        nulls: Nulls::KeptByDefault,
        depends_on_order: true,
    }
    /// The same for the greatest `key`.
    MaxBy("MAX_BY(value T, key K) -> T") {
        examples: &[("MAX_BY(item, qty)", "rye")],
        nulls: Nulls::KeptByDefault,
        depends_on_order: true,
    }
    /// One of the values.
    AnyValue("ANY_VALUE(value T) -> T") {
        examples: &[("ANY_VALUE(item) FILTER (WHERE qty < 5)", "tea")],
        ignores_repeats: true,
    }
    /// The value of the only row. A second row is an error.
    SingleValue("SINGLE_VALUE(value T) -> T") {
        examples: &[("SINGLE_VALUE(qty) FILTER (WHERE id = 3)", "4")],
        nulls: Nulls::Kept,
    }
    /// The values, with a constant `separator` between them.
    ListAgg(
        "LISTAGG(value STRING, separator STRING = ',') -> STRING",
        "STRING_AGG(value STRING, separator STRING) -> STRING"
    ) {
        examples: &[("LISTAGG(item)", "tea,jam,tea,rye"), ("LISTAGG(DISTINCT item, '+' ORDER BY item)", "jam+rye+tea")],
        depends_on_order: true,
        constant: Some(1),
        returns: |_| Kind::STRING,
    }
    /// An array of the values, with each NULL unless the call says `IGNORE NULLS`.
    ArrayAgg("ARRAY_AGG(value T) -> ARRAY<T>") {
        examples: &[("ARRAY_AGG(qty)", "[3, NULL, 4, 11]"), ("ARRAY_AGG(qty IGNORE NULLS)", "[3, 4, 11]")],
        nulls: Nulls::KeptByDefault,
        depends_on_order: true,
        returns: |arguments| Kind::array(arguments[0].ty.clone()),
    }
    /// A multiset of the values, which is empty if there are none.
    Collect("COLLECT(value T) -> MULTISET<T>") {
        examples: &[("COLLECT(item)", "{jam=1, rye=1, tea=2}")],
        returns: |arguments| Kind::multiset(arguments[0].ty.clone()),
        over_no_rows: Some(empty_multiset),
    }
    /// A JSON array of the values, which are written as in `JSON_ARRAY`. The default is `ABSENT ON NULL`.
    JsonArrayAgg("JSON_ARRAYAGG(json STRING) -> STRING") {
        syntax: Some("JSON_ARRAYAGG(value [{NULL | ABSENT} ON NULL]) -> STRING"),
        examples: &[("JSON_ARRAYAGG(qty NULL ON NULL)", "[3,null,4,11]")],
        depends_on_order: true,
        returns: |_| JSON_TEXT,
        over_no_rows: Some(|_| "[]".into()),
    }
    /// A JSON object, written as in `JSON_OBJECT`. A key that repeats is an error. The default is `NULL ON NULL`.
    JsonObjectAgg("JSON_OBJECTAGG(key STRING, json STRING) -> STRING") {
        syntax: Some("JSON_OBJECTAGG([KEY] key {VALUE | :} value [{NULL | ABSENT} ON NULL]) -> STRING"),
        examples: &[("JSON_OBJECTAGG(item VALUE qty) FILTER (WHERE id < 3)", r#"{"jam":null,"tea":3}"#)],
        returns: |_| JSON_TEXT,
        over_no_rows: Some(|_| "{}".into()),
    }
}

/// Only its Rust code knows what it makes of NULL, and of the order of the rows.
static USER: Declaration =
    Declaration { nulls: Nulls::Kept, depends_on_order: true, may_give_null: true, ..Declaration::USUAL };

/// Flink says `VARCHAR(2000)`, and does not keep to it.
const JSON_TEXT: Kind = Kind::STRING;

fn like_average(arguments: &[Expr]) -> Kind {
    average_type(&arguments[0].ty.kind)
}

fn zero(kind: &Kind) -> Vec<u8> {
    vec![0; kind.repr().width()]
}

fn empty_multiset(kind: &Kind) -> Vec<u8> {
    let mut encoded = Vec::new();
    write_map::<&[u8], &[u8]>(&mut encoded, kind.children()[0], &Kind::Int.not_null(), &[]);
    encoded
}

impl AggregateFunction {
    /// The built-in function with this upper-case name.
    pub fn named(name: &str) -> Option<Self> {
        Self::BUILT_IN.iter().find(|function| function.own_names().any(|own| own == name)).cloned()
    }

    /// The names of all built-in functions.
    pub fn names() -> impl Iterator<Item = &'static str> {
        Self::BUILT_IN.iter().flat_map(Self::own_names)
    }

    /// Its first name in SQL.
    pub fn name(&self) -> &str {
        if let Self::User(function) = self { &function.name } else { name_of(self.declaration().signatures[0]) }
    }

    fn own_names(&self) -> impl Iterator<Item = &'static str> {
        self.declaration().signatures.iter().copied().map(name_of)
    }

    /// The type of its result for a group that may be empty.
    pub(super) fn result_type(&self, arguments: &[Expr]) -> DataType {
        match (self, self.declaration()) {
            (Self::User(function), _) => function.result.clone(),
            (_, declared) => (declared.returns)(arguments).with_nullable(declared.over_no_rows.is_none()),
        }
    }
}
