//! Calls of the functions that a script declares. Such a function hides a built-in one of the same name.

use std::sync::Arc;

use flinkc_core::Kind;
use flinkc_plan::catalog::{FunctionKind, UserFunction};
use flinkc_plan::{Diagnostic, Expr, Op, Result, Span};

use crate::ast::Call;
use crate::validate::expr::Binder;

impl<'a> Binder<'_, 'a> {
    /// The overloads of the user's function that is called, if it is one.
    pub fn overloads<'c>(&self, call: &'c Call) -> &'c [Arc<UserFunction>]
    where
        'a: 'c,
    {
        if call.function.is_some() {
            call.function.as_slice()
        } else {
            self.validator.catalog.functions(&call.name.text)
        }
    }

    /// A call in an expression, if the script has declared a function of its name that is no aggregate.
    pub fn user_call(&mut self, call: &Call, span: Span) -> Result<Option<Expr>> {
        let Some(function) = self.overloads(call).first() else { return Ok(None) };
        match function.kind {
            FunctionKind::Scalar => self.apply_user_function(call, span).map(Some),
            FunctionKind::Aggregate => Ok(None),
            FunctionKind::Table => Err(Diagnostic::new(span, format!("`{}` gives rows, not a value", function.name))
                .help(format!("join it in FROM, as in `FROM t, LATERAL TABLE({}(...))`", function.name))),
        }
    }

    /// The call in `TABLE(call)`, as an array of rows. NULL stands for no rows.
    pub fn table_function(&mut self, call: &Call, span: Span) -> Result<Expr> {
        let (catalog, name) = (self.validator.catalog, &call.name);
        let is_table =
            |name: &&str| catalog.functions(name).iter().any(|function| function.kind == FunctionKind::Table);
        if self.overloads(call).iter().any(|function| function.kind == FunctionKind::Table) {
            return self.apply_user_function(call, span);
        }
        let error = Diagnostic::new(name.span, format!("there is no table function `{}`", name.text));
        Err(error
            .help("declare it like CREATE FUNCTION words(STRING) RETURNS TABLE(word STRING) AS 'words'")
            .suggest(&name.text, catalog.function_names().filter(is_table)))
    }

    fn apply_user_function(&mut self, call: &Call, span: Span) -> Result<Expr> {
        let overloads = self.overloads(call);
        call.check_is_plain(&format!("`{}`", overloads[0].name), span)?;
        let arguments = call.arguments.iter().map(|argument| self.bind(argument)).collect::<Result<_>>()?;
        let (function, arguments) = resolve(overloads, arguments, span)?;
        // Only its Rust code knows whether it takes NULL. If it does not, the result is NULL.
        let nullable = function.result.nullable || arguments.iter().any(|argument| argument.ty.nullable);
        let ty = function.result.with_nullable(nullable);
        Ok(Expr::call(Op::User(function), arguments, ty))
    }
}

/// The overload that needs the mildest casts, and the arguments after them. Among equals the first wins.
pub fn resolve(
    overloads: &[Arc<UserFunction>],
    arguments: Vec<Expr>,
    span: Span,
) -> Result<(Arc<UserFunction>, Vec<Expr>)> {
    if let [function] = overloads
        && function.takes_any
    {
        let parameters = arguments.iter().map(|argument| argument.ty.with_nullable(true)).collect();
        return Ok((Arc::new(UserFunction { parameters, ..UserFunction::clone(function) }), arguments));
    }
    let given: Vec<&Kind> = arguments.iter().map(|argument| &argument.ty.kind).collect();
    let cost = |function: &UserFunction| {
        total_cost(&given, &function.parameters.iter().map(|ty| &ty.kind).collect::<Vec<_>>())
    };
    let best = overloads.iter().filter_map(|function| Some((cost(function)?, function))).min_by_key(|(cost, _)| *cost);
    let Some((_, function)) = best else {
        let given: Vec<_> = given.iter().map(ToString::to_string).collect();
        let forms: Vec<_> = overloads.iter().map(ToString::to_string).collect();
        return Err(Diagnostic::new(
            span,
            format!("`{}` cannot be applied to ({})", overloads[0].name, given.join(", ")),
        )
        .help(format!("it takes {}", forms.join(", or "))));
    };
    let arguments = arguments.into_iter().zip(&function.parameters).map(|(argument, ty)| argument.cast(&ty.kind));
    Ok((function.clone(), arguments.collect()))
}

fn total_cost(from: &[&Kind], to: &[&Kind]) -> Option<usize> {
    (from.len() == to.len()).then(|| from.iter().zip(to).map(|(from, to)| cost(from, to)).sum())?
}

/// How drastic an implicit cast is. Unlike a built-in function, a user's gets no narrowed number and no parsed text.
fn cost(from: &Kind, to: &Kind) -> Option<usize> {
    const WIDENING: [Kind; 7] =
        [Kind::TinyInt, Kind::SmallInt, Kind::Int, Kind::BigInt, Kind::Decimal(0, 0), Kind::Double, Kind::Float];
    let is_alike = |a: &Kind, b: &Kind| std::mem::discriminant(a) == std::mem::discriminant(b);
    let rank = |kind| WIDENING.iter().position(|other| is_alike(kind, other));
    fn children(kind: &Kind) -> Vec<&Kind> {
        kind.children().into_iter().map(|child| &child.kind).collect()
    }
    match (from, to) {
        _ if from == to => Some(0),
        (Kind::Null, _) => Some(1),
        _ if is_alike(from, to) => total_cost(&children(from), &children(to)).map(|inner| inner + 1),
        _ if from.is_text() && to.is_text() || from.is_binary() && to.is_binary() => Some(1),
        (Kind::Float, Kind::Double) | (Kind::Date, Kind::Timestamp(_)) => Some(2),
        (Kind::Double, _) => None,
        _ => rank(to)?.checked_sub(rank(from)?).map(|steps| steps + 1),
    }
}
