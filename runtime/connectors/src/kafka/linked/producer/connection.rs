//! A socket to a broker, with one request on it at a time.

use std::fmt;
use std::io::{self, ErrorKind, Read, Write};
use std::net::{TcpStream, ToSocketAddrs as _};
use std::time::Duration;

use bytes::{Buf as _, BufMut as _};
use flinkc_core::error::printable;
use flinkc_core::{Error, Result};
use openssl::error::ErrorStack;
use openssl::pkey::PKey;
use openssl::ssl::{SslConnector, SslMethod};
use openssl::x509::X509;
use openssl::x509::store::X509StoreBuilder;

use super::record_batch::sized;
use super::tuning::Tuning;
use crate::tls::Stores;

const CONNECTING: Duration = Duration::from_secs(5);
/// How much longer than the broker it waits, so that it gets the broker's own word of a timeout.
const GRACE: Duration = Duration::from_millis(500);
const LONGEST_ANSWER: usize = 16 << 20;

#[derive(Clone, PartialEq)]
pub struct Address {
    pub host: String,
    pub port: u16,
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", printable(&self.host), self.port)
    }
}

trait Stream: Read + Write {}
impl<T: Read + Write> Stream for T {}

pub struct Connection {
    stream: Box<dyn Stream>,
    client_id: String,
    /// The number of the latest request.
    correlation: i32,
    buffer: Vec<u8>,
}

impl Connection {
    pub fn open(address: &Address, tuning: &Tuning, tls: Option<&SslConnector>) -> io::Result<Self> {
        let mut socket = Err(io::Error::other("its name has no address"));
        for candidate in (&*address.host, address.port).to_socket_addrs()? {
            socket = socket.or_else(|_| TcpStream::connect_timeout(&candidate, CONNECTING));
        }
        let (socket, patience) = (socket?, Some(tuning.request_timeout + GRACE));
        socket.set_nodelay(true)?;
        socket.set_read_timeout(patience)?;
        socket.set_write_timeout(patience)?;
        let stream: Box<dyn Stream> = match tls {
            Some(tls) => {
                let secured = tls.configure()?.verify_hostname(tuning.checks_host_name).connect(&address.host, socket);
                Box::new(secured.map_err(|cause| io::Error::other(cause.to_string()))?)
            }
            None => Box::new(socket),
        };
        Ok(Self { stream, client_id: tuning.client_id.clone(), correlation: 0, buffer: Vec::new() })
    }

    /// Makes a request, and gives the body of its answer. After a failure the connection is of no use.
    pub fn call(
        &mut self,
        (api, version): (i16, i16),
        body: impl FnOnce(&mut Vec<u8>) -> io::Result<()>,
    ) -> io::Result<&[u8]> {
        self.correlation = self.correlation.wrapping_add(1);
        self.buffer.clear();
        sized(&mut self.buffer, |out| {
            out.put_i16(api);
            out.put_i16(version);
            out.put_i32(self.correlation);
            write_text(out, &self.client_id)?;
            body(out)
        })?;
        self.exchange().map_err(|cause| match cause.kind() {
            ErrorKind::UnexpectedEof => io::Error::other("it closed the connection"),
            ErrorKind::WouldBlock | ErrorKind::TimedOut => {
                io::Error::other("'properties.request.timeout.ms' has passed")
            }
            _ => cause,
        })?;
        let mut answer = &self.buffer[..];
        if answer.try_get_i32()? == self.correlation { Ok(answer) } else { Err(malformed()) }
    }

    fn exchange(&mut self) -> io::Result<()> {
        let mut length = [0; 4];
        self.stream.write_all(&self.buffer)?;
        self.stream.read_exact(&mut length)?;
        let length = Some(u32::from_be_bytes(length) as usize).filter(|length| *length <= LONGEST_ANSWER);
        self.buffer.resize(length.ok_or_else(malformed)?, 0);
        self.stream.read_exact(&mut self.buffer)
    }
}

pub fn tls_connector(stores: &Stores) -> Result<SslConnector> {
    let pem = stores.load()?;
    let build = || -> Result<_, ErrorStack> {
        let mut builder = SslConnector::builder(SslMethod::tls_client())?;
        if let Some(authorities) = &pem.authorities {
            let mut store = X509StoreBuilder::new()?;
            X509::stack_from_pem(authorities.as_bytes())?.into_iter().try_for_each(|it| store.add_cert(it))?;
            builder.set_cert_store(store.build());
        }
        if let Some((chain, key)) = &pem.identity {
            let mut chain = X509::stack_from_pem(chain.as_bytes())?.into_iter();
            chain.next().map(|own| builder.set_certificate(&own)).transpose()?;
            chain.try_for_each(|issuer| builder.add_extra_chain_cert(issuer))?;
            builder.set_private_key(&*PKey::private_key_from_pem(key.as_bytes())?)?;
        }
        Ok(builder.build())
    };
    build().map_err(|cause| Error::new(format!("cannot use the table's 'properties.ssl.*': {cause}")))
}

pub fn malformed() -> io::Error {
    io::Error::other("its answer is not in Kafka's protocol")
}

pub fn write_text(out: &mut Vec<u8>, text: &str) -> io::Result<()> {
    out.put_i16(text.len().try_into().map_err(|_| io::Error::other("a name is too long"))?);
    out.write_all(text.as_bytes())
}

/// One that is null is read as empty.
pub fn read_text(answer: &mut &[u8]) -> io::Result<String> {
    let length = answer.try_get_i16()?.max(0) as usize;
    Ok(printable(&String::from_utf8_lossy(answer.split_off(..length).ok_or_else(malformed)?)).into())
}
