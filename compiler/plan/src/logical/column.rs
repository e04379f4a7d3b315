//! The columns of a relation.

use flinkc_core::row::Layout;
use flinkc_core::{DataType, Field};

use crate::{Expr, Op};

/// A column of a relation.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Column {
    /// Its name. Expressions refer to columns by position, so a name only serves people.
    pub name: String,
    /// Its type.
    pub ty: DataType,
    /// The clock that it tells, if it is a time attribute.
    pub time: Option<TimeAttribute>,
}

/// A column that follows one of a job's two clocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TimeAttribute {
    /// The column of a `WATERMARK`.
    Event,
    /// `PROCTIME()`.
    Processing,
}

impl Column {
    /// A column that is no time attribute.
    pub fn new(name: impl Into<String>, ty: DataType) -> Self {
        Self { name: name.into(), ty, time: None }
    }

    /// The column that `expr` computes over `input`. Only a plain copy of a time attribute is still one.
    pub fn computed(name: impl Into<String>, expr: &Expr, input: &[Column]) -> Self {
        let time = match expr.as_call() {
            Some((Op::ProcessingTime, _)) => Some(TimeAttribute::Processing),
            _ => expr.as_column().and_then(|index| input[index].time),
        };
        Self { time, ..Self::new(name, expr.ty.clone()) }
    }

    /// The same column, in rows that may be padded with NULL.
    #[must_use]
    pub fn padded(&self) -> Self {
        Self { ty: self.ty.with_nullable(true), ..self.clone() }
    }

    /// Its name and type.
    pub fn field(&self) -> Field {
        Field::new(&self.name, self.ty.clone())
    }

    /// Its type as Flink prints it, with the mark of a time attribute.
    pub fn type_name(&self) -> String {
        match self.time {
            None => self.ty.to_string(),
            Some(TimeAttribute::Event) => format!("{} *ROWTIME*", self.ty),
            Some(TimeAttribute::Processing) => format!("{} *PROCTIME*", self.ty),
        }
    }
}

/// The layout of a row of these columns.
pub fn layout(columns: &[Column]) -> Layout {
    Layout::new(columns.iter().map(|column| column.ty.repr()))
}

/// An expression for each of these columns.
pub fn identity(columns: &[Column]) -> Vec<Expr> {
    columns.iter().enumerate().map(|(index, column)| Expr::column(index, column.ty.clone())).collect()
}

/// Whether `exprs` only copy an input of `width` columns.
pub fn is_identity(exprs: &[Expr], width: usize) -> bool {
    exprs.iter().map(Expr::as_column).eq((0..width).map(Some))
}
