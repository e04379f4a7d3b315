//! Gives expressions their types.

mod comparison;
mod conditional;
mod operator;

pub use comparison::compare;
use flinkc_core::{DataType, Kind};
use flinkc_functions::cast::is_castable;
use flinkc_functions::declaration::name_of;
use flinkc_plan::limits::MAX_EXPRESSION_SIZE;
use flinkc_plan::logical::SortKey;
use flinkc_plan::{Diagnostic, Expr, Op, Result, Span};

use super::aggregate::Grouping;
use super::scope::{Scope, field};
use super::{Validator, aggregate_call, function};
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
    /// Where aggregate calls go, if the clause may have any.
    pub grouping: Option<&'b mut Grouping>,
    pub clause: &'static str,
}

impl<'b, 'a> Binder<'b, 'a> {
    pub fn new(validator: &'b mut Validator<'a>, scope: &'b Scope, clause: &'static str) -> Self {
        Self { validator, scope, grouping: None, clause }
    }

    pub fn grouped(validator: &'b mut Validator<'a>, scope: &'b Scope, grouping: &'b mut Grouping) -> Self {
        Self { grouping: Some(grouping), ..Self::new(validator, scope, "SELECT") }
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
        };
        if bound.size() > MAX_EXPRESSION_SIZE {
            let message = format!("this expression is over the limit of {MAX_EXPRESSION_SIZE} operations");
            return Err(Diagnostic::new(expr.span, message).help("compute a part of it in a subquery or view"));
        }
        Ok(bound)
    }

    pub fn sort_key(&mut self, key: &ast::SortKey) -> Result<SortKey> {
        Ok(SortKey { expr: self.bind(&key.expr)?, direction: key.direction })
    }

    pub fn operand(&mut self, expr: &ast::Expr) -> Result<Operand> {
        Ok(Operand { expr: self.bind(expr)?, span: expr.span })
    }

    fn column(&mut self, path: &ast::Path) -> Result<Expr> {
        // Calcite takes PI without parentheses.
        if let [name] = &path.0[..]
            && name.text.eq_ignore_ascii_case("PI")
            && !self.scope.has(name)
        {
            return self.bind(&ast::Expr::call("PI", Vec::new(), name.span));
        }
        let column = self.scope.resolve(path)?;
        if let Some(grouping) = &mut self.grouping {
            grouping.note_use(&column, path.span());
        }
        Ok(column)
    }

    fn call(&mut self, call: &Call, span: Span) -> Result<Expr> {
        if let Some(expr) = self.user_call(call, span)? {
            return Ok(expr);
        }
        let name = call.name.text.as_str();
        if call.over.is_some() {
            return Err(Diagnostic::unsupported(span, "a function with OVER"));
        }
        if let Some(function) = self.aggregate_function(call) {
            return self.aggregate(function, call, span);
        }
        if name == "CURRENT_DATABASE" && call.arguments.is_empty() {
            return Ok(Expr::literal(Kind::STRING, self.validator.catalog.current().database.as_bytes()));
        }
        let form = forms().find(|(known, _)| *known == name).map(|(_, form)| form);
        if form.is_none() {
            let others = forms().map(|(name, _)| name).chain(aggregate_call::names());
            let declared = self.validator.catalog.function_names();
            function::check_name(&call.name, others.map(|name| name as &str).chain(declared))?;
        }
        if let Some(part) = call.aggregate_part() {
            return Err(Diagnostic::new(span, format!("{name} is not an aggregate, so it takes no {part}")));
        }
        let operands = call.arguments.iter().map(|argument| self.operand(argument)).collect::<Result<Vec<_>>>()?;
        match form.map_or(Ok(None), |form| form(&operands, span))? {
            Some(expr) => Ok(expr),
            None => function::call(name, &operands, span),
        }
    }
}

fn forms() -> impl Iterator<Item = (&'static str, Form)> {
    [operator::FORMS, comparison::FORMS, conditional::FORMS].into_iter().flatten().copied()
}

/// The name of each function that is called like `NAME(...)`, perhaps several times over.
pub fn built_in_functions() -> impl Iterator<Item = &'static str> {
    let declared = flinkc_functions::signatures().map(|(_, signature)| name_of(signature));
    let names = declared.chain(forms().map(|(name, _)| name)).chain(aggregate_call::names());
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
        return Err(Diagnostic::new(span, format!("{} cannot be cast to {}", value.ty.kind, to.kind)));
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
