//! The module that binds a script's function declarations to the user's Rust, and checks their types.

use std::collections::BTreeMap;

use flinkc_core::Kind;
use flinkc_core::error::printable;
use flinkc_driver::Program;
use flinkc_plan::catalog::{FunctionKind, UserFunction};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use crate::names::{Names, comment};
use crate::typed::{Tuples, natural};

/// The module `user_functions`, if any job calls one. It sees what its grandparent does.
pub fn module(program: &Program) -> Option<TokenStream> {
    let mut functions = BTreeMap::new();
    for (function, retracts) in program.jobs.iter().flat_map(|job| job.description.user_functions()) {
        functions.entry(function.span.start).or_insert((function, false)).1 |= retracts;
    }
    let bindings = functions.values().map(|&(function, retracts)| binding(function, retracts));
    (!functions.is_empty()).then(|| {
        quote! {
            #[allow(unused_imports, clippy::all, clippy::pedantic, clippy::nursery)]
            mod user_functions {
                use super::super::*;

                #(#bindings)*
            }
        }
    })
}

/// The function in that module which gives this overload to a kernel.
pub fn name(function: &UserFunction) -> Ident {
    format_ident!("{}_at_{}", Names::new(&[]).snake_case(&function.name), function.span.start)
}

fn binding(function: &UserFunction, retracts: bool) -> TokenStream {
    let (name, path, host) = (name(function), path(&function.path), quote!(::flinkc::__private::host));
    let (interface, value) = match function.kind {
        FunctionKind::Scalar => (quote!(Callable), quote!(#host::Scalar::new(#path))),
        FunctionKind::Table => (quote!(Callable), quote!(#host::Tabular::new(#path))),
        FunctionKind::Aggregate if retracts => {
            (quote!(Accumulating), quote!(#host::Aggregating::<#path>::retracting()))
        }
        FunctionKind::Aggregate => (quote!(Accumulating), quote!(#host::Aggregating::<#path>::inserting())),
    };
    let gives = ["return", "give rows of", "have the output"][function.kind as usize];
    let checks = [(quote!(input), "take", function.input()), (quote!(output), gives, function.output())];
    let checks = checks.map(|(part, verb, kind)| {
        let ty = natural(&without_nulls(&kind).not_null(), "", &mut Tuples);
        let message = format!("`{}` must {verb} `{}`, to be the SQL function {function}", function.path, spelled(&ty));
        let message = printable(&message);
        quote!(::core::assert!(signature.#part.matches(&<#ty as ::flinkc::SqlType>::SHAPE), "{}", #message);)
    });
    let doc = comment(&function.to_string());
    quote! {
        #doc
        #[inline]
        pub fn #name() -> impl ::flinkc::__private::functions::user::#interface {
            #value
        }

        const _: () = {
            let signature = #value.signature;
            #(#checks)*
        };
    }
}

/// The parser has checked that the path is only identifiers and `::`.
pub fn path(text: &str) -> TokenStream {
    let tokens = |text: &str| text.parse::<TokenStream>().expect("a path is Rust");
    match text.strip_prefix("self::").or(text.starts_with("super::").then_some(text)).map(tokens) {
        Some(relative) => quote!(super::super::#relative),
        None => tokens(text),
    }
}

/// A function may take or give an `Option` anywhere, or nowhere.
fn without_nulls(kind: &Kind) -> Kind {
    let inner = |ty: &flinkc_core::DataType| without_nulls(&ty.kind).not_null();
    match kind {
        Kind::Array(element) => Kind::array(inner(element)),
        Kind::Multiset(element) => Kind::multiset(inner(element)),
        Kind::Map(key, value) => Kind::map(inner(key), inner(value)),
        Kind::Row(row) => {
            Kind::row(row.fields().iter().map(|field| flinkc_core::Field::new("", inner(&field.ty))).collect())
        }
        scalar => scalar.clone(),
    }
}

/// A type as a person would write it.
fn spelled(ty: &TokenStream) -> String {
    let compact = ty.to_string().replace(char::is_whitespace, "");
    compact.replace("::std::collections::", "").replace("::flinkc::", "").replace(",)", ")").replace(',', ", ")
}
