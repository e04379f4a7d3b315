//! Plain data as the Rust expression that builds it. Types are named as a job's module imports them.

mod batch;
mod operators;
mod state;
mod tables;
mod time;

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{ToTokens, quote};

pub trait ToRust {
    fn to_rust(&self) -> TokenStream;
}

/// Implements [`ToRust`] for structs, by all their fields.
macro_rules! structs {
    ($($($path:ident)::+ { $($field:ident),* })*) => {$(
        impl $crate::literal::ToRust for $($path)::+ {
            fn to_rust(&self) -> proc_macro2::TokenStream {
                let Self { $($field),* } = self;
                let (names, values) = ([$(quote::quote!($field)),*], [$($field.to_rust()),*]);
                quote::quote!($($path)::+ { #(#names: #values),* })
            }
        }
    )*};
}

/// Implements [`ToRust`] for enums whose variants hold at most numbers, and so print as they are written.
macro_rules! plain_enums {
    ($($name:ident),*) => {$(
        impl $crate::literal::ToRust for $name {
            fn to_rust(&self) -> proc_macro2::TokenStream {
                format!("{}::{self:?}", stringify!($name)).parse().expect("a plain variant prints as Rust")
            }
        }
    )*};
}
use {plain_enums, structs};

macro_rules! tokens {
    ($($ty:ty),*) => {$(
        impl ToRust for $ty {
            fn to_rust(&self) -> TokenStream {
                self.to_token_stream()
            }
        }
    )*};
}
tokens!(bool, &str, Ident, Literal, TokenStream);

macro_rules! numbers {
    ($($ty:ty),*) => {$(
        impl ToRust for $ty {
            fn to_rust(&self) -> TokenStream {
                Literal::i128_unsuffixed(*self as i128).to_token_stream()
            }
        }
    )*};
}
numbers!(u8, u32, u64, usize, i64);

impl ToRust for String {
    fn to_rust(&self) -> TokenStream {
        quote!(#self.into())
    }
}

impl<T: ToRust> ToRust for Option<T> {
    fn to_rust(&self) -> TokenStream {
        self.as_ref().map(T::to_rust).map_or(quote!(None), |value| quote!(Some(#value)))
    }
}

impl<A: ToRust, B: ToRust> ToRust for (A, B) {
    fn to_rust(&self) -> TokenStream {
        let (first, second) = (self.0.to_rust(), self.1.to_rust());
        quote!((#first, #second))
    }
}

impl<T: ToRust, const N: usize> ToRust for [T; N] {
    fn to_rust(&self) -> TokenStream {
        let items = self.iter().map(T::to_rust);
        quote!([#(#items),*])
    }
}

/// As a `Vec`.
impl<T: ToRust> ToRust for [T] {
    fn to_rust(&self) -> TokenStream {
        let items = self.iter().map(T::to_rust);
        quote!(vec![#(#items),*])
    }
}

impl<T: ToRust> ToRust for Vec<T> {
    fn to_rust(&self) -> TokenStream {
        self[..].to_rust()
    }
}
