//! Reads what a function takes and returns from its Rust signature.

use quote::ToTokens;
use syn::{FnArg, GenericArgument, PathArguments, ReturnType, Type};

pub struct Signature {
    pub inputs: Vec<Input>,
    pub output: Option<Operand>,
    pub fallible: bool,
}

pub enum Input {
    Context,
    Zone,
    Entry,
    Site,
    Operand(Operand),
    /// A text argument that is turned into this type once.
    Prepared(Box<Type>),
    Rest,
}

pub struct Operand {
    pub form: Form,
    pub nullable: bool,
}

/// The Rust type that holds a SQL value.
pub enum Form {
    /// `bool`, `i32` and their like, by name.
    Primitive(String),
    Date,
    Time,
    Timestamp,
    Decimal,
    Text,
    Bytes,
    Value,
    /// `Array`, `Map` or `Row`, by the method of `Value` that makes it.
    Nested(String),
}

impl Signature {
    pub fn of(signature: &syn::Signature) -> syn::Result<Self> {
        let input = |argument: &FnArg| match argument {
            FnArg::Typed(typed) => input(&typed.ty),
            FnArg::Receiver(receiver) => Err(unsupported(receiver)),
        };
        let inputs = signature.inputs.iter().map(input).collect::<syn::Result<_>>()?;
        let ReturnType::Type(_, ty) = &signature.output else {
            return Ok(Self { inputs, output: None, fallible: false });
        };
        let (fallible, ty) = unwrap(ty, "Result");
        if matches!(ty, Type::Tuple(unit) if unit.elems.is_empty()) {
            return Ok(Self { inputs, output: None, fallible });
        }
        let output = operand(ty).filter(|output| !matches!(output.form, Form::Nested(_)));
        Ok(Self { inputs, output: Some(output.ok_or_else(|| unsupported(ty))?), fallible })
    }

    pub fn has(&self, test: impl Fn(&Input) -> bool) -> bool {
        self.inputs.iter().any(test)
    }

    /// Whether `call` returns a `Result`.
    pub fn can_fail(&self) -> bool {
        self.fallible || self.has(|input| matches!(input, Input::Prepared(_)))
    }

    /// Whether `call` needs the types of its arguments, or a place to keep what it prepared.
    pub fn needs_site(&self) -> bool {
        self.has(|input| match input {
            Input::Site | Input::Prepared(_) | Input::Rest => true,
            Input::Operand(operand) => matches!(operand.form, Form::Decimal | Form::Value | Form::Nested(_)),
            Input::Context | Input::Zone | Input::Entry => false,
        })
    }
}

fn input(ty: &Type) -> syn::Result<Input> {
    if let Some(operand) = operand(ty) {
        return Ok(Input::Operand(operand));
    }
    match ty {
        Type::Reference(reference) => Ok(match name(&reference.elem).as_deref() {
            Some("Context") => Input::Context,
            Some("Zone") => Input::Zone,
            Some("Entry") => Input::Entry,
            Some("Site") => Input::Site,
            _ => Input::Prepared(reference.elem.clone()),
        }),
        _ if name(ty).as_deref() == Some("Rest") => Ok(Input::Rest),
        _ => Err(unsupported(ty)),
    }
}

fn operand(ty: &Type) -> Option<Operand> {
    let (nullable, ty) = unwrap(ty, "Option");
    let form = match ty {
        Type::Reference(reference) if matches!(*reference.elem, Type::Slice(_)) => Form::Bytes,
        Type::Reference(reference) => name(&reference.elem).filter(|name| name == "str").map(|_| Form::Text)?,
        _ => match name(ty)?.as_str() {
            name @ ("bool" | "i8" | "i16" | "i32" | "i64" | "i128" | "f32" | "f64") => Form::Primitive(name.into()),
            name @ ("Array" | "Map" | "Row") => Form::Nested(name.to_lowercase()),
            "Date" => Form::Date,
            "Time" => Form::Time,
            "Timestamp" => Form::Timestamp,
            "Decimal" => Form::Decimal,
            "Value" => Form::Value,
            _ => return None,
        },
    };
    Some(Operand { form, nullable })
}

fn name(ty: &Type) -> Option<String> {
    let Type::Path(path) = ty else { return None };
    Some(path.path.segments.last()?.ident.to_string())
}

/// Whether `ty` is `wrapper<T>`, and that `T` or else `ty` itself.
fn unwrap<'a>(ty: &'a Type, wrapper: &str) -> (bool, &'a Type) {
    if let Type::Path(path) = ty
        && let Some(segment) = path.path.segments.last().filter(|segment| segment.ident == wrapper)
        && let PathArguments::AngleBracketed(arguments) = &segment.arguments
        && let Some(GenericArgument::Type(inner)) = arguments.args.first()
    {
        return (true, inner);
    }
    (false, ty)
}

fn unsupported(place: impl ToTokens) -> syn::Error {
    syn::Error::new_spanned(place, "a SQL function cannot use this type; `flinkc_functions` lists those that it can")
}
