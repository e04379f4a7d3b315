//! Objects in S3, by blocking calls. The `AWS_*` variables give the endpoint and the credentials.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, ErrorKind, Seek, Write};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::Duration;

use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey};
use object_store::path::Path;
use object_store::{MultipartUpload, ObjectStore, ObjectStoreExt, PutMode, RetryConfig, UpdateVersion};
use tokio::runtime::{Builder, Runtime};

use crate::spill::create_nameless;

/// How much one request carries. S3 takes 10,000 parts, which bounds the pages of one worker at 320 GiB.
const PART_BYTES: usize = 32 << 20;
/// For how long a request that fails is tried again.
const PATIENCE: Duration = Duration::from_secs(20);

/// An object, or a prefix that stands for a folder.
#[derive(Clone)]
pub struct Object {
    store: Arc<AmazonS3>,
    key: Path,
}

impl Object {
    pub fn at(bucket: &str, key: &str) -> io::Result<Self> {
        static STORES: Mutex<BTreeMap<String, Arc<AmazonS3>>> = Mutex::new(BTreeMap::new());
        let mut stores = STORES.lock().unwrap_or_else(PoisonError::into_inner);
        if !stores.contains_key(bucket) {
            let builder = AmazonS3Builder::from_env().with_bucket_name(bucket);
            let is_plain =
                builder.get_config_value(&AmazonS3ConfigKey::Endpoint).is_some_and(|url| url.starts_with("http://"));
            let builder = builder
                .with_allow_http(is_plain)
                .with_retry(RetryConfig { retry_timeout: PATIENCE, ..Default::default() });
            stores.insert(bucket.into(), Arc::new(builder.build().map_err(io::Error::other)?));
        }
        Ok(Self { store: stores[bucket].clone(), key: Path::parse(key).map_err(io::Error::other)? })
    }

    /// Copies it to a temporary file.
    pub fn download(&self) -> io::Result<File> {
        let (size, mut file) = (wait(self.store.head(&self.key))?.size, create_nameless(&std::env::temp_dir())?);
        for start in (0..size).step_by(PART_BYTES) {
            file.write_all(&wait(self.store.get_range(&self.key, start..size.min(start + PART_BYTES as u64)))?)?;
        }
        file.rewind().map(|()| file)
    }

    /// What tells its contents from any others.
    pub fn version(&self) -> io::Result<String> {
        Ok(wait(self.store.head(&self.key))?.e_tag.unwrap_or_default())
    }

    /// The names of the objects and the folders below it.
    pub fn list(&self) -> io::Result<Vec<String>> {
        let listed = wait(self.store.list_with_delimiter(Some(&self.key)))?;
        let keys = listed.objects.iter().map(|object| &object.location).chain(&listed.common_prefixes);
        Ok(keys.filter_map(Path::filename).map(Into::into).collect())
    }

    /// Makes or replaces it with what `fill` writes. It appears whole or not at all.
    pub fn upload(&self, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        let mut upload = Upload { object: self, parts: None, buffer: Vec::new() };
        let written = fill(&mut upload).and_then(|()| upload.complete());
        if let (Err(_), Some(parts)) = (&written, &mut upload.parts) {
            _ = wait(parts.abort());
        }
        written
    }

    /// Writes it only if it has the `expected` version, or for `None` is not there, and returns the new version.
    /// Otherwise the error is [`ErrorKind::AlreadyExists`].
    pub fn swap(&self, expected: Option<&str>, bytes: Vec<u8>) -> io::Result<String> {
        let update = |version: &str| PutMode::Update(UpdateVersion { e_tag: Some(version.into()), version: None });
        let put = self.store.put_opts(&self.key, bytes.into(), expected.map_or(PutMode::Create, update).into());
        Ok(wait(put)?.e_tag.unwrap_or_default())
    }

    pub fn remove(&self) -> io::Result<()> {
        wait(self.store.delete(&self.key))
    }
}

struct Upload<'a> {
    object: &'a Object,
    /// Set once there is more than one request's worth.
    parts: Option<Box<dyn MultipartUpload>>,
    buffer: Vec<u8>,
}

impl Upload<'_> {
    fn complete(&mut self) -> io::Result<()> {
        let (Object { store, key }, rest) = (self.object, std::mem::take(&mut self.buffer));
        let Some(parts) = &mut self.parts else { return wait(store.put(key, rest.into())).map(drop) };
        wait(parts.put_part(rest.into())).and_then(|()| wait(parts.complete())).map(drop)
    }
}

impl Write for Upload<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.buffer.len() == PART_BYTES {
            let parts = match &mut self.parts {
                Some(parts) => parts,
                none => none.insert(wait(self.object.store.put_multipart(&self.object.key))?),
            };
            wait(parts.put_part(std::mem::take(&mut self.buffer).into()))?;
        }
        self.buffer.write(&bytes[..bytes.len().min(PART_BYTES - self.buffer.len())])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn wait<T>(request: impl Future<Output = object_store::Result<T>>) -> io::Result<T> {
    static RUNTIME: LazyLock<io::Result<Runtime>> =
        LazyLock::new(|| Builder::new_current_thread().enable_all().build());
    let runtime = RUNTIME.as_ref().map_err(|cause| io::Error::other(cause.to_string()))?;
    runtime.block_on(request).map_err(|error| {
        use object_store::Error::{AlreadyExists, NotFound, Precondition};
        let kind = match error {
            NotFound { .. } => ErrorKind::NotFound,
            AlreadyExists { .. } | Precondition { .. } => ErrorKind::AlreadyExists,
            _ => ErrorKind::Other,
        };
        io::Error::new(kind, error)
    })
}
