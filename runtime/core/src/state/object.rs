//! Rust values in state: the accumulators of users' aggregates.

use std::any::Any;

use super::Entry;
use super::arena::Handle;
use crate::error::Result;

/// A value that stays in its Rust form while it is in memory.
pub trait Object: Any + Send {
    /// The value as bytes.
    fn save(&self) -> Result<Vec<u8>>;
}

/// The objects of one shard. A handle is a position, counted from 1.
#[derive(Default)]
pub(super) struct Objects {
    objects: Vec<Option<Box<dyn Object>>>,
    vacant: Vec<Handle>,
}

impl Objects {
    fn insert(&mut self, object: Box<dyn Object>) -> Handle {
        let handle = self.vacant.pop().unwrap_or_else(|| {
            self.objects.push(None);
            Handle(u32::try_from(self.objects.len()).expect("an operator has under 2^32 objects"))
        });
        *self.place(handle) = Some(object);
        handle
    }

    pub fn free(&mut self, handle: Handle) {
        *self.place(handle) = None;
        self.vacant.push(handle);
    }

    #[inline]
    fn place(&mut self, handle: Handle) -> &mut Option<Box<dyn Object>> {
        &mut self.objects[handle.0 as usize - 1]
    }
}

impl Entry<'_> {
    /// The contents of a [`super::Collection::Object`], which start as the default.
    #[inline]
    pub fn object<T: Object + Default>(&mut self, at: usize) -> &mut T {
        let handle = self.root(at).unwrap_or_else(|| {
            let handle = self.heap.objects.insert(Box::<T>::default());
            self.set(at, handle);
            handle
        });
        let object = self.heap.objects.place(handle).as_deref_mut();
        object.and_then(|object| (object as &mut dyn Any).downcast_mut()).expect("a slot serves one function")
    }

    /// The bytes of the object in a slot that has one.
    pub(super) fn save_object(&self, at: usize) -> Result<Vec<u8>> {
        let object = &self.heap.objects.objects[self.get::<Handle>(at).0 as usize - 1];
        object.as_ref().expect("a handle has an object").save()
    }
}
