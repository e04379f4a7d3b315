//! A regular expression as an argument.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use flinkc_core::error::quoted;
use flinkc_core::{Context, Error, Result};

use super::java::Refusal;
use super::matcher::Matcher;
use crate::declaration::{Prepare, Site};

/// How many compiled patterns a thread keeps, for those that come from a column and so alternate.
const KEPT_PATTERNS: usize = 64;

thread_local! {
    static COMPILED: RefCell<HashMap<String, Arc<Matcher>>> = RefCell::default();
}

/// A compiled pattern, or why it is malformed. To most functions that is no error, as in Flink.
pub struct Pattern {
    matcher: Result<Arc<Matcher>>,
    /// A buffer for the captures of one row.
    pub(super) captures: RefCell<Vec<Option<Range<usize>>>>,
}

impl Prepare for Pattern {
    fn prepare(text: &str) -> Result<Self> {
        let matcher = match compile(text) {
            Ok(matcher) => Ok(matcher),
            Err(malformed @ Refusal::Malformed(..)) => Err(malformed.into_error(text)),
            Err(refusal) => return Err(refusal.into_error(text)),
        };
        Ok(Self { matcher, captures: RefCell::default() })
    }
}

fn compile(text: &str) -> Result<Arc<Matcher>, Refusal> {
    COMPILED.with_borrow_mut(|compiled| {
        if let Some(matcher) = compiled.get(text) {
            return Ok(matcher.clone());
        }
        let matcher = Arc::new(Matcher::new(text)?);
        if compiled.len() == KEPT_PATTERNS {
            compiled.clear();
        }
        compiled.insert(text.into(), matcher.clone());
        Ok(matcher)
    })
}

impl Pattern {
    /// The matcher, for a function to which a malformed pattern is an error.
    pub fn required(&self) -> Result<&Matcher> {
        self.matcher.as_deref().map_err(Error::clone)
    }

    /// The matcher, or a warning if the pattern is malformed.
    #[inline]
    pub(super) fn or_warn(&self, cx: &Context, site: &Site) -> Option<&Matcher> {
        self.matcher.as_deref().inspect_err(|error| warn(cx, site, || error.message().into())).ok()
    }

    /// The matcher and the index of one of its groups, or a warning.
    #[inline]
    pub(super) fn with_group(&self, cx: &Context, site: &Site, group: i64) -> Option<(&Matcher, usize)> {
        let matcher = self.or_warn(cx, site)?;
        let index = usize::try_from(group).ok().filter(|&index| index <= matcher.groups());
        if index.is_none() {
            warn(cx, site, || format!("the regular expression {} has no group {group}", quoted(matcher.source())));
        }
        Some((matcher, index?))
    }
}

/// Whether a call has warned. It is kept in the place of the call's text, so that it outlasts a changing pattern.
struct Warned(Cell<bool>);

impl Prepare for Warned {
    fn prepare(_: &str) -> Result<Self> {
        Ok(Self(Cell::new(false)))
    }
}

#[cold]
fn warn(cx: &Context, site: &Site, reason: impl FnOnce() -> String) {
    if site.prepared::<Warned>(0, b"").is_ok_and(|warned| !warned.0.replace(true)) {
        cx.environment().warn(format_args!("{}, so the call gives NULL (or FALSE, for REGEXP)", reason()));
    }
}
