//! Writes job descriptions as safe, readable Rust that names nothing but the `flinkc` crate.
//!
//! Text from the script reaches the code only as a string literal, a one-line comment or an identifier of ASCII
//! letters and digits.
//!
//! ```
//! let script = "SELECT amount + 1 AS more FROM (VALUES (1), (2)) AS t (amount)";
//! let program = flinkc_driver::compile(script, &Default::default()).unwrap();
//! assert!(flinkc_rustgen::format(flinkc_rustgen::jobs(&program)).contains("pub const JOBS"));
//! ```

mod expr;
mod job;
mod kernel;
mod literal;
mod names;
mod typed;
mod user;

use flinkc_driver::Program;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

/// The items of a module for a host program: the jobs, with the types that it feeds them and gets back.
pub fn module(program: &Program) -> TokenStream {
    let (typed, jobs) = (typed::items(&program.jobs), jobs(program));
    quote!(#typed #jobs)
}

/// A module for each job, and `JOBS`, the functions that give their options and start them.
///
/// The paths of user functions start at the parent of the module that holds these items.
pub fn jobs(program: &Program) -> TokenStream {
    let user_functions = user::module(program);
    let names: Vec<_> = (1..=program.jobs.len()).map(|number| format_ident!("job_{number}")).collect();
    let bodies = program.jobs.iter().map(|job| job::module(&job.description));
    quote! {
        #[doc(hidden)]
        pub const JOBS: &[::flinkc::__private::connectors::BuiltJob] = &[#((#names::options, #names::start)),*];

        #(
            // A query may well compare a value with itself, or compute one that it never uses.
            #[allow(unused, clippy::all, clippy::pedantic, clippy::nursery)]
            mod #names { #bodies }
        )*

        #user_functions
    }
}

/// Items as the text of a source file.
pub fn format(items: TokenStream) -> String {
    prettyplease::unparse(&syn::parse2(items).expect("generated code is Rust"))
}
