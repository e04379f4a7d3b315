//! Finds the Rust code of each user function that a job calls.

use std::collections::HashMap;
use std::fmt;

use flinkc_functions::user::Implementation;
use flinkc_kernel::job::JobDescription;
use flinkc_plan::catalog::{FunctionKind, UserFunction};
use flinkc_plan::{Diagnostic, Result};

use crate::function::Signature;

/// The code of each function that a job calls.
pub type Linked = HashMap<UserFunction, Implementation>;

#[derive(Clone)]
pub struct Registered {
    pub path: String,
    pub kind: FunctionKind,
    pub signature: Signature,
    pub code: Implementation,
}

#[derive(Clone, Default)]
pub struct Registry(Vec<Registered>);

impl Registry {
    pub fn add(&mut self, function: Registered) {
        self.0.push(function);
    }

    pub fn link(&self, job: &JobDescription) -> Result<Linked> {
        let link = |(declared, retracts): (&UserFunction, bool)| {
            let found = self.find(declared)?;
            if retracts && matches!(&found.code, Implementation::Accumulating(code) if !code.retracts()) {
                let message =
                    format!("`{}` cannot take rows back, and its input updates or deletes rows", declared.name);
                return Err(Diagnostic::new(declared.span, message)
                    .help("implement `flinkc::Retract` for it, and add it with `Compiler::retractable_aggregate`"));
            }
            Ok((declared.clone(), found.code.clone()))
        };
        job.user_functions().into_iter().filter(|(function, _)| function.code.is_none()).map(link).collect()
    }

    /// The last function that was added under the declared path with the declared types.
    fn find(&self, declared: &UserFunction) -> Result<&Registered> {
        let UserFunction { path, kind, span, .. } = declared;
        let mut named =
            self.0.iter().rev().filter(|function| function.path == *path && function.kind == *kind).peekable();
        let Some(Signature { input, output }) = named.peek().map(|function| function.signature) else {
            let method = match kind {
                FunctionKind::Scalar => "function",
                FunctionKind::Table => "table_function",
                FunctionKind::Aggregate => "aggregate",
            };
            return Err(Diagnostic::new(*span, format!("the compiler has been given no {kind} function '{path}'"))
                .help(format!("add it with `Compiler::{method}`, under that path")));
        };
        let fits = |function: &&Registered| {
            function.signature.input.includes(&declared.input())
                && function.signature.output.includes(&declared.output())
        };
        named.find(fits).ok_or_else(|| {
            Diagnostic::new(*span, format!("this declaration does not have the types of the Rust function '{path}'"))
                .help(format!("that takes {input} and gives {output}"))
        })
    }
}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.iter().map(|function| &function.path)).finish()
    }
}
