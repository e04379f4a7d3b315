//! A savepoint of one script, restored into another.

use super::*;
use crate::support::{Outcome, Run};

const TABLES: &str = "
    SET 'execution.checkpointing.savepoint-dir' = '${DIR}/savepoints'; SET 'table.local-time-zone' = 'UTC';
    SET 'pipeline.auto-watermark-interval' = '0';
    CREATE TABLE orders (id INT, customer STRING, amount INT, price DECIMAL(5, 2) NOT NULL, second INT,
        ts AS TO_TIMESTAMP_LTZ(second, 0), WATERMARK FOR ts AS ts)
    WITH ('connector' = 'filesystem', 'path' = '${DIR}/orders.csv', 'format' = 'csv');
    CREATE TABLE customers (name STRING, city STRING, age INT NOT NULL)
    WITH ('connector' = 'filesystem', 'path' = '${DIR}/customers.csv', 'format' = 'csv');
    CREATE TABLE cities (city STRING, country STRING)
    WITH ('connector' = 'filesystem', 'path' = '${DIR}/cities.csv', 'format' = 'csv', 'statistics.row-count' = '2');
    CREATE TABLE first (customer STRING, n BIGINT) WITH ('connector' = 'print', 'print-identifier' = 'first');
    CREATE TABLE second (customer STRING, n BIGINT) WITH ('connector' = 'print', 'print-identifier' = 'second');";

/// A savepoint after two rows of each table.
struct Upgrade(World);

impl Upgrade {
    fn from(query: &str) -> Self {
        let world = World::new();
        world.folder.write("orders.csv", "1,ann,10,1.00,1\n2,bob,20,2.00,12\n3,ann,30,3.00,13\n4,bob,2,4.00,14\n");
        world.folder.write("customers.csv", "ann,oslo,30\nbob,lyon,40\n");
        world.folder.write("cities.csv", "oslo,no\nlyon,fr\n");
        let description = world.compile(&format!("{TABLES} {query}"));
        let mut job = world.begin(&description).unwrap();
        job.limit_reads(1);
        let sources = description.nodes.iter().filter(|node| node.inputs.is_empty()).count();
        (0..2 * sources).for_each(|_| assert_eq!(job.step(), Ok(Progress::More)));
        job.stop(Vec::new()).unwrap();
        Self(world)
    }

    fn command(&self, arguments: &[&str], query: &str) -> Outcome {
        let script = self.0.fill_in(&format!("{TABLES} {query}"));
        self.0.folder.flinkc(arguments).args(["--from-savepoint", "savepoints", "-e", &script]).run()
    }

    /// What `check` lists, without the sources.
    fn findings(&self, query: &str) -> String {
        let listed = self.command(&["check", "--allow-state-loss"], query).success();
        listed.split_inclusive('\n').filter(|line| !line.starts_with("kept  Scan")).collect()
    }

    fn changes(&self, query: &str) -> String {
        self.command(&["run", "--format", "changelog"], query).success().lines().collect::<Vec<_>>().join(" ")
    }
}

const COUNTS: &str = "SELECT customer, COUNT(*) AS n FROM orders GROUP BY customer";

#[test]
fn an_added_filter_applies_to_the_rows_to_come() {
    let (upgrade, query) = (Upgrade::from(COUNTS), COUNTS.replace("GROUP", "WHERE amount > 5 GROUP"));
    assert!(
        upgrade.findings(&query).starts_with("kept  GroupAggregate") && upgrade.findings(&query).lines().count() == 1
    );
    assert_eq!(upgrade.changes(&query), "-U[ann, 1] +U[ann, 2]");
    assert_eq!(upgrade.changes(&format!("{COUNTS} HAVING COUNT(*) > 1")), "+U[ann, 2] +U[bob, 2]");
}

#[test]
fn added_aggregates_start_empty_beside_the_kept_ones() {
    let upgrade =
        Upgrade::from("SELECT customer, COUNT(*), SUM(price), COUNT(DISTINCT amount) FROM orders GROUP BY customer");
    let query =
        "SELECT UPPER(customer) AS who, AVG(price), MAX(price), COUNT(DISTINCT amount), SUM(price) * 2, COUNT(*)
        FROM orders WHERE id < 4 GROUP BY customer";
    assert_has(
        upgrade.findings(query),
        &["kept  GroupAggregate", "new   AVG(price) counts only the rows to come", "new   MAX(price)"],
    );
    assert_eq!(upgrade.changes(query), "-U[ANN, 0.000000, 0.00, 1, 2.00, 1] +U[ANN, 3.000000, 3.00, 2, 8.00, 2]");
}

#[test]
fn so_do_those_of_windows_whose_slices_are_finished() {
    let query = |calls: &str| {
        format!(
            "SELECT SECOND(window_end), {calls} FROM HOP(TABLE orders, DESCRIPTOR(ts), INTERVAL '10' SECOND, INTERVAL '20' SECOND)
            GROUP BY window_start, window_end"
        )
    };
    let upgrade = Upgrade::from(&query("LISTAGG(customer), COUNT(*)"));
    assert_eq!(
        upgrade.changes(&query("SUM(amount), COUNT(*), LISTAGG(customer)")),
        "+I[20, 32, 4, ann,bob,ann,bob] +I[30, 32, 3, bob,ann,bob]"
    );
}

#[test]
fn a_column_that_kept_rows_lack_is_null_in_them() {
    let join = |columns: &str| format!("SELECT {columns} FROM orders JOIN customers ON customer = name");
    let upgrade = Upgrade::from(&join("id"));
    assert_has(
        upgrade.findings(&join("id, city, amount")),
        &["kept  StreamJoin", "new   the column city is NULL in the rows so far"],
    );
    assert_eq!(upgrade.changes(&join("id, city, amount")), "+I[3, NULL, 30] +I[4, NULL, 2]");
    assert_has(upgrade.findings(&join("id, age")), &["new   StreamJoin", "lost  StreamJoin"]);

    let top = |columns: &str, n: u32| {
        format!(
            "SELECT {columns} FROM orders QUALIFY ROW_NUMBER() OVER (PARTITION BY customer ORDER BY amount DESC) <= {n}"
        )
    };
    assert_eq!(Upgrade::from(&top("amount", 1)).changes(&top("id, amount", 1)), "-U[NULL, 10] +U[3, 30]");
    let sorted = |columns: &str| format!("SELECT {columns} FROM orders ORDER BY amount");
    assert_eq!(
        Upgrade::from(&sorted("amount")).changes(&sorted("id, amount")),
        "+I[4, 2] +I[NULL, 10] +I[NULL, 20] +I[3, 30]"
    );
}

#[test]
fn another_insert_starts_where_the_sources_are() {
    let upgrade = Upgrade::from(&format!("INSERT INTO first {COUNTS}"));
    let set = |second: &str| {
        format!("EXECUTE STATEMENT SET BEGIN INSERT INTO second {second}; INSERT INTO first {COUNTS}; END")
    };
    let filtered = set(&COUNTS.replace("GROUP", "WHERE id = 4 GROUP"));
    assert_has(upgrade.findings(&filtered), &["kept  GroupAggregate", "new   GroupAggregate"]);
    assert_eq!(
        upgrade.changes(&filtered),
        "second> +I[bob, 1] first> -U[ann, 1] first> +U[ann, 2] first> -U[bob, 1] first> +U[bob, 2]"
    );

    // What both shared, each keeps.
    assert_has(Upgrade::from(&set(COUNTS)).changes(&filtered), &["second> +U[bob, 2]", "first> +U[bob, 2]"]);
}

#[test]
fn a_filter_leaves_the_order_of_joins_as_it_was() {
    for tables in ["orders, customers, cities", "orders, cities, customers"] {
        let query = format!("SELECT id, country FROM {tables} WHERE customer = name AND customers.city = cities.city");
        let (upgrade, filtered) = (Upgrade::from(&query), format!("{query} AND country = 'no' AND age = 30"));
        assert_eq!(upgrade.findings(&filtered).matches("kept  StreamJoin").count(), 2);
        assert_eq!(upgrade.changes(&filtered), "+I[3, no] +I[4, fr]");
    }
}

#[test]
fn losing_state_takes_a_flag() {
    let (upgrade, query) = (Upgrade::from(COUNTS), "SELECT amount, COUNT(*) FROM orders GROUP BY amount");
    let check = upgrade.command(&["check"], query);
    assert_has(
        &check.stdout,
        &["kept  Scan orders", "new   GroupAggregate by [amount]", "lost  GroupAggregate by [customer]"],
    );
    assert_has(check.failure(1), &["would lose state", "--allow-state-loss"]);
    assert_has(
        upgrade.command(&["run"], query).failure(1),
        &["would lose GroupAggregate by [customer]", "--allow-state-loss"],
    );
    let run = upgrade.command(&["run", "--format", "changelog", "--allow-state-loss"], query);
    assert_has(&run.stderr, &["warning: lost state: GroupAggregate by [customer]"]);
    assert_eq!(run.success(), "+I[30, 1]\n+I[2, 1]\n");
    assert_has(
        upgrade.findings("SELECT customer, MAX(id) FROM orders GROUP BY customer"),
        &["kept  GroupAggregate", "lost  COUNT(*)"],
    );
}

#[test]
fn so_does_an_aggregate_that_would_take_back_rows_which_it_never_saw() {
    let query = |calls: &str| format!("SELECT {calls} FROM ({COUNTS})");
    assert_has(
        Upgrade::from(&query("MAX(n)")).findings(&query("MAX(n), SUM(n)")),
        &["lost  SUM(COUNT(*)) has not seen the rows so far"],
    );
}
