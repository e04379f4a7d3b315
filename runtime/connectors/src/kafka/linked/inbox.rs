//! A queue for the messages of a consumer's partitions, which gives many at a time.
//!
//! The safe interface takes a lock and makes an allocation for each message, and does not say which topic has ended.

use std::ffi::{CStr, CString, c_void};
use std::ptr::{self, NonNull};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rdkafka::bindings::*;
use rdkafka::consumer::Consumer as _;
use rdkafka::error::RDKafkaErrorCode as Code;

use super::client::Consumer;

const MOST_MESSAGES: usize = 256;
/// How long spent messages are gathered. Each round of freeing them contends with librdkafka's thread for the
/// allocator's lock, and frequent rounds cost a simple job a tenth of its time.
const RELEASE_INTERVAL: Duration = Duration::from_millis(30);

pub struct Inbox {
    queue: NonNull<rd_kafka_queue_t>,
    /// The queues of partitions, which lead to that.
    feeders: Vec<NonNull<rd_kafka_queue_t>>,
    /// Those that have been taken off the queue, of which `next` and the later ones have not been passed.
    taken: Vec<*mut rd_kafka_message_t>,
    next: usize,
    released_at: Instant,
    /// It must outlive all of the above.
    consumer: Arc<Consumer>,
}

// SAFETY: librdkafka's queues and messages belong to no thread.
unsafe impl Send for Inbox {}

/// A message, or news of a partition.
#[derive(Clone, Copy)]
pub struct Message<'a>(&'a rd_kafka_message_t);

impl Inbox {
    pub fn new(consumer: Arc<Consumer>) -> Self {
        // SAFETY: the client is alive.
        let queue = NonNull::new(unsafe { rd_kafka_queue_new(consumer.client().native_ptr()) });
        Self {
            queue: queue.expect("a queue is always made"),
            feeders: Vec::new(),
            taken: Vec::new(),
            next: 0,
            released_at: Instant::now(),
            consumer,
        }
    }

    /// Has a partition's messages come here, once it is assigned.
    pub fn admit(&mut self, topic: &str, partition: i32) {
        let topic = CString::new(topic).expect("a topic's name has no NUL");
        // SAFETY: the client, the name and the queue are alive, and the partition's queue is kept until the drop.
        unsafe {
            let feeder = rd_kafka_queue_get_partition(self.consumer.client().native_ptr(), topic.as_ptr(), partition);
            rd_kafka_queue_forward(
                self.feeders.push_mut(NonNull::new(feeder).expect("a consumer has those")).as_ptr(),
                self.queue.as_ptr(),
            );
        }
    }

    /// The next message, if one has come. It stays until it is passed.
    #[inline]
    pub fn peek(&mut self) -> Option<Message<'_>> {
        if self.next == self.taken.len() {
            self.refill();
        }
        // SAFETY: a message is alive at least until the next refill, which the borrow prevents.
        self.taken.get(self.next).map(|&message| Message(unsafe { &*message }))
    }

    #[inline]
    pub fn pass(&mut self) {
        self.next = self.taken.len().min(self.next + 1);
    }

    fn refill(&mut self) {
        if self.released_at.elapsed() >= RELEASE_INTERVAL {
            self.release();
        }
        self.taken.reserve(MOST_MESSAGES);
        let room = self.taken.spare_capacity_mut().as_mut_ptr().cast();
        // SAFETY: there is room for so many, and the call fills as many as it returns.
        unsafe {
            let count = rd_kafka_consume_batch_queue(self.queue.as_ptr(), 0, room, MOST_MESSAGES);
            self.taken.set_len(self.taken.len() + usize::try_from(count).unwrap_or(0));
        }
    }

    fn release(&mut self) {
        // SAFETY: each is ours, and is forgotten here.
        self.taken.drain(..).for_each(|message| unsafe { rd_kafka_message_destroy(message) });
        (self.next, self.released_at) = (0, Instant::now());
    }
}

impl Drop for Inbox {
    fn drop(&mut self) {
        self.release();
        // SAFETY: each handle is ours, and the client is still alive. A queue that is destroyed drops what is sent to it.
        self.feeders.iter().chain([&self.queue]).for_each(|queue| unsafe { rd_kafka_queue_destroy(queue.as_ptr()) });
    }
}

/// # Safety
/// Unless the pointer is null, so many bytes there must live for `'a`.
unsafe fn bytes<'a>(start: *const c_void, length: usize) -> Option<&'a [u8]> {
    // SAFETY: as the caller promises.
    (!start.is_null()).then(|| unsafe { std::slice::from_raw_parts(start.cast(), length) })
}

impl<'a> Message<'a> {
    /// What it is news of, if it is no message. Its value is then the text of that.
    pub fn error(self) -> Option<Code> {
        (self.0.err != rd_kafka_resp_err_t::RD_KAFKA_RESP_ERR_NO_ERROR).then(|| self.0.err.into())
    }

    pub fn topic(self) -> &'a [u8] {
        // SAFETY: the message keeps its topic alive, whose name ends with NUL.
        if self.0.rkt.is_null() { b"" } else { unsafe { CStr::from_ptr(rd_kafka_topic_name(self.0.rkt)) }.to_bytes() }
    }

    pub fn partition(self) -> i32 {
        self.0.partition
    }

    pub fn offset(self) -> i64 {
        self.0.offset
    }

    pub fn key(self) -> Option<&'a [u8]> {
        // SAFETY: the message keeps its bytes alive.
        unsafe { bytes(self.0.key, self.0.key_len) }
    }

    pub fn value(self) -> Option<&'a [u8]> {
        // SAFETY: as above.
        unsafe { bytes(self.0.payload, self.0.len) }
    }

    /// Its time in milliseconds, and what Java calls the sort of that.
    pub fn timestamp(self) -> (i64, &'static str) {
        use rd_kafka_timestamp_type_t::*;
        let mut sort = RD_KAFKA_TIMESTAMP_NOT_AVAILABLE;
        // SAFETY: the message is alive.
        let millis = unsafe { rd_kafka_message_timestamp(self.0, &mut sort) };
        match sort {
            RD_KAFKA_TIMESTAMP_CREATE_TIME => (millis, "CreateTime"),
            RD_KAFKA_TIMESTAMP_LOG_APPEND_TIME => (millis, "LogAppendTime"),
            _ => (millis, "NoTimestampType"),
        }
    }

    pub fn leader_epoch(self) -> Option<i32> {
        // SAFETY: the message is alive.
        Some(unsafe { rd_kafka_message_leader_epoch(self.0) }).filter(|epoch| *epoch >= 0)
    }

    pub fn headers(self) -> impl Iterator<Item = (&'a [u8], Option<&'a [u8]>)> {
        let (is_done, mut headers) =
            (|outcome| outcome == rd_kafka_resp_err_t::RD_KAFKA_RESP_ERR_NO_ERROR, ptr::null_mut());
        // SAFETY: the message is alive, and owns its headers.
        let has_any = is_done(unsafe { rd_kafka_message_headers(self.0, &mut headers) });
        (0..).map_while(move |index| {
            let (mut name, mut value, mut length) = (ptr::null(), ptr::null(), 0);
            // SAFETY: a call that succeeds gives a name that ends with NUL and a value, both within the headers.
            unsafe {
                let is_there =
                    has_any && is_done(rd_kafka_header_get_all(headers, index, &mut name, &mut value, &mut length));
                is_there.then(|| (CStr::from_ptr(name).to_bytes(), bytes(value, length)))
            }
        })
    }
}
