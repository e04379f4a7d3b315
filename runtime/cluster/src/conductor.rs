//! The leader's loop: it opens a round for each turn of a source, and has all workers take their snapshots together.
//!
//! Only so many rounds are in flight, so a slow stage or sink holds the sources back.

use std::time::{Duration, Instant};

use flinkc_core::job::{IDLE_PAUSE, NodeId, Share, Summons};
use flinkc_core::{Error, Result};

use crate::dataflow::Rounds;
use crate::letter::{Order, Report};
use crate::member::Member;
use crate::read_ahead::{Assignment, ReadAhead};

/// How often the stages hear of a pause that goes on.
const PAUSE_INTERVAL: Duration = Duration::from_millis(20);

/// What a call of [`Conductor::conduct`] has come to.
pub enum Beat {
    Worked,
    Waiting,
    /// Whether the job has come to its end, and was not stopped.
    Ended(bool),
}

/// What the leader does once every stage of every worker has finished all rounds.
enum Purpose {
    /// It reads on, now that its own operators know what they want next.
    Resume,
    /// The rows before the error of a source have gone through.
    Fail(NodeId, Error),
    Snapshot(Snapshot),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Snapshot {
    /// That of restored state, which must be complete before any row is read.
    First,
    Periodic,
    Stop,
    /// It has only the workers' counts.
    Last,
}

/// Each with the index of its worker.
type Shares = Vec<(usize, Result<Share>)>;

pub struct Conductor {
    rounds: Rounds,
    workers: usize,
    read_ahead: ReadAhead,
    after_rounds: Option<Purpose>,
    /// A snapshot that the other workers are writing, and the share of each that is done.
    collecting: Option<(Snapshot, Shares)>,
    is_asked_to_stop: bool,
    /// The source whose turn it is, with its upcoming chunks.
    turn: Option<(NodeId, Vec<Vec<u8>>)>,
    /// How many sources in a row have had nothing.
    silent: usize,
    /// Since when none has had anything, and when the stages were last told so.
    idle_at: Option<Instant>,
    paused_at: Option<Instant>,
}

impl Conductor {
    /// Has the other workers join a job that has begun.
    pub fn new(rounds: Rounds, leader: &mut Member) -> Result<Self> {
        let workers = leader.job.environment().seat.workers;
        let mut conductor = Self {
            rounds,
            workers,
            read_ahead: ReadAhead::new(workers),
            after_rounds: None,
            collecting: None,
            is_asked_to_stop: false,
            turn: None,
            silent: 0,
            idle_at: None,
            paused_at: None,
        };
        let snapshot = leader.job.restored_from().filter(|_| !leader.job.has_finished());
        (1..workers).for_each(|worker| conductor.rounds.order(worker, Order::Begin(snapshot.map(Into::into))));
        if snapshot.is_some() {
            let is_due = leader.job.needs_first_checkpoint();
            leader.job.flush_round()?;
            conductor.drain(if is_due { Purpose::Snapshot(Snapshot::First) } else { Purpose::Resume }, leader)?;
        }
        Ok(conductor)
    }

    /// Takes the next step, unless that must wait for other workers or for input.
    pub fn conduct(&mut self, leader: &mut Member) -> Result<Beat> {
        if leader.job.has_finished() {
            return Ok(Beat::Ended(true));
        }
        self.take_reports(leader);
        if let Some((snapshot, shares)) = self.collecting.take_if(|(_, shares)| shares.len() + 1 == self.workers) {
            return complete(snapshot, shares, leader);
        }
        let is_collecting = self.collecting.as_ref().map(|(snapshot, _)| *snapshot);
        match self.after_rounds.take_if(|_| self.rounds.in_flight() == 0) {
            Some(purpose) => return self.fulfil(purpose, leader).map(|()| Beat::Worked),
            None if self.after_rounds.is_some() => return Ok(Beat::Waiting),
            None if is_collecting.is_some_and(|snapshot| snapshot != Snapshot::Periodic) => return Ok(Beat::Waiting),
            None => {}
        }
        let has_ended = leader.job.sources().len() == 0;
        let snapshot = match () {
            () if is_collecting.is_some() && has_ended => return Ok(Beat::Waiting),
            () if is_collecting.is_some() => return self.read(leader),
            () if has_ended => Snapshot::Last,
            () if self.is_asked_to_stop && leader.job.can_save() => Snapshot::Stop,
            () if leader.job.is_checkpoint_due()? => Snapshot::Periodic,
            () => return self.read(leader),
        };
        self.drain(Purpose::Snapshot(snapshot), leader).map(|()| Beat::Worked)
    }

    /// Whether it has a turn ready, and must wait for earlier rounds to finish.
    pub fn is_held_back(&self) -> bool {
        self.turn.is_some() && self.has_enough_rounds()
    }

    fn has_enough_rounds(&self) -> bool {
        self.rounds.in_flight() >= 2 * self.workers as u64 + 2
    }

    fn take_reports(&mut self, leader: &mut Member) {
        for report in leader.reports.drain(..) {
            match (report, &mut self.collecting) {
                (Report::Decoded(ticket, survey), _) => self.read_ahead.note(ticket, survey),
                (Report::Captured(worker, share), Some((_, shares))) => shares.push((worker, share.map(|it| *it))),
                (Report::Captured(..), None) => unreachable!("only a summons has a share written"),
                (Report::Stop, _) => self.is_asked_to_stop = true,
            }
        }
    }

    /// Opens no more rounds until all are finished.
    fn drain(&mut self, purpose: Purpose, leader: &mut Member) -> Result<()> {
        if let Purpose::Snapshot(_) = purpose {
            leader.job.flush_round()?;
        }
        self.rounds.close(leader.job.close_round());
        self.after_rounds = Some(purpose);
        Ok(())
    }

    fn fulfil(&mut self, purpose: Purpose, leader: &mut Member) -> Result<()> {
        let (job, snapshot) = match purpose {
            Purpose::Resume => return Ok(()),
            // One thread would have stopped reading before it got there.
            Purpose::Fail(source, error) => return if leader.job.needs_turn(source) { Err(error) } else { Ok(()) },
            Purpose::Snapshot(snapshot) => (&mut leader.job, snapshot),
        };
        let summons = match snapshot {
            Snapshot::First | Snapshot::Periodic => job.summon_checkpoint()?,
            Snapshot::Stop => job.summon_stop()?,
            Snapshot::Last => Summons::default(),
        };
        (1..self.workers).for_each(|worker| self.rounds.order(worker, Order::Capture(summons.clone())));
        self.collecting = Some((snapshot, Vec::new()));
        Ok(())
    }

    fn read(&mut self, leader: &mut Member) -> Result<Beat> {
        if self.idle_at.is_some_and(|since| since.elapsed() < IDLE_PAUSE) {
            return Ok(Beat::Waiting);
        }
        let (source, upcoming) = match self.turn.take() {
            Some(turn) => turn,
            None => {
                if self.silent == 0 {
                    leader.job.prepare_turn()?;
                }
                let source = leader.job.sources().next().expect("a source is left");
                (source, leader.job.upcoming_chunks(self.read_ahead.reach())?)
            }
        };
        self.assign(source, &upcoming, leader);
        let is_awaited = upcoming.first().is_some_and(|chunk| self.read_ahead.is_awaited(source, chunk));
        if is_awaited || self.has_enough_rounds() {
            self.turn = Some((source, upcoming));
            return Ok(Beat::Waiting);
        }
        let assignment = upcoming.first().and_then(|chunk| self.read_ahead.take(source, chunk));
        let is_passed = assignment.map_or(Ok(false), |assignment| self.pass_turn(assignment, leader))?;
        match if is_passed { Ok(true) } else { leader.job.take_turn() } {
            Err(error) => self.drain(Purpose::Fail(source, error), leader)?,
            Ok(false) => return self.note_silence(leader),
            Ok(true) if leader.job.sources().all(|other| other != source) => {
                self.assign(source, &[], leader);
                self.drain(Purpose::Resume, leader)?;
            }
            Ok(true) => self.rounds.close(leader.job.close_round()),
        }
        (self.silent, self.idle_at, self.paused_at) = (0, None, None);
        Ok(Beat::Worked)
    }

    fn assign(&mut self, source: NodeId, upcoming: &[Vec<u8>], leader: &mut Member) {
        self.read_ahead
            .plan(source, upcoming)
            .into_iter()
            .for_each(|(worker, order)| self.order(worker, order, leader));
    }

    /// Tells whether the chunk was decoded, and rightly so.
    fn pass_turn(
        &mut self,
        Assignment { ticket, worker, survey, .. }: Assignment,
        leader: &mut Member,
    ) -> Result<bool> {
        let at_hand = leader.decoded.remove(&ticket);
        let cue = survey.flatten().map_or(Ok(None), |survey| leader.job.pass_turn(&survey, at_hand))?;
        let is_passed = cue.is_some();
        let order = cue.filter(|_| worker != 0).map_or(Order::Discard(ticket), |cue| Order::Play(ticket, cue));
        self.order(worker, order, leader);
        Ok(is_passed)
    }

    fn note_silence(&mut self, leader: &mut Member) -> Result<Beat> {
        self.silent += 1;
        if self.silent < leader.job.sources().len() {
            return Ok(Beat::Worked);
        }
        if self.paused_at.is_none_or(|since| since.elapsed() >= PAUSE_INTERVAL) {
            leader.job.pause_round()?;
            self.rounds.close(leader.job.close_round());
            self.paused_at = Some(Instant::now());
        }
        (self.silent, self.idle_at) = (0, Some(Instant::now()));
        Ok(Beat::Waiting)
    }

    fn order(&mut self, worker: usize, order: Order, leader: &mut Member) {
        if worker == 0 { _ = leader.obey(order) } else { self.rounds.order(worker, order) }
    }
}

/// Acts on a snapshot whose shares are all written.
fn complete(snapshot: Snapshot, mut shares: Shares, leader: &mut Member) -> Result<Beat> {
    shares.sort_by_key(|(worker, _)| *worker);
    let named =
        |(worker, share): (usize, Result<Share>)| share.map_err(|error| error.at(format_args!("worker {worker}")));
    let (shares, job) = (shares.into_iter().map(named).collect::<Result<Vec<_>>>(), &mut leader.job);
    match snapshot {
        Snapshot::First => job.write_checkpoint(shares).and_then(|()| job.conclude_checkpoint()).map(|()| Beat::Worked),
        Snapshot::Periodic => job.write_checkpoint(shares).map(|()| Beat::Worked),
        Snapshot::Stop => job.stop_with(shares?).map(|()| Beat::Ended(false)),
        Snapshot::Last => job.finish_with(&shares?).map(|()| Beat::Ended(true)),
    }
}
