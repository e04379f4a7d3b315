//! Which values of which rows reach a state.

use flinkc_core::{DataType, Field, Kind};
use flinkc_functions::accumulator::sequence;
use flinkc_functions::collection::construct;
use flinkc_plan::aggregate::AggregateCall;
use flinkc_plan::logical::SortKey;
use flinkc_plan::{Expr as Sql, Op};

use crate::ir::{Expr, Operand};

/// What a state is fed.
#[derive(Clone, PartialEq)]
pub struct Feed {
    /// The condition for a row to count.
    pub filter: Sql,
    /// What is taken of each row.
    pub inputs: Vec<Sql>,
    /// Whether a row is left out if an input is NULL. It is false if none can be.
    pub skips_nulls: bool,
    /// Whether equal inputs count once.
    pub distinct: bool,
}

impl Feed {
    /// These inputs of the rows that a call counts.
    pub fn of(call: &AggregateCall, inputs: &[Sql]) -> Self {
        let skips_nulls = !call.keeps_nulls && inputs.iter().any(|input| input.ty.nullable);
        Self { filter: call.filter.clone(), inputs: inputs.to_vec(), skips_nulls, distinct: call.distinct }
    }

    /// The same with one more input, unless there are no keys: bytes that sort as the rows should.
    pub fn sorted_by(mut self, keys: &[SortKey]) -> Self {
        if !keys.is_empty() {
            let flags = keys.iter().flat_map(|key| [key.direction.descending, key.direction.nulls_first]);
            let directions = Sql::literal(Kind::BYTES, &flags.map(u8::from).collect::<Vec<_>>());
            let arguments = [directions].into_iter().chain(keys.iter().map(|key| key.expr.clone())).collect();
            self.inputs.push(Sql::call(
                Op::Builtin(&sequence::sort_key::DECLARATION),
                arguments,
                Kind::BYTES.not_null(),
            ));
        }
        self
    }

    /// The same without the rows in which `value` is NULL.
    pub fn requiring(mut self, value: &Sql) -> Self {
        if value.ty.nullable {
            // Unlike NULL, FALSE keeps what follows from being evaluated.
            let passes = self.filter.conjuncts().into_iter().map(Sql::is_true);
            self.filter = Sql::and(passes.chain([value.clone().is_null().negated()]));
        }
        self
    }

    /// The same rows with only the inputs that decide whether one counts.
    pub fn for_counting(&self) -> Self {
        let decides = |input: &&Sql| self.distinct || self.skips_nulls && input.ty.nullable;
        Self { inputs: self.inputs.iter().filter(decides).cloned().collect(), ..self.clone() }
    }

    /// The type of an input as a state gets it.
    pub fn input_type(&self, index: usize) -> DataType {
        let ty = &self.inputs[index].ty;
        ty.with_nullable(ty.nullable && !self.skips_nulls)
    }

    /// Whether a row with these inputs is left out, and the inputs as they are if it is not.
    pub fn screen(&self, inputs: Vec<Operand>) -> (Expr, Vec<Operand>) {
        if !self.skips_nulls {
            return (Expr::boolean(false), inputs);
        }
        let any_null = inputs.iter().fold(Expr::boolean(false), |any, input| any.or(input.null.clone()));
        (any_null, inputs.into_iter().map(|input| Operand::present(input.value)).collect())
    }
}

/// A `ROW` of these values.
pub fn row_of(values: &[Sql]) -> Sql {
    let fields = values.iter().map(|value| Field::new("", value.ty.clone())).collect();
    Sql::call(Op::Builtin(&construct::row::DECLARATION), values.to_vec(), Kind::row(fields).not_null())
}
