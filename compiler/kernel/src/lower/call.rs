//! Calls of declared functions: skips the call on NULL, and fits SQL values to the function's own types.

use std::sync::Arc;

use flinkc_core::{DataType, Kind};
use flinkc_functions::declaration::Function;
use flinkc_plan::Expr as Sql;
use flinkc_plan::catalog::UserFunction;

use super::builder::Builder;
use crate::ir::{Binary, CallSite, Expr, Operand, Repr, Statement};

/// An operand with its SQL type.
pub type Typed<'a> = (Operand, &'a DataType);

impl Builder<'_> {
    /// `sql` is what an error names. The result of a function that has none is a meaningless `false`.
    pub fn call(
        &mut self,
        function: &'static Function,
        arguments: Vec<Typed<'_>>,
        result: &DataType,
        sql: &Sql,
    ) -> Operand {
        let abi = &function.abi;
        let types = arguments.iter().map(|(_, ty)| DataType::clone(ty)).collect();
        let mut any_null = Expr::boolean(false);
        let mut fitted = Vec::new();
        for (index, (Operand { value, mut null }, ty)) in arguments.into_iter().enumerate() {
            if !abi.parameter(index).nullable {
                any_null = any_null.or(std::mem::replace(&mut null, Expr::boolean(false)));
            }
            fitted.push(Operand { value: resize(value, &ty.kind, abi.parameter(index).repr), null });
        }
        self.unless_null(any_null, result.repr(), |builder| {
            let name = builder.subject.clone();
            let null = abi
                .result
                .filter(|raw| raw.nullable)
                .map(|_| builder.variable(&format!("{name} is null"), Repr::Bool, false));
            let value = abi.result.map(|raw| builder.variable(&name, raw.repr, false));
            let sql = if abi.can_fail { sql.display(&builder.columns).to_string() } else { String::new() };
            builder.sites.push(CallSite { function, user: None, arguments: types, result: result.clone(), sql });
            builder.push(Statement::Call { site: builder.sites.len() - 1, arguments: fitted, value, null });
            let null = null.map_or(Expr::boolean(false), Expr::from);
            match value {
                None => Operand::present(Expr::boolean(false)),
                Some(encoded) if encoded.1 == Repr::Bytes && result.repr() != Repr::Bytes => {
                    builder
                        .unless_null(null, result.repr(), |_| Operand::present(Expr::Load(result.repr(), encoded, 0)))
                }
                Some(value) => Operand { value: resize(value.into(), &result.kind, result.repr()), null },
            }
        })
    }

    /// Calls a user's function through `via`, a declaration of [`flinkc_functions::user`].
    pub fn call_user(
        &mut self,
        via: &'static Function,
        function: &Arc<UserFunction>,
        arguments: Vec<Typed<'_>>,
        result: &DataType,
        sql: &Sql,
    ) -> Operand {
        let operand = self.call(via, arguments, result, sql);
        self.sites.last_mut().expect("no NULL skips such a call").user = Some(function.clone());
        operand
    }
}

/// A value of the SQL type `kind` in a register of another type.
pub fn resize(value: Expr, kind: &Kind, repr: Repr) -> Expr {
    let half = || Expr::integer(Repr::I128, 64);
    match (value.repr(), repr) {
        (_, Repr::Bytes) => value.encode(),
        (Repr::I64, Repr::I128) if kind.is_timestamp() => value.convert(repr).binary(Binary::ShiftLeft, half()),
        (Repr::I128, Repr::I64) if kind.is_timestamp() => value.binary(Binary::ShiftRight, half()).convert(repr),
        _ => value.convert(repr),
    }
}
