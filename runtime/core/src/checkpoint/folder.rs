//! The checkpoint folder of one job: its files, its lock, and which checkpoint to resume from.

use std::fs::{File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::lease::Lease;
use super::saved::Fault;
use super::{Files, Header, Saved, cannot, is_folder, is_in_bucket, storage, unique_file_number};
use crate::context::Environment;
use crate::error::{Error, Result};

const LOCK: &str = "lock";

/// The files that have a checkpoint's number in their name.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    /// A manifest. A checkpoint is complete once this has its name.
    Checkpoint,
    /// The pages that a checkpoint wrote, which later ones go on using.
    Pages,
    /// An empty file that tells that a checkpoint may have committed output, even if that checkpoint is unreadable.
    Committed,
}

impl Kind {
    pub fn path(self, folder: &Path, number: u64) -> PathBuf {
        folder.join(format!("{}{number:08}", self.prefix()))
    }

    /// The numbers of a folder's files of this kind, rising.
    pub fn list(self, folder: &Path) -> Result<Vec<u64>> {
        let mut numbers: Vec<u64> =
            names(folder)?.iter().filter_map(|name| name.strip_prefix(self.prefix())?.parse().ok()).collect();
        numbers.sort_unstable();
        Ok(numbers)
    }

    fn prefix(self) -> &'static str {
        ["checkpoint-", "pages-", "committed-"][self as usize]
    }
}

/// A folder that this job has to itself, for as long as this lives.
pub(crate) struct Folder {
    pub path: PathBuf,
    lock: Lock,
}

enum Lock {
    File { _held: File },
    Lease(Lease),
}

impl Folder {
    /// Makes the folder if need be, and locks it.
    pub fn lock(path: &Path, files: &Files) -> Result<Self> {
        // Whoever only looks whether the job runs holds the lock for a moment.
        const ATTEMPTS: usize = 25;
        files.create_folder(path)?;
        let lock = path.join(LOCK);
        let taken = || {
            Error::new(format!("another job is running with the checkpoint folder {}", path.display()))
                .with_help("stop that one first, or SET 'execution.checkpointing.dir' to a folder for this job alone")
        };
        if let Some(object) = storage::object(&lock).map_err(cannot("lock", &lock))? {
            let lease = Lease::take(object).map_err(cannot("lock", &lock))?.ok_or_else(taken)?;
            return Ok(Self { path: path.into(), lock: Lock::Lease(lease) });
        }
        let file = File::options().create(true).append(true).open(&lock).map_err(cannot("create", &lock))?;
        for _ in 0..ATTEMPTS {
            match file.try_lock() {
                Ok(()) => return Ok(Self { path: path.into(), lock: Lock::File { _held: file } }),
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(20)),
                Err(TryLockError::Error(cause)) => return Err(cannot("lock", &lock)(cause)),
            }
        }
        Err(taken())
    }

    /// Makes sure that the folder is still this job's. A lease can pass to another while a job is frozen or cut off.
    pub(super) fn check_tenancy(&self) -> Result<()> {
        let Lock::Lease(lease) = &self.lock else { return Ok(()) };
        lease.renew().map_err(|cause| match cause.kind() {
            ErrorKind::AlreadyExists => Error::new(format!("another job has taken over {}", self.path.display())),
            _ => cannot("lock", &self.path.join(LOCK))(cause),
        })
    }

    /// The number of the leader's file of pages for a checkpoint.
    pub(super) fn pages_file(&self, checkpoint: u64) -> u64 {
        if let Lock::Lease(_) = self.lock { unique_file_number() } else { checkpoint }
    }

    /// The newest sound checkpoint, unless going on from there would repeat committed output.
    pub fn newest(&self, environment: &Environment) -> Result<Option<Saved<'static>>> {
        let (committed, mut damage) = (self.last_commit()?, None);
        for number in Kind::Checkpoint.list(&self.path)?.into_iter().rev().take_while(|&number| number >= committed) {
            let opened = Saved::open_file(&Kind::Checkpoint.path(&self.path, number));
            match opened.and_then(|mut saved| saved.find_damage().map(|()| saved)) {
                Ok(saved) => {
                    let fall_back = "no output was committed after an older checkpoint, so that stands in";
                    damage.inspect(|error: &Error| environment.warn(format_args!("{}; {fall_back}", error.message())));
                    return Ok(Some(saved));
                }
                Err(Fault::Damage(error)) => _ = damage.get_or_insert(error),
                Err(Fault::Other(error)) => return Err(error),
            }
        }
        let missing = || Error::new(format!("{} is missing", Kind::Checkpoint.path(&self.path, committed).display()));
        let Some(error) = damage.or_else(|| (committed > 0).then(missing)) else { return Ok(None) };
        let obstacle = match committed {
            0 => "there is no sound checkpoint before it".into(),
            _ => format!("to start before checkpoint {committed} would repeat the output that it committed"),
        };
        Err(Error::new(format!("cannot resume: {}, and {obstacle}", error.message())).with_help(format!(
            "put the file back from a backup; or accept repeated output, and start with --from-savepoint or remove {}",
            self.path.display()
        )))
    }

    /// Whether the newest checkpoint that can be opened passes a test.
    pub fn has_checkpoint(&self, test: impl Fn(&Header) -> bool) -> Result<bool> {
        let open = |number| Saved::open_file(&Kind::Checkpoint.path(&self.path, number)).ok();
        let newest = Kind::Checkpoint.list(&self.path)?.into_iter().rev().find_map(open);
        Ok(newest.is_some_and(|saved| test(&saved.manifest.header)))
    }

    /// The number of the newest checkpoint that has committed output, or 0.
    pub fn last_commit(&self) -> Result<u64> {
        Ok(Kind::Committed.list(&self.path)?.pop().unwrap_or(0))
    }

    /// Notes for good that a checkpoint is about to commit output.
    pub fn mark_committed(&self, number: u64, files: &Files) -> Result<()> {
        files.write(&Kind::Committed.path(&self.path, number), |_| Ok(()))?;
        files.sync(&self.path)
    }

    /// The files that a crash left unfinished.
    pub(super) fn leftovers(&self) -> Result<Vec<PathBuf>> {
        let is_leftover = |name: &&String| name.starts_with(".checkpoint-") && name.ends_with(".tmp");
        Ok(names(&self.path)?.iter().filter(is_leftover).map(|name| self.path.join(name)).collect())
    }
}

/// Whether a job has locked this folder.
pub(super) fn is_in_use(folder: &Path) -> bool {
    if is_in_bucket(folder) {
        return storage::exists(&folder.join(LOCK));
    }
    File::open(folder.join(LOCK)).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

/// The folder that a script names, then those of its later jobs.
pub(super) fn job_folders(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let later = (2..).map(|number| folder.join(format!("job-{number}"))).take_while(|path| is_folder(path));
    std::iter::once(folder.to_owned()).chain(later)
}

/// The newest checkpoint of the last job in a checkpoint folder, or else the newest savepoint in a folder of those.
pub(super) fn newest_snapshot(folder: &Path) -> Result<PathBuf> {
    let mut newest = None;
    for job in job_folders(folder) {
        newest = Kind::Checkpoint.list(&job)?.pop().map(|number| Kind::Checkpoint.path(&job, number)).or(newest);
    }
    let savepoints =
        names(folder)?.into_iter().filter(|name| name.starts_with("savepoint-")).map(|name| folder.join(name));
    let written_at = |path: &PathBuf| (path.metadata().and_then(|metadata| metadata.modified()).ok(), path.clone());
    newest.or_else(|| savepoints.max_by_key(written_at)).ok_or_else(|| {
        Error::new(format!("there is no checkpoint or savepoint in {}", folder.display())).with_help(
            "name a savepoint's file, or the folder of 'execution.checkpointing.dir'; Flink's own cannot be read",
        )
    })
}

fn names(folder: &Path) -> Result<Vec<String>> {
    storage::names(folder).map_err(cannot("list", folder))
}
