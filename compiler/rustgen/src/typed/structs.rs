//! The structs of one job: for its tables, its result, and each `ROW` type in them.

use std::collections::HashMap;

use flinkc_core::{Field, RowType};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::rust_type::{Rows, is_ordered, natural};

use crate::names::{Names, comment};

/// The module's other types, and those of the prelude that it uses.
const RESERVED: &[&str] = &["Query", "Job", "Row", "RowRef", "From", "Option", "String", "Vec"];

pub struct Structs {
    /// The struct of each table. They are named first, so that no nested row takes such a name.
    pub tables: Vec<Ident>,
    /// The structs so far.
    pub definitions: TokenStream,
    /// The traits of the nested ones.
    pub conversions: TokenStream,
    names: Names,
    /// Equal `ROW` types share a struct, so that a value passes from a table to the result as it is.
    nested: HashMap<RowType, Ident>,
}

/// A field of a struct.
pub struct Member {
    pub name: Ident,
    pub ty: TokenStream,
}

impl Structs {
    pub fn new<'a>(tables: impl Iterator<Item = &'a str>) -> Self {
        let mut names = Names::public(RESERVED);
        let tables = tables.map(|table| names.camel_case(table)).collect();
        Self { tables, definitions: quote!(), conversions: quote!(), names, nested: HashMap::new() }
    }

    pub fn define(&mut self, name: &Ident, doc: &str, fields: &[Field]) -> Vec<Member> {
        let names = Names::fields(&fields.iter().map(|field| field.name.as_str()).collect::<Vec<_>>());
        let member = |(member, field): (Ident, &Field)| Member {
            ty: natural(&field.ty, &format!("{name} {}", field.name), self),
            name: member,
        };
        let members: Vec<Member> = names.into_iter().zip(fields).map(member).collect();
        let lines = members.iter().zip(fields).map(|(Member { name, ty }, field)| {
            let doc = describe(field);
            quote!(#doc pub #name: #ty)
        });
        let ordered =
            fields.iter().all(|field| is_ordered(&field.ty.kind)).then(|| quote!(, Eq, PartialOrd, Ord, Hash));
        let doc = comment(doc);
        self.definitions.extend(quote! {
            #doc
            #[derive(Clone, Debug, Default, PartialEq #ordered)]
            #[allow(dead_code, clippy::all, clippy::pedantic, clippy::nursery)]
            pub struct #name { #(#lines),* }
        });
        members
    }
}

impl Rows for Structs {
    fn rust_type(&mut self, row: &RowType, owner: &str) -> TokenStream {
        if let Some(name) = self.nested.get(row) {
            return quote!(#name);
        }
        let name = self.names.camel_case(owner);
        self.nested.insert(row.clone(), name.clone());
        let members = self.define(&name, "A nested row.", row.fields());

        let (names, types): (Vec<_>, Vec<_>) = members.iter().map(|member| (&member.name, &member.ty)).unzip();
        self.conversions.extend(quote! {
            impl ::flinkc::SqlType for #name {
                const SHAPE: host::Shape = host::Shape::Row(&[#(<#types as ::flinkc::SqlType>::SHAPE),*]);
            }

            impl ::flinkc::ToSql for #name {
                fn write(&self, ty: &host::DataType, place: impl host::Place) -> ::flinkc::Result<()> {
                    place.row(ty, |row| {
                        #(row.push(&self.#names)?;)*
                        Ok(())
                    })
                }
            }

            impl ::flinkc::FromSql for #name {
                type Item<'a> = Self;

                fn read(value: Option<host::Value<'_>>) -> Option<Self> {
                    let mut fields = value?.row().iter();
                    Some(Self { #(#names: <#types as ::flinkc::FromSql>::read(fields.next()?)?),* })
                }
            }
        });
        quote!(#name)
    }
}

/// The doc comment of a field.
pub fn describe(field: &Field) -> TokenStream {
    // Inside a code span, nothing is taken for a link or a tag.
    comment(&format!("`{}`", format!("{} {}", field.name, field.ty).replace('`', "")))
}
