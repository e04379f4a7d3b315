//! Interval literals.

use flinkc_core::Kind;
use flinkc_core::error::quoted;
use flinkc_core::types::Decimal;
use flinkc_core::value::Fixed;
use flinkc_plan::{Diagnostic, Result, Span};
use sqlparser::dialect::{Dialect, Precedence};
use sqlparser::tokenizer::Token;

use super::reader::Reader;
use super::tokens::is_keyword;
use crate::ast::{Expr, ExprKind};

/// A unit's name, its size in months or milliseconds, and the character before it in a compound literal.
type Unit = (&'static str, i64, char);

const YEAR_TO_MONTH: &[Unit] = &[("YEAR", 12, ' '), ("MONTH", 1, '-')];
const DAY_TO_SECOND: &[Unit] =
    &[("DAY", 86_400_000, ' '), ("HOUR", 3_600_000, ' '), ("MINUTE", 60_000, ':'), ("SECOND", 1000, ':')];
const FAMILIES: [(Kind, &[Unit]); 5] = [
    (Kind::IntervalMonths, YEAR_TO_MONTH),
    (Kind::IntervalMonths, &[("QUARTER", 3, ' ')]),
    (Kind::IntervalMillis, DAY_TO_SECOND),
    (Kind::IntervalMillis, &[("WEEK", 7 * 86_400_000, ' ')]),
    (Kind::IntervalMillis, &[("MILLISECOND", 1, ' ')]),
];

/// The units of an interval, such as `DAY TO MINUTE`.
pub struct Qualifier {
    kind: Kind,
    units: &'static [Unit],
}

impl Qualifier {
    pub fn kind(self) -> Kind {
        self.kind
    }

    /// The months or milliseconds that `text` states.
    fn amount(&self, text: &str) -> Option<i64> {
        let text = text.trim();
        let mut rest = text.strip_prefix(['-', '+']).unwrap_or(text);
        let mut total = 0i64;
        for (position, &(name, size, _)) in self.units.iter().enumerate() {
            let field;
            (field, rest) = self.units.get(position + 1).map_or(Some((rest, "")), |next| rest.split_once(next.2))?;
            if !field.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.' && name == "SECOND") {
                return None;
            }
            let field: Decimal = field.parse().ok()?;
            let amount = field.unscaled().checked_mul(size.into())? / 10i128.pow(field.scale().into());
            let amount =
                i64::try_from(amount).ok().filter(|&amount| position == 0 || amount < self.units[position - 1].1)?;
            total = total.checked_add(amount)?;
        }
        let fits = self.kind == Kind::IntervalMillis || i32::try_from(total).is_ok();
        fits.then_some(if text.starts_with('-') { -total } else { total })
    }

    fn literal(&self, amount: i64, span: Span) -> Expr {
        Expr::literal(flinkc_plan::Expr::literal(self.kind.clone(), &Fixed::integer(&self.kind, amount.into())), span)
    }
}

impl Reader<'_, '_> {
    /// What follows `INTERVAL`: a literal, or a number of units.
    pub fn interval(&mut self, start: Span) -> Result<Expr> {
        let is_signed = matches!(self.peek(0), Token::Minus | Token::Plus);
        if !matches!(self.peek(is_signed.into()), Token::SingleQuotedString(_)) {
            let count = self.expr_above(self.dialect.prec_value(Precedence::MulDivModOp))?;
            let (qualifier, span) = (self.interval_qualifier()?, self.since(start));
            return Ok(Expr::call("*", vec![count, qualifier.literal(qualifier.units[0].1, span)], span));
        }
        let negated = !self.eat_token(&Token::Plus) && self.eat_token(&Token::Minus);
        let ((text, text_span), qualifier) = (self.string()?, self.interval_qualifier()?);
        let amount = qualifier.amount(&text).ok_or_else(|| {
            let form: String = qualifier.units.iter().map(|(name, _, before)| format!("{before}{name}")).collect();
            Diagnostic::new(text_span, format!("{} is not such an interval", quoted(&text)))
                .help(format!("write it as '{}', with each later field within its range", form[1..].to_lowercase()))
        })?;
        Ok(qualifier.literal(if negated { -amount } else { amount }, self.since(start)))
    }

    /// Reads `(end - start) DAY` or its like, if that starts here.
    pub fn difference_as_interval(&mut self) -> Result<Option<Expr>> {
        let (start, tokens) = (self.here(), &self.dialect.tokens);
        let is_unit = |token| YEAR_TO_MONTH.iter().chain(DAY_TO_SECOND).any(|(name, ..)| is_keyword(token, name));
        let is_count = is_keyword(&self.parser.get_current_token().token, "INTERVAL");
        if !self.is_at(&Token::LParen) || is_count || self.is_at_query(1) {
            return Ok(None);
        }
        if !matches!(tokens.slice(tokens.grow(tokens.close(start), 0, 1)), [.., (Token::RParen, _), (last, _)] if is_unit(last))
        {
            return Ok(None);
        }
        let (_, inner) = (self.advance(), self.expr()?);
        self.expect_token(&Token::RParen)?;
        let [end, begin] = match &inner.kind {
            ExprKind::Call(call) if let ("-", [end, begin]) = (&*call.name.text, &call.arguments[..]) => [end, begin],
            _ => return Ok(Some(inner)),
        };
        let (qualifier, span) = (self.interval_qualifier()?, self.since(start));
        Ok(Some(if qualifier.kind == Kind::IntervalMonths {
            let months = Expr::call(
                "TIMESTAMPDIFF",
                vec![Self::keyword_argument("MONTH", span), begin.clone(), end.clone()],
                span,
            );
            Expr::call("*", vec![months, qualifier.literal(1, span)], span)
        } else {
            // The sum is refused unless the difference is an interval.
            Expr::call("+", vec![inner, qualifier.literal(0, span)], span)
        }))
    }

    pub fn interval_qualifier(&mut self) -> Result<Qualifier> {
        for (kind, family) in FAMILIES {
            let Some(first) = self.unit_among(family)? else { continue };
            let units = &family[first..];
            let last = if self.eat("TO") { self.unit_among(units)? } else { Some(0) };
            return Ok(Qualifier { kind, units: &units[..=last.ok_or_else(|| self.expected("a smaller unit"))?] });
        }
        Err(self.expected("a unit such as SECOND, MINUTE, HOUR, DAY, MONTH or YEAR"))
    }

    fn unit_among(&mut self, units: &[Unit]) -> Result<Option<usize>> {
        let word = self.peek_word().unwrap_or_default();
        let position = units.iter().position(|(name, ..)| *name == word.strip_suffix('S').unwrap_or(&word));
        if position.is_some() {
            self.advance();
            // A precision only limits what Flink accepts.
            if self.is_at(&Token::LParen) {
                self.parenthesized(Self::integer)?;
            }
        }
        Ok(position)
    }
}
