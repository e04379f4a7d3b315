//! Reads and writes topics: through librdkafka, but for the usual messages of a sink, which `producer` sends.

mod acknowledgement;
mod bulk;
mod client;
mod decode;
mod encode;
mod inbox;
mod outlet;
mod partitions;
mod producer;
mod sink;
mod source;
mod transactions;

pub use sink::open as open_sink;
pub use source::open as open_source;
