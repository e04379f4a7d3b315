//! The disk backend's memory budget, which all state of a job shares, and the way to the pages beyond it.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::page::Frozen;
use crate::error::{Error, Result, quoted};
use crate::spill::MemoryOptions;

/// Pages by key, on disk.
pub(super) trait Store: Send {
    /// Writes or removes pages, and gives the view after that.
    fn apply(&mut self, changes: &BTreeMap<u64, Option<Frozen>>) -> io::Result<Arc<dyn View>>;
}

/// A store's pages at one moment.
pub(super) trait View: Send + Sync {
    fn read(&self, key: u64) -> io::Result<Vec<u8>>;
}

/// A page that later changes of the store leave as it is.
pub struct StoredPage {
    view: Arc<dyn View>,
    key: u64,
}

impl StoredPage {
    pub(super) fn new(view: &Arc<dyn View>, key: u64) -> Self {
        Self { view: view.clone(), key }
    }

    /// Its bytes.
    pub fn read(&self) -> io::Result<Vec<u8>> {
        self.view.read(self.key)
    }
}

/// Counts the pages that are in memory, and holds the others.
pub struct Cache {
    /// What is left for pages beside the store's own cache and the pages on their way to it.
    budget: usize,
    most_outgoing_bytes: usize,
    resident: AtomicUsize,
    ranges: AtomicU64,
    folder: PathBuf,
    disk: Mutex<Disk>,
}

struct Disk {
    view: Arc<dyn View>,
    store: Box<dyn Store>,
    /// Evicted and removed pages, which are written many at a time.
    outgoing: BTreeMap<u64, Option<Frozen>>,
    outgoing_bytes: usize,
}

impl Cache {
    /// An empty cache, whose store is a temporary file in the first of the folders.
    pub fn open(options: &MemoryOptions) -> Result<Self> {
        let budget = usize::try_from(options.budget).unwrap_or(usize::MAX);
        let folder = options.folders.first().map_or_else(std::env::temp_dir, PathBuf::from);
        let most_outgoing_bytes = (budget / 32).min(4 << 20);
        // The store needs room for what it is writing, and for the inner nodes of its tree.
        let for_store = 2 * most_outgoing_bytes + budget / 32;
        let mut store = open_store(&folder, for_store)?;
        let view = store.apply(&BTreeMap::new()).map_err(|cause| cannot("write", &folder, &cause))?;
        let disk = Mutex::new(Disk { view, store, outgoing: BTreeMap::new(), outgoing_bytes: 0 });
        let (budget, (resident, ranges)) = (budget - most_outgoing_bytes - for_store, Default::default());
        Ok(Self { budget, most_outgoing_bytes, resident, ranges, folder, disk })
    }

    /// Whether a batch might not find room.
    pub fn is_crowded(&self) -> bool {
        self.resident_bytes() > self.budget - self.budget / 16
    }

    #[inline]
    pub(super) fn is_over_budget(&self) -> bool {
        self.resident_bytes() > self.budget
    }

    #[inline]
    pub(super) fn resident_bytes(&self) -> usize {
        self.resident.load(Relaxed)
    }

    /// The first of 2^32 keys that nothing else uses.
    pub(super) fn new_range(&self) -> u64 {
        self.ranges.fetch_add(1, Relaxed) << u32::BITS
    }

    pub(super) fn claim(&self, bytes: usize) {
        self.resident.fetch_add(bytes, Relaxed);
    }

    pub(super) fn release(&self, bytes: usize) {
        self.resident.fetch_sub(bytes, Relaxed);
    }

    pub(super) fn load(&self, key: u64) -> Vec<u8> {
        let disk = self.disk();
        match disk.outgoing.get(&key) {
            Some(Some(page)) => page.to_vec(),
            _ => disk.view.read(key).unwrap_or_else(|cause| cannot("read", &self.folder, &cause).throw()),
        }
    }

    /// Writes a page, or removes it.
    pub(super) fn store(&self, key: u64, page: Option<Frozen>) {
        const REMOVAL_BYTES: usize = 512;
        let mut disk = self.disk();
        disk.outgoing_bytes += page.as_ref().map_or(REMOVAL_BYTES, |page| page.len());
        disk.outgoing.insert(key, page);
        if disk.outgoing_bytes > self.most_outgoing_bytes {
            self.write_out(&mut disk);
        }
    }

    /// All pages that have been stored so far.
    pub(super) fn view(&self) -> Arc<dyn View> {
        let mut disk = self.disk();
        if !disk.outgoing.is_empty() {
            self.write_out(&mut disk);
        }
        disk.view.clone()
    }

    fn write_out(&self, disk: &mut Disk) {
        let written = disk.store.apply(&std::mem::take(&mut disk.outgoing));
        disk.view = written.unwrap_or_else(|cause| cannot("write", &self.folder, &cause).throw());
        disk.outgoing_bytes = 0;
    }

    fn disk(&self) -> MutexGuard<'_, Disk> {
        self.disk.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(feature = "disk-state")]
fn open_store(folder: &std::path::Path, cache_bytes: usize) -> Result<Box<dyn Store>> {
    super::store::open(folder, cache_bytes).map_err(|cause| cannot("create", folder, &cause))
}

#[cfg(not(feature = "disk-state"))]
fn open_store(_: &std::path::Path, _: usize) -> Result<Box<dyn Store>> {
    Err(Error::new("the query asks for the disk state backend, and this program is built without it")
        .with_help("turn on the feature \"disk-state\" of flinkc in Cargo.toml"))
}

fn cannot(verb: &str, folder: &std::path::Path, cause: &io::Error) -> Error {
    let folder = quoted(folder.as_os_str().as_encoded_bytes());
    Error::new(format!("cannot {verb} the file of the disk state backend in {folder}: {cause}"))
        .with_help("SET 'state.backend.rocksdb.localdir' to a writable folder with free space")
}
