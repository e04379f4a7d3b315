//! The Rust types that fill fixed-width slots.

/// A value of fixed width, stored little-endian.
pub trait Scalar: Copy {
    /// Its size in a slot.
    const WIDTH: usize;

    /// Reads it from the first [`Self::WIDTH`] bytes.
    fn read(bytes: &[u8]) -> Self;

    /// Writes it to the first [`Self::WIDTH`] bytes.
    fn write(self, bytes: &mut [u8]);
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Scalar for $number {
            const WIDTH: usize = size_of::<Self>();

            #[inline]
            fn read(bytes: &[u8]) -> Self {
                let mut word = [0; Self::WIDTH];
                word.copy_from_slice(&bytes[..Self::WIDTH]);
                Self::from_le_bytes(word)
            }

            #[inline]
            fn write(self, bytes: &mut [u8]) {
                bytes[..Self::WIDTH].copy_from_slice(&self.to_le_bytes());
            }
        }
    )*};
}
numbers!(i8, i16, i32, i64, i128, u32, u64, f32, f64);

impl Scalar for bool {
    const WIDTH: usize = 1;

    #[inline]
    fn read(bytes: &[u8]) -> Self {
        bytes[0] != 0
    }

    #[inline]
    fn write(self, bytes: &mut [u8]) {
        bytes[0] = self.into();
    }
}
