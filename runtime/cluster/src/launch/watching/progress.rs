//! The progress bar. It is erased before anything else is written to the terminal, and comes back with the next tick.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use flinkc_core::connector::Fraction;
use flinkc_core::terminal::{self, Standard};
use flinkc_core::watch::Watch;
use indicatif::{HumanCount, ProgressBar, ProgressStyle};

/// A job that ends within this time of the first tick shows nothing.
const DELAY: Duration = Duration::from_millis(400);
const TICK: Duration = Duration::from_millis(100);

/// Shows a job's progress until it is dropped.
pub struct Progress {
    ticker: Option<(Sender<()>, JoinHandle<()>)>,
    line: Line,
}

#[derive(Clone, Default)]
struct Line(Arc<Mutex<Drawing>>);

#[derive(Default)]
struct Drawing {
    bar: Option<ProgressBar>,
    /// Whether results have gone down a pipe, to a program that may write to the terminal at any time.
    has_yielded: bool,
}

impl Progress {
    pub fn start(watch: &Watch) -> Self {
        let (line, (keep_on, stopped)) = (Line::default(), mpsc::channel());
        let (drawn, erased, watch) = (line.clone(), line.clone(), watch.clone());
        let (is_shared, is_piped) = (io::stdout().is_terminal(), is_output_piped());
        terminal::share_with(Some(Arc::new(move |stream, write| {
            let mut drawing = erased.lock();
            drawing.has_yielded |= stream == Standard::Output && is_piped;
            if stream == Standard::Error || is_shared || is_piped {
                drawing.erase();
            }
            write();
        })));
        let tick = move || {
            let mut running_since = None;
            while stopped.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                let figures = watch.figures().clone();
                if figures.workers.is_empty() {
                    continue;
                }
                let elapsed = running_since.get_or_insert_with(Instant::now).elapsed();
                // Whoever feeds a pipe may be using the terminal too.
                if elapsed >= DELAY && figures.outline.is_bounded && !figures.reads_pipe {
                    let rows = HumanCount(figures.totals().rows_in);
                    drawn.lock().draw(figures.progress, format!("{rows} rows in {} s", elapsed.as_secs()));
                }
            }
        };
        // A job can do without its bar.
        let ticker = thread::Builder::new().name("flinkc-progress".into()).spawn(tick).ok();
        Self { ticker: ticker.map(|ticker| (keep_on, ticker)), line }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((keep_on, ticker)) = self.ticker.take() {
            drop(keep_on);
            _ = ticker.join();
        }
        self.line.lock().erase();
        terminal::share_with(None);
    }
}

impl Line {
    fn lock(&self) -> MutexGuard<'_, Drawing> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drawing {
    fn draw(&mut self, fraction: Option<Fraction>, message: String) {
        if self.has_yielded {
            return;
        }
        let bar = self.bar.get_or_insert_with(ProgressBar::no_length);
        let template = if fraction.is_some() { "{percent:>3}% {wide_bar} {msg}" } else { "{spinner} {wide_msg}" };
        bar.set_style(ProgressStyle::with_template(template).expect("both templates are valid"));
        if let Some(Fraction { done, total }) = fraction {
            bar.update(|state| {
                state.set_len(total);
                state.set_pos(done);
            });
        } else {
            bar.tick();
        }
        bar.set_message(message);
    }

    fn erase(&mut self) {
        self.bar.take().iter().for_each(ProgressBar::finish_and_clear);
    }
}

#[cfg(unix)]
fn is_output_piped() -> bool {
    use std::os::fd::AsFd;
    use std::os::unix::fs::FileTypeExt;

    let metadata = io::stdout().as_fd().try_clone_to_owned().and_then(|output| std::fs::File::from(output).metadata());
    metadata.is_ok_and(|metadata| metadata.file_type().is_fifo() || metadata.file_type().is_socket())
}

#[cfg(not(unix))]
fn is_output_piped() -> bool {
    !io::stdout().is_terminal()
}
