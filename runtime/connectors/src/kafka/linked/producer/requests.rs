//! The producer's requests, in versions that brokers have had from Kafka 1.0 on.

use std::io::{self, ErrorKind};
use std::ops::RangeInclusive;
use std::time::Duration;

use bytes::{Buf as _, BufMut as _};
use rdkafka::error::RDKafkaErrorCode as Code;
use rdkafka::types::RDKafkaRespErr;

use super::connection::{Connection, malformed, read_text, write_text};
use super::queues::{Parcel, Verdict};
use super::record_batch::{Stamp, sized};
use super::tuning::Tuning;

const PRODUCE: i16 = 0;
/// Their requests are alike. Version 7 allows zstd, and 8 says why a batch was refused.
const PRODUCE_VERSIONS: RangeInclusive<i16> = 3..=8;
const SASL_HANDSHAKE: (i16, i16) = (17, 1);
const API_VERSIONS: (i16, i16) = (18, 0);
const INIT_PRODUCER_ID: (i16, i16) = (22, 0);
const SASL_AUTHENTICATE: (i16, i16) = (36, 0);
const NO_TRANSACTION: i16 = -1;

fn read_code(answer: &mut &[u8]) -> io::Result<Code> {
    Ok(RDKafkaRespErr::try_from(i32::from(answer.try_get_i16()?)).map_or(Code::Unknown, Into::into))
}

/// An error that another try would meet again.
pub fn denied(reason: impl ToString) -> io::Error {
    io::Error::new(ErrorKind::PermissionDenied, reason.to_string())
}

/// The latest that both sides know.
pub fn produce_version(connection: &mut Connection) -> io::Result<i16> {
    let mut answer = connection.call(API_VERSIONS, |_| Ok(()))?;
    read_code(&mut answer)?;
    for _ in 0..answer.try_get_i32()? {
        let (api, least, most) = (answer.try_get_i16()?, answer.try_get_i16()?, answer.try_get_i16()?);
        let version = most.min(*PRODUCE_VERSIONS.end());
        if api == PRODUCE && version >= least && PRODUCE_VERSIONS.contains(&version) {
            return Ok(version);
        }
    }
    Err(denied(
        "it has no version of the protocol in common; 'properties.api.version.request' = 'true' has librdkafka write",
    ))
}

pub fn choose_mechanism(connection: &mut Connection, name: &str) -> io::Result<()> {
    match read_code(&mut connection.call(SASL_HANDSHAKE, |out| write_text(out, name))?)? {
        Code::NoError => Ok(()),
        code => Err(denied(code)),
    }
}

/// One step of a login.
pub fn authenticate(connection: &mut Connection, text: &str) -> io::Result<String> {
    let mut answer =
        connection.call(SASL_AUTHENTICATE, |out| sized(out, |out| io::Write::write_all(out, text.as_bytes())))?;
    let (code, reason, _length) = (read_code(&mut answer)?, read_text(&mut answer)?, answer.try_get_i32()?);
    if code == Code::NoError { Ok(String::from_utf8_lossy(answer).into()) } else { Err(denied(reason)) }
}

/// Asks for a new identity as a producer.
pub fn first_stamp(connection: &mut Connection) -> io::Result<Stamp> {
    let mut answer = connection.call(INIT_PRODUCER_ID, |out| {
        out.put_i16(NO_TRANSACTION);
        out.put_i32(i32::MAX);
        Ok(())
    })?;
    let (_throttle, code) = (answer.try_get_i32()?, read_code(&mut answer)?);
    match code {
        Code::NoError => Ok(Stamp { producer: answer.try_get_i64()?, epoch: answer.try_get_i16()?, sequence: 0 }),
        Code::ClusterAuthorizationFailed => Err(denied(
            "this user may not write idempotently; allow it, or set 'properties.enable.idempotence' = 'false'",
        )),
        code => Err(io::Error::other(code.to_string())),
    }
}

/// Sends parcels, which are in the order of their topics. It gives the verdict on each, and the pause that a quota asks for.
pub fn produce(
    connection: &mut Connection,
    version: i16,
    tuning: &Tuning,
    parcels: &[Parcel],
) -> io::Result<(Vec<Verdict>, Duration)> {
    let topics = parcels.chunk_by(|one, next| one.topic == next.topic);
    let mut answer = connection.call((PRODUCE, version), |out| {
        out.put_i16(NO_TRANSACTION);
        out.put_i16(tuning.acks);
        out.put_i32(tuning.request_timeout.as_millis().try_into().unwrap_or(i32::MAX));
        out.put_i32(topics.clone().count() as i32);
        for parcels in topics {
            write_text(out, &parcels[0].topic)?;
            out.put_i32(parcels.len() as i32);
            for parcel in parcels {
                out.put_i32(parcel.partition());
                sized(out, |out| parcel.records().write(parcel.stamp, tuning.compression, out))?;
            }
        }
        Ok(())
    })?;
    let mut verdicts = vec![None; parcels.len()];
    for _ in 0..answer.try_get_i32()? {
        let topic = read_text(&mut answer)?;
        for _ in 0..answer.try_get_i32()? {
            let partition = answer.try_get_i32()?;
            let position = parcels.iter().position(|parcel| parcel.partition() == partition && *parcel.topic == topic);
            verdicts[position.ok_or_else(malformed)?] = Some(read_verdict(&mut answer, version)?);
        }
    }
    // Before version 6, the broker itself has waited.
    let throttle = if version >= 6 { answer.try_get_i32()?.max(0) } else { 0 };
    Ok((verdicts.into_iter().collect::<Option<_>>().ok_or_else(malformed)?, Duration::from_millis(throttle as u64)))
}

fn read_verdict(answer: &mut &[u8], version: i16) -> io::Result<Verdict> {
    let (code, mut reasons) = (read_code(answer)?, Vec::new());
    let offset_and_times = if version >= 5 { 24 } else { 16 };
    answer.split_off(..offset_and_times).ok_or_else(malformed)?;
    if version >= 8 {
        for _ in 0..answer.try_get_i32()? {
            let _record = answer.try_get_i32()?;
            reasons.push(read_text(answer)?);
        }
        reasons.push(read_text(answer)?);
    }
    Ok(match code {
        Code::NoError | Code::DuplicateSequenceNumber => Verdict::Written,
        _ => Verdict::Refused(code, reasons.into_iter().find(|it| !it.is_empty()).unwrap_or_else(|| code.to_string())),
    })
}
