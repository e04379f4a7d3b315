//! Parses records that are mostly alike, by comparing what lies between their values with that of an earlier one.

use std::num::NonZeroU64;

use flinkc_core::bytes;

use super::node::{Json, Shape, Token};
use super::parser::{Malformed, Parser, Scanner};

/// A mould is given up once its misses have used up the credit that its fits have earned.
const FIRST_CREDIT: u32 = 8;
const MOST_CREDIT: u32 = 64;
const MISS: u32 = 2;
/// So many records pass before the next is made, which keeps the cost low where no two are alike.
const REST: u32 = 256;
const LONGEST_SAMPLE: usize = 64 << 10;

/// Gives the same results as its [`Parser`].
#[derive(Debug)]
pub struct SeriesParser {
    parser: Parser,
    mould: Option<Mould>,
    moulds_made: u64,
    /// As many as a document of the mould has.
    tokens: Vec<Token>,
    /// The records until the next mould.
    rest: u32,
}

/// A document without its scalar values.
#[derive(Debug)]
struct Mould {
    /// A value follows each.
    gaps: Vec<Gap>,
    last: Gap,
    credit: u32,
}

/// The text between two values.
#[derive(Debug, Default)]
struct Gap {
    text: Vec<u8>,
    /// The keys, arrays and objects that start in it, with offsets that count from its start.
    tokens: Vec<Token>,
    /// The index and the end of each array and object that ends in it.
    ends: Vec<(usize, u32)>,
}

impl SeriesParser {
    /// `parser` takes the records that are unlike the others.
    pub fn new(parser: Parser) -> Self {
        Self { parser, mould: None, moulds_made: 0, tokens: Vec::new(), rest: 0 }
    }

    /// See [`Parser::parse_prefix`].
    #[inline]
    pub fn parse_prefix<'a>(&'a mut self, text: &'a [u8]) -> Result<Json<'a>, Malformed> {
        if let Some(mould) = &mut self.mould {
            if mould.fit(self.parser.scanner(text), &mut self.tokens).is_some() {
                mould.credit = MOST_CREDIT.min(mould.credit + 1);
                return Ok(Json::new(text, &self.tokens, NonZeroU64::new(self.moulds_made)));
            }
            mould.credit = mould.credit.saturating_sub(MISS);
            self.mould.take_if(|mould| mould.credit == 0);
        }
        let record = self.parser.parse_prefix(text)?;
        if self.mould.is_none() {
            self.rest = self.rest.saturating_sub(1);
            if self.rest == 0 && record.end() <= LONGEST_SAMPLE {
                (self.mould, self.moulds_made, self.rest) = (Some(Mould::of(record)), self.moulds_made + 1, REST);
                self.tokens = record.tokens().into();
            }
        }
        Ok(record)
    }
}

impl Mould {
    #[cold]
    fn of(sample: Json<'_>) -> Self {
        let (mut mould, mut start) = (Self { gaps: Vec::new(), last: Gap::default(), credit: FIRST_CREDIT }, 0);
        mould.trace(sample, &mut start);
        mould.last.text = sample.document()[start as usize..sample.end()].into();
        mould
    }

    /// Adds a value of the sample, in which the last gap so far begins at `start`.
    fn trace(&mut self, value: Json<'_>, start: &mut u32) {
        let token = value.token();
        if value.is_scalar() {
            self.last.text = value.document()[*start as usize..token.start as usize].into();
            self.gaps.push(std::mem::take(&mut self.last));
            *start = token.end;
            return;
        }
        self.last.tokens.push(token.moved(start.wrapping_neg()));
        for (position, child) in value.children().enumerate() {
            match value.shape() == Shape::Object && position % 2 == 0 {
                true => self.last.tokens.push(child.token().moved(start.wrapping_neg())),
                false => self.trace(child, start),
            }
        }
        self.last.ends.push((value.bookmark().0 as usize, token.end - *start));
    }

    /// Makes the tokens of a document, unless it differs in more than its scalars.
    #[inline]
    fn fit(&self, scanner: Scanner<'_>, tokens: &mut [Token]) -> Option<()> {
        let (mut at, mut next) = (0, 0);
        for gap in &self.gaps {
            gap.fit(scanner.text, at, tokens, next)?;
            let value = scanner.scalar(at + gap.text.len()).ok()?;
            tokens[next + gap.tokens.len()] = value;
            (at, next) = (value.end as usize, next + gap.tokens.len() + 1);
        }
        self.last.fit(scanner.text, at, tokens, next)
    }
}

impl Gap {
    /// Makes its tokens from the `next` on, if the text has it at `start`.
    #[inline(always)]
    fn fit(&self, text: &[u8], start: usize, tokens: &mut [Token], next: usize) -> Option<()> {
        if !bytes::equal(text.get(start..start + self.text.len())?, &self.text) {
            return None;
        }
        match &self.tokens[..] {
            [key] => tokens[next] = key.moved(start as u32),
            own => tokens[next..].iter_mut().zip(own).for_each(|(token, own)| *token = own.moved(start as u32)),
        }
        self.ends.iter().for_each(|&(index, end)| tokens[index].end = start as u32 + end);
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const SAMPLE: &str = r#" {"a": 1, "b\n" :[true, {}, [], {"c":"x"}, -2.5e3], "d": {"e": null}} and more"#;

    #[test]
    fn only_records_that_differ_in_their_scalars_share_a_form() {
        let mut series = SeriesParser::new(Parser::default());
        let mut form = |text: &str| series.parse_prefix(text.as_bytes()).unwrap().form();
        assert_eq!(form(r#"{"a":1}"#), None);
        let first = form(r#"{"a":"two"}"#);
        assert!(first.is_some() && form(r#"{"a":null}"#) == first);
        assert_eq!([r#"{"b":1}"#, r#"{"a":[]}"#, r#"{"a":1,"a":2}"#].map(&mut form), [None; 3]);
        let later = Vec::from_iter((0..2 * REST).map(|_| form(r#"{"b":1}"#)));
        assert!(later.last().unwrap().is_some() && !later.contains(&first));
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(2000))]

        #[test]
        fn a_mould_changes_no_token_and_no_fault(
            edits in prop::collection::vec((0..SAMPLE.len(), 0..4usize, r#"[0-9"\\ ,:{}\[\]e.-]{0,2}|null|"é\\t"|[0-9]{7,20}"#), 1..4),
        ) {
            let mut series = SeriesParser::new(Parser::default());
            series.parse_prefix(SAMPLE.as_bytes()).unwrap();
            for (at, length, patch) in edits {
                let edited = [&SAMPLE[..at], &patch, &SAMPLE[SAMPLE.len().min(at + length)..]].concat();
                for text in [edited.as_bytes(), SAMPLE.as_bytes(), &SAMPLE.as_bytes()[..at], SAMPLE.as_bytes()] {
                    let mut plain = Parser::default();
                    prop_assert_eq!(series.parse_prefix(text).map(Json::tokens), plain.parse_prefix(text).map(Json::tokens));
                }
            }
            prop_assert!(series.parse_prefix(SAMPLE.as_bytes()).unwrap().form().is_some());
        }
    }
}
