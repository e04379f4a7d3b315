//! The grammar of `CREATE FUNCTION`.

use flinkc_core::error::quoted;
use flinkc_core::{DataType, Field, Kind};
use flinkc_plan::catalog::{FunctionKind, UserFunction};
use flinkc_plan::{Diagnostic, Result};
use sqlparser::tokenizer::Token;

use crate::ast::Path;
use crate::sql::reader::Reader;

/// The words that Rust takes for no part of a path. `crate`, `self` and `super` may start one.
const RUST_KEYWORDS: &str = "_ Self abstract as async await become box break const continue do dyn else enum extern \
    false final fn for gen if impl in let loop macro match mod move mut override priv pub ref return static struct \
    trait true try type typeof unsafe unsized use virtual where while yield";

impl Reader<'_, '_> {
    /// Whether `AGGREGATE FUNCTION` starts so many tokens ahead.
    pub(super) fn is_at_aggregate_function(&self, ahead: usize) -> bool {
        let is_word = |ahead, word: &str| self.peek(ahead).to_string().eq_ignore_ascii_case(word);
        is_word(ahead, "AGGREGATE") && is_word(ahead + 1, "FUNCTION")
    }

    /// What follows the name in `CREATE FUNCTION`.
    pub(super) fn user_function(&mut self, name: &Path, is_aggregate: bool) -> Result<UserFunction> {
        let (span, name) = (name.span(), name.last().text.clone());
        let our_form = format!(
            "write it in Rust, and declare it like CREATE FUNCTION {name}(STRING, INT) RETURNS STRING AS 'module::{name}'"
        );
        if !self.is_at(&Token::LParen) {
            return Err(Diagnostic::new(span, "a function needs the types of its parameters and result").help(our_form));
        }
        let parameters = self.parenthesized(Self::parameter_type)?;
        self.expect("RETURNS")?;
        let (kind, result) = match (is_aggregate, self.is_at_keywords("TABLE")) {
            (false, false) => (FunctionKind::Scalar, self.data_type()?),
            (false, true) => (FunctionKind::Table, self.table_result()?),
            (true, false) => (FunctionKind::Aggregate, self.data_type()?),
            (true, true) => {
                return Err(Diagnostic::new(self.here(), "an aggregate returns a value, not a table")
                    .help("return an ARRAY of rows, and UNNEST it"));
            }
        };
        let is_deterministic = self.eat_any(&["DETERMINISTIC", "NOT DETERMINISTIC"]) != Some("NOT DETERMINISTIC");
        self.expect("AS")?;
        let (path, path_span) = self.string()?;
        if self.eat("LANGUAGE") && !self.eat("RUST") || self.is_at_keywords("USING") {
            return Err(Diagnostic::new(self.here(), "a function must be written in Rust").help(our_form));
        }
        if !is_rust_path(&path) {
            let message = format!("{} is not the path of a Rust function", quoted(&path));
            return Err(Diagnostic::new(path_span, message).help(our_form));
        }
        Ok(UserFunction { name, path, code: None, kind, parameters, takes_any: false, result, is_deterministic, span })
    }

    /// `TABLE(name TYPE, ...)`, as an array of rows.
    fn table_result(&mut self) -> Result<DataType> {
        let start = self.advance();
        let mut names = std::collections::HashSet::new();
        let columns = self.parenthesized(|reader| {
            let name = reader.name()?;
            if !names.insert(name.text.clone()) {
                return Err(Diagnostic::new(name.span, format!("this table has two columns named `{}`", name.text)));
            }
            Ok(Field::new(name.text, reader.data_type()?))
        })?;
        if columns.is_empty() {
            return Err(Diagnostic::new(self.since(start), "this table has no columns"));
        }
        Ok(Kind::array(Kind::row(columns).not_null()).nullable())
    }

    /// A type, perhaps after a name, which only serves the reader of the script.
    fn parameter_type(&mut self) -> Result<DataType> {
        let continues_a_type = ["PRECISION", "VARYING", "WITH", "WITHOUT", "NOT", "NULL"];
        let (is_word, second) = (matches!(self.peek(1), Token::Word(_)), self.peek(1).to_string().to_uppercase());
        let is_suffix = matches!(second.as_str(), "ARRAY" | "MULTISET") && self.peek(2) != &Token::Lt;
        let is_interval = self.is_at_keywords("INTERVAL");
        if is_word && !is_suffix && !is_interval && !continues_a_type.contains(&second.as_str()) {
            self.name()?;
        }
        self.data_type()
    }
}

/// Whether `path` is identifiers with `::` between them, and so can stand in generated code as it is.
pub fn is_rust_path(path: &str) -> bool {
    let is_identifier = |part: &&str| {
        part.starts_with(|first: char| !first.is_ascii_digit())
            && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
            && !RUST_KEYWORDS.split(' ').chain(["crate", "self", "super"]).any(|keyword| keyword == *part)
    };
    let parts: Vec<&str> = path.split("::").collect();
    let root = usize::from(parts.len() > 1 && matches!(parts[0], "" | "crate"));
    let parents = parts.iter().take_while(|part| **part == "super").count();
    let names = &parts[root.max(parents).max(usize::from(parts[0] == "self"))..];
    !names.is_empty() && names.iter().all(is_identifier)
}

#[cfg(test)]
mod tests {
    use super::is_rust_path;

    #[test]
    fn only_a_plain_path_is_taken() {
        for path in ["f", "a::b_2", "crate::f", "::std::cmp::max", "super::super::f", "self::f"] {
            assert!(is_rust_path(path), "{path}");
        }
        for path in ["", "com.acme.F", "a::", "a:::b", "f()", "1a", "a::fn", "crate", "a::crate::f", "a b", "f::<u8>"] {
            assert!(!is_rust_path(path), "{path}");
        }
    }
}
