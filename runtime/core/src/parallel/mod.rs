//! What a job needs to run on several workers, apart from threads and sockets.
//!
//! Every worker has the whole graph. The compiler gives each node a [`Placement`], which cuts some edges into
//! *exchanges* and so divides the graph into *stages*. The first worker leads: it has the sources take the same turns
//! as on one thread, and each turn is a *round*. A stage gets all [`Parcel`]s of a round, puts their events back in the
//! order in which one thread would have met them, and sends parcels to later stages.

mod key_group;
mod outbox;
mod parcel;

use std::sync::{Arc, OnceLock};

pub use self::key_group::KEY_GROUPS;
pub(crate) use self::key_group::KeyFields;
pub(crate) use self::outbox::{Exchange, Outbox};
pub use self::parcel::Parcel;
pub(crate) use self::parcel::{Content, Event, Merge};
use crate::row::Slot;
use crate::spill::Memory;

/// What a script says about its workers. Lengths of time are milliseconds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClusterOptions {
    /// `parallelism.default`.
    pub parallelism: Option<usize>,
    /// How much of a file is read in one turn.
    pub chunk_bytes: u64,
    /// `heartbeat.timeout`: how long a peer may be silent.
    pub silence: u64,
    /// `slot.request.timeout`: how long a peer may take to show up.
    pub patience: u64,
    /// A hash of the plan, which all peers must agree in.
    pub plan: u64,
}

impl Default for ClusterOptions {
    fn default() -> Self {
        Self { parallelism: None, chunk_bytes: 2 << 20, silence: 10_000, patience: 300_000, plan: 0 }
    }
}

/// A worker's place among those of its job.
#[derive(Clone)]
pub struct Seat {
    /// Its number, from 0.
    pub index: usize,
    /// How many there are.
    pub workers: usize,
    /// How many of them are in this process.
    pub threads: usize,
    /// See [`ClusterOptions::chunk_bytes`].
    pub chunk_bytes: u64,
    /// The budget of batch operators, which the workers of a process share.
    pub memory: Arc<OnceLock<Memory>>,
}

/// The seat of a job's only worker.
impl Default for Seat {
    fn default() -> Self {
        let chunk_bytes = ClusterOptions::default().chunk_bytes;
        Self { index: 0, workers: 1, threads: 1, chunk_bytes, memory: Arc::default() }
    }
}

impl Seat {
    /// Whether it is the first, which has the sources and the sinks.
    pub fn leads(&self) -> bool {
        self.index == 0
    }

    /// Whether there is no other.
    pub fn is_alone(&self) -> bool {
        self.workers == 1
    }
}

/// Where a node runs, and how rows reach it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Placement {
    /// The workers that run it.
    pub home: Home,
    /// The most exchanges between a source and it.
    pub stage: usize,
    /// The route of each input.
    pub routes: Vec<Route>,
    /// For each input that needs one, the number of the kernel that computes the key which decides a row's worker.
    pub routers: Vec<Option<usize>>,
    /// Where the fields of that key are in the keys of its state.
    pub key_fields: Vec<Slot>,
}

impl Placement {
    /// Whether every worker has all of the node's keyed state, which is that of a broadcast input.
    pub(crate) fn copies_keys(&self) -> bool {
        self.routes.contains(&Route::Broadcast)
    }
}

/// The workers that run a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    /// Only the first.
    Leader,
    /// In each round, the one that has decoded its rows. It keeps nothing from one round to the next.
    Reader,
    /// All, each for the rows that it happens to have.
    Anywhere,
    /// All, each for its key groups.
    Keyed,
}

impl Home {
    /// Whether all workers take part in every round.
    pub fn is_spread(self) -> bool {
        matches!(self, Self::Anywhere | Self::Keyed)
    }
}

/// How rows get from one node to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// By a call, within a stage.
    Direct,
    /// They stay on their worker, and wait for a later stage.
    Stay,
    /// To the leader.
    Gather,
    /// To the leader, which passes on what the changes of a round add up to. So the halves of an update that come
    /// from two workers are in order again.
    Settle,
    /// To every worker.
    Broadcast,
    /// To the worker of their key group.
    ByKey,
    /// The same or to the leader, as partial aggregates where those are far fewer than the rows.
    Combine,
}
