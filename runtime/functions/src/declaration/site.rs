//! What one call in a query keeps from row to row.

use std::any::Any;
use std::cell::{RefCell, RefMut};

use flinkc_core::types::Decimal;
use flinkc_core::{DataType, Kind, Result, Value, bytes};

use crate::user::Implementation;

/// An argument that is worth parsing ahead of its use, such as a regular expression or a date pattern.
pub trait Prepare: Sized + Send + 'static {
    /// Parses the argument. If it is a literal, an error here is a compile error.
    fn prepare(text: &str) -> Result<Self>;
}

/// Whether `text` can be prepared as a `T`.
pub fn check<T: Prepare>(text: &str) -> Result<()> {
    T::prepare(text).map(drop)
}

/// The types at one call, and the arguments that it has prepared.
pub struct Site {
    arguments: Vec<DataType>,
    result: DataType,
    prepared: Vec<RefCell<Option<Prepared>>>,
    implementation: Option<Implementation>,
}

struct Prepared {
    text: Vec<u8>,
    value: Box<dyn Any + Send>,
}

impl Prepared {
    #[cold]
    fn new<T: Prepare>(text: &[u8]) -> Result<Self> {
        Ok(Self { text: text.to_vec(), value: Box::new(T::prepare(&String::from_utf8_lossy(text))?) })
    }
}

impl Site {
    /// The site of a call with these types.
    pub fn new(arguments: Vec<DataType>, result: DataType) -> Self {
        Self {
            prepared: arguments.iter().map(|_| RefCell::new(None)).collect(),
            arguments,
            result,
            implementation: None,
        }
    }

    /// The same site, for a call of a user's function.
    #[must_use]
    pub fn linked(self, implementation: Option<Implementation>) -> Self {
        Self { implementation, ..self }
    }

    /// The user's function that is called here.
    #[inline]
    pub fn implementation(&self) -> Option<&Implementation> {
        self.implementation.as_ref()
    }

    /// The type of each argument.
    #[inline]
    pub fn arguments(&self) -> &[DataType] {
        &self.arguments
    }

    /// The type of the result.
    #[inline]
    pub fn result(&self) -> &DataType {
        &self.result
    }

    /// The argument at `index`, from its encoded form.
    #[inline]
    pub fn value<'a>(&'a self, index: usize, bytes: &'a [u8]) -> Value<'a> {
        Value::new(&self.arguments[index], bytes)
    }

    /// The exact number at `index`, from its digits.
    #[inline]
    pub fn decimal(&self, index: usize, unscaled: i128) -> Decimal {
        Decimal::new(unscaled, if let Kind::Decimal(_, scale) = self.arguments[index].kind { scale } else { 0 })
    }

    /// The arguments from `index` on.
    #[inline]
    pub fn rest<'a, 'b>(&'a self, index: usize, values: &'b [Option<&'a [u8]>]) -> Rest<'a, 'b> {
        Rest { types: &self.arguments[index..], values }
    }

    /// The argument at `index`, parsed only if its text differs from the last call's.
    #[inline(always)]
    pub fn prepared<T: Prepare>(&self, index: usize, text: &[u8]) -> Result<RefMut<'_, T>> {
        let mut cached = self.prepared[index].borrow_mut();
        if cached.as_ref().is_none_or(|cached| !bytes::equal(text, &cached.text)) {
            *cached = Some(Prepared::new::<T>(text)?);
        }
        Ok(RefMut::map(cached, |cached| {
            cached.as_mut().and_then(|cached| cached.value.downcast_mut()).expect("a site serves one function")
        }))
    }
}

/// The arguments of a repeated parameter.
#[derive(Clone, Copy)]
pub struct Rest<'a, 'b> {
    types: &'a [DataType],
    values: &'b [Option<&'a [u8]>],
}

impl<'a, 'b> Rest<'a, 'b> {
    /// The arguments in their encoded form.
    #[inline]
    pub fn encoded(self) -> &'b [Option<&'a [u8]>] {
        self.values
    }

    /// Each argument, in order.
    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = Option<Value<'a>>> + DoubleEndedIterator + Clone {
        self.types.iter().zip(self.values).map(|(ty, bytes)| bytes.map(|bytes| Value::new(ty, bytes)))
    }
}
