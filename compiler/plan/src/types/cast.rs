//! The type of a `CAST`.

use flinkc_core::{DataType, Field, Kind};
use flinkc_functions::cast::can_give_null;

/// The type `to`, where each type inside it admits NULL if a cast from `from` can put one there.
pub fn cast_kind(from: &Kind, to: &Kind) -> Kind {
    let inner = |from: &DataType, to: &DataType| {
        cast_kind(&from.kind, &to.kind)
            .with_nullable(to.nullable || from.nullable || can_give_null(&from.kind, &to.kind))
    };
    match (from, to) {
        (Kind::Array(from), Kind::Array(to)) => Kind::array(inner(from, to)),
        (Kind::Multiset(from), Kind::Multiset(to)) => Kind::multiset(inner(from, to)),
        (Kind::Map(from_key, from_value), Kind::Map(key, value)) => {
            Kind::map(inner(from_key, key), inner(from_value, value))
        }
        (Kind::Row(from), Kind::Row(to)) => {
            let field = |(from, to): (&Field, &Field)| Field::new(&to.name, inner(&from.ty, &to.ty));
            Kind::row(from.fields().iter().zip(to.fields()).map(field).collect())
        }
        _ => to.clone(),
    }
}
