//! The clauses of the JSON functions. Each becomes arguments, in the order that the declaration takes them.

use flinkc_core::{DataType, Kind};
use flinkc_plan::{Diagnostic, Result, Span};
use sqlparser::ast as sql;
use sqlparser::tokenizer::Token;

use super::reader::Reader;
use super::tokens::is_keyword;
use crate::ast::{Call, Expr, ExprKind, Name};

/// The calls whose text is nested in an object or array as it is, and not as a string.
const CONSTRUCTORS: [&str; 3] = ["JSON_OBJECT", "JSON_ARRAY", "JSON"];
const ON_NULL: [&str; 2] = ["NULL ON NULL", "ABSENT ON NULL"];

impl Reader<'_, '_> {
    /// Reads `IS [NOT] JSON [kind]` if it goes on here, after `left`.
    pub fn is_json(&mut self, left: &sql::Expr) -> Result<Option<Expr>> {
        let operator = self.here();
        let Some(form) = self.eat_any(&["IS JSON", "IS NOT JSON"]) else { return Ok(None) };
        let (text, kind) = (self.dialect.expr(left, operator)?, self.eat_any(&["VALUE", "SCALAR", "ARRAY", "OBJECT"]));
        let span = self.since(text.span);
        let arguments = vec![text, Self::keyword_argument(kind.unwrap_or("VALUE"), span)];
        Ok(Some(Expr::call("IS_JSON", arguments, span).negated_if(form.contains("NOT"))))
    }

    pub fn json_exists_arguments(&mut self) -> Result<Vec<Expr>> {
        let (json, path) = self.json_and_path()?;
        let on_error = self.eat_any(&["TRUE", "FALSE", "UNKNOWN", "ERROR"]);
        if on_error.is_some() {
            self.expect("ON ERROR")?;
        }
        Ok(vec![json, path, Self::keyword_argument(on_error.unwrap_or("FALSE"), self.here())])
    }

    pub fn json_value_arguments(&mut self) -> Result<Vec<Expr>> {
        let ((json, path), ty) = (self.json_and_path()?, self.returning()?);
        let mut arguments = vec![json, path];
        for (behavior, default) in self.fallbacks(&["NULL", "ERROR", "DEFAULT"])? {
            let cast = |value: Expr| Expr {
                span: value.span,
                kind: ExprKind::Cast { value: Box::new(value), to: ty.clone(), or_null: false },
            };
            arguments.push(Self::keyword_argument(behavior, self.here()));
            arguments.push(default.map_or_else(|| null(&ty, self.here()), cast));
        }
        Ok(arguments)
    }

    pub fn json_query_arguments(&mut self) -> Result<Vec<Expr>> {
        let ((json, path), ty) = (self.json_and_path()?, self.returning()?);
        let wrapper = self.eat_any(&["WITHOUT", "WITH CONDITIONAL", "WITH UNCONDITIONAL", "WITH"]);
        if wrapper.is_some() {
            self.eat("ARRAY");
            self.expect("WRAPPER")?;
        }
        let wrapper = match wrapper {
            None | Some("WITHOUT") => "WITHOUT",
            Some("WITH CONDITIONAL") => "CONDITIONAL",
            _ => "UNCONDITIONAL",
        };
        let [(on_empty, _), (on_error, _)] = self.fallbacks(&["NULL", "ERROR", "EMPTY ARRAY", "EMPTY OBJECT"])?;
        let keywords = [wrapper, on_empty, on_error].map(|word| Self::keyword_argument(word, self.here()));
        Ok([json, path, null(&ty, self.here())].into_iter().chain(keywords).collect())
    }

    pub fn json_object_arguments(&mut self) -> Result<Vec<Expr>> {
        self.json_items("NULL", |reader| Ok(vec![reader.json_key()?, reader.as_json()?]))
    }

    /// Reads `JSON_ARRAYAGG` or `JSON_OBJECTAGG`. Its last argument is JSON that is NULL only if it is to be absent.
    pub fn json_aggregate(&mut self, name: &str) -> Result<Expr> {
        let (start, is_object) = (self.advance(), name == "JSON_OBJECTAGG");
        self.expect_token(&Token::LParen)?;
        let mut call = Call::new(Name { text: name.into(), span: start }, Vec::new());
        call.distinct = self.eat("DISTINCT");
        call.arguments.extend(is_object.then(|| self.json_key()).transpose()?);
        let mut json = self.as_json()?;
        if self.eat("ORDER BY") {
            call.order = self.sort_keys()?;
        }
        if self.on_null(if is_object { "NULL" } else { "ABSENT" }) == "NULL" {
            let span = json.span;
            json = Expr::call("COALESCE", vec![json, Expr::literal(flinkc_plan::Expr::text("null"), span)], span);
        }
        call.arguments.push(json);
        self.expect_token(&Token::RParen)?;
        self.call_clauses(&mut call)?;
        Ok(Expr { kind: ExprKind::Call(Box::new(call)), span: self.since(start) })
    }

    pub fn json_array_arguments(&mut self) -> Result<Vec<Expr>> {
        self.json_items("ABSENT", |reader| Ok(vec![reader.as_json()?]))
    }

    pub fn json_string(&mut self) -> Result<Expr> {
        let start = self.advance();
        self.expect_token(&Token::LParen)?;
        let json = self.as_json()?;
        self.expect_token(&Token::RParen)?;
        Ok(Expr { span: self.since(start), ..json })
    }

    /// The name of a member, up to its value.
    fn json_key(&mut self) -> Result<Expr> {
        // KEY may also be the name of a column.
        let starts_key = matches!(self.peek(1), Token::Word(_) | Token::SingleQuotedString(_) | Token::LParen);
        if starts_key && !is_keyword(self.peek(1), "VALUE") {
            self.eat("KEY");
        }
        let key = self.expr()?;
        if !self.eat("VALUE") && !self.eat_token(&Token::Colon) {
            return Err(self.expected("VALUE").help("write a member as 'name' VALUE value"));
        }
        Ok(key)
    }

    /// The first word of the `ON NULL` clause.
    fn on_null(&mut self, default: &'static str) -> &'static str {
        self.eat_any(&ON_NULL).map_or(default, |clause| clause.trim_end_matches(" ON NULL"))
    }

    fn as_json(&mut self) -> Result<Expr> {
        let value = self.expr()?;
        Ok(as_json(value, self.eat("FORMAT JSON")))
    }

    /// The word of the `ON NULL` clause, then the arguments of each item before it.
    fn json_items(&mut self, default: &'static str, item: fn(&mut Self) -> Result<Vec<Expr>>) -> Result<Vec<Expr>> {
        let is_empty = self.is_at(&Token::RParen) || ON_NULL.iter().any(|clause| self.is_at_keywords(clause));
        let items = if is_empty { Vec::new() } else { self.list(item)? };
        let on_null = self.on_null(default);
        Ok([Self::keyword_argument(on_null, self.here())].into_iter().chain(items.into_iter().flatten()).collect())
    }

    fn json_and_path(&mut self) -> Result<(Expr, Expr)> {
        let json = self.expr()?;
        self.expect_token(&Token::Comma).map_err(|error| error.help("give a path too, such as '$.name'"))?;
        Ok((json, self.expr()?))
    }

    fn returning(&mut self) -> Result<DataType> {
        if self.eat("RETURNING") { self.data_type() } else { Ok(Kind::STRING.nullable()) }
    }

    /// The behavior `ON EMPTY` and the one `ON ERROR`, each with its value if it is `DEFAULT`.
    fn fallbacks(&mut self, behaviors: &[&'static str]) -> Result<[(&'static str, Option<Expr>); 2]> {
        let mut clauses = [None, None];
        while let (start, Some(behavior)) = (self.here(), self.eat_any(behaviors)) {
            let default = if behavior == "DEFAULT" { Some(self.expr()?) } else { None };
            let event = self.eat_any(&["ON EMPTY", "ON ERROR"]).ok_or_else(|| self.expected("ON EMPTY or ON ERROR"))?;
            if clauses[usize::from(event == "ON ERROR")].replace((behavior, default)).is_some() {
                return Err(Diagnostic::new(self.since(start), format!("{event} is given twice")).help("remove one"));
            }
        }
        Ok(clauses.map(|clause| clause.unwrap_or(("NULL", None))))
    }
}

/// An expression, turned into JSON text unless it is that already, or `is_marked` as that.
pub fn as_json(value: Expr, is_marked: bool) -> Expr {
    match (&value.kind, value.span) {
        (ExprKind::Call(call), _) if CONSTRUCTORS.contains(&call.name.text.as_str()) => value,
        (_, span) => Expr::call(if is_marked { "JSON" } else { "JSON_STRING" }, vec![value], span),
    }
}

/// A NULL that carries a type to the function.
fn null(ty: &DataType, span: Span) -> Expr {
    Expr::literal(flinkc_plan::Expr::null(ty.kind.clone()), span)
}
