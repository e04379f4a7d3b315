//! Converts sqlparser's expressions to ours.

use flinkc_core::Kind;
use flinkc_plan::{Diagnostic, Result, Span};
use sqlparser::ast::{self as sql, BinaryOperator, Spanned, UnaryOperator};

use super::dialect::Flink;
use super::literal;
use crate::ast::{Call, Expr, ExprKind, Name, Path};

impl Flink {
    /// `near` is where to point if a part of the expression has no place of its own.
    pub fn expr(&self, expr: &sql::Expr, near: Span) -> Result<Expr> {
        Converter { dialect: self, near, depth: self.gauge.depth() }.expr(expr)
    }

    pub fn name(&self, name: &sql::Ident) -> Name {
        Name { text: name.value.clone(), span: self.tokens.span(name.span) }
    }

    pub fn path(&self, path: &sql::ObjectName, near: Span) -> Result<Path> {
        let names: Option<Vec<_>> = path.0.iter().map(|part| part.as_ident().map(|name| self.name(name))).collect();
        names.filter(|names| !names.is_empty()).map(Path).ok_or_else(|| Diagnostic::new(near, "expected a name"))
    }

    /// The place of a node that is not converted, as far as sqlparser knows it.
    pub fn place(&self, node: &impl Spanned, near: Span) -> Span {
        Some(node.span()).filter(|span| span.start.line > 0).map_or(near, |span| self.tokens.span(span))
    }
}

#[derive(Clone, Copy)]
struct Converter<'a> {
    dialect: &'a Flink,
    near: Span,
    depth: usize,
}

impl Converter<'_> {
    fn expr(mut self, expr: &sql::Expr) -> Result<Expr> {
        self.depth += 1;
        self.dialect.gauge.at(self.depth, self.near, || self.node(expr))
    }

    fn node(self, expr: &sql::Expr) -> Result<Expr> {
        use sql::Expr as E;
        let tokens = &self.dialect.tokens;
        match expr {
            E::Identifier(name) => Ok(self.column(std::slice::from_ref(name))),
            E::CompoundIdentifier(names) => Ok(self.column(names)),
            E::CompoundFieldAccess { root, access_chain } => self.access(root, access_chain),
            E::Value(value) => self.value(value, ""),
            E::Nested(inner) => self.expr(inner).map(|inner| Expr { span: tokens.grow(inner.span, 1, 1), ..inner }),
            E::Tuple(fields) => self.call("ROW", fields, (1, 1)),
            E::UnaryOp { op: UnaryOperator::Minus, expr } => match &**expr {
                E::Value(value) if matches!(value.value, sql::Value::Number(..)) => self.value(value, "-"),
                operand => self.call("-", [operand], (1, 0)),
            },
            E::UnaryOp { op: op @ (UnaryOperator::Plus | UnaryOperator::Not), expr } => {
                self.call(&op.to_string(), [&**expr], (1, 0))
            }
            E::BinaryOp { op: op @ (BinaryOperator::And | BinaryOperator::Or), .. } => {
                self.call(&op.to_string(), chain(expr, op), (0, 0))
            }
            E::BinaryOp { left, op, right } => self.binary(left, op, right),
            E::IsNull(operand) | E::IsUnknown(operand) => self.test("IS NULL", operand, false),
            E::IsNotNull(operand) | E::IsNotUnknown(operand) => self.test("IS NULL", operand, true),
            E::IsTrue(operand) => self.test("IS TRUE", operand, false),
            E::IsNotTrue(operand) => self.test("IS TRUE", operand, true),
            E::IsFalse(operand) => self.test("IS FALSE", operand, false),
            E::IsNotFalse(operand) => self.test("IS FALSE", operand, true),
            E::IsDistinctFrom(left, right) => {
                Ok(self.call("IS NOT DISTINCT FROM", [&**left, right], (0, 0))?.negated_if(true))
            }
            E::IsNotDistinctFrom(left, right) => self.call("IS NOT DISTINCT FROM", [&**left, right], (0, 0)),
            E::Between { expr, negated, low, high } => {
                Ok(self.call("BETWEEN", [&**expr, low, high], (0, 0))?.negated_if(*negated))
            }
            E::In { expr, target: sql::InTarget::List(list), negated, global: false } => {
                Ok(self.call("IN", [&**expr].into_iter().chain(list), (0, 1))?.negated_if(*negated))
            }
            E::Like { negated, any: false, expr, pattern, escape_char } => {
                self.like("LIKE", [expr, pattern], escape_char, *negated)
            }
            E::ILike { negated, any: false, expr, pattern, escape_char } => {
                self.like("ILIKE", [expr, pattern], escape_char, *negated)
            }
            E::SimilarTo { negated, expr, pattern, escape_char } => {
                self.like("SIMILAR TO", [expr, pattern], escape_char, *negated)
            }
            E::Function(function) => self.function(function),
            E::Cast { .. } => Err(self.foreign(expr).help("write CAST(value AS type)")),
            _ => Err(self.foreign(expr)),
        }
    }

    fn foreign(self, node: &impl Spanned) -> Diagnostic {
        Diagnostic::new(self.dialect.place(node, self.near), "this is not an expression of Flink SQL")
    }

    fn column(self, names: &[sql::Ident]) -> Expr {
        let path = Path(names.iter().map(|name| self.dialect.name(name)).collect());
        Expr { span: path.span(), kind: ExprKind::Column(path) }
    }

    fn access(self, root: &sql::Expr, chain: &[sql::AccessExpr]) -> Result<Expr> {
        let mut value = self.expr(root)?;
        for (steps, step) in chain.iter().enumerate() {
            let deeper = Self { depth: self.depth + steps, ..self };
            value = match step {
                sql::AccessExpr::Dot(field @ sql::Expr::Identifier(name)) => {
                    let (span, name) = (value.span.to(deeper.expr(field)?.span), self.dialect.name(name));
                    match value.kind {
                        ExprKind::Column(Path(names)) => {
                            Expr { kind: ExprKind::Column(Path([names, vec![name]].concat())), span }
                        }
                        _ => Expr { kind: ExprKind::Field(Box::new(value), name), span },
                    }
                }
                sql::AccessExpr::Subscript(sql::Subscript::Index { index }) => {
                    let index = deeper.expr(index)?;
                    let span = self.dialect.tokens.grow(value.span.to(index.span), 0, 1);
                    Expr::call("ITEM", vec![value, index], span)
                }
                _ => return Err(self.foreign(step)),
            };
        }
        Ok(value)
    }

    fn value(self, value: &sql::ValueWithSpan, sign: &str) -> Result<Expr> {
        use sql::Value as V;
        let span = self.dialect.tokens.grow(self.dialect.tokens.span(value.span), sign.len(), 0);
        let literal = match &value.value {
            V::Number(digits, false) => literal::number(&format!("{sign}{digits}"), span)?,
            V::SingleQuotedString(text) | V::UnicodeStringLiteral(text) | V::NationalStringLiteral(text) => {
                flinkc_plan::Expr::text(text)
            }
            V::HexStringLiteral(digits) => literal::binary(digits, span)?,
            V::Boolean(value) => flinkc_plan::Expr::boolean(*value),
            V::Null => flinkc_plan::Expr::null(Kind::Null),
            V::Placeholder(number) => {
                return self.dialect.take_special_form(number).unwrap_or_else(|| Err(self.foreign(value)));
            }
            _ => return Err(self.foreign(value).help("write text in 'single quotes' and names in `backticks`")),
        };
        Ok(Expr::literal(literal, span))
    }

    /// A call that spans its operands, and so many tokens before and after them.
    fn call<'e>(
        self,
        name: &str,
        operands: impl IntoIterator<Item = &'e sql::Expr>,
        (before, after): (usize, usize),
    ) -> Result<Expr> {
        let operands = operands.into_iter().map(|operand| self.expr(operand)).collect::<Result<Vec<_>>>()?;
        let span = operands.iter().map(|operand| operand.span).reduce(Span::to).unwrap_or(self.near);
        Ok(Expr::call(name, operands, self.dialect.tokens.grow(span, before, after)))
    }

    fn binary(self, left: &sql::Expr, op: &BinaryOperator, right: &sql::Expr) -> Result<Expr> {
        use BinaryOperator::*;
        let call = self.call(&op.to_string(), [left, right], (0, 0))?;
        match op {
            Plus | Minus | Multiply | Divide | Modulo | StringConcat | Gt | Lt | GtEq | LtEq | Eq | NotEq => Ok(call),
            _ => Err(Diagnostic::new(call.span, format!("Flink SQL has no operator `{op}`"))),
        }
    }

    fn test(self, name: &str, operand: &sql::Expr, negated: bool) -> Result<Expr> {
        Ok(self.call(name, [operand], (0, 2 + usize::from(negated)))?.negated_if(negated))
    }

    fn like(
        self,
        name: &str,
        operands: [&sql::Expr; 2],
        escape: &Option<Box<sql::Expr>>,
        negated: bool,
    ) -> Result<Expr> {
        Ok(self.call(name, operands.into_iter().chain(escape.as_deref()), (0, 0))?.negated_if(negated))
    }

    fn function(self, function: &sql::Function) -> Result<Expr> {
        let path = self.dialect.path(&function.name, self.near)?;
        let name = Name { text: path.to_string().to_uppercase(), span: path.span() };
        let (mut call, mut nulls) = (Call::new(name, Vec::new()), function.null_treatment);
        let tokens = &self.dialect.tokens;
        // sqlparser does not say where a call ends, so the span grows by the words and brackets of each clause.
        let with_brackets = |span: Span, words: usize| tokens.close(tokens.grow(span, 0, words + 1));
        let mut span = path.span();
        match &function.args {
            sql::FunctionArguments::None => {}
            sql::FunctionArguments::Subquery(_) => return Err(Diagnostic::unsupported(span, "a function of a query")),
            sql::FunctionArguments::List(list) => {
                span = with_brackets(span, 0);
                call.distinct = list.duplicate_treatment == Some(sql::DuplicateTreatment::Distinct);
                for argument in &list.args {
                    match argument {
                        sql::FunctionArg::Unnamed(sql::FunctionArgExpr::Expr(argument)) => {
                            call.arguments.push(self.expr(argument)?)
                        }
                        sql::FunctionArg::Unnamed(sql::FunctionArgExpr::Wildcard) if list.args.len() == 1 => {
                            call.star = true
                        }
                        _ => return Err(Diagnostic::unsupported(span, "this form of argument")),
                    }
                }
                for clause in &list.clauses {
                    match clause {
                        sql::FunctionArgumentClause::OrderBy(keys) => {
                            call.order = self.dialect.sort_keys(keys, span)?
                        }
                        sql::FunctionArgumentClause::IgnoreOrRespectNulls(treatment) => nulls = Some(*treatment),
                        _ => return Err(Diagnostic::new(span, "this call has a clause that is not part of Flink SQL")),
                    }
                }
            }
        }
        if !function.within_group.is_empty() {
            span = with_brackets(span, 2);
            call.within_group = self.dialect.sort_keys(&function.within_group, span)?;
        }
        if let Some(filter) = &function.filter {
            span = with_brackets(span, 1);
            call.filter = Some(self.expr(filter)?);
        }
        span = tokens.grow(span, 0, if function.null_treatment.is_some() { 2 } else { 0 });
        call.ignore_nulls = nulls.map(|nulls| nulls == sql::NullTreatment::IgnoreNulls);
        if let Some(over) = &function.over {
            span = with_brackets(span, 1);
            call.over = Some(self.dialect.over(over, span)?);
        }
        Ok(Expr { kind: ExprKind::Call(Box::new(call)), span })
    }
}

/// The operands of `a op b op c ...`, found without recursion.
fn chain<'e>(mut expr: &'e sql::Expr, operator: &BinaryOperator) -> Vec<&'e sql::Expr> {
    let mut operands = Vec::new();
    while let sql::Expr::BinaryOp { left, op, right } = expr
        && op == operator
    {
        operands.push(&**right);
        expr = left;
    }
    operands.push(expr);
    operands.reverse();
    operands
}
