use std::collections::{BTreeMap, BTreeSet};

use super::*;
use crate::kernel::Accumulator;
use crate::state::{Collection, Entry, StateLayout};

const SUM: usize = 0;
const LAST: usize = 8;
const DISTINCT: usize = 16;
const SEEN: usize = 24;

/// The sum of a row's second field, the last third field, and perhaps the number of distinct second fields.
#[derive(Clone, Copy)]
pub struct Summary {
    pub counts_distinct: bool,
}

impl Summary {
    pub fn layout(self) -> StateLayout {
        StateLayout { size: SEEN + 4, collections: vec![(SEEN, Collection::Multiset); self.counts_distinct.into()] }
    }

    pub fn of<'a>(self, rows: impl Iterator<Item = &'a Row> + Clone) -> Row {
        let values = rows.clone().filter_map(|row| row[1]);
        let distinct = if self.counts_distinct { values.clone().collect::<BTreeSet<_>>().len() } else { 0 };
        vec![Some(values.sum()), Some(rows.last().and_then(|row| row[2]).unwrap_or(0)), Some(distinct as i64)]
    }
}

impl Accumulator for Summary {
    fn accumulate(&self, _: &Context, row: &[u8], entry: &mut Entry<'_>) -> Result<()> {
        let [_, Some(value), Some(position)] = unpack(row)[..] else { unreachable!() };
        entry.set(SUM, entry.get::<i64>(SUM) + value);
        entry.set(LAST, position);
        if self.counts_distinct && entry.add(SEEN, &value.to_le_bytes()) == 1 {
            entry.set(DISTINCT, entry.get::<i64>(DISTINCT) + 1);
        }
        Ok(())
    }

    fn retract(&self, _: &Context, row: &[u8], entry: &mut Entry<'_>) -> Result<()> {
        let value = unpack(row)[1].unwrap();
        entry.set(SUM, entry.get::<i64>(SUM) - value);
        if self.counts_distinct && entry.remove(SEEN, &value.to_le_bytes()).unwrap() == 0 {
            entry.set(DISTINCT, entry.get::<i64>(DISTINCT) - 1);
        }
        Ok(())
    }

    fn merge(&self, _: &Context, other: &[u8], entry: &mut Entry<'_>) -> Result<()> {
        assert!(!self.counts_distinct);
        entry.set(SUM, entry.get::<i64>(SUM) + row::get::<i64>(other, SUM));
        // Positions rise, and an entry without rows has 0.
        entry.set(LAST, Some(row::get::<i64>(other, LAST)).filter(|&last| last > 0).unwrap_or(entry.get(LAST)));
        Ok(())
    }

    fn result(&self, _: &Context, kind: RowKind, key: &[u8], entry: &mut Entry<'_>, output: &mut Batch) -> Result<()> {
        output.push(kind, &pack(&[unpack(key), [SUM, LAST, DISTINCT].map(|at| Some(entry.get(at))).into()].concat()));
        Ok(())
    }
}

fn brute_force(rows: &[Row], summary: Summary) -> Vec<Row> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    rows.iter().for_each(|row| groups.entry(row[0]).or_default().push(row));
    groups.into_iter().map(|(key, rows)| [vec![key], summary.of(rows.into_iter())].concat()).collect()
}

#[test]
fn hashing_sees_each_group_whole_and_in_order() {
    let mut random = Rng::with_seed(2);
    for (budget, counts_distinct) in [TINY, SMALL, AMPLE].into_iter().flat_map(|b| [(b, false), (b, true)]) {
        let (rows, memory, summary) =
            (random_rows(&mut random, 5000, 2000), memory(budget), Summary { counts_distinct });
        let operator = HashAggregate::new(first_fields(1), summary, summary.layout(), false, &memory);
        assert_eq!(sorted(run(operator, &[&rows], &mut random)), brute_force(&rows, summary));
        assert_eq!(memory.spilled_bytes() > 0, budget != AMPLE);
    }
}

#[test]
fn a_partial_aggregation_emits_parts_that_add_up_instead_of_spilling() {
    let (mut random, memory, summary) = (Rng::with_seed(3), memory(TINY), Summary { counts_distinct: false });
    let rows = random_rows(&mut random, 2000, 300);
    let parts =
        run(HashAggregate::new(first_fields(1), summary, summary.layout(), true, &memory), &[&rows], &mut random);
    assert!((302..rows.len()).contains(&parts.len()));
    assert_eq!(brute_force(&parts, summary), brute_force(&rows, summary));
    assert_eq!(memory.spilled_bytes(), 0);
}

#[test]
fn sorted_groups_are_emitted_in_order_and_only_a_global_one_without_rows() {
    let (mut random, summary) = (Rng::with_seed(4), Summary { counts_distinct: true });
    let mut rows = random_rows(&mut random, 500, 40);
    rows.sort_by_key(|row| row[0]);
    let by = |keys| SortAggregate::new(first_fields(keys), summary, summary.layout(), keys == 0);
    for rows in [&rows[..], &[]] {
        assert_eq!(run(by(1), &[rows], &mut random), brute_force(rows, summary));
        assert_eq!(run(by(0), &[rows], &mut random), [summary.of(rows.iter())]);
    }
}
