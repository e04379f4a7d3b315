//! Appends statements to a kernel, and remembers which SQL expressions are already computed.

use std::collections::HashMap;
use std::sync::Arc;

use flinkc_core::row::Slot;
use flinkc_plan::logical::layout;
use flinkc_plan::{Column, Expr as Sql};

use crate::ir::{CallSite, Expr, Failure, Kernel, KernelSet, Operand, Repr, Role, Statement, Var, Variable};

pub struct Builder<'a> {
    pub sites: &'a mut Vec<CallSite>,
    /// The columns that SQL expressions refer to, and where each lies.
    pub columns: Vec<Column>,
    pub places: Vec<(Var, Slot)>,
    /// What new variables are named after.
    pub subject: String,
    variables: Vec<Variable>,
    /// The bodies that are open, innermost last.
    bodies: Vec<Body>,
}

#[derive(Default)]
struct Body {
    statements: Vec<Statement>,
    computed: HashMap<Sql, Operand>,
}

/// A pair of mutable variables that several branches assign. It starts as NULL.
#[derive(Clone, Copy)]
pub struct Outcome {
    value: Var,
    null: Option<Var>,
}

impl<'a> Builder<'a> {
    /// Adds a kernel to a set. `rows` are the columns of each of its row parameters.
    pub fn build(set: &'a mut KernelSet, role: Role, rows: &[&[Column]], body: impl FnOnce(&mut Builder<'_>)) {
        let (columns, places, variables) = Default::default();
        let mut builder =
            Self { sites: &mut set.sites, columns, places, subject: "value".into(), variables, bodies: Vec::new() };
        for (name, columns) in role.rows().zip(rows) {
            builder.add_row(name, columns);
        }
        let body = builder.nested(body);
        set.kernels.push(Kernel { role, variables: builder.variables, body });
    }

    pub fn for_each_row(&mut self, columns: &[Column], body: impl FnOnce(&mut Self)) {
        let row = self.add_row("row", columns);
        let body = self.nested(body);
        self.push(Statement::ForEachRow(row, body));
    }

    fn add_row(&mut self, name: &str, columns: &[Column]) -> Var {
        let row = self.variable(name, Repr::Bytes, false);
        self.places.extend(layout(columns).slots().iter().map(|&slot| (row, slot)));
        self.columns.extend_from_slice(columns);
        row
    }

    pub fn push(&mut self, statement: Statement) {
        self.innermost().statements.push(statement);
    }

    pub fn variable(&mut self, name: &str, repr: Repr, mutable: bool) -> Var {
        self.variables.push(Variable { name: name.into(), repr, mutable });
        Var(self.variables.len() - 1, repr)
    }

    /// A variable that holds `value`.
    pub fn define(&mut self, name: &str, value: Expr) -> Var {
        if let Expr::Var(var) = value {
            return var;
        }
        let var = self.variable(name, value.repr(), false);
        self.push(Statement::Let(var, value));
        var
    }

    pub fn define_mutable(&mut self, name: &str, value: Expr) -> Var {
        let var = self.variable(name, value.repr(), true);
        self.push(Statement::Let(var, value));
        var
    }

    /// The same operand in a form that is free to use twice.
    pub fn bind(&mut self, operand: Operand) -> Operand {
        self.bind_if_larger(operand, 0)
    }

    pub fn bind_if_larger(&mut self, Operand { value, null }: Operand, size: usize) -> Operand {
        let name = self.subject.clone();
        let mut bind = |name: &str, expr: Expr| match expr {
            Expr::Constant(_) => expr,
            _ if expr.size() > size => self.define(name, expr).into(),
            _ => expr,
        };
        Operand { null: bind(&format!("{name} is null"), null), value: bind(&name, value) }
    }

    pub fn when(&mut self, condition: Expr, body: impl FnOnce(&mut Self)) {
        match condition.as_integer() {
            Some(0) => {}
            Some(_) => body(self),
            None => {
                let body = self.nested(body);
                self.push(Statement::If(condition, body));
            }
        }
    }

    pub fn repeat_while(&mut self, condition: Expr, body: impl FnOnce(&mut Self)) {
        let body = self.nested(body);
        self.push(Statement::While(condition, body));
    }

    pub fn block(&mut self, body: impl FnOnce(&mut Self)) {
        let body = self.nested(body);
        self.push(Statement::Block(body));
    }

    pub fn fail_if(&mut self, condition: Expr, failure: impl FnOnce(&Self) -> Failure) {
        self.when(condition, |builder| builder.push(Statement::Fail(Arc::new(failure(builder)))));
    }

    /// If it is not `nullable`, every path must assign it.
    pub fn outcome(&mut self, repr: Repr, nullable: bool) -> Outcome {
        let name = self.subject.clone();
        let null = nullable.then(|| self.define_mutable(&format!("{name} is null"), Expr::boolean(true)));
        Outcome { value: self.define_mutable(&name, Expr::zero(repr)), null }
    }

    pub fn assign(&mut self, outcome: Outcome, operand: Operand) {
        outcome.null.inspect(|&null| self.push(Statement::Assign(null, operand.null)));
        self.push(Statement::Assign(outcome.value, operand.value));
    }

    /// What `compute` gives, or NULL without running it if `null` holds.
    pub fn unless_null(&mut self, null: Expr, repr: Repr, compute: impl FnOnce(&mut Self) -> Operand) -> Operand {
        if null.is_false() {
            return compute(self);
        }
        let outcome = self.outcome(repr, true);
        self.when(!null, |builder| {
            let computed = compute(builder);
            builder.assign(outcome, computed);
        });
        outcome.into()
    }

    pub fn recall(&self, sql: &Sql) -> Option<Operand> {
        self.bodies.iter().rev().find_map(|body| body.computed.get(sql)).cloned()
    }

    pub fn remember(&mut self, sql: &Sql, operand: &Operand) {
        self.innermost().computed.insert(sql.clone(), operand.clone());
    }

    pub fn forget(&mut self, sql: &Sql) {
        self.innermost().computed.remove(sql);
    }

    fn nested(&mut self, body: impl FnOnce(&mut Self)) -> Vec<Statement> {
        self.bodies.push(Body::default());
        body(self);
        self.bodies.pop().unwrap_or_default().statements
    }

    fn innermost(&mut self) -> &mut Body {
        self.bodies.last_mut().expect("a kernel has a body")
    }
}

impl From<Outcome> for Operand {
    fn from(outcome: Outcome) -> Self {
        Self { value: outcome.value.into(), null: outcome.null.map_or(Expr::boolean(false), Expr::from) }
    }
}

impl Operand {
    /// A value that is never NULL.
    pub(super) fn present(value: Expr) -> Self {
        Self { value, null: Expr::boolean(false) }
    }

    /// A value that may be anything while `null` holds. `null` must be free to use twice.
    pub(super) fn masked(value: Expr, null: Expr) -> Self {
        Self { value: null.clone().select(Expr::zero(value.repr()), value), null }
    }

    /// Applies a conversion that keeps zero as it is.
    pub(super) fn map(self, convert: impl FnOnce(Expr) -> Expr) -> Self {
        Self { value: convert(self.value), ..self }
    }
}
