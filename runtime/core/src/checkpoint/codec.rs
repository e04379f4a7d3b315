//! How plain data is stored: numbers as LEB128, signed ones after zigzag, a list after its length, and the fields of
//! a struct in order. `docs/checkpoint-format.md` depends on all of it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use crate::error::{Error, Outlook, Result};
use crate::row::Repr;
use crate::state::Collection;
use crate::varint;

/// A value that can be stored.
pub trait Codec: Sized {
    /// Appends its bytes.
    fn write(&self, out: &mut Vec<u8>);

    /// Takes it from the start of `input`, unless that is malformed.
    fn read(input: &mut &[u8]) -> Option<Self>;
}

/// The bytes of a value.
pub fn encode(value: &impl Codec) -> Vec<u8> {
    let mut out = Vec::new();
    value.write(&mut out);
    out
}

/// The value that is all of these bytes.
pub fn decode<T: Codec>(mut bytes: &[u8]) -> Result<T> {
    T::read(&mut bytes).filter(|_| bytes.is_empty()).ok_or_else(|| Error::new("the saved state is malformed"))
}

/// Appends the number of an enum's variant, and then what that holds.
pub fn write_variant(variant: u8, value: &impl Codec, out: &mut Vec<u8>) {
    out.push(variant);
    value.write(out);
}

/// Appends what an `Option<Vec<u8>>` would, without owning the bytes.
#[inline]
pub fn write_optional_bytes(bytes: Option<&[u8]>, out: &mut Vec<u8>) {
    bytes.map(<[u8]>::len).write(out);
    out.extend_from_slice(bytes.unwrap_or_default());
}

/// Takes what [`write_optional_bytes`] has appended, unless that is malformed.
#[inline]
pub fn read_optional_bytes<'a>(input: &mut &'a [u8]) -> Option<Option<&'a [u8]>> {
    Option::<usize>::read(input)?.map_or(Some(None), |length| input.split_off(..length).map(Some))
}

/// Implements [`Codec`] for structs, by these fields in this order.
#[macro_export]
macro_rules! stored_structs {
    ($($name:ident { $($field:tt),* })*) => {$(
        impl $crate::checkpoint::codec::Codec for $name {
            fn write(&self, out: &mut Vec<u8>) {
                $($crate::checkpoint::codec::Codec::write(&self.$field, out);)*
            }

            fn read(input: &mut &[u8]) -> Option<Self> {
                Some(Self { $($field: $crate::checkpoint::codec::Codec::read(input)?),* })
            }
        }
    )*};
}

impl Codec for u8 {
    fn write(&self, out: &mut Vec<u8>) {
        out.push(*self);
    }

    fn read(input: &mut &[u8]) -> Option<Self> {
        input.split_off_first().copied()
    }
}

impl Codec for u64 {
    fn write(&self, out: &mut Vec<u8>) {
        varint::write(out, *self);
    }

    fn read(input: &mut &[u8]) -> Option<Self> {
        varint::read(input)
    }
}

/// Implements [`Codec`] for types that are stored as another.
macro_rules! stored_as {
    ($($ty:ty => $stored:ty, $to:expr, $from:expr;)*) => {$(
        impl Codec for $ty {
            fn write(&self, out: &mut Vec<u8>) {
                let to: fn(&Self) -> $stored = $to;
                to(self).write(out);
            }

            fn read(input: &mut &[u8]) -> Option<Self> {
                <$stored>::read(input).and_then($from)
            }
        }
    )*};
}

const REPRS: [Repr; 9] = {
    use Repr::*;
    [Bool, I8, I16, I32, I64, I128, F32, F64, Bytes]
};
const COLLECTIONS: [Collection; 7] = {
    use Collection::*;
    [Value, Object, List, Multiset, TalliedMultiset, OrderedMap, DatedMultiset]
};
const OUTLOOKS: [Outlook; 4] = [Outlook::Unknown, Outlook::Passing, Outlook::Lasting, Outlook::ClosedOutput];

fn position_in<T: PartialEq>(variants: &[T], variant: &T) -> usize {
    variants.iter().position(|other| other == variant).expect("every variant is listed")
}

stored_as! {
    bool => u8, |&flag| flag.into(), |byte| (byte < 2).then_some(byte == 1);
    u32 => u64, |&number| number.into(), |number| number.try_into().ok();
    usize => u64, |&number| number as u64, |number| number.try_into().ok();
    i64 => u64, |&number| varint::zigzag(number), |bits| Some(varint::unzigzag(bits));
    String => Vec<u8>, |text| text.as_bytes().into(), |bytes| String::from_utf8(bytes).ok();
    PathBuf => Vec<u8>, |path| path.as_os_str().as_encoded_bytes().into(), path_of;
    i32 => i64, |&number| number.into(), |number| number.try_into().ok();
    Outlook => usize, |outlook| position_in(&OUTLOOKS, outlook), |position| OUTLOOKS.get(position).copied();
    Repr => usize, |repr| position_in(&REPRS, repr), |position| REPRS.get(position).copied();
    Collection => usize, |kind| position_in(&COLLECTIONS, kind), |position| COLLECTIONS.get(position).copied();
}

fn path_of(bytes: Vec<u8>) -> Option<PathBuf> {
    #[cfg(unix)]
    return Some(<std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(bytes).into());
    #[cfg(not(unix))]
    String::from_utf8(bytes).ok().map(Into::into)
}

impl<T: Codec> Codec for Arc<T> {
    fn write(&self, out: &mut Vec<u8>) {
        T::write(self, out);
    }

    fn read(input: &mut &[u8]) -> Option<Self> {
        T::read(input).map(Self::new)
    }
}

impl<T: Codec> Codec for Option<T> {
    fn write(&self, out: &mut Vec<u8>) {
        self.is_some().write(out);
        self.iter().for_each(|value| value.write(out));
    }

    fn read(input: &mut &[u8]) -> Option<Self> {
        if bool::read(input)? { T::read(input).map(Some) } else { Some(None) }
    }
}

impl<A: Codec, B: Codec> Codec for (A, B) {
    fn write(&self, out: &mut Vec<u8>) {
        self.0.write(out);
        self.1.write(out);
    }

    fn read(input: &mut &[u8]) -> Option<Self> {
        Some((A::read(input)?, B::read(input)?))
    }
}

impl Codec for Error {
    fn write(&self, out: &mut Vec<u8>) {
        ((self.message().to_owned(), self.help().map(String::from)), self.outlook()).write(out);
    }

    fn read(input: &mut &[u8]) -> Option<Self> {
        let ((message, help), outlook): ((String, Option<String>), Outlook) = Codec::read(input)?;
        Some(help.into_iter().fold(Self::new(message), Self::with_help).with_outlook(outlook))
    }
}

impl<T: Codec> Codec for Result<T> {
    fn write(&self, out: &mut Vec<u8>) {
        match self {
            Ok(value) => write_variant(1, value, out),
            Err(error) => write_variant(0, error, out),
        }
    }

    fn read(input: &mut &[u8]) -> Option<Self> {
        if bool::read(input)? { T::read(input).map(Ok) } else { Error::read(input).map(Err) }
    }
}

fn read_list<T: Codec, L: FromIterator<T>>(input: &mut &[u8]) -> Option<L> {
    (0..usize::read(input)?).map(|_| T::read(input)).collect()
}

impl<T: Codec> Codec for Vec<T> {
    fn write(&self, out: &mut Vec<u8>) {
        self.len().write(out);
        self.iter().for_each(|item| item.write(out));
    }

    fn read(input: &mut &[u8]) -> Option<Self> {
        read_list(input)
    }
}

impl<T: Codec + Ord> Codec for BTreeSet<T> {
    fn write(&self, out: &mut Vec<u8>) {
        self.len().write(out);
        self.iter().for_each(|item| item.write(out));
    }

    fn read(input: &mut &[u8]) -> Option<Self> {
        read_list(input)
    }
}

impl<K: Codec + Ord, V: Codec> Codec for BTreeMap<K, V> {
    fn write(&self, out: &mut Vec<u8>) {
        self.len().write(out);
        for (key, value) in self {
            key.write(out);
            value.write(out);
        }
    }

    fn read(input: &mut &[u8]) -> Option<Self> {
        read_list::<(K, V), _>(input)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bytes_are_as_documented_and_no_part_of_them_decodes() {
        let value = (vec![(300u64, -2i64), (u64::MAX, i64::MIN)], Some(String::from("é")));
        let bytes = encode(&value);
        assert_eq!(bytes[..4], [2, 0xac, 0x02, 3]);
        assert_eq!(decode(&bytes), Ok(value));
        assert!((0..bytes.len()).all(|end| decode::<(Vec<(u64, i64)>, Option<String>)>(&bytes[..end]).is_err()));
    }
}
