//! The sending end of all exchanges of one worker.

use super::key_group::worker_of;
use super::parcel::{Content, Event, Parcel, Tag};
use super::{KeyFields, Route};
use crate::bytes;
use crate::context::{Context, Environment};
use crate::error::Result;
use crate::kernel::Transform;
use crate::operator::Combiner;
use crate::row::Batch;

/// What a round makes beyond this goes to temporary files, such as the result of a large aggregation.
const MOST_BYTES: usize = 16 << 20;
const MOST_SPARE_BATCHES: usize = 128;
/// Partial aggregates pay if there is at most one for so many rows. Otherwise so many batches go without a try.
const LEAST_GAIN: usize = 4;
const BATCHES_WITHOUT_TRY: u32 = 64;

/// An edge that may lead to another worker.
pub struct Exchange {
    /// The node and the input that it leads to.
    pub node: usize,
    pub port: usize,
    pub stage: usize,
    pub route: Route,
    /// How many workers run that node, from the first.
    pub receivers: usize,
    pub router: Option<usize>,
    pub fields: KeyFields,
    /// The latest that this worker has sent.
    pub watermark: i64,
    /// How many batches are still to go without a try at partial aggregates.
    pub rest: u32,
}

pub struct Outbox {
    pub exchanges: Vec<Exchange>,
    pub routers: Vec<Box<dyn Transform>>,
    index: usize,
    cx: Context,
    /// For each stage, one for each worker.
    parcels: Vec<Vec<Parcel>>,
    bytes: usize,
    /// The tag of the event that is being processed, and how many steps have come of that.
    cause: Tag,
    steps: u32,
    /// The rows of the current step for each worker. A step ends when anything happens on another exchange.
    open: Vec<Batch>,
    open_exchange: Option<usize>,
    computed: Batch,
    spare: Vec<Batch>,
}

impl Outbox {
    pub fn new(environment: &Environment) -> Self {
        Self {
            exchanges: Vec::new(),
            routers: Vec::new(),
            index: environment.seat.index,
            cx: Context::new(environment.clone()),
            parcels: Vec::new(),
            bytes: 0,
            cause: Tag::new(),
            steps: 0,
            open: Vec::new(),
            open_exchange: None,
            computed: Batch::default(),
            spare: Vec::new(),
        }
    }

    /// Gets ready to send to so many stages and workers.
    pub fn open(&mut self, stages: usize, workers: usize) {
        let of_stage = |stage| (0..workers).map(|to| Parcel::new(to, stage, self.index)).collect();
        (self.parcels, self.open) = ((0..stages).map(of_stage).collect(), vec![Batch::default(); workers]);
    }

    /// What follows comes of the event with this tag.
    pub fn set_cause(&mut self, tag: Tag) {
        if tag != self.cause {
            self.close_step();
            (self.cause, self.steps) = (tag, 0);
        }
    }

    /// Sends rows, or partial aggregates if `combiner` can make few of them. `watermark` is that of the receiver.
    #[inline(never)]
    pub fn rows(
        &mut self,
        id: usize,
        batch: &Batch,
        combiner: Option<&mut dyn Combiner>,
        watermark: i64,
    ) -> Result<()> {
        if let Some(combiner) = combiner.filter(|_| self.exchanges[id].route == Route::Combine)
            && self.combine(id, batch, combiner, watermark)?
        {
            return self.limit_memory();
        }
        if self.open_exchange != Some(id) {
            self.close_step();
            self.open_exchange = Some(id);
        }
        let (exchange, workers) = (&self.exchanges[id], self.open.len());
        match (exchange.route, exchange.router) {
            (Route::ByKey | Route::Combine, Some(router)) => {
                self.compute_keys(router, batch)?;
                for ((kind, row), (_, key)) in batch.iter().zip(self.computed.iter()) {
                    self.open[worker_of(key, workers)].push(kind, row);
                }
            }
            (Route::Broadcast, _) => self.open.iter_mut().for_each(|open| open.append(batch)),
            (Route::Stay, _) => self.open[self.index].append(batch),
            _ => self.open[0].append(batch),
        }
        self.seal(id, Content::Rows, Batch::is_half_full);
        self.limit_memory()
    }

    /// Sends a watermark or the end to every worker that runs the receiver.
    #[inline(never)]
    pub fn signal(&mut self, id: usize, content: Content) {
        self.close_step();
        let (tag, exchange) = (self.tag(), &mut self.exchanges[id]);
        if let Content::Watermark(Some(watermark)) = content {
            exchange.watermark = exchange.watermark.max(watermark);
        }
        let event = Event { tag, exchange: id, content };
        let parcels = &mut self.parcels[exchange.stage][..exchange.receivers];
        parcels.iter_mut().for_each(|parcel| parcel.events.push(event.clone()));
        self.steps += 1;
    }

    /// Sends something to every stage, after all else of this round and whatever comes of that.
    pub fn conclude(&mut self, content: &Content) {
        self.close_step();
        for parcel in self.parcels.iter_mut().skip(1).flatten() {
            parcel.events.push(Event { tag: vec![u32::MAX; parcel.stage], exchange: 0, content: content.clone() });
        }
    }

    /// Ends this worker's part in a stage of a round.
    pub fn take(&mut self) -> Vec<Parcel> {
        self.set_cause(vec![0]);
        self.close_step();
        (self.bytes, self.steps) = (0, 0);
        let full = self.parcels.iter_mut().flatten().filter(|parcel| !parcel.is_empty());
        full.map(|parcel| std::mem::replace(parcel, Parcel::new(parcel.to, parcel.stage, parcel.from))).collect()
    }

    /// The worker that a router sends one row to.
    pub fn worker_of_row(&mut self, router: usize, row: &Batch) -> Result<usize> {
        self.compute_keys(router, row).map(|()| worker_of(self.computed.row(0), self.open.len()))
    }

    /// An empty batch.
    pub fn spare(&mut self) -> Batch {
        self.spare.pop().unwrap_or_default()
    }

    /// Keeps the memory of a batch that is done with.
    pub fn recycle(&mut self, mut batch: Batch) {
        batch.clear();
        self.spare.extend((self.spare.len() < MOST_SPARE_BATCHES).then_some(batch));
    }

    fn compute_keys(&mut self, router: usize, batch: &Batch) -> Result<()> {
        self.cx.reset();
        self.computed.clear();
        self.routers[router].apply(&self.cx, batch, &mut self.computed)
    }

    /// Tells whether the rows have gone as partial aggregates.
    fn combine(&mut self, id: usize, batch: &Batch, combiner: &mut dyn Combiner, watermark: i64) -> Result<bool> {
        let exchange = &mut self.exchanges[id];
        if let Some(rest) = exchange.rest.checked_sub(1) {
            exchange.rest = rest;
            return Ok(false);
        }
        self.cx.reset();
        self.cx.watermark = watermark.max(exchange.watermark);
        self.computed.clear();
        if !combiner.condense(batch, &self.cx, &mut self.computed)? {
            return Ok(false);
        }
        if LEAST_GAIN * self.computed.len() > batch.len() {
            exchange.rest = BATCHES_WITHOUT_TRY;
        }
        self.close_step();
        let (fields, workers) = (&mut self.exchanges[id].fields, self.open.len());
        for (kind, partial) in self.computed.iter() {
            self.open[fields.worker_of(bytes::split_after_key(partial).0, workers)].push(kind, partial);
        }
        self.seal(id, Content::Partials, |_| true);
        self.steps += 1;
        Ok(true)
    }

    fn close_step(&mut self) {
        if let Some(id) = self.open_exchange.take() {
            self.seal(id, Content::Rows, |_| true);
            self.steps += 1;
        }
    }

    /// Makes events of the open batches that are due.
    fn seal(&mut self, id: usize, content: fn(Batch) -> Content, is_due: fn(&Batch) -> bool) {
        for worker in 0..self.open.len() {
            if !self.open[worker].is_empty() && is_due(&self.open[worker]) {
                let (tag, spare) = (self.tag(), self.spare());
                let batch = std::mem::replace(&mut self.open[worker], spare);
                self.bytes += batch.bytes();
                let event = Event { tag, exchange: id, content: content(batch) };
                self.parcels[self.exchanges[id].stage][worker].events.push(event);
            }
        }
    }

    fn limit_memory(&mut self) -> Result<()> {
        if self.bytes <= MOST_BYTES {
            return Ok(());
        }
        self.bytes = 0;
        self.parcels.iter_mut().flatten().try_for_each(Parcel::overflow)
    }

    fn tag(&self) -> Tag {
        [&self.cause[..], &[self.steps]].concat()
    }
}
