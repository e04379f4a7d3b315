//! What a job knows of the world around it, and the scratch memory of its kernels.

use std::cell::{Cell, RefCell, RefMut};
use std::fmt;
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use bumpalo::Bump;

use crate::checkpoint::Files;
use crate::error::{Result, printable};
use crate::parallel::Seat;
use crate::row::Scalar;
use crate::terminal::Standard;
use crate::types::{Timestamp, Zone};
use crate::value::{Fixed, as_text};
use crate::watch::LOG_TARGET;

/// The time zone, the clock, the channels to the user and the disk of a job. Tests inject their own.
#[derive(Clone)]
pub struct Environment {
    /// The zone of `table.local-time-zone`.
    pub zone: Zone,
    /// Reads the wall clock.
    pub clock: Arc<dyn Fn() -> Timestamp + Send + Sync>,
    /// Receives each warning.
    pub warnings: Arc<dyn Fn(&str) + Send + Sync>,
    /// Receives each remark that is no warning.
    pub notes: Arc<dyn Fn(&str) + Send + Sync>,
    /// Writes what must survive a crash.
    pub files: Files,
    /// Which of the job's workers this is.
    pub seat: Seat,
}

impl Environment {
    /// The machine's clock and standard error, in the named zone or else the machine's. A message that a
    /// `tracing` subscriber wants goes to that in the place of standard error.
    pub fn new(zone: Option<&str>) -> Result<Self> {
        let since_1970 = || SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        Ok(Self {
            zone: zone.map_or_else(|| Ok(Zone::system()), Zone::named)?,
            clock: Arc::new(move || Timestamp::from_millis(since_1970().as_millis() as i64)),
            warnings: Arc::new(|text| match tracing::event_enabled!(target: LOG_TARGET, tracing::Level::WARN) {
                true => tracing::warn!(target: LOG_TARGET, "{}", printable(text)),
                false => Standard::Error.say(format_args!("warning: {}", printable(text))),
            }),
            notes: Arc::new(|text| match tracing::event_enabled!(target: LOG_TARGET, tracing::Level::INFO) {
                true => tracing::info!(target: LOG_TARGET, "{}", printable(text)),
                false => Standard::Error.say(format_args!("note: {}", printable(text))),
            }),
            files: Files::default(),
            seat: Seat::default(),
        })
    }

    /// The same for one of several workers.
    #[must_use]
    pub fn seated(self, seat: Seat) -> Self {
        Self { seat, ..self }
    }

    /// Tells the user of something that does not stop the job.
    pub fn warn(&self, text: impl fmt::Display) {
        (self.warnings)(&text.to_string());
    }

    /// Tells the user of something that is as it should be.
    pub fn note(&self, text: impl fmt::Display) {
        (self.notes)(&text.to_string());
    }
}

/// What a kernel runs in: the environment, and an arena for the values that it makes, emptied between batches.
pub struct Context {
    pub(crate) environment: Environment,
    arena: Bump,
    buffer: Cell<Vec<u8>>,
    pub(crate) watermark: i64,
    pub(crate) sequences: RefCell<Vec<Sequence>>,
    /// The late rows that its operator has dropped in this run and on this worker, unlike the count in its state.
    pub(crate) late_rows: Cell<u64>,
}

/// The state of a call such as `RAND(1)`, which goes on from row to row and so belongs in a snapshot.
#[derive(Clone, Debug)]
pub(crate) struct Sequence {
    pub seed: u64,
    pub state: u64,
    /// The call that has it. A restored one goes to the first call with its seed.
    pub owner: Option<usize>,
}

impl Context {
    /// A context with an empty arena.
    pub fn new(environment: Environment) -> Self {
        Self {
            environment,
            arena: Bump::new(),
            buffer: Cell::default(),
            watermark: i64::MIN,
            sequences: RefCell::default(),
            late_rows: Cell::default(),
        }
    }

    /// The job's environment.
    pub fn environment(&self) -> &Environment {
        &self.environment
    }

    /// The watermark of the operator's inputs, in milliseconds: `i64::MIN` before the first, and `i64::MAX` at the end.
    #[inline]
    pub fn watermark(&self) -> i64 {
        self.watermark
    }

    /// The wall clock, in milliseconds.
    pub fn now(&self) -> i64 {
        (self.environment.clock)().millis()
    }

    /// The state of a sequence of random numbers, which starts as `seed`. `owner` tells its call from all others.
    pub fn sequence(&self, owner: usize, seed: u64) -> RefMut<'_, u64> {
        RefMut::map(self.sequences.borrow_mut(), |sequences| {
            let position_of = |owner| sequences.iter().position(|it| (it.owner, it.seed) == (owner, seed));
            let position = position_of(Some(owner)).or_else(|| position_of(None)).unwrap_or(sequences.len());
            sequences.extend((position == sequences.len()).then_some(Sequence { seed, state: seed, owner: None }));
            sequences[position].owner = Some(owner);
            &mut sequences[position].state
        })
    }

    /// Frees every value made so far.
    #[inline]
    pub fn reset(&mut self) {
        self.arena.reset();
    }

    /// Copies items into the arena.
    #[inline]
    pub fn slice<T: Copy>(&self, items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>) -> &[T] {
        self.arena.alloc_slice_fill_iter(items)
    }

    /// Copies items into the arena, where the caller may still change them.
    #[inline]
    pub fn slice_mut<T: Copy>(&self, items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>) -> &mut [T] {
        self.arena.alloc_slice_fill_iter(items)
    }

    /// Copies bytes into the arena, where the caller may still change them.
    #[inline]
    pub fn bytes(&self, bytes: &[u8]) -> &mut [u8] {
        self.arena.alloc_slice_copy(bytes)
    }

    /// Copies text into the arena.
    #[inline]
    pub fn text(&self, text: &str) -> &str {
        self.arena.alloc_str(text)
    }

    /// The encoded form of a scalar.
    #[inline]
    pub fn encode<T: Scalar>(&self, value: T) -> &[u8] {
        self.bytes(&Fixed::new(value))
    }

    /// The bytes as text, with U+FFFD for whatever is not UTF-8.
    #[inline]
    pub fn decode<'a>(&'a self, bytes: &'a [u8]) -> &'a str {
        as_text(bytes).unwrap_or_else(|| self.text(&String::from_utf8_lossy(bytes)))
    }

    /// The bytes that `build` appends to an empty buffer, unless it fails.
    #[inline]
    pub fn try_build<E>(&self, build: impl FnOnce(&mut Vec<u8>) -> Result<(), E>) -> Result<&[u8], E> {
        let mut buffer = self.buffer.take();
        buffer.clear();
        let built = build(&mut buffer).map(|()| &*self.bytes(&buffer));
        self.buffer.set(buffer);
        built
    }

    /// The bytes that `build` appends to an empty buffer.
    #[inline]
    pub fn build(&self, build: impl FnOnce(&mut Vec<u8>)) -> &[u8] {
        let Ok(bytes) = self.try_build::<std::convert::Infallible>(|buffer| {
            build(buffer);
            Ok(())
        });
        bytes
    }

    /// The text that `build` appends to an empty string.
    #[inline]
    pub fn build_text(&self, build: impl FnOnce(&mut String)) -> &str {
        let mut buffer = self.buffer.take();
        buffer.clear();
        let mut text = String::from_utf8(buffer).unwrap_or_default();
        build(&mut text);
        let built = self.text(&text);
        self.buffer.set(text.into_bytes());
        built
    }

    /// The text that `value` prints.
    pub fn print(&self, value: impl fmt::Display) -> &str {
        // Writing to a string cannot fail.
        self.build_text(|text| _ = fmt::Write::write_fmt(text, format_args!("{value}")))
    }
}
