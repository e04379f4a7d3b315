//! Types and tables.

use flinkc_connectors as connectors;
use flinkc_connectors::console::ResultTable;
use flinkc_core::{DataType, Field, Kind};
use proc_macro2::TokenStream;
use quote::quote;

use super::{ToRust, structs};

structs! {
    connectors::Table { name, columns, partition_keys, primary_key, event_time, options }
    connectors::Column { name, ty, metadata }
    connectors::Insert { overwrite, static_partition }
    connectors::LookupTable { table, columns, keys }
    connectors::Bound { column, ranges, admits_null }
    connectors::Range { least, most }
    ResultTable { fields, type_names, updating, bounded }
}

impl ToRust for Field {
    fn to_rust(&self) -> TokenStream {
        let (name, ty) = (&self.name, self.ty.to_rust());
        quote!(Field::new(#name, #ty))
    }
}

impl ToRust for DataType {
    fn to_rust(&self) -> TokenStream {
        let children = self.kind.children().into_iter().map(ToRust::to_rust);
        let kind = match &self.kind {
            &Kind::STRING => quote!(STRING),
            &Kind::BYTES => quote!(BYTES),
            Kind::Array(_) => quote!(array(#(#children)*)),
            Kind::Multiset(_) => quote!(multiset(#(#children)*)),
            Kind::Map(..) => quote!(map(#(#children),*)),
            Kind::Row(row) => {
                let fields = row.fields().to_rust();
                quote!(row(#fields))
            }
            scalar => format!("{scalar:?}").parse().expect("a scalar type prints as Rust"),
        };
        if self.nullable { quote!(Kind::#kind.nullable()) } else { quote!(Kind::#kind.not_null()) }
    }
}
