//! SIGTERM and Ctrl-C, for a job that can stop with a savepoint.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use flinkc_core::{Error, Result};

static IS_HEEDED: AtomicBool = AtomicBool::new(false);
static IS_ASKED: AtomicBool = AtomicBool::new(false);

/// While one lives that heeds them, those signals set its flag. At any other time they end the process.
pub struct Stop(());

impl Stop {
    pub fn listen(heeds_signals: bool) -> Result<Self> {
        static HAS_THREAD: AtomicBool = AtomicBool::new(false);
        IS_HEEDED.store(heeds_signals, SeqCst);
        if heeds_signals && !HAS_THREAD.swap(true, SeqCst) {
            start_thread().map_err(|cause| Error::new(format!("cannot listen for signals: {cause}")))?;
        }
        Ok(Self(()))
    }

    /// Once set it stays so, for whichever job runs next.
    pub fn flag(&self) -> &'static AtomicBool {
        &IS_ASKED
    }
}

impl Drop for Stop {
    fn drop(&mut self) {
        IS_HEEDED.store(false, SeqCst);
    }
}

#[cfg(unix)]
fn start_thread() -> std::io::Result<()> {
    use std::time::{Duration, Instant};

    use signal_hook::consts::{SIGINT, SIGTERM};

    // A supervisor may signal both the process and its group, which is one request and not two.
    const ECHO: Duration = Duration::from_secs(1);
    let (mut signals, mut asked_at) = (signal_hook::iterator::Signals::new([SIGINT, SIGTERM])?, None);
    let listen = move || {
        for signal in signals.forever() {
            if asked_at.map_or(!IS_HEEDED.load(SeqCst), |asked_at: Instant| asked_at.elapsed() > ECHO) {
                _ = signal_hook::low_level::emulate_default_handler(signal);
            }
            asked_at.get_or_insert_with(Instant::now);
            IS_ASKED.store(true, SeqCst);
        }
    };
    std::thread::Builder::new().name("flinkc-signals".into()).spawn(listen).map(drop)
}

#[cfg(not(unix))]
fn start_thread() -> std::io::Result<()> {
    Ok(())
}
