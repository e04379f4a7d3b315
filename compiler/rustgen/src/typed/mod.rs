//! The typed side of a job, which a host program calls: a struct for each table that it feeds, and its result's rows.

mod rust_type;
mod structs;

use flinkc_core::{Field, RowType};
use flinkc_driver::{CompiledJob, HostTable};

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
pub use rust_type::{Tuples, natural};

use self::structs::Structs;
use crate::literal::ToRust;
use crate::names::comment;

/// The items of a script's only job, or else a module for each job.
pub fn items(jobs: &[CompiledJob]) -> TokenStream {
    if let [only] = jobs {
        return job(only, quote!(JOBS[0]));
    }
    let module = |(index, compiled): (usize, &CompiledJob)| {
        let (name, position) = (format_ident!("query_{}", index + 1), index.to_rust());
        let (doc, items) =
            (comment(&format!("Job {} of the script.", index + 1)), job(compiled, quote!(super::JOBS[#position])));
        quote!(#doc pub mod #name { #items })
    };
    jobs.iter().enumerate().map(module).collect()
}

/// `start` is the job's entry in `JOBS`.
fn job(job: &CompiledJob, start: TokenStream) -> TokenStream {
    let mut structs = Structs::new(job.host_tables.iter().map(|table| table.source.table.name.as_str()));
    let tables: TokenStream =
        job.host_tables.iter().enumerate().map(|(position, host)| table(host, position, &mut structs)).collect();
    let (row, record) = match job.description.result() {
        Some(result) => (quote!(Row), record(&RowType::new(result.fields.clone()), &mut structs)),
        None => (quote!(()), quote!()),
    };
    let feeds = job.host_tables.iter().map(|table| {
        let (name, fields, scans) = (&table.source.table.name, table.used_fields().to_rust(), table.scans.to_rust());
        quote!(host::Feed { name: #name, fields: #fields, scans: #scans })
    });
    let (reads_connectors, Structs { definitions, conversions, .. }) = (job.reads_connectors(), structs);
    quote! {
        /// The running query. `Query::new()` starts one.
        #[allow(dead_code)]
        pub type Query = ::flinkc::Query<Job>;

        /// Ties the types of this module together.
        #[derive(Debug)]
        #[allow(dead_code)]
        pub enum Job {}

        #definitions

        // The names of the methods come from the query.
        #[allow(unused, clippy::all, clippy::pedantic, clippy::nursery)]
        const _: () = {
            use ::flinkc::__private::host;

            impl ::flinkc::Job for Job {
                type Row = #row;

                fn start(snapshot: host::Snapshot<'_>) -> ::flinkc::Result<host::Engine> {
                    use host::{Field, Kind};
                    let (options, open) = #start;
                    // The struct of a table may be called `Box`.
                    let open = ::std::boxed::Box::new(open);
                    host::Engine::start(open, options(), vec![#(#feeds),*], #reads_connectors, snapshot)
                }
            }

            #tables
            #record
            #conversions
        };
    }
}

/// Defines the struct of a table, and gives its traits. They write only the columns that the job reads.
fn table(host: &HostTable, position: usize, structs: &mut Structs) -> TokenStream {
    let (table, name) = (&host.source.table, structs.tables[position].clone());
    let fields: Vec<_> = table.columns.iter().map(|column| Field::new(&column.name, column.ty.clone())).collect();
    let members = structs.define(&name, &format!("A row of the table `{}`.", table.name), &fields);
    let used = RowType::new(host.used_fields());
    let writes = host.used.iter().zip(used.layout().slots()).map(|(&column, slot)| {
        let (member, index, offset) = (&members[column].name, slot.index.to_rust(), slot.offset.to_rust());
        quote!(row.set(#index, #offset, &self.#member)?;)
    });
    let retractable = host.source.traits.updating.then(|| quote!(impl ::flinkc::Retractable for #name {}));
    let (position, size) = (position.to_rust(), used.layout().fixed_size().to_rust());
    quote! {
        impl ::flinkc::Table<Job> for #name {
            const POSITION: usize = #position;
            const FIXED_SIZE: usize = #size;

            #[inline]
            fn write(&self, row: &mut host::RowBuilder<'_>) -> ::flinkc::Result<()> {
                #(#writes)*
                Ok(())
            }
        }

        #retractable
    }
}

/// Defines `Row` and `RowRef`, and gives their methods and traits.
fn record(result: &RowType, structs: &mut Structs) -> TokenStream {
    let members = structs.define(&format_ident!("Row"), "A row of the result.", result.fields());
    structs.definitions.extend(quote! {
        /// A row of the result, borrowed from the query. It converts to a [`Row`].
        #[derive(Clone, Copy)]
        #[allow(dead_code)]
        pub struct RowRef<'a>(::flinkc::__private::host::Packed<'a>);
    });
    let (mut accessors, mut values) = (Vec::new(), Vec::new());
    for ((member, field), slot) in members.iter().zip(result.fields()).zip(result.layout().slots()) {
        let (name, owned, doc) = (&member.name, &member.ty, structs::describe(field));
        let view = rust_type::borrowed(&field.ty).unwrap_or_else(|| owned.clone());
        let (index, offset, repr) =
            (slot.index.to_rust(), slot.offset.to_rust(), format_ident!("{}", format!("{:?}", slot.repr)));
        let place = quote!(#index, #offset, host::Repr::#repr);
        accessors.push(quote!(#doc #[inline] pub fn #name(self) -> #view { self.0.get::<#view>(#place) }));
        values.push(quote!(#name: row.0.get::<#owned>(#place)));
    }
    quote! {
        impl<'a> RowRef<'a> { #(#accessors)* }

        impl From<RowRef<'_>> for Row {
            #[inline]
            fn from(row: RowRef<'_>) -> Self {
                Self { #(#values),* }
            }
        }

        impl ::std::fmt::Debug for RowRef<'_> {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                ::std::fmt::Debug::fmt(&Row::from(*self), f)
            }
        }

        impl ::flinkc::Record for Row {
            type Ref<'a> = RowRef<'a>;

            #[inline]
            fn view(row: host::Packed<'_>) -> RowRef<'_> {
                RowRef(row)
            }
        }
    }
}
