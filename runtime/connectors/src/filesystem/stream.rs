//! Opens a file or a pipe as a stream of the bytes that a format reads.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender, TryRecvError};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use encoding_rs::{Encoding, UTF_8};

use super::compression;
use crate::format::charset::{self, ToUtf8};
use crate::format::guess::Sample;

pub type Stream = Box<dyn Read + Send>;

/// The path that stands for standard input, whichever way the table spells it.
pub const STANDARD_INPUT: &str = "/dev/stdin";

/// What messages call an input.
pub fn display_name(path: &Path) -> Cow<'_, str> {
    if path == STANDARD_INPUT { "standard input".into() } else { path.to_string_lossy() }
}

/// What a format expects of a stream.
#[derive(Clone, Copy, PartialEq)]
pub struct Content {
    pub is_text: bool,
    pub encoding: Option<&'static Encoding>,
}

/// Opens a file, unpacked and, if it is text, as UTF-8.
pub fn open_file(path: &Path, content: Content) -> io::Result<Stream> {
    let raw: Stream = if path == STANDARD_INPUT { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    open(raw, path, content)
}

/// Like [`open_file`], without the first `offset` bytes. A packed or converted file is read up to there.
pub fn open_file_at(path: &Path, content: Content, offset: u64) -> io::Result<Stream> {
    let (mut file, mut head) = (File::open(path)?, Vec::new());
    file.by_ref().take(4).read_to_end(&mut head)?;
    if !is_stored_plainly(&head, path, content) {
        let mut stream = open_file(path, content)?;
        let skipped = io::copy(&mut stream.by_ref().take(offset), &mut io::sink())?;
        return if skipped == offset { Ok(stream) } else { Err(ErrorKind::UnexpectedEof.into()) };
    }
    let start = offset + if content.is_text { charset::detect(&head, content.encoding)?.1 as u64 } else { 0 };
    if file.metadata()?.len() < start {
        return Err(io::Error::other("it has been cut short since it was read up to here"));
    }
    file.seek(SeekFrom::Start(start)).map(|_| Box::new(file) as Stream)
}

/// Like [`open_file`], given the bytes of the file.
pub fn open(raw: Stream, path: &Path, content: Content) -> io::Result<Stream> {
    let (head, packed) = peek(raw)?;
    let unpacked = match compression::detect(&head, path, content.is_text)? {
        Some(unpack) => unpack(packed),
        None => packed,
    };
    if !content.is_text {
        return Ok(unpacked);
    }
    let (head, mut text) = peek(unpacked)?;
    let (encoding, mark_length) = charset::detect(&head, content.encoding)?;
    text.read_exact(&mut [0; 3][..mark_length])?;
    Ok(if encoding == UTF_8 { text } else { Box::new(ToUtf8::new(BufReader::new(text), encoding)) })
}

/// Whether a file is stored so that any part of it can be read.
pub fn is_plain_file(path: &Path, content: Content) -> bool {
    let mut head = Vec::new();
    File::open(path).and_then(|file| file.take(4).read_to_end(&mut head)).is_ok()
        && is_stored_plainly(&head, path, content)
}

/// Whether a file that starts with `head` is neither packed nor converted, so that any part of it can be read.
pub fn is_stored_plainly(head: &[u8], path: &Path, content: Content) -> bool {
    let is_utf8 = || charset::detect(head, content.encoding).is_ok_and(|(encoding, _)| encoding == UTF_8);
    compression::detect(head, path, content.is_text).is_ok_and(|packing| packing.is_none())
        && (!content.is_text || is_utf8())
}

/// The first four bytes, and the whole stream. It stops at a line end, after which a pipe may be silent for long.
fn peek(mut stream: Stream) -> io::Result<(Vec<u8>, Stream)> {
    let mut head = Vec::new();
    while head.len() < 4 && !head.contains(&b'\n') {
        if stream.by_ref().take(1).read_to_end(&mut head)? == 0 {
            // A terminal reports its end only once.
            stream = Box::new(io::empty());
            break;
        }
    }
    Ok((head.clone(), Box::new(Cursor::new(head).chain(stream))))
}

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
