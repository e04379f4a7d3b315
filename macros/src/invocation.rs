//! What both macros are given, and the module that both write.

use std::path::Path;

use flinkc_driver::Program;
use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::ParseStream;
use syn::{Attribute, Error, Ident, LitStr, Result, Token, Visibility};

pub struct Module {
    attributes: Vec<Attribute>,
    visibility: Visibility,
    pub name: Ident,
    /// What makes rustc list the program's file among the crate's sources.
    dependency: Option<TokenStream>,
}

/// Where the program is.
pub enum Body<T> {
    Inline(T),
    /// A path, with the text there.
    File(LitStr, String),
}

/// Reads `mod name = BODY` or `mod name from "file"`. An error shows the `usage`.
pub fn parse<T>(
    input: ParseStream<'_>,
    usage: &str,
    body: fn(ParseStream<'_>) -> Result<T>,
) -> Result<(Module, Body<T>)> {
    syn::custom_keyword!(from);
    let usage = |error: Error| Error::new(error.span(), usage);
    let (attributes, visibility) = (Attribute::parse_outer(input)?, input.parse()?);
    input.parse::<Token![mod]>().map_err(usage)?;
    let mut module = Module { attributes, visibility, name: input.parse()?, dependency: None };
    let body = if input.parse::<Option<Token![=]>>()?.is_some() {
        Body::Inline(body(input).map_err(usage)?)
    } else {
        let literal: LitStr = input.parse::<from>().and_then(|_| input.parse()).map_err(usage)?;
        let path = Path::new(&std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default()).join(literal.value());
        let (text, path) = (std::fs::read_to_string(&path), path.to_string_lossy());
        let text = text.map_err(|error| Error::new(literal.span(), format!("cannot read {path}: {error}")))?;
        module.dependency = Some(quote!(
            const _: &[u8] = ::core::include_bytes!(#path);
        ));
        Body::File(literal, text)
    };
    input.parse::<Option<Token![;]>>()?;
    Ok((module, body))
}

impl Module {
    /// `origin` names the program in the compiler's notes.
    pub fn of(self, program: &Program, origin: &str) -> TokenStream {
        let Self { attributes, visibility, name, dependency } = self;
        // A macro has no way to raise a warning.
        program.notes.iter().for_each(|note| eprintln!("note: {origin}: {note}"));
        let items = flinkc_rustgen::module(program);
        let has_doc = attributes.iter().any(|attribute| attribute.path().is_ident("doc"));
        let doc = (!has_doc).then(|| quote!(#[doc = "A query that flinkc compiled."]));
        quote!(#doc #(#attributes)* #visibility mod #name { #dependency #items })
    }
}
