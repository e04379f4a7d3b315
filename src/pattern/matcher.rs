//! Runs a pattern over the events of each key, in order of time.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::hash::Hash;
use std::sync::Arc;

use flinkc_core::nfa::{Automaton, IGNORED, Program, Thread, Threads};

use super::Stage;
use crate::{Result, Timestamp};

/// A running [`super::Pattern`]. It holds each event until the watermark reaches it, and then as long as a match may.
pub struct Matcher<K, T> {
    stages: Vec<Stage<T>>,
    names: Arc<[Option<String>]>,
    automaton: Automaton,
    watermark: i64,
    waiting: BTreeMap<i64, Vec<(K, T)>>,
    partitions: HashMap<K, Partition<T>>,
    /// When an attempt of each key runs out of time.
    deadlines: BTreeMap<i64, Vec<K>>,
}

struct Partition<T> {
    threads: Threads,
    /// The events since the start of the oldest thread, and the position of the first.
    events: VecDeque<Arc<T>>,
    first: u64,
    deadline: Option<i64>,
}

/// What a watermark has brought to light.
#[derive(Debug)]
#[non_exhaustive]
pub struct Found<K, T> {
    /// The matches.
    pub matches: Vec<Match<K, T>>,
    /// The attempts whose time ran out, with the events that they had taken.
    pub timed_out: Vec<Match<K, T>>,
}

/// The events that the stages of a pattern took.
#[derive(Debug)]
pub struct Match<K, T> {
    key: K,
    names: Arc<[Option<String>]>,
    /// Each event after the position of its stage.
    events: Vec<(usize, Arc<T>)>,
}

/// The events that an attempt has taken before the one that is being tested.
pub struct SoFar<'a, T> {
    names: &'a [Option<String>],
    events: &'a VecDeque<Arc<T>>,
    first: u64,
    thread: Thread<'a>,
}

/// An event that is handed back, because the watermark had already reached its time.
#[derive(Debug, PartialEq, Eq)]
pub struct Late<T>(pub T);

impl<K: Clone + Eq + Hash, T> Matcher<K, T> {
    pub(super) fn new(program: Program, stages: Vec<Stage<T>>) -> Self {
        let (names, (waiting, partitions, deadlines)) =
            (stages.iter().map(|stage| stage.name.clone()).collect(), Default::default());
        Self { stages, names, automaton: Automaton::new(program), watermark: i64::MIN, waiting, partitions, deadlines }
    }

    /// Adds an event. Those of one time keep their order of arrival.
    pub fn push(&mut self, key: K, time: Timestamp, event: T) -> Result<(), Late<T>> {
        if time.millis() <= self.watermark {
            return Err(Late(event));
        }
        self.waiting.entry(time.millis()).or_default().push((key, event));
        Ok(())
    }

    /// Promises that no event of this time or earlier is to come, and matches those that have.
    pub fn advance(&mut self, watermark: Timestamp) -> Result<Found<K, T>> {
        self.advance_to(watermark.millis())
    }

    /// Matches all events that are left, since no more will come.
    pub fn finish(mut self) -> Result<Found<K, T>> {
        let mut found = self.advance_to(i64::MAX)?;
        for key in Vec::from_iter(self.partitions.keys().cloned()) {
            self.visit(key, i64::MAX, None, &mut found)?;
        }
        Ok(found)
    }

    fn advance_to(&mut self, watermark: i64) -> Result<Found<K, T>> {
        self.watermark = self.watermark.max(watermark);
        let mut found = Found { matches: Vec::new(), timed_out: Vec::new() };
        while let Some(&time) = self.waiting.keys().next().into_iter().chain(self.deadlines.keys().next()).min()
            && time <= watermark
        {
            for key in self.deadlines.remove(&time).unwrap_or_default() {
                self.visit(key, time, None, &mut found)?;
            }
            for (key, event) in self.waiting.remove(&time).unwrap_or_default() {
                self.visit(key, time, Some(event), &mut found)?;
            }
        }
        Ok(found)
    }

    /// Brings a key up to the time `now`, and offers it any event.
    fn visit(&mut self, key: K, now: i64, event: Option<T>, found: &mut Found<K, T>) -> Result<()> {
        let empty = || Partition { threads: Threads::default(), events: VecDeque::new(), first: 0, deadline: None };
        let mut partition = self.partitions.remove(&key).unwrap_or_else(empty);
        let Partition { threads, events, first, deadline } = &mut partition;
        let offered = event.map(|event| events.push_back_mut(Arc::new(event)).clone());
        let to_match = |thread: Thread<'_>| {
            let taken = SoFar { names: &self.names, events, first: *first, thread }
                .taken()
                .map(|(stage, event)| (stage, event.clone()))
                .collect();
            Match { key: key.clone(), names: self.names.clone(), events: taken }
        };
        self.automaton.expire(threads, now, |thread| found.timed_out.push(to_match(thread)));
        if let Some(event) = offered {
            let test = |variable: u32, thread: Thread<'_>, _: &mut Vec<u8>| {
                let (stage, so_far) =
                    (&self.stages[variable as usize / 2], SoFar { names: &self.names, events, first: *first, thread });
                let conditions = if variable.is_multiple_of(2) { &stage.conditions } else { stage.until.as_slice() };
                Ok(conditions.iter().all(|condition| condition(&event, &so_far)))
            };
            self.automaton.offer(threads, *first + events.len() as u64 - 1, now, &[], test)?;
        } else if now == i64::MAX {
            self.automaton.give_up(threads);
        }
        self.automaton.harvest(threads, |thread| {
            found.matches.push(to_match(thread));
            Ok(())
        })?;
        let Some(oldest) = threads.iter().next().map(Thread::start) else { return Ok(()) };
        events.drain(..(oldest - std::mem::replace(first, oldest)) as usize);
        if let Some(next) = self.automaton.deadline(threads).filter(|&next| deadline.replace(next) != Some(next)) {
            self.deadlines.entry(next).or_default().push(key.clone());
        }
        self.partitions.insert(key, partition);
        Ok(())
    }
}

impl<K, T> Match<K, T> {
    /// The key of its events.
    pub fn key(&self) -> &K {
        &self.key
    }

    /// The events of the stage with this name, in order.
    pub fn events(&self, stage: &str) -> impl Iterator<Item = &T> {
        self.iter().filter(move |(name, _)| *name == stage).map(|(_, event)| event)
    }

    /// All of its events in order, each after the name of its stage.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &T)> {
        self.events.iter().map(|(stage, event)| (self.names[*stage].as_deref().unwrap_or_default(), &**event))
    }
}

impl<'a, T> SoFar<'a, T> {
    /// The events of the stage with this name, in order.
    pub fn events(&self, stage: &str) -> impl Iterator<Item = &T> {
        self.taken().filter(move |&(taker, _)| self.names[taker].as_deref() == Some(stage)).map(|(_, event)| &**event)
    }

    fn taken(&self) -> impl Iterator<Item = (usize, &'a Arc<T>)> + use<'a, T> {
        let (events, first) = (self.events, self.first);
        let taken = self.thread.rows().filter(|&(_, variable)| variable != IGNORED);
        taken.map(move |(position, variable)| (variable as usize / 2, &events[(position - first) as usize]))
    }
}
