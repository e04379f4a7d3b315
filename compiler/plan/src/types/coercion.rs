//! Which casts happen without being written.

use flinkc_core::types::MAX_PRECISION;
use flinkc_core::{DataType, Field, Kind};

/// The narrowest type that holds the values of both, as in `CASE`, `UNION` and `ARRAY[..]`.
pub fn common_type(a: &DataType, b: &DataType) -> Option<DataType> {
    Some(common_kind(&a.kind, &b.kind)?.with_nullable(a.nullable || b.nullable))
}

/// [`common_type`] apart from the outermost nullability.
pub fn common_kind(a: &Kind, b: &Kind) -> Option<Kind> {
    use Kind::*;
    Some(match (a, b) {
        _ if a == b => a.clone(),
        (Null, other) | (other, Null) => other.clone(),
        _ if a.is_numeric() && b.is_numeric() => common_number(a, b),
        (Char(n) | Varchar(n), Char(m) | Varchar(m)) => Varchar(*n.max(m)),
        (Binary(n) | Varbinary(n), Binary(m) | Varbinary(m)) => Varbinary(*n.max(m)),
        (Time(p), Time(q)) => Time(*p.max(q)),
        (Timestamp(p), Timestamp(q) | TimestampLtz(q)) => Timestamp(*p.max(q)),
        (TimestampLtz(p), Timestamp(q) | TimestampLtz(q)) => TimestampLtz(*p.max(q)),
        (Date, other) | (other, Date) if other.is_timestamp() => other.clone(),
        (Array(a), Array(b)) => Kind::array(common_type(a, b)?),
        (Multiset(a), Multiset(b)) => Kind::multiset(common_type(a, b)?),
        (Map(k, v), Map(l, w)) => Kind::map(common_type(k, l)?, common_type(v, w)?),
        (Row(a), Row(b)) if a.fields().len() == b.fields().len() => {
            let field = |(a, b): (&Field, &Field)| Some(Field::new(&a.name, common_type(&a.ty, &b.ty)?));
            Kind::row(a.fields().iter().zip(b.fields()).map(field).collect::<Option<_>>()?)
        }
        _ => return None,
    })
}

/// [`common_kind`], except that `TIMESTAMP_LTZ` wins over `TIMESTAMP` whichever comes first, as in `COALESCE`.
pub fn widest_kind(a: &Kind, b: &Kind) -> Option<Kind> {
    if matches!(b, Kind::TimestampLtz(_)) { common_kind(b, a) } else { common_kind(a, b) }
}

fn common_number(a: &Kind, b: &Kind) -> Kind {
    match (a.exact_digits(), b.exact_digits()) {
        (Some((p, _)), Some((q, _))) if a.is_integer() && b.is_integer() => if p > q { a } else { b }.clone(),
        (Some((p, s)), Some((q, t))) => {
            let whole = (p - s).max(q - t);
            let scale = s.max(t).min(MAX_PRECISION - whole);
            Kind::Decimal(whole + scale, scale)
        }
        _ if [a, b].iter().all(|kind| kind.is_integer() || **kind == Kind::Float) => Kind::Float,
        _ => Kind::Double,
    }
}

/// The type in which two values are compared. Text is read as the date, time, number or boolean beside it.
pub fn comparison_kind(a: &Kind, b: &Kind) -> Option<Kind> {
    widest_kind(a, b).or_else(|| match if a.is_text() { (a, b) } else { (b, a) } {
        (text, other) if !text.is_text() || other.is_nested() || other.is_interval() => None,
        (_, other) if other.is_numeric() && !other.is_integer() => Some(Kind::Double),
        (_, other) if other.is_integer() => Some(Kind::BigInt),
        (_, other) if other.is_binary() => Some(Kind::BYTES),
        (_, other) => Some(other.clone()),
    })
}

/// Whether `INSERT` may put a value of type `from` in a column of type `to`.
pub fn is_assignable(from: &Kind, to: &Kind) -> bool {
    use Kind::*;
    match (from, to) {
        (Null, _) => true,
        (Array(_), Array(_)) | (Multiset(_), Multiset(_)) | (Map(..), Map(..)) | (Row(_), Row(_)) => {
            children_agree(from, to, |from, to| is_assignable(&from.kind, &to.kind))
        }
        _ if from.is_numeric() && to.is_integer() => from.is_integer() && from.repr().width() <= to.repr().width(),
        (Double, Float) => false,
        (Timestamp(_), Date | Time(_)) => true,
        (_, Date) => *from == Date,
        _ => common_kind(from, to).is_some(),
    }
}

/// Whether every value of `from` is, byte for byte, that same value of `to`, so that a cast has nothing to do.
pub fn stores_alike(from: &Kind, to: &Kind) -> bool {
    use Kind::*;
    match (from, to) {
        _ if from == to => true,
        (Char(n) | Varchar(n), Varchar(m)) | (Binary(n) | Varbinary(n), Varbinary(m)) => n <= m,
        (Time(p), Time(q)) => p <= q,
        (Timestamp(p), Timestamp(q)) | (TimestampLtz(p), TimestampLtz(q)) => p <= q && from.repr() == to.repr(),
        (Decimal(p, s), Decimal(q, t)) => p <= q && s == t && from.repr() == to.repr(),
        (Array(_), Array(_)) | (Multiset(_), Multiset(_)) | (Map(..), Map(..)) | (Row(_), Row(_)) => {
            children_agree(from, to, |from, to| (to.nullable || !from.nullable) && stores_alike(&from.kind, &to.kind))
        }
        _ => false,
    }
}

fn children_agree(a: &Kind, b: &Kind, agree: impl Fn(&DataType, &DataType) -> bool) -> bool {
    let (a, b) = (a.children(), b.children());
    a.len() == b.len() && a.into_iter().zip(b).all(|(a, b)| agree(a, b))
}
