//! The equality and order of values of any type.

use flinkc_core::value::{Array, write_map, write_normalized, write_sort_key};
use flinkc_core::{Context, DataType, Value};
use flinkc_declare::function;

use super::Encoded;

/// Bytes that sort as the value does.
#[function]
pub fn sort_key<'a>(cx: &'a Context, value: Value<'a>) -> &'a [u8] {
    cx.build(|out| write_sort_key(out, Some(value)))
}

/// The value in the one encoding that it shares with all that equal it.
#[function]
pub fn normalized<'a>(cx: &'a Context, value: Value<'a>) -> &'a [u8] {
    let kind = &value.ty.kind;
    if kind.is_float() || kind.is_nested() { cx.build(|out| write_normalized(out, value)) } else { value.bytes }
}

/// The position of each element that equals `wanted`.
pub(super) fn find<'a>(cx: &'a Context, array: Array<'a>, wanted: Option<Value<'a>>) -> impl Iterator<Item = usize> {
    let wanted = identity(cx, wanted);
    (0..array.len()).filter(move |&position| identity(cx, array.get(position)) == wanted)
}

/// What is the same for two values just when they are equal.
pub(super) fn identity<'a>(cx: &'a Context, value: Option<Value<'a>>) -> Encoded<'a> {
    value.map(|value| normalized(cx, value))
}

/// Finds equal values among many, in the arena and in `n log n` time.
pub(super) struct Index<'a> {
    cx: &'a Context,
    /// Each normalized value with its position, sorted.
    entries: &'a [(Encoded<'a>, usize)],
}

impl<'a> Index<'a> {
    pub(super) fn new(cx: &'a Context, values: impl ExactSizeIterator<Item = Option<Value<'a>>>) -> Self {
        let entries = cx.slice_mut(values.map(|value| identity(cx, value)).zip(0..usize::MAX));
        entries.sort_unstable();
        Self { cx, entries }
    }

    /// The positions of the values that equal this one, in rising order.
    pub(super) fn positions(&self, value: Option<Value<'a>>) -> impl ExactSizeIterator<Item = usize> + use<'a> {
        let wanted = identity(self.cx, value);
        let rest = &self.entries[self.entries.partition_point(|(value, _)| *value < wanted)..];
        rest[..rest.partition_point(|(value, _)| *value == wanted)].iter().map(|(_, position)| *position)
    }
}

/// Encodes a map. A repeated key keeps its first place, and `merge` picks its value from the earlier and the later.
pub(crate) fn build_map<'a>(
    cx: &'a Context,
    key_type: &'a DataType,
    value_type: &DataType,
    entries: impl ExactSizeIterator<Item = (Encoded<'a>, Encoded<'a>)>,
    merge: impl Fn(Encoded<'a>, Encoded<'a>) -> Encoded<'a>,
) -> &'a [u8] {
    let entries = cx.slice_mut(entries);
    let typed = |key: Encoded<'a>| key.map(|key| Value::new(key_type, key));
    let index = Index::new(cx, entries.iter().map(|&(key, _)| typed(key)));
    let mut kept = 0;
    for position in 0..entries.len() {
        let (key, value) = entries[position];
        let mut equals = index.positions(typed(key));
        if equals.next() == Some(position) {
            entries[kept] = (key, equals.fold(value, |value, later| merge(value, entries[later].1)));
            kept += 1;
        }
    }
    cx.build(|out| write_map(out, key_type, value_type, &entries[..kept]))
}
