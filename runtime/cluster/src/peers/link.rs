//! The connection to a peer, as timely's network threads see it.
//!
//! Those abort when a socket fails, and never notice silence. So a link carries their bytes in frames, among pulses and
//! the verdict. It turns any failure into a verdict, and shows timely only an orderly end.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use flinkc_core::checkpoint::codec;
use flinkc_core::parallel::ClusterOptions;
use flinkc_core::{Environment, Error, Result};
use timely::communication::Hooks;
use timely::communication::allocator::zero_copy::initialize::{CommsGuard, initialize_networking_from_sockets};
use timely::communication::allocator::zero_copy::stream::Stream;
use timely::communication::allocator::{AllocatorBuilder, ProcessBuilder};
use timely::communication::networking::MessageHeader;

use super::Meeting;
use crate::verdict::{Origin, Verdict};

/// A frame starts with one of these, and then the length of the rest in four bytes.
const DATA: u8 = 0;
const PULSE: u8 = 1;
const VERDICT: u8 = 2;
const LONGEST_FRAME: usize = 1 << 20;

/// The links of one process. Dropping it waits until each has ended.
pub struct Network {
    index: usize,
    wires: Vec<Arc<Wire>>,
    _threads: CommsGuard,
    /// Dropping one ends the pulse of a link.
    _pulses: Vec<Sender<()>>,
}

struct Wire {
    socket: TcpStream,
    /// Held while a frame is written.
    writing: Mutex<()>,
    sent: AtomicU64,
    peer: String,
    silence: Duration,
    verdict: Arc<Verdict>,
}

struct Link {
    wire: Arc<Wire>,
    /// What has come. Timely has had it up to `served`, and its messages are whole up to `whole`.
    received: Vec<u8>,
    served: usize,
    whole: usize,
    has_ended: bool,
}

impl Network {
    pub fn start(
        Meeting { index, threads, sockets, .. }: Meeting,
        allocators: Vec<ProcessBuilder>,
        options: &ClusterOptions,
        verdict: &Arc<Verdict>,
    ) -> Result<(Vec<AllocatorBuilder>, Self)> {
        let silence = Duration::from_millis(options.silence);
        let wire = |(socket, peer)| {
            Arc::new(Wire {
                socket,
                peer,
                silence,
                writing: Mutex::default(),
                sent: 0.into(),
                verdict: verdict.clone(),
            })
        };
        let links: Vec<_> = sockets.into_iter().map(|socket| socket.map(wire).map(Link::new)).collect();
        let wires: Vec<_> = links.iter().flatten().map(|link| link.wire.clone()).collect();
        let start = || {
            let pulses = wires.iter().map(Wire::start_pulse).collect::<io::Result<_>>()?;
            let (builders, guard) =
                initialize_networking_from_sockets(allocators, links, index, threads, Hooks::default())?;
            Ok((builders, guard, pulses))
        };
        let (builders, _threads, _pulses) =
            start().map_err(|cause: io::Error| Error::new(format!("cannot start the network: {cause}")))?;
        Ok((builders.into_iter().map(AllocatorBuilder::Tcp).collect(), Self { index, wires, _threads, _pulses }))
    }

    /// Tells every peer how the run has ended, before the links do.
    pub fn announce(&self, verdict: &Verdict) {
        let Some((outcome, origin)) = verdict.get().cloned() else { return };
        if let (Ok(_), Ok(environment)) = (&outcome, Environment::new(Some("UTC"))) {
            let sent: u64 = self.wires.iter().map(|wire| wire.sent.load(Ordering::Relaxed)).sum();
            environment.note(format_args!("peer {} has sent {sent} bytes to the others", self.index));
        }
        let named = |error: Error| {
            if origin == Origin::Own { error.at(format_args!("peer {} failed", self.index)) } else { error }
        };
        let bytes = codec::encode(&(outcome.map_err(named), origin == Origin::Loss));
        self.wires.iter().for_each(|wire| wire.send(VERDICT, &bytes));
    }
}

impl Wire {
    fn start_pulse(self: &Arc<Self>) -> io::Result<Sender<()>> {
        self.socket.set_read_timeout(Some(self.silence))?;
        let ((sender, receiver), wire) = (mpsc::channel(), self.clone());
        let beat = move || {
            while receiver.recv_timeout(wire.silence / 5) == Err(RecvTimeoutError::Timeout) {
                wire.send(PULSE, &[]);
            }
        };
        std::thread::Builder::new().name("flinkc-pulse".into()).spawn(beat).map(|_| sender)
    }

    /// A failure is for the reading side to tell of, which may yet find the peer's own reason.
    fn send(&self, kind: u8, bytes: &[u8]) {
        let _turn = self.writing.lock().unwrap_or_else(PoisonError::into_inner);
        let frame = [&[kind][..], &(bytes.len() as u32).to_le_bytes(), bytes].concat();
        _ = (&self.socket).write_all(&frame);
        self.sent.fetch_add(frame.len() as u64, Ordering::Relaxed);
    }

    fn lose(&self, cause: &io::Error) {
        let what = match cause.kind() {
            ErrorKind::WouldBlock | ErrorKind::TimedOut => {
                format!("has been silent for {} ms", self.silence.as_millis())
            }
            ErrorKind::UnexpectedEof => "has gone".into(),
            _ => format!("has gone: {cause}"),
        };
        let help = "with checkpoints and a 'restart-strategy.type', the job goes on once that peer is back";
        self.verdict.reach(Err(Error::new(format!("{} {what}", self.peer)).with_help(help)), Origin::Loss);
    }
}

impl Link {
    fn new(wire: Arc<Wire>) -> Self {
        Self { wire, received: Vec::new(), served: 0, whole: 0, has_ended: false }
    }

    fn receive_frame(&mut self) -> io::Result<()> {
        let (mut socket, mut head) = (&self.wire.socket, [0; 5]);
        socket.read_exact(&mut head)?;
        let ([kind, length @ ..], start) = (head, self.received.len());
        let length = Some(u32::from_le_bytes(length) as usize).filter(|&length| length <= LONGEST_FRAME);
        self.received.resize(start + length.ok_or(ErrorKind::InvalidData)?, 0);
        socket.read_exact(&mut self.received[start..])?;
        if kind == VERDICT {
            let (outcome, is_loss) =
                codec::decode(&self.received.split_off(start)).map_err(|_| ErrorKind::InvalidData)?;
            self.wire.verdict.reach(outcome, if is_loss { Origin::Loss } else { Origin::Peer });
        }
        while let Some(message) = MessageHeader::try_read(&self.received[self.whole..]).filter(|_| !self.has_ended) {
            (self.whole, self.has_ended) = (self.whole + message.required_bytes(), message.length == 0);
        }
        Ok(())
    }

    /// Drops any part of a message, and makes up the empty one that a peer ends with.
    fn break_off(&mut self) -> io::Result<()> {
        // That also frees a thread which is stuck in a write.
        _ = self.wire.socket.shutdown(Shutdown::Both);
        self.received.truncate(self.whole);
        let end = MessageHeader { channel: 0, source: 0, target_lower: 0, target_upper: 0, length: 0, seqno: 0 };
        end.write_to(&mut self.received)?;
        (self.whole, self.has_ended) = (self.received.len(), true);
        Ok(())
    }
}

impl Read for Link {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.served == self.whole {
            self.received.drain(..self.served);
            (self.served, self.whole) = (0, 0);
        }
        while self.whole == 0 && !self.has_ended {
            if let Err(cause) = self.receive_frame() {
                self.wire.lose(&cause);
                self.break_off()?;
            }
        }
        let count = (&self.received[self.served..self.whole]).read(buffer)?;
        self.served += count;
        Ok(count)
    }
}

impl Write for Link {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let frame = &bytes[..bytes.len().min(LONGEST_FRAME)];
        self.wire.send(DATA, frame);
        Ok(frame.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Stream for Link {
    fn try_clone(&self) -> io::Result<Self> {
        Ok(Self::new(self.wire.clone()))
    }

    fn set_nonblocking(&self, _: bool) -> io::Result<()> {
        Ok(())
    }

    /// The socket closes when the last of its users is dropped.
    fn shutdown(&self, _: Shutdown) -> io::Result<()> {
        Ok(())
    }
}
