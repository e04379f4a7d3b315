//! The standard streams, which a job may share with a line that shows its progress.

use std::io::{self, Write};
use std::sync::{Arc, Mutex, PoisonError};

/// Makes way for a write to a stream, and has that done.
pub type MakeWay = Arc<dyn Fn(Standard, &mut dyn FnMut()) + Send + Sync>;

static MAKE_WAY: Mutex<Option<MakeWay>> = Mutex::new(None);

/// Has every write to a [`Standard`] stream go through this from now on, or through nothing.
pub fn share_with(make_way: Option<MakeWay>) {
    *MAKE_WAY.lock().unwrap_or_else(PoisonError::into_inner) = make_way;
}

/// A standard stream without a buffer. Each write must be of whole lines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standard {
    /// Standard output.
    Output,
    /// Standard error.
    Error,
}

impl Standard {
    /// Writes a line that is not worth stopping a job for, should the stream be closed.
    pub fn say(mut self, line: impl std::fmt::Display) {
        _ = self.write_all(format!("{line}\n").as_bytes());
    }
}

impl Write for Standard {
    fn write(&mut self, lines: &[u8]) -> io::Result<usize> {
        let (stream, mut outcome) = (*self, Ok(()));
        let mut write = || {
            outcome = match stream {
                Self::Output => io::stdout().write_all(lines).and_then(|()| io::stdout().flush()),
                Self::Error => io::stderr().write_all(lines),
            }
        };
        let make_way = MAKE_WAY.lock().unwrap_or_else(PoisonError::into_inner).clone();
        match make_way {
            Some(make_way) => make_way(stream, &mut write),
            None => write(),
        }
        outcome.map(|()| lines.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
