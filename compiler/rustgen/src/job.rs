//! A job as a module: its kernels, and a function that opens its connectors and connects its operators.

use std::collections::BTreeSet;

use flinkc_connectors::features;
use flinkc_kernel::job::{JobDescription, KernelsId, Node, Work};
use flinkc_kernel::operators::Blueprint;
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};

use crate::kernel;
use crate::literal::ToRust;
use crate::names::{Names, comment};

const RESERVED_VARIABLES: &[&str] =
    &["job", "memory", "table", "filter", "scan", "insert", "identities", "outline", "seat"];

pub fn module(job: &JobDescription) -> TokenStream {
    let (mut types, mut variables) = (Names::new(&[]), Names::new(RESERVED_VARIABLES));
    let writer = Writer {
        kernels: job.kernels.iter().map(|set| types.camel_case(&set.name)).collect(),
        nodes: job.nodes.iter().map(|node| variables.snake_case(&node.name)).collect(),
    };
    let implementations = writer.kernels.iter().zip(&job.kernels).map(|(name, set)| kernel::implementation(name, set));
    let steps = job.nodes.iter().zip(&writer.nodes).map(|(node, name)| writer.step(node, name));
    let needs_memory = |node: &Node| matches!(&node.work, Work::Operator(blueprint) if blueprint.needs_memory());
    let memory = job.nodes.iter().any(needs_memory).then(|| job.memory.to_rust());
    let memory = memory.map(|options| quote!(let memory = Memory::new(#options, job.environment());));
    let is_host = |node: &Node| matches!(&node.work, Work::Scan { source, .. } if source.is_host);
    let inputs = job.nodes.iter().zip(&writer.nodes).filter(|(node, _)| is_host(node)).map(|(_, name)| name);
    let result = job.nodes.iter().zip(&writer.nodes).find(|(node, _)| matches!(node.work, Work::Result(_)));
    let (result, zone) = (result.map(|(_, name)| name.clone()).to_rust(), job.zone.as_deref().to_rust());
    let (state, identities, outline) = (job.state.to_rust(), job.identities.to_rust(), job.outline.to_rust());
    let place = (!job.placements.is_empty()).then(|| {
        let (placements, routers) = (job.placements.to_rust(), writer.boxed_kernels(&job.routers));
        quote!(job.place(#placements, #routers);)
    });
    let features: BTreeSet<_> = job.tables().flat_map(features::needed).collect();
    let checks = features.iter().map(|feature| {
        let constant = format_ident!("{}", feature.to_uppercase().replace('-', "_"));
        let message = format!("this query needs the feature `{feature}` of the crate flinkc; add it in Cargo.toml");
        quote!(
            const _: () = assert!(connectors::features::#constant, #message);
        )
    });
    quote! {
        use ::flinkc::__private::connectors::{self, Instance, console::ResultTable};
        use ::flinkc::__private::runtime::checkpoint::*;
        use ::flinkc::__private::runtime::job::Job;
        use ::flinkc::__private::runtime::nfa::{self, Skip, Step};
        use ::flinkc::__private::runtime::operator::*;
        use ::flinkc::__private::runtime::parallel::{ClusterOptions, Home, Placement, Route, Seat};
        use ::flinkc::__private::runtime::row::{self, Repr};
        use ::flinkc::__private::runtime::state::{Collection, StateLayout};
        use ::flinkc::__private::runtime::value::{Collation, Direction};
        use ::flinkc::__private::runtime::watch::{Analysis, Outline, Role};
        use ::flinkc::__private::runtime::{Environment, Field, Kind, Result};

        #(#checks)*

        pub fn start(seat: Seat) -> Result<Instance> {
            let mut job = Job::new(Environment::new(#zone)?.seated(seat));
            #memory
            #(#steps)*
            #place
            job.identify(identities());
            Ok(Instance { job, inputs: vec![#(#inputs),*], result: #result }.described(outline()))
        }

        pub fn options() -> StateOptions {
            #state
        }

        /// What the state of each node means, which a restore goes by.
        fn identities() -> Vec<Identity> {
            #identities
        }

        /// The names that metrics and logs use.
        fn outline() -> Outline {
            #outline
        }

        mod kernels {
            use ::flinkc::__private::functions::{self, declaration::Site, user::{Accumulating as _, Callable as _}};
            use ::flinkc::__private::runtime::{Batch, Context, Error, Field, Kind, Result, RowKind, row};
            use ::flinkc::__private::runtime::{connector::Predicate, kernel::*, state::Entry};

            #(#implementations)*
        }
    }
}

struct Writer {
    /// The struct of each set of kernels.
    kernels: Vec<Ident>,
    /// The variable of each node.
    nodes: Vec<Ident>,
}

impl Writer {
    fn step(&self, node: &Node, name: &Ident) -> TokenStream {
        let inputs = node.inputs.iter().map(|&input| &self.nodes[input]);
        let value = match &node.work {
            Work::Scan { source, .. } if source.is_host => quote!(job.add_host_input()),
            Work::Scan { source, columns, filter, bounds } => {
                let filter = filter.as_ref().map(|(predicate, columns)| {
                    let (predicate, columns, bounds) = (self.kernels(predicate), columns.to_rust(), bounds.to_rust());
                    quote!(connectors::Filter { columns: #columns, predicate: Box::new(#predicate), bounds: #bounds })
                });
                let (table, columns, filter) = (source.table.to_rust(), columns.to_rust(), filter.to_rust());
                quote!({
                    let table = #table;
                    let scan = connectors::Scan { columns: #columns, filter: #filter };
                    job.add_source(connectors::open_source(&table, scan, job.environment())?)
                })
            }
            Work::Values(rows) => {
                let rows = rows.iter().map(|row| Literal::byte_string(row));
                quote!(job.add_source(Box::new(Values::new::<&[u8]>(&[#(#rows),*]))))
            }
            Work::Operator(blueprint) => {
                let operator = self.operator(blueprint);
                quote!(job.add_operator(&[#(#inputs),*], Box::new(#operator)))
            }
            Work::Sink(sink) => {
                let (table, insert) = (sink.table.to_rust(), sink.insert.to_rust());
                quote!({
                    let table = #table;
                    let insert = #insert;
                    job.add_sink(#(#inputs)*, connectors::open_sink(&table, &insert, job.environment())?)
                })
            }
            Work::Result(table) => {
                let table = table.to_rust();
                quote!((#(#inputs)*, #table))
            }
        };
        let summary = comment(&node.summary);
        quote!(#summary let #name = #value;)
    }

    fn boxed_kernels(&self, ids: &[KernelsId]) -> TokenStream {
        let kernels = ids.iter().map(|id| self.kernels(id));
        quote!(vec![#(Box::new(#kernels)),*])
    }

    fn kernels(&self, id: &KernelsId) -> TokenStream {
        let name = &self.kernels[id.0];
        quote!(kernels::#name::new())
    }
}

macro_rules! constructors {
    ($($operator:ident(
        $($kernel:ident),* $([$list:ident: $interface:ident])?; $($data:ident: $ty:ty),* $(; $memory:ident)?
    ))*) => {
        impl Writer {
            fn operator(&self, blueprint: &Blueprint) -> TokenStream {
                let (operator, arguments): (_, Vec<TokenStream>) = match blueprint {
                    $(Blueprint::$operator { $($kernel,)* $($list,)? $($data,)* } => {
                        let arguments = vec![
                            $(self.kernels($kernel),)*
                            $(self.boxed_kernels($list),)?
                            $($data.to_rust(),)*
                            $(quote!(&$memory),)?
                        ];
                        (quote!($operator), arguments)
                    })*
                };
                quote!(#operator::new(#(#arguments),*))
            }
        }
    };
}
flinkc_kernel::with_operators!(constructors);
