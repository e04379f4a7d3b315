//! The `FROM` clause.

use flinkc_plan::expr::Comparison;
use flinkc_plan::limits::MAX_PLAN_SIZE;
use flinkc_plan::logical::{self, JoinKind};
use flinkc_plan::{Diagnostic, Expr, Plan, Result};

use super::expr::{Binder, Operand, compare};
use super::scope::Scope;
use super::{Validator, plan_too_large, rename};
use crate::ast::{Alias, Join, JoinCondition, Name, Path, Properties, TableRef};
use crate::catalog::Object;

impl Validator<'_> {
    pub(super) fn table_ref(&mut self, table: &TableRef) -> Result<(Plan, Scope)> {
        let (plan, alias, path) = match table {
            TableRef::Join(join) => return self.join(join),
            TableRef::Subquery(query, alias) => (self.query(query)?, alias, Vec::new()),
            TableRef::Named(path, hints, alias) => self.named(path, hints).map(|(plan, path)| (plan, alias, path))?,
        };
        let (plan, path) = match alias {
            Some(Alias { name, columns }) => (rename(plan, columns)?, vec![name.text.clone()]),
            None => (plan, path),
        };
        let scope = Scope::of(path, &plan.columns);
        Ok((plan, scope))
    }

    /// The plan of a table, a view or a query of `WITH`, and its full name.
    fn named(&mut self, path: &Path, hints: &Properties) -> Result<(Plan, Vec<String>)> {
        let check_no_hints = || match hints.values().next() {
            Some(hint) => Err(Diagnostic::new(hint.key.span, format!("`{path}` is not a table, and takes no options"))
                .help("put the hint on the table in its query")),
            None => Ok(()),
        };
        if let [name] = &path.0[..]
            && let Some((_, plan)) = self.named_queries.iter().rfind(|(other, _)| *other == name.text)
        {
            return check_no_hints().map(|()| (plan.clone(), vec![name.text.clone()]));
        }
        let (identifier, object) = self.object(path)?;
        let plan = match object {
            Object::Table(table) => self.scan(table, hints, path.span())?,
            Object::View(view) => check_no_hints().and_then(|()| self.view_plan(view, path))?,
        };
        let full_name = identifier.parts().map(String::from).into();
        self.reads.push(identifier);
        Ok((plan, full_name))
    }

    fn join(&mut self, join: &Join) -> Result<(Plan, Scope)> {
        let ((left, left_scope), (right, right_scope)) = (self.table_ref(&join.left)?, self.table_ref(&join.right)?);
        if left.size + right.size > MAX_PLAN_SIZE {
            return Err(plan_too_large(join.span));
        }
        let right_scope = right_scope.shifted(left.columns.len());
        let is_taken = |path: &[String]| {
            !path.is_empty() && left_scope.tables.iter().any(|table| table.path.last() == path.last())
        };
        if let Some(name) =
            right_scope.tables.iter().find(|table| is_taken(&table.path)).and_then(|table| table.path.last())
        {
            return Err(Diagnostic::new(join.span, format!("two tables here are named `{name}`"))
                .help("give one an alias with AS"));
        }
        let shared = match &join.condition {
            JoinCondition::Using(names) => names.clone(),
            JoinCondition::Natural => {
                let names = left_scope.columns.iter().map(|(name, _)| Name { text: name.clone(), span: join.span });
                names.filter(|name| right_scope.has(name)).collect()
            }
            JoinCondition::None | JoinCondition::On(_) => Vec::new(),
        };
        let (scope, equalities) = merge(left_scope, right_scope, &shared)?;
        let condition = match &join.condition {
            JoinCondition::On(condition) => Binder::new(self, &scope, "ON").condition(condition)?,
            _ => Expr::and(equalities),
        };
        Ok((left.join(&right, logical::Join::new(JoinKind::Inner, condition), join.span), scope))
    }
}

/// The scope of a join, in which each `shared` column comes first and once, and the conditions that these are equal.
fn merge(left: Scope, right: Scope, shared: &[Name]) -> Result<(Scope, Vec<Expr>)> {
    let (mut columns, mut equalities) = (Vec::new(), Vec::new());
    for name in shared {
        let operand = |side: &Scope| Ok(Operand { expr: side.column(name, false)?, span: name.span });
        let (left, right) = (operand(&left)?, operand(&right)?);
        equalities.push(compare(Comparison::Eq, &left, &right)?);
        columns.push((name.text.clone(), left.expr));
    }
    let is_own = |(column, _): &(String, Expr)| shared.iter().all(|name| name.text != *column);
    columns.extend(left.columns.into_iter().chain(right.columns).filter(is_own));
    Ok((Scope { columns, tables: [left.tables, right.tables].concat() }, equalities))
}
