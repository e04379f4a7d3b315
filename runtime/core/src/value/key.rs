//! Values as keys: bytes that are equal, or that sort, as the values do.

use std::collections::HashSet;

use super::{Map, Value, write_array, write_map, write_row};
use crate::error::{Error, Result};
use crate::row::Repr;
use crate::types::Kind;

/// Checks a map or a multiset that a host has written. Keys that `were_distinct` there may have lost digits since.
pub fn check_entries(kind: &Kind, map: Map<'_>, were_distinct: bool) -> Result<()> {
    if matches!(kind, Kind::Multiset(_)) && map.values.iter().flatten().any(|count| count.integer() < 1) {
        return Err(Error::new(format!("a count below 1 does not fit {kind}")));
    }
    let (Kind::Map(key, _) | Kind::Multiset(key)) = kind else { return Ok(()) };
    let loses_digits =
        |kind: &Kind| kind.is_timestamp() || matches!(kind, Kind::Decimal(..) | Kind::Time(_) | Kind::Float);
    let mut seen = HashSet::new();
    if were_distinct && !key.kind.contains(&loses_digits) || map.keys.iter().all(|key| seen.insert(normalized(key))) {
        return Ok(());
    }
    Err(Error::new(format!("two keys of a map are the same {}", key.kind)))
}

fn normalized(value: Option<Value<'_>>) -> Option<Vec<u8>> {
    let mut out = Vec::new();
    write_normalized(&mut out, value?);
    Some(out)
}

/// Appends the value with one spelling for each zero and NaN, and with map entries in the order of their keys.
pub fn write_normalized(out: &mut Vec<u8>, value: Value<'_>) {
    match &value.ty.kind {
        Kind::Float => out.extend((normal_float(value) as f32).to_le_bytes()),
        Kind::Double => out.extend(normal_float(value).to_le_bytes()),
        Kind::Array(element) => write_array(out, element, value.array().iter().map(normalized)),
        Kind::Row(row) => write_row(out, row, value.row().iter().map(normalized)),
        Kind::Map(..) | Kind::Multiset(_) => {
            let map = value.map();
            let mut entries: Vec<_> = map.iter().map(|(key, value)| (normalized(key), normalized(value))).collect();
            entries.sort();
            write_map(out, map.keys.element, map.values.element, &entries);
        }
        _ => out.extend_from_slice(value.bytes),
    }
}

fn normal_float(value: Value<'_>) -> f64 {
    if value.float().is_nan() { f64::NAN } else { value.float() + 0.0 }
}

/// The first byte of the sort key of a value that is not NULL.
pub(super) const PRESENT: u8 = 2;

/// Appends bytes that sort as the value does: NULL first, NaN last, and nested values element by element.
/// No key is a prefix of another of its type, so the keys of several columns can be joined.
pub fn write_sort_key(out: &mut Vec<u8>, value: Option<Value<'_>>) {
    const END: u8 = 0;
    const NULL: u8 = 1;
    let Some(value) = value else { return out.push(NULL) };
    out.push(PRESENT);
    match (&value.ty.kind, value.ty.repr()) {
        (Kind::Row(_), _) => value.row().iter().for_each(|field| write_sort_key(out, field)),
        (Kind::Array(_), _) => {
            value.array().iter().for_each(|element| write_sort_key(out, element));
            out.push(END);
        }
        (Kind::Map(..) | Kind::Multiset(_), _) => {
            let entry_key = |(key, value)| {
                let mut entry = Vec::new();
                write_sort_key(&mut entry, key);
                write_sort_key(&mut entry, value);
                entry
            };
            let mut entries: Vec<_> = value.map().iter().map(entry_key).collect();
            entries.sort();
            out.extend(entries.into_iter().flatten().chain([END]));
        }
        (_, Repr::Bytes) => {
            for &byte in value.bytes {
                if byte == END { out.extend([END, u8::MAX]) } else { out.push(byte) }
            }
            out.extend([END, END]);
        }
        (_, Repr::F32 | Repr::F64) => {
            let bits = normal_float(value).to_bits();
            out.extend(if bits >> 63 == 1 { !bits } else { bits | 1 << 63 }.to_be_bytes());
        }
        _ => {
            let sign_byte = out.len();
            out.extend(value.bytes.iter().rev());
            out[sign_byte] ^= 0x80;
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn key(kind: Kind, bytes: &[u8]) -> Vec<u8> {
        let mut out = Vec::new();
        write_sort_key(&mut out, Some(Value::new(&kind.nullable(), bytes)));
        out
    }

    proptest! {
        #[test]
        fn integers_sort_as_their_keys(a: i64, b: i64) {
            assert_eq!(key(Kind::BigInt, &a.to_le_bytes()).cmp(&key(Kind::BigInt, &b.to_le_bytes())), a.cmp(&b));
        }

        #[test]
        fn floats_sort_as_their_keys(a: f64, b: f64) {
            let order = key(Kind::Double, &a.to_le_bytes()).cmp(&key(Kind::Double, &b.to_le_bytes()));
            assert_eq!(Some(order), a.partial_cmp(&b));
        }

        #[test]
        fn arrays_of_bytes_sort_as_their_keys(
            [a, b] in [(); 2].map(|()| prop::collection::vec(prop::option::of(prop::collection::vec(0..2u8, 0..3)), 0..3)),
        ) {
            let array_key = |elements: &[Option<Vec<u8>>]| {
                let mut bytes = Vec::new();
                write_array(&mut bytes, &Kind::BYTES.nullable(), elements.iter().map(Option::as_ref));
                key(Kind::array(Kind::BYTES.nullable()), &bytes)
            };
            assert_eq!(array_key(&a).cmp(&array_key(&b)), a.cmp(&b));
        }
    }
}
