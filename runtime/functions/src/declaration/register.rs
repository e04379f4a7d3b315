//! Arguments and results in a form that machine code can fill.

use std::marker::PhantomData;

/// NULL, a scalar of up to 128 bits, or a slice. It carries no type: the declaration says what it holds.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Register<'a> {
    /// The scalar's low bits, or the slice's address.
    low: u64,
    /// The scalar's high bits, or the slice's length.
    high: u64,
    tag: u64,
    borrow: PhantomData<&'a [u8]>,
}

impl<'a> Register<'a> {
    /// The tag of NULL. Machine code writes a register as three words: low, high and tag.
    pub const NULL_TAG: u64 = 0;
    /// The tag of a scalar.
    pub const SCALAR_TAG: u64 = 1;
    /// The tag of a slice.
    pub const SLICE_TAG: u64 = 2;
    /// NULL, which reads as zero or as an empty slice.
    pub const NULL: Self = Self { low: 0, high: 0, tag: Self::NULL_TAG, borrow: PhantomData };

    /// A register that holds `value`.
    #[inline]
    pub fn new(value: impl Raw<'a>) -> Self {
        value.store()
    }

    /// The value, read as a `T`.
    #[inline]
    pub fn get<T: Raw<'a>>(self) -> T {
        T::load(self)
    }

    /// Whether it holds NULL.
    #[inline]
    pub fn is_null(self) -> bool {
        self.tag == Self::NULL_TAG
    }
}

/// A type that a register can hold.
pub trait Raw<'a> {
    /// Puts the value in a register.
    fn store(self) -> Register<'a>;

    /// Takes the value from a register.
    fn load(register: Register<'a>) -> Self;
}

impl<'a> Raw<'a> for i128 {
    #[inline]
    fn store(self) -> Register<'a> {
        Register { low: self as u64, high: (self >> 64) as u64, tag: Register::SCALAR_TAG, borrow: PhantomData }
    }

    #[inline]
    fn load(register: Register<'a>) -> Self {
        Self::from(register.high) << 64 | Self::from(register.low)
    }
}

macro_rules! scalars {
    ($($scalar:ty: $to_bits:expr, $from_bits:expr;)*) => {$(
        impl<'a> Raw<'a> for $scalar {
            #[inline]
            fn store(self) -> Register<'a> {
                i128::from($to_bits(self)).store()
            }

            #[inline]
            fn load(register: Register<'a>) -> Self {
                $from_bits(register.low)
            }
        }
    )*};
}
scalars! {
    bool: u8::from, |bits| bits as u8 != 0;
    i8: i64::from, |bits| bits as i8;
    i16: i64::from, |bits| bits as i16;
    i32: i64::from, |bits| bits as i32;
    i64: i64::from, |bits| bits as i64;
    f32: f32::to_bits, |bits| f32::from_bits(bits as u32);
    f64: f64::to_bits, f64::from_bits;
    (): |()| 0, |_| ();
}

impl<'a> Raw<'a> for &'a [u8] {
    #[inline]
    fn store(self) -> Register<'a> {
        let address = self.as_ptr().expose_provenance() as u64;
        Register { low: address, high: self.len() as u64, tag: Register::SLICE_TAG, borrow: PhantomData }
    }

    #[inline]
    fn load(register: Register<'a>) -> Self {
        // Machine code may give an empty slice any address.
        if register.tag != Register::SLICE_TAG || register.high == 0 {
            return &[];
        }
        let address = std::ptr::with_exposed_provenance(register.low as usize);
        // SAFETY: a register has this tag only when it was made from a slice that lives for `'a`.
        unsafe { std::slice::from_raw_parts(address, register.high as usize) }
    }
}

impl<'a, T: Raw<'a>> Raw<'a> for Option<T> {
    #[inline]
    fn store(self) -> Register<'a> {
        self.map_or(Register::NULL, T::store)
    }

    #[inline]
    fn load(register: Register<'a>) -> Self {
        (!register.is_null()).then(|| T::load(register))
    }
}
