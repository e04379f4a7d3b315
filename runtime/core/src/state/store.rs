//! The disk backend's store: a redb database in a file without a name, which the system frees however the job ends.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::Arc;

use redb::backends::FileBackend;
use redb::{BackendError, Database, ReadOnlyTable, ReadableDatabase, ReadableTable, StorageBackend, TableDefinition};

use super::cache::{Store, View};
use super::page::Frozen;
use crate::spill::create_nameless;

const PAGES: TableDefinition<'_, u64, &[u8]> = TableDefinition::new("pages");

pub fn open(folder: &Path, cache_bytes: usize) -> io::Result<Box<dyn Store>> {
    std::fs::create_dir_all(folder)?;
    let file = NeverSynced(FileBackend::new(create_nameless(folder)?));
    Ok(Box::new(Database::builder().set_cache_size(cache_bytes).create_with_backend(file).map_err(io::Error::other)?))
}

impl Store for Database {
    fn apply(&mut self, changes: &BTreeMap<u64, Option<Frozen>>) -> io::Result<Arc<dyn View>> {
        let attempt = || -> Result<Arc<dyn View>, redb::Error> {
            let transaction = self.begin_write()?;
            let mut table = transaction.open_table(PAGES)?;
            for (key, page) in changes {
                match page {
                    Some(page) => table.insert(key, &page[..])?,
                    None => table.remove(key)?,
                };
            }
            drop(table);
            transaction.commit()?;
            Ok(Arc::new(self.begin_read()?.open_table(PAGES)?))
        };
        attempt().map_err(io::Error::other)
    }
}

impl View for ReadOnlyTable<u64, &'static [u8]> {
    fn read(&self, key: u64) -> io::Result<Vec<u8>> {
        let page = self.get(key).map_err(io::Error::other)?;
        page.map(|page| page.value().to_vec()).ok_or_else(|| io::Error::other("a page is missing"))
    }
}

/// Checkpoints make state durable, so the store need not wait for the disk.
#[derive(Debug)]
struct NeverSynced(FileBackend);

impl StorageBackend for NeverSynced {
    fn len(&self) -> Result<u64, BackendError> {
        self.0.len()
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        self.0.read(offset, out)
    }

    fn set_len(&self, len: u64) -> Result<(), BackendError> {
        self.0.set_len(len)
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        Ok(())
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<(), BackendError> {
        self.0.write(offset, data)
    }
}
