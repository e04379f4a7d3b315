//! The state of the current key. What is read is an owned value, so that the state can change while it is in use.

use std::marker::PhantomData;

use flinkc_core::operator::{StateDeclaration, Turn};
use flinkc_core::state::Collection;
use flinkc_core::value::{Value, write_sort_key};

use super::{Context, check, encode, encode_row, fields, find, read};
use crate::{Error, FromSql, Result, ToSql};

/// A Rust type that state can hold: one that borrows nothing, such as `String` and unlike `&str`.
pub trait Stored: ToSql + for<'a> FromSql<Item<'a> = Self> {}

impl<T: ToSql + for<'a> FromSql<Item<'a> = T>> Stored for T {}

/// One declared state. Its values are rows: the value, and in a map then the key.
struct Handle<'c, 'b> {
    turn: &'c mut Turn<'b>,
    at: usize,
    declaration: &'b StateDeclaration,
}

/// One value, or none.
pub struct ValueState<'c, 'b, T>(Handle<'c, 'b>, PhantomData<T>);

/// Values in the order in which they were added.
pub struct ListState<'c, 'b, T>(Handle<'c, 'b>, PhantomData<T>);

/// Values by keys, in the order of those.
pub struct MapState<'c, 'b, K, V>(Handle<'c, 'b>, PhantomData<(K, V)>);

impl<'b> Context<'_, 'b> {
    /// The state that was declared with `value_state`.
    pub fn value<T: Stored>(&mut self, name: &str) -> Result<ValueState<'_, 'b, T>> {
        Ok(ValueState(self.handle::<T>(name, Collection::Value, "value")?, PhantomData))
    }

    /// The state that was declared with `list_state`.
    pub fn list<T: Stored>(&mut self, name: &str) -> Result<ListState<'_, 'b, T>> {
        Ok(ListState(self.handle::<T>(name, Collection::List, "list")?, PhantomData))
    }

    /// The state that was declared with `map_state`.
    pub fn map<K: Stored, V: Stored>(&mut self, name: &str) -> Result<MapState<'_, 'b, K, V>> {
        let handle = self.handle::<V>(name, Collection::OrderedMap, "map")?;
        check::<K>(&fields(&handle.declaration.ty)[1].ty.kind).map_err(|error| handle.blame(error))?;
        Ok(MapState(handle, PhantomData))
    }

    fn handle<T: Stored>(&mut self, name: &str, collection: Collection, sort: &str) -> Result<Handle<'_, 'b>> {
        let states = &self.0.options.states;
        let position = find("state", name, states.iter().map(|state| &state.name))?;
        let handle = Handle { turn: self.0, at: Turn::slot(position), declaration: &states[position] };
        let checked = match handle.declaration.collection == collection {
            true => check::<T>(&fields(&handle.declaration.ty)[0].ty.kind),
            false => Err(Error::new(format!("it is not declared as a {sort}"))),
        };
        checked.map_err(|error| handle.blame(error)).map(|()| handle)
    }
}

impl<'b> Handle<'_, 'b> {
    fn blame(&self, error: Error) -> Error {
        error.at(format_args!("the state `{}`", self.declaration.name))
    }

    fn decode<T: Stored>(&self, row: &[u8], field: usize) -> Result<T> {
        let ty = &self.declaration.ty;
        read::<T>(&fields(ty)[field].ty.kind, Value::new(ty, row).row().get(field)).map_err(|error| self.blame(error))
    }

    fn encode(&self, value: &impl ToSql, key: Option<&impl ToSql>) -> Result<&'b [u8]> {
        let row = encode_row(self.turn.cx, &self.declaration.ty, |row| {
            row.push(value).and_then(|()| key.map_or(Ok(()), |key| row.push(key)))
        });
        row.map_err(|error| self.blame(error))
    }

    fn sort_key(&self, key: &impl ToSql) -> Result<&'b [u8]> {
        let ty = &fields(&self.declaration.ty)[1].ty;
        let key = encode(self.turn.cx, ty, key).map_err(|error| self.blame(error))?;
        Ok(self.turn.cx.build(|out| write_sort_key(out, key.map(|bytes| Value::new(ty, bytes)))))
    }

    fn clear(&mut self) {
        self.turn.entry.clear(self.at, self.declaration.collection);
    }
}

impl<T: Stored> ValueState<'_, '_, T> {
    /// The value, if it has been set.
    pub fn get(&self) -> Result<Option<T>> {
        self.0.turn.entry.value(self.0.at).map(|row| self.0.decode(row, 0)).transpose()
    }

    /// Replaces the value.
    pub fn set(&mut self, value: T) -> Result<()> {
        self.0.encode(&value, None::<&T>).map(|row| self.0.turn.entry.set_value(self.0.at, row))
    }

    /// Forgets the value. A key without state and timers takes no memory.
    pub fn clear(&mut self) {
        self.0.clear();
    }
}

impl<T: Stored> ListState<'_, '_, T> {
    /// All values, oldest first.
    pub fn get(&self) -> Result<Vec<T>> {
        self.0.turn.entry.members(self.0.at).map(|(row, _)| self.0.decode(row, 0)).collect()
    }

    /// Adds a value at the end.
    pub fn push(&mut self, value: T) -> Result<()> {
        self.0.encode(&value, None::<&T>).map(|row| self.0.turn.entry.push(self.0.at, row))
    }

    /// Forgets all values.
    pub fn clear(&mut self) {
        self.0.clear();
    }
}

impl<K: Stored, V: Stored> MapState<'_, '_, K, V> {
    /// The value of a key.
    pub fn get(&self, key: &K) -> Result<Option<V>> {
        let key = self.0.sort_key(key)?;
        let found = self.0.turn.entry.ordered_seek(self.0.at, key).next().filter(|(found, ..)| *found == key);
        found.map(|(_, row, _)| self.0.decode(row, 0)).transpose()
    }

    /// Gives a key a value.
    pub fn insert(&mut self, key: K, value: V) -> Result<()> {
        let (row, key) = (self.0.encode(&value, Some(&key))?, self.0.sort_key(&key)?);
        self.0.turn.entry.ordered_remove(self.0.at, key);
        self.0.turn.entry.ordered_add(self.0.at, key, row);
        Ok(())
    }

    /// Forgets a key.
    pub fn remove(&mut self, key: &K) -> Result<()> {
        self.0.sort_key(key).map(|key| self.0.turn.entry.ordered_remove(self.0.at, key))
    }

    /// Each key with its value, from the least key on.
    pub fn entries(&self) -> impl Iterator<Item = Result<(K, V)>> {
        let entries = self.0.turn.entry.ordered_from(self.0.at, 0);
        entries.map(|(_, row, _)| Ok((self.0.decode(row, 1)?, self.0.decode(row, 0)?)))
    }

    /// Forgets all keys.
    pub fn clear(&mut self) {
        self.0.clear();
    }
}
