//! What the compiler knows about a function, and how a kernel calls it.

mod register;
mod site;

pub use flinkc_core::row::Repr;
pub use flinkc_core::state::Entry;
pub use flinkc_core::types::{Date, Time, Timestamp};
pub use flinkc_core::{Context, Result};
use flinkc_core::{DataType, Value};
pub use register::{Raw, Register};
pub use site::{Prepare, Rest, Site, check};

/// Functions that share a section of the reference.
pub struct Group {
    /// The section's heading.
    pub title: &'static str,
    /// Its functions.
    pub functions: &'static [&'static Function],
}

/// Defines a module's `GROUP` from its title and the paths of its functions.
#[macro_export]
#[doc(hidden)]
macro_rules! group {
    ($title:literal: $($($function:ident)::+),* $(,)?) => {
        #[doc = concat!("The section \"", $title, "\" of the reference.")]
        pub static GROUP: $crate::declaration::Group =
            $crate::declaration::Group { title: $title, functions: &[$(&$($function)::+::DECLARATION),*] };
    };
}

/// A declaration, made by `#[function]`.
pub struct Function {
    /// The module that holds this declaration and its `call`.
    pub path: &'static str,
    /// Its SQL signatures.
    pub signatures: &'static [&'static str],
    /// How the reference writes a call, if not as the signatures do.
    pub syntax: Option<&'static str>,
    /// Its doc comment.
    pub doc: &'static str,
    /// Expressions, each with what it prints.
    pub examples: &'static [(&'static str, &'static str)],
    /// The rule for its result's type, if the signature cannot state it.
    pub returns: Option<ResultRule>,
    /// Whether equal arguments can give different results.
    pub volatile: bool,
    /// What `call` takes and returns.
    pub abi: Abi,
    /// `call`, behind a signature that all functions share.
    pub invoke: Invoke,
}

/// The signature through which the JIT and the interpreter call any function. The result replaces the first
/// register, so there is at least one.
pub type Invoke = for<'a> fn(&'a Context, &'a Site, Option<&mut Entry<'_>>, &mut [Register<'a>]) -> Result<()>;

/// Computes a result's type from the arguments after their implicit casts, or refuses them.
/// The validator sets the outermost nullability itself, from the Rust signature.
pub type ResultRule = fn(&[Argument<'_>]) -> Result<DataType>;

/// An argument as a [`ResultRule`] sees it.
#[derive(Clone, Copy, Debug)]
pub struct Argument<'a> {
    /// Its type.
    pub ty: &'a DataType,
    /// Its value, if it is a literal other than NULL.
    pub constant: Option<Value<'a>>,
}

/// The shape of a function's `call(cx, [site], [entry], parameters.., [rest])`.
#[derive(Debug)]
pub struct Abi {
    /// The parameters before any repeated one.
    pub parameters: &'static [Operand],
    /// Whether further arguments follow, as a slice of encoded values that may be NULL.
    pub variadic: bool,
    /// The result, if there is one.
    pub result: Option<Operand>,
    /// Whether `call` returns a `Result`.
    pub can_fail: bool,
    /// Whether it can fail even once its prepared parameters have been accepted.
    pub fallible: bool,
    /// Whether `call` takes a [`Site`].
    pub needs_site: bool,
    /// Whether `call` takes a key's state.
    pub uses_entry: bool,
    /// Whether the result depends on the session's time zone.
    pub uses_zone: bool,
}

/// A parameter or result of `call`.
#[derive(Clone, Copy, Debug)]
pub struct Operand {
    /// Its register's type. With [`Repr::Bytes`], a value of any type travels in its encoded form.
    pub repr: Repr,
    /// Whether it is an `Option`.
    pub nullable: bool,
    /// For a prepared parameter, tells whether a constant can be prepared.
    pub check: Option<fn(&str) -> Result<()>>,
}

impl Abi {
    /// Whether a call can fail, given which of its arguments are constants that have been checked.
    pub fn can_fail_with(&self, is_constant: impl Fn(usize) -> bool) -> bool {
        let prepares_later = |(index, parameter): (usize, &Operand)| parameter.check.is_some() && !is_constant(index);
        self.fallible || self.parameters.iter().enumerate().any(prepares_later)
    }

    /// The parameter that takes the argument at `index`.
    pub fn parameter(&self, index: usize) -> Operand {
        self.parameters.get(index).copied().unwrap_or(Operand { repr: Repr::Bytes, nullable: true, check: None })
    }
}

impl Function {
    /// Its first SQL name, or else its Rust name.
    pub fn name(&self) -> &'static str {
        let rust_name = || self.path.rsplit("::").next().unwrap_or(self.path);
        self.signatures.first().map_or_else(rust_name, |signature| name_of(signature))
    }
}

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        self.path == other.path
    }
}

impl Eq for Function {}

impl std::hash::Hash for Function {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.path.hash(state);
    }
}

impl std::fmt::Debug for Function {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.path)
    }
}

/// The function's name in a signature.
pub fn name_of(signature: &str) -> &str {
    signature.split_once('(').map_or(signature, |(name, _)| name)
}
