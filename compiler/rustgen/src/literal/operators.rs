//! The options of operators.

use flinkc_core::Given;
use flinkc_core::operator::*;
use flinkc_core::state::{Collection, StateLayout};
use flinkc_core::value::{Collation, Direction};
use proc_macro2::TokenStream;
use quote::quote;

use super::{ToRust, plain_enums, structs};

plain_enums!(Collection, Hold, JoinKind, RankFunction, Side);

structs! {
    AggregateOptions { layout, row_count, update_before, always_changes, shows_empty, ttl }
    Direction { descending, nulls_first }
    JoinShape { kind, nullable_keys, has_condition, padding }
    RankOptions { collation, latest_first, function, first, last, numbered, updating, update_before, ttl }
    StateLayout { size, collections }
    UnnestOptions { ty, numbered, is_outer, is_plain }
}

/// Only Python has such functions.
impl ToRust for Given<dyn Batched> {
    fn to_rust(&self) -> TokenStream {
        unreachable!("the driver refuses given code in generated Rust")
    }
}

impl ToRust for BatchedTypes {
    fn to_rust(&self) -> TokenStream {
        unreachable!("the driver refuses given code in generated Rust")
    }
}

impl ToRust for Collation {
    fn to_rust(&self) -> TokenStream {
        let keys = self.keys().to_rust();
        quote!(Collation::new(#keys))
    }
}
