//! The lock of a folder in a bucket, which has no locks: an object that its holder keeps rewriting.

use std::io::{self, ErrorKind};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::bucket::Object;
use super::unique_number;

const RENEWAL: Duration = Duration::from_secs(2);
/// A lease that has not been renewed for so long is of a job that has died.
const EXPIRY: Duration = Duration::from_secs(10);

pub struct Lease {
    tenancy: Arc<Tenancy>,
    /// Dropping the sender ends the thread.
    renewer: Option<(Sender<()>, JoinHandle<()>)>,
}

struct Tenancy {
    lock: Object,
    version: Mutex<String>,
}

impl Lease {
    /// Takes the lock, unless its holder is alive.
    pub fn take(lock: Object) -> io::Result<Option<Self>> {
        let stale = match lock.version() {
            Err(cause) if cause.kind() == ErrorKind::NotFound => None,
            version => Some(version?),
        };
        if stale.as_ref().is_some_and(|version| is_renewed(&lock, version)) {
            return Ok(None);
        }
        let version = match lock.swap(stale.as_deref(), token()) {
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => return Ok(None),
            version => Mutex::new(version?),
        };
        let (tenancy, (sender, receiver)) = (Arc::new(Tenancy { lock, version }), mpsc::channel());
        let held = tenancy.clone();
        let thread = thread::Builder::new().name("flinkc-lease".into()).spawn(move || {
            while receiver.recv_timeout(RENEWAL) == Err(RecvTimeoutError::Timeout) {
                // The next checkpoint tells of a failure.
                _ = held.renew();
            }
        });
        Ok(Some(Self { tenancy, renewer: Some((sender, thread?)) }))
    }

    /// Fails with [`ErrorKind::AlreadyExists`] if another job has taken the lock meanwhile.
    pub fn renew(&self) -> io::Result<()> {
        self.tenancy.renew()
    }
}

impl Tenancy {
    fn renew(&self) -> io::Result<()> {
        let mut version = self.version.lock().unwrap_or_else(PoisonError::into_inner);
        self.lock.swap(Some(&version), token()).map(|renewed| *version = renewed)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.renewer.take() {
            drop(sender);
            _ = thread.join();
        }
        // If this fails, the lease expires.
        _ = self.renew().and_then(|()| self.tenancy.lock.remove());
    }
}

/// Watches a lock until it changes or expires.
fn is_renewed(lock: &Object, version: &str) -> bool {
    let start = Instant::now();
    while start.elapsed() < EXPIRY {
        thread::sleep(RENEWAL / 4);
        if !lock.version().is_ok_and(|current| current == version) {
            return true;
        }
    }
    false
}

fn token() -> Vec<u8> {
    unique_number().to_le_bytes().into()
}
