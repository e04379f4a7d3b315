//! Users' functions, as values.

use std::sync::Arc;

use flinkc_core::operator::{ProcessCode, StateDeclaration};
use flinkc_core::state::Collection;
use flinkc_core::{Field, Kind};
use flinkc_frontend::sql::is_rust_path;
use flinkc_plan::catalog::{ProcessFunction, UserFunction};
use flinkc_plan::{Diagnostic, Result};

use crate::api::DataType;
use crate::expr::{Expr, Form, list};
use crate::sources::Origin;
use crate::translate::Translator;

/// A scalar, table or aggregate function with its code. Only the JIT can run a query that calls one.
#[derive(Clone, Debug)]
pub struct Function(pub(crate) Arc<UserFunction>);

impl Function {
    /// A call of it.
    #[track_caller]
    pub fn call(&self, arguments: impl IntoIterator<Item: Into<Expr>>) -> Expr {
        Expr::new(Form::Given(self.0.clone()), list(arguments))
    }

    /// The same function, which may give different results for the same arguments.
    #[must_use]
    pub fn not_deterministic(self) -> Self {
        UserFunction { is_deterministic: false, ..UserFunction::clone(&self.0) }.into()
    }

    pub(crate) fn named(&self, name: &str) -> UserFunction {
        UserFunction { name: name.into(), ..UserFunction::clone(&self.0) }
    }
}

#[doc(hidden)]
impl From<UserFunction> for Function {
    fn from(function: UserFunction) -> Self {
        Self(function.into())
    }
}

/// A process function with the declarations of its state and its outputs.
#[derive(Clone, Debug)]
#[must_use]
pub struct Process {
    name: String,
    code: ProcessCode,
    states: Vec<(String, Collection, Vec<DataType>, Origin)>,
    output: Option<(String, Origin)>,
    side_outputs: Vec<(String, String, Origin)>,
}

impl Process {
    /// One for generated code, which makes the default value of the type at a path such as `"crate::Fraud"`.
    pub fn at(name: &str, path: &str) -> Self {
        Self::with_code(name, ProcessCode::Path(path.into()))
    }

    #[doc(hidden)]
    pub fn with_code(name: &str, code: ProcessCode) -> Self {
        Self { name: name.into(), code, states: Vec::new(), output: None, side_outputs: Vec::new() }
    }

    /// Gives each key one value of this type, under a name.
    #[track_caller]
    pub fn value_state(self, name: &str, ty: impl Into<DataType>) -> Self {
        self.state(name, Collection::Value, vec![ty.into()])
    }

    /// Gives each key a list.
    #[track_caller]
    pub fn list_state(self, name: &str, element: impl Into<DataType>) -> Self {
        self.state(name, Collection::List, vec![element.into()])
    }

    /// Gives each key a map, which keeps its entries in the order of their keys.
    #[track_caller]
    pub fn map_state(self, name: &str, key: impl Into<DataType>, value: impl Into<DataType>) -> Self {
        self.state(name, Collection::OrderedMap, vec![key.into(), value.into()])
    }

    /// The columns that it emits, as in `"amount DOUBLE, reason STRING"`.
    #[track_caller]
    pub fn output(self, columns: &str) -> Self {
        Self { output: Some((columns.into(), Origin::here())), ..self }
    }

    /// The same for a further output, which [`Table::side_output`](crate::api::Table::side_output) reads.
    #[track_caller]
    pub fn side_output(mut self, name: &str, columns: &str) -> Self {
        self.side_outputs.push((name.into(), columns.into(), Origin::here()));
        self
    }

    #[track_caller]
    fn state(mut self, name: &str, collection: Collection, types: Vec<DataType>) -> Self {
        self.states.push((name.into(), collection, types, Origin::here()));
        self
    }
}

impl Translator<'_> {
    pub(crate) fn process_function(&mut self, process: &Process) -> Result<ProcessFunction> {
        let (name, code, span) = (process.name.clone(), process.code.clone(), self.span());
        if let ProcessCode::Path(path) = &code
            && !is_rust_path(path)
        {
            return Err(Diagnostic::new(span, format!("'{path}' is not the path of a Rust type"))
                .help("write it like crate::Fraud"));
        }
        let Some((columns, origin)) = &process.output else {
            return Err(
                Diagnostic::new(span, format!("`{name}` has no output")).help("declare its columns with `output`")
            );
        };
        let (mut states, mut outputs) = (Vec::<StateDeclaration>::new(), Vec::<Field>::new());
        let repeated =
            |what: &str, name: &str, span| Diagnostic::new(span, format!("the {what} `{name}` is declared twice"));
        for (name, collection, types, origin) in &process.states {
            if states.iter().any(|other| other.name == *name) {
                return Err(repeated("state", name, self.span_at(origin)));
            }
            let fields = types
                .iter()
                .rev()
                .zip(["value", "key"])
                .map(|(ty, part)| Ok(Field::new(part, self.data_type(ty, origin)?)));
            let ty = Kind::row(fields.collect::<Result<_>>()?).not_null();
            states.push(StateDeclaration { name: name.clone(), collection: *collection, ty });
        }
        let others = process.side_outputs.iter().map(|(name, columns, origin)| (name.as_str(), columns, origin));
        for (name, columns, origin) in [("$output", columns, origin)].into_iter().chain(others) {
            if outputs.iter().any(|other| other.name == name) {
                return Err(repeated("side output", name, self.span_at(origin)));
            }
            outputs.push(Field::new(name, self.data_type(&format!("ROW({columns})").into(), origin)?));
        }
        Ok(ProcessFunction { name, code, states, outputs })
    }
}
