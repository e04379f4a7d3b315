//! The HTTP server for Prometheus. Each client has a thread, so a slow one holds up neither the job nor another.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use flinkc_core::error::quoted;
use flinkc_core::watch::Watch;
use flinkc_core::{Environment, Error, Result};

use super::metrics::Metrics;

const POLL_INTERVAL: Duration = Duration::from_millis(20);
/// How long a client may be silent, or leave its answer unread.
const PATIENCE: Duration = Duration::from_secs(10);
/// One more takes the place of the oldest, so that idle clients cannot lock a scrape out.
const MOST_CLIENTS: usize = 32;
const MOST_REQUEST_BYTES: usize = 16 << 10;

/// Serves metrics until it is dropped.
pub struct Endpoint {
    metrics: Shared,
    server: Option<(Sender<()>, JoinHandle<()>)>,
}

#[derive(Clone, Default)]
struct Shared(Arc<Mutex<Metrics>>);

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Metrics> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Endpoint {
    pub fn open(address: &str) -> Result<Self> {
        let refusal = |cause: io::Error| {
            Error::new(format!("cannot serve metrics on {}: {cause}", quoted(address)))
                .with_help("give --metrics a free port of this machine, or 0 for any")
        };
        let listener = TcpListener::bind(address).map_err(refusal)?;
        let bound = listener.set_nonblocking(true).and_then(|()| listener.local_addr()).map_err(refusal)?;
        let (metrics, (keep_on, stopped)) = (Shared::default(), mpsc::channel());
        let served = metrics.clone();
        let serve = move || {
            let mut clients = Clients::default();
            while stopped.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                served.lock().sample();
                for socket in listener.incoming().take(MOST_CLIENTS / 2).map_while(Result::ok) {
                    clients.admit(socket, &served);
                }
            }
        };
        let server = thread::Builder::new().name("flinkc-metrics".into()).spawn(serve).map_err(refusal)?;
        Environment::new(Some("UTC"))?.note(format_args!("metrics are at http://{bound}/metrics"));
        Ok(Self { metrics, server: Some((keep_on, server)) })
    }

    /// Answers with this job's metrics from now on.
    pub fn serve(&self, watch: &Watch) {
        *self.metrics.lock() = Metrics::of(watch);
    }
}

impl Drop for Endpoint {
    fn drop(&mut self) {
        if let Some((keep_on, server)) = self.server.take() {
            drop(keep_on);
            _ = server.join();
        }
    }
}

/// From the oldest.
#[derive(Default)]
struct Clients(VecDeque<Client>);

struct Client {
    socket: Arc<TcpStream>,
    thread: JoinHandle<()>,
}

impl Clients {
    fn admit(&mut self, socket: TcpStream, metrics: &Shared) {
        self.0.retain(|client| !client.thread.is_finished());
        if self.0.len() == MOST_CLIENTS {
            self.0.pop_front();
        }
        let socket = Arc::new(socket);
        let (own, metrics) = (socket.clone(), metrics.clone());
        let answer = move || {
            _ = answer(&own, &metrics);
            _ = own.shutdown(Shutdown::Both);
        };
        let thread = thread::Builder::new().name("flinkc-scrape".into()).spawn(answer);
        self.0.extend(thread.ok().map(|thread| Client { socket, thread }));
    }
}

/// That ends its thread.
impl Drop for Client {
    fn drop(&mut self) {
        _ = self.socket.shutdown(Shutdown::Both);
    }
}

/// Like Flink's reporter, it has the metrics at every path.
fn answer(mut socket: &TcpStream, metrics: &Shared) -> io::Result<()> {
    socket.set_nonblocking(false)?;
    socket.set_read_timeout(Some(PATIENCE))?;
    socket.set_write_timeout(Some(PATIENCE))?;
    let method = read_method(socket)?;
    let (status, body) = match method.as_deref() {
        Some("GET" | "HEAD") => ("200 OK", metrics.lock().render()),
        Some(_) => ("405 Method Not Allowed\r\nAllow: GET, HEAD", String::new()),
        None => ("400 Bad Request", String::new()),
    };
    let (length, body) = (body.len(), if method.as_deref() == Some("HEAD") { "" } else { &body });
    let headers = "Content-Type: text/plain; version=0.0.4; charset=utf-8\r\nConnection: close";
    socket.write_all(format!("HTTP/1.1 {status}\r\n{headers}\r\nContent-Length: {length}\r\n\r\n{body}").as_bytes())
}

/// Reads the head of a request. It gives `None` if that is not HTTP, or is too long.
fn read_method(mut socket: &TcpStream) -> io::Result<Option<String>> {
    let (mut head, mut length) = (vec![0; MOST_REQUEST_BYTES], 0);
    loop {
        let more = socket.read(&mut head[length..])?;
        length += more;
        let mut headers = [httparse::EMPTY_HEADER; 64];
        let mut request = httparse::Request::new(&mut headers);
        match request.parse(&head[..length]) {
            Ok(httparse::Status::Complete(_)) => return Ok(request.method.map(Into::into)),
            Ok(httparse::Status::Partial) if more > 0 => {}
            _ => return Ok(None),
        }
    }
}
