//! What the sink shares with the producer's threads, and how they wait for each other.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::{self, Thread};
use std::time::Instant;

use flinkc_core::{Error, Result};
use openssl::ssl::SslConnector;
use rdkafka::producer::Producer as _;

use super::connection::tls_connector;
use super::queues::{Queues, Refusal};
use super::tuning::Tuning;
use crate::kafka::linked::client::Watch;
use crate::kafka::linked::outlet::Outlet;

pub struct Depot {
    /// The client that knows the cluster. No message goes through it.
    pub outlet: Outlet,
    pub tuning: Tuning,
    pub tls: Option<SslConnector>,
    queues: Mutex<Queues>,
    /// Rung for the sink, whenever what it waits for may have come.
    progress: Condvar,
    /// Why the threads have been told to end.
    end: OnceLock<Error>,
}

/// Why a courier has stopped waiting.
pub enum Call {
    Work,
    /// There has been none for so long that the broker may close the connection.
    Rest,
    End,
}

impl Depot {
    pub fn new(outlet: Outlet, tuning: Tuning) -> Result<Self> {
        let tls = tuning.has_tls.then(|| tls_connector(&outlet.producer.context().properties.stores)).transpose()?;
        let queues = Mutex::new(Queues::new(tuning.batching));
        Ok(Self { outlet, tuning, tls, queues, progress: Condvar::new(), end: OnceLock::new() })
    }

    pub fn watch(&self) -> &Watch {
        self.outlet.producer.context()
    }

    pub fn lock(&self) -> MutexGuard<'_, Queues> {
        self.queues.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Starts a thread whose failure, or panic, becomes that of the sink.
    pub fn spawn(self: &Arc<Self>, work: impl FnOnce(&Arc<Self>) -> Result<()> + Send + 'static) -> Result<Thread> {
        let depot = self.clone();
        let run = move || {
            let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| work(&depot)));
            if let Err(error) = outcome.unwrap_or_else(|_| Err(Error::new("a thread that writes to Kafka has failed")))
            {
                depot.end_with(error);
            }
        };
        match thread::Builder::new().name("flinkc-kafka".into()).spawn(run) {
            Ok(handle) => Ok(handle.thread().clone()),
            Err(cause) => Err(Error::new(format!("cannot start a thread to write to Kafka: {cause}"))),
        }
    }

    /// Changes the queues, and lets the sink look at them again.
    pub fn update<T>(&self, change: impl FnOnce(&mut Queues) -> Result<T, Refusal>) -> Result<T> {
        let outcome = change(&mut self.lock());
        self.progress.notify_one();
        outcome.map_err(|refusal| self.error(&refusal))
    }

    pub fn error(&self, Refusal { topic, code, reason }: &Refusal) -> Error {
        self.watch().unwritten(topic, *code, reason)
    }

    /// Makes the sink wait. No batch lingers meanwhile, since none can grow.
    pub fn wait<'a>(
        &self,
        mut queues: MutexGuard<'a, Queues>,
        is_over: impl Fn(&Queues) -> bool,
    ) -> Result<MutexGuard<'a, Queues>> {
        if !is_over(&queues) {
            queues.hurry(true);
            let waited = self.progress.wait_while(queues, |queues| !is_over(queues) && self.end.get().is_none());
            queues = waited.unwrap_or_else(PoisonError::into_inner);
            queues.hurry(false);
        }
        self.check().map(|()| queues)
    }

    /// Makes a broker's courier wait.
    pub fn await_call(&self, broker: usize) -> Call {
        let (mut queues, rest_at) = (self.lock(), Instant::now() + self.tuning.longest_rest);
        while self.end.get().is_none() {
            let (now, due) = (Instant::now(), queues.next_due(broker));
            if rest_at <= now {
                return Call::Rest;
            } else if due.is_some_and(|due| due <= now) {
                return Call::Work;
            }
            let until = due.map_or(rest_at, |due| due.min(rest_at));
            let bell = queues.sleep(broker, until);
            queues = bell.wait_timeout(queues, until - now).unwrap_or_else(PoisonError::into_inner).0;
        }
        Call::End
    }

    pub fn check(&self) -> Result<()> {
        self.end.get().cloned().map_or(Ok(()), Err)
    }

    /// Ends the threads. What has not been sent is dropped.
    pub fn close(&self) {
        self.end_with(Error::closed_output());
    }

    fn end_with(&self, error: Error) {
        self.end.get_or_init(|| error);
        // Under the lock, nobody is between a look at the end and a wait.
        self.lock().wake_all();
        self.progress.notify_one();
    }
}
