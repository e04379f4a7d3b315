//! Divides a worker's time among its nodes and its waits.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// What a worker is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    /// It runs the source or the operator at this position.
    Node(usize),
    /// It waits for the sink at this position to take rows.
    Sink(usize),
    /// Any other work, such as an exchange or a checkpoint.
    Upkeep,
    /// It waits for rows.
    Idle,
    /// It has rows to read, and waits for later stages to catch up.
    HeldBack,
}

/// A worker's time in three parts.
#[derive(Clone, Copy, Debug, Default)]
pub struct Load {
    /// In sources, operators and upkeep.
    pub busy: Duration,
    /// Waiting for rows.
    pub idle: Duration,
    /// In sinks, or waiting for later stages.
    pub back_pressured: Duration,
}

/// Other threads read it too, and so see a worker that is stuck in a sink.
#[derive(Clone)]
pub(crate) struct Stopwatch(Arc<Mutex<Laps>>);

struct Laps {
    current: Activity,
    since: Instant,
    load: Load,
    nodes: Vec<Duration>,
}

impl Stopwatch {
    pub fn start() -> Self {
        let laps = Laps { current: Activity::Upkeep, since: Instant::now(), load: Load::default(), nodes: Vec::new() };
        Self(Arc::new(Mutex::new(laps)))
    }

    /// Returns the activity that has ended.
    pub fn switch(&self, next: Activity) -> Activity {
        std::mem::replace(&mut self.up_to_date().current, next)
    }

    pub fn load(&self) -> Load {
        self.up_to_date().load
    }

    /// The time in the node at this position.
    pub fn of_node(&self, index: usize) -> Duration {
        self.up_to_date().nodes.get(index).copied().unwrap_or_default()
    }

    fn up_to_date(&self) -> MutexGuard<'_, Laps> {
        let (mut laps, now) = (self.0.lock().unwrap_or_else(PoisonError::into_inner), Instant::now());
        let lap = now - std::mem::replace(&mut laps.since, now);
        match laps.current {
            Activity::Node(_) | Activity::Upkeep => laps.load.busy += lap,
            Activity::Idle => laps.load.idle += lap,
            Activity::Sink(_) | Activity::HeldBack => laps.load.back_pressured += lap,
        }
        if let Activity::Node(index) | Activity::Sink(index) = laps.current {
            let count = laps.nodes.len().max(index + 1);
            laps.nodes.resize(count, Duration::ZERO);
            laps.nodes[index] += lap;
        }
        laps
    }
}
