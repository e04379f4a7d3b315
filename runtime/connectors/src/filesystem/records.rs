//! Turns changes into the bytes of a file, and the sink that writes those to standard output.

use encoding_rs::Encoding;
use flinkc_core::connector::Sink;
use flinkc_core::terminal::Standard;
use flinkc_core::{Batch, Environment, Result, RowKind};

use crate::format::{Encoder, charset};
use crate::stdout::write_lines;

pub struct Records {
    pub encoder: Box<dyn Encoder>,
    pub encoding: &'static Encoding,
    pub environment: Environment,
}

impl Records {
    pub fn write(&mut self, kind: RowKind, row: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let start = out.len();
        self.encoder.encode(kind, row, out)?;
        out.push(b'\n');
        charset::convert(self.encoding, out, start)
    }

    pub fn pass_on_warning(&mut self) {
        self.encoder.take_warning().into_iter().for_each(|warning| self.environment.warn(warning));
    }
}

pub struct StandardOutput {
    pub records: Records,
    pub buffer: Vec<u8>,
}

impl Sink for StandardOutput {
    fn write(&mut self, batch: &Batch) -> Result<()> {
        batch.iter().try_for_each(|(kind, row)| self.records.write(kind, row, &mut self.buffer))?;
        self.records.pass_on_warning();
        self.flush()
    }

    fn flush(&mut self) -> Result<()> {
        write_lines(Standard::Output, &self.buffer)?;
        self.buffer.clear();
        Ok(())
    }
}
