//! Calls of declared functions.

mod overload;
mod signature;
mod user;

use flinkc_functions::declaration::{Argument, Function, name_of};
use flinkc_plan::aggregate::Declaration;
use flinkc_plan::{Diagnostic, Expr, Op, Result, Span};

use self::overload::Match;
use self::signature::Signature;
pub use self::user::resolve;
use super::expr::Operand;
use crate::ast::Name;

/// Flink's functions that are still missing. A name that ends in `_` stands for all that start with it.
const MISSING: &str = "BITMAP_ ML_PREDICT OBJECT_ PARSE_JSON SOURCE_WATERMARK TRY_PARSE_JSON";

/// Names that other databases have, with spaces between them, and what to write here.
const FOREIGN: &[(&str, &str)] = &[
    ("LEN LENGTH", "CHAR_LENGTH(text), or CARDINALITY(array)"),
    ("ARRAY_LENGTH SIZE", "CARDINALITY(array)"),
    ("ISNULL NVL", "COALESCE(a, b), or `a IS NULL`"),
    ("IIF IFF", "IF(condition, a, b)"),
    ("DATE", "CAST(x AS DATE)"),
    ("DAY", "DAYOFMONTH(x)"),
    ("ADD_MONTHS DATEADD DATE_ADD DATE_SUB", "TIMESTAMPADD(DAY, count, x)"),
    ("DATEDIFF DATE_DIFF", "TIMESTAMPDIFF(DAY, start, end)"),
    ("STRFTIME TO_CHAR", "DATE_FORMAT(x, 'yyyy-MM-dd')"),
    ("GETDATE SYSDATE", "CURRENT_TIMESTAMP"),
    ("SPLIT_PART", "SPLIT_INDEX(text, separator, index), which counts from 0"),
    ("GET_JSON_OBJECT JSON_EXTRACT", "JSON_VALUE(json, '$.name'), or JSON_QUERY for an array or object"),
    ("REGEXP_LIKE RLIKE", "REGEXP(text, pattern)"),
    ("RANDOM", "RAND()"),
];

/// Refuses a name that no declaration has. `others` are further names that it may be a misspelling of.
pub fn check_name<'n>(name: &Name, others: impl Iterator<Item = &'n str>) -> Result<()> {
    let text = name.text.as_str();
    if flinkc_functions::overloads(text).next().is_some() {
        return Ok(());
    }
    if MISSING.split(' ').any(|missing| missing == text || missing.ends_with('_') && text.starts_with(missing)) {
        return Err(Diagnostic::unsupported(name.span, format!("the function {text}")));
    }
    let error = Diagnostic::new(name.span, format!("there is no function `{text}`"));
    if let Some((_, instead)) = FOREIGN.iter().find(|(names, _)| names.split(' ').any(|name| name == text)) {
        return Err(error.help(format!("use {instead}")));
    }
    let known = flinkc_functions::signatures().map(|(_, signature)| name_of(signature)).chain(others);
    Err(error.suggest(text, known))
}

/// Picks the overload that needs the mildest casts, and applies it.
pub fn call(name: &str, operands: &[Operand], span: Span) -> Result<Expr> {
    let attempt = |(function, text)| Some((function, overload::attempt(&Signature::parse(text), operands)?));
    let best = flinkc_functions::overloads(name).filter_map(attempt).min_by_key(|(_, found)| found.cost);
    let (function, found) = best.ok_or_else(|| no_overload(name, operands, span))?;
    check_constants(function, &found.arguments, operands)?;
    apply(function, found, span)
}

/// The arguments of a built-in aggregate after their casts. As in Flink, it reads no number from text.
pub fn aggregate_arguments(name: &str, declared: &Declaration, operands: &[Operand], span: Span) -> Result<Vec<Expr>> {
    let loses_meaning = |(from, to): (&Operand, &Expr)| {
        from.kind().is_text() && !to.ty.kind.is_text()
            || to.ty.kind.is_integer() && from.kind().is_numeric() && !from.kind().is_integer()
    };
    let signatures = declared.signatures.iter().copied().filter(|text| name_of(text) == name);
    let matches = signatures.clone().filter_map(|text| overload::attempt(&Signature::parse(text), operands));
    let best = matches
        .filter(|found| !operands.iter().zip(&found.arguments).any(loses_meaning))
        .min_by_key(|found| found.cost);
    best.map(|found| found.arguments).ok_or_else(|| {
        not_applicable(name, operands, signatures.map(|text| declared.syntax.unwrap_or(text)).collect(), span)
    })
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
    if !name.starts_with(char::is_alphabetic) || name == "MOD" {
        let error = Diagnostic::new(span, format!("`{name}` cannot be applied to {}", types(operands).join(" and ")));
        return error.help("CAST an operand to a type that it takes");
    }
    let forms = flinkc_functions::overloads(name).map(|(function, text)| function.syntax.unwrap_or(text));
    not_applicable(name, operands, forms.collect(), span)
}

fn types(operands: &[Operand]) -> Vec<String> {
    operands.iter().map(|operand| operand.kind().to_string()).collect()
}

fn not_applicable(name: &str, operands: &[Operand], mut forms: Vec<&str>, span: Span) -> Diagnostic {
    const MOST_LISTED: usize = 6;
    forms.dedup();
    forms.truncate(MOST_LISTED);
    Diagnostic::new(span, format!("{name} cannot be applied to ({})", types(operands).join(", ")))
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
