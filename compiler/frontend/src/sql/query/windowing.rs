//! The grammar of the windowing table functions.

use flinkc_plan::{Diagnostic, Result, Span};
use sqlparser::tokenizer::Token;

use crate::ast::{Expr, Name, TableKind, TableRef, WindowFunction, Windowing};
use crate::sql::reader::Reader;
use crate::sql::tokens::is_keyword;

#[derive(Default)]
struct Arguments {
    input: Option<(TableRef, Vec<Expr>)>,
    time: Option<Name>,
    intervals: [Option<Expr>; 3],
}

impl Reader<'_, '_> {
    /// Reads `TUMBLE(...)` or its like if one starts here, with or without `TABLE(...)` around it.
    pub(super) fn windowing(&mut self) -> Result<Option<TableKind>> {
        let ahead = if self.is_at_keywords("TABLE") { 2 } else { 0 };
        let function = WindowFunction::ALL.into_iter().find(|function| is_keyword(self.peek(ahead), function.name()));
        let Some(function) =
            function.filter(|_| self.peek(1) == &Token::LParen && self.peek(ahead + 1) == &Token::LParen)
        else {
            return Ok(None);
        };
        let call = |reader: &mut Self| {
            let name = reader.advance();
            reader.within_parentheses(|reader| reader.window_arguments(function, name))
        };
        let windowing = if self.eat("TABLE") { self.within_parentheses(call)? } else { call(self)? };
        Ok(Some(TableKind::Windows(Box::new(windowing))))
    }

    fn window_arguments(&mut self, function: WindowFunction, call: Span) -> Result<Windowing> {
        let parameters = [&["DATA", "TIMECOL"], function.intervals()].concat();
        let usage = || {
            format!(
                "write {}(TABLE t, DESCRIPTOR(time), {})",
                function.name(),
                function.intervals().join(", ").to_lowercase()
            )
        };
        let (mut given, mut count) = (Arguments::default(), 0);
        self.list(|reader| {
            let (start, position) = (reader.here(), reader.named_parameter(&parameters)?.unwrap_or(count));
            count += 1;
            let is_repeated = match position {
                0 => given.input.replace(reader.table_argument()?).is_some(),
                1 => given.time.replace(reader.descriptor()?).is_some(),
                _ if position < parameters.len() => given.intervals[position - 2].replace(reader.expr()?).is_some(),
                _ => true,
            };
            if is_repeated {
                Err(Diagnostic::new(reader.since(start), "this argument is one too many").help(usage()))
            } else {
                Ok(())
            }
        })?;
        let missing =
            |name: &str| Diagnostic::new(call, format!("{} lacks its argument {name}", function.name())).help(usage());
        let ((input, partition), time) =
            (given.input.ok_or_else(|| missing("DATA"))?, given.time.ok_or_else(|| missing("TIMECOL"))?);
        if let Some((name, _)) =
            function.required_intervals().iter().zip(&given.intervals).find(|(_, given)| given.is_none())
        {
            return Err(missing(name));
        }
        Ok(Windowing { function, input, partition, time, intervals: given.intervals.into_iter().flatten().collect() })
    }

    /// Reads `NAME =>` if it is here, and gives the position of that parameter.
    fn named_parameter(&mut self, parameters: &[&str]) -> Result<Option<usize>> {
        if self.peek(1) != &Token::RArrow {
            return Ok(None);
        }
        let Name { text, span } = self.name()?;
        self.advance();
        let position = parameters.iter().position(|parameter| parameter.eq_ignore_ascii_case(&text));
        position
            .map(Some)
            .ok_or_else(|| Diagnostic::new(span, format!("there is no parameter `{text}`")).suggest(&text, parameters))
    }

    fn table_argument(&mut self) -> Result<(TableRef, Vec<Expr>)> {
        let (start, _) = (self.here(), self.eat("TABLE"));
        let table = if self.is_at(&Token::LParen) {
            TableRef {
                kind: TableKind::Subquery(Box::new(self.within_parentheses(Self::query)?)),
                alias: None,
                span: self.since(start),
            }
        } else {
            self.named_table()?
        };
        let partition = if self.eat("PARTITION BY") { self.expr()?.into_fields() } else { Vec::new() };
        Ok((table, partition))
    }

    fn descriptor(&mut self) -> Result<Name> {
        self.expect("DESCRIPTOR")?;
        self.within_parentheses(|reader| reader.path().map(|path| path.last().clone()))
    }
}
