//! From regular expressions over variables to steps.

use super::Step;

/// A row pattern, as `PATTERN` writes it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Pattern {
    /// One row that meets this variable's condition.
    Variable(u32),
    /// Each in turn.
    Sequence(Vec<Pattern>),
    /// Any one, of which the first is preferred.
    Choice(Vec<Pattern>),
    /// From `least` to `most` times.
    Repeat {
        /// What is repeated.
        body: Box<Pattern>,
        /// The lower bound.
        least: u32,
        /// The upper bound, if there is one.
        most: Option<u32>,
        /// Whether it takes each row that it can, and never gives one back. If not, it takes as few as it can.
        is_greedy: bool,
    },
}

impl Pattern {
    /// The number of variables once bounded repetitions are spelled out.
    pub fn size(&self) -> u64 {
        match self {
            Self::Variable(_) => 1,
            Self::Sequence(parts) | Self::Choice(parts) => parts.iter().map(Self::size).fold(0, u64::saturating_add),
            Self::Repeat { body, least, most, .. } => {
                body.size().saturating_mul(most.map_or(u64::from(*least) + 1, u64::from))
            }
        }
    }

    /// Whether it matches no rows at all.
    pub fn can_be_empty(&self) -> bool {
        match self {
            Self::Variable(_) => false,
            Self::Sequence(parts) => parts.iter().all(Self::can_be_empty),
            Self::Choice(parts) => parts.iter().any(Self::can_be_empty),
            Self::Repeat { body, least, .. } => *least == 0 || body.can_be_empty(),
        }
    }

    /// Whether Flink has it: single variables in sequence, the last of which takes no more rows than it must.
    pub fn is_plain(&self) -> bool {
        let parts = if let Self::Sequence(parts) = self { &parts[..] } else { std::slice::from_ref(self) };
        let is_single = |part: &Self| match part {
            Self::Repeat { body, .. } => matches!(**body, Self::Variable(_)),
            _ => matches!(part, Self::Variable(_)),
        };
        let is_open =
            |part: &Self| matches!(part, Self::Repeat { least, most, is_greedy: true, .. } if Some(*least) != *most);
        parts.iter().all(is_single) && !parts.last().is_some_and(is_open)
    }

    /// Its steps.
    pub fn compile(&self) -> Vec<Step> {
        let mut builder = Builder::default();
        let accept = builder.add(Step::Accept);
        let start = match self {
            Self::Sequence(parts) if self.is_plain() => {
                parts.iter().rfold(accept, |next, part| part.add_plain_to(&mut builder, next))
            }
            _ => self.add_to(&mut builder, accept),
        };
        builder.finish(start)
    }

    /// [`Pattern::add_to`] by Flink's rules. The first match to finish wins there, so reluctance needs no preference,
    /// and of two that finish together the earlier variable has more rows. `?` is not greedy. A greedy variable keeps
    /// the next one from each row that it could take, even once it has all that it may have.
    fn add_plain_to(&self, builder: &mut Builder, next: u32) -> u32 {
        let Self::Repeat { body, least, most, is_greedy } = self else { return self.add_to(builder, next) };
        let next = match (&**body, *least, *most) {
            (_, 0, Some(1)) if !is_greedy => return self.add_to(builder, next),
            (_, _, None) if *is_greedy => return self.add_to(builder, next),
            (_, 0, Some(1)) => next,
            (&Self::Variable(variable), ..) if *is_greedy && Some(*least) != *most => {
                builder.add(Step::Unless(variable, next))
            }
            _ => next,
        };
        self.add_repeated(builder, next, |again| Step::Either(again, next))
    }

    /// Adds a repetition, given the `choice` between its body once more and what follows.
    fn add_repeated(&self, builder: &mut Builder, next: u32, choice: impl Fn(u32) -> Step) -> u32 {
        let Self::Repeat { body, least, most, .. } = self else { return self.add_to(builder, next) };
        let optional = |builder: &mut Builder, after: u32| choice(body.add_to(builder, after));
        let rest = match most {
            None => builder.add_loop(optional),
            Some(most) => (*least..*most).fold(next, |after, _| builder.add_with(|builder| optional(builder, after))),
        };
        (0..*least).fold(rest, |after, _| body.add_to(builder, after))
    }

    /// Adds its steps, which go on to `next`, and returns the first.
    fn add_to(&self, builder: &mut Builder, next: u32) -> u32 {
        match self {
            Self::Variable(variable) => builder.add(Step::Take(*variable, next)),
            Self::Sequence(parts) => parts.iter().rfold(next, |next, part| part.add_to(builder, next)),
            Self::Choice(parts) => {
                let ways: Vec<u32> = parts.iter().map(|part| part.add_to(builder, next)).collect();
                ways.into_iter().rev().reduce(|rest, way| builder.add(Step::Either(way, rest))).unwrap_or(next)
            }
            Self::Repeat { is_greedy: true, .. } => self.add_repeated(builder, next, |again| Step::Else(again, next)),
            Self::Repeat { .. } => self.add_repeated(builder, next, |again| Step::Either(next, again)),
        }
    }
}

/// Collects steps from the last to the first.
#[derive(Default)]
pub struct Builder(Vec<Step>);

impl Builder {
    /// Adds a step, and returns its position.
    pub fn add(&mut self, step: Step) -> u32 {
        self.0.push(step);
        self.0.len() as u32 - 1
    }

    /// Adds a step that needs others.
    pub fn add_with(&mut self, make: impl FnOnce(&mut Self) -> Step) -> u32 {
        self.add_loop(|builder, _| make(builder))
    }

    /// Adds a step that is told its own position, so that others can lead back to it.
    pub fn add_loop(&mut self, make: impl FnOnce(&mut Self, u32) -> Step) -> u32 {
        let at = self.add(Step::Accept);
        self.0[at as usize] = make(self, at);
        at
    }

    /// The steps of a program that begins at `start`.
    pub fn finish(mut self, start: u32) -> Vec<Step> {
        self.add(self.0[start as usize]);
        self.0
    }
}
