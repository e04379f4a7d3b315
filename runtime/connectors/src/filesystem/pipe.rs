//! Reads a pipe without waiting for it, and keeps what a sample has taken of it for the job.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufRead, Cursor, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender, TryRecvError};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use super::stream::{Content, STANDARD_INPUT, open_file};
use crate::format::guess::Sample;

/// The pipes that have a reader. A second one would get only some of the bytes.
static TAKEN: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// The pipes that a sample was taken of, which wait for their job with those bytes unread.
static SAMPLED: Mutex<BTreeMap<PathBuf, Pipe>> = Mutex::new(BTreeMap::new());

/// A pipe, read by a thread of its own so that the job never waits for it.
pub struct Pipe {
    path: PathBuf,
    /// An empty chunk is the end.
    chunks: Receiver<io::Result<Vec<u8>>>,
    chunk: Cursor<Vec<u8>>,
    content: Content,
    /// Whether nothing follows the chunk.
    has_ended: bool,
}

impl Pipe {
    const CHUNK_BYTES: usize = 64 << 10;
    const CHUNKS_AHEAD: usize = 64;
    /// How long a sample waits for more, once it has a row.
    const PATIENCE: Duration = Duration::from_millis(200);

    /// Fills a sample with what comes promptly of the `wanted` bytes, after waiting for as long as it takes to have
    /// enough. The next reader of the pipe gets those bytes too.
    pub fn sample(
        path: &Path,
        content: Content,
        sample: &mut Sample,
        wanted: usize,
        mut is_enough: impl FnMut(&Sample) -> bool,
    ) -> io::Result<()> {
        let mut pipe = Self::open(path, content)?;
        (sample.bytes, sample.is_whole) = (std::mem::take(pipe.chunk.get_mut()), pipe.has_ended);
        // Each mention of the pipe in a script must find the same columns.
        let is_settled = !sample.bytes.is_empty() && is_enough(sample);
        let mut deadline = None::<Instant>;
        while !is_settled && !sample.is_whole && (deadline.is_none() || sample.bytes.len() < wanted) {
            let chunk = match deadline {
                None => pipe.chunks.recv().map_err(RecvTimeoutError::from),
                Some(deadline) => pipe.chunks.recv_timeout(deadline.saturating_duration_since(Instant::now())),
            };
            let chunk = match chunk {
                Ok(chunk) => chunk?,
                Err(RecvTimeoutError::Timeout) => break,
                Err(RecvTimeoutError::Disconnected) => return Err(io::Error::other("its reader stopped")),
            };
            sample.is_whole = chunk.is_empty();
            sample.bytes.extend(chunk);
            deadline = deadline.or_else(|| is_enough(sample).then(|| Instant::now() + Self::PATIENCE));
        }
        (pipe.chunk, pipe.has_ended) = (Cursor::new(sample.bytes.clone()), sample.is_whole);
        SAMPLED.lock().unwrap_or_else(PoisonError::into_inner).insert(path.into(), pipe);
        Ok(())
    }

    pub fn open(path: &Path, content: Content) -> io::Result<Self> {
        let mut sampled = SAMPLED.lock().unwrap_or_else(PoisonError::into_inner);
        if sampled.get(path).is_some_and(|pipe| pipe.content == content)
            && let Some(pipe) = sampled.remove(path)
        {
            return Ok(pipe);
        }
        if !TAKEN.lock().unwrap_or_else(PoisonError::into_inner).insert(path.into()) {
            return Err(io::Error::other(
                "a pipe can be read only once, but the script reads it twice; save it to a file",
            ));
        }
        let (sender, chunks) = mpsc::sync_channel(Self::CHUNKS_AHEAD);
        let (pipe, path) =
            (Self { path: path.into(), chunks, chunk: Cursor::default(), content, has_ended: false }, path.to_owned());
        // A failure to send means that the job has ended.
        let read = move || Self::forward(&path, content, &sender).map_err(|cause| sender.send(Err(cause)).is_ok());
        thread::Builder::new().name("flinkc-pipe".into()).spawn(read)?;
        Ok(pipe)
    }

    fn forward(path: &Path, content: Content, sender: &SyncSender<io::Result<Vec<u8>>>) -> io::Result<()> {
        let (mut stream, mut buffer) = (open_file(path, content)?, vec![0; Self::CHUNK_BYTES]);
        loop {
            match stream.read(&mut buffer) {
                Ok(count) if sender.send(Ok(buffer[..count].to_vec())).is_err() || count == 0 => return Ok(()),
                Err(cause) if cause.kind() != ErrorKind::Interrupted => return Err(cause),
                _ => {}
            }
        }
    }
}

impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.chunk.fill_buf()?.is_empty() && !self.has_ended {
            self.chunk = match self.chunks.try_recv() {
                Ok(chunk) => Cursor::new(chunk?),
                Err(TryRecvError::Empty) => return Err(ErrorKind::WouldBlock.into()),
                Err(TryRecvError::Disconnected) => return Err(io::Error::other("its reader stopped")),
            };
        }
        self.chunk.read(buffer)
    }
}

impl Drop for Pipe {
    fn drop(&mut self) {
        // A named pipe can have another writer later, but standard input is used up.
        if self.path != Path::new(STANDARD_INPUT) {
            TAKEN.lock().unwrap_or_else(PoisonError::into_inner).remove(&self.path);
        }
    }
}
