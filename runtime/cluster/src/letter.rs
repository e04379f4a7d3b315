//! What workers send each other, and how timely carries that.

use std::io::Write;
use std::path::PathBuf;
use std::sync::OnceLock;

use flinkc_core::Result;
use flinkc_core::checkpoint::codec::{self, Codec, write_variant};
use flinkc_core::job::{Cue, NodeId, Share, Summons, Survey};
use flinkc_core::parallel::Parcel;
use timely::Accountable;
use timely::communication::Push;
use timely::dataflow::channels::pushers::exchange::Distributor;
use timely::dataflow::channels::{ContainerBytes, Message, Stamp};

/// The leader's number for a chunk that it has asked for.
pub type Ticket = u64;

#[derive(Clone)]
pub enum Letter {
    Parcel(Parcel),
    Order(Order),
    Report(Report),
}

/// From the leader to one worker.
#[derive(Clone)]
pub enum Order {
    /// The job begins, with the state of this snapshot.
    Begin(Option<PathBuf>),
    /// Decode a chunk of a source, when there is nothing else to do.
    Decode(Ticket, NodeId, Vec<u8>),
    /// It is that chunk's turn.
    Play(Ticket, Cue),
    Discard(Ticket),
    Capture(Summons),
}

/// From a worker to the leader.
#[derive(Clone)]
pub enum Report {
    /// Without a survey, the leader must read the chunk itself.
    Decoded(Ticket, Option<Survey>),
    /// The share of the worker with this index.
    Captured(usize, Result<Box<Share>>),
    /// Its process has been asked to stop.
    Stop,
}

impl Codec for Letter {
    fn write(&self, out: &mut Vec<u8>) {
        match self {
            Self::Parcel(parcel) => write_variant(0, parcel, out),
            Self::Order(Order::Begin(snapshot)) => write_variant(1, snapshot, out),
            Self::Order(Order::Decode(ticket, source, chunk)) => {
                write_variant(2, &((*ticket, *source), chunk.clone()), out)
            }
            Self::Order(Order::Play(ticket, cue)) => write_variant(3, &(*ticket, cue.clone()), out),
            Self::Order(Order::Discard(ticket)) => write_variant(4, ticket, out),
            Self::Order(Order::Capture(summons)) => write_variant(5, summons, out),
            Self::Report(Report::Decoded(ticket, survey)) => write_variant(6, &(*ticket, survey.clone()), out),
            Self::Report(Report::Captured(worker, share)) => {
                write_variant(7, &(*worker, share.clone().map(|it| *it)), out)
            }
            Self::Report(Report::Stop) => out.push(8),
        }
    }

    fn read(input: &mut &[u8]) -> Option<Self> {
        Some(match <u8 as Codec>::read(input)? {
            0 => Self::Parcel(Codec::read(input)?),
            1 => Self::Order(Order::Begin(Codec::read(input)?)),
            2 => Self::Order(Order::Decode(Codec::read(input)?, Codec::read(input)?, Codec::read(input)?)),
            3 => Self::Order(Order::Play(Codec::read(input)?, Codec::read(input)?)),
            4 => Self::Order(Order::Discard(Codec::read(input)?)),
            5 => Self::Order(Order::Capture(Codec::read(input)?)),
            6 => Self::Report(Report::Decoded(Codec::read(input)?, Codec::read(input)?)),
            7 => Self::Report(Report::Captured(Codec::read(input)?, Result::<Share>::read(input)?.map(Box::new))),
            8 => Self::Report(Report::Stop),
            _ => return None,
        })
    }
}

/// Timely's container: one letter with its receiver. Within a process it is moved, and never encoded.
#[derive(Clone, Default)]
pub struct Envelope {
    to: usize,
    letter: Option<Letter>,
    /// Timely asks for the length first.
    encoded: OnceLock<Vec<u8>>,
}

impl Envelope {
    pub fn new(to: usize, letter: Letter) -> Self {
        Self { to, letter: Some(letter), encoded: OnceLock::new() }
    }

    pub fn open(&mut self) -> Option<Letter> {
        self.letter.take()
    }

    fn encoded(&self) -> &[u8] {
        self.encoded.get_or_init(|| {
            let mut out = codec::encode(&self.to);
            self.letter.iter().for_each(|letter| letter.write(&mut out));
            out
        })
    }
}

impl From<Parcel> for Envelope {
    fn from(parcel: Parcel) -> Self {
        Self::new(parcel.to, Letter::Parcel(parcel))
    }
}

impl Accountable for Envelope {
    fn record_count(&self) -> i64 {
        self.letter.is_some().into()
    }
}

impl ContainerBytes for Envelope {
    fn from_bytes(bytes: timely::bytes::arc::Bytes) -> Self {
        let garbled = |_| flinkc_core::Error::new("a peer's message has been garbled on its way").throw();
        let (to, letter) = codec::decode(&bytes).unwrap_or_else(garbled);
        Self::new(to, letter)
    }

    fn length_in_bytes(&self) -> usize {
        self.encoded().len()
    }

    fn into_bytes<W: Write>(&self, writer: &mut W) {
        writer.write_all(self.encoded()).expect("timely has made room for it");
    }
}

/// Gives each envelope to its receiver.
pub struct Post;

impl Distributor<Envelope> for Post {
    fn partition<T: Clone, P: Push<Message<T, Envelope>>>(
        &mut self,
        envelope: &mut Envelope,
        stamp: &Stamp<T>,
        pushers: &mut [P],
    ) {
        let receiver = &mut pushers[envelope.to];
        Message::push_at(&mut std::mem::take(envelope), stamp.clone(), receiver);
    }

    fn flush<T: Clone, P: Push<Message<T, Envelope>>>(&mut self, _: &Stamp<T>, _: &mut [P]) {}
}
