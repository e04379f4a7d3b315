use std::cmp::Ordering;

use super::aggregate::Summary;
use super::*;
use crate::kernel::Accumulator;
use crate::operator::RankFunction;

const SUMMARY: Summary = Summary { counts_distinct: true };
/// How far the two facts after the sort key are from it, in the direction of the order.
const DISTANCES: [i64; 2] = [-3, 2];
const EDGES: [Edge; 7] =
    [Edge::Unbounded, Edge::Rows(-4), Edge::Rows(0), Edge::Rows(3), Edge::Peers, Edge::Value(1), Edge::Value(2)];

/// The sort key, two bounds, and the value, offset and default of a shift.
fn facts(row: &Row, direction: Direction) -> Row {
    let bounds =
        DISTANCES.map(|distance| row[0].map(|key| key + if direction.descending { -distance } else { distance }));
    vec![row[0], bounds[0], bounds[1], row[2], row[1].filter(|&value| value > 2).map(|value| value - 25), Some(-1)]
}

fn compare(a: Option<i64>, b: Option<i64>, Direction { descending, nulls_first }: Direction) -> Ordering {
    let is_reversed = if a.is_some() && b.is_some() { descending } else { !nulls_first };
    if is_reversed { b.cmp(&a) } else { a.cmp(&b) }
}

fn brute_force(rows: &[Row], number: usize, direction: Direction, frames: &[Frame]) -> Row {
    let (row, facts) = (&rows[number], facts(&rows[number], direction));
    let mut earlier: Vec<_> = rows.iter().map(|other| other[0]).take_while(|&key| key != row[0]).collect();
    let rank = earlier.len();
    earlier.dedup();
    let shifted =
        facts[4].and_then(|offset| rows.get((number as i64 + offset) as usize).map_or(facts[5], |row| row[2]));
    let mut buckets: Vec<_> = (0..rows.len()).map(|number| number % 7).collect();
    buckets.sort();
    let mut result = row.clone();
    result.extend([number, rank, earlier.len(), buckets[number]].map(|count| Some(count as i64 + 1)));
    result.push(shifted);
    for frame in frames {
        let against = |other: usize, edge| match edge {
            Edge::Unbounded => Ordering::Equal,
            Edge::Rows(offset) => (other as i64).cmp(&(number as i64 + offset)),
            Edge::Peers => compare(rows[other][0], row[0], direction),
            Edge::Value(fact) => compare(rows[other][0], facts[fact], direction),
        };
        let is_inside = |&other: &usize| against(other, frame.start).is_ge() && against(other, frame.end).is_le();
        result.extend(SUMMARY.of((0..rows.len()).filter(is_inside).map(|other| &rows[other])));
    }
    result
}

#[test]
fn every_function_and_shape_of_frame() {
    let mut random = Rng::with_seed(1);
    for (start, budget) in EDGES.into_iter().flat_map(|start| [(start, TINY), (start, AMPLE)]) {
        let direction = Direction { descending: random.bool(), nulls_first: random.bool() };
        let mut sliding = || if random.u8(..4) > 0 { Sliding::Retract } else { Sliding::Repeat };
        let frames = EDGES.map(|end| Frame { start, end, layout: SUMMARY.layout(), sliding: sliding() });
        let mut partitions = [70, 1, 5].map(|size| random_rows(&mut random, size, 25));
        for (rows, partition) in partitions.iter_mut().zip(0..) {
            rows.sort_by(|a, b| compare(a[0], b[0], direction));
            rows.iter_mut().for_each(|row| row[2] = row[2].map(|position| position + partition * 1000));
        }
        let ranks = [RankFunction::RowNumber, RankFunction::Rank, RankFunction::DenseRank].map(OverFunction::Rank);
        let mut functions = [&ranks[..], &[OverFunction::Ntile(7), OverFunction::Shift(3)]].concat();
        functions.extend((0..frames.len()).flat_map(|frame| [OverFunction::Aggregate(frame); 3]));
        let types = |count| vec![Kind::BigInt.nullable(); count];
        let (columns, order) = (types(3 + functions.len()), vec![direction]);
        let options = OverOptions { columns, facts: types(6), order, functions, frames: frames.to_vec() };
        let accumulators = frames.iter().map(|_| Box::new(SUMMARY) as Box<dyn Accumulator>).collect();
        let (memory, partition) = (memory(budget), Map(|row: Row| vec![row[2].map(|position| position / 1000)]));
        let over = Over::new(partition, Map(move |row| facts(&row, direction)), accumulators, options, &memory);
        let mut result = run(over, &[&partitions.concat()], &mut random).into_iter();
        for (rows, number) in partitions.iter().flat_map(|rows| (0..rows.len()).map(move |number| (rows, number))) {
            assert_eq!(result.next(), Some(brute_force(rows, number, direction, &frames)), "{start:?} {direction:?}");
        }
        assert_eq!(result.next(), None);
        assert_eq!(memory.spilled_bytes() > 0, budget == TINY);
    }
}

#[test]
fn wide_frames_are_merged_from_parts() {
    let (mut random, summary) = (Rng::with_seed(2), Summary { counts_distinct: false });
    let rows = random_rows(&mut random, 1400, 1);
    for (budget, first, last) in [(AMPLE, -200, 100), (AMPLE, 3, 280), (TINY, 0, 9999)] {
        let (start, end) = (Edge::Rows(first), Edge::Rows(last));
        let options = OverOptions {
            columns: vec![Kind::BigInt.nullable(); 6],
            facts: Vec::new(),
            order: Vec::new(),
            functions: vec![OverFunction::Aggregate(0); 3],
            frames: vec![Frame { start, end, layout: summary.layout(), sliding: Sliding::Merge }],
        };
        let halves = Map(|row: Row| vec![row[2].map(|position| position / 700)]);
        let over = Over::new(halves, first_fields(0), vec![Box::new(summary)], options, &memory(budget));
        let mut result = run(over, &[&rows], &mut random).into_iter();
        for (rows, number) in rows.chunks(700).flat_map(|rows| (0..700).map(move |number| (rows, number))) {
            let [start, end] = [first, last + 1].map(|offset| (number + offset).clamp(0, 700) as usize);
            assert_eq!(result.next().unwrap()[3..], summary.of(rows[start..end].iter()), "{first} to {last}");
        }
    }
}
