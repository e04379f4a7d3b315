//! The `flink_sql!` macro: a thin shell over the compiler. Use it through the `flinkc` crate.

use std::path::Path;

use flinkc_driver::{Diagnostic, Options};
use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Error, Ident, LitStr, Result, Token, Visibility};

/// Compiles a SQL script to a module while the crate is built.
///
/// ```text
/// flink_sql!(pub mod totals = "CREATE TABLE orders (...); SELECT ...");
/// flink_sql!(pub mod totals from "sql/totals.sql");
/// ```
///
/// A path starts at the folder of the crate's `Cargo.toml`, and editing the file rebuilds the crate. The module holds:
///
/// | item | is |
/// | --- | --- |
/// | `Query` | the `flinkc::Query` that runs the script's query or `INSERT` |
/// | `Row`, `RowRef` | a row of the result, owned and borrowed |
/// | a struct for each table without a connector | a row that the program feeds to the query |
///
/// A script with several queries or `INSERT`s has these in the modules `query_1`, `query_2` and so on.
#[proc_macro]
pub fn flink_sql(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    syn::parse(input).and_then(expand).unwrap_or_else(Error::into_compile_error).into()
}

struct Invocation {
    attributes: Vec<Attribute>,
    visibility: Visibility,
    name: Ident,
    /// Whether `literal` is the path of the script rather than its text.
    is_file: bool,
    literal: LitStr,
}

impl Parse for Invocation {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let usage = |error: Error| {
            Error::new(
                error.span(),
                r#"write `flink_sql!(mod name = "SQL")` or `flink_sql!(mod name from "file.sql")`"#,
            )
        };
        let (attributes, visibility) = (Attribute::parse_outer(input)?, input.parse()?);
        input.parse::<Token![mod]>().map_err(usage)?;
        let name = input.parse()?;
        let is_file = input.parse::<Option<Token![=]>>()?.is_none();
        if is_file {
            syn::custom_keyword!(from);
            input.parse::<from>().map_err(usage)?;
        }
        let literal = input.parse().map_err(usage)?;
        input.parse::<Option<Token![;]>>()?;
        Ok(Self { attributes, visibility, name, is_file, literal })
    }
}

fn expand(Invocation { attributes, visibility, name, is_file, literal }: Invocation) -> Result<TokenStream> {
    let (script, origin, dependency) = if is_file {
        let path = Path::new(&std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default()).join(literal.value());
        let script = std::fs::read_to_string(&path);
        let path = path.to_string_lossy();
        let script = script.map_err(|error| Error::new(literal.span(), format!("cannot read {path}: {error}")))?;
        // This makes rustc list the file among the crate's sources.
        (
            script,
            literal.value(),
            Some(quote!(
                const _: &[u8] = ::core::include_bytes!(#path);
            )),
        )
    } else {
        (literal.value(), format!("<{name}>"), None)
    };
    let refuse = |diagnostic: Diagnostic| {
        let text = diagnostic.render(&origin, &script, false);
        Error::new(literal.span(), text.strip_prefix("error: ").unwrap_or(&text))
    };
    let program = flinkc_driver::compile(&script, &Options::generated()).map_err(refuse)?;
    if program.jobs.is_empty() {
        return Err(Error::new(literal.span(), "the script ends without a query or an INSERT"));
    }
    // A macro has no way to raise a warning.
    program.notes.iter().for_each(|note| eprintln!("note: {origin}: {note}"));
    let items = flinkc_rustgen::module(&program);
    let has_doc = attributes.iter().any(|attribute| attribute.path().is_ident("doc"));
    let doc = (!has_doc).then(|| quote!(#[doc = "A query that `flink_sql!` compiled."]));
    Ok(quote!(#doc #(#attributes)* #visibility mod #name { #dependency #items }))
}
