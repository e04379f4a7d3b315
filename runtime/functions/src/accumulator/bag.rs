//! Values with their counts, in a `Collection::Multiset`.

use flinkc_core::state::{Entry, Exported};
use flinkc_core::value::{Fixed, Row, write_map};
use flinkc_core::{Context, DataType, Error, Kind, Result, Value};
use flinkc_declare::function;

use super::check_growth;
use crate::collection::hash_order;
use crate::declaration::Site;
use crate::json::{compare_names, write_list, write_name};

#[function]
fn add(entry: &mut Entry<'_>, at: i32, value: &[u8]) {
    entry.add(at as usize, value);
}

#[function]
fn remove(entry: &mut Entry<'_>, at: i32, value: &[u8]) {
    entry.remove(at as usize, value);
}

#[function]
fn merge(entry: &mut Entry<'_>, at: i32, other: &[u8]) {
    for item in Exported(other).items(at as usize) {
        entry.add_copies(at as usize, item.value, item.copies);
    }
}

/// The value that has been there longest.
#[function]
fn oldest<'a>(cx: &'a Context, entry: &mut Entry<'_>, at: i32) -> Option<&'a [u8]> {
    entry.members(at as usize).next().map(|(value, _)| &*cx.bytes(value))
}

/// `COLLECT`, in the order in which Flink lists it.
#[function]
fn multiset<'a>(cx: &'a Context, site: &Site, entry: &mut Entry<'_>, at: i32) -> Result<&'a [u8]> {
    let Kind::Multiset(element) = &site.result().kind else { unreachable!("COLLECT gives a multiset") };
    let mut members: Vec<_> = entry.members(at as usize).collect();
    check_growth(members.iter().map(|(value, _)| value.len() + size_of::<i32>()).sum())?;
    let count = members.len();
    members.sort_by_cached_key(|&(value, _)| hash_order::bucket_of(Value::new(element, value), count));
    let too_many = |_| Error::new("a multiset has more copies of a value than an INT can count").with_help("use COUNT");
    let counted = |(value, copies)| Ok((Some(value), Some(Fixed::new(i32::try_from(copies).map_err(too_many)?))));
    let entries = members.into_iter().map(counted).collect::<Result<Vec<_>>>()?;
    Ok(cx.build(|out| write_map(out, element, &Kind::Int.not_null(), &entries)))
}

/// The type of a member of a JSON object: its name, and its value as JSON.
pub fn json_member() -> DataType {
    Kind::row(["name", "json"].map(|name| flinkc_core::Field::new(name, Kind::STRING.nullable())).into()).not_null()
}

/// `JSON_OBJECTAGG` of values of the type [`json_member`]. A member without a value is absent.
#[function]
fn json_object<'a>(cx: &'a Context, entry: &mut Entry<'_>, at: i32) -> Result<&'a [u8]> {
    let Kind::Row(ty) = json_member().kind else { unreachable!("a member is a row") };
    let mut members = Vec::new();
    for (member, copies) in entry.members(at as usize) {
        let member = Row::new(&ty, member);
        let null_key = || Error::new("a key of a JSON object is NULL").with_help("leave out such rows with FILTER");
        let name = member.get(0).ok_or_else(null_key)?.text();
        members.extend(member.get(1).map(|json| (name, json.bytes, copies)));
    }
    members.sort_unstable_by(|a, b| compare_names(&a.0, &b.0));
    cx.try_build(|out| {
        write_list(out, *b"{}", members.chunk_by(|a, b| a.0 == b.0), |out, namesakes| {
            let [(name, json, 1)] = namesakes else {
                return Err(Error::new(format!("the key '{}' of a JSON object repeats", namesakes[0].0))
                    .with_help("aggregate the values of each key first, with a GROUP BY in a subquery"));
            };
            write_name(out, name);
            out.extend_from_slice(json);
            check_growth(out.len())
        })
    })
}
