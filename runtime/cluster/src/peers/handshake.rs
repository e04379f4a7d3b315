//! Two peers prove to each other that they know the secret, without sending it.
//!
//! Each sends a random challenge. Each then sends its greeting, with an HMAC-SHA256 over its role, both challenges and
//! that greeting. The caller proves first, so a stranger that calls learns nothing to test guesses against.

use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;

use flinkc_core::checkpoint::cannot;
use flinkc_core::checkpoint::codec::{self, Codec};
use flinkc_core::{Error, Result};
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

const VARIABLE: &str = "FLINKC_SECRET";
const SHORTEST_SECRET: usize = 16;
const LONGEST_MESSAGE: usize = 1 << 16;

/// What all processes of a job know. It is never printed.
pub struct Secret(Hmac<Sha256>);

/// What a peer says of itself.
pub struct Greeting {
    pub version: String,
    pub plan: u64,
    pub peers: usize,
    pub index: usize,
    pub session: u64,
}

struct Proof {
    greeting: Vec<u8>,
    code: Vec<u8>,
}

flinkc_core::stored_structs! {
    Greeting { version, plan, peers, index, session }
    Proof { greeting, code }
}

pub enum Refusal {
    /// The two have different secrets.
    Secret,
    /// The other has gone, or is no peer.
    Broken(io::Error),
}

impl From<io::Error> for Refusal {
    fn from(cause: io::Error) -> Self {
        Self::Broken(cause)
    }
}

#[derive(Clone, Copy)]
enum Role {
    Caller,
    Callee,
}

impl Secret {
    /// Reads it from a file, or else from the environment. Space around it does not count.
    pub fn read(file: Option<&Path>) -> Result<Self> {
        let bytes = match file {
            Some(path) => std::fs::read(path).map_err(cannot("read the secret in", path))?,
            None => std::env::var_os(VARIABLE).unwrap_or_default().into_encoded_bytes(),
        };
        if bytes.trim_ascii().len() < SHORTEST_SECRET {
            return Err(Error::new(format!("peers need a shared secret of at least {SHORTEST_SECRET} bytes"))
                .with_help(format!(
                    "make one with `openssl rand -hex 32`, and give it by --secret-file or in {VARIABLE}"
                )));
        }
        Ok(Self(Hmac::new_from_slice(bytes.trim_ascii()).expect("HMAC takes a key of any length")))
    }

    fn code(&self, role: Role, challenges: &Challenges, greeting: &[u8]) -> Hmac<Sha256> {
        self.0.clone().chain_update([role as u8]).chain_update(challenges.as_flattened()).chain_update(greeting)
    }

    fn prove(&self, role: Role, challenges: &Challenges, greeting: &Greeting) -> Proof {
        let greeting = codec::encode(greeting);
        Proof { code: self.code(role, challenges, &greeting).finalize().into_bytes().to_vec(), greeting }
    }

    fn verify(&self, role: Role, challenges: &Challenges, proof: Option<Proof>) -> Result<Greeting, Refusal> {
        let is_sound = |proof: &Proof| self.code(role, challenges, &proof.greeting).verify_slice(&proof.code).is_ok();
        Ok(decode(&proof.filter(is_sound).ok_or(Refusal::Secret)?.greeting)?)
    }
}

/// That of the caller, then that of the callee.
type Challenges = [[u8; 32]; 2];

fn challenge(socket: &mut (impl Read + Write), role: Role) -> io::Result<Challenges> {
    let mut challenges = Challenges::default();
    getrandom::fill(&mut challenges[role as usize]).map_err(|cause| io::Error::other(cause.to_string()))?;
    socket.write_all(&challenges[role as usize])?;
    socket.read_exact(&mut challenges[1 - role as usize]).map(|()| challenges)
}

pub fn call(socket: &mut (impl Read + Write), secret: &Secret, greeting: &Greeting) -> Result<Greeting, Refusal> {
    let challenges = challenge(socket, Role::Caller)?;
    send(socket, &secret.prove(Role::Caller, &challenges, greeting))?;
    secret.verify(Role::Callee, &challenges, receive(socket)?)
}

pub fn answer(socket: &mut (impl Read + Write), secret: &Secret, greeting: &Greeting) -> Result<Greeting, Refusal> {
    let challenges = challenge(socket, Role::Callee)?;
    let theirs = secret.verify(Role::Caller, &challenges, Some(receive(socket)?));
    send(socket, &theirs.is_ok().then(|| secret.prove(Role::Callee, &challenges, greeting)))?;
    theirs
}

/// Sends a small value after its length.
pub fn send(socket: &mut impl Write, value: &impl Codec) -> io::Result<()> {
    let bytes = codec::encode(value);
    socket.write_all(&[&(bytes.len() as u32).to_le_bytes(), &bytes[..]].concat())
}

pub fn receive<T: Codec>(socket: &mut impl Read) -> io::Result<T> {
    let mut length = [0; 4];
    socket.read_exact(&mut length)?;
    let length = Some(u32::from_le_bytes(length) as usize).filter(|&length| length <= LONGEST_MESSAGE);
    let mut bytes = vec![0; length.ok_or(ErrorKind::InvalidData)?];
    socket.read_exact(&mut bytes).and_then(|()| decode(&bytes))
}

fn decode<T: Codec>(bytes: &[u8]) -> io::Result<T> {
    codec::decode(bytes).map_err(|_| ErrorKind::InvalidData.into())
}
