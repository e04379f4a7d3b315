//! The grammar of `MATCH_RECOGNIZE`.

use flinkc_core::nfa::{Pattern, Skip};
use flinkc_plan::{Diagnostic, Result};
use sqlparser::tokenizer::Token;

use crate::ast::{MatchRecognize, Name, TableRef};
use crate::sql::reader::Reader;

/// What `AFTER MATCH SKIP` says, before its variable is known.
type WrittenSkip = (fn(u32) -> Skip, Option<Name>);

impl Reader<'_, '_> {
    /// What is inside the parentheses of the clause.
    pub(super) fn match_recognize(&mut self, input: TableRef) -> Result<MatchRecognize> {
        let partition = if self.eat("PARTITION BY") { self.list(Self::expr)? } else { Vec::new() };
        self.expect("ORDER BY").map_err(|error| error.help("a pattern needs its rows in order of time"))?;
        let order = self.sort_keys()?;
        let measure = |reader: &mut Self| Ok((reader.expr()?, reader.expect("AS").and_then(|()| reader.name())?));
        let measures = if self.eat("MEASURES") { self.list(measure)? } else { Vec::new() };
        self.refuse("ALL ROWS PER MATCH")?;
        self.eat("ONE ROW PER MATCH");
        let (skip, target) = self.skip()?;

        self.expect("PATTERN")?;
        let (start, mut variables) = (self.here(), Vec::new());
        let pattern = self.within_parentheses(|reader| reader.alternatives(&mut variables))?;
        let pattern_span = self.since(start);
        let within = self.eat("WITHIN").then(|| self.expr()).transpose()?;
        self.refuse("SUBSET")?;
        let definition = |reader: &mut Self| Ok((reader.name()?, reader.expect("AS").and_then(|()| reader.expr())?));
        let definitions: Vec<(Name, _)> = if self.eat("DEFINE") { self.list(definition)? } else { Vec::new() };

        let position = |name: &Name| {
            let unknown = || {
                Diagnostic::new(name.span, format!("the pattern has no variable `{}`", name.text))
                    .suggest(&name.text, &variables)
            };
            variables.iter().position(|variable| *variable == name.text).ok_or_else(unknown)
        };
        definitions.iter().try_for_each(|(name, _)| position(name).map(drop))?;
        let skip = skip(target.as_ref().map_or(Ok(0), position)? as u32);
        let pattern_text = self.dialect.tokens.text(pattern_span).split_whitespace().collect::<Vec<_>>().join(" ");
        Ok(MatchRecognize {
            input,
            partition,
            order,
            measures,
            skip,
            pattern,
            pattern_text,
            pattern_span,
            variables,
            within,
            definitions,
        })
    }

    fn refuse(&self, keywords: &str) -> Result<()> {
        if self.is_at_keywords(keywords) { Err(Diagnostic::unsupported(self.here(), keywords)) } else { Ok(()) }
    }

    fn skip(&mut self) -> Result<WrittenSkip> {
        if !self.eat("AFTER MATCH SKIP") || self.eat("TO NEXT ROW") {
            return Ok((|_| Skip::ToNextRow, None));
        }
        match self.eat_any(&["PAST LAST ROW", "TO FIRST", "TO LAST", "TO"]) {
            Some("PAST LAST ROW") => Ok((|_| Skip::PastLastRow, None)),
            Some("TO FIRST") => Ok((Skip::ToFirst, Some(self.name()?))),
            Some(_) => Ok((Skip::ToLast, Some(self.name()?))),
            None => Err(self.expected("PAST LAST ROW, TO NEXT ROW, TO FIRST or TO LAST")),
        }
    }

    fn alternatives(&mut self, variables: &mut Vec<String>) -> Result<Pattern> {
        let mut ways = vec![self.sequence(variables)?];
        while self.eat_token(&Token::Pipe) {
            ways.push(self.sequence(variables)?);
        }
        Ok(if ways.len() == 1 { ways.remove(0) } else { Pattern::Choice(ways) })
    }

    fn sequence(&mut self, variables: &mut Vec<String>) -> Result<Pattern> {
        let mut parts = Vec::new();
        while parts.is_empty() || !matches!(self.peek(0), Token::Pipe | Token::RParen) {
            self.refuse("PERMUTE")?;
            let part = match self.peek(0) {
                Token::LParen => self.within_parentheses(|reader| reader.alternatives(variables))?,
                Token::Word(_) => {
                    let name = self.name()?.text;
                    let known = variables.iter().position(|variable| *variable == name);
                    variables.extend(known.is_none().then_some(name));
                    Pattern::Variable(known.unwrap_or(variables.len() - 1) as u32)
                }
                Token::Caret | Token::LBrace => {
                    return Err(Diagnostic::unsupported(self.here(), "an anchor or an exclusion in a pattern"));
                }
                _ => return Err(self.expected("a pattern variable")),
            };
            parts.push(self.quantified(part)?);
        }
        Ok(if parts.len() == 1 { parts.remove(0) } else { Pattern::Sequence(parts) })
    }

    fn quantified(&mut self, body: Pattern) -> Result<Pattern> {
        let (start, question_mark) = (self.here(), Token::Placeholder("?".into()));
        let (least, most) = match () {
            () if self.eat_token(&Token::Mul) => (0, None),
            () if self.eat_token(&Token::Plus) => (1, None),
            () if self.eat_token(&question_mark) => (0, Some(1)),
            () if self.eat_token(&Token::LBrace) => {
                if *self.peek(0) == Token::RBrace {
                    return Err(self.expected("a number of repetitions"));
                }
                let least = self.repetitions()?;
                let most = if self.eat_token(&Token::Comma) { self.repetitions()? } else { least };
                self.expect_token(&Token::RBrace)?;
                (least.unwrap_or(0), most)
            }
            () => return Ok(body),
        };
        if most.is_some_and(|most| most < least.max(1)) {
            return Err(Diagnostic::new(self.since(start), "nothing can repeat this many times")
                .help("write the lower bound first, as in {1,3}"));
        }
        Ok(Pattern::Repeat { body: Box::new(body), least, most, is_greedy: !self.eat_token(&question_mark) })
    }

    fn repetitions(&mut self) -> Result<Option<u32>> {
        let count = matches!(self.peek(0), Token::Number(..)).then(|| self.integer()).transpose()?;
        Ok(count.map(|(count, _)| count.try_into().unwrap_or(u32::MAX)))
    }
}
