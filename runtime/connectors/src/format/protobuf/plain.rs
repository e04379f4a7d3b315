//! Messages of one type, which a file defines.

use flinkc_core::types::quote_identifier;
use flinkc_core::value::Row;
use flinkc_core::{Error, Result, RowKind};

use super::{Definition, Settings, read, write};
use crate::format::{Decoder, Encoder, Fault, Input, Output};

pub struct Plain<M> {
    settings: Settings,
    definition: Definition,
    message: Option<M>,
}

impl<M> Plain<M> {
    pub fn new(settings: Settings, definition: Definition) -> Self {
        Self { settings, definition, message: None }
    }

    fn message(&self) -> &M {
        self.message.as_ref().expect("a format is opened first")
    }
}

impl Decoder for Plain<read::Message> {
    fn open(&mut self) -> Result<()> {
        let (descriptor, Settings { fields, reads_defaults, .. }) = (self.definition.load()?, &self.settings);
        let message = self.message.insert(read::Message::new(&descriptor, fields, *reads_defaults)?);
        message.missing().map_or(Ok(()), |column| {
            let (message, column) = (descriptor.full_name(), quote_identifier(&fields.fields()[column].name));
            let names = Vec::from_iter(descriptor.fields().map(|field| field.name().to_owned())).join(", ");
            Err(Error::new(format!("the message {message} has no field {column}"))
                .with_help(format!("it has: {names}")))
        })
    }

    fn decode(&mut self, Input { bytes, .. }: Input<'_>, output: &mut Output<'_>) -> Result<usize> {
        let explain = |fault| match (fault, bytes) {
            (Fault::BadRecord(None, error), [0, ..]) => {
                error.with_help("if it is of a schema registry, use 'protobuf-confluent'").into()
            }
            (fault, _) => fault,
        };
        output.take(0..bytes.len(), |output| self.message().add(bytes, output).map_err(explain)).map(|()| bytes.len())
    }

    fn is_text(&self) -> bool {
        false
    }
}

impl Encoder for Plain<write::Message> {
    fn open(&mut self) -> Result<()> {
        self.message =
            Some(write::Message::new(&self.definition.load()?, &self.settings.fields, &self.settings.null_text)?);
        Ok(())
    }

    fn encode(&mut self, _: RowKind, row: &[u8], out: &mut Vec<u8>) -> Result<()> {
        self.message().write(Row::new(&self.settings.fields, row), out)
    }

    fn is_text(&self) -> bool {
        false
    }
}
