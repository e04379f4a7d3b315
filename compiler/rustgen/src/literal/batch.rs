//! The options of batch operators.

use flinkc_core::operator::*;
use proc_macro2::TokenStream;
use quote::quote;

use super::{ToRust, plain_enums, structs};

plain_enums!(Edge, Sliding);

structs! {
    Frame { start, end, layout, sliding }
    MemoryOptions { budget, folders }
    OverOptions { columns, facts, order, functions, frames }
    SortOptions { collation, latest_first, limit }
}

impl ToRust for OverFunction {
    fn to_rust(&self) -> TokenStream {
        let Self::Rank(function) = self else {
            return format!("OverFunction::{self:?}").parse().expect("a plain variant prints as Rust");
        };
        let function = function.to_rust();
        quote!(OverFunction::Rank(#function))
    }
}
