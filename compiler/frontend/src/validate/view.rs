//! Views. A view's plan is kept, and made again once the catalog or the runtime mode has changed.

use std::sync::{Arc, Mutex};

use flinkc_functions::cast::is_castable;
use flinkc_plan::limits::MAX_PLAN_SIZE;
use flinkc_plan::{Column, Diagnostic, Plan, Result, Span};

use super::{Validator, plan_too_large, rename};
use crate::ast::{self, Path};
use crate::catalog::{Object, View};

impl<'a> Validator<'a> {
    pub fn define_view(mut self, declared: ast::View) -> Result<View> {
        let query = self.relation(&declared.query)?;
        let query_columns = query.columns.iter().map(|column| column.name.clone()).collect();
        let plan = rename(query, &declared.columns)?;
        let (namespace, columns) = (self.namespace.clone(), plan.columns.clone());
        let plan = Mutex::new((plan, self.circumstances()));
        Ok(View { declared, namespace, columns, query_columns, reads: self.reads, plan })
    }

    /// The plan of the view that a query names as `path`.
    pub fn view_plan(&mut self, view: &'a Arc<View>, path: &Path) -> Result<Plan> {
        let (catalog, now) = (self.catalog, self.circumstances());
        let is_stale = |view: &View| view.kept_plan().1 != now;
        // The innermost views go first, so that a long chain of them needs no deep stack.
        let mut pending = Vec::from_iter(is_stale(view).then(|| (view, view.reads.iter())));
        while let Some((outer, reads)) = pending.last_mut() {
            let stale = reads.find_map(|name| match catalog.visible(name) {
                Some(Object::View(inner)) if is_stale(inner) => Some(inner),
                _ => None,
            });
            match stale {
                None => {
                    let context = format!("the view `{path}` is read here");
                    let plan = self.replan(outer).map_err(|error| error.label(path.span(), context))?;
                    *outer.kept_plan() = (plan, now);
                    pending.pop();
                }
                Some(inner) if pending.iter().any(|(other, _)| Arc::ptr_eq(other, inner)) => {
                    return Err(Diagnostic::new(path.span(), format!("the view `{path}` has no end"))
                        .label(inner.declared.query.span, "this query reads its own result")
                        .help("give the view a name that its query does not use"));
                }
                Some(_) if pending.len() > MAX_PLAN_SIZE => return Err(plan_too_large(path.span())),
                Some(inner) => pending.push((inner, inner.reads.iter())),
            }
        }
        Ok(view.kept_plan().0.clone())
    }

    fn circumstances(&self) -> (u64, bool) {
        (self.catalog.version(), self.is_batch)
    }

    fn replan(&mut self, view: &'a View) -> Result<Plan> {
        let query = &view.declared.query;
        let mut inner = Validator::new(self.catalog, self.options, self.is_batch, self.notes, self.ttl_hints);
        inner.namespace = &view.namespace;
        let plan = inner.relation(query)?;
        let kept = |(column, name): (&Column, &String)| {
            let value = plan.columns.iter().position(|found| found.name == *name).map(|index| plan.column(index));
            match value {
                Some(value) if is_castable(&value.ty.kind, &column.ty.kind) => {
                    Ok((column.name.clone(), value.cast(&column.ty.kind)))
                }
                _ => Err(lost_column(query.span, name, column)),
            }
        };
        Ok(plan.project(view.columns.iter().zip(&view.query_columns).map(kept).collect::<Result<Vec<_>>>()?))
    }
}

fn lost_column(span: Span, name: &str, column: &Column) -> Diagnostic {
    Diagnostic::new(span, format!("this query no longer has the column `{name}` of type {}", column.ty.kind))
        .help("a table that it reads has changed; define the view again")
}
