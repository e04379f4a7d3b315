//! A set of kernels as a struct that implements one of the runtime's traits.

use flinkc_core::row::Layout;
use flinkc_kernel::ir::{CallSite, Expr, Kernel, KernelSet, Operand, Parameter, Repr, Statement, Var};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::Lifetime;

use crate::expr::Expressions;
use crate::literal::ToRust;
use crate::names::Names;
use crate::user;

/// What a kernel's body refers to besides its variables.
const RESERVED: &[&str] = &["cx", "input", "output", "entry", "kind", "writer", "error", "value_and_null"];

/// The struct `name`, with `new` and its trait. Its fields are the sites that keep something between rows.
pub fn implementation(name: &Ident, set: &KernelSet) -> TokenStream {
    let mut names = Names::new(&[]);
    let sites: Vec<Option<Ident>> =
        set.sites.iter().map(|site| site.abi().needs_site.then(|| names.snake_case(site.function.name()))).collect();
    let fields = sites.iter().flatten();
    let values = sites.iter().zip(&set.sites).filter_map(|(field, site)| {
        let (field, arguments, result) = (field.as_ref()?, site.arguments.to_rust(), site.result.to_rust());
        Some(quote!(#field: Site::new(#arguments, #result)))
    });
    let interface = format_ident!("{}", set.interface);
    let methods = set.kernels.iter().map(|kernel| Method::new(set, &sites, kernel).write());
    let size = fixed_size_of_rows(set).map(|size| size.to_rust());
    let size = size.map(|size| quote!(#[inline(always)] fn fixed_size(&self) -> Option<usize> { Some(#size) }));
    quote! {
        pub struct #name { #(#fields: Site),* }

        impl #name {
            pub fn new() -> Self {
                Self { #(#values),* }
            }
        }

        impl #interface for #name { #(#methods)* #size }
    }
}

fn layout_of(fields: &[Operand]) -> Layout {
    Layout::new(fields.iter().map(|field| field.value.repr()))
}

/// The size of a row of these fields, unless one has a variable length.
fn fixed_size(fields: &[Operand]) -> Option<usize> {
    fields.iter().all(|field| field.value.repr() != Repr::Bytes).then(|| layout_of(fields).fixed_size())
}

/// The same for the rows of a transform, which all have one layout.
fn fixed_size_of_rows(set: &KernelSet) -> Option<usize> {
    let [Kernel { body, .. }] = &set.kernels[..] else { return None };
    let [.., Statement::ForEachRow(_, each_row)] = &body[..] else { return None };
    let [.., Statement::Emit(fields)] = &each_row[..] else { return None };
    fixed_size(fields)
}

struct Method<'a> {
    set: &'a KernelSet,
    sites: &'a [Option<Ident>],
    kernel: &'a Kernel,
    exprs: Expressions,
    /// How many blocks enclose the current statement.
    blocks: usize,
    in_loop: bool,
}

impl<'a> Method<'a> {
    fn new(set: &'a KernelSet, sites: &'a [Option<Ident>], kernel: &'a Kernel) -> Self {
        let mut names = Names::new(RESERVED);
        let variables = kernel.variables.iter().map(|variable| names.snake_case(&variable.name)).collect();
        Self { set, sites, kernel, exprs: Expressions { variables }, blocks: 0, in_loop: false }
    }

    fn write(mut self) -> TokenStream {
        let (role, body) = (self.kernel.role, self.body(&self.kernel.body));
        let mut rows = self.exprs.variables.iter();
        let parameters = role.parameters().iter().map(|parameter| match parameter {
            Parameter::Input => quote!(input: &Batch),
            Parameter::Kind => quote!(kind: RowKind),
            Parameter::Row(_) => {
                let row = rows.next();
                quote!(#row: &[u8])
            }
            Parameter::Entry => quote!(entry: &mut Entry<'_>),
            Parameter::Output => quote!(output: &mut Batch),
        });
        let name = format_ident!("{}", role.name());
        let (result, done) = if role.is_test() { (quote!(bool), quote!(true)) } else { (quote!(()), quote!(())) };
        quote! {
            #[inline]
            fn #name(&self, cx: &Context, #(#parameters),*) -> Result<#result> {
                #body
                Ok(#done)
            }
        }
    }

    fn body(&mut self, body: &[Statement]) -> TokenStream {
        body.iter().map(|statement| self.statement(statement)).collect()
    }

    fn statement(&mut self, statement: &Statement) -> TokenStream {
        match statement {
            Statement::Let(var, value) => {
                let mutable = self.kernel.variables[var.0].mutable.then(|| quote!(mut));
                let (var, value) = (self.name(*var), self.exprs.write(value));
                quote!(let #mutable #var = #value;)
            }
            Statement::Assign(var, value) => {
                let (var, value) = (self.name(*var), self.exprs.write(value));
                quote!(#var = #value;)
            }
            Statement::If(condition, body) => {
                let (condition, body) = (self.exprs.write(condition), self.body(body));
                quote!(if #condition { #body })
            }
            Statement::While(condition, body) => {
                let (condition, body) = (self.exprs.write(condition), self.body(body));
                quote!(while #condition { #body })
            }
            Statement::Block(body) => {
                self.blocks += 1;
                let (label, body) = (self.label(), self.body(body));
                self.blocks -= 1;
                quote!(#label: { #body })
            }
            Statement::Break => {
                let label = self.label();
                quote!(break #label;)
            }
            Statement::ForEachRow(row, body) => {
                self.in_loop = true;
                let (body, row) = (self.body(body), self.name(*row).clone());
                self.in_loop = false;
                quote!(for (kind, #row) in input.iter() { #body })
            }
            Statement::Skip if self.in_loop => quote!(continue;),
            Statement::Skip if self.kernel.role.is_test() => quote!(return Ok(false);),
            Statement::Skip => quote!(return Ok(());),
            Statement::Call { site, arguments, value, null } => {
                let call = self.call(&self.set.sites[*site], self.sites[*site].as_ref(), arguments);
                match (value.map(|var| self.name(var)), null.map(|var| self.name(var))) {
                    (Some(value), Some(null)) => quote!(let (#value, #null) = value_and_null(#call);),
                    (Some(value), None) => quote!(let #value = #call;),
                    (None, _) => quote!(#call;),
                }
            }
            Statement::Store(offset, value) => {
                let (offset, value) = (offset.to_rust(), self.exprs.write(value));
                quote!(entry.set(#offset, #value);)
            }
            Statement::Emit(fields) => self.emit(fields),
            Statement::Fail(failure) => {
                let (message, help) = (&failure.message, &failure.help);
                quote!(return Err(Error::new(#message).with_help(#help));)
            }
        }
    }

    fn call(&self, site: &CallSite, field: Option<&Ident>, arguments: &[Operand]) -> TokenStream {
        let abi = site.abi();
        let argument = |(index, operand): (usize, &Operand)| {
            if abi.parameter(index).nullable { self.option(operand) } else { self.exprs.write(&operand.value) }
        };
        let mut fixed: Vec<_> = arguments.iter().enumerate().map(argument).collect();
        let repeated = fixed.split_off(abi.parameters.len());
        let arguments = (field.map(|field| quote!(&self.#field)).into_iter())
            .chain(abi.uses_entry.then(|| quote!(entry)))
            .chain(fixed)
            .chain(abi.variadic.then(|| quote!(&[#(#repeated),*])));

        let sql = &site.sql;
        let check = abi.can_fail.then(|| quote!(.map_err(|error| error.within(#sql))?));
        match &site.user {
            Some(function) => {
                let (function, method) = (user::name(function), format_ident!("{}", site.function.name()));
                quote!(super::super::user_functions::#function().#method(cx, #(#arguments),*) #check)
            }
            None => {
                let path = site.function.path.split("::").skip(1).map(|segment| format_ident!("{segment}"));
                quote!(functions #(::#path)* ::call(cx, #(#arguments),*) #check)
            }
        }
    }

    fn option(&self, Operand { value, null }: &Operand) -> TokenStream {
        let value = self.exprs.write(value);
        match null.as_integer() {
            Some(0) => quote!(Some(#value)),
            Some(_) => quote!(None),
            None => {
                let is_present = self.exprs.atom(&!null.clone());
                quote!(#is_present.then_some(#value))
            }
        }
    }

    fn emit(&self, fields: &[Operand]) -> TokenStream {
        let (layout, is_fixed) = (layout_of(fields), fixed_size(fields).is_some());
        let writes = fields.iter().zip(layout.slots()).map(|(field, slot)| {
            let (index, offset) = (slot.index.to_rust(), slot.offset.to_rust());
            let (null, value) = (self.exprs.write(&field.null), self.exprs.write(&field.value));
            let set = if slot.repr == Repr::Bytes { quote!(set_bytes) } else { quote!(set) };
            let call = |method, arguments| match is_fixed {
                true => quote!(row::#method(writer, #arguments);),
                false => quote!(writer.#method(#arguments);),
            };
            // A new row is all zeros.
            let null = (!field.null.is_false()).then(|| call(quote!(set_null), quote!(#index, #null)));
            let value = (field.value != Expr::zero(slot.repr)).then(|| call(set, quote!(#offset, #value)));
            quote!(#null #value)
        });
        let size = layout.fixed_size().to_rust();
        if is_fixed {
            return quote!(let writer = output.push_fixed::<#size>(kind); #(#writes)*);
        }
        quote! {
            let mut writer = output.begin(#size);
            #(#writes)*
            output.commit(kind)?;
        }
    }

    fn name(&self, var: Var) -> &Ident {
        &self.exprs.variables[var.0]
    }

    fn label(&self) -> Lifetime {
        Lifetime::new(&format!("'block_{}", self.blocks), Span::call_site())
    }
}
