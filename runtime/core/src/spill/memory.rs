//! The memory budget of a job, and how its operators share it.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::disk::{Disk, Extent};
use crate::context::Environment;
use crate::error::Result;
use crate::parallel::Seat;

/// Whatever the budget, a share can hold this many pages, so that every operator makes progress.
const LEAST_PAGES: usize = 8;

/// How much memory the batch operators of a job may use together, and where they go on without it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MemoryOptions {
    /// `taskmanager.memory.managed.size`, in bytes.
    pub budget: u64,
    /// `io.tmp.dirs`. Without any, the system's temporary folder is used.
    pub folders: Vec<String>,
}

impl Default for MemoryOptions {
    /// The budget does not depend on the machine, since spilling changes the order of unsorted results.
    fn default() -> Self {
        Self { budget: 1 << 30, folders: Vec::new() }
    }
}

/// The budget of one job.
///
/// Half of it is guaranteed to the shares in equal parts, so that none starves behind an operator that came first.
/// The other half is lent to whichever needs it.
#[derive(Clone)]
pub struct Memory(Arc<Pool>);

struct Pool {
    half: usize,
    page_size: usize,
    shares: AtomicUsize,
    guarantee: AtomicUsize,
    /// What the shares hold beyond their guarantees.
    lent: AtomicUsize,
    disk: Mutex<Disk>,
    environment: Environment,
    /// The purposes whose spilling the user has been told of.
    reported: Mutex<Vec<&'static str>>,
}

impl Memory {
    /// The budget that the job's workers in this process share. No file is made until something spills.
    pub fn new(options: MemoryOptions, environment: &Environment) -> Self {
        let shared = &environment.seat.memory;
        // A pool that held its own seat would never be freed.
        let unused = || Self::unused(options, &environment.clone().seated(Seat::default()));
        if environment.seat.is_alone() { unused() } else { shared.get_or_init(unused).clone() }
    }

    fn unused(options: MemoryOptions, environment: &Environment) -> Self {
        let budget = usize::try_from(options.budget).unwrap_or(usize::MAX);
        // A join that spills has a page open for each partition, and a sort for each run.
        let page_size = (budget / 2048).clamp(512, 64 << 10);
        let (shares, guarantee, lent, reported) = Default::default();
        let (disk, environment) = (Mutex::new(Disk::new(&options.folders, page_size)), environment.clone());
        Self(Arc::new(Pool { half: budget / 2, page_size, shares, guarantee, lent, disk, environment, reported }))
    }

    /// How many bytes have been written to disk so far.
    pub fn spilled_bytes(&self) -> u64 {
        lock(&self.0.disk).written_bytes()
    }

    /// A share for `purpose`, such as "a sort". All are taken before any is used.
    pub(crate) fn share(&self, purpose: &'static str) -> Share {
        let pool = self.0.clone();
        let shares = pool.shares.fetch_add(1, Relaxed) + 1;
        pool.guarantee.store((pool.half / shares).max(LEAST_PAGES * pool.page_size), Relaxed);
        Share(Arc::new(Account { pool, purpose, used: AtomicUsize::new(0) }))
    }
}

/// One operator's part of the budget. It refuses nothing: the operator asks [`Share::is_full`], and then spills.
#[derive(Clone)]
pub struct Share(Arc<Account>);

struct Account {
    pool: Arc<Pool>,
    purpose: &'static str,
    used: AtomicUsize,
}

impl Share {
    /// Whether it holds more than it may.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.0.used.load(Relaxed) > self.guarantee() && self.0.pool.lent.load(Relaxed) > self.0.pool.half
    }

    /// What it holds in memory.
    pub fn used(&self) -> usize {
        self.0.used.load(Relaxed)
    }

    /// What it may hold whatever the other shares do.
    #[inline]
    pub fn guarantee(&self) -> usize {
        self.0.pool.guarantee.load(Relaxed)
    }

    /// The size of a page, unless one record is larger.
    #[inline]
    pub fn page_size(&self) -> usize {
        self.0.pool.page_size
    }

    /// A lease of no bytes.
    pub fn lease(&self) -> Lease {
        Lease { share: self.clone(), bytes: 0 }
    }

    /// Writes a page to disk.
    pub(super) fn store(&self, page: &[u8]) -> Result<Extent> {
        let Account { pool, purpose, .. } = &*self.0;
        let extent = self.disk().write(page)?;
        let mut reported = lock(&pool.reported);
        if !reported.contains(purpose) {
            reported.push(purpose);
            pool.environment.warn(format_args!(
                "{purpose} spills to disk; a larger 'taskmanager.memory.managed.size' may make it faster"
            ));
        }
        Ok(extent)
    }

    pub(super) fn disk(&self) -> MutexGuard<'_, Disk> {
        lock(&self.0.pool.disk)
    }
}

/// Bytes that count against a share until they are dropped.
pub struct Lease {
    share: Share,
    bytes: usize,
}

impl Lease {
    /// What it counts against.
    #[inline]
    pub fn share(&self) -> &Share {
        &self.share
    }

    /// How much it counts.
    #[inline]
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Counts `bytes` from now on.
    pub fn set(&mut self, bytes: usize) {
        // Changes are added modulo the word size, which also takes away.
        let change = bytes.wrapping_sub(std::mem::replace(&mut self.bytes, bytes));
        let before = self.share.0.used.fetch_add(change, Relaxed);
        let borrowed = |used: usize| used.saturating_sub(self.share.guarantee());
        self.share.0.pool.lent.fetch_add(borrowed(before.wrapping_add(change)).wrapping_sub(borrowed(before)), Relaxed);
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.set(0);
    }
}

/// A job that has panicked only drops its operators, which must not panic again.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
