mod reading;
mod statistics;
mod writing;

use flinkc_core::Kind;

use crate::Table;
use crate::testing::{Pairs, World, assert_has};

const ITEM_AND_REGION: &[(&str, Kind)] = &[("item", Kind::STRING), ("region", Kind::STRING)];

/// A table in the folder `sales`, partitioned by its second column.
fn sales(world: &World, options: Pairs<'_>) -> Table {
    Table { partition_keys: vec![1], ..world.table("sales", ITEM_AND_REGION, options) }
}
