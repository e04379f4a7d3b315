//! The options of a job's state and workers, its outline, and the identities and placements of its nodes.

use flinkc_core::checkpoint::{AccumulatorPart, CheckpointOptions, Identity, KeptColumn, Restart, StateOptions};
use flinkc_core::parallel::{ClusterOptions, Home, Placement, Route};
use flinkc_core::watch::{Analysis, Outline, Role};

use super::{plain_enums, structs};

plain_enums!(Home, Restart, Role, Route);

structs! {
    AccumulatorPart { name, meaning, width }
    Analysis { lines, inputs, cutoff, skips_writes }
    CheckpointOptions { folder, interval, timeout, min_pause, retained, tolerated_failures }
    ClusterOptions { parallelism, chunk_bytes, silence, patience, plan }
    Identity { label, meaning, variant, sinks, keeps_state, inputs, accumulator, retracts }
    KeptColumn { name, meaning, repr, is_nullable }
    Outline { name, nodes, has_connector, is_bounded, analysis }
    Placement { home, stage, routes, routers, key_fields }
    StateOptions { number, is_batch, disk, checkpoints, savepoint_folder, restore_from, allows_loss, restart, cluster }
}
