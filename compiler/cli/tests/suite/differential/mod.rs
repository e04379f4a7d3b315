//! Random queries over random changelogs, checked against SQLite after every batch of input.
//!
//! Each query runs in every [`Mode`] at once. `FLINKC_SEED` repeats the one seed that a failure names.

mod input;
mod ledger;
mod query;
mod subject;
mod workers;

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use rusqlite::Connection;

use self::input::Tables;
use self::query::Query;
use self::subject::{Mode, Subject};
use crate::support::is_full;

/// Every relation here has three columns of small numbers.
type Row = [Option<i64>; 3];
/// Rows with their numbers of copies.
type Bag = BTreeMap<Row, u64>;

/// What must turn up in some plan.
const OPERATORS: &str = "Calc, Union, Unnest, Limit, GroupAggregate, TopN ROW_NUMBER, TopN RANK, TopN DENSE_RANK, \
    ShortTopN, Deduplicate, Normalize, MaterializeUpserts, Coalesce, StreamJoin inner, StreamJoin left, StreamJoin right, \
    StreamJoin full, StreamJoin semi, StreamJoin anti, Sort, Over, StreamOver, HashAggregate, SortAggregate, HashJoin, MergeJoin, \
    NestedLoopJoin";

#[test]
fn results_equal_sqlites_after_every_batch() {
    let (seeds, changes_each) = if is_full() { (0..4000, 250) } else { (0..100, 60) };
    let only = std::env::var("FLINKC_SEED").ok().map(|seed| seed.parse::<u64>().unwrap());
    let (mut covered, mut changes, mut faults) = (BTreeSet::new(), 0, Vec::new());
    for seed in only.map_or(seeds, |seed| seed..seed + 1) {
        let mut rng = Rng::with_seed(seed);
        let query = Query::random(&mut rng);
        match check(&query, changes_each, &mut rng, &mut covered) {
            Ok(made) => changes += made,
            Err(fault) => faults.push(format!("seed {seed}: {}\n{fault}", query.flink())),
        }
    }
    faults.sort_by_key(String::len);
    assert!(
        faults.is_empty(),
        "{} queries failed. The shortest:\n\n{}",
        faults.len(),
        faults[..faults.len().min(5)].join("\n\n")
    );
    println!("{changes} changes, each in {} modes, covered {covered:?}", Mode::ALL.len());
    let missed: Vec<_> = OPERATORS.split(", ").filter(|&operator| !covered.contains(operator)).collect();
    assert!(missed.is_empty() || only.is_some(), "no query used {missed:?}");
}

/// Makes at least `wanted` changes, and returns how many.
fn check(query: &Query, wanted: usize, rng: &mut Rng, covered: &mut BTreeSet<String>) -> Result<usize, String> {
    let mut subjects =
        Mode::ALL.into_iter().map(|mode| Subject::start(query, mode, rng)).collect::<Result<Vec<_>, _>>()?;
    covered.extend(subjects.iter().flat_map(Subject::operators));
    let (sqlite, mut made) = (Connection::open_in_memory().unwrap(), 0);
    let mut tables = Tables::create(&sqlite);
    while made < wanted {
        let (table, changes) = tables.random_batch(rng);
        made += changes.len();
        let expected = answer(query, &sqlite, false);
        for subject in &mut subjects {
            subject.push(table, &changes, &expected).map_err(|fault| format!("{fault}\nover {tables}"))?;
        }
    }
    for subject in &mut subjects {
        let expected = answer(query, &sqlite, subject.ledger.mode == Mode::Batch);
        subject.finish(&expected).map_err(|fault| format!("{fault}\nat the end, over {tables}"))?;
    }
    Ok(made)
}

fn answer(query: &Query, sqlite: &Connection, is_batch: bool) -> Bag {
    let mut statement = sqlite.prepare_cached(&query.sqlite(is_batch)).unwrap();
    let mut bag = Bag::new();
    for row in statement.query_map([], |row| Ok([row.get(0)?, row.get(1)?, row.get(2)?])).unwrap() {
        *bag.entry(row.unwrap()).or_default() += 1;
    }
    bag
}
