//! From stages to the automaton's steps. A stage's variable is twice its position, and its `until` is the next one.

use flinkc_core::error::quoted;
use flinkc_core::nfa::{self, Builder, IGNORED, Program, Step};

use super::{Gap, Pattern, Skip, Stage};
use crate::{Error, Result};

impl<T> Pattern<T> {
    pub(super) fn compile(&self) -> Result<Program> {
        self.check()?;
        let mut builder = Builder::default();
        let mut next = builder.add(Step::Accept);
        let stages: Vec<_> = (0..).step_by(2).zip(&self.stages).collect();
        // Each run is the stages that forbid, and the one after them that takes.
        for run in stages.split_inclusive(|(_, stage)| stage.name.is_some()).rev() {
            let forbidding = |gap: Gap| {
                run.iter()
                    .filter(move |(_, stage)| stage.name.is_none() && stage.entry == gap)
                    .map(|&(variable, _)| variable)
            };
            let throughout: Vec<u32> = forbidding(Gap::Others).collect();
            let start = match run.last().filter(|(_, stage)| stage.name.is_some()) {
                Some(&(variable, stage)) => stage.add_to(&mut builder, variable, &throughout, next),
                None if throughout.is_empty() => builder.add(Step::Take(IGNORED, next)),
                None => builder.add_loop(|builder, again| {
                    let pass = builder.add(Step::Take(IGNORED, again));
                    Step::Outlast(unless(builder, throughout.iter().copied(), pass))
                }),
            };
            next = unless(&mut builder, forbidding(Gap::Nothing), start);
        }
        let within = self.within.map(|within| within.as_millis().try_into().unwrap_or(i64::MAX));
        Ok(Program {
            steps: builder.finish(next),
            skip: self.skip_rule()?,
            within,
            first_wins: true,
            most_threads: Program::MOST_THREADS,
        })
    }

    fn check(&self) -> Result<()> {
        let refuse = |message: String, help: &str| Err(Error::new(message).with_help(help));
        for (position, stage) in self.stages.iter().enumerate() {
            let Some(name) = &stage.name else {
                if (stage.least, stage.most, stage.is_optional) != (1, Some(1), false) {
                    return refuse(
                        "a stage that forbids events cannot repeat or be optional".into(),
                        "put that on a stage that takes events",
                    );
                }
                let is_at_end = self.stages[position..].iter().all(|stage| stage.name.is_none());
                if is_at_end && stage.entry == Gap::Others && self.within.is_none() {
                    return refuse(
                        "a pattern that ends with `not_followed_by` never finishes".into(),
                        "say how long to wait with `within`",
                    );
                }
                continue;
            };
            if self.stages[..position].iter().any(|earlier| earlier.name == stage.name) {
                return refuse(format!("two stages are named {}", quoted(name)), "rename one");
            }
            if stage.most.is_some_and(|most| most < stage.least.max(1) || u64::from(most) > Program::LARGEST_PATTERN) {
                let help = format!("give a number from 1 to {}, and the lower bound first", Program::LARGEST_PATTERN);
                return refuse(format!("the stage {} cannot repeat so many times", quoted(name)), &help);
            }
        }
        Ok(())
    }

    fn skip_rule(&self) -> Result<nfa::Skip> {
        let variable = |name: &String| {
            let position = self.stages.iter().position(|stage| stage.name.as_ref() == Some(name));
            let unknown = || {
                Error::new(format!("there is no stage {} to skip to", quoted(name)))
                    .with_help("name one of the pattern's stages")
            };
            position.map(|position| 2 * position as u32).ok_or_else(unknown)
        };
        Ok(match &self.skip {
            Skip::Nothing => nfa::Skip::Never,
            Skip::ToNext => nfa::Skip::ToNextRow,
            Skip::PastLastEvent => nfa::Skip::PastLastRow,
            Skip::ToFirst(name) => nfa::Skip::ToFirst(variable(name)?),
            Skip::ToLast(name) => nfa::Skip::ToLast(variable(name)?),
        })
    }
}

impl<T> Stage<T> {
    /// Adds its steps, which go on to `next`, and returns the first. No `forbidden` event may precede its first.
    fn add_to(&self, builder: &mut Builder, variable: u32, forbidden: &[u32], next: u32) -> u32 {
        let until = self.until.as_ref().map(|_| variable + 1);
        let again = |builder: &mut Builder, after: u32| take(builder, variable, self.inner, until.as_slice(), after);
        let least = self.least.max(1);
        let rest = match self.most {
            None => builder.add_loop(|builder, at| Step::Either(next, again(builder, at))),
            Some(most) => (least..most)
                .fold(next, |after, _| builder.add_with(|builder| Step::Either(next, again(builder, after)))),
        };
        let second = (1..least).fold(rest, |after, _| again(builder, after));
        let first = take(builder, variable, self.entry, &[forbidden, until.as_slice()].concat(), second);
        if self.is_optional || self.least == 0 { builder.add(Step::Either(first, next)) } else { first }
    }
}

/// Steps that take one event after a gap, unless a `forbidden` one comes first.
fn take(builder: &mut Builder, variable: u32, gap: Gap, forbidden: &[u32], next: u32) -> u32 {
    builder.add_loop(|builder, again| {
        let (take, pass) = (builder.add(Step::Take(variable, next)), builder.add(Step::Take(IGNORED, again)));
        let choice = match gap {
            Gap::Nothing => take,
            Gap::Others => builder.add(Step::Else(take, pass)),
            Gap::Anything => builder.add(Step::Either(take, pass)),
        };
        let start = unless(builder, forbidden.iter().copied(), choice);
        Step::Either(start, start)
    })
}

fn unless(builder: &mut Builder, variables: impl Iterator<Item = u32>, next: u32) -> u32 {
    variables.fold(next, |next, variable| builder.add(Step::Unless(variable, next)))
}
