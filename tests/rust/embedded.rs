//! Feeding and draining a query from `flink_sql!`.

use flinkc::{Change, Changes, Materialized, RowKind, flink_sql};

use crate::shown;

flink_sql!(mod totals = "
    CREATE TABLE orders (customer STRING NOT NULL, note VARCHAR(2), amount INT);
    CREATE TABLE unread (id INT NOT NULL);
    SELECT customer, SUM(amount) AS total FROM orders GROUP BY customer");

fn order(customer: &str, amount: i32) -> totals::Orders {
    totals::Orders { customer: customer.into(), note: None, amount: Some(amount) }
}

fn totals(changes: Changes<'_, totals::Row>) -> Vec<String> {
    shown(changes, |row| format!("{} {}", row.customer(), row.total().unwrap()))
}

#[test]
fn each_call_returns_its_changes() {
    let mut query = totals::Query::new().unwrap();
    assert_eq!(totals(query.insert(order("a", 10)).unwrap()), ["+I a 10"]);
    assert_eq!(totals(query.insert_all(&[order("a", 5), order("b", 1)]).unwrap()), ["-U a 10", "+U a 15", "+I b 1"]);
    assert_eq!(totals(query.update(order("b", 1), order("c", 2)).unwrap()), ["-D b 1", "+I c 2"]);
    assert_eq!(totals(query.retract(order("a", 10)).unwrap()), ["-U a 15", "+U a 5"]);
    let changes =
        [(RowKind::Delete, "c"), (RowKind::Insert, "d")].map(|(kind, name)| Change { kind, row: order(name, 2) });
    assert_eq!(totals(query.apply(changes).unwrap()), ["-D c 2", "+I d 2"]);
    assert!(query.insert(totals::Unread { id: 1 }).unwrap().is_empty());
    assert!(query.finish().unwrap().is_empty());
    assert!(query.insert(order("a", 1)).unwrap_err().message().contains("has finished"));
}

#[test]
fn a_materialized_table_follows_many_batches_on_another_thread() {
    let mut query = totals::Query::new().unwrap();
    let work = move || {
        let mut table = Materialized::new();
        table.apply(query.insert_all((0..9_000).map(|index| order(["a", "b", "c"][index % 3], 1)))?)?;
        table.apply(query.retract(order("a", 1))?)?;
        flinkc::Result::<_>::Ok(table.into_vec())
    };
    let row = |customer: &str, total| totals::Row { customer: customer.into(), total: Some(total) };
    assert_eq!(std::thread::spawn(work).join().unwrap().unwrap(), [row("a", 2999), row("b", 3000), row("c", 3000)]);
}

#[test]
fn changes_can_be_held_across_an_await() {
    fn is_send<T: Send>(value: T) -> T {
        value
    }
    let mut query = totals::Query::new().unwrap();
    let mut changes = is_send(query.insert(order("a", 1)).unwrap());
    assert_eq!(format!("{:?}", is_send(changes.next().unwrap().row)), r#"Row { customer: "a", total: Some(1) }"#);
}

#[test]
fn a_materialized_table_that_missed_a_change_says_so() {
    let mut query = totals::Query::new().unwrap();
    query.insert(order("a", 1)).unwrap();
    let mut table = Materialized::new();
    assert!(table.apply(query.insert(order("a", 1)).unwrap()).unwrap_err().message().contains("not in the result"));
    assert_eq!(table.len(), 1);
}

#[test]
fn only_the_used_columns_are_encoded() {
    let too_long = totals::Orders { note: Some("far too long".into()), ..order("a", 1) };
    assert_eq!(totals(totals::Query::new().unwrap().insert(too_long).unwrap()), ["+I a 1"]);
}

flink_sql!(mod bosses = "
    CREATE TABLE staff (name STRING NOT NULL, id INT NOT NULL, boss INT, title STRING NOT NULL);
    SELECT s.name, b.title FROM staff s JOIN staff b ON s.boss = b.id");

#[test]
fn a_table_that_is_read_twice_feeds_both_places() {
    let person = |name: &str, id, boss| bosses::Staff { name: name.into(), id, boss, title: format!("Dr {name}") };
    let (mut query, mut table) = (bosses::Query::new().unwrap(), Materialized::new());
    table.apply(query.insert_all([person("Bo", 2, Some(1)), person("Al", 1, Some(1))]).unwrap()).unwrap();
    let mut pairs: Vec<_> = table.iter().map(|row| (&*row.name, &*row.title)).collect();
    pairs.sort_unstable();
    assert_eq!(pairs, [("Al", "Dr Al"), ("Bo", "Dr Al")]);
    table.apply(query.retract(person("Al", 1, Some(1))).unwrap()).unwrap();
    assert!(table.is_empty());
}

flink_sql!(mod prices = "
    CREATE TABLE prices (item STRING PRIMARY KEY NOT ENFORCED, price INT NOT NULL);
    SELECT SUM(price) AS total FROM prices");

#[test]
fn a_table_with_a_key_takes_upserts() {
    let price = |item: &str, price| prices::Prices { item: item.into(), price };
    let (mut query, mut table) = (prices::Query::new().unwrap(), Materialized::new());
    table.apply(query.insert_all([price("tea", 3), price("jam", 40), price("tea", 5)]).unwrap()).unwrap();
    assert_eq!(table.clone().into_vec(), [prices::Row { total: Some(45) }]);
    table.apply(query.update(price("tea", 5), price("tea", 7)).unwrap()).unwrap();
    table.apply(query.update(price("tea", 7), price("oil", 8)).unwrap()).unwrap();
    table.apply(query.retract(price("jam", 0)).unwrap()).unwrap();
    assert_eq!(table.into_vec(), [prices::Row { total: Some(8) }]);
}

flink_sql!(mod labels = "
    CREATE TABLE events (code INT NOT NULL) WITH ('changelog-mode' = 'I');
    SELECT label FROM events JOIN (VALUES (1, 'one'), (2, 'two')) AS t (code, label) ON events.code = t.code
    UNION ALL SELECT 'new'");

#[test]
fn values_need_no_polling() {
    let mut query = labels::Query::new().unwrap();
    let changes = query.insert(labels::Events { code: 2 }).unwrap();
    assert_eq!(shown(changes, |row| row.label().into()), ["+I new", "+I two"]);
}

flink_sql!(mod ratios = "CREATE TABLE t (a INT NOT NULL); SELECT 6 / a AS ratio FROM t");

#[test]
fn an_error_in_the_query_stops_it() {
    let mut query = ratios::Query::new().unwrap();
    let error = query.insert(ratios::T { a: 0 }).unwrap_err();
    assert!(error.message().contains("division by zero"), "{error}");
    assert_eq!(query.insert(ratios::T { a: 1 }).unwrap_err(), error);
}

flink_sql!(mod generated = "
    CREATE TABLE numbers (n INT) WITH (
        'connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '3000');
    CREATE TABLE wanted (n INT);
    SELECT COUNT(*) AS c FROM numbers;
    SELECT numbers.n * 2 AS twice FROM numbers JOIN wanted ON numbers.n = wanted.n");

#[test]
fn a_query_over_a_connector_runs_to_its_end() {
    let mut table = Materialized::new();
    generated::query_1::Query::new().unwrap().run(|changes| table.apply(changes)).unwrap();
    assert_eq!(table.into_vec(), [generated::query_1::Row { c: 3000 }]);
}

#[test]
fn polling_loads_a_connector_beside_the_rows_of_the_host() {
    use generated::query_2::{Query, Row, Wanted};
    let (mut query, mut rows) = (Query::new().unwrap(), Vec::new());
    assert!(query.insert(Wanted { n: Some(7) }).unwrap().is_empty());
    while let Some(changes) = query.poll().unwrap() {
        rows.extend(changes.owned().map(|change| change.row));
    }
    rows.extend(query.insert(Wanted { n: Some(3000) }).unwrap().owned().map(|change| change.row));
    assert_eq!(rows, [14, 6000].map(|twice| Row { twice: Some(twice) }));
}

flink_sql!(mod awkward = r#"
    CREATE TABLE `row` (`type` INT, `self` INT, `orderId` INT, order_id INT, `"); evil(/*` INT, `名前` INT, `gen` INT);
    CREATE TABLE `option` (`clone` STRING);
    CREATE TABLE `box` (n INT);
    SELECT `type`, `self`, `orderId`, order_id, `"); evil(/*`, `名前`, `gen`, `type` + 1, 'x' AS `into` FROM `row`"#);

#[test]
fn any_name_gives_a_field() {
    let [a, b, c, d, e, f, g] = [1, 2, 3, 4, 5, 6, 7].map(Some);
    let mut query = awkward::Query::new().unwrap();
    query.insert(awkward::Option2 { clone: None }).unwrap();
    query.insert(awkward::Box { n: None }).unwrap();
    let fed = awkward::Row2 { r#type: a, self_2: b, order_id_2: c, order_id: d, evil: e, value: f, r#gen: g };
    let row = query.insert(fed).unwrap().next().unwrap().row;
    let given = [row.r#type(), row.self_2(), row.order_id_2(), row.order_id(), row.evil(), row.value(), row.r#gen()];
    assert_eq!((given, row.expr_7(), row.into()), ([a, b, c, d, e, f, g], Some(2), "x"));
}

flink_sql!(mod coalesced = "
    SET 'table.exec.mini-batch.enabled' = 'true';
    SET 'table.exec.mini-batch.size' = '100';
    SET 'table.exec.mini-batch.allow-latency' = '1 h';
    CREATE TABLE t (k INT NOT NULL) WITH ('changelog-mode' = 'I');
    SELECT k, COUNT(*) AS n FROM t GROUP BY k");

#[test]
fn polling_flushes_a_mini_batch() {
    let (mut query, mut table) = (coalesced::Query::new().unwrap(), Materialized::new());
    let mut changes = 0;
    for _ in 0..5 {
        let pushed = query.insert(coalesced::T { k: 1 }).unwrap();
        changes += pushed.len();
        table.apply(pushed).unwrap();
    }
    assert_eq!(changes, 0);
    table.apply(query.poll().unwrap().unwrap()).unwrap();
    assert_eq!(table.into_vec(), [coalesced::Row { k: 1, n: 5 }]);
    assert!(query.poll().unwrap().is_none());
}

flink_sql!(mod sorted = "CREATE TABLE t (n INT NOT NULL); SELECT n FROM t ORDER BY n DESC");

#[test]
fn finishing_gives_the_sorted_rows() {
    let (mut query, mut table) = (sorted::Query::new().unwrap(), Materialized::new());
    table.apply(query.insert_all([2, 9, 7, 4].map(|n| sorted::T { n })).unwrap()).unwrap();
    table.apply(query.retract(sorted::T { n: 7 }).unwrap()).unwrap();
    table.apply(query.finish().unwrap()).unwrap();
    assert_eq!(table.into_vec(), [9, 4, 2].map(|n| sorted::Row { n }));
}
