//! The natural Rust type of each SQL type.

use flinkc_core::{DataType, Kind, RowType};
use proc_macro2::TokenStream;
use quote::quote;

/// Decides what a `ROW` is in Rust.
pub trait Rows {
    /// `owner` has words for the place where the row is used.
    fn rust_type(&mut self, row: &RowType, owner: &str) -> TokenStream;
}

/// Takes a `ROW` as a tuple, as user functions do.
pub struct Tuples;

impl Rows for Tuples {
    fn rust_type(&mut self, row: &RowType, owner: &str) -> TokenStream {
        let fields = row.fields().iter().map(|field| natural(&field.ty, owner, self));
        quote!((#(#fields,)*))
    }
}

/// The type that owns a value.
pub fn natural(ty: &DataType, owner: &str, rows: &mut impl Rows) -> TokenStream {
    let mut inner = |ty: &DataType| natural(ty, owner, rows);
    let map = |key: &DataType| {
        if is_ordered(&key.kind) { quote!(::std::collections::BTreeMap) } else { quote!(::flinkc::Entries) }
    };
    let present = match &ty.kind {
        Kind::Null | Kind::Boolean => quote!(bool),
        Kind::TinyInt => quote!(i8),
        Kind::SmallInt => quote!(i16),
        Kind::Int => quote!(i32),
        Kind::BigInt => quote!(i64),
        Kind::Float => quote!(f32),
        Kind::Double => quote!(f64),
        Kind::Decimal(..) => quote!(::flinkc::Decimal),
        Kind::Char(_) | Kind::Varchar(_) => quote!(String),
        Kind::Binary(_) | Kind::Varbinary(_) => quote!(Vec<u8>),
        Kind::Date => quote!(::flinkc::Date),
        Kind::Time(_) => quote!(::flinkc::Time),
        Kind::Timestamp(_) => quote!(::flinkc::Timestamp),
        Kind::TimestampLtz(_) => quote!(::flinkc::TimestampLtz),
        Kind::IntervalMonths => quote!(::flinkc::YearMonthInterval),
        Kind::IntervalMillis => quote!(::flinkc::DayTimeInterval),
        Kind::Array(element) => {
            let element = inner(element);
            quote!(Vec<#element>)
        }
        Kind::Map(key, value) => {
            let (map, key, value) = (map(key), inner(key), inner(value));
            quote!(#map<#key, #value>)
        }
        Kind::Multiset(element) => {
            let (map, element) = (map(element), inner(element));
            quote!(#map<#element, i32>)
        }
        Kind::Row(row) => rows.rust_type(row, owner),
    };
    optional(ty, present)
}

/// The type that borrows a value for `'a`, if there is one.
pub fn borrowed(ty: &DataType) -> Option<TokenStream> {
    let present = if ty.kind.is_text() { quote!(&'a str) } else { ty.kind.is_binary().then(|| quote!(&'a [u8]))? };
    Some(optional(ty, present))
}

/// Whether the Rust type is `Eq`, `Ord` and `Hash`.
pub fn is_ordered(kind: &Kind) -> bool {
    !kind.contains(&Kind::is_float)
}

fn optional(ty: &DataType, present: TokenStream) -> TokenStream {
    if ty.nullable || ty.kind == Kind::Null { quote!(Option<#present>) } else { present }
}
