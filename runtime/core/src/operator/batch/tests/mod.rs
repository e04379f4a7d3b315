//! Each operator against brute force, on seeded random rows of integers, in memory and with next to none.

mod aggregate;
mod join;
mod over;

use std::sync::Arc;

use fastrand::Rng;

use super::*;
use crate::context::{Context, Environment};
use crate::error::Result;
use crate::kernel::Transform;
use crate::operator::{Operator, Output, Signal};
use crate::row::{self, Batch, Layout, Repr, RowKind, RowWriter};
use crate::types::Kind;
use crate::value::{Collation, Direction};

type Row = Vec<Option<i64>>;

const TINY: u64 = 1;
const SMALL: u64 = 64 << 10;
const AMPLE: u64 = 1 << 30;

fn layout(width: usize) -> Layout {
    Layout::new(vec![Repr::I64; width])
}

fn pack(row: &[Option<i64>]) -> Vec<u8> {
    let (layout, mut bytes) = (layout(row.len()), Vec::new());
    let mut writer = RowWriter::new(&mut bytes, layout.fixed_size());
    for (&slot, field) in layout.slots().iter().zip(row) {
        writer.set_field(slot, field.map(i64::to_le_bytes).as_ref().map(|bytes| &bytes[..]));
    }
    bytes
}

fn unpack(bytes: &[u8]) -> Row {
    let width = bytes.len() * 8 / 65;
    let field = |index| (!row::is_null(bytes, index)).then(|| row::get(bytes, width.div_ceil(8) + index * 8));
    (0..width).map(field).collect()
}

/// Rows of a key that is sometimes NULL, a small value, and their position.
fn random_rows(random: &mut Rng, count: usize, keys: i64) -> Vec<Row> {
    let row = |number| vec![(random.u8(..20) > 0).then(|| random.i64(0..keys)), Some(random.i64(0..50)), Some(number)];
    (0..count as i64).map(row).collect()
}

/// A transform from a function.
struct Map<F>(F);

impl<F: Fn(Row) -> Row + Send> Transform for Map<F> {
    fn apply(&self, _: &Context, input: &Batch, output: &mut Batch) -> Result<()> {
        input.iter().for_each(|(kind, row)| output.push(kind, &pack(&self.0(unpack(row)))));
        Ok(())
    }
}

fn first_fields(count: usize) -> impl Transform {
    Map(move |row: Row| row[..count].to_vec())
}

fn collation(direction: Direction) -> Collation {
    Collation::new(vec![(Kind::BigInt.nullable(), direction)])
}

fn environment() -> Environment {
    Environment { warnings: Arc::new(|_| ()), ..Environment::new(Some("UTC")).unwrap() }
}

fn memory(budget: u64) -> Memory {
    Memory::new(MemoryOptions { budget, folders: Vec::new() }, &environment())
}

/// Feeds the inputs in batches of random sizes and in a random order, whatever the operator demands.
fn run(mut operator: impl Operator, inputs: &[&[Row]], random: &mut Rng) -> Vec<Row> {
    let (mut cx, mut pending, mut result) = (Context::new(environment()), Batch::default(), Vec::new());
    let mut deliver = |batch: &Batch| {
        assert!(batch.len() <= 1024 && batch.iter().all(|(kind, _)| kind == RowKind::Insert));
        result.extend(batch.iter().map(|(_, row)| unpack(row)));
        Ok(())
    };
    let mut output = Output::new(&mut pending, &mut deliver);
    let mut open: Vec<_> = inputs.iter().map(|rows| rows.iter()).enumerate().collect();
    while !open.is_empty() {
        let turn = random.usize(..open.len());
        let (mut batch, (port, rows)) = (Batch::default(), &mut open[turn]);
        rows.take(random.usize(1..100)).for_each(|row| batch.push(RowKind::Insert, &pack(row)));
        if batch.is_empty() {
            operator.signal(Signal::End(open.remove(turn).0), &mut cx, &mut output).unwrap();
        } else {
            operator.process(*port, &batch, &mut cx, &mut output).unwrap();
            operator.signal(Signal::Idle, &mut cx, &mut output).unwrap();
        }
        output.flush().unwrap();
    }
    result
}

fn sorted(mut rows: Vec<Row>) -> Vec<Row> {
    rows.sort();
    rows
}

#[test]
fn a_sort_settles_ties_by_arrival_either_way() {
    let mut random = Rng::with_seed(1);
    for (budget, latest_first, limit) in [(TINY, false, None), (TINY, true, Some(500)), (AMPLE, true, Some(9))] {
        let (mut rows, memory) = (random_rows(&mut random, 2000, 30), memory(budget));
        let options = SortOptions { collation: collation(Direction::DESCENDING), latest_first, limit };
        let result = run(Sort::new(first_fields(1), options, &memory), &[&rows], &mut random);
        if latest_first {
            rows.reverse();
        }
        rows.sort_by_key(|row| std::cmp::Reverse(row[0]));
        rows.truncate(limit.map_or(usize::MAX, |limit| limit as usize));
        assert_eq!(result, rows);
        assert_eq!(memory.spilled_bytes() > 0, budget == TINY);
    }
}
