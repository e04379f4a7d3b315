//! What state needs between batches: room in the cache, and the end of what has expired.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Job;
use super::node::Work;
use crate::checkpoint::StateOptions;
use crate::error::Result;
use crate::operator::{Deferred, MemoryOptions, Union};
use crate::state::{Cache, Storage};

const TIDY_INTERVAL: Duration = Duration::from_millis(20);
/// The most accumulators of users' aggregates that stay in their Rust form, unless state is in plain memory.
const MOST_OBJECTS: usize = 1 << 15;

pub struct Upkeep {
    storage: Storage,
    tidied_at: Instant,
}

impl Job {
    /// Chooses where the state lives, while there is none.
    pub(super) fn place_state(&mut self, options: &StateOptions, takes_snapshots: bool) -> Result<()> {
        let storage = match &options.disk {
            Some(disk) => {
                let budget = disk.budget / self.environment.seat.threads as u64;
                Storage::Disk(Arc::new(Cache::open(&MemoryOptions { budget, ..disk.clone() })?))
            }
            None if options.checkpoints.is_some() => Storage::Checkpointed,
            None => Storage::Plain,
        };
        let mut needs_upkeep = !matches!(storage, Storage::Plain);
        for node in &mut self.nodes {
            if takes_snapshots
                && node.is_opaque()
                && let Work::Operator(operator, ..) = &mut node.work
            {
                *operator = Box::new(Deferred::new(std::mem::replace(operator, Box::new(Union))));
            }
            node.visit_state(|_, mut piece| {
                piece.keep_in(&storage);
                needs_upkeep |= piece.table().is_some_and(|state| state.expires());
            });
        }
        self.upkeep = needs_upkeep.then(|| Upkeep { storage, tidied_at: Instant::now() });
        Ok(())
    }

    /// Sees to the state and to the checkpoints, as each step does. A host calls it before rows that belong together.
    #[inline]
    pub fn keep_up(&mut self) -> Result<()> {
        if self.upkeep.is_some() { self.guarded(Self::keep_up_now) } else { Ok(()) }
    }

    #[inline(never)]
    pub(super) fn keep_up_now(&mut self) -> Result<()> {
        let Some(Upkeep { storage, tidied_at }) = &self.upkeep else { return Ok(()) };
        while storage.cache().is_some_and(|cache| cache.is_crowded()) {
            let mut has_pages = false;
            for node in &mut self.nodes {
                node.visit_state(|_, mut piece| has_pages |= piece.table().is_some_and(|state| state.age()));
            }
            if !has_pages {
                break;
            }
        }
        if tidied_at.elapsed() >= TIDY_INTERVAL {
            self.tidy_state()?;
        }
        self.checkpoint_if_due()
    }

    pub(super) fn tidy_state(&mut self) -> Result<()> {
        let Some(Upkeep { storage, tidied_at }) = &mut self.upkeep else { return Ok(()) };
        let most_objects = if let Storage::Plain = storage { usize::MAX } else { MOST_OBJECTS };
        let now = (self.environment.clock)().millis();
        for node in &mut self.nodes {
            node.try_visit_state(|_, mut piece| {
                let Some(state) = piece.table() else { return Ok(()) };
                state.sweep(now);
                state.shrink();
                state.put_objects_away(most_objects)
            })?;
        }
        *tidied_at = Instant::now();
        Ok(())
    }
}
