//! JSON that is built in several steps.

use flinkc_functions::json::build::{json, json_array, json_object, json_string};
use flinkc_plan::{Expr, Op, Plan, Relation};

/// Nests a column that a subquery or view made with a JSON constructor, as if the call stood in its place.
/// Flink does so because it merges projections before it decides what to quote.
pub fn nest_constructed(expr: &Expr, input: &Plan) -> Expr {
    match expr.as_call() {
        Some((Op::Builtin(function), [value])) if **function == json_string::DECLARATION && is_json(value, input) => {
            value.clone()
        }
        _ => expr.map_arguments(|argument| nest_constructed(argument, input)),
    }
}

fn is_json<'a>(mut expr: &'a Expr, mut input: &'a Plan) -> bool {
    while let Some(index) = expr.as_column() {
        match &input.relation {
            Relation::Project(exprs) => expr = &exprs[index],
            Relation::Filter(_) => {}
            _ => return false,
        }
        input = &input.inputs[0];
    }
    let constructors = [&json_object::DECLARATION, &json_array::DECLARATION, &json::DECLARATION];
    matches!(expr.as_call(), Some((Op::Builtin(function), _)) if constructors.contains(function))
}
