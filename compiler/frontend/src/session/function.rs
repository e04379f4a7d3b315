//! `CREATE FUNCTION` and `DROP FUNCTION`.

use std::sync::Arc;

use flinkc_plan::catalog::UserFunction;
use flinkc_plan::{Diagnostic, Result};

use super::Session;
use crate::ast::{Create, Existing, IfTaken};

impl Session {
    pub(super) fn create_function(&mut self, create: &Create, function: UserFunction) -> Result<()> {
        let name = &create.name.last().text;
        let mut overloads = self.catalog.functions(name).to_vec();
        if let Some(other) = overloads.iter().find(|other| other.kind != function.kind) {
            return Err(Diagnostic::new(
                function.span,
                format!("`{name}` is already the name of another kind of function"),
            )
            .label(other.span, format!("this {} function", other.kind))
            .help("choose another name, or DROP FUNCTION first"));
        }
        let kinds = |function: &UserFunction| function.parameters.iter().map(|ty| ty.kind.clone()).collect::<Vec<_>>();
        match (overloads.iter().position(|other| kinds(other) == kinds(&function)), create.if_taken) {
            (None, _) => overloads.push(Arc::new(function)),
            (Some(_), IfTaken::Keep) => {}
            (Some(index), IfTaken::Fail) => {
                return Err(Diagnostic::new(function.span, format!("the function `{name}` already takes these types"))
                    .label(overloads[index].span, "declared here")
                    .help("use CREATE OR REPLACE FUNCTION, or keep the first with IF NOT EXISTS"));
            }
            (Some(index), _) => overloads[index] = Arc::new(function),
        }
        self.catalog.set_functions(name, overloads);
        Ok(())
    }

    /// Drops every overload.
    pub(super) fn drop_function(&mut self, existing: &Existing) -> Result<()> {
        let name = existing.name.last();
        if self.catalog.functions(&name.text).is_empty() && !existing.if_exists {
            let error = Diagnostic::new(name.span, format!("the script has declared no function `{}`", name.text));
            return Err(error.suggest(&name.text, self.catalog.function_names()));
        }
        self.catalog.set_functions(&name.text, Vec::new());
        Ok(())
    }
}
