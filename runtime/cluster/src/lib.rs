//! Runs a job on many threads and many machines, on timely dataflow, and runs scripts from a command line.
//!
//! [`flinkc_core::parallel`] has the model. Here each stage becomes a timely operator, and a round is a timestamp: a
//! stage takes up a round when its input's frontier has passed that. The leader's `Conductor` opens the rounds.
//!
//! This crate is an implementation detail of `flinkc`.

// Only a launcher has peers.
#![cfg_attr(not(feature = "launch"), allow(unused))]

mod conductor;
mod dataflow;
#[cfg(feature = "launch")]
pub mod launch;
mod letter;
mod member;
mod peers;
mod read_ahead;
mod team;
mod verdict;

pub use team::Team;
