//! The macros `flink_sql!` and `flink_table!`: thin shells over the compiler. Use them through the `flinkc` crate.

mod invocation;

use flinkc_driver::{Diagnostic, Options};
use flinkc_table::syntax::{self, Fault};
use proc_macro2::TokenStream;
use syn::parse::{ParseStream, Parser as _};
use syn::{Error, Ident, LitStr, Result, Token};

use crate::invocation::Body;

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
    expand_sql.parse(input).unwrap_or_else(Error::into_compile_error).into()
}

/// Compiles calls of the Table API, while the crate is built, to the module that [`flink_sql!`] would write.
///
/// ```text
/// flink_table!(pub mod totals = |env| {
///     env.create_table("orders", &TableDescriptor::fed(Schema::new().column("amount", "INT")))?;
///     env.from_path("orders").select([col("amount").sum().alias("total")])
/// });
/// flink_table!(pub mod totals from "tables/totals.table");
/// ```
///
/// The macro reads the calls, and Rust never runs them. So they can use `let`, and nothing from outside.
#[proc_macro]
pub fn flink_table(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    expand_table.parse(input).unwrap_or_else(Error::into_compile_error).into()
}

fn expand_sql(input: ParseStream<'_>) -> Result<TokenStream> {
    let usage = r#"write `flink_sql!(mod name = "SQL")` or `flink_sql!(mod name from "file.sql")`"#;
    let (module, body) = invocation::parse(input, usage, |input| input.parse::<LitStr>())?;
    let (script, origin, span) = match body {
        Body::Inline(script) => (script.value(), format!("<{}>", module.name), script.span()),
        Body::File(path, script) => (script, path.value(), path.span()),
    };
    let program = flinkc_driver::compile(&script, &Options::generated());
    let program = program.map_err(|diagnostic| Error::new(span, rendered(&diagnostic, &origin, &script)))?;
    if program.jobs.is_empty() {
        return Err(Error::new(span, "the script ends without a query or an INSERT"));
    }
    Ok(module.of(&program, &origin))
}

fn expand_table(input: ParseStream<'_>) -> Result<TokenStream> {
    let usage = r#"write `flink_table!(mod name = |env| { ... })` or `flink_table!(mod name from "file.table")`"#;
    let closure = |input: ParseStream<'_>| {
        let (_, environment, _) = (input.parse::<Token![|]>()?, input.parse::<Ident>()?, input.parse::<Token![|]>()?);
        Ok((environment.to_string(), input.parse()?))
    };
    let (module, body) = invocation::parse(input, usage, closure)?;
    let (program, _) = match body {
        Body::Inline((environment, block)) => {
            syntax::compile(block, &environment, Options::generated()).map_err(at_tokens)?
        }
        Body::File(path, text) => {
            let refuse = |message: String| Error::new(path.span(), format!("{}: {message}", path.value()));
            let block = text.parse().map_err(|error| refuse(format!("{error}")))?;
            // Within a macro, tokens that come from text have no places.
            let advice = "`flinkc check` on the file shows the place";
            syntax::compile(block, "env", Options::generated())
                .map_err(|fault| refuse(format!("{}\n{advice}", text_of(&fault))))?
        }
    };
    if program.jobs.is_empty() {
        return Err(Error::new(module.name.span(), "the program ends without a table or a statement set"));
    }
    let origin = format!("<{}>", module.name);
    Ok(module.of(&program, &origin))
}

fn rendered(diagnostic: &Diagnostic, origin: &str, script: &str) -> String {
    let text = diagnostic.render(origin, script, false);
    text.strip_prefix("error: ").unwrap_or(&text).into()
}

fn text_of(Fault { message, help, .. }: &Fault) -> String {
    help.as_ref().map_or(message.clone(), |help| format!("{message}\nhelp: {help}"))
}

fn at_tokens(fault: Fault) -> Error {
    let mut error = Error::new(fault.span, text_of(&fault));
    error.extend(fault.labels.iter().map(|(span, label)| Error::new(*span, format!("note: {label}"))));
    error
}
