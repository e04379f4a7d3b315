//! Rust values in state: the accumulators of users' aggregates.
//!
//! An object's slot holds its saved bytes, as a [`super::Collection::Value`] does. Those are out of date while the
//! object is in use, and are written again before a checkpoint and when too many objects are in use.

use std::any::Any;

use foldhash::HashMap;

use super::arena::Handle;
use super::{Entry, KeyedState};
use crate::error::Result;

/// A value that stays in its Rust form while it is in use.
pub trait Object: Any + Send {
    /// The value as bytes.
    fn save(&self) -> Result<Vec<u8>>;

    /// The value that gave these bytes.
    fn load(saved: &[u8]) -> Result<Self>
    where
        Self: Sized;
}

/// The objects in use, by their record and slot.
pub(super) type Objects = HashMap<(Handle, u32), Box<dyn Object>>;

impl Entry<'_> {
    /// The contents of a [`super::Collection::Object`], which start as the default.
    #[inline]
    pub fn object<T: Object + Default>(&mut self, at: usize) -> Result<&mut T> {
        let place = (self.record, at as u32);
        if !self.heap.objects.contains_key(&place) {
            let object = self.value(at).map_or_else(|| Ok(T::default()), T::load)?;
            self.set_value(at, &[]);
            self.heap.objects.insert(place, Box::new(object));
        }
        let object = self.heap.objects.get_mut(&place);
        Ok(object
            .and_then(|object| (&mut **object as &mut dyn Any).downcast_mut())
            .expect("a slot serves one function"))
    }

    /// The bytes of the object in a slot that has one.
    pub(super) fn save_object(&self, at: usize) -> Result<Vec<u8>> {
        let saved = || Ok(self.value(at).unwrap_or_default().to_vec());
        self.heap.objects.get(&(self.record, at as u32)).map_or_else(saved, |object| object.save())
    }
}

impl KeyedState {
    /// Turns all objects into bytes, if more than so many are in use.
    pub fn put_objects_away(&mut self, most: usize) -> Result<()> {
        if self.heap.objects.len() <= most {
            return Ok(());
        }
        std::mem::take(&mut self.heap.objects).into_iter().try_for_each(|((record, at), object)| {
            object.save().map(|saved| self.entry_at(record).1.set_value(at as usize, &saved))
        })
    }
}
