//! Opens a file or a pipe as a stream of the bytes that a format reads.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufReader, Cursor, ErrorKind, Read, Seek, SeekFrom};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};

use super::compression;
use crate::format::charset::{self, ToUtf8};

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
