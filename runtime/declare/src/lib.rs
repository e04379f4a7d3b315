//! `#[function]`, which declares a plain Rust function as a SQL function. `flinkc_functions` describes its use.

mod adapter;
mod signature;

use proc_macro::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream};
use syn::{Expr, Ident, ItemFn, Lit, LitStr, Meta, Token, parse_macro_input};

use crate::signature::Signature;

/// Adds a module of the function's name, which holds its `DECLARATION` and the `call` that kernels make.
#[proc_macro_attribute]
pub fn function(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let (options, function) = (parse_macro_input!(arguments as Options), parse_macro_input!(item as ItemFn));
    expand(&options, &function).unwrap_or_else(syn::Error::into_compile_error).into()
}

#[derive(Default)]
struct Options {
    signatures: Vec<LitStr>,
    examples: Vec<(LitStr, LitStr)>,
    syntax: Option<LitStr>,
    returns: Option<Expr>,
    volatile: bool,
}

impl Parse for Options {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let mut options = Self::default();
        while !input.is_empty() {
            if input.peek(LitStr) {
                options.signatures.push(input.parse()?);
            } else {
                options.parse_named(input)?;
            }
            input.parse::<Option<Token![,]>>()?;
        }
        Ok(options)
    }
}

impl Options {
    fn parse_named(&mut self, input: ParseStream<'_>) -> syn::Result<()> {
        let name: Ident = input.parse()?;
        if name == "volatile" {
            self.volatile = true;
            return Ok(());
        }
        input.parse::<Token![=]>()?;
        match name.to_string().as_str() {
            "syntax" => self.syntax = Some(input.parse()?),
            "returns" => self.returns = Some(input.parse()?),
            "example" => {
                let (sql, _, result) = (input.parse()?, input.parse::<Token![=>]>()?, input.parse()?);
                self.examples.push((sql, result));
            }
            _ => return Err(syn::Error::new(name.span(), "expected `example`, `syntax`, `returns` or `volatile`")),
        }
        Ok(())
    }
}

fn expand(options: &Options, function: &ItemFn) -> syn::Result<proc_macro2::TokenStream> {
    let name = &function.sig.ident;
    let signature = Signature::of(&function.sig)?;
    let (call, invoke) = (adapter::call(name, &signature), adapter::invoke(&signature));
    let abi = adapter::abi(&signature);
    let Options { signatures, volatile, .. } = options;
    let examples = options.examples.iter().map(|(sql, result)| quote!((#sql, #result)));
    let (syntax, returns, doc) = (optional(&options.syntax), optional(&options.returns), doc_comment(function));
    Ok(quote! {
        #function

        #[doc(hidden)]
        #[allow(unused, missing_docs, clippy::all)]
        pub mod #name {
            use super::*;
            use crate::declaration as abi;

            #call
            #invoke

            pub static DECLARATION: abi::Function = abi::Function {
                path: module_path!(),
                signatures: &[#(#signatures),*],
                syntax: #syntax,
                doc: #doc,
                examples: &[#(#examples),*],
                returns: #returns,
                volatile: #volatile,
                abi: #abi,
                invoke,
            };
        }
    })
}

fn optional(value: &Option<impl ToTokens>) -> proc_macro2::TokenStream {
    value.as_ref().map_or_else(|| quote!(None), |value| quote!(Some(#value)))
}

fn doc_comment(function: &ItemFn) -> String {
    let line = |meta: &Meta| match meta {
        Meta::NameValue(doc) if doc.path.is_ident("doc") => match &doc.value {
            Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) => Some(text.value().trim().to_owned()),
            _ => None,
        },
        _ => None,
    };
    function.attrs.iter().filter_map(|attribute| line(&attribute.meta)).collect::<Vec<_>>().join(" ")
}
