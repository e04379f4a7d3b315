//! The options of the operators that follow a clock.

use flinkc_core::nfa::{self, Skip, Step};
use flinkc_core::operator::*;
use flinkc_core::row::{self, Repr};
use proc_macro2::TokenStream;
use quote::quote;

use super::{ToRust, plain_enums, structs};

plain_enums!(Calendar, FrameEdge, Repr, Skip, Step);

structs! {
    Closing { slots, calendar, late }
    Firing { early, late, lateness }
    FrameOptions { layout, start, end, time, late, ttl }
    Grid { step, size, offset, cumulates }
    IntervalOptions { times, reach, late }
    LatePolicy { clause, is_error }
    MatchOptions { program, time, variable_at, registers, layout }
    nfa::Program { steps, skip, within, first_wins, most_threads }
    ProcessOptions { name, inputs, key, times, states, output }
    StateDeclaration { name, collection, ty }
    row::Slot { index, offset, repr }
    WatermarkOptions { table, interval, idle_timeout, is_live, is_observed }
    WindowAggregateOptions { layout, closing, firing, update_before }
    WindowSlots { start, end, time }
}

impl ToRust for ProcessCode {
    fn to_rust(&self) -> TokenStream {
        let Self::Path(path) = self else { unreachable!("the driver refuses given code in generated Rust") };
        let path = crate::user::path(path);
        quote!({
            use super::super::*;
            ::flinkc::__private::host::process_code(<#path as ::core::default::Default>::default())
        })
    }
}
