//! `UNNEST`, which also spreads the results of a table function over rows.

use super::{Operator, Output};
use crate::context::Context;
use crate::error::Result;
use crate::kernel::{Combine, Transform};
use crate::row::{self, Batch, Layout, Repr, RowKind, RowWriter};
use crate::state::Visitor;
use crate::types::{DataType, Kind};
use crate::value::Value;

/// What is spread, and how.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnnestOptions {
    /// An `ARRAY`, `MULTISET` or `MAP`.
    pub ty: DataType,
    /// Whether an `INT` after each element numbers it from 1.
    pub numbered: bool,
    /// Whether a row without elements is kept, padded with NULL.
    pub is_outer: bool,
    /// Whether an update comes out as deletes and inserts.
    pub is_plain: bool,
}

/// Combines each row with each element of the collection that a transform computes from it.
pub struct Unnest<T, C> {
    collection: T,
    combine: C,
    options: UnnestOptions,
    collections: Batch,
    element_layout: Layout,
    element: Vec<u8>,
    padding: Vec<u8>,
}

impl<T: Transform, C: Combine> Unnest<T, C> {
    /// The right row of `combine` holds an element or a map's key and value, then any number.
    pub fn new(collection: T, combine: C, options: UnnestOptions) -> Self {
        let parts = options.ty.kind.children().into_iter().map(DataType::repr);
        let element_layout = Layout::new(parts.chain(options.numbered.then_some(Repr::I32)).collect::<Vec<_>>());
        let padding = element_layout.null_row();
        Self {
            collection,
            combine,
            options,
            collections: Batch::default(),
            element_layout,
            element: Vec::new(),
            padding,
        }
    }
}

impl<T: Transform, C: Combine> Operator for Unnest<T, C> {
    fn process(&mut self, _: usize, input: &Batch, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        self.collections.clear();
        self.collection.apply(cx, input, &mut self.collections)?;
        for ((kind, row), (_, computed)) in input.iter().zip(self.collections.iter()) {
            let kind = if self.options.is_plain { RowKind::plain(kind.adds()) } else { kind };
            let mut number = 0i32;
            let mut emit = |parts: &[Option<Value<'_>>]| {
                number += 1;
                self.element.clear();
                let mut writer = RowWriter::new(&mut self.element, self.element_layout.fixed_size());
                let (slots, numbering) = self.element_layout.slots().split_at(parts.len());
                slots.iter().zip(parts).for_each(|(&slot, part)| writer.set_field(slot, part.map(|part| part.bytes)));
                numbering.iter().for_each(|slot| writer.set(slot.offset, number));
                self.combine.combine(cx, kind, row, &self.element, output.batch)?;
                output.flush_if_full(cx)
            };
            // The only field follows one byte of null bits.
            let collection = Value::new(&self.options.ty, row::bytes(computed, 1));
            match collection.ty.kind {
                _ if row::is_null(computed, 0) => {}
                Kind::Array(_) => collection.array().iter().try_for_each(|element| emit(&[element]))?,
                Kind::Map(..) => collection.map().iter().try_for_each(|(key, value)| emit(&[key, value]))?,
                _ => collection.map().iter().try_for_each(|(element, copies)| {
                    (0..copies.map_or(0, Value::integer)).try_for_each(|_| emit(&[element]))
                })?,
            }
            if number == 0 && self.options.is_outer {
                self.combine.combine(cx, kind, row, &self.padding, output.batch)?;
            }
        }
        Ok(())
    }

    fn visit_state(&mut self, _: &mut Visitor<'_>) {}
}
