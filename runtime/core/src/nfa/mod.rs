//! The automaton behind `MATCH_RECOGNIZE` and the pattern API.
//!
//! A [`Program`] is a list of steps. A [`Thread`] is one attempt at a match: where it is in the program, and which
//! variable took each row since its start. The rows themselves are kept once, by whoever runs the automaton.

mod compile;
mod threads;

pub use compile::{Builder, Pattern};
pub use threads::{Thread, Threads};

use crate::error::{Error, Result};

/// The variable of a row that a match passes over.
pub const IGNORED: u32 = u32::MAX;

/// One step of a program. The numbers after a variable are the positions of steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// Takes the row if it meets the variable's condition, and goes on with the next row. [`IGNORED`] takes any.
    Take(u32, u32),
    /// Goes on with the same row, unless it meets the variable's condition.
    Unless(u32, u32),
    /// Tries both ways, and prefers the first.
    Either(u32, u32),
    /// Tries the second way only if the first cannot take the row.
    Else(u32, u32),
    /// Goes on, and is a match if its time runs out here.
    Outlast(u32),
    /// A match.
    Accept,
}

/// Where the next match may start, after one is found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Skip {
    /// Anywhere: every match counts, even with the same start.
    Never,
    /// After its first row.
    ToNextRow,
    /// After its last row.
    PastLastRow,
    /// At its first row of this variable.
    ToFirst(u32),
    /// At its last row of this variable.
    ToLast(u32),
}

/// A compiled pattern.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Program {
    /// The steps. A match starts at the last.
    pub steps: Vec<Step>,
    /// What follows a match.
    pub skip: Skip,
    /// A match must take less time than this.
    pub within: Option<i64>,
    /// Whether, as in Flink, the first match to finish beats all others with its start. If not, the preferred one does.
    pub first_wins: bool,
    /// The most unfinished matches of one partition.
    pub most_threads: usize,
}

/// Tests the current row against a variable, for a thread. If it passes, it appends the thread's new registers.
pub trait Conditions: FnMut(u32, Thread<'_>, &mut Vec<u8>) -> Result<bool> {}
impl<F: FnMut(u32, Thread<'_>, &mut Vec<u8>) -> Result<bool>> Conditions for F {}

impl Program {
    /// The usual limit on the unfinished matches of one partition, each of which every row must be offered to.
    pub const MOST_THREADS: usize = 10_000;
    /// The most variables that a pattern may have once its repetitions are spelled out.
    pub const LARGEST_PATTERN: u64 = 10_000;
}

/// Runs a program over one partition at a time. It holds nothing between calls.
pub struct Automaton {
    program: Program,
    /// For each step, whether a match can end there, go on, and end when its time runs out.
    can_end: Vec<bool>,
    can_take: Vec<bool>,
    can_outlast: Vec<bool>,
    next: Threads,
    registers: Vec<u8>,
    pending: Vec<Pending>,
    /// For each step, the last exploration that reached it.
    visited: Vec<u64>,
    explorations: u64,
}

enum Pending {
    Step(u32),
    /// A step to try unless more than so many threads have gone on by then.
    Fallback(u32, usize),
}

impl Automaton {
    /// The automaton of a program.
    pub fn new(program: Program) -> Self {
        let steps = &program.steps;
        let (can_end, can_take) =
            (reaches(steps, |step| step == Step::Accept), reaches(steps, |step| matches!(step, Step::Take(..))));
        let can_outlast = reaches(steps, |step| matches!(step, Step::Outlast(_)));
        let (visited, (next, registers, pending)) = (vec![0; steps.len()], Default::default());
        Self { program, can_end, can_take, can_outlast, next, registers, pending, visited, explorations: 0 }
    }

    /// Offers the row at `position` to each thread, and to a new one that starts with `registers`.
    pub fn offer(
        &mut self,
        threads: &mut Threads,
        position: u64,
        time: i64,
        registers: &[u8],
        mut test: impl Conditions,
    ) -> Result<()> {
        threads.push_start(self.program.steps.len() as u32 - 1, position, time, registers);
        self.next.clear();
        let (mut count, mut settled) = (0, None);
        for thread in threads.iter() {
            // A match leaves no chance to the less preferred ones with its start.
            if settled == Some(thread.start()) {
                continue;
            }
            let has_matched = match thread.step() {
                Some(step) => self.explore(thread, step, &mut count, &mut test)?,
                None => {
                    self.next.push(thread);
                    true
                }
            };
            if has_matched && self.program.skip != Skip::Never {
                settled = Some(thread.start());
            }
        }
        std::mem::swap(threads, &mut self.next);
        if count > self.program.most_threads { Err(self.runaway()) } else { Ok(()) }
    }

    /// Adds each way in which a thread takes the row, most preferred first, and tells whether one is a match.
    fn explore(
        &mut self,
        thread: Thread<'_>,
        from: u32,
        count: &mut usize,
        test: &mut impl Conditions,
    ) -> Result<bool> {
        self.explorations += 1;
        self.pending.clear();
        self.pending.push(Pending::Step(from));
        let mut taken = 0;
        while let Some(pending) = self.pending.pop() {
            let (Pending::Step(at) | Pending::Fallback(at, _)) = pending;
            let is_overtaken = matches!(pending, Pending::Fallback(_, before) if taken > before);
            if is_overtaken || std::mem::replace(&mut self.visited[at as usize], self.explorations) == self.explorations
            {
                continue;
            }
            self.registers.clear();
            match self.program.steps[at as usize] {
                Step::Take(IGNORED, _) if thread.rows().next().is_none() => {}
                Step::Take(variable, next) if variable == IGNORED || test(variable, thread, &mut self.registers)? => {
                    taken += 1;
                    let can_end = self.can_end[next as usize];
                    let settles = can_end && self.program.skip != Skip::Never;
                    if settles && self.program.first_wins {
                        self.next.drop_from(thread.start());
                    } else if self.can_take[next as usize] && !(settles && self.prefers_to_end(next)) {
                        self.next.push_taken(thread, Some(next), variable, &self.registers);
                        *count += 1;
                    }
                    if can_end {
                        self.next.push_taken(thread, None, variable, &self.registers);
                    }
                    if settles {
                        return Ok(true);
                    }
                }
                Step::Unless(variable, next) if !test(variable, thread, &mut self.registers)? => {
                    self.pending.push(Pending::Step(next))
                }
                Step::Either(first, second) => self.pending.extend([Pending::Step(second), Pending::Step(first)]),
                Step::Else(first, second) => {
                    self.pending.extend([Pending::Fallback(second, taken), Pending::Step(first)])
                }
                Step::Outlast(next) => self.pending.push(Pending::Step(next)),
                Step::Take(..) | Step::Unless(..) | Step::Accept => {}
            }
        }
        Ok(false)
    }

    fn prefers_to_end(&self, at: u32) -> bool {
        let first_choice = |&at: &u32| match self.program.steps[at as usize] {
            Step::Either(first, _) | Step::Else(first, _) => Some(first),
            _ => None,
        };
        let mut preferred = std::iter::successors(Some(at), first_choice).take(self.program.steps.len());
        preferred.any(|at| self.program.steps[at as usize] == Step::Accept)
    }

    /// When the oldest unfinished thread runs out of time.
    #[inline]
    pub fn deadline(&self, threads: &Threads) -> Option<i64> {
        let oldest = threads.iter().find(|thread| thread.step().is_some())?;
        Some(oldest.start_time().saturating_add(self.program.within?))
    }

    /// Ends the unfinished threads whose time has run out by `now`, and shows those that fail to `timed_out`.
    pub fn expire(&mut self, threads: &mut Threads, now: i64, mut timed_out: impl FnMut(Thread<'_>)) {
        let Some(within) =
            self.program.within.filter(|_| self.deadline(threads).is_some_and(|deadline| deadline <= now))
        else {
            return;
        };
        self.next.clear();
        for thread in threads.iter() {
            match thread.step().filter(|_| thread.start_time().saturating_add(within) <= now) {
                None => self.next.push(thread),
                Some(step) if self.can_outlast[step as usize] => self.next.push_finished(thread),
                Some(_) => timed_out(thread),
            }
        }
        std::mem::swap(threads, &mut self.next);
    }

    /// Ends every unfinished thread, since no more rows will come.
    pub fn give_up(&mut self, threads: &mut Threads) {
        threads.retain(|thread| thread.step().is_none());
    }

    /// Shows `found` each match that no unfinished thread can beat any more, and drops the threads that it rules out.
    pub fn harvest(&mut self, threads: &mut Threads, mut found: impl FnMut(Thread<'_>) -> Result<()>) -> Result<()> {
        if self.program.skip == Skip::Never {
            threads.iter().filter(|thread| thread.step().is_none()).try_for_each(found)?;
            threads.retain(|thread| thread.step().is_some());
            return Ok(());
        }
        loop {
            let Some(winner) = threads.iter().next().filter(|thread| thread.step().is_none()) else { return Ok(()) };
            let resume = self.resume_position(winner)?;
            found(winner)?;
            threads.retain(|thread| thread.start() >= resume);
        }
    }

    fn resume_position(&self, winner: Thread<'_>) -> Result<u64> {
        let of =
            |wanted: u32| winner.rows().filter(move |&(_, variable)| variable == wanted).map(|(position, _)| position);
        let target = match self.program.skip {
            Skip::Never | Skip::ToNextRow => return Ok(winner.start() + 1),
            Skip::PastLastRow => {
                winner.rows().filter(|&(_, variable)| variable != IGNORED).last().map(|(position, _)| position + 1)
            }
            Skip::ToFirst(variable) => of(variable).next(),
            Skip::ToLast(variable) => of(variable).last(),
        };
        let cannot_skip = |why: &str| Error::new(format!("AFTER MATCH SKIP TO names a variable that {why}"));
        match target {
            Some(position) if position > winner.start() => Ok(position),
            Some(_) => Err(cannot_skip("took the first row of a match, which would then be found for ever")
                .with_help("use SKIP TO NEXT ROW")),
            None => Err(cannot_skip("took no row of a match").with_help("name a variable that every match has")),
        }
    }

    fn runaway(&self) -> Error {
        let limit = self.program.most_threads;
        Error::new(format!("a pattern has over {limit} unfinished matches in one partition")).with_help(
            "limit their time with WITHIN, narrow the first variable's condition, or raise 'flinkc.match.max-partial-matches'",
        )
    }
}

/// For each step, whether it leads to such a one without taking a row.
fn reaches(steps: &[Step], is_goal: impl Fn(Step) -> bool) -> Vec<bool> {
    let mut reached: Vec<bool> = steps.iter().map(|&step| is_goal(step)).collect();
    loop {
        let mut has_grown = false;
        for (at, step) in steps.iter().enumerate() {
            let leads_there = match *step {
                Step::Either(first, second) | Step::Else(first, second) => {
                    reached[first as usize] || reached[second as usize]
                }
                Step::Unless(_, next) | Step::Outlast(next) => reached[next as usize],
                Step::Take(..) | Step::Accept => false,
            };
            has_grown |= leads_there && !std::mem::replace(&mut reached[at], true);
        }
        if !has_grown {
            return reached;
        }
    }
}
