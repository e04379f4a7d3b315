//! How `flinkc savepoint` reaches a running job: by a file in its checkpoint folder, which the job looks for between
//! batches. So whoever may write that folder may ask, and the job listens on no socket.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::folder::{is_in_use, job_folders};
use super::{cannot, codec, unique_number};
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
    /// Takes the request that waits in a folder.
    pub fn take(folder: &Path) -> Option<Self> {
        let path = folder.join(REQUEST);
        let bytes = fs::read(&path).ok()?;
        fs::remove_file(&path).ok().and_then(|()| codec::decode(&bytes).ok())
    }

    pub fn answer(&self, folder: &Path, outcome: &Result<PathBuf>) -> Result<()> {
        let savepoint = outcome.as_ref().ok().map(|path| std::path::absolute(path).unwrap_or_else(|_| path.clone()));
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
    let target = target.map(|path| std::path::absolute(path).map_err(cannot("find", path))).transpose()?;
    let (request, path) = (Request { token: unique_number(), target }, folder.join(REQUEST));
    let (reply_path, mut is_posted) = (request.reply_path(&folder), false);
    loop {
        let is_running = is_in_use(&folder);
        if let Ok(bytes) = fs::read(&reply_path) {
            fs::remove_file(&reply_path).map_err(cannot("remove", &reply_path))?;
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
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Makes a file appear whole, unless there is one of that name.
fn post(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let draft = path.with_file_name(format!(".draft-{:016x}", unique_number()));
    let posted = fs::write(&draft, bytes).and_then(|()| fs::hard_link(&draft, path));
    _ = fs::remove_file(&draft);
    posted
}
