//! Hands many messages to a producer in one call, which looks their topic up and reads the clock only once.

use std::ffi::CString;
use std::ptr;

use rdkafka::bindings::*;
use rdkafka::error::RDKafkaErrorCode as Code;
use rdkafka::producer::{BaseProducer, Producer as _};

use super::client::Watch;
use super::encode::Record;

/// The partition of a message whose partitioner decides.
const UNASSIGNED: i32 = -1;

/// The records must agree in their topic and partition, and have no timestamp and no headers. It fails with the position
/// of the first that was refused. If that is since the queue is full, no later one has been taken.
pub fn produce(producer: &BaseProducer<Watch>, records: &[Record<'_>]) -> Result<(), (usize, Code)> {
    let Some(Record { topic, partition, .. }) = records.first() else { return Ok(()) };
    let name = CString::new(*topic).map_err(|_| (0, Code::InvalidTopic))?;
    let parts =
        |bytes: Option<&[u8]>| bytes.map_or((ptr::null_mut(), 0), |it| (it.as_ptr().cast_mut().cast(), it.len()));
    let mut messages = Vec::from_iter(records.iter().map(|record| {
        let ((payload, len), (key, key_len)) = (parts(record.value), parts(record.key));
        let (err, rkt, _private) = (rd_kafka_resp_err_t::RD_KAFKA_RESP_ERR_NO_ERROR, ptr::null_mut(), ptr::null_mut());
        rd_kafka_message_t { err, rkt, partition: UNASSIGNED, payload, len, key, key_len, offset: 0, _private }
    }));
    let (partition, count) = (partition.unwrap_or(UNASSIGNED), messages.len().try_into().expect("a call has few"));
    // SAFETY: the client is alive, and the topic's handle is given back. Keys and values are only read, to be copied.
    unsafe {
        let topic = rd_kafka_topic_new(producer.client().native_ptr(), name.as_ptr(), ptr::null_mut());
        if topic.is_null() {
            return Err((0, rd_kafka_last_error().into()));
        }
        rd_kafka_produce_batch(topic, partition, RD_KAFKA_MSG_F_COPY, messages.as_mut_ptr(), count);
        rd_kafka_topic_destroy(topic);
    }
    let refused = messages.iter().position(|message| message.err != rd_kafka_resp_err_t::RD_KAFKA_RESP_ERR_NO_ERROR);
    refused.map_or(Ok(()), |position| Err((position, messages[position].err.into())))
}
