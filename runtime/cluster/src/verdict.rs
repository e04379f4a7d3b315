//! How a run ends, for all workers of a process at once.

use std::sync::{Mutex, OnceLock, PoisonError};
use std::thread::{self, Thread};

use flinkc_core::Result;

/// Whether the job has come to its end and was not stopped, or else its error.
pub type Outcome = Result<bool>;

/// Where an outcome comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// A worker of this process.
    Own,
    /// A worker of another.
    Peer,
    /// The loss of a peer, which may pass even if the job has not begun.
    Loss,
}

/// The first outcome that anyone reaches. Every worker leaves as soon as there is one.
#[derive(Default)]
pub struct Verdict {
    reached: OnceLock<(Outcome, Origin)>,
    waiting: Mutex<Vec<Thread>>,
}

impl Verdict {
    pub fn reach(&self, outcome: Outcome, origin: Origin) {
        _ = self.reached.set((outcome, origin));
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner).iter().for_each(Thread::unpark);
    }

    pub fn get(&self) -> Option<&(Outcome, Origin)> {
        self.reached.get()
    }

    /// Has this thread unparked when there is one.
    pub fn wake_me(&self) {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner).push(thread::current());
    }
}
