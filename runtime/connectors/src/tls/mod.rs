//! Java's key stores and trust stores, as the PEM text that other libraries take.

#[cfg(any(feature = "kafka", feature = "schema-registry"))]
mod stores;

use crate::options::Options;

/// The options `ssl.*`, as Kafka's Java client spells them. The type of a store shows in its file.
#[derive(Clone, Default)]
pub struct Stores {
    trust: Store,
    key: Store,
    key_password: Option<String>,
}

#[derive(Clone, Default)]
struct Store {
    location: Option<String>,
    password: Option<String>,
    /// PEM in the options themselves.
    text: Option<String>,
}

impl Stores {
    pub fn new(options: &mut Options) -> Self {
        let mut store = |name: &str, parts: &[&str]| {
            options.within(name, |options| {
                let parts = Vec::from_iter(parts.iter().filter_map(|part| options.text(part)));
                options.is_set("type");
                let text = (!parts.is_empty()).then(|| parts.join("\n"));
                Store { location: options.text("location"), password: options.text("password"), text }
            })
        };
        let (trust, key) =
            (store("ssl.truststore", &["certificates"]), store("ssl.keystore", &["certificate.chain", "key"]));
        Self { trust, key, key_password: options.text("ssl.key.password") }
    }

    /// These, or the others if these name none.
    pub fn or(self, others: Self) -> Self {
        let is_given = |store: &Store| store.location.is_some() || store.text.is_some();
        if is_given(&self.trust) || is_given(&self.key) { self } else { others }
    }
}
