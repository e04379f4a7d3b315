//! Reads the text of one field into a slot.

use flinkc_core::error::quoted;
use flinkc_core::row::{RowWriter, Slot};
use flinkc_core::value::begin_array;
use flinkc_core::{DataType, Error, Kind, Result, RowType};
use memchr::memmem;

use super::Dialect;
use crate::format::notation::decode_base64;
use crate::format::{Filled, Remarks, Target, try_build};

impl Dialect {
    #[inline]
    pub(super) fn is_null(&self, text: &[u8]) -> bool {
        self.null_literal.as_ref().is_some_and(|literal| literal.as_bytes() == text)
            || self.empty_is_null && text.is_empty()
    }

    pub(super) fn read_field(
        &self,
        text: &[u8],
        target: &Target,
        row: &mut RowWriter<'_>,
        remarks: &mut Remarks,
    ) -> Result<Filled> {
        match &target.ty.kind {
            Kind::Array(element) => try_build(row, target.slot, |out| {
                let count = if text.is_empty() { 0 } else { self.elements(text).count() };
                flinkc_core::row::check_size(count * element.repr().width())?;
                let (mut array, slots) = begin_array(out, element, count);
                let mut elements = slots.zip(self.elements(text));
                elements.try_for_each(|(slot, text)| self.read_element(text, element, slot, &mut array, remarks))
            }),
            Kind::Row(_) if text.is_empty() || self.is_null(text) => Ok(Filled::Null),
            Kind::Row(ty) => try_build(row, target.slot, |out| self.read_row(text, ty, out, remarks)),
            kind => self.read_scalar(text, kind, target.slot, row, remarks),
        }
    }

    fn read_row(&self, text: &[u8], ty: &RowType, out: &mut Vec<u8>, remarks: &mut Remarks) -> Result<()> {
        let (found, expected) = (self.elements(text).count(), ty.fields().len());
        if found != expected {
            let error = Error::new(format!("{} has {found} parts, but the ROW has {expected} fields", quoted(text)));
            let help =
                format!("parts are split at {}", self.setting("array-element-delimiter", &self.element_delimiter));
            remarks.tolerate(&Kind::Null.nullable(), error.with_help(help))?;
        }
        let mut row = RowWriter::new(out, ty.layout().fixed_size());
        let mut parts = self.elements(text);
        for (field, &slot) in ty.fields().iter().zip(ty.layout().slots()) {
            match parts.next() {
                Some(text) => self.read_element(text, &field.ty, slot, &mut row, remarks)?,
                None => set_null_element(&field.ty, slot, &mut row)?,
            }
        }
        Ok(())
    }

    fn read_element(
        &self,
        text: &[u8],
        ty: &DataType,
        slot: Slot,
        row: &mut RowWriter<'_>,
        remarks: &mut Remarks,
    ) -> Result<()> {
        let text = if self.trim_spaces { text.trim_ascii() } else { text };
        match self.read_scalar(text, &ty.kind, slot, row, remarks) {
            Ok(Filled::Value) => return Ok(()),
            Ok(Filled::Null) => {}
            Err(error) => remarks.tolerate(ty, error)?,
        }
        set_null_element(ty, slot, row)
    }

    fn read_scalar(
        &self,
        text: &[u8],
        kind: &Kind,
        slot: Slot,
        row: &mut RowWriter<'_>,
        remarks: &mut Remarks,
    ) -> Result<Filled> {
        if self.is_null(text) {
            return Ok(Filled::Null);
        } else if kind.is_binary() {
            return try_build(row, slot, |out| decode_base64(text, out));
        } else if kind.is_text() {
            row.set_bytes(slot.offset, text);
            return Ok(Filled::Value);
        }
        let value = self.notation.parse(kind, text, remarks).map_err(|error| self.suggest_null_literal(text, error))?;
        let Some(value) = value else { return Ok(Filled::Null) };
        row.set_field(slot, Some(&value));
        Ok(Filled::Value)
    }

    /// The parts of an `ARRAY` or `ROW`.
    pub(super) fn elements<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
        let mut start = 0;
        memmem::find_iter(text, &self.element_delimiter).chain([text.len()]).map(move |end| {
            let element = &text[start..end];
            start = end + self.element_delimiter.len();
            element
        })
    }
}

fn set_null_element(ty: &DataType, slot: Slot, row: &mut RowWriter<'_>) -> Result<()> {
    if !ty.nullable {
        return Err(Error::new(format!("a part of the value is NULL, but its type is {ty}")));
    }
    row.set_null(slot.index, true);
    Ok(())
}
