//! The start of each message, and what is remembered of the schemas that it names.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use flinkc_core::error::quoted;
use flinkc_core::{Error, Result};

use super::client::{Client, Document, Language};
use super::{Choice, Naming, Settings};
use crate::format::Fault;

/// Takes the number of its schema off a message.
pub fn schema_id(message: &mut &[u8]) -> Result<u32> {
    let [0, a, b, c, d, rest @ ..] = *message else {
        return Err(Error::new(format!("{} does not start as a message of a schema registry does", quoted(message))));
    };
    *message = rest;
    Ok(u32::from_be_bytes([*a, *b, *c, *d]))
}

/// What reads each schema that messages have named so far, or why nothing can.
pub struct Readers<T> {
    settings: Settings,
    language: Language,
    client: Option<Client>,
    known: HashMap<u32, Result<T>>,
}

impl<T> Readers<T> {
    pub fn new(settings: Settings, language: Language) -> Self {
        Self { settings, language, client: None, known: HashMap::new() }
    }

    /// Returns the schema that the options give.
    pub fn open(&mut self) -> Result<Option<&str>> {
        self.client = Some(Client::new(&self.settings)?);
        Ok(self.settings.schema.as_deref())
    }

    /// Takes the frame off a message. A registry that fails stops the job, since the message may well be sound.
    #[inline]
    pub fn of(&mut self, message: &mut &[u8], make: impl FnOnce(&Document) -> Result<T>) -> Result<&mut T, Fault> {
        let id = schema_id(message)?;
        let reader = match self.known.entry(id) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let client = self.client.as_ref().expect("a decoder is opened first");
                entry.insert(match client.schema(id).map_err(Fault::Fatal)? {
                    Some(document) => check(&document, self.language).and_then(|()| make(&document)),
                    None => Err(Error::new("the registry does not have it")),
                })
            }
        };
        reader.as_mut().map_err(|error| error.clone().at(format_args!("schema {id}")).into())
    }
}

fn check(document: &Document, language: Language) -> Result<()> {
    if document.language == language.name() {
        return Ok(());
    }
    let help = format!("use the format '{}-confluent'", document.language.to_lowercase());
    Err(Error::new(format!("it is in {}, and not in {}", document.language, language.name())).with_help(help))
}

/// What writes to each topic so far, with the number of its schema.
pub struct Subjects<T> {
    settings: Settings,
    language: Language,
    schema: String,
    client: Option<Client>,
    known: Vec<(String, u32, T)>,
    current: usize,
}

impl<T> Subjects<T> {
    pub fn new(mut settings: Settings, language: Language, derived: String) -> Self {
        let schema = settings.schema.take().unwrap_or(derived);
        Self { settings, language, schema, client: None, known: Vec::new(), current: 0 }
    }

    pub fn open(&mut self) -> Result<()> {
        Client::new(&self.settings).map(|client| self.client = Some(client))
    }

    /// Turns to a topic. `make` gives the full name of a schema's record, and what writes that.
    pub fn address(
        &mut self,
        topic: &str,
        is_key: bool,
        make: impl Fn(&Document) -> Result<(String, T)>,
    ) -> Result<()> {
        if let Some(known) = self.known.iter().position(|(other, ..)| other == topic) {
            self.current = known;
            return Ok(());
        }
        let (Settings { subject, naming, choice, .. }, language) = (&self.settings, self.language);
        let (record, own) = make(&Document::of(language, &self.schema))?;
        let subject = subject.clone().unwrap_or_else(|| match naming {
            Naming::Topic => format!("{topic}-{}", if is_key { "key" } else { "value" }),
            Naming::Record => record,
            Naming::TopicAndRecord => format!("{topic}-{record}"),
        });
        let client = self.client.as_ref().expect("an encoder is opened first");
        let found = match choice {
            Choice::Latest => client.latest(&subject).and_then(|(id, document)| {
                check(&document, language).and_then(|()| make(&document)).map(|(_, writer)| (id, writer))
            }),
            _ => client.number(&subject, language, &self.schema, *choice == Choice::Register).map(|id| (id, own)),
        };
        let (id, writer) = found.map_err(|error| error.at(format_args!("subject {}", quoted(&subject))))?;
        self.current = self.known.len();
        self.known.push((topic.into(), id, writer));
        Ok(())
    }

    /// Appends the frame of a message.
    #[inline]
    pub fn begin(&self, out: &mut Vec<u8>) -> &T {
        let (_, id, writer) = &self.known[self.current];
        out.push(0);
        out.extend(id.to_be_bytes());
        writer
    }
}
