//! The thread that takes batches to one broker, and brings its answers back.

use std::io::{self, ErrorKind};
use std::time::Instant;

use flinkc_core::{Error, Result};

use super::connection::{Address, Connection};
use super::depot::{Call, Depot};
use super::queues::Verdict;
use super::record_batch::Stamp;
use super::{login, requests};

/// A connection that is ready for batches.
struct Link {
    connection: Connection,
    /// Of the request that writes them.
    version: i16,
    /// What a partition starts with, if it has sent nothing yet.
    stamp: Stamp,
}

pub fn run(depot: &Depot, broker: usize, address: &Address) -> Result<()> {
    let mut link = None;
    loop {
        link = match depot.await_call(broker) {
            Call::Work => match link.map_or_else(|| connect(depot, address), Ok) {
                Ok(link) => deliver(depot, broker, address, link)?,
                Err(cause) if cause.kind() == ErrorKind::PermissionDenied => {
                    return Err(Error::new(format!("the Kafka broker at {address} refuses the job: {cause}")));
                }
                Err(cause) => {
                    let reason = format!("the broker at {address} cannot be reached: {cause}");
                    depot.lock().set_back(broker, &reason, Instant::now());
                    None
                }
            },
            Call::Rest => None,
            Call::End => return Ok(()),
        };
    }
}

fn connect(Depot { tuning, tls, .. }: &Depot, address: &Address) -> io::Result<Link> {
    let mut connection = Connection::open(address, tuning, tls.as_ref())?;
    let version = requests::produce_version(&mut connection)?;
    if let Some(credentials) = &tuning.credentials {
        login::log_in(&mut connection, credentials)?;
    }
    let stamp = if tuning.is_idempotent { requests::first_stamp(&mut connection)? } else { Stamp::NONE };
    Ok(Link { connection, version, stamp })
}

/// Makes one request. It gives the link back unless that has broken.
fn deliver(depot: &Depot, broker: usize, address: &Address, mut link: Link) -> Result<Option<Link>> {
    let parcels = depot.lock().claim(broker, link.stamp, Instant::now());
    if parcels.is_empty() {
        return Ok(Some(link));
    }
    let (verdicts, throttle) = match requests::produce(&mut link.connection, link.version, &depot.tuning, &parcels) {
        Ok((verdicts, throttle)) => (verdicts, Some(throttle)),
        Err(cause) => {
            (vec![Verdict::Unknown(format!("the broker at {address} did not answer: {cause}")); parcels.len()], None)
        }
    };
    let mut answered = parcels.into_iter().zip(verdicts);
    depot.update(|queues| answered.try_for_each(|(parcel, verdict)| queues.settle(parcel, verdict, Instant::now())))?;
    Ok(throttle.map(std::thread::sleep).map(|()| link))
}
