//! Finds sequences in streams of Rust values, in the manner of Flink CEP, on the automaton of `MATCH_RECOGNIZE`.
//!
//! ```
//! use std::time::Duration;
//!
//! use flinkc::Timestamp;
//! use flinkc::pattern::Pattern;
//!
//! let mut matcher = Pattern::begin("warm", |degrees: &i32| *degrees > 30)
//!     .times(2)
//!     .consecutive()
//!     .followed_by("hot", |degrees| *degrees > 50)
//!     .within(Duration::from_secs(10))
//!     .matcher()?;
//! for (second, degrees) in [(1, 35), (2, 38), (3, 20), (4, 60)] {
//!     matcher.push("boiler", Timestamp::from_millis(second * 1000), degrees).expect("no event is late");
//! }
//! let found = matcher.advance(Timestamp::from_millis(5000))?;
//! assert_eq!(found.matches[0].events("warm").collect::<Vec<_>>(), [&35, &38]);
//! # Ok::<(), flinkc::Error>(())
//! ```

mod compile;
mod matcher;

use std::hash::Hash;
use std::time::Duration;

pub use matcher::{Found, Late, Match, Matcher, SoFar};

use crate::Result;

type Condition<T> = Box<dyn Fn(&T, &SoFar<'_, T>) -> bool + Send>;

/// A sequence of named stages, each of which takes the events that meet its condition.
///
/// A method such as [`Pattern::times`] changes the stage before it.
pub struct Pattern<T> {
    stages: Vec<Stage<T>>,
    within: Option<Duration>,
    skip: Skip,
}

struct Stage<T> {
    /// A stage that forbids events has no name.
    name: Option<String>,
    conditions: Vec<Condition<T>>,
    until: Option<Condition<T>>,
    /// What may come between the stage before and this one, and between two events of this one.
    entry: Gap,
    inner: Gap,
    least: u32,
    most: Option<u32>,
    is_optional: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Gap {
    Nothing,
    /// Events that the stage would not take.
    Others,
    Anything,
}

/// Which other attempts a match rules out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Skip {
    /// None: every match is found.
    #[default]
    Nothing,
    /// Those with the same first event.
    ToNext,
    /// Those that start at or before its last event.
    PastLastEvent,
    /// Those that start before its first event of this stage.
    ToFirst(String),
    /// Those that start before its last event of this stage.
    ToLast(String),
}

impl<T> Pattern<T> {
    /// A pattern of one stage.
    pub fn begin(name: &str, condition: impl Fn(&T) -> bool + Send + 'static) -> Self {
        Self { stages: Vec::new(), within: None, skip: Skip::Nothing }.next(name, condition)
    }

    /// A stage that takes the very next event.
    #[must_use]
    pub fn next(self, name: &str, condition: impl Fn(&T) -> bool + Send + 'static) -> Self {
        self.then(Some(name), Gap::Nothing, condition)
    }

    /// A stage that takes the first later event that meets its condition.
    #[must_use]
    pub fn followed_by(self, name: &str, condition: impl Fn(&T) -> bool + Send + 'static) -> Self {
        self.then(Some(name), Gap::Others, condition)
    }

    /// A stage that takes each later event that meets its condition, in a match of its own.
    #[must_use]
    pub fn followed_by_any(self, name: &str, condition: impl Fn(&T) -> bool + Send + 'static) -> Self {
        self.then(Some(name), Gap::Anything, condition)
    }

    /// The very next event must not meet this condition.
    #[must_use]
    pub fn not_next(self, condition: impl Fn(&T) -> bool + Send + 'static) -> Self {
        self.then(None, Gap::Nothing, condition)
    }

    /// No event may meet this condition until the next stage has taken one, or at the end until the time is up.
    #[must_use]
    pub fn not_followed_by(self, condition: impl Fn(&T) -> bool + Send + 'static) -> Self {
        self.then(None, Gap::Others, condition)
    }

    /// Adds a condition that can look at the events taken so far.
    #[must_use]
    pub fn and(self, condition: impl Fn(&T, &SoFar<'_, T>) -> bool + Send + 'static) -> Self {
        self.change(|stage| stage.conditions.push(Box::new(condition)))
    }

    /// The stage takes exactly so many events. Others may come between them.
    #[must_use]
    pub fn times(self, count: u32) -> Self {
        self.times_between(count, count)
    }

    /// The stage takes from `least` to `most` events.
    #[must_use]
    pub fn times_between(self, least: u32, most: u32) -> Self {
        self.change(|stage| (stage.least, stage.most) = (least, Some(most)))
    }

    /// The stage takes any number of events, and at least one.
    #[must_use]
    pub fn one_or_more(self) -> Self {
        self.change(|stage| (stage.least, stage.most) = (1, None))
    }

    /// Nothing may come between the stage's events.
    #[must_use]
    pub fn consecutive(self) -> Self {
        self.change(|stage| stage.inner = Gap::Nothing)
    }

    /// The stage may be left out.
    #[must_use]
    pub fn optional(self) -> Self {
        self.change(|stage| stage.is_optional = true)
    }

    /// The stage takes nothing more once an event meets this condition.
    #[must_use]
    pub fn until(self, condition: impl Fn(&T) -> bool + Send + 'static) -> Self {
        self.change(|stage| stage.until = Some(Box::new(move |event, _| condition(event))))
    }

    /// A match must take less time than this, from its first event to its last.
    #[must_use]
    pub fn within(self, duration: Duration) -> Self {
        Self { within: Some(duration), ..self }
    }

    /// Which other attempts a match rules out.
    #[must_use]
    pub fn skip(self, skip: Skip) -> Self {
        Self { skip, ..self }
    }

    /// Starts to look for the pattern among the events of each key, or says what is wrong with it.
    pub fn matcher<K: Clone + Eq + Hash>(self) -> Result<Matcher<K, T>> {
        Ok(Matcher::new(self.compile()?, self.stages))
    }

    fn then(mut self, name: Option<&str>, entry: Gap, condition: impl Fn(&T) -> bool + Send + 'static) -> Self {
        let (name, conditions) =
            (name.map(Into::into), vec![Box::new(move |event: &T, _: &SoFar<'_, T>| condition(event)) as _]);
        self.stages.push(Stage {
            name,
            conditions,
            until: None,
            entry,
            inner: Gap::Others,
            least: 1,
            most: Some(1),
            is_optional: false,
        });
        self
    }

    fn change(mut self, change: impl FnOnce(&mut Stage<T>)) -> Self {
        self.stages.last_mut().map(change);
        self
    }
}
