//! What the state of a node means, apart from its place in a plan. The compiler derives it from where each column
//! comes from, and a snapshot stores it.

use crate::row::Repr;

/// What a node of a job is. Each number is a hash.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Identity {
    /// Its line in the plan, for people.
    pub label: String,
    /// What it does, to which tables and by which keys. State goes only to a node with the same meaning.
    pub meaning: u64,
    /// The filters below it and the columns that it gives. It tells nodes with one meaning apart.
    pub variant: u64,
    /// The meaning of each sink that its rows reach.
    pub sinks: Vec<u64>,
    /// Whether results depend on what it holds, so that losing that needs the user's consent.
    pub keeps_state: bool,
    /// For each input, the columns of the rows that it keeps. There are none if they are part of its meaning.
    pub inputs: Vec<Vec<KeptColumn>>,
    /// The parts of its accumulator, in the order of their slots.
    pub accumulator: Vec<AccumulatorPart>,
    /// Whether the accumulator takes rows back, and so must have seen all of them.
    pub retracts: bool,
}

/// A column of the rows that an operator keeps.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KeptColumn {
    /// Its name, for people.
    pub name: String,
    /// Its type, and how it comes from the columns of tables.
    pub meaning: u64,
    /// How it is stored.
    pub repr: Repr,
    /// Whether NULL can stand in for it in older rows.
    pub is_nullable: bool,
}

/// Some slots of an accumulator, such as a count or a set of distinct values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AccumulatorPart {
    /// The first call that needs it, for people.
    pub name: String,
    /// What it keeps of which values.
    pub meaning: u64,
    /// The size of its slots.
    pub width: usize,
}

crate::stored_structs! {
    Identity { label, meaning, variant, sinks, keeps_state, inputs, accumulator, retracts }
    KeptColumn { name, meaning, repr, is_nullable }
    AccumulatorPart { name, meaning, width }
}
