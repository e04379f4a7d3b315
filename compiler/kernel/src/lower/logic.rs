//! Three-valued logic, and the forms that evaluate only some of their arguments.
//!
//! A NULL condition has the value `false`, so its value alone says whether it is true.

use flinkc_core::value::{write_array, write_normalized};
use flinkc_core::{DataType, Kind, Value};
use flinkc_functions::operator::{in_sorted, row_in_sorted};
use flinkc_plan::{Expr as Sql, Op};

use super::builder::Builder;
use crate::ir::{Comparison, Expr, Operand, Statement};

/// A list of more constants than this is searched, and not compared one by one.
const LONGEST_COMPARED_LIST: usize = 16;

impl Builder<'_> {
    /// Is done with the row unless the condition is true.
    pub fn skip_unless(&mut self, condition: &Sql) {
        self.subject = "condition".into();
        for conjunct in condition.conjuncts() {
            let holds = self.lower(&conjunct).value;
            self.when(!holds, |builder| builder.push(Statement::Skip));
        }
    }

    /// `OR` if `decisive` is true and `AND` if it is false: the first argument with that value settles the result.
    pub fn connective(&mut self, decisive: bool, arguments: &[Sql]) -> Operand {
        let is_settled = self.define_mutable(if decisive { "any true" } else { "any false" }, Expr::boolean(true));
        let nullable = arguments.iter().any(|argument| argument.ty.nullable);
        let any_null = nullable.then(|| self.define_mutable("any null", Expr::boolean(false)));
        self.block(|builder| {
            for argument in arguments {
                let Operand { value, null } = builder.lower(argument);
                let settles = if decisive { value } else { (!null.clone()).and(!value) };
                builder.when(settles, |builder| builder.push(Statement::Break));
                if let Some(any_null) = any_null.filter(|_| !null.is_false()) {
                    builder.push(Statement::Assign(any_null, Expr::from(any_null).or(null)));
                }
            }
            builder.push(Statement::Assign(is_settled, Expr::boolean(false)));
        });
        let (is_settled, any_null) = (Expr::from(is_settled), any_null.map_or(Expr::boolean(false), Expr::from));
        let value = if decisive { is_settled.clone() } else { (!is_settled.clone()).and(!any_null.clone()) };
        Operand { value, null: (!is_settled).and(any_null) }
    }

    pub fn case(&mut self, arguments: &[Sql], ty: &DataType) -> Operand {
        let outcome = self.outcome(ty.repr(), ty.nullable);
        let (branches, otherwise) = arguments.as_chunks();
        self.block(|builder| {
            for [condition, then] in branches {
                let holds = builder.lower(condition).value;
                builder.when(holds, |builder| {
                    let result = builder.lower(then);
                    builder.assign(outcome, result);
                    builder.push(Statement::Break);
                });
            }
            let result = builder.lower(&otherwise[0]);
            builder.assign(outcome, result);
        });
        outcome.into()
    }

    pub fn coalesce(&mut self, arguments: &[Sql], ty: &DataType) -> Operand {
        if let [first, second] = arguments
            && second.as_call().is_none()
        {
            let (first, second) = (self.lower(first), self.lower(second));
            return Operand {
                value: first.null.clone().select(second.value, first.value),
                null: first.null.and(second.null),
            };
        }
        let outcome = self.outcome(ty.repr(), ty.nullable);
        self.block(|builder| {
            for argument in arguments {
                let Operand { value, null } = builder.lower(argument);
                builder.when(!null, |builder| {
                    builder.assign(outcome, Operand::present(value));
                    builder.push(Statement::Break);
                });
            }
        });
        outcome.into()
    }

    pub fn in_list(&mut self, value: &Sql, list: &[Sql], sql: &Sql) -> Operand {
        if list.len() > LONGEST_COMPARED_LIST && list.iter().all(Sql::is_literal) {
            return self.search(value, list, sql);
        }
        // Computed here, so that even a volatile value is computed once.
        let known = self.lower(value);
        let known = self.bind(known);
        self.remember(value, &known);
        let found = self.connective(true, &list.iter().map(|item| equality(value, item)).collect::<Vec<_>>());
        if value.is_volatile() {
            self.forget(value);
        }
        found
    }

    fn search(&mut self, value: &Sql, list: &[Sql], sql: &Sql) -> Operand {
        let can_match = |item: &Value<'_>| !(item.ty.kind.is_float() && item.float().is_nan());
        let mut keys: Vec<_> = list.iter().filter_map(Sql::as_value).filter(can_match).map(key).collect();
        keys.sort_unstable();
        let (element, mut encoded) = (value.ty.with_nullable(false), Vec::new());
        write_array(&mut encoded, &element, keys.iter().map(Some));
        let sorted = Sql::literal(Kind::array(element), &encoded);
        let function = match value.ty.kind {
            Kind::Row(_) => &row_in_sorted::DECLARATION,
            _ => &in_sorted::DECLARATION,
        };
        let arguments = vec![(self.lower_as_key(value), &value.ty), self.lower_typed(&sorted)];
        let found = self.call(function, arguments, &sql.ty, sql);
        let has_null = list.iter().any(Sql::is_null_literal);
        Operand { null: if has_null { !found.value.clone() } else { found.null }, ..found }
    }
}

fn key(item: Value<'_>) -> Vec<u8> {
    let mut key = Vec::new();
    write_normalized(&mut key, item);
    key
}

fn equality(value: &Sql, item: &Sql) -> Sql {
    let Kind::Row(row) = &value.ty.kind else { return value.clone().compare(Comparison::Eq, item.clone()) };
    Sql::and(row.fields().iter().enumerate().map(|(index, field)| {
        let [left, right] =
            [value, item].map(|side| Sql::call(Op::Field(index), vec![side.clone()], field.ty.with_nullable(true)));
        left.compare(Comparison::Eq, right)
    }))
}
