//! Reads a store in PEM, PKCS #12 or JKS.

use base64::Engine;
use flinkc_core::{Error, Result};
use openssl::pkcs12::Pkcs12;
use openssl::pkey::{PKey, Private};
use openssl::sha::sha1;
use openssl::x509::X509;

use super::{Store, Stores};

const JKS_MAGIC: [u8; 4] = [0xfe, 0xed, 0xfe, 0xed];

pub struct Pem {
    /// The certificates to trust, in place of the system's.
    pub authorities: Option<String>,
    /// The client's chain of certificates, and its key.
    pub identity: Option<(String, String)>,
}

/// Where there is a key, its own certificate is first.
#[derive(Default)]
struct Contents {
    certificates: Vec<X509>,
    key: Option<PKey<Private>>,
}

type Cause = Box<dyn std::error::Error>;

impl Stores {
    pub fn load(&self) -> Result<Pem> {
        let chain = |contents: &Contents| -> Result<String, Cause> {
            let texts = contents.certificates.iter().map(|it| it.to_pem()).collect::<Result<Vec<_>, _>>()?;
            if texts.is_empty() { Err("it has no certificate".into()) } else { Ok(String::from_utf8(texts.concat())?) }
        };
        let identity = |contents: &Contents| {
            let key = contents.key.as_ref().ok_or("it has no private key")?.private_key_to_pem_pkcs8()?;
            Ok((chain(contents)?, String::from_utf8(key)?))
        };
        let key_password = self.key_password.as_ref().or(self.key.password.as_ref()).map_or("", String::as_str);
        Ok(Pem {
            authorities: self.trust.load("trust store", None, chain)?,
            identity: self.key.load("key store", Some(key_password), identity)?,
        })
    }
}

impl Store {
    fn load<T>(
        &self,
        what: &str,
        key_password: Option<&str>,
        take: impl Fn(&Contents) -> Result<T, Cause>,
    ) -> Result<Option<T>> {
        let (name, bytes) = match (&self.location, &self.text) {
            (Some(path), _) => (path.as_str(), std::fs::read(path)),
            (None, Some(text)) => ("in the options", Ok(text.clone().into_bytes())),
            (None, None) => return Ok(None),
        };
        let read = || {
            let (bytes, password) = (bytes?, self.password.as_deref());
            take(&match str::from_utf8(&bytes) {
                _ if bytes.starts_with(&JKS_MAGIC) => {
                    jks(&bytes, key_password).ok_or("it is damaged, or the password is wrong")?
                }
                Ok(text) if text.contains("-----BEGIN") => pem(text, key_password)?,
                _ => pkcs12(&bytes, password.unwrap_or_default())?,
            })
        };
        read().map(Some).map_err(|cause| {
            Error::new(format!("cannot read the {what} {name}: {cause}"))
                .with_help("check its path and its password; it may be in PEM, PKCS #12 or JKS")
        })
    }
}

/// Java takes PEM on one line, so the blocks are wrapped anew.
fn pem(text: &str, key_password: Option<&str>) -> Result<Contents, Cause> {
    let (mut contents, pieces) = (Contents::default(), Vec::from_iter(text.split("-----")));
    for (label, body) in
        pieces.iter().zip(&pieces[1..]).filter_map(|(line, body)| Some((line.strip_prefix("BEGIN ")?, body)))
    {
        let digits = String::from_iter(body.replace("\\n", "").chars().filter(|&c| !c.is_whitespace() && c != '\\'));
        let der = base64::engine::general_purpose::STANDARD.decode(digits)?;
        match (label, key_password) {
            ("CERTIFICATE", _) => contents.certificates.push(X509::from_der(&der)?),
            ("ENCRYPTED PRIVATE KEY", Some(password)) => {
                contents.key =
                    Some(PKey::private_key_from_pkcs8_passphrase(&der, password.replace('\0', "").as_bytes())?);
            }
            (_, Some(_)) if label.ends_with("PRIVATE KEY") => contents.key = Some(PKey::private_key_from_der(&der)?),
            _ => {}
        }
    }
    Ok(contents)
}

fn pkcs12(bytes: &[u8], password: &str) -> Result<Contents, Cause> {
    let parsed = Pkcs12::from_der(bytes)?.parse2(&password.replace('\0', ""))?;
    Ok(Contents {
        certificates: parsed.cert.into_iter().chain(parsed.ca.into_iter().flatten()).collect(),
        key: parsed.pkey,
    })
}

/// With a password for keys it gives the first key with its chain, and otherwise every certificate.
fn jks(mut bytes: &[u8], key_password: Option<&str>) -> Option<Contents> {
    const KEY_ENTRY: usize = 1;
    fn number(input: &mut &[u8], width: usize) -> Option<usize> {
        Some(input.split_off(..width)?.iter().fold(0, |number, &byte| number << 8 | usize::from(byte)))
    }
    fn sized<'a>(input: &mut &'a [u8], width: usize) -> Option<&'a [u8]> {
        number(input, width).and_then(|length| input.split_off(..length))
    }
    let (input, mut trusted) = (&mut bytes, Vec::new());
    input.split_off(..8)?;
    for _ in 0..number(input, 4)? {
        let (sort, _alias, _date) = (number(input, 4)?, sized(input, 2)?, input.split_off(..8)?);
        let (key, count) = if sort == KEY_ENTRY { (Some(sized(input, 4)?), number(input, 4)?) } else { (None, 1) };
        let certificate = |_| sized(input, 2).and_then(|_type| X509::from_der(sized(input, 4)?).ok());
        let certificates = (0..count).map(certificate).collect::<Option<Vec<_>>>()?;
        match key.zip(key_password) {
            Some((key, password)) => return Some(Contents { certificates, key: Some(jks_key(key, password)?) }),
            None => trusted.extend(certificates),
        }
    }
    Some(Contents { certificates: trusted, key: None })
}

/// The key is masked with a chain of SHA-1 hashes of the password, between a salt and a checksum.
fn jks_key(wrapped: &[u8], password: &str) -> Option<PKey<Private>> {
    // Each DER value is a tag, a length and its content.
    let split = |der: &[u8]| {
        let (&[_, first], rest) = der.split_first_chunk()?;
        let (digits, rest) = rest.split_at_checked(if first < 0x80 { 0 } else { usize::from(first & 3) })?;
        let length = digits
            .iter()
            .fold(if first < 0x80 { first.into() } else { 0 }, |length, &it| length << 8 | usize::from(it));
        rest.split_at_checked(length).map(|(content, rest)| (content.to_vec(), rest.to_vec()))
    };
    let (_algorithm, rest) = split(&split(wrapped)?.0)?;
    let (protected, _) = split(&rest)?;
    let (salt, rest) = protected.split_first_chunk::<20>()?;
    let (masked, checksum) = rest.split_last_chunk::<20>()?;
    let password = Vec::from_iter(password.encode_utf16().flat_map(u16::to_be_bytes));
    let hash = |bytes: &[u8]| sha1(&[&password, bytes].concat());
    let mask = std::iter::successors(Some(hash(salt)), |last| Some(hash(last))).flatten();
    let key = Vec::from_iter(masked.iter().zip(mask).map(|(byte, mask)| byte ^ mask));
    PKey::private_key_from_pkcs8(&key).ok().filter(|_| hash(&key) == *checksum)
}
