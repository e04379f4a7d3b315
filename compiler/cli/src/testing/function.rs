//! Takes the place of a function in Rust, which only `flinkc build` can compile.

use std::sync::Arc;

use flinkc_core::{Context, Error, Value};
use flinkc_functions::declaration::Site;
use flinkc_functions::user::{Callable, Encoded, Implementation};
use flinkc_plan::catalog::{FunctionKind, UserFunction};
use flinkc_plan::{Diagnostic, Result};

use super::file::{Action, Step};
use super::grid::render;
use super::values::{encode, text_of};

/// The rows of the `function` steps: the arguments of each call, and then its result.
struct Answers {
    function: UserFunction,
    rows: Vec<Vec<Option<Vec<u8>>>>,
}

/// The code for each of the functions that a script calls.
pub fn stand_ins(called: &[&UserFunction], steps: &[&Step<'_>]) -> Result<Vec<(UserFunction, Implementation)>> {
    let mut all = Vec::from_iter(called.iter().map(|&it| Answers { function: it.clone(), rows: Vec::new() }));
    for step in steps {
        let (Action::Function(name), Some((header, lines))) = (step.action, step.lines.split_first()) else { continue };
        let is_named = |function: &UserFunction| function.name.eq_ignore_ascii_case(name.text);
        let fits = |function: &UserFunction| is_named(function) && function.parameters.len() + 1 == header.cells.len();
        let Some(function) = called.iter().find(|function| is_named(function)) else {
            let error = Diagnostic::new(name.span, format!("the script calls no function `{}` in Rust", name.text));
            return Err(error.help("remove this step").suggest(name.text, called.iter().map(|it| &it.name)));
        };
        if !called.iter().any(|function| fits(function)) {
            let error = Diagnostic::new(header.span, format!("these columns do not fit {function}"));
            return Err(error.help("give one for each argument, and then one for the result"));
        }
        for Answers { function, rows } in all.iter_mut().filter(|answers| fits(&answers.function)) {
            for line in lines {
                let types = function.parameters.iter().chain([&function.result]);
                rows.push(line.cells.iter().zip(types).map(|(cell, ty)| encode(cell, ty)).collect::<Result<_>>()?);
            }
        }
    }
    Ok(all.into_iter().map(|it| (it.function.clone(), Implementation::Callable(Arc::new(it)))).collect())
}

/// The refusal of a function for which no rows can stand. It points into the script.
pub fn refusal(function: &UserFunction) -> Option<Diagnostic> {
    let message = format!("`{}` is an aggregate in Rust, which a test cannot replace", function.name);
    let error = Diagnostic::new(function.span, message).help("test the script from Rust, with `flink_sql!`");
    (function.kind == FunctionKind::Aggregate).then_some(error)
}

impl Callable for Answers {
    fn call<'a>(&self, cx: &'a Context, _: &'a Site, arguments: &[Encoded<'a>]) -> flinkc_core::Result<Encoded<'a>> {
        // A test's own rows come after those that all tests share.
        let mut answers = self.rows.iter().rev().filter_map(|row| row.split_last());
        if let Some((result, _)) =
            answers.find(|(_, given)| given.iter().map(Option::as_deref).eq(arguments.iter().copied()))
        {
            return Ok(result.as_ref().map(|bytes| &*cx.bytes(bytes)));
        }
        let UserFunction { name, parameters, .. } = &self.function;
        let texts = arguments.iter().zip(parameters).map(|(bytes, ty)| bytes.map(|it| text_of(Value::new(ty, it))));
        let error =
            Error::new(format!("the test has no answer of `{name}` for {}", render([&texts.collect()]).concat()));
        Err(error.with_help(format!("add a row with those arguments and the result to a step `function {name}`")))
    }
}
