//! Matching: by automata, in linear time, wherever they give Java's answer, and otherwise by bounded backtracking.

use std::ops::Range;
use std::sync::OnceLock;

use flinkc_core::error::quoted;
use flinkc_core::{Error, Result};
use regex_automata::{Anchored, Input, meta};
use smallvec::{SmallVec, smallvec};

use super::greedy::{Greedy, Undecided};
use super::java::{self, Anchors, Needs, Refusal};
use super::landmark::Landmark;

/// The most steps back in one search, which take about a tenth of a second.
const BACKTRACK_LIMIT: usize = 5_000_000;

/// A compiled pattern.
pub struct Matcher {
    source: String,
    groups: usize,
    needs: Needs,
    automaton: Option<Automaton>,
    /// Compiled at first need, unless there is no automaton.
    backtracker: OnceLock<Result<fancy_regex::Regex, Refusal>>,
}

/// Where a match is, and the one group that was asked for.
pub struct Found {
    pub whole: Range<usize>,
    pub group: Option<Range<usize>>,
}

impl Matcher {
    pub(super) fn new(source: &str) -> Result<Self, Refusal> {
        let java::Translation { pattern, groups, needs } = java::translate(source, Anchors::AtEnds)?;
        let automaton = (needs != Needs::Backtracking).then(|| Automaton::new(&pattern)).transpose()?;
        let backtracker = match automaton {
            Some(_) => OnceLock::new(),
            None => OnceLock::from(Ok(backtracker(source)?)),
        };
        Ok(Self { source: source.into(), groups, needs, automaton, backtracker })
    }

    pub(super) fn source(&self) -> &str {
        &self.source
    }

    pub(super) fn is_empty(&self) -> bool {
        self.source.is_empty()
    }

    /// The number of capturing groups.
    pub(super) fn groups(&self) -> usize {
        self.groups
    }

    pub(crate) fn is_match(&self, text: &str) -> Result<bool> {
        match self.automaton_for(text) {
            Some(automaton) => Ok(automaton.is_match(text)),
            None => self.backtrack(text, 0, 0).map(|found| found.is_some()),
        }
    }

    /// The first match that starts at the offset `from` or later.
    #[inline]
    pub(super) fn find(&self, text: &str, from: usize, group: usize) -> Result<Option<Found>> {
        self.find_by(self.automaton_for(text), text, from, group)
    }

    /// Every match. As in Java, an empty one may touch the one before it.
    pub(super) fn find_all(&self, text: &str, group: usize) -> impl Iterator<Item = Result<Found>> {
        let (automaton, mut from) = (self.automaton_for(text), Some(0));
        std::iter::from_fn(move || {
            let found = self.find_by(automaton, text, from.take()?, group).transpose()?;
            if let Ok(Found { whole, .. }) = &found {
                let step =
                    if whole.is_empty() { text[whole.end..].chars().next().map(char::len_utf8) } else { Some(0) };
                from = step.map(|step| whole.end + step);
            }
            Some(found)
        })
    }

    /// The matches at which Java splits a string: all but an empty one at its start.
    pub fn separators(&self, text: &str) -> impl Iterator<Item = Result<Range<usize>>> {
        self.find_all(text, 0).map(|found| Ok(found?.whole)).filter(|whole| *whole != Ok(0..0))
    }

    /// The stretches of `text` around its separators.
    pub fn split<'t>(&self, text: &'t str) -> impl Iterator<Item = Result<&'t str>> {
        let mut start = 0;
        self.separators(text).chain([Ok(text.len()..text.len())]).map(move |separator| {
            separator.map(|separator| &text[std::mem::replace(&mut start, separator.end)..separator.start])
        })
    }

    #[inline]
    fn automaton_for(&self, text: &str) -> Option<&Automaton> {
        self.automaton.as_ref().filter(|_| match self.needs {
            Needs::NoFinalBreak => !text.ends_with(java::is_line_break),
            Needs::OneLine => !text.is_empty() && !text.contains(java::is_line_break),
            Needs::Nothing | Needs::Backtracking => true,
        })
    }

    #[inline]
    fn find_by(&self, automaton: Option<&Automaton>, text: &str, from: usize, group: usize) -> Result<Option<Found>> {
        match automaton {
            Some(automaton) => Ok(automaton.find(text, from, group)),
            None => self.backtrack(text, from, group),
        }
    }

    fn backtrack(&self, text: &str, from: usize, group: usize) -> Result<Option<Found>> {
        let regex = self.backtracker.get_or_init(|| backtracker(&self.source));
        let regex = regex.as_ref().map_err(|refusal| refusal.clone().into_error(&self.source))?;
        let captures = regex.captures_from_pos(text, from).map_err(|_| {
            let (pattern, text) = (quoted(&self.source), quoted(text));
            Error::new(format!("the regular expression {pattern} backtracks too much on {text}")).with_help(
                "avoid a repetition inside another, such as (a+)+, or do without lookaround and backreferences: \
                 other patterns run in linear time",
            )
        })?;
        Ok(captures.and_then(|captures| {
            Some(Found { whole: captures.get(0)?.range(), group: captures.get(group).map(|group| group.range()) })
        }))
    }
}

fn backtracker(source: &str) -> Result<fancy_regex::Regex, Refusal> {
    let pattern = java::translate(source, Anchors::Exact)?.pattern;
    fancy_regex::RegexBuilder::new(&pattern).backtrack_limit(BACKTRACK_LIMIT).build().map_err(Refusal::beyond_engine)
}

struct Automaton {
    regex: meta::Regex,
    landmark: Option<Landmark>,
    greedy: Option<Greedy>,
}

impl Automaton {
    fn new(pattern: &str) -> Result<Self, Refusal> {
        let hir = regex_automata::util::syntax::parse(pattern).map_err(Refusal::beyond_engine)?;
        let regex = meta::Regex::builder().build_from_hir(&hir).map_err(|_| Refusal::TooLarge)?;
        Ok(Self { regex, landmark: Landmark::of(&hir), greedy: Greedy::of(&hir) })
    }

    /// The offsets at which a match is most likely to start. None starts before them, and `None` means none at all.
    #[inline]
    fn likely_starts(&self, text: &str, from: usize) -> Option<Range<usize>> {
        self.landmark.as_ref().map_or(Some(from..from), |landmark| landmark.starts(text, from))
    }

    fn is_match(&self, text: &str) -> bool {
        self.likely_starts(text, 0).is_some_and(|starts| self.regex.is_match(Input::new(text).range(starts.start..)))
    }

    #[inline]
    fn find(&self, text: &str, from: usize, group: usize) -> Option<Found> {
        let starts = self.likely_starts(text, from)?;
        let mut likely = starts.clone().filter(|&start| text.is_char_boundary(start));
        likely.find_map(|start| self.match_at(text, start, group)).or_else(|| self.search(text, starts.end, group))
    }

    /// The first match from the offset `from` on. Captures are slow, so they are left until its start is known.
    fn search(&self, text: &str, from: usize, group: usize) -> Option<Found> {
        let whole = self.regex.search(&Input::new(text).range(from..))?.range();
        if group == 0 {
            Some(Found { group: Some(whole.clone()), whole })
        } else {
            self.match_at(text, whole.start, group)
        }
    }

    #[inline]
    fn match_at(&self, text: &str, start: usize, group: usize) -> Option<Found> {
        let shortcut = self.greedy.as_ref().map_or(Err(Undecided), |greedy| greedy.match_at(text, start, group));
        shortcut.unwrap_or_else(|Undecided| self.capture_at(text, start, group))
    }

    fn capture_at(&self, text: &str, start: usize, group: usize) -> Option<Found> {
        let mut slots: SmallVec<[_; 16]> = smallvec![None; 2 * group + 2];
        self.regex.search_slots(&Input::new(text).range(start..).anchored(Anchored::Yes), &mut slots)?;
        let span = |group: usize| Some(slots[2 * group]?.get()..slots[2 * group + 1]?.get());
        Some(Found { whole: span(0)?, group: span(group) })
    }
}
