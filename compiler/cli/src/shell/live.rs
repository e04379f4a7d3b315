//! An updating result as a table that is drawn again whenever it has changed.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use flinkc_connectors::console::{FinalTable, ResultTable, aligned};
use flinkc_connectors::write_lines;
use flinkc_core::connector::Sink;
use flinkc_core::error::printable;
use flinkc_core::{Batch, Environment, Result, RowType};
use terminal_size::{Height, Width, terminal_size};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

const REFRESH: Duration = Duration::from_millis(100);
/// The rules and the header, two lines of status, and the line of the cursor.
const OTHER_LINES: usize = 7;
const MOST_HELD_MESSAGES: usize = 100;

const ENTER_ALTERNATE_SCREEN: &str = "\x1b[?1049h";
const LEAVE_ALTERNATE_SCREEN: &str = "\x1b[?1049l";
const TO_TOP: &str = "\x1b[H";
const CLEAR_LINE: &str = "\x1b[2K";
const CLEAR_BELOW: &str = "\x1b[J";

/// Takes the changes on the job's threads, and shows them from its own.
#[derive(Clone)]
pub struct LiveTable {
    ty: RowType,
    environment: Environment,
    table: Arc<Mutex<FinalTable>>,
    /// The job's warnings and notes, which would be drawn over, each with whether it is a warning.
    held: Arc<Mutex<Vec<(bool, String)>>>,
}

/// The columns and lines of the terminal.
type Size = (usize, usize);

impl LiveTable {
    /// A table without rows.
    pub fn new(result: &ResultTable, environment: Environment) -> Self {
        let (ty, table) = (RowType::new(result.fields.clone()), Mutex::new(FinalTable::new(&environment)).into());
        let live = Self { ty, environment, table, held: Arc::default() };
        live.clear();
        live
    }

    /// Forgets the rows, for a job that starts over.
    pub fn clear(&self) {
        *lock(&self.table) = FinalTable::new(&self.environment());
    }

    /// The environment for the job.
    pub fn environment(&self) -> Environment {
        let hold = |is_warning| {
            let held = self.held.clone();
            Arc::new(move |text: &str| {
                let mut held = lock(&held);
                // The last ones sum up.
                if held.len() == MOST_HELD_MESSAGES {
                    held.remove(0);
                }
                held.push((is_warning, text.into()));
            })
        };
        Environment { warnings: hold(true), notes: hold(false), ..self.environment.clone() }
    }

    /// Draws while the job runs. Then it prints the whole table, or the last view if the job was cancelled.
    pub fn show(&self, cancel: &AtomicBool, job: impl FnOnce() -> Result<()>) -> Result<()> {
        let outcome = std::thread::scope(|scope| {
            let (running, end) = mpsc::channel();
            scope.spawn(move || self.draw_until(&end));
            let outcome = job();
            drop(running);
            outcome
        });
        let printed = match &outcome {
            Ok(()) => self.print_whole(cancel),
            Err(error) if error.is_closed_output() => self.view(size()).and_then(|view| print(&view)),
            Err(_) => Ok(()),
        };
        for (is_warning, text) in lock(&self.held).drain(..) {
            if is_warning { self.environment.warn(text) } else { self.environment.note(text) }
        }
        outcome.and(printed)
    }

    fn draw_until(&self, end: &mpsc::Receiver<()>) {
        let (mut pause, mut shown) = (REFRESH, None);
        while end.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
            let (start, size) = (Instant::now(), size());
            let Ok(view) = self.view(size) else { continue };
            // The job waits while a view is made, which is long for a large table.
            pause = REFRESH.max(10 * start.elapsed());
            let message = lock(&self.held).last().map(|(_, text)| printable(text).into_owned()).unwrap_or_default();
            let lines = view.lines().chain(["running; Ctrl-C stops the query", &message]).take(size.1 - 1);
            let frame = String::from_iter(lines.map(|line| format!("{CLEAR_LINE}{}\n", crop(line, size.0))));
            if shown.as_ref().is_none_or(|(old_frame, old_size)| (old_frame, *old_size) != (&frame, size)) {
                let enter = if shown.is_none() { ENTER_ALTERNATE_SCREEN } else { "" };
                _ = print(&format!("{enter}{TO_TOP}{frame}{CLEAR_BELOW}"));
                shown = Some((frame, size));
            }
        }
        if shown.is_some() {
            _ = print(LEAVE_ALTERNATE_SCREEN);
        }
    }

    /// As much of the table as fits, and its number of rows.
    fn view(&self, (width, height): Size) -> Result<String> {
        let table = lock(&self.table);
        let rows = table.rows();
        let (all, fitting) = (rows.len(), height.saturating_sub(OTHER_LINES).max(1));
        let text = aligned(&self.ty, rows.take(fitting), self.environment.zone.clone())?;
        let mut lines = Vec::from_iter(text.lines().map(String::from));
        if all > fitting {
            lines.pop();
            lines.push(format!("the first {fitting} of {all} rows"));
        }
        Ok(lines.iter().map(|line| crop(line, width) + "\n").collect())
    }

    fn print_whole(&self, cancel: &AtomicBool) -> Result<()> {
        let text = aligned(&self.ty, lock(&self.table).rows(), self.environment.zone.clone())?;
        text.split_inclusive('\n').take_while(|_| !cancel.load(Ordering::Relaxed)).try_for_each(print)
    }
}

impl Sink for LiveTable {
    fn write(&mut self, batch: &Batch) -> Result<()> {
        let mut table = lock(&self.table);
        batch.iter().for_each(|(kind, row)| table.apply(kind, row));
        Ok(())
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn print(text: &str) -> Result<()> {
    write_lines(io::stdout(), text.as_bytes())
}

fn size() -> Size {
    terminal_size().map_or((80, 24), |(Width(width), Height(height))| (width.max(1).into(), height.max(2).into()))
}

fn crop(line: &str, width: usize) -> String {
    if line.width() <= width {
        return line.into();
    }
    let mut used = 0;
    let fits = |character: &char| {
        used += character.width().unwrap_or(0);
        used < width
    };
    line.chars().take_while(fits).chain(['…']).collect()
}
