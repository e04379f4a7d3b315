//! Typed rows through `flink_sql!`, beside plain Rust with a hash map that yields the same changes.

use std::hint::black_box;
use std::time::{Duration, Instant};

use criterion::{Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use flinkc::{RowKind, flink_sql};
use foldhash::HashMap;

flink_sql!(mod totals = "
    CREATE TABLE orders (customer BIGINT NOT NULL, amount BIGINT NOT NULL) WITH ('changelog-mode' = 'I');
    SELECT customer, COUNT(*) AS orders, SUM(amount) AS total FROM orders GROUP BY customer");

flink_sql!(mod regions = "
    CREATE TABLE customers (id BIGINT NOT NULL, region BIGINT NOT NULL) WITH ('changelog-mode' = 'I');
    CREATE TABLE orders (customer BIGINT NOT NULL, amount BIGINT NOT NULL) WITH ('changelog-mode' = 'I');
    SELECT customer, amount, region FROM customers JOIN orders ON id = customer");

const ORDERS: u64 = 1_000_000;
const BATCH: usize = 1000;
const SECOND: Duration = Duration::from_secs(1);

/// A customer and an amount.
type Order = (i64, i64);
type Change = (RowKind, [i64; 3]);
/// Runs a query over the orders of so many customers, and gives the digest of its changes.
type Contender = fn(&[Order], i64) -> i64;

/// Reads every column of every change.
fn digest(digest: i64, (kind, [a, b, c]): Change) -> i64 {
    digest.rotate_left(1) ^ (kind as i64 + a + 3 * b + 5 * c)
}

fn aggregate_by_macro<const ROWS: usize>(orders: &[Order], _: i64) -> i64 {
    let mut query = totals::Query::new().unwrap();
    orders.as_chunks::<ROWS>().0.iter().fold(0, |so_far, batch| {
        let changes = query.insert_all(batch.iter().map(|&(customer, amount)| totals::Orders { customer, amount }));
        changes.unwrap().map(|it| (it.kind, [it.row.customer(), it.row.orders(), it.row.total()])).fold(so_far, digest)
    })
}

fn aggregate_by_hand(orders: &[Order], _: i64) -> i64 {
    let (mut groups, mut changes) = (HashMap::<i64, (i64, i64)>::default(), Vec::<Change>::new());
    orders.chunks(BATCH).fold(0, |so_far, batch| {
        for &(customer, amount) in batch {
            let (count, total) = groups.entry(customer).or_default();
            changes.extend((*count > 0).then_some((RowKind::UpdateBefore, [customer, *count, *total])));
            (*count, *total) = (*count + 1, *total + amount);
            changes
                .push((if *count == 1 { RowKind::Insert } else { RowKind::UpdateAfter }, [customer, *count, *total]));
        }
        changes.drain(..).fold(so_far, digest)
    })
}

fn join_by_macro(orders: &[Order], customers: i64) -> i64 {
    let mut query = regions::Query::new().unwrap();
    query.insert_all((0..customers).map(|id| regions::Customers { id, region: id % 7 })).unwrap();
    orders.chunks(BATCH).fold(0, |so_far, batch| {
        let changes = query.insert_all(batch.iter().map(|&(customer, amount)| regions::Orders { customer, amount }));
        changes.unwrap().map(|it| (it.kind, [it.row.customer(), it.row.amount(), it.row.region()])).fold(so_far, digest)
    })
}

/// Like the query, it keeps both inputs, since either may get more rows.
fn join_by_hand(orders: &[Order], customers: i64) -> i64 {
    let (mut rows, mut changes) = (HashMap::<i64, [Vec<i64>; 2]>::default(), Vec::<Change>::new());
    (0..customers).for_each(|id| rows.entry(id).or_default()[0].push(id % 7));
    orders.chunks(BATCH).fold(0, |so_far, batch| {
        for &(customer, amount) in batch {
            let [regions, amounts] = rows.entry(customer).or_default();
            changes.extend(regions.iter().map(|&region| (RowKind::Insert, [customer, amount, region])));
            amounts.push(amount);
        }
        changes.drain(..).fold(so_far, digest)
    })
}

fn orders_of(customers: i64) -> Vec<Order> {
    (0..ORDERS).map(|n| ((n.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as i64 % customers, n as i64 % 100)).collect()
}

fn push(criterion: &mut Criterion) {
    let aggregates: &[(&str, Contender)] = &[
        ("hand", aggregate_by_hand),
        ("macro", aggregate_by_macro::<BATCH>),
        ("macro_by_row", aggregate_by_macro::<1>),
    ];
    let joins: &[(&str, Contender)] = &[("hand", join_by_hand), ("macro", join_by_macro)];
    for customers in [1_000, 200_000] {
        let orders = orders_of(customers);
        for (query, contenders) in [("aggregate", aggregates), ("join", joins)] {
            let mut group = criterion.benchmark_group(format!("push/{query}/{customers}_keys"));
            group.throughput(Throughput::Elements(ORDERS)).sampling_mode(SamplingMode::Flat);
            for (name, run) in contenders {
                assert_eq!(run(&orders, customers), contenders[0].1(&orders, customers), "{name} gives other changes");
                group.bench_function(*name, |bencher| bencher.iter(|| run(black_box(&orders), customers)));
            }
        }
    }
}

/// Criterion gives means. This times each call by itself, and so includes one reading of the clock.
fn one_row(_: &mut Criterion) {
    for customers in [1_000, 200_000] {
        let mut query = totals::Query::new().unwrap();
        let time = |(customer, amount): Order| {
            let start = Instant::now();
            let changes = query.insert(totals::Orders { customer, amount }).unwrap();
            black_box(
                changes.map(|it| (it.kind, [it.row.customer(), it.row.orders(), it.row.total()])).fold(0, digest),
            );
            start.elapsed()
        };
        let median = |mut times: Vec<Duration>| *times.select_nth_unstable(ORDERS as usize / 2).1;
        let (row, clock) = (
            median(orders_of(customers).into_iter().map(time).collect()),
            median((0..ORDERS).map(|_| Instant::now().elapsed()).collect()),
        );
        println!("one row, {customers} keys: a median of {row:?}, of which the clock takes {clock:?}");
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().warm_up_time(SECOND / 2).measurement_time(2 * SECOND).sample_size(15);
    targets = push, one_row
}
criterion_main!(benches);
