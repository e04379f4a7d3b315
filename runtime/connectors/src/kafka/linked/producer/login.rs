//! Logs in with SASL: PLAIN (RFC 4616) or SCRAM (RFC 5802).

use std::io;

use base64::prelude::{BASE64_STANDARD as BASE64, Engine as _};
use openssl::hash::{MessageDigest, hash};
use openssl::pkey::PKey;
use openssl::sign::Signer;

use super::connection::{Connection, malformed};
use super::requests::{authenticate, choose_mechanism, denied};

pub struct Credentials {
    pub mechanism: Mechanism,
    pub user: String,
    pub password: String,
}

#[derive(Clone, Copy)]
pub struct Mechanism {
    name: &'static str,
    /// That of SCRAM.
    digest: Option<fn() -> MessageDigest>,
}

impl Mechanism {
    pub fn named(name: &str) -> Option<Self> {
        let all = [
            Self { name: "PLAIN", digest: None },
            Self { name: "SCRAM-SHA-256", digest: Some(MessageDigest::sha256) },
            Self { name: "SCRAM-SHA-512", digest: Some(MessageDigest::sha512) },
        ];
        all.into_iter().find(|mechanism| mechanism.name == name)
    }
}

pub fn log_in(connection: &mut Connection, credentials: &Credentials) -> io::Result<()> {
    let Credentials { mechanism, user, password } = credentials;
    choose_mechanism(connection, mechanism.name)?;
    let Some(digest) = mechanism.digest else {
        return authenticate(connection, &format!("\0{user}\0{password}")).map(drop);
    };
    let mut nonce = [0; 24];
    openssl::rand::rand_bytes(&mut nonce)?;
    scram(digest(), credentials, &BASE64.encode(nonce), |text| authenticate(connection, text))
}

/// Each side proves that it knows the password, which never travels.
fn scram(
    digest: MessageDigest,
    Credentials { user, password, .. }: &Credentials,
    own_nonce: &str,
    mut exchange: impl FnMut(&str) -> io::Result<String>,
) -> io::Result<()> {
    const ROUNDS: std::ops::RangeInclusive<usize> = 4096..=1 << 20;
    let sign = |key: &[u8], text: &str| {
        let key = PKey::hmac(key)?;
        Signer::new(digest, &key)?.sign_oneshot_to_vec(text.as_bytes())
    };
    let greeting = format!("n={},r={own_nonce}", user.replace('=', "=3D").replace(',', "=2C"));
    let challenge = exchange(&format!("n,,{greeting}"))?;
    let nonce = attribute(&challenge, "r=").filter(|nonce| nonce.starts_with(own_nonce));
    let salt = attribute(&challenge, "s=").and_then(|salt| BASE64.decode(salt).ok());
    let rounds = attribute(&challenge, "i=").and_then(|it| it.parse().ok()).filter(|rounds| ROUNDS.contains(rounds));
    let (Some(nonce), Some(salt), Some(rounds)) = (nonce, salt, rounds) else { return Err(malformed()) };

    let mut salted = vec![0; digest.size()];
    openssl::pkcs5::pbkdf2_hmac(password.as_bytes(), &salt, rounds, digest, &mut salted)?;
    let (own_key, reply) = (sign(&salted, "Client Key")?, format!("c=biws,r={nonce}"));
    let transcript = format!("{greeting},{challenge},{reply}");
    let signature = sign(&hash(digest, &own_key)?, &transcript)?;
    let proof = Vec::from_iter(own_key.iter().zip(signature).map(|(key, signature)| key ^ signature));
    let verdict = exchange(&format!("{reply},p={}", BASE64.encode(proof)))?;
    let expected = BASE64.encode(sign(&sign(&salted, "Server Key")?, &transcript)?);
    if attribute(&verdict, "v=") == Some(&expected) { Ok(()) } else { Err(denied("it does not know the password")) }
}

fn attribute<'a>(message: &'a str, start: &str) -> Option<&'a str> {
    message.split(',').find_map(|part| part.strip_prefix(start))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The exchange of RFC 7677, with this as the server's last word.
    fn example(verdict: &str) -> (io::Result<()>, Vec<String>) {
        let challenge = "r=rOprNGfwEbeRWgbNEkqO%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0,s=W22ZaJ0SNY7soEsUEjb6gQ==,i=4096";
        let mechanism = Mechanism::named("SCRAM-SHA-256").unwrap();
        let (credentials, mut sent) =
            (Credentials { mechanism, user: "user".into(), password: "pencil".into() }, Vec::new());
        let outcome = scram(MessageDigest::sha256(), &credentials, "rOprNGfwEbeRWgbNEkqO", |text| {
            sent.push(text.into());
            Ok([challenge, verdict][sent.len() - 1].into())
        });
        (outcome, sent)
    }

    #[test]
    fn scram_proves_the_password_and_wants_a_proof_in_turn() {
        let (outcome, sent) = example("v=6rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4=");
        outcome.unwrap();
        assert!(sent[1].ends_with(",p=dHzbZapWIk4jUhN+Ute9ytag9zjfMHgsqmmiz7AndVQ="), "{sent:?}");
        assert_eq!(example("v=AAAA").0.unwrap_err().kind(), io::ErrorKind::PermissionDenied);
    }
}
