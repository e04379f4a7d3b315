//! Generates the code between a kernel's registers and a function's own types.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use crate::signature::{Form, Input, Operand, Signature};

/// The function that generated Rust calls. It takes and returns only the types of the kernel IR.
pub fn call(name: &Ident, signature: &Signature) -> TokenStream {
    let (mut parameters, mut arguments) = (Vec::new(), Vec::new());
    for input in &signature.inputs {
        let index = parameters.len();
        let raw = format_ident!("argument_{index}");
        let (raw_type, argument) = match input {
            Input::Context => (None, quote!(cx)),
            Input::Zone => (None, quote!(&cx.environment().zone)),
            Input::Entry => (None, quote!(entry)),
            Input::Site => (None, quote!(site)),
            Input::Rest => (Some(quote!(&[Option<&'a [u8]>])), quote!(site.rest(#index, #raw))),
            Input::Prepared(ty) => (Some(quote!(&'a [u8])), quote!(&*site.prepared::<#ty>(#index, #raw)?)),
            Input::Operand(operand) => {
                (Some(raw_type(operand)), convert(operand, &raw, from_raw(&operand.form, index)))
            }
        };
        parameters.extend(raw_type.map(|raw_type| quote!(#raw: #raw_type)));
        arguments.push(argument);
    }
    let site = signature.needs_site().then(|| quote!(site: &'a abi::Site,));
    let entry = uses_entry(signature).then(|| quote!(entry: &mut abi::Entry<'_>,));
    let question_mark = signature.fallible.then(|| quote!(?));
    let (mut result_type, mut result) = match &signature.output {
        Some(output) => (raw_type(output), convert(output, &format_ident!("result"), into_raw(&output.form))),
        None => (quote!(()), quote!(result)),
    };
    if signature.can_fail() {
        (result_type, result) = (quote!(abi::Result<#result_type>), quote!(Ok(#result)));
    }
    quote! {
        #[inline]
        pub fn call<'a>(cx: &'a abi::Context, #site #entry #(#parameters),*) -> #result_type {
            let result = super::#name(#(#arguments),*) #question_mark;
            #result
        }
    }
}

/// The function that the JIT and the interpreter call. Its signature is the same for all functions.
pub fn invoke(signature: &Signature) -> TokenStream {
    let arguments = sql_inputs(signature).enumerate().map(|(index, input)| match input {
        Input::Rest => {
            quote!(cx.slice(registers[#index..site.arguments().len()].iter().map(|register| register.get())))
        }
        _ => quote!(registers[#index].get()),
    });
    let site = signature.needs_site().then(|| quote!(site,));
    let entry = uses_entry(signature).then(|| quote!(entry.expect("the verifier checks that the kernel has state"),));
    let question_mark = signature.can_fail().then(|| quote!(?));
    quote! {
        fn invoke<'a>(
            cx: &'a abi::Context,
            site: &'a abi::Site,
            entry: Option<&mut abi::Entry<'_>>,
            registers: &mut [abi::Register<'a>],
        ) -> abi::Result<()> {
            registers[0] = abi::Register::new(call(cx, #site #entry #(#arguments),*) #question_mark);
            Ok(())
        }
    }
}

/// The description of `call` that the compiler reads.
pub fn abi(signature: &Signature) -> TokenStream {
    let parameters = sql_inputs(signature).filter_map(|input| match input {
        Input::Operand(operand) => Some(describe(operand, quote!(None))),
        Input::Prepared(ty) => {
            Some(describe(&Operand { form: Form::Text, nullable: false }, quote!(Some(abi::check::<#ty>))))
        }
        _ => None,
    });
    let result = signature.output.as_ref().map(|output| describe(output, quote!(None)));
    let result = result.map_or_else(|| quote!(None), |result| quote!(Some(#result)));
    let variadic = signature.has(|input| matches!(input, Input::Rest));
    let uses_zone = signature.has(|input| matches!(input, Input::Zone));
    let fallible = signature.fallible;
    let (can_fail, needs_site, uses_entry) = (signature.can_fail(), signature.needs_site(), uses_entry(signature));
    quote! {
        abi::Abi {
            parameters: &[#(#parameters),*],
            variadic: #variadic,
            result: #result,
            can_fail: #can_fail,
            fallible: #fallible,
            needs_site: #needs_site,
            uses_entry: #uses_entry,
            uses_zone: #uses_zone,
        }
    }
}

fn uses_entry(signature: &Signature) -> bool {
    signature.has(|input| matches!(input, Input::Entry))
}

fn sql_inputs(signature: &Signature) -> impl Iterator<Item = &Input> {
    signature.inputs.iter().filter(|input| matches!(input, Input::Operand(_) | Input::Prepared(_) | Input::Rest))
}

/// The scalar that a register holds for this form, or `None` for a slice.
fn scalar(form: &Form) -> Option<&str> {
    match form {
        Form::Primitive(name) => Some(name),
        Form::Date | Form::Time => Some("i32"),
        Form::Timestamp | Form::Decimal => Some("i128"),
        Form::Text | Form::Bytes | Form::Value | Form::Nested(_) => None,
    }
}

fn describe(operand: &Operand, check: TokenStream) -> TokenStream {
    let variant = scalar(&operand.form).map_or("Bytes".into(), |name| name[..1].to_uppercase() + &name[1..]);
    let (variant, nullable) = (format_ident!("{variant}"), operand.nullable);
    quote!(abi::Operand { repr: abi::Repr::#variant, nullable: #nullable, check: #check })
}

fn raw_type(operand: &Operand) -> TokenStream {
    let raw = scalar(&operand.form).map(|name| format_ident!("{name}")).map_or(quote!(&'a [u8]), |name| quote!(#name));
    if operand.nullable { quote!(Option<#raw>) } else { raw }
}

/// Applies a conversion, written in terms of `value`, to a variable that may be an `Option`.
fn convert(operand: &Operand, variable: &Ident, conversion: TokenStream) -> TokenStream {
    if operand.nullable {
        quote!(#variable.map(|value| #conversion))
    } else {
        quote!({ let value = #variable; #conversion })
    }
}

fn from_raw(form: &Form, index: usize) -> TokenStream {
    match form {
        Form::Primitive(_) | Form::Bytes => quote!(value),
        Form::Date => quote!(abi::Date::from_days(value)),
        Form::Time => quote!(abi::Time::from_millis(value.into())),
        Form::Timestamp => quote!(abi::Timestamp::from_wide(value)),
        Form::Decimal => quote!(site.decimal(#index, value)),
        Form::Text => quote!(cx.decode(value)),
        Form::Value => quote!(site.value(#index, value)),
        Form::Nested(method) => {
            let method = format_ident!("{method}");
            quote!(site.value(#index, value).#method())
        }
    }
}

fn into_raw(form: &Form) -> TokenStream {
    match form {
        Form::Primitive(_) | Form::Bytes | Form::Nested(_) => quote!(value),
        Form::Date => quote!(value.days()),
        Form::Time => quote!(value.millis()),
        Form::Timestamp => quote!(value.to_wide()),
        Form::Decimal => quote!(value.unscaled()),
        Form::Text => quote!(value.as_bytes()),
        Form::Value => quote!(value.bytes),
    }
}
