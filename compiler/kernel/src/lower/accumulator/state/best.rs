//! The inputs of one row, for when no row is taken back and so none that has lost can win again.

use flinkc_core::DataType;
use flinkc_core::state::{Collection, StateLayout};
use flinkc_functions::accumulator::cell;

use super::{Change, Feed, INT, OTHER, State, States, add_collection, add_slot, other_entry};
use crate::ir::{Comparison, Expr, Operand, Repr, Statement};
use crate::lower::builder::Builder;

/// Which row to keep. What is compared is the last input, which is neither nested nor NULL.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Keep {
    First,
    Last,
    FirstLeast,
    FirstGreatest,
    LastGreatest,
}

/// The best row so far.
#[derive(Clone)]
pub struct Best {
    keep: Keep,
    is_set: usize,
    /// One for each input.
    cells: Vec<Cell>,
}

impl Best {
    pub fn of(states: &mut States, feed: &Feed, keep: Keep) -> Self {
        let allocate = |layout: &mut StateLayout| {
            let cells = (0..feed.inputs.len()).map(|index| Cell::allocate(layout, feed.input_type(index))).collect();
            Self { keep, is_set: add_slot(layout, 1), cells }
        };
        states.share(feed, &format!("best {keep:?}"), allocate)
    }

    /// The first input of the row, or NULL if there is no row.
    pub fn get(&self, builder: &mut Builder<'_>) -> Operand {
        let value = self.cells[0].get(builder);
        Operand { null: value.null.or(!Expr::Slot(Repr::Bool, self.is_set)), ..value }
    }
}

impl State for Best {
    fn update(&self, builder: &mut Builder<'_>, inputs: &[Operand], _: Change) {
        let (cell, value) = (&self.cells[inputs.len() - 1], &inputs[inputs.len() - 1].value);
        let wins = match self.keep {
            Keep::First => Expr::boolean(false),
            Keep::Last => Expr::boolean(true),
            Keep::FirstLeast => cell.is_beaten_by(builder, value, Comparison::Lt),
            Keep::FirstGreatest => cell.is_beaten_by(builder, value, Comparison::Gt),
            Keep::LastGreatest => cell.is_beaten_by(builder, value, Comparison::Ge),
        };
        builder.when(wins.or(!Expr::Slot(Repr::Bool, self.is_set)), |builder| {
            self.cells.iter().zip(inputs).for_each(|(cell, input)| cell.set(builder, input.clone()));
            builder.push(Statement::Store(self.is_set, Expr::boolean(true)));
        });
    }

    fn merge(&self, builder: &mut Builder<'_>) {
        builder.when(Expr::Load(Repr::Bool, OTHER, self.is_set), |builder| {
            let inputs: Vec<_> = self.cells.iter().map(|cell| cell.of_other(builder)).collect();
            self.update(builder, &inputs, Change::Add);
        });
    }
}

/// Room for one value.
#[derive(Clone)]
struct Cell {
    /// The type, without NULL.
    ty: DataType,
    at: usize,
    is_null: Option<usize>,
}

impl Cell {
    fn allocate(layout: &mut StateLayout, ty: DataType) -> Self {
        let at = match ty.repr() {
            Repr::Bytes => add_collection(layout, Collection::Value),
            scalar => add_slot(layout, scalar.width()),
        };
        Self { at, is_null: ty.nullable.then(|| add_slot(layout, 1)), ty: ty.with_nullable(false) }
    }

    fn get(&self, builder: &mut Builder<'_>) -> Operand {
        let value = match self.ty.repr() {
            Repr::Bytes => builder.call_state(&cell::get::DECLARATION, self.at, Vec::new(), &self.ty).value,
            scalar => Expr::Slot(scalar, self.at),
        };
        Operand { value, null: self.is_null.map_or(Expr::boolean(false), |at| Expr::Slot(Repr::Bool, at)) }
    }

    fn of_other(&self, builder: &mut Builder<'_>) -> Operand {
        let value = match self.ty.repr() {
            Repr::Bytes => {
                builder.call_state(&cell::exported::DECLARATION, self.at, vec![other_entry()], &self.ty).value
            }
            scalar => Expr::Load(scalar, OTHER, self.at),
        };
        Operand { value, null: self.is_null.map_or(Expr::boolean(false), |at| Expr::Load(Repr::Bool, OTHER, at)) }
    }

    fn set(&self, builder: &mut Builder<'_>, Operand { value, null }: Operand) {
        match self.ty.repr() {
            Repr::Bytes => {
                builder.change_state(&cell::set::DECLARATION, self.at, vec![(Operand::present(value), &self.ty)])
            }
            _ => builder.push(Statement::Store(self.at, value)),
        }
        self.is_null.inspect(|&at| builder.push(Statement::Store(at, null)));
    }

    /// `value comparison self`, where NaN is greater than any number.
    fn is_beaten_by(&self, builder: &mut Builder<'_>, value: &Expr, comparison: Comparison) -> Expr {
        if self.ty.repr() == Repr::Bytes {
            let value = (Operand::present(value.clone()), &self.ty);
            let order = builder.call_state(&cell::compare::DECLARATION, self.at, vec![value], &INT);
            return order.value.compare(comparison, Expr::zero(Repr::I32));
        }
        let stored = Expr::Slot(self.ty.repr(), self.at);
        let holds = value.clone().compare(comparison, stored.clone());
        if !self.ty.kind.is_float() {
            return holds;
        }
        let greater = if comparison == Comparison::Lt { stored } else { value.clone() };
        holds.or(greater.clone().compare(Comparison::Ne, greater))
    }
}
