//! Gives expressions their types.

mod comparison;
mod conditional;
mod operator;

pub use comparison::compare;
use flinkc_core::{DataType, Field, Kind, RowType};
use flinkc_functions::cast::is_castable;
use flinkc_functions::declaration::name_of;
use flinkc_plan::limits::MAX_EXPRESSION_SIZE;
use flinkc_plan::logical::SortKey;
use flinkc_plan::{Diagnostic, Expr, Op, Result, Span};

use super::scope::{Scope, field};
use super::select::Block;
use super::{Validator, aggregate_call, function, group, over, time};
use crate::ast::{self, Call, ExprKind};

/// A typed expression, with the place where it was written.
#[derive(Clone)]
pub struct Operand {
    pub expr: Expr,
    pub span: Span,
}

/// Types a call that is not a declared function. `None` leaves it to a declared function of the same name.
type Form = fn(&[Operand], Span) -> Result<Option<Expr>>;

/// Binds the expressions of one clause.
pub struct Binder<'b, 'a> {
    pub validator: &'b mut Validator<'a>,
    pub scope: &'b Scope,
    pub clause: &'static str,
    pub allowed: Allowed,
    /// The `SELECT`, if the clause comes after its `GROUP BY`.
    pub block: Option<&'b Block<'b>>,
    /// In the `DEFINE` and `MEASURES` of a pattern, the type of its time.
    pub pattern_time: Option<&'b Kind>,
}

/// What a clause may contain. Each includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Allowed {
    Scalars,
    Subqueries,
    Aggregates,
    Windows,
}

impl<'b, 'a> Binder<'b, 'a> {
    pub fn new(validator: &'b mut Validator<'a>, scope: &'b Scope, clause: &'static str) -> Self {
        Self { validator, scope, clause, allowed: Allowed::Scalars, block: None, pattern_time: None }
    }

    pub fn allowing(self, allowed: Allowed) -> Self {
        Self { allowed, ..self }
    }

    pub fn within(self, block: &'b Block<'b>, allowed: Allowed) -> Self {
        Self { block: Some(block), allowed, ..self }
    }

    pub fn condition(&mut self, expr: &ast::Expr) -> Result<Expr> {
        self.operand(expr)?.condition()
    }

    pub fn bind(&mut self, expr: &ast::Expr) -> Result<Expr> {
        let bound = match &expr.kind {
            ExprKind::Literal(literal) => literal.clone(),
            ExprKind::Column(path) => self.column(path)?,
            ExprKind::Field(row, name) => field(&self.bind(row)?, name)?,
            ExprKind::Call(call) => self.call(call, expr.span)?,
            ExprKind::Cast { value, to, or_null } => cast(self.bind(value)?, to, *or_null, expr.span)?,
            ExprKind::Case(branches, otherwise) => {
                let mut branch =
                    |(when, then): &(ast::Expr, ast::Expr)| Ok((self.condition(when)?, self.operand(then)?));
                let branches = branches.iter().map(&mut branch).collect::<Result<_>>()?;
                let null = Operand { expr: Expr::null(Kind::Null), span: expr.span };
                conditional::case(branches, otherwise.as_ref().map_or(Ok(null), |otherwise| self.operand(otherwise))?)?
            }
            ExprKind::Subquery(question, query) => self.subquery(question, query, expr.span)?,
        };
        if bound.size() > MAX_EXPRESSION_SIZE {
            return Err(crate::sql::too_large(expr.span));
        }
        Ok(self.as_grouped(bound))
    }

    /// `expr` with the type that it has after `GROUP BY`, where a key that some set leaves out can be NULL.
    pub fn as_grouped(&self, mut expr: Expr) -> Expr {
        expr.ty.nullable |= self.block.is_some_and(|block| block.grouping.leaves_out(&expr));
        expr
    }

    pub fn sort_key(&mut self, key: &ast::SortKey) -> Result<SortKey> {
        Ok(SortKey { expr: self.bind(&key.expr)?, direction: key.direction })
    }

    pub fn operand(&mut self, expr: &ast::Expr) -> Result<Operand> {
        Ok(Operand { expr: self.bind(expr)?, span: expr.span })
    }

    pub fn operands(&mut self, exprs: &[ast::Expr]) -> Result<Vec<Operand>> {
        exprs.iter().map(|expr| self.operand(expr)).collect()
    }

    fn column(&mut self, path: &ast::Path) -> Result<Expr> {
        let first = &path.0[0];
        if let Some(block) = self.block
            && block.items.has(first)
            && (!self.scope.knows(path) || (block.items_first && path.0.len() == 1))
        {
            return block.items.resolve(path);
        }
        let is_local = self.scope.knows(path);
        if self.block.is_some() || !is_local {
            self.validator.mentions.push(ast::Name { span: path.span(), ..path.last().clone() });
        }
        if is_local {
            return self.scope.resolve(path);
        }
        match self.validator.outer_column(path) {
            Some(column) => column,
            // Calcite takes PI without parentheses.
            None if path.0.len() == 1 && first.text.eq_ignore_ascii_case("PI") => self.apply("PI", &[], first.span),
            None => self.scope.resolve(path),
        }
    }

    fn call(&mut self, call: &Call, span: Span) -> Result<Expr> {
        if let Some(window) = &call.over {
            return self.over(call, window, span);
        }
        if let Some(expr) = self.user_call(call, span)? {
            return Ok(expr);
        }
        let name = call.name.text.as_str();
        if over::NAMES.contains(&name) {
            return Err(Diagnostic::new(span, format!("{name} needs a window"))
                .help("follow it with OVER (PARTITION BY ... ORDER BY ...)"));
        }
        if let Some(expr) =
            self.window_property(call, span)?.map_or_else(|| self.navigation(call, span), |found| Ok(Some(found)))?
        {
            // In a pattern, an aggregate is a navigation too.
            if self.aggregate_function(call).is_none() {
                call.check_is_plain(name, span)?;
            }
            return Ok(expr);
        }
        if group::NAMES.contains(&name) {
            call.check_is_plain(name, span)?;
            return self.grouping_function(call, span);
        }
        if let Some(function) = self.aggregate_function(call) {
            return self.aggregate(function, call, span);
        }
        if name == "CURRENT_DATABASE" && call.arguments.is_empty() {
            return Ok(Expr::literal(Kind::STRING, self.validator.catalog.current().database.as_bytes()));
        }
        if name == Call::PLUS || name == Call::TUPLE {
            let operands = self.operands(&call.arguments)?;
            if name == Call::PLUS {
                let operator = if operands.iter().any(|it| it.kind().is_text()) { "||" } else { "+" };
                return self.apply(operator, &operands, span);
            }
            let row = self.apply("ROW", &operands, span)?;
            let types = row.ty.kind.children().into_iter().enumerate();
            let fields = types.map(|(at, ty)| Field::new(format!("f{at}"), ty.clone())).collect();
            return Ok(row.cast(&Kind::Row(RowType::new(fields).into())));
        }
        if form(name).is_none() {
            let others = forms().map(|(name, _)| name).chain(relational_functions());
            let declared = self.validator.catalog.function_names();
            function::check_name(&call.name, others.map(|name| name as &str).chain(declared))?;
        }
        call.check_is_plain(name, span)?;
        let operands = self.operands(&call.arguments)?;
        self.apply(name, &operands, span)
    }

    /// A built-in function or operator of operands that are already bound.
    pub fn apply(&self, name: &str, operands: &[Operand], span: Span) -> Result<Expr> {
        match form(name).map_or(Ok(None), |form| form(operands, span))? {
            Some(expr) => Ok(expr),
            None => function::call(name, operands, span),
        }
    }
}

fn form(name: &str) -> Option<Form> {
    forms().find(|(known, _)| *known == name).map(|(_, form)| form)
}

/// The functions that look at more than one row.
fn relational_functions() -> impl Iterator<Item = &'static str> {
    aggregate_call::names().chain(group::NAMES).chain(over::NAMES).chain(time::names())
}

fn forms() -> impl Iterator<Item = (&'static str, Form)> {
    [operator::FORMS, comparison::FORMS, conditional::FORMS].into_iter().flatten().copied()
}

/// The name of each function that is called like `NAME(...)`, perhaps several times over.
pub fn built_in_functions() -> impl Iterator<Item = &'static str> {
    let declared = flinkc_functions::signatures().map(|(_, signature)| name_of(signature));
    let names = declared.chain(forms().map(|(name, _)| name)).chain(relational_functions());
    let is_word = |name: &&str| name.starts_with(char::is_alphabetic) && !name.contains(' ');
    names.chain(["CAST", "TRY_CAST", "CURRENT_DATABASE"]).filter(is_word)
}

impl Operand {
    pub fn kind(&self) -> &Kind {
        &self.expr.ty.kind
    }

    fn condition(&self) -> Result<Expr> {
        if !matches!(self.kind(), Kind::Boolean | Kind::Null) {
            let message = format!("a condition is needed here, and this is of type {}", self.kind());
            return Err(Diagnostic::new(self.span, message).help("compare it with something, as in `... <> 0`"));
        }
        Ok(self.expr.clone().cast(&Kind::Boolean))
    }
}

fn cast(value: Expr, to: &DataType, or_null: bool, span: Span) -> Result<Expr> {
    if value.ty.kind != Kind::Null && !is_castable(&value.ty.kind, &to.kind) {
        let error = Diagnostic::new(span, format!("{} cannot be cast to {}", value.ty.kind, to.kind));
        return Err(match (&value.ty.kind, &to.kind) {
            (from, to) if from.is_timestamp() && to.is_numeric() => {
                error.help("UNIX_TIMESTAMP(x) gives its seconds since 1970")
            }
            (from, to) if from.is_numeric() && to.is_timestamp() => {
                error.help("TO_TIMESTAMP_LTZ(x, 0) reads seconds since 1970, and TO_TIMESTAMP_LTZ(x, 3) milliseconds")
            }
            _ => error,
        });
    }
    Ok(match or_null && value.ty.kind != Kind::Null {
        true => Expr::call(Op::TryCast, vec![value], to.with_nullable(true)),
        false => value.cast(&to.kind),
    })
}

/// Exactly `N` operands.
fn exactly<const N: usize>(operands: &[Operand], span: Span) -> Result<&[Operand; N]> {
    let wrong_count = |_| Diagnostic::new(span, format!("this takes {N} arguments, and was given {}", operands.len()));
    operands.try_into().map_err(wrong_count)
}
