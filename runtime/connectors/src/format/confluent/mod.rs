//! A schema registry with Confluent's API. A message starts with a zero and the number of its schema there.

#[cfg(feature = "schema-registry")]
mod client;
#[cfg(feature = "schema-registry")]
mod frames;
#[cfg(feature = "schema-registry")]
mod json;

use base64::Engine;
use flinkc_core::error::quoted;
use flinkc_core::{Field, Kind, RowType};

#[cfg(feature = "schema-registry")]
pub use self::client::{Document, Language};
#[cfg(feature = "schema-registry")]
pub use self::frames::{Readers, Subjects};
use super::{Decoder, Encoder, Schema};
use crate::TableError;
use crate::features::if_linked;
use crate::options::{Checked, Options};
use crate::tls::Stores;

/// What the subject of a schema is named after.
#[derive(Clone, Copy)]
enum Naming {
    Topic,
    Record,
    TopicAndRecord,
}

/// Which schema rows are written in.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Choice {
    /// The table's, which is registered if it is new.
    Register,
    /// The table's, which must be there.
    Find,
    /// The subject's latest.
    Latest,
}

pub struct Settings {
    /// Each without a login.
    urls: Vec<String>,
    authorization: Option<String>,
    stores: Stores,
    subject: Option<String>,
    naming: Naming,
    choice: Choice,
    /// The text of the table's schema, in place of one that is derived from its columns.
    schema: Option<String>,
}

impl Settings {
    pub fn new(options: &mut Options) -> Checked<Self> {
        let url_key = if options.is_set("schema-registry.url") { "schema-registry.url" } else { "url" };
        let (mut urls, mut login) = (Vec::new(), None);
        for url in options.required(url_key, "http://localhost:8081")?.iter().flat_map(|list| list.split(',')) {
            let Some((scheme @ ("http" | "https"), rest)) = url.trim().trim_end_matches('/').split_once("://") else {
                return options.refuse(url_key, "a registry's URL starts with http:// or https://", "add the scheme");
            };
            let at = rest.split('/').next().and_then(|authority| authority.rfind('@'));
            login = login
                .or(at.map(|at| percent_encoding::percent_decode_str(&rest[..at]).decode_utf8_lossy().into_owned()));
            urls.push(format!("{scheme}://{}", &rest[at.map_or(0, |at| at + 1)..]));
        }
        let strategies = ["properties.value.subject.name.strategy", "properties.key.subject.name.strategy"];
        let mut naming = None;
        for key in ["subject-name-strategy"].into_iter().chain(strategies) {
            naming =
                naming.or(options.parsed(key, "'topic-name', 'record-name' or 'topic-record-name'", Naming::parse)?);
        }
        let choice = match (
            options.flag("properties.use.latest.version")?,
            options.boolean("properties.auto.register.schemas")?,
        ) {
            (true, _) => Choice::Latest,
            (false, Some(false)) => Choice::Find,
            (false, _) => Choice::Register,
        };
        let stores = Stores::new(options).or(options.within("properties.schema.registry", Stores::new));
        let settings = Self {
            urls,
            authorization: authorization(options, login)?,
            stores,
            subject: [options.text("subject"), options.text("schema-registry.subject")].into_iter().flatten().next(),
            naming: naming.unwrap_or(Naming::Topic),
            choice,
            schema: options.text("schema"),
        };
        options.ignore_rest_of("properties");
        Ok(settings)
    }
}

impl Naming {
    /// It also takes the names of Confluent's classes.
    fn parse(name: &str) -> Option<Self> {
        match name.rsplit('.').next()?.to_lowercase().replace('-', "").trim_end_matches("strategy") {
            "topicname" => Some(Self::Topic),
            "recordname" => Some(Self::Record),
            "topicrecordname" => Some(Self::TopicAndRecord),
            _ => None,
        }
    }
}

/// The value of the HTTP header.
fn authorization(options: &mut Options, in_url: Option<String>) -> Checked<Option<String>> {
    let either = |options: &mut Options, key: &str| {
        options.text(key).or(options.text(&format!("properties.{}", key.replace('-', "."))))
    };
    for (key, known) in [
        ("basic-auth.credentials-source", ["USER_INFO", "URL"]),
        ("bearer-auth.credentials-source", ["STATIC_TOKEN"; 2]),
    ] {
        if let Some(source) = either(options, key).filter(|source| !known.contains(&source.trim())) {
            let message = format!("credentials from {} are not supported yet", quoted(source));
            return options.refuse(key, message, format!("use '{}'", known[0]));
        }
    }
    let (user, token) = (either(options, "basic-auth.user-info").or(in_url), either(options, "bearer-auth.token"));
    let basic = user.map(|user| format!("Basic {}", base64::engine::general_purpose::STANDARD.encode(user)));
    Ok(basic.or(token.map(|token| format!("Bearer {}", token.trim()))))
}

pub fn json_decoder(options: &mut Options, schema: &Schema) -> Checked<Box<dyn Decoder>> {
    let (_, rows) = (Settings::new(options)?, super::json::decoder(options, &schema.fields)?);
    Ok(if_linked!("schema-registry" => Box::new(json::FramedDecoder(rows)), rows))
}

pub fn json_encoder(options: &mut Options, schema: &Schema) -> Checked<Box<dyn Encoder>> {
    let (settings, rows) = (Settings::new(options)?, super::json::encoder(options, &schema.fields)?);
    Ok(if_linked!("schema-registry" => Box::new(json::FramedEncoder::new(settings, rows, &schema.fields)), rows))
}

/// Refuses to derive a schema with names that Avro and Protobuf do not allow.
pub fn check_names(format: &str, fields: &RowType) -> Checked<()> {
    let is_bad = |field: &Field| {
        field.name.starts_with(char::is_numeric) || !field.name.chars().all(|c| c.is_alphanumeric() || c == '_')
    };
    let has_bad = |kind: &Kind| matches!(kind, Kind::Row(row) if row.fields().iter().any(is_bad));
    fields.fields().iter().find(|field| is_bad(field) || field.ty.kind.contains(&has_bad)).map_or(Ok(()), |field| {
        let message = format!("the format '{format}' cannot write a name in the column {}", quoted(&field.name));
        Err(TableError::of_column(&field.name, message, "use letters, digits and _, and start with no digit"))
    })
}
