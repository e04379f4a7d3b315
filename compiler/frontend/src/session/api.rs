//! What the Table API and the shell ask of a session between statements.

use std::collections::BTreeSet;
use std::sync::Arc;

use flinkc_plan::aggregate::AggregateFunction;
use flinkc_plan::catalog::{FunctionKind, UserFunction};
use flinkc_plan::{Column, Expr, Plan, Result};

use super::{Options, Session};
use crate::ast::{self, Call, Name, Noun, Query, TableKind, TableRef};
use crate::catalog::{Object, Table};
use crate::validate::{built_in_functions, marked_as_inferred};

impl Session {
    /// How its jobs are going to be used.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// Validates a query, in which these functions hide any others of their names.
    pub fn plan(&mut self, query: &Query, functions: &[Arc<UserFunction>]) -> Result<Plan> {
        let hidden = Vec::from_iter(functions.iter().map(|it| (&it.name, self.catalog.functions(&it.name).to_vec())));
        functions.iter().for_each(|function| self.catalog.set_functions(&function.name, vec![function.clone()]));
        let plan = self.validator().query(query);
        hidden.into_iter().for_each(|(name, overloads)| self.catalog.set_functions(name, overloads));
        plan
    }

    /// Validates an expression over these columns.
    pub fn scalar(&mut self, expr: &ast::Expr, columns: &[Column]) -> Result<Expr> {
        self.validator().scalar(expr, columns, "this expression")
    }

    /// The name and the definition of a table in `FROM`, unless that is a view or a query.
    pub fn declaration(&mut self, table: &TableRef) -> Result<Option<(Name, ast::Table)>> {
        Ok(match &table.kind {
            TableKind::Named(path, _) => match self.validator().object(path)? {
                (_, Object::Table(table)) => Some((table.name.clone(), table.declared.clone())),
                _ => None,
            },
            TableKind::File(file) => {
                let Table { name, mut declared, .. } = self.validator().file(file)?.0;
                declared.options.extend(marked_as_inferred(&name));
                Some((name, declared))
            }
            _ => None,
        })
    }

    /// Whether a call is one of an aggregate function.
    pub fn is_aggregate(&self, call: &Call) -> bool {
        match call.function.as_ref().or(self.catalog.functions(&call.name.text).first()) {
            Some(function) => function.kind == FunctionKind::Aggregate,
            None => AggregateFunction::named(&call.name.text).is_some(),
        }
    }

    /// The value that `SET` has given an option.
    pub fn option(&self, key: &str) -> Option<&str> {
        self.config.given.get(key).map(|option| option.value.as_str())
    }

    /// The names of the temporary tables or views in the current database.
    pub fn temporary(&self, noun: Noun) -> Vec<String> {
        let objects = self.catalog.temporary(self.catalog.current());
        objects.filter(|(_, object)| object.noun() == noun).map(|(name, _)| name.into()).collect()
    }

    /// Every name of a table, view, column or function that a query could use now.
    pub fn names(&self) -> BTreeSet<String> {
        let mut names = BTreeSet::from_iter(
            built_in_functions().map(|name| name as &str).chain(self.catalog.function_names()).map(String::from),
        );
        for (name, object) in self.catalog.objects(self.catalog.current()) {
            let columns = match object {
                Object::Table(table) => &table.columns,
                Object::View(view) => &view.columns,
            };
            names.extend(columns.iter().map(|column| column.name.clone()).chain([name.into()]));
        }
        names
    }
}
