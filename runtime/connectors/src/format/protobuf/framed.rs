//! Protobuf behind the number of its schema in a registry, and the path to its message within that.

use std::fmt::Write;

use flinkc_core::value::Row;
use flinkc_core::{Error, Kind, Result, RowKind, RowType, varint};
use prost_reflect::{FileDescriptor, MessageDescriptor};
use smallvec::SmallVec;

use super::descriptors::{self, Texts};
use super::wire::malformed;
use super::{Settings, read, write};
use crate::format::confluent::{self, Document, Language, Readers, Subjects};
use crate::format::datum::entry_types;
use crate::format::{Decoder, Encoder, Fault, Input, Output};

const ROOT: &str = "flinkc_root.proto";

/// The position of a message in its file, then of one within that, and so on.
type Path = SmallVec<[usize; 4]>;

pub struct FramedDecoder {
    settings: Settings,
    /// Each schema, with those of its messages that have come.
    readers: Readers<(FileDescriptor, Vec<(Path, read::Message)>)>,
}

fn compile(document: &Document) -> Result<FileDescriptor> {
    let name = |name: &String| if name.is_empty() { ROOT.into() } else { name.clone() };
    let texts = Texts(document.parts.iter().map(|(part, text)| (name(part), text.clone())).collect());
    Ok(descriptors::compile(texts, &[ROOT.into()])?.get_file_by_name(ROOT).expect("it has been compiled"))
}

fn message_at(file: &FileDescriptor, path: &[usize]) -> Result<MessageDescriptor> {
    let outermost = file.messages().nth(path[0]);
    let message =
        outermost.and_then(|it| path[1..].iter().try_fold(it, |outer, &index| outer.child_messages().nth(index)));
    message.ok_or_else(|| Error::new(format!("the schema has no message at {path:?}")))
}

/// An empty path stands for the first message.
fn take_path(message: &mut &[u8]) -> Option<Path> {
    let mut number = || usize::try_from(varint::unzigzag(varint::read(message)?)).ok();
    match number()? {
        0 => Some(Path::from_slice(&[0])),
        length => (0..length).map(|_| number()).collect(),
    }
}

impl FramedDecoder {
    pub fn new(settings: Settings, registry: confluent::Settings) -> Self {
        Self { settings, readers: Readers::new(registry, Language::Protobuf) }
    }

    fn add(&mut self, mut message: &[u8], output: &mut Output<'_>) -> Result<(), Fault> {
        let (file, known) = self.readers.of(&mut message, |document| Ok((compile(document)?, Vec::new())))?;
        let (path, Settings { fields, reads_defaults, .. }) =
            (take_path(&mut message).ok_or_else(malformed)?, &self.settings);
        if let Some((_, reader)) = known.iter().find(|(other, _)| *other == path) {
            return reader.add(message, output);
        }
        let reader = read::Message::new(&message_at(file, &path)?, fields, *reads_defaults)?;
        known.push_mut((path, reader)).1.add(message, output)
    }
}

impl Decoder for FramedDecoder {
    fn open(&mut self) -> Result<()> {
        self.readers.open().map(drop)
    }

    fn decode(&mut self, Input { bytes, .. }: Input<'_>, output: &mut Output<'_>) -> Result<usize> {
        output.take(0..bytes.len(), |output| self.add(bytes, output)).map(|()| bytes.len())
    }

    fn is_text(&self) -> bool {
        false
    }
}

/// Writes the first message of its schema.
pub struct FramedEncoder {
    settings: Settings,
    subjects: Subjects<write::Message>,
}

impl FramedEncoder {
    pub fn new(settings: Settings, registry: confluent::Settings) -> Self {
        let import = settings.fields.fields().iter().any(|field| field.ty.kind.contains(&Kind::is_timestamp));
        let import = if import { "import \"google/protobuf/timestamp.proto\";\n" } else { "" };
        let derived = format!("syntax = \"proto3\";\n{import}{}", derive("Record", &settings.fields));
        Self { settings, subjects: Subjects::new(registry, Language::Protobuf, derived) }
    }
}

impl Encoder for FramedEncoder {
    fn open(&mut self) -> Result<()> {
        self.subjects.open()
    }

    fn address(&mut self, topic: &str, is_key: bool) -> Result<()> {
        let Settings { fields, null_text, .. } = &self.settings;
        self.subjects.address(topic, is_key, |document| {
            let message = message_at(&compile(document)?, &[0])?;
            Ok((message.full_name().into(), write::Message::new(&message, fields, null_text)?))
        })
    }

    fn encode(&mut self, _: RowKind, row: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let message = self.subjects.begin(out);
        out.push(0);
        message.write(Row::new(&self.settings.fields, row), out)
    }

    fn is_text(&self) -> bool {
        false
    }
}

/// The fields are numbered in the order of the columns. A decimal, a date or a time is its text.
fn derive(name: &str, row: &RowType) -> String {
    let (mut text, mut inner) = (format!("message {name} {{\n"), String::new());
    for (number, field) in (1..).zip(row.fields()) {
        let mut type_of = |kind: &Kind| match kind {
            Kind::Boolean => "bool".into(),
            Kind::TinyInt | Kind::SmallInt | Kind::Int | Kind::IntervalMonths => "int32".into(),
            Kind::BigInt | Kind::IntervalMillis => "int64".into(),
            Kind::Float => "float".into(),
            Kind::Double => "double".into(),
            _ if kind.is_binary() => "bytes".into(),
            _ if kind.is_timestamp() => "google.protobuf.Timestamp".into(),
            Kind::Row(row) => {
                let name = format!("{}_Row", field.name);
                inner += &derive(&name, row);
                name
            }
            _ => "string".to_owned(),
        };
        let ty = match (&field.ty.kind, entry_types(&field.ty.kind)) {
            (Kind::Array(element), _) => format!("repeated {}", type_of(&element.kind)),
            (_, Some((key, value))) => format!("map<{}, {}>", type_of(&key.kind), type_of(&value.kind)),
            (kind, _) if field.ty.nullable => format!("optional {}", type_of(kind)),
            (kind, _) => type_of(kind),
        };
        _ = writeln!(text, "  {ty} {} = {number};", field.name);
    }
    text + &inner + "}\n"
}
