//! How the processes of a job find each other.
//!
//! Each listens on its own address, and dials those before it. All dial the leader first, which says what to run once
//! none is missing. After a failure they all meet again.

mod handshake;
mod link;

use std::io::{self, ErrorKind};
use std::net::{TcpListener, TcpStream, ToSocketAddrs};
use std::time::{Duration, Instant};

use flinkc_core::parallel::ClusterOptions;
use flinkc_core::{Environment, Error, Result};

pub use self::handshake::Secret;
use self::handshake::{Greeting, Refusal};
pub use self::link::Network;

/// How soon a process dials again, or looks for a caller.
const RETRY: Duration = Duration::from_millis(20);
/// How long a caller has for each step of the handshake.
const CALLER_PATIENCE: Duration = Duration::from_secs(2);

/// This process among its peers.
pub struct Peers {
    addresses: Vec<String>,
    index: usize,
    secret: Secret,
    /// A hash of the plans of all of the script's jobs.
    plan: u64,
    listener: TcpListener,
}

/// What the leader decides.
#[derive(Clone, Copy)]
pub struct Agenda {
    /// The job's position in its script.
    pub job: usize,
    /// How many workers each process has.
    pub threads: usize,
    /// It tells the connections of this meeting from those that an earlier one has left behind.
    pub session: u64,
}

flinkc_core::stored_structs!(Agenda { job, threads, session });

/// A connection to each other process.
pub struct Meeting {
    pub job: usize,
    pub threads: usize,
    pub index: usize,
    /// Each with its peer's name, apart from this process's own place.
    pub sockets: Vec<Option<(TcpStream, String)>>,
}

impl Peers {
    /// Starts to listen, on `listen` or else on its own address.
    pub fn new(addresses: Vec<String>, index: usize, listen: Option<&str>, secret: Secret, plan: u64) -> Result<Self> {
        let own = listen.unwrap_or(&addresses[index]);
        let listener = TcpListener::bind(own).and_then(|listener| listener.set_nonblocking(true).map(|()| listener));
        let listener = listener.map_err(|cause| {
            Error::new(format!("cannot listen on {own}: {cause}"))
                .with_help("check --index, or give --listen if the others reach this machine by another address")
        })?;
        Ok(Self { addresses, index, secret, plan, listener })
    }

    /// Connects to all others. Only the leader's `agenda` counts.
    pub fn meet(&self, agenda: Agenda, options: &ClusterOptions) -> Result<Meeting> {
        let deadline = Instant::now() + Duration::from_millis(options.patience.min(u32::MAX.into()));
        let (mut sockets, silence) =
            (Vec::from_iter(self.addresses.iter().map(|_| None)), Duration::from_millis(options.silence));
        let agenda = if self.index == 0 {
            let outcome = self.accept(&mut sockets, 0, deadline).map(|()| agenda);
            // A peer that has gone meanwhile is noticed when the job starts.
            sockets.iter_mut().flatten().for_each(|socket| _ = handshake::send(socket, &outcome));
            outcome?
        } else {
            let agenda = self.follow(&mut sockets[0], silence, deadline)?;
            let deadline = deadline.max(Instant::now() + silence);
            for (peer, socket) in sockets.iter_mut().enumerate().take(self.index).skip(1) {
                *socket = Some(self.dial(peer, agenda.session, silence, deadline)?);
            }
            self.accept(&mut sockets, agenda.session, deadline).map(|()| agenda)?
        };
        let sockets = sockets.into_iter().enumerate().map(|(peer, socket)| Some((socket?, self.name(peer))));
        Ok(Meeting { job: agenda.job, threads: agenda.threads, index: self.index, sockets: sockets.collect() })
    }

    /// Dials the leader until that tells its agenda.
    fn follow(&self, socket: &mut Option<TcpStream>, silence: Duration, deadline: Instant) -> Result<Agenda> {
        loop {
            let leader = socket.insert(self.dial(0, 0, silence, deadline)?);
            // It may have started to wait for the others only now.
            let patience = deadline.saturating_duration_since(Instant::now()) + silence;
            if let Ok(agenda) = leader.set_read_timeout(Some(patience)).and_then(|()| handshake::receive(leader)) {
                return agenda;
            }
        }
    }

    fn dial(&self, peer: usize, session: u64, silence: Duration, deadline: Instant) -> Result<TcpStream> {
        loop {
            let greet = |mut socket: TcpStream| {
                let theirs = handshake::call(&mut socket, &self.secret, &self.greeting(session))?;
                Ok((socket, theirs))
            };
            let cause = match connect(&self.addresses[peer], silence).map_err(Refusal::from).and_then(greet) {
                Ok((socket, theirs)) if theirs.index == peer => return self.check(&theirs).map(|()| socket),
                Ok((_, theirs)) => return Err(self.disagreement(peer, &format!("has the index {}", theirs.index))),
                Err(Refusal::Secret) => return Err(self.disagreement(peer, "has another secret")),
                Err(Refusal::Broken(cause)) => cause,
            };
            if Instant::now() >= deadline {
                return Err(absent(&format!("{} ({cause})", self.name(peer))));
            }
            std::thread::sleep(RETRY);
        }
    }

    /// Takes calls until each later peer has made one. Nothing that a stranger sends ends the wait.
    fn accept(&self, sockets: &mut [Option<TcpStream>], session: u64, deadline: Instant) -> Result<()> {
        loop {
            let missing: Vec<_> = (self.index + 1..sockets.len()).filter(|&peer| sockets[peer].is_none()).collect();
            if missing.is_empty() {
                return Ok(());
            }
            if Instant::now() >= deadline {
                return Err(absent(&Vec::from_iter(missing.into_iter().map(|peer| self.name(peer))).join(" and ")));
            }
            let Ok((mut socket, caller)) = self.listener.accept() else {
                std::thread::sleep(RETRY);
                continue;
            };
            let prepared = socket.set_nonblocking(false).and_then(|()| set_up(&socket, CALLER_PATIENCE));
            match prepared
                .map_err(Refusal::from)
                .and_then(|()| handshake::answer(&mut socket, &self.secret, &self.greeting(session)))
            {
                Ok(theirs) => {
                    self.check(&theirs)?;
                    // A peer that calls again has given its earlier call up.
                    if theirs.session == session && theirs.index > self.index {
                        sockets[theirs.index] = Some(socket);
                    }
                }
                Err(Refusal::Secret) => {
                    Environment::new(Some("UTC"))?.warn(format_args!("refused {caller}, which lacks the secret"))
                }
                Err(Refusal::Broken(_)) => {}
            }
        }
    }

    fn greeting(&self, session: u64) -> Greeting {
        let (version, peers) = (env!("CARGO_PKG_VERSION").into(), self.addresses.len());
        Greeting { version, plan: self.plan, peers, index: self.index, session }
    }

    fn check(&self, theirs: &Greeting) -> Result<()> {
        let ours = self.greeting(0);
        let difference = match theirs {
            Greeting { peers, .. } if *peers != ours.peers || theirs.index >= ours.peers => {
                return Err(Error::new(format!("a peer has a list of {peers} peers, and this one of {}", ours.peers))
                    .with_help("give every process the same --peers"));
            }
            Greeting { version, .. } if *version != ours.version => {
                format!("runs flinkc {version}, and this is {}", ours.version)
            }
            Greeting { plan, .. } if *plan != ours.plan => "has another plan".into(),
            _ => return Ok(()),
        };
        Err(self.disagreement(theirs.index, &difference))
    }

    fn disagreement(&self, peer: usize, difference: &str) -> Error {
        Error::new(format!("{} {difference}", self.name(peer)))
            .with_help("start every process with the same program, script, peers and secret, and its own --index")
    }

    fn name(&self, peer: usize) -> String {
        format!("peer {peer} at {}", self.addresses[peer])
    }
}

/// The name is resolved each time, since a peer may come back at another address.
fn connect(address: &str, patience: Duration) -> io::Result<TcpStream> {
    let mut outcome = Err(ErrorKind::AddrNotAvailable.into());
    for address in address.to_socket_addrs()? {
        outcome = outcome.or_else(|_| TcpStream::connect_timeout(&address, patience));
    }
    outcome.and_then(|socket| set_up(&socket, patience).map(|()| socket))
}

fn set_up(socket: &TcpStream, patience: Duration) -> io::Result<()> {
    socket.set_nodelay(true).and_then(|()| socket.set_read_timeout(Some(patience)))
}

fn absent(peers: &str) -> Error {
    Error::new(format!("{peers} did not show up"))
        .with_help("start it with the same --peers and its own --index, or wait longer with 'slot.request.timeout'")
}
