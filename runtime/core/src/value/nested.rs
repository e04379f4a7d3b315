//! Reading and writing `ROW`, `ARRAY` and `MAP` values.

use super::Value;
use crate::row::{self, Repr, RowWriter, Slot};
use crate::types::{DataType, RowType};

const HEADER: usize = size_of::<u32>();

/// A packed row with its type.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    /// The fields.
    pub ty: &'a RowType,
    /// The packed row.
    pub bytes: &'a [u8],
}

impl<'a> Row<'a> {
    /// Views `bytes` as a row of type `ty`.
    pub fn new(ty: &'a RowType, bytes: &'a [u8]) -> Self {
        Self { ty, bytes }
    }

    /// One field, counted from 0.
    #[inline]
    pub fn get(self, index: usize) -> Option<Value<'a>> {
        row::field(self.bytes, self.ty.layout().slot(index)).map(|bytes| Value::new(&self.ty.fields()[index].ty, bytes))
    }

    /// Each field, in order.
    pub fn iter(self) -> impl ExactSizeIterator<Item = Option<Value<'a>>> + Clone {
        (0..self.ty.fields().len()).map(move |index| self.get(index))
    }
}

/// An array: its length as a `u32`, then a packed row with one field for each element.
#[derive(Clone, Copy, Debug)]
pub struct Array<'a> {
    /// The type of the elements.
    pub element: &'a DataType,
    /// The encoded array.
    pub bytes: &'a [u8],
}

impl<'a> Array<'a> {
    /// Views `bytes` as an array of `element`.
    pub fn new(element: &'a DataType, bytes: &'a [u8]) -> Self {
        Self { element, bytes }
    }

    /// The number of elements.
    pub fn len(self) -> usize {
        row::get::<u32>(self.bytes, 0) as usize
    }

    /// Whether there is no element.
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// One element, counted from 0, which must exist.
    #[inline]
    pub fn get(self, index: usize) -> Option<Value<'a>> {
        let slot = element_slot(self.element.repr(), self.len(), index);
        row::field(&self.bytes[HEADER..], slot).map(|bytes| Value::new(self.element, bytes))
    }

    /// Each element, in order.
    pub fn iter(self) -> impl ExactSizeIterator<Item = Option<Value<'a>>> + DoubleEndedIterator + Clone {
        (0..self.len()).map(move |index| self.get(index))
    }
}

/// A map: the size of its array of keys as a `u32`, that array, then the array of values. Keys are unique.
#[derive(Clone, Copy, Debug)]
pub struct Map<'a> {
    /// The keys.
    pub keys: Array<'a>,
    /// The values, in the order of the keys.
    pub values: Array<'a>,
}

impl<'a> Map<'a> {
    /// Views `bytes` as a map from `key` to `value`.
    pub fn new(key: &'a DataType, value: &'a DataType, bytes: &'a [u8]) -> Self {
        let (keys, values) = bytes[HEADER..].split_at(row::get::<u32>(bytes, 0) as usize);
        Self { keys: Array::new(key, keys), values: Array::new(value, values) }
    }

    /// Each key with its value.
    pub fn iter(self) -> impl ExactSizeIterator<Item = (Option<Value<'a>>, Option<Value<'a>>)> + Clone {
        self.keys.iter().zip(self.values.iter())
    }
}

#[inline]
fn element_slot(repr: Repr, len: usize, index: usize) -> Slot {
    Slot { index, offset: len.div_ceil(8) + index * repr.width(), repr }
}

/// Starts an array of `len` elements at the end of `out`. Returns its writer and the slots to fill.
pub fn begin_array<'a>(
    out: &'a mut Vec<u8>,
    element: &DataType,
    len: usize,
) -> (RowWriter<'a>, impl Iterator<Item = Slot> + use<>) {
    let repr = element.repr();
    out.extend_from_slice(&(len as u32).to_le_bytes());
    let writer = RowWriter::new(out, element_slot(repr, len, len).offset);
    (writer, (0..len).map(move |index| element_slot(repr, len, index)))
}

/// Appends an array of encoded elements.
pub fn write_array<B: AsRef<[u8]>>(
    out: &mut Vec<u8>,
    element: &DataType,
    elements: impl IntoIterator<Item = Option<B>, IntoIter: ExactSizeIterator>,
) {
    let elements = elements.into_iter();
    let (mut writer, slots) = begin_array(out, element, elements.len());
    slots.zip(elements).for_each(|(slot, value)| writer.set_field(slot, value.as_ref().map(B::as_ref)));
}

/// Appends a map of encoded entries, whose keys must be unique.
pub fn write_map<K: AsRef<[u8]>, V: AsRef<[u8]>>(
    out: &mut Vec<u8>,
    key: &DataType,
    value: &DataType,
    entries: &[(Option<K>, Option<V>)],
) {
    write_map_halves(
        out,
        |out| write_array(out, key, entries.iter().map(|(key, _)| key.as_ref())),
        |out| write_array(out, value, entries.iter().map(|(_, value)| value.as_ref())),
    );
}

/// Appends a map, given functions that append its array of unique keys and its array of values.
pub fn write_map_halves<R>(
    out: &mut Vec<u8>,
    write_keys: impl FnOnce(&mut Vec<u8>),
    write_values: impl FnOnce(&mut Vec<u8>) -> R,
) -> R {
    let start = out.len();
    out.extend_from_slice(&[0; HEADER]);
    write_keys(out);
    let keys_size = (out.len() - start - HEADER) as u32;
    out[start..start + HEADER].copy_from_slice(&keys_size.to_le_bytes());
    write_values(out)
}

/// Appends a row of encoded fields.
pub fn write_row<B: AsRef<[u8]>>(out: &mut Vec<u8>, ty: &RowType, fields: impl IntoIterator<Item = Option<B>>) {
    let mut writer = RowWriter::new(out, ty.layout().fixed_size());
    for (&slot, value) in ty.layout().slots().iter().zip(fields) {
        writer.set_field(slot, value.as_ref().map(B::as_ref));
    }
}

impl AsRef<[u8]> for Value<'_> {
    fn as_ref(&self) -> &[u8] {
        self.bytes
    }
}

impl AsRef<[u8]> for super::Fixed {
    fn as_ref(&self) -> &[u8] {
        self
    }
}
