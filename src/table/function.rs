//! Rust functions as values of the Table API. Their SQL types follow from their Rust types, as the widest of each
//! family: a `Decimal` is a `DECIMAL(38, 18)`. For other types, declare the function with `CREATE FUNCTION`.

use std::sync::Arc;

use flinkc_core::{Field, Given, Kind};
use flinkc_functions::user::Implementation;
use flinkc_plan::Span;
use flinkc_plan::catalog::{FunctionKind, UserFunction};

use super::{Function, Process};
use crate::convert::Shape;
use crate::function::{Aggregating, Scalar, Signature, Tabular};
use crate::process::{ProcessFunction, process_code};
use crate::{Aggregate, Retract, ScalarFunction, TableFunction};

/// A scalar function. For `map`, it may return a tuple.
///
/// # Panics
/// Here and below, if the function returns a `jit::Value`, which has no one SQL type.
#[track_caller]
pub fn scalar_function<S: 'static>(name: &str, function: impl ScalarFunction<S>) -> Function {
    let function = Scalar::new(function);
    declare(name, FunctionKind::Scalar, function.signature, Implementation::Callable(Arc::new(function)))
}

/// A table function, for `join_lateral` and `flat_map`.
#[track_caller]
pub fn table_function<S: 'static>(name: &str, function: impl TableFunction<S>) -> Function {
    let function = Tabular::new(function);
    declare(name, FunctionKind::Table, function.signature, Implementation::Callable(Arc::new(function)))
}

/// An aggregate function for inputs that only insert. For `flat_aggregate`, its result is a `Vec` of rows.
#[track_caller]
pub fn aggregate_function<A: Aggregate>(name: &str) -> Function {
    aggregate(name, Aggregating::<A>::inserting())
}

/// An aggregate function for any input.
#[track_caller]
pub fn retractable_aggregate_function<A: Retract>(name: &str) -> Function {
    aggregate(name, Aggregating::<A>::retracting())
}

/// A process function, whose state and outputs are still to be declared. A restore finds its state by the name.
pub fn process_function(name: &str, function: impl ProcessFunction) -> Process {
    Process::with_code(name, process_code(function))
}

#[track_caller]
fn aggregate<A: Aggregate>(name: &str, function: Aggregating<A>) -> Function {
    declare(name, FunctionKind::Aggregate, function.signature, Implementation::Accumulating(Arc::new(function)))
}

#[track_caller]
fn declare(name: &str, kind: FunctionKind, Signature { input, output }: Signature, code: Implementation) -> Function {
    let shapes = if let Shape::Row(shapes) = input { shapes } else { std::slice::from_ref(&input) };
    let parameters: Option<Vec<_>> = shapes.iter().map(|shape| shape.to_type()).collect();
    let takes_any = parameters.is_none() && shapes.iter().all(|shape| matches!(shape, Shape::Any));
    let (Some(result), true) = (output.to_type(), parameters.is_some() || takes_any) else {
        panic!("`{name}` returns a `jit::Value`, or takes one beside other types; declare it with CREATE FUNCTION");
    };
    let result = match (kind, &result.kind) {
        (FunctionKind::Table, Kind::Row(_)) => Kind::array(result.with_nullable(false)).nullable(),
        (FunctionKind::Table, _) => Kind::array(Kind::row(vec![Field::new("f0", result)]).not_null()).nullable(),
        _ => result,
    };
    let (name, code, parameters) = (name.into(), Some(Given(Arc::new(code))), parameters.unwrap_or_default());
    let (path, is_deterministic, span) = (String::new(), true, Span::default());
    UserFunction { name, path, code, kind, parameters, takes_any, result, is_deterministic, span }.into()
}
