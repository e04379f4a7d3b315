//! The options of a job's state, and the identities of its nodes.

use flinkc_core::checkpoint::{AccumulatorPart, CheckpointOptions, Identity, KeptColumn, Restart, StateOptions};

use super::{plain_enums, structs};

plain_enums!(Restart);

structs! {
    AccumulatorPart { name, meaning, width }
    CheckpointOptions { folder, interval, timeout, min_pause, retained, tolerated_failures }
    Identity { label, meaning, variant, sinks, keeps_state, inputs, accumulator, retracts }
    KeptColumn { name, meaning, repr, is_nullable }
    StateOptions { number, is_batch, disk, checkpoints, savepoint_folder, restore_from, allows_loss, restart }
}
