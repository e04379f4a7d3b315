//! The requests to a schema registry.

use std::time::Duration;

use flinkc_core::error::{Outlook, quoted};
use flinkc_core::{Error, Result};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value as Json, json};
use ureq::Agent;
use ureq::tls::{Certificate, ClientCert, PrivateKey, RootCerts, TlsConfig, TlsProvider};

use super::Settings;

const CONNECT_PATIENCE: Duration = Duration::from_secs(3);
const ANSWER_PATIENCE: Duration = Duration::from_secs(30);
const PAUSES: [Duration; 3] = [Duration::ZERO, Duration::from_millis(200), Duration::from_secs(1)];
const MOST_REFERENCES: usize = 1000;
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Avro,
    Json,
    Protobuf,
}

impl Language {
    pub fn name(self) -> &'static str {
        match self {
            Self::Avro => "AVRO",
            Self::Json => "JSON",
            Self::Protobuf => "PROTOBUF",
        }
    }
}

/// A schema with all that it refers to.
pub struct Document {
    pub language: String,
    /// The name and the text of each, after those that it needs. The schema itself is last.
    pub parts: Vec<(String, String)>,
}

impl Document {
    pub fn of(language: Language, text: &str) -> Self {
        Self { language: language.name().into(), parts: vec![(String::new(), text.into())] }
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().map(|(_, text)| text.as_str())
    }
}

pub struct Client {
    agent: Agent,
    urls: Vec<String>,
    authorization: Option<String>,
}

impl Client {
    pub fn new(Settings { urls, authorization, stores, .. }: &Settings) -> Result<Self> {
        let pem = stores.load()?;
        let certificates = |text: &str| -> Vec<_> {
            let items = ureq::tls::parse_pem(text.as_bytes()).flatten();
            items
                .filter_map(
                    |item| if let ureq::tls::PemItem::Certificate(it) = item { Some::<Certificate>(it) } else { None },
                )
                .collect()
        };
        let roots =
            pem.authorities.map_or(RootCerts::PlatformVerifier, |text| RootCerts::new_with_certs(&certificates(&text)));
        let identity = pem.identity.map(|(chain, key)| -> Result<_> {
            let key = PrivateKey::from_pem(key.as_bytes())
                .map_err(|cause| Error::new(format!("cannot use the key: {cause}")))?;
            Ok(ClientCert::new_with_certs(&certificates(&chain), key))
        });
        let tls =
            TlsConfig::builder().provider(TlsProvider::NativeTls).root_certs(roots).client_cert(identity.transpose()?);
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .http_status_as_error(false)
            .timeout_connect(Some(CONNECT_PATIENCE))
            .timeout_global(Some(ANSWER_PATIENCE));
        Ok(Self { agent: config.build().into(), urls: urls.clone(), authorization: authorization.clone() })
    }

    /// The schema with this number, if there is one.
    pub fn schema(&self, id: u32) -> Result<Option<Document>> {
        self.ask(&format!("schemas/ids/{id}"), None)?.map(|answer| self.document(&answer)).transpose()
    }

    /// The latest schema of a subject, with its number.
    pub fn latest(&self, subject: &str) -> Result<(u32, Document)> {
        let answer = self.version(subject, "latest")?;
        Ok((id_in(&answer)?, self.document(&answer)?))
    }

    /// The number of a schema in a subject. It is registered there if it `may_add`.
    pub fn number(&self, subject: &str, language: Language, text: &str, may_add: bool) -> Result<u32> {
        let path =
            format!("subjects/{}{}", utf8_percent_encode(subject, ESCAPED), if may_add { "/versions" } else { "" });
        let answer = self.ask(&path, Some(json!({ "schema": text, "schemaType": language.name() })))?;
        id_in(&answer.ok_or_else(|| {
            Error::new("the registry does not have the table's schema")
                .with_help("register it, or set the format's 'properties.use.latest.version' = 'true'")
        })?)
    }

    fn version(&self, subject: &str, version: &str) -> Result<Json> {
        let [escaped, version] = [subject, version].map(|text| utf8_percent_encode(text, ESCAPED));
        let answer = self.ask(&format!("subjects/{escaped}/versions/{version}"), None)?;
        answer.ok_or_else(|| Error::new(format!("the registry has no version {version} of {}", quoted(subject))))
    }

    fn document(&self, answer: &Json) -> Result<Document> {
        let mut parts = Vec::new();
        self.gather("", answer, &mut Vec::new(), &mut parts)?;
        Ok(Document { language: answer["schemaType"].as_str().unwrap_or(Language::Avro.name()).into(), parts })
    }

    fn gather(
        &self,
        name: &str,
        answer: &Json,
        seen: &mut Vec<String>,
        parts: &mut Vec<(String, String)>,
    ) -> Result<()> {
        for reference in answer["references"].as_array().into_iter().flatten() {
            let [name, subject] = ["name", "subject"].map(|key| reference[key].as_str().unwrap_or_default());
            if seen.len() < MOST_REFERENCES && !seen.iter().any(|other| other == name) {
                seen.push(name.into());
                let version = reference["version"].as_u64().map_or("latest".into(), |version| version.to_string());
                self.gather(name, &self.version(subject, &version)?, seen, parts)?;
            }
        }
        let text = answer["schema"].as_str().ok_or_else(|| Error::new("the registry's answer has no schema"))?;
        parts.push((name.into(), text.into()));
        Ok(())
    }

    /// Gives `None` for what is not there.
    fn ask(&self, path: &str, body: Option<Json>) -> Result<Option<Json>> {
        let mut failure = String::new();
        for (pause, url) in PAUSES.iter().flat_map(|pause| self.urls.iter().map(move |url| (pause, url))) {
            std::thread::sleep(*pause);
            let (status, text) = match self.send(&format!("{url}/{path}"), body.as_ref()) {
                Ok(answer) => answer,
                Err(cause) => {
                    failure = format!("cannot reach the schema registry at {url}: {cause}");
                    continue;
                }
            };
            let answer: Json = serde_json::from_str(&text).unwrap_or_default();
            let reason = answer["message"].as_str().map_or_else(|| quoted(&text), String::from);
            failure = format!("the schema registry at {url} answers {status}: {reason}");
            let help = match status {
                200..300 if answer.is_object() => return Ok(Some(answer)),
                // Any other server's 404 must not turn every message into a bad row.
                404 if answer.get("error_code").is_some() => return Ok(None),
                429 | 500.. => continue,
                401 | 403 => "check the format's 'basic-auth.user-info' or 'bearer-auth.token'",
                409 => {
                    "the table's schema is not compatible with the subject's; fit the columns, or write its latest with 'properties.use.latest.version'"
                }
                _ => "check the format's 'url' and 'schema'",
            };
            return Err(Error::new(failure).with_help(help));
        }
        Err(Error::new(failure).with_help("check the format's 'url'").with_outlook(Outlook::Passing))
    }

    fn send(&self, url: &str, body: Option<&Json>) -> Result<(u16, String), ureq::Error> {
        let mut request = ureq::http::Request::builder().uri(url);
        if let Some(authorization) = &self.authorization {
            request = request.header("Authorization", authorization);
        }
        let mut response = match body {
            Some(body) => {
                let request = request.method("POST").header("Content-Type", "application/vnd.schemaregistry.v1+json");
                self.agent.run(request.body(body.to_string())?)?
            }
            None => self.agent.run(request.body(())?)?,
        };
        Ok((response.status().as_u16(), response.body_mut().read_to_string()?))
    }
}

fn id_in(answer: &Json) -> Result<u32> {
    let id = answer["id"].as_u64().and_then(|id| id.try_into().ok());
    id.ok_or_else(|| Error::new("the registry's answer has no schema number"))
}
