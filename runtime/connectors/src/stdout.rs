//! Writing to the standard streams.

use std::io::{ErrorKind, Write};

use flinkc_core::{Error, Result};

/// Writes whole lines and flushes them. A reader that has gone away is [`Error::closed_output`].
pub fn write_lines(mut stream: impl Write, lines: &[u8]) -> Result<()> {
    stream.write_all(lines).and_then(|()| stream.flush()).map_err(|cause| match cause.kind() {
        ErrorKind::BrokenPipe => Error::closed_output(),
        _ => Error::new(format!("cannot write the output: {cause}")),
    })
}
