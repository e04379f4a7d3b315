//! Single expressions.

use flinkc_core::Kind;
use flinkc_frontend::ast::{self, Call, ExprKind, Formula, Path, Question, SortKey};
use flinkc_frontend::sql;
use flinkc_plan::expr::Comparison;
use flinkc_plan::{Diagnostic, Result, Span};

use super::Translator;
use crate::expr::{Expr, Form, Node};

impl Translator<'_> {
    pub fn expr(&mut self, expr: &Expr) -> Result<ast::Expr> {
        let place = self.place(&expr.0.origin);
        let outer = std::mem::replace(&mut self.origin, place);
        let translated = self.node(&expr.0);
        self.origin = outer;
        translated
    }

    /// Each of these, and all that one of them stands for.
    pub fn exprs(&mut self, exprs: &[Expr]) -> Result<Vec<ast::Expr>> {
        self.expand(exprs)?.iter().map(|expr| self.expr(expr)).collect()
    }

    pub fn sort_keys(&mut self, keys: &[Expr]) -> Result<Vec<SortKey>> {
        let key = |key: &Expr| Ok(SortKey { expr: self.expr(key.as_sort_key().0)?, direction: key.as_sort_key().1 });
        keys.iter().map(key).collect()
    }

    pub fn formula(&mut self, expr: &Expr) -> Result<Formula> {
        match &expr.0.form {
            Form::Sql(text) => self.parse(text, &expr.0.origin, sql::parse_formula),
            _ => Ok(Formula { expr: self.expr(expr)?, text: expr.to_string() }),
        }
    }

    /// An expression that must be a call, since `user` goes only with one.
    pub fn call(&mut self, expr: &Expr, user: &str) -> Result<Box<Call>> {
        match self.expr(expr)? {
            ast::Expr { kind: ExprKind::Call(call), .. } => Ok(call),
            other => {
                Err(Diagnostic::new(other.span, format!("{user} needs a call of a function, and this is `{expr}`")))
            }
        }
    }

    fn node(&mut self, Node { form, operands, origin, .. }: &Node) -> Result<ast::Expr> {
        let span = self.span();
        let misplaced =
            |what: &str, help: &str| Err(Diagnostic::new(span, format!("{what} cannot be used here")).help(help));
        let kind = match form {
            Form::Column(name) => ExprKind::Column(Path(vec![ast::Name { text: name.clone(), span }])),
            Form::Literal(value) => ExprKind::Literal(value.clone()),
            Form::Null(ty) => ExprKind::Literal(flinkc_plan::Expr::null(self.data_type(ty, origin)?.kind)),
            Form::Sql(text) => return self.parse(text, origin, sql::parse_expr),
            Form::Invalid(error) => return Err(Diagnostic { span, ..Diagnostic::clone(error) }),
            Form::Call(name) => ExprKind::Call(self.named_call(name, operands, span)?.into()),
            Form::Given(function) => {
                let call = self.named_call(&function.name.to_uppercase(), operands, span)?;
                ExprKind::Call(Call { function: Some(function.clone()), ..call }.into())
            }
            Form::Choice => {
                let branch = (self.expr(&operands[0])?, self.expr(&operands[1])?);
                // A chain of choices is one `CASE`, as it would be in SQL.
                match self.expr(&operands[2])? {
                    ast::Expr { kind: ExprKind::Case(later, last), .. } => {
                        ExprKind::Case([vec![branch], later].concat(), last)
                    }
                    otherwise => ExprKind::Case(vec![branch], Some(otherwise.into())),
                }
            }
            Form::Cast(ty, or_null) => ExprKind::Cast {
                value: self.expr(&operands[0])?.into(),
                to: self.data_type(ty, origin)?,
                or_null: *or_null,
            },
            Form::Field(name) => ExprKind::Field(self.expr(&operands[0])?.into(), self.name(name)),
            &Form::FieldAt(position) => {
                let kind = self.kind_of(&operands[0])?;
                let field = kind.as_row().and_then(|row| row.fields().get(usize::try_from(position).ok()?));
                let field = field
                    .ok_or_else(|| Diagnostic::new(span, format!("{kind} has no field at position {position}")))?;
                ExprKind::Field(self.expr(&operands[0])?.into(), self.name(&field.name))
            }
            Form::Json => return Ok(sql::as_json(self.expr(&operands[0])?, false)),
            Form::In(table) => {
                let question = Question::Any(self.expr(&operands[0])?.into(), Comparison::Eq);
                ExprKind::Subquery(question, self.query(table)?.into())
            }
            Form::Distinct => ExprKind::Call(Call { distinct: true, ..*self.call(&operands[0], "`distinct`")? }.into()),
            Form::Filtered => {
                let call = self.call(&operands[0], "`filter`")?;
                ExprKind::Call(Call { filter: Some(self.expr(&operands[1])?), ..*call }.into())
            }
            Form::Over(window) => {
                let call = self.call(&operands[0], "`over`")?;
                ExprKind::Call(Call { over: Some(self.over(window)?), ..*call }.into())
            }
            Form::WindowProperty(property) => return self.window_property(&operands[0], property),
            // As in Flink, a name within an expression means nothing.
            Form::Alias(_) => return self.expr(&operands[0]),
            Form::Rows | Form::RangeEnd(_) => {
                return misplaced("a number of rows or the end of a frame", "give it to a window");
            }
            Form::Sorted(_) => return misplaced("a sort order", "give it to `order_by`"),
            Form::Flatten | Form::ColumnRange | Form::Columns(_) => return misplaced("a list of columns", "name one"),
        };
        Ok(ast::Expr { kind, span })
    }

    fn named_call(&mut self, name: &str, operands: &[Expr], span: Span) -> Result<Call> {
        let is_all = |operand: &Expr| matches!(operand.0.form, Form::Columns(false)) && operand.0.operands.is_empty();
        let star = name == "COUNT" && matches!(operands, [only] if is_all(only));
        let arguments = if star { Vec::new() } else { self.exprs(operands)? };
        let name = match name {
            "+" if operands.len() == 2 => Call::PLUS,
            "ROW" => Call::TUPLE,
            other => other,
        };
        let mut call = Call { star, ..Call::new(ast::Name { text: name.into(), span }, arguments) };
        call.over = self.counted_frame(&call);
        Ok(call)
    }

    /// The type of an expression that holds no aggregate.
    pub fn kind_of(&mut self, expr: &Expr) -> Result<Kind> {
        let expr = self.expr(expr)?;
        Ok(self.state.session.scalar(&expr, &self.columns)?.ty.kind)
    }
}
