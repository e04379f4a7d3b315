//! The threads of one partition as one run of bytes, by their start and then by preference.

use crate::row::{self, Scalar};

// A thread is a header, its runs, then its registers. A run is a variable, and how many rows in a row it took.
const LENGTH: usize = 0;
const STEP: usize = 4;
const START: usize = 8;
const START_TIME: usize = 16;
const RUN_COUNT: usize = 24;
const RUNS: usize = 28;
const RUN: usize = 8;
const FINISHED: u32 = u32::MAX;

/// The threads of one partition.
#[derive(Clone, Debug, Default)]
pub struct Threads(pub Vec<u8>);

/// One attempt at a match.
#[derive(Clone, Copy)]
pub struct Thread<'a>(&'a [u8]);

impl<'a> Thread<'a> {
    /// The step that it is at, or `None` if it is a match.
    #[inline]
    pub fn step(self) -> Option<u32> {
        Some(row::get(self.0, STEP)).filter(|&step| step != FINISHED)
    }

    /// The position of its first row.
    #[inline]
    pub fn start(self) -> u64 {
        row::get(self.0, START)
    }

    /// The time of its first row.
    #[inline]
    pub fn start_time(self) -> i64 {
        row::get(self.0, START_TIME)
    }

    /// What its conditions remember of its rows.
    #[inline]
    pub fn registers(self) -> &'a [u8] {
        &self.0[self.runs_end()..]
    }

    /// The position of each row since its start, with the variable that took it.
    pub fn rows(self) -> impl Iterator<Item = (u64, u32)> + use<'a> {
        let runs = self.0[RUNS..self.runs_end()].chunks(RUN);
        (self.start()..)
            .zip(runs.flat_map(|run| std::iter::repeat_n(row::get(run, 0), row::get::<u32>(run, 4) as usize)))
    }

    #[inline]
    fn runs_end(self) -> usize {
        RUNS + RUN * row::get::<u32>(self.0, RUN_COUNT) as usize
    }
}

impl Threads {
    /// Each thread, in order.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Thread<'_>> {
        let mut rest = &self.0[..];
        std::iter::from_fn(move || rest.split_off(..row::get::<u32>(rest.get(..STEP)?, LENGTH) as usize).map(Thread))
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn clear(&mut self) {
        self.0.clear();
    }

    pub(super) fn push(&mut self, thread: Thread<'_>) {
        self.0.extend_from_slice(thread.0);
    }

    pub(super) fn push_finished(&mut self, thread: Thread<'_>) {
        let at = self.0.len();
        self.push(thread);
        FINISHED.write(&mut self.0[at + STEP..]);
    }

    /// Adds a thread that has no row yet.
    #[inline]
    pub(super) fn push_start(&mut self, step: u32, position: u64, time: i64, registers: &[u8]) {
        let mut header = [0; RUNS];
        ((RUNS + registers.len()) as u32).write(&mut header[LENGTH..]);
        step.write(&mut header[STEP..]);
        position.write(&mut header[START..]);
        time.write(&mut header[START_TIME..]);
        self.0.extend_from_slice(&header);
        self.0.extend_from_slice(registers);
    }

    /// Adds a copy of a thread that has taken one more row.
    pub(super) fn push_taken(&mut self, thread: Thread<'_>, step: Option<u32>, variable: u32, registers: &[u8]) {
        let (at, runs_end) = (self.0.len(), thread.runs_end());
        self.0.extend_from_slice(&thread.0[..runs_end]);
        let mut increment = |offset: usize| (row::get::<u32>(thread.0, offset) + 1).write(&mut self.0[at + offset..]);
        if runs_end > RUNS && row::get::<u32>(thread.0, runs_end - RUN) == variable {
            increment(runs_end - u32::WIDTH);
        } else {
            increment(RUN_COUNT);
            self.0.extend([variable, 1].into_iter().flat_map(u32::to_le_bytes));
        }
        self.0.extend_from_slice(registers);
        ((self.0.len() - at) as u32).write(&mut self.0[at + LENGTH..]);
        step.unwrap_or(FINISHED).write(&mut self.0[at + STEP..]);
    }

    /// Removes the threads that start at `position` or later.
    pub(super) fn drop_from(&mut self, position: u64) {
        self.0.truncate(self.iter().take_while(|thread| thread.start() < position).map(|thread| thread.0.len()).sum());
    }

    pub(super) fn retain(&mut self, keeps: impl Fn(Thread<'_>) -> bool) {
        let (mut read, mut written) = (0, 0);
        while read < self.0.len() {
            let thread = read..read + row::get::<u32>(&self.0, read + LENGTH) as usize;
            read = thread.end;
            if keeps(Thread(&self.0[thread.clone()])) {
                self.0.copy_within(thread.clone(), written);
                written += thread.len();
            }
        }
        self.0.truncate(written);
    }
}
