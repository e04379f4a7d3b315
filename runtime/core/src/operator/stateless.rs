//! The operators that keep nothing.

use super::{Operator, Output};
use crate::connector::{Progress, Source};
use crate::context::Context;
use crate::error::Result;
use crate::kernel::Transform;
use crate::row::{Batch, RowKind};

/// A fused filter and projection.
pub struct Calc<K>(pub K);

impl<K: Transform> Operator for Calc<K> {
    fn process(&mut self, _: usize, input: &Batch, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        self.0.apply(cx, input, output.batch)
    }
}

/// `UNION ALL`.
pub struct Union;

impl Operator for Union {
    fn process(&mut self, _: usize, input: &Batch, _: &mut Context, output: &mut Output<'_>) -> Result<()> {
        (output.deliver)(input)
    }
}

/// A source of constant rows.
pub struct Values(std::vec::IntoIter<Box<[u8]>>);

impl Values {
    /// A source of these packed rows.
    pub fn new<R: AsRef<[u8]>>(rows: &[R]) -> Self {
        Self(rows.iter().map(|row| row.as_ref().into()).collect::<Vec<_>>().into_iter())
    }
}

impl Source for Values {
    fn read(&mut self, output: &mut Batch) -> Result<Progress> {
        while !output.is_full() {
            let Some(row) = self.0.next() else { return Ok(Progress::End) };
            output.push(RowKind::Insert, &row);
        }
        Ok(Progress::More)
    }
}
