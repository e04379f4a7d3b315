//! Exactly-once output to a system whose transactions cannot outlive a process.
//!
//! The output waits in the checkpoint. Once that is complete, one transaction writes the output together with its
//! sequence number. After a crash, that number tells whether the transaction went through.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use flinkc_core::checkpoint::codec;
use flinkc_core::connector::{Barrier, Occasion, Prepared, Sink, Start, Transaction};
use flinkc_core::error::Outlook;
use flinkc_core::{Batch, Environment, Error, Result};

/// The output between two snapshots.
#[derive(Default)]
pub struct Entry {
    /// It is at least the time in milliseconds, so that it also rises from one job to the next.
    pub sequence: u64,
    /// Where it goes, in the destination's own terms.
    pub place: Vec<u8>,
    pub records: Vec<u8>,
}

impl Entry {
    /// Where to append records. The first of them names the place.
    #[inline]
    pub fn records_for(&mut self, place: &[u8]) -> &mut Vec<u8> {
        if self.records.is_empty() {
            place.clone_into(&mut self.place);
        }
        &mut self.records
    }
}

pub trait Destination: Send + 'static {
    /// The name that this run commits under, given that of the run before it.
    fn owner(&self, former: Option<&str>) -> String;

    /// The sequence of an owner's last commit to a place, if that is known.
    fn progress(&mut self, owner: &str, place: &[u8]) -> Result<Option<u64>>;

    /// Ends any transaction of an earlier run of this owner, and keeps that run from making another.
    fn take_over(&mut self, owner: &str) -> Result<()>;

    /// Whether to write an entry if no progress is known, which may have been forgotten.
    fn is_unwritten(&self, _entry: &Entry) -> Result<bool> {
        Ok(true)
    }

    /// Writes entries, and the sequence of the last, in one transaction.
    fn commit(&mut self, entries: &[Arc<Entry>]) -> Result<()>;
}

/// What a checkpoint has of a ledger.
struct Saved {
    owner: String,
    /// The sequence and the place of the latest entry.
    last: Option<(u64, Vec<u8>)>,
    pending: Vec<Arc<Entry>>,
    is_final: bool,
}

flinkc_core::stored_structs! {
    Entry { sequence, place, records }
    Saved { owner, last, pending, is_final }
}

pub struct Ledger<D, E> {
    /// Adds rows to an entry.
    encode: E,
    /// With the sequence of this run's last commit.
    destination: Arc<Mutex<(D, u64)>>,
    environment: Environment,
    owner: String,
    last: Option<(u64, Vec<u8>)>,
    open: Entry,
    pending: Vec<Arc<Entry>>,
    is_checkpointed: bool,
}

struct Commit<D> {
    destination: Arc<Mutex<(D, u64)>>,
    entries: Vec<Arc<Entry>>,
}

/// The error of a run that has been shut out. To restart it would shut out the other.
pub fn superseded(what: &str) -> Error {
    Error::new(format!("another run of this job has taken over {what}"))
        .with_help("let only one run at a time write, and give each job a name of its own for its transactions")
        .with_outlook(Outlook::Lasting)
}

/// Refuses to go on without a ledger from a checkpoint whose output may not have been committed.
pub fn check_settled(start: Start<'_>) -> Result<()> {
    let saved = start.saved.filter(|_| start.is_resumed).map(codec::decode::<Saved>).transpose()?;
    if saved.is_none_or(|saved| saved.pending.is_empty() || saved.is_final) {
        return Ok(());
    }
    Err(Error::new("the checkpoint holds exactly-once output, which may not have been committed")
        .with_help("run the job with 'exactly-once' again, stop it with a savepoint, and restore that"))
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<D: Destination, E: FnMut(&Batch, &mut Entry) -> Result<()>> Ledger<D, E> {
    pub fn new(destination: D, environment: &Environment, encode: E) -> Self {
        let (destination, environment) = (Arc::new(Mutex::new((destination, 0))), environment.clone());
        let (owner, last, open, pending, is_checkpointed) = Default::default();
        Self { encode, destination, environment, owner, last, open, pending, is_checkpointed }
    }

    fn seal(&mut self) -> Commit<D> {
        if !self.open.records.is_empty() {
            let now = u64::try_from((self.environment.clock)().millis()).unwrap_or(0);
            self.open.sequence = now.max(self.last.as_ref().map_or(0, |(sequence, _)| *sequence) + 1);
            self.last = Some((self.open.sequence, self.open.place.clone()));
            self.pending.push(Arc::new(std::mem::take(&mut self.open)));
        }
        Commit { destination: self.destination.clone(), entries: self.pending.clone() }
    }
}

impl<D: Destination, E: FnMut(&Batch, &mut Entry) -> Result<()> + Send> Sink for Ledger<D, E> {
    fn write(&mut self, batch: &Batch) -> Result<()> {
        (self.encode)(batch, &mut self.open)
    }

    fn begin(&mut self, Start { saved, is_resumed, is_checkpointed }: Start<'_>) -> Result<()> {
        let (saved, destination) = (saved.map(codec::decode::<Saved>).transpose()?, &mut lock(&self.destination).0);
        (self.owner, self.is_checkpointed) = (destination.owner(saved.as_ref().map(|it| &*it.owner)), is_checkpointed);
        if !is_checkpointed {
            self.environment.warn("without checkpoints, exactly-once output waits in memory until the job ends");
        }
        let Some(Saved { owner, last, pending, is_final }) = saved else { return destination.take_over(&self.owner) };
        let progress = |destination: &mut D| {
            let Some((sequence, place)) = &last else { return Ok(None) };
            match destination.progress(&owner, place)? {
                Some(progress) if progress > *sequence && is_resumed && !is_final => {
                    Err(superseded(&format!("{owner}, and has written since this checkpoint")))
                }
                progress => Ok(progress.filter(|progress| progress >= sequence)),
            }
        };
        // A stale run must find that out before it shuts anyone out, and again after.
        let is_done = progress(destination)?.is_some() || pending.is_empty();
        if owner == self.owner || !is_done {
            destination.take_over(&owner)?;
            progress(destination)?;
            let mut unwritten = Vec::new();
            for entry in pending.into_iter().filter(|_| !is_done) {
                let is_behind = |progress| Ok(progress < entry.sequence);
                if destination
                    .progress(&owner, &entry.place)?
                    .map_or_else(|| destination.is_unwritten(&entry), is_behind)?
                {
                    unwritten.push(entry);
                }
            }
            if !unwritten.is_empty() {
                destination.commit(&unwritten)?;
            }
        }
        if owner != self.owner {
            return destination.take_over(&self.owner);
        }
        // After an older savepoint, what has been written since is where this run begins.
        let written = last.as_ref().map(|(_, place)| destination.progress(&owner, place)).transpose()?.flatten();
        self.last = last.map(|(sequence, place)| (sequence.max(written.unwrap_or(0)), place));
        Ok(())
    }

    fn prepare(&mut self, barrier: Barrier) -> Result<Prepared> {
        let transaction = Some(Box::new(self.seal()) as Box<dyn Transaction>);
        let (owner, last, pending) = (self.owner.clone(), self.last.clone(), self.pending.clone());
        let saved = Saved { owner, last, pending, is_final: barrier.occasion == Occasion::End };
        Ok(Prepared { state: codec::encode(&saved), transaction })
    }

    fn confirm(&mut self) {
        self.pending.clear();
    }

    fn finish(&mut self) -> Result<()> {
        if self.is_checkpointed { Ok(()) } else { self.seal().commit() }
    }
}

impl<D: Destination> Transaction for Commit<D> {
    fn make_durable(&self) -> Result<()> {
        Ok(())
    }

    fn has_output(&self) -> bool {
        !self.entries.is_empty()
    }

    fn commit(&self) -> Result<()> {
        let (destination, committed) = &mut *lock(&self.destination);
        let entries = &self.entries[self.entries.partition_point(|entry| entry.sequence <= *committed)..];
        entries.last().map_or(Ok(()), |last| destination.commit(entries).map(|()| *committed = last.sequence))
    }
}

#[cfg(test)]
mod tests {
    use flinkc_core::RowKind;
    use flinkc_core::types::Timestamp;

    use super::*;

    /// What has been committed, and the sequence of that unless it is forgotten.
    #[derive(Clone, Default)]
    struct Book(Arc<Mutex<(Vec<u8>, Option<u64>)>>);

    impl Destination for Book {
        fn owner(&self, _: Option<&str>) -> String {
            "o".into()
        }

        fn progress(&mut self, _: &str, _: &[u8]) -> Result<Option<u64>> {
            Ok(lock(&self.0).1)
        }

        fn take_over(&mut self, _: &str) -> Result<()> {
            Ok(())
        }

        fn commit(&mut self, entries: &[Arc<Entry>]) -> Result<()> {
            let (records, sequence) = &mut *lock(&self.0);
            records.extend(entries.iter().flat_map(|entry| &entry.records));
            *sequence = entries.last().map(|entry| entry.sequence);
            Ok(())
        }
    }

    /// Its clock stands still, so nothing depends on that.
    fn start(book: &Book, saved: Option<&Prepared>, is_resumed: bool) -> Result<impl Sink + use<>> {
        let environment = Environment { clock: Arc::new(Timestamp::default), ..Environment::new(Some("UTC"))? };
        let mut ledger = Ledger::new(book.clone(), &environment, |batch, entry| {
            entry.records_for(b"p").extend(batch.iter().flat_map(|(_, row)| row));
            Ok(())
        });
        let saved = saved.map(|it| &it.state[..]);
        ledger.begin(Start { saved, is_resumed, is_checkpointed: true }).map(|()| ledger)
    }

    fn prepare(ledger: &mut impl Sink, record: u8) -> Prepared {
        let mut batch = Batch::default();
        batch.push(RowKind::Insert, &[record]);
        ledger.write(&batch).unwrap();
        ledger.prepare(Barrier { occasion: Occasion::Checkpoint, watermark: 0 }).unwrap()
    }

    fn commit(prepared: &Prepared) {
        prepared.transaction.as_ref().unwrap().commit().unwrap();
    }

    #[test]
    fn a_failed_checkpoint_leaves_its_output_to_the_next_and_a_restore_commits_once() {
        for is_committed in [false, true] {
            let book = Book::default();
            let mut ledger = start(&book, None, false).unwrap();
            let (_failed, complete) = (prepare(&mut ledger, b'a'), prepare(&mut ledger, b'b'));
            if is_committed {
                commit(&complete);
            }
            (0..2).for_each(|_| drop(start(&book, Some(&complete), true).unwrap()));
            assert_eq!(lock(&book.0).0, b"ab");
        }
    }

    #[test]
    fn a_run_that_has_been_overtaken_does_not_resume_but_a_savepoint_restores() {
        let book = Book::default();
        let mut ledger = start(&book, None, false).unwrap();
        let older = prepare(&mut ledger, b'a');
        commit(&prepare(&mut ledger, b'b'));
        assert_eq!(start(&book, Some(&older), true).err().map(|error| error.outlook()), Some(Outlook::Lasting));
        let uncommitted = prepare(&mut start(&book, Some(&older), false).unwrap(), b'c');
        start(&book, Some(&uncommitted), true).unwrap();
        assert_eq!(lock(&book.0).0, b"abc");
    }

    #[test]
    fn the_stored_form_stays_as_it_is() {
        let state = prepare(&mut start(&Book::default(), None, false).unwrap(), b'a').state;
        assert_eq!(state, b"\x01o\x01\x01\x01p\x01\x01\x01p\x01a\0");
    }
}
