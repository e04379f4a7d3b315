//! Rows of a result whose columns are known only at run time.

use std::fmt;

use super::Value;
use crate::changes::Packed;
use crate::{FromSql, Record};

/// An owned row of a result: a value for each column.
pub type Row = Vec<Value>;

/// A row of a result, borrowed from its query.
#[derive(Clone, Copy)]
pub struct RowRef<'a>(Packed<'a>);

impl<'a> RowRef<'a> {
    /// The value of the column at this position, if the result has so many.
    pub fn get(self, column: usize) -> Option<Value> {
        (column < self.0.0.ty.fields().len()).then(|| Value::read(self.0.0.get(column)))?
    }

    /// The value of each column.
    pub fn values(self) -> impl ExactSizeIterator<Item = Value> + 'a {
        self.0.0.iter().map(|value| Value::read(value).unwrap_or_default())
    }
}

impl Record for Row {
    type Ref<'a> = RowRef<'a>;

    fn view(row: Packed<'_>) -> RowRef<'_> {
        RowRef(row)
    }
}

impl From<RowRef<'_>> for Row {
    fn from(row: RowRef<'_>) -> Self {
        row.values().collect()
    }
}

impl fmt::Debug for RowRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.values()).finish()
    }
}
