use super::*;
use crate::kernel::Combine;
use crate::operator::{JoinKind, JoinShape, Side};

const KINDS: [JoinKind; 6] =
    [JoinKind::Inner, JoinKind::Left, JoinKind::Right, JoinKind::Full, JoinKind::Semi, JoinKind::Anti];

/// Emits the positions of two rows. Its condition is on their second fields.
struct Positions;

fn padding() -> [Vec<u8>; 2] {
    [(); 2].map(|()| pack(&[None; 3]))
}

fn condition(left: &Row, right: &Row) -> bool {
    left[1] > right[1].map(|value| value + 35)
}

impl Combine for Positions {
    fn matches(&self, _: &Context, left: &[u8], right: &[u8]) -> Result<bool> {
        Ok(condition(&unpack(left), &unpack(right)))
    }

    fn combine(&self, _: &Context, kind: RowKind, left: &[u8], right: &[u8], output: &mut Batch) -> Result<()> {
        output.push(kind, &pack(&[unpack(left)[2], unpack(right)[2]]));
        Ok(())
    }
}

fn brute_force([left, right]: &[Vec<Row>; 2], key_fields: usize, shape: &JoinShape) -> Vec<Row> {
    let matches = |l: &Row, r: &Row| {
        let has_key = key_fields == 0 || l[0] == r[0] && (l[0].is_some() || shape.nullable_keys.is_empty());
        has_key && (!shape.has_condition || condition(l, r))
    };
    let (mut result, mut matched) = (Vec::new(), vec![false; right.len()]);
    for l in left {
        let partners: Vec<_> = (0..right.len()).filter(|&r| matches(l, &right[r])).collect();
        partners.iter().for_each(|&r| matched[r] = true);
        match (shape.kind, partners.is_empty()) {
            (JoinKind::Semi, false) | (JoinKind::Anti | JoinKind::Left | JoinKind::Full, true) => {
                result.push(vec![l[2], None]);
            }
            (JoinKind::Semi | JoinKind::Anti, _) => {}
            _ => result.extend(partners.into_iter().map(|r| vec![l[2], right[r][2]])),
        }
    }
    if matches!(shape.kind, JoinKind::Right | JoinKind::Full) {
        result.extend((0..right.len()).filter(|&r| !matched[r]).map(|r| vec![None, right[r][2]]));
    }
    sorted(result)
}

/// Runs every kind of join by every algorithm, and checks that each has spilled or that none has.
fn check(seed: u64, sizes: [usize; 2], keys: i64, key_fields: usize, budget: u64) {
    let mut random = Rng::with_seed(seed);
    for (kind, has_condition) in KINDS.into_iter().flat_map(|kind| [(kind, false), (kind, true)]) {
        let nullable_keys = (0..key_fields).filter(|_| random.bool()).collect();
        let shape = JoinShape { kind, nullable_keys, has_condition, padding: padding() };
        let mut inputs = sizes.map(|size| random_rows(&mut random, size, keys));
        let expected = brute_force(&inputs, key_fields, &shape);
        let key = || first_fields(key_fields);
        let verify = |result: Vec<Row>, memory: Memory, algorithm: &str| {
            assert!(sorted(result) == expected, "{algorithm} of {shape:?}");
            assert_eq!(memory.spilled_bytes() > 0, budget != AMPLE, "{algorithm} of {shape:?}");
        };
        for build in Side::BOTH {
            let memory = memory(budget);
            let join = HashJoin::new(key(), key(), Positions, shape.clone(), build, &memory);
            verify(run(join, &[&inputs[0], &inputs[1]], &mut random), memory, &format!("hashing the {build}"));
        }
        if key_fields > 0 {
            inputs.iter_mut().for_each(|rows| rows.sort_by_key(|row| row[0]));
            let memory = memory(budget);
            let join = MergeJoin::new(key(), key(), Positions, shape.clone(), collation(Direction::ASCENDING), &memory);
            verify(run(join, &[&inputs[0], &inputs[1]], &mut random), memory, "merging");
        }
    }
}

#[test]
fn in_memory() {
    check(1, [90, 60], 40, 1, AMPLE);
    check(2, [20, 30], 5, 0, AMPLE);
}

#[test]
fn with_an_empty_side() {
    for sizes in [[0, 9], [9, 0], [0, 0]] {
        check(3, sizes, 5, 1, AMPLE);
    }
}

#[test]
fn with_some_partitions_on_disk() {
    check(4, [700, 650], 500, 1, SMALL / 2);
}

#[test]
fn with_partitions_that_are_split_again() {
    // Each of the first 32 partitions is larger than the least share.
    let (mut random, memory) = (Rng::with_seed(5), memory(TINY));
    let rows = random_rows(&mut random, 4000, 3000);
    let shape = JoinShape { kind: JoinKind::Anti, nullable_keys: vec![0], has_condition: true, padding: padding() };
    let join = HashJoin::new(first_fields(1), first_fields(1), Positions, shape.clone(), Side::Left, &memory);
    let result = sorted(run(join, &[&rows, &rows], &mut random));
    assert!(result == brute_force(&[rows.clone(), rows.clone()], 1, &shape));
    assert!(memory.spilled_bytes() as usize > 3 * rows.len() * (8 + pack(&[None]).len() + pack(&rows[0]).len()));
}

#[test]
fn with_few_keys_on_disk() {
    check(5, [250, 200], 20, 1, TINY);
}

#[test]
fn with_one_huge_key() {
    check(6, [130, 120], 1, 1, TINY);
}

#[test]
fn with_nested_loops_in_blocks() {
    check(7, [110, 130], 9, 0, TINY);
}
