//! Logical plans: what a query computes, and not how.

use std::sync::Arc;

use flinkc_connectors::{SourceTraits, Table};
use flinkc_core::row::Layout;
use flinkc_core::{DataType, Field};

use crate::aggregate::AggregateCall;
use crate::types::common_type;
use crate::{Expr, Op, Span};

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

/// A table that a job reads.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Source {
    /// Its stored columns and options.
    pub table: Table,
    /// What reading it gives.
    pub traits: SourceTraits,
    /// Whether the host program feeds it, because it has no connector.
    pub is_host: bool,
}

/// A relational operator.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    /// Reads the columns at these positions of a table.
    Scan(Arc<Source>, Vec<usize>),
    /// Rows of expressions that read no input.
    Values(Vec<Vec<Expr>>),
    /// Keeps the rows for which a condition is true.
    Filter(Expr),
    /// Computes new columns.
    Project(Vec<Expr>),
    /// One row for each group: its keys, then the results of the calls.
    Aggregate {
        /// What the rows of a group have in common.
        keys: Vec<Expr>,
        /// What is computed for each group.
        calls: Vec<AggregateCall>,
    },
    /// The pairs of a left and a right row for which a condition is true.
    Join(Expr),
    /// The rows of all inputs, whose columns are stored alike.
    Union,
}

impl Relation {
    /// Each of its expressions.
    pub fn expressions(&self) -> Vec<&Expr> {
        match self {
            Self::Scan(..) | Self::Union => Vec::new(),
            Self::Values(rows) => rows.iter().flatten().collect(),
            Self::Filter(condition) | Self::Join(condition) => vec![condition],
            Self::Project(exprs) => exprs.iter().collect(),
            Self::Aggregate { keys, calls } => {
                keys.iter().chain(calls.iter().flat_map(AggregateCall::expressions)).collect()
            }
        }
    }

    /// The same operator with other expressions.
    #[must_use]
    pub fn map_expressions(&self, mut map: impl FnMut(&Expr) -> Expr) -> Self {
        match self {
            Self::Scan(..) | Self::Union => self.clone(),
            Self::Values(rows) => Self::Values(rows.iter().map(|row| row.iter().map(&mut map).collect()).collect()),
            Self::Filter(condition) => Self::Filter(map(condition)),
            Self::Join(condition) => Self::Join(map(condition)),
            Self::Project(exprs) => Self::Project(exprs.iter().map(map).collect()),
            Self::Aggregate { keys, calls } => Self::Aggregate {
                keys: keys.iter().map(&mut map).collect(),
                calls: calls.iter().map(|call| call.map_expressions(&mut map)).collect(),
            },
        }
    }
}

/// A tree of relational operators. It is immutable and cheap to clone.
#[derive(Clone, Debug)]
pub struct Plan(Arc<PlanNode>);

/// The top of a plan.
#[derive(Debug)]
pub struct PlanNode {
    /// The operator.
    pub relation: Relation,
    /// What it reads.
    pub inputs: Vec<Plan>,
    /// What it produces.
    pub columns: Vec<Column>,
    /// The clause that it comes from.
    pub span: Span,
    /// The number of operators, counting a shared one at each use.
    pub size: usize,
}

impl std::ops::Deref for Plan {
    type Target = PlanNode;

    fn deref(&self) -> &PlanNode {
        &self.0
    }
}

impl Plan {
    /// An operator whose columns the caller knows.
    pub fn new(relation: Relation, inputs: Vec<Plan>, columns: Vec<Column>, span: Span) -> Self {
        let size = inputs.iter().fold(1, |size, input| input.size.saturating_add(size));
        Self(Arc::new(PlanNode { relation, inputs, columns, span, size }))
    }

    /// This operator's place and columns, for an equivalent one.
    #[must_use]
    pub fn replace(&self, relation: Relation, inputs: Vec<Plan>) -> Self {
        Self::new(relation, inputs, self.columns.clone(), self.span)
    }

    /// The rows for which `condition` is true.
    #[must_use]
    pub fn filter(&self, condition: Expr) -> Self {
        if condition.as_boolean() == Some(true) {
            return self.clone();
        }
        self.replace(Relation::Filter(condition), vec![self.clone()])
    }

    /// Named expressions over each row.
    #[must_use]
    pub fn project(&self, items: impl IntoIterator<Item = (String, Expr)>) -> Self {
        let item = |(name, expr): (String, Expr)| (Column::computed(name, &expr, &self.columns), expr);
        let (columns, exprs) = items.into_iter().map(item).unzip();
        Self::new(Relation::Project(exprs), vec![self.clone()], columns, self.span)
    }

    /// The columns at these positions.
    #[must_use]
    pub fn select(&self, positions: impl IntoIterator<Item = usize>) -> Self {
        self.project(positions.into_iter().map(|index| (self.columns[index].name.clone(), self.column(index))))
    }

    /// Groups the rows. Each new column is named after its expression.
    #[must_use]
    pub fn aggregate(&self, keys: Vec<Expr>, calls: Vec<AggregateCall>, span: Span) -> Self {
        let key_columns = keys.iter().map(|key| Column::new(key.display(&self.columns).to_string(), key.ty.clone()));
        let results = calls.iter().map(|call| Column::new(call.display(&self.columns).to_string(), call.ty.clone()));
        let columns = key_columns.chain(results).collect();
        Self::new(Relation::Aggregate { keys, calls }, vec![self.clone()], columns, span)
    }

    /// The inner join with `right`. Its rows come in no order of time, so it has no time attribute.
    #[must_use]
    pub fn join(&self, right: &Self, condition: Expr, span: Span) -> Self {
        let columns = self.columns.iter().chain(&right.columns).map(|column| Column { time: None, ..column.clone() });
        Self::new(Relation::Join(condition), vec![self.clone(), right.clone()], columns.collect(), span)
    }

    /// The rows of one or more plans whose columns have the same types, under the names of the first.
    pub fn union(inputs: Vec<Self>, span: Span) -> Self {
        let mut columns = inputs[0].columns.clone();
        for (index, column) in columns.iter_mut().enumerate() {
            for other in inputs.iter().map(|input| &input.columns[index]) {
                column.ty = common_type(&column.ty, &other.ty).expect("the inputs of a union have the same types");
                column.time = column.time.filter(|_| column.time == other.time);
            }
        }
        Self::new(Relation::Union, inputs, columns, span)
    }

    /// An expression for one of its columns.
    pub fn column(&self, index: usize) -> Expr {
        Expr::column(index, self.columns[index].ty.clone())
    }

    /// The columns that its expressions refer to: those of its inputs, joined.
    pub fn input_columns(&self) -> Vec<Column> {
        self.inputs.iter().flat_map(|input| input.columns.iter().cloned()).collect()
    }
}
