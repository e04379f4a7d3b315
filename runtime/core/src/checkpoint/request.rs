//! How `flinkc savepoint` reaches a running job: by a file in its checkpoint folder, which the job looks for between
//! batches. So whoever may write that folder may ask, and the job listens on no socket.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::folder::{is_in_use, job_folders};
use super::{Files, cannot, codec, is_in_bucket, storage, unique_number};
use crate::error::{Error, Result};

const REQUEST: &str = "request";

/// A wish for a savepoint.
pub(crate) struct Request {
    token: u64,
    /// Where the savepoint should go, if not where the job puts them.
    pub target: Option<PathBuf>,
}

struct Reply {
    savepoint: Option<PathBuf>,
    failure: String,
}

crate::stored_structs! {
    Request { token, target }
    Reply { savepoint, failure }
}

impl Request {
    /// How often a job looks for one. Its rows wait while it asks a bucket.
    pub fn poll_interval(folder: &Path) -> Duration {
        Duration::from_millis(if is_in_bucket(folder) { 2000 } else { 50 })
    }

    /// Takes the request that waits in a folder.
    pub fn take(folder: &Path) -> Option<Self> {
        let path = folder.join(REQUEST);
        let bytes = storage::read(&path).ok()?;
        Files::default().remove(&path).ok().and_then(|()| codec::decode(&bytes).ok())
    }

    pub fn answer(&self, folder: &Path, outcome: &Result<PathBuf>) -> Result<()> {
        let savepoint = outcome.as_ref().ok().map(|path| absolute(path).unwrap_or_else(|_| path.clone()));
        let failure = outcome.as_ref().err().map_or(String::new(), |error| error.message().into());
        let path = self.reply_path(folder);
        post(&path, &codec::encode(&Reply { savepoint, failure })).map_err(cannot("write", &path))
    }

    fn reply_path(&self, folder: &Path) -> PathBuf {
        folder.join(format!("reply-{:016x}", self.token))
    }
}

/// Has the job that runs with this checkpoint folder take a savepoint, waits for that, and returns its path.
pub fn request_savepoint(folder: &Path, target: Option<&Path>) -> Result<PathBuf> {
    let Some(folder) = job_folders(folder).find(|folder| is_in_use(folder)) else {
        return Err(Error::new(format!("no job is running with the checkpoint folder {}", folder.display()))
            .with_help("name the folder of its 'execution.checkpointing.dir'; a stopped job's checkpoint can be restored as it is"));
    };
    let target = target.map(|path| absolute(path).map_err(cannot("find", path))).transpose()?;
    let (request, path) = (Request { token: unique_number(), target }, folder.join(REQUEST));
    let (reply_path, mut is_posted) = (request.reply_path(&folder), false);
    loop {
        let is_running = is_in_use(&folder);
        if let Ok(bytes) = storage::read(&reply_path) {
            Files::default().remove(&reply_path)?;
            let Reply { savepoint, failure } = codec::decode(&bytes)?;
            return savepoint.ok_or_else(|| Error::new(format!("the job could not take the savepoint: {failure}")));
        }
        if !is_running {
            Request::take(&folder);
            return Err(Error::new("the job ended before it took the savepoint"));
        }
        if !is_posted {
            match post(&path, &codec::encode(&request)) {
                // Another request is first.
                Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {}
                posted => is_posted = posted.map(|()| true).map_err(cannot("write", &path))?,
            }
        }
        std::thread::sleep(Request::poll_interval(&folder) / 5);
    }
}

fn absolute(path: &Path) -> std::io::Result<PathBuf> {
    if is_in_bucket(path) { Ok(path.into()) } else { std::path::absolute(path) }
}

/// Makes a file appear whole, unless there is one of that name.
fn post(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    if let Some(object) = storage::object(path)? {
        return object.swap(None, bytes.into()).map(drop);
    }
    let draft = path.with_file_name(format!(".draft-{:016x}", unique_number()));
    let posted = fs::write(&draft, bytes).and_then(|()| fs::hard_link(&draft, path));
    _ = fs::remove_file(&draft);
    posted
}
