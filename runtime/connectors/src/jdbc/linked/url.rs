//! Connects as a JDBC URL says.

use std::collections::BTreeMap;
use std::time::Duration;

use flinkc_core::error::quoted;
use flinkc_core::{Error, Result};
use openssl::pkey::PKey;
use openssl::ssl::{SslConnector, SslMethod, SslVerifyMode};
use percent_encoding::percent_decode_str;
use postgres::Config;
use postgres::config::{SslMode, TargetSessionAttrs};
use postgres_openssl::MakeTlsConnector;

use crate::jdbc::Settings;

const CONNECT_PATIENCE: Duration = Duration::from_secs(5);

/// The parameters of a URL, by their names in lower case.
type Parameters = BTreeMap<String, String>;

#[derive(Clone)]
pub struct Target {
    pub config: Config,
    pub tls: MakeTlsConnector,
    /// The hosts and the database, for messages.
    pub address: String,
    pub schemas: Option<String>,
    /// How long a connection may take, with its login.
    pub patience: Duration,
}

fn decode(text: &str) -> String {
    percent_decode_str(&text.replace('+', " ")).decode_utf8_lossy().into()
}

fn bad_url(reason: impl std::fmt::Display) -> Error {
    Error::new(format!("the URL {reason}")).with_help("write it as jdbc:postgresql://HOST:PORT/DATABASE?NAME=VALUE")
}

impl Target {
    pub fn new(Settings { url, username, password, .. }: &Settings) -> Result<Self> {
        let (place, query) = url.split_once('?').unwrap_or((url, ""));
        let (hosts, database) =
            place.strip_prefix("//").map_or(("", place), |rest| rest.split_once('/').unwrap_or((rest, "")));
        if place.contains('@') {
            return Err(bad_url("has a login before its host, which belongs in 'username' and 'password'"));
        }
        let pairs = query.split('&').map(|pair| pair.split_once('=').unwrap_or((pair, "true")));
        let mut parameters: Parameters = pairs.map(|(name, value)| (name.to_lowercase(), decode(value))).collect();
        let (mut config, mut addresses) = (Config::new(), Vec::new());
        for address in hosts.split(',') {
            let (host, port) =
                address.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')).unwrap_or((address, "5432"));
            let host = if host.is_empty() { "localhost" } else { host };
            config
                .host(host.trim_matches(['[', ']']))
                .port(port.parse().map_err(|_| bad_url("has a port that is no number"))?);
            addresses.push(format!("{host}:{port}"));
        }
        let mut take = |name: &str| parameters.remove(name);
        take("user").or(username.clone()).inspect(|user| _ = config.user(user));
        take("password").or(password.clone()).inspect(|password| _ = config.password(password));
        take("options").inspect(|options| _ = config.options(options));
        config.application_name(&take("applicationname").unwrap_or("flinkc".into()));
        if matches!(take("targetservertype").as_deref(), Some("primary" | "master")) {
            config.target_session_attrs(TargetSessionAttrs::ReadWrite);
        }
        let seconds =
            take("connecttimeout").and_then(|seconds| seconds.parse::<u16>().ok()).filter(|&seconds| seconds > 0);
        let patience = seconds.map_or(CONNECT_PATIENCE, |seconds| Duration::from_secs(seconds.into()));
        // A server whose machine is gone would otherwise be waited for for hours.
        config.connect_timeout(patience).keepalives_idle(patience * 6).tcp_user_timeout(patience * 12);
        if !database.is_empty() {
            config.dbname(&decode(database));
        }
        let (schemas, patience) = (take("currentschema"), patience * (addresses.len() as u32 + 1));
        let tls = tls(&mut config, &parameters).map_err(|cause| Error::new(format!("cannot set up TLS: {cause}")))?;
        Ok(Self { config, tls, address: format!("{}/{database}", addresses.join(",")), schemas, patience })
    }
}

/// The modes are those of the JDBC driver: only the two that say so verify the server.
fn tls(config: &mut Config, parameters: &Parameters) -> Result<MakeTlsConnector, Box<dyn std::error::Error>> {
    let get = |name: &str| parameters.get(name).map(String::as_str);
    let usual = if get("ssl").is_some_and(|on| on != "false") { "verify-full" } else { "prefer" };
    let (mode, verifies_chain, verifies_host) = match get("sslmode").unwrap_or(usual) {
        "disable" => (SslMode::Disable, false, false),
        "allow" | "prefer" => (SslMode::Prefer, false, false),
        "require" => (SslMode::Require, get("sslrootcert").is_some(), false),
        "verify-ca" => (SslMode::Require, true, false),
        "verify-full" => (SslMode::Require, true, true),
        other => return Err(format!("{} is no sslmode", quoted(other)).into()),
    };
    config.ssl_mode(mode);
    let mut builder = SslConnector::builder(SslMethod::tls_client())?;
    builder.set_verify(if verifies_chain { SslVerifyMode::PEER } else { SslVerifyMode::NONE });
    let read = |path: &str| std::fs::read(path).map_err(|cause| format!("cannot read {path}: {cause}"));
    if let Some(path) = get("sslrootcert") {
        let mut store = openssl::x509::store::X509StoreBuilder::new()?;
        openssl::x509::X509::stack_from_pem(&read(path)?)?.into_iter().try_for_each(|it| store.add_cert(it))?;
        builder.set_cert_store(store.build());
    }
    if let Some((chain, key)) = get("sslcert").zip(get("sslkey")) {
        let (key, password) = (read(key)?, get("sslpassword").unwrap_or_default().replace('\0', ""));
        let key = PKey::private_key_from_der(&key)
            .or_else(|_| PKey::private_key_from_pkcs8_passphrase(&key, password.as_bytes()))
            .or_else(|_| PKey::private_key_from_pem_passphrase(&key, password.as_bytes()))?;
        let mut chain = openssl::x509::X509::stack_from_pem(&read(chain)?)?.into_iter();
        builder.set_certificate(&*chain.next().ok_or("sslcert has no certificate")?)?;
        chain.try_for_each(|certificate| builder.add_extra_chain_cert(certificate))?;
        builder.set_private_key(&key)?;
    }
    let mut connector = MakeTlsConnector::new(builder.build());
    connector.set_callback(move |connection, _| {
        connection.set_verify_hostname(verifies_host);
        Ok(())
    });
    Ok(connector)
}
