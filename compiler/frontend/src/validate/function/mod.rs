//! Calls of declared functions.

mod overload;
mod signature;
mod user;

use flinkc_functions::declaration::{Argument, Function, name_of};
use flinkc_plan::{Diagnostic, Expr, Op, Result, Span};

use self::overload::Match;
use self::signature::Signature;
use super::expr::Operand;
use crate::ast::Name;

/// Flink's functions that are still missing. A name that ends in `_` stands for all that start with it.
const MISSING: &str = "ARRAY_AGG BITMAP_ COLLECT CUME_DIST CURRENT_WATERMARK DENSE_RANK FIRST_VALUE GROUPING GROUPING_ID HOP \
    HOP_ JSON_ARRAYAGG JSON_OBJECTAGG LAG LAST_VALUE LEAD LISTAGG ML_PREDICT NTILE OBJECT_ PARSE_JSON PERCENTILE PERCENT_RANK \
    RANK ROW_NUMBER SESSION SESSION_ SOURCE_WATERMARK STDDEV STDDEV_ SUM0 TRY_PARSE_JSON TUMBLE TUMBLE_ VARIANCE VAR_";

/// Refuses a name that no declaration has. `others` are further names that it may be a misspelling of.
pub fn check_name<'n>(name: &Name, others: impl Iterator<Item = &'n str>) -> Result<()> {
    let text = name.text.as_str();
    if flinkc_functions::overloads(text).next().is_some() {
        return Ok(());
    }
    if MISSING.split(' ').any(|missing| missing == text || missing.ends_with('_') && text.starts_with(missing)) {
        return Err(Diagnostic::unsupported(name.span, format!("the function {text}")));
    }
    let known = flinkc_functions::signatures().map(|(_, signature)| name_of(signature)).chain(others);
    Err(Diagnostic::new(name.span, format!("there is no function `{text}`")).suggest(text, known))
}

/// Picks the overload that needs the mildest casts, and applies it.
pub fn call(name: &str, operands: &[Operand], span: Span) -> Result<Expr> {
    let attempt = |(function, text)| Some((function, overload::attempt(&Signature::parse(text), operands)?));
    let best = flinkc_functions::overloads(name).filter_map(attempt).min_by_key(|(_, found)| found.cost);
    let (function, found) = best.ok_or_else(|| no_overload(name, operands, span))?;
    check_constants(function, &found.arguments, operands)?;
    apply(function, found, span)
}

fn check_constants(function: &Function, arguments: &[Expr], operands: &[Operand]) -> Result<()> {
    for ((parameter, argument), operand) in function.abi.parameters.iter().zip(arguments).zip(operands) {
        if let (Some(check), Some(value)) = (parameter.check, argument.as_value()) {
            check(&value.text()).map_err(|error| Diagnostic::from_error(operand.span, &error))?;
        }
    }
    Ok(())
}

fn apply(function: &'static Function, Match { arguments, result, .. }: Match, span: Span) -> Result<Expr> {
    let result = match function.returns {
        Some(rule) => {
            let seen: Vec<_> =
                arguments.iter().map(|argument| Argument { ty: &argument.ty, constant: argument.as_value() }).collect();
            rule(&seen).map_err(|error| Diagnostic::from_error(span, &error))?.kind
        }
        None => result.expect("a declaration without a rule states its result's type"),
    };
    let makes_null =
        |(index, argument): (usize, &Expr)| argument.ty.nullable && !function.abi.parameter(index).nullable;
    let nullable =
        function.abi.result.is_some_and(|result| result.nullable) || arguments.iter().enumerate().any(makes_null);
    Ok(Expr::call(Op::Builtin(function), arguments, result.with_nullable(nullable)))
}

fn no_overload(name: &str, operands: &[Operand], span: Span) -> Diagnostic {
    const MOST_LISTED: usize = 6;
    let types: Vec<_> = operands.iter().map(|operand| operand.kind().to_string()).collect();
    if !name.starts_with(char::is_alphabetic) || name == "MOD" {
        let error = Diagnostic::new(span, format!("`{name}` cannot be applied to {}", types.join(" and ")));
        return error.help("CAST an operand to a type that it takes");
    }
    let mut forms: Vec<_> =
        flinkc_functions::overloads(name).map(|(function, text)| function.syntax.unwrap_or(text)).collect();
    forms.dedup();
    forms.truncate(MOST_LISTED);
    Diagnostic::new(span, format!("{name} cannot be applied to ({})", types.join(", ")))
        .help(format!("it takes {}", forms.join(", or ")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_signature_fits_its_rust_function() {
        for (function, text) in flinkc_functions::signatures() {
            let signature = Signature::parse(text);
            assert_eq!(signature.parameters.len(), function.abi.parameters.len(), "{text}");
            assert_eq!(!signature.repeated.is_empty(), function.abi.variadic, "{text}");
            assert!(function.returns.is_some() || signature.result().is_some(), "{text}");
        }
    }
}
