//! Arrays, maps and rows.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, Hash};

use flinkc_core::value::{Map, begin_array, check_entries, write_map_halves};
use flinkc_core::{DataType, Kind, Value};

use super::place::Slot;
use super::{FromSql, Place, Shape, SqlType, ToSql, argument, misfit};
use crate::{Entries, Result};

/// Appends an array to a buffer.
fn write_array(buffer: &mut Vec<u8>, element: &DataType, mut items: impl ExactSizeIterator<Item: ToSql>) -> Result<()> {
    let (mut writer, mut slots) = begin_array(buffer, element, items.len());
    items.try_for_each(|item| {
        let slot = slots.next().expect("the array has a slot for each item");
        item.write(element, Slot { writer: &mut writer, index: slot.index, offset: slot.offset })
    })
}

/// Writes a `MAP` or `MULTISET`. `are_distinct` tells that no two keys are equal in Rust.
pub fn write_map<K: ToSql, V: ToSql>(
    entries: impl ExactSizeIterator<Item = (K, V)> + Clone,
    are_distinct: bool,
    ty: &DataType,
    place: impl Place,
) -> Result<()> {
    static COUNT: DataType = Kind::Int.not_null();
    let (key, value) = match &ty.kind {
        Kind::Map(key, value) => (&**key, &**value),
        Kind::Multiset(element) => (&**element, &COUNT),
        _ => return Err(misfit("a map", &ty.kind)),
    };
    place.build(|buffer| {
        let (start, mut keys) = (buffer.len(), Ok(()));
        let values = write_map_halves(
            buffer,
            |buffer| keys = write_array(buffer, key, entries.clone().map(|(key, _)| key)),
            |buffer| write_array(buffer, value, entries.clone().map(|(_, value)| value)),
        );
        keys.and(values)?;
        check_entries(&ty.kind, Map::new(key, value, &buffer[start..]), are_distinct)
    })
}

fn read_map<'a, K: FromSql, V: FromSql, M: FromIterator<(K::Item<'a>, V::Item<'a>)>>(
    value: Option<Value<'a>>,
) -> Option<M> {
    value?.map().iter().map(|(key, value)| K::read(key).zip(V::read(value))).collect()
}

impl<T: SqlType> SqlType for [T] {
    const SHAPE: Shape = Shape::Array(&T::SHAPE);
}

impl<T: ToSql> ToSql for [T] {
    fn write(&self, ty: &DataType, place: impl Place) -> Result<()> {
        let Kind::Array(element) = &ty.kind else { return Err(misfit("an array", &ty.kind)) };
        place.build(|buffer| write_array(buffer, element, self.iter()))
    }
}

impl<T: SqlType> SqlType for Vec<T> {
    const SHAPE: Shape = <[T]>::SHAPE;
}

impl<T: ToSql> ToSql for Vec<T> {
    fn write(&self, ty: &DataType, place: impl Place) -> Result<()> {
        self[..].write(ty, place)
    }
}

impl<T: FromSql> FromSql for Vec<T> {
    type Item<'a> = Vec<T::Item<'a>>;

    fn read(value: Option<Value<'_>>) -> Option<Self::Item<'_>> {
        value?.array().iter().map(T::read).collect()
    }
}

impl<K: SqlType, V: SqlType> SqlType for Entries<K, V> {
    const SHAPE: Shape = Shape::Map(&[K::SHAPE, V::SHAPE]);
}

impl<K: ToSql, V: ToSql> ToSql for Entries<K, V> {
    fn write(&self, ty: &DataType, place: impl Place) -> Result<()> {
        write_map(self.0.iter().map(|(key, value)| (key, value)), false, ty, place)
    }
}

impl<K: FromSql, V: FromSql> FromSql for Entries<K, V> {
    type Item<'a> = Entries<K::Item<'a>, V::Item<'a>>;

    fn read(value: Option<Value<'_>>) -> Option<Self::Item<'_>> {
        read_map::<K, V, _>(value).map(Entries)
    }
}

impl<K: SqlType, V: SqlType> SqlType for BTreeMap<K, V> {
    const SHAPE: Shape = Entries::<K, V>::SHAPE;
}

impl<K: ToSql, V: ToSql> ToSql for BTreeMap<K, V> {
    fn write(&self, ty: &DataType, place: impl Place) -> Result<()> {
        write_map(self.iter(), true, ty, place)
    }
}

impl<K: for<'a> FromSql<Item<'a>: Ord>, V: FromSql> FromSql for BTreeMap<K, V> {
    type Item<'a> = BTreeMap<K::Item<'a>, V::Item<'a>>;

    fn read(value: Option<Value<'_>>) -> Option<Self::Item<'_>> {
        read_map::<K, V, _>(value)
    }
}

impl<K: SqlType, V: SqlType, S> SqlType for HashMap<K, V, S> {
    const SHAPE: Shape = Entries::<K, V>::SHAPE;
}

/// Written in the order of the keys, since a retraction must have the same bytes as the row that it takes back.
impl<K: ToSql + Ord, V: ToSql, S> ToSql for HashMap<K, V, S> {
    fn write(&self, ty: &DataType, place: impl Place) -> Result<()> {
        BTreeMap::from_iter(self).write(ty, place)
    }
}

impl<K: for<'a> FromSql<Item<'a>: Eq + Hash>, V: FromSql, S: BuildHasher + Default> FromSql for HashMap<K, V, S> {
    type Item<'a> = HashMap<K::Item<'a>, V::Item<'a>, S>;

    fn read(value: Option<Value<'_>>) -> Option<Self::Item<'_>> {
        read_map::<K, V, _>(value)
    }
}

/// Implements the traits for a tuple of these types, and for each shorter one.
macro_rules! tuples {
    (@one $($T:ident)*) => {
        impl<$($T: SqlType),*> SqlType for ($($T,)*) {
            const SHAPE: Shape = Shape::Row(&[$($T::SHAPE),*]);
        }

        #[allow(non_snake_case, unused_variables)]
        impl<$($T: ToSql),*> ToSql for ($($T,)*) {
            fn write(&self, ty: &DataType, place: impl Place) -> Result<()> {
                let ($($T,)*) = self;
                place.row(ty, |row| {
                    $(row.push($T)?;)*
                    Ok(())
                })
            }
        }

        #[allow(non_snake_case, unused_mut, unused_variables)]
        impl<$($T: FromSql),*> FromSql for ($($T,)*) {
            type Item<'a> = ($($T::Item<'a>,)*);

            fn read(value: Option<Value<'_>>) -> Option<Self::Item<'_>> {
                let mut fields = value?.row().iter();
                Some(($($T::read(fields.next()?)?,)*))
            }

            #[inline]
            fn read_all<'a>(
                mut values: impl ExactSizeIterator<Item = Option<Value<'a>>>,
            ) -> Result<Option<Self::Item<'a>>> {
                if values.len() == 1 {
                    return argument::<Self>(values.next().flatten());
                }
                $(let Some($T) = argument::<$T>(values.next().flatten())? else { return Ok(None) };)*
                Ok(Some(($($T,)*)))
            }
        }
    };
    () => { tuples!(@one); };
    ($First:ident $($T:ident)*) => {
        tuples!(@one $First $($T)*);
        tuples!($($T)*);
    };
}
tuples!(A B C D E F G H I J K L);
