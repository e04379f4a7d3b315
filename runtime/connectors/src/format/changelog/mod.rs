//! The formats of change data capture: each record is an event, a JSON envelope around rows of the format `json`.
//!
//! They differ only in what an [`Envelope`] describes, so they share one decoder and one encoder.

mod decode;
mod encode;
mod envelopes;
#[cfg(test)]
mod tests;

use flinkc_core::DataType;
use regex_automata::meta::Regex;

pub use envelopes::{CANAL, DEBEZIUM, MAXWELL, OGG};

use super::json::{JsonDecoder, Settings};
use super::{Decoder, Encoder, Schema};
use crate::options::{Checked, Options};

/// How one tool writes its events.
pub struct Envelope {
    format: &'static str,
    /// The key that says what happened, and what each of its values means. The first for an operation is written.
    operation_key: &'static str,
    operations: &'static [(&'static str, Operation)],
    images: Images,
    /// Whether `schema-include` says that each event is the `payload` of an outer object.
    may_include_schema: bool,
    /// The keys by which the options `KEY.include` choose events.
    selectors: &'static [&'static str],
    /// What to do about an event that lacks its old row.
    old_row_help: &'static str,
    metadata: fn() -> Vec<Metadata>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Operation {
    Insert,
    Update,
    Delete,
    /// An event that changes no row.
    Nothing,
}

/// Where an event has its rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Images {
    /// The whole row `before` and `after` the change.
    BeforeAndAfter,
    /// The row in `data`, and in `old` those of its fields that an update changed.
    DataAndOld,
    /// Likewise, but each is an array with an entry for every row.
    DataAndOldLists,
}

impl Images {
    /// The keys of the new and of the old row.
    fn keys(self) -> [&'static str; 2] {
        if self == Self::BeforeAndAfter { ["after", "before"] } else { ["data", "old"] }
    }
}

/// A value of the envelope that a metadata column can read.
#[derive(Clone)]
struct Metadata {
    key: &'static str,
    ty: DataType,
    /// The keys that lead to it from the event. `None` is the `schema` beside the event.
    path: Option<&'static [&'static str]>,
    /// For a time that is written as a number, the milliseconds in its unit.
    unit_millis: Option<i64>,
}

/// The options that say which events to read, and how.
struct Reading {
    includes_schema: bool,
    /// Whether changes go by the primary key, so that no old row is needed.
    upserts: bool,
    selectors: Vec<(&'static str, Regex)>,
}

impl Envelope {
    /// The keys that metadata columns may read, with their types.
    pub fn metadata(&self) -> Vec<(&'static str, DataType)> {
        (self.metadata)().into_iter().map(|Metadata { key, ty, .. }| (key, ty)).collect()
    }

    pub fn decoder(&'static self, options: &mut Options, schema: &Schema) -> Checked<Box<dyn Decoder>> {
        let settings = Settings::new(options, self.format, &schema.fields)?;
        let events = decode::Events::new(self, self.reading(options, schema)?, settings, schema);
        Ok(Box::new(JsonDecoder::new(events)))
    }

    pub fn encoder(&'static self, options: &mut Options, schema: &Schema) -> Checked<Box<dyn Encoder>> {
        if self.reading(options, schema)?.includes_schema {
            let message = "an event cannot be written with its schema";
            return options.refuse("schema-include", message, "remove the option, which is for reading");
        }
        let settings = Settings::new(options, self.format, &schema.fields)?;
        Ok(Box::new(encode::EventEncoder::new(self, settings, schema.fields.clone())))
    }

    fn reading(&self, options: &mut Options, schema: &Schema) -> Checked<Reading> {
        const MODE: &str = "changelog-mode";
        let upserts = options.choice(MODE, &[("all", false), ("upsert", true)])?.unwrap_or(false);
        if options.is_deferred(MODE) {
            let message = "the changelog mode cannot come from the environment, since the plan depends on it";
            return options.refuse(MODE, message, "write it here");
        } else if upserts && schema.key.is_empty() {
            let message = "upserts go by the primary key, and the events hold none";
            return options.refuse(MODE, message, "declare one, as in PRIMARY KEY (id) NOT ENFORCED");
        }
        let mut selectors = Vec::new();
        for &key in self.selectors {
            selectors.extend(options.pattern(&format!("{key}.include"))?.map(|pattern| (key, pattern)));
        }
        Ok(Reading { includes_schema: self.may_include_schema && options.flag("schema-include")?, upserts, selectors })
    }
}
