//! A literal that every match holds. Finding it takes vector instructions, and so far less than running an automaton.

use std::ops::Range;

use memchr::memmem::Finder;
use regex_syntax::hir::{Hir, HirKind, Look};

/// The most starts that are worth trying one by one.
const FEW_STARTS: usize = 4;

pub struct Landmark {
    finder: Finder<'static>,
    before: Distance,
}

/// How many bytes of a match come before some part of its pattern.
#[derive(Clone, Copy, Default)]
struct Distance {
    least: usize,
    most: usize,
}

impl Landmark {
    /// The longest literal that is in every match, unless the pattern can only match at the start anyway.
    pub fn of(hir: &Hir) -> Option<Self> {
        if hir.properties().look_set_prefix().contains(Look::Start) {
            return None;
        }
        let (literal, before) = longest_literal(hir, Distance::default())?;
        Some(Self { finder: Finder::new(literal).into_owned(), before })
    }

    /// The few offsets at which a match would start if it held the first landmark after `from`, or an empty range if
    /// they are many. No match starts between `from` and the range, and without a landmark there is none.
    #[inline]
    pub fn starts(&self, text: &str, from: usize) -> Option<Range<usize>> {
        let at = from + self.before.least + self.finder.find(text.as_bytes()[from..].get(self.before.least..)?)?;
        let (first, last) = (at.saturating_sub(self.before.most).max(from), at - self.before.least);
        Some(if last - first < FEW_STARTS { first..last + 1 } else { first..first })
    }
}

fn longest_literal(hir: &Hir, mut before: Distance) -> Option<(&[u8], Distance)> {
    match hir.kind() {
        HirKind::Literal(literal) => Some((&literal.0, before)),
        HirKind::Capture(capture) => longest_literal(&capture.sub, before),
        HirKind::Repetition(repetition) if repetition.min > 0 => longest_literal(&repetition.sub, before),
        HirKind::Concat(parts) => {
            let literals = parts.iter().filter_map(|part| {
                let found = longest_literal(part, before);
                before.least = before.least.saturating_add(part.properties().minimum_len().unwrap_or(0));
                before.most = before.most.saturating_add(part.properties().maximum_len().unwrap_or(usize::MAX));
                found
            });
            literals.min_by_key(|(literal, _)| std::cmp::Reverse(literal.len()))
        }
        _ => None,
    }
}
