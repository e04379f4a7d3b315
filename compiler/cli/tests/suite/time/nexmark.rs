//! The four Nexmark queries that the benchmark leaves out, and late rows in a table of their own.

use std::fs;

use crate::support::{Run, Scratch, repository};

/// A bid's auction, bidder, price and time.
const BIDS: &[(u32, u32, u32, &str)] = &[
    (1, 7, 10, "01 23:58:10"),
    (1, 8, 30, "01 23:58:20"),
    (2, 7, 50, "01 23:59:30"),
    (1, 7, 99, "02 00:00:05"),
    (3, 9, 20, "02 00:00:10"),
];

fn folder(bids: impl IntoIterator<Item = (u32, u32, u32, String)>, auctions: u32) -> Scratch {
    let folder = Scratch::new();
    let bid = |(auction, bidder, price, time)| format!("{auction},{bidder},{price},web,url,2025-01-{time},\n");
    folder.write("bid.csv", bids.into_iter().map(bid).collect::<String>());
    let auction =
        |id: u32| format!("{id},item,text,1,1,2025-01-01 23:00:00,2025-01-01 23:59:{id:02},{},10,\n", id / 13);
    folder.write("auction.csv", (1..=auctions).map(auction).collect::<String>());
    folder
}

fn few_bids() -> Scratch {
    folder(BIDS.iter().map(|&(auction, bidder, price, time)| (auction, bidder, price, time.into())), 3)
}

/// The lines of the result, sorted, without its header.
fn run(folder: &Scratch, statements: &str) -> Vec<String> {
    let tables = fs::read_to_string(repository().join("benches/nexmark/tables.sql")).unwrap();
    let output =
        folder.flinkc(&["run", "-", "--format", "csv"]).env("DIR", folder.path()).run_with_input(tables + statements);
    let mut lines: Vec<String> = output.success().lines().skip(1).map(Into::into).collect();
    lines.sort();
    lines
}

#[test]
fn q6_averages_each_sellers_last_ten_winning_bids() {
    // Auction n is won with 10n, after a lower bid and before one that comes too late. Seller 0 has twelve of them.
    let round = |factor: u32, time: &'static str| (1..=13).map(move |id| (id, 7, factor * id, time.into()));
    let bids = round(3, "01 23:10:00").chain(round(10, "01 23:20:00")).chain(round(99, "02 01:00:00"));
    let query = "
        WITH winning AS (
          SELECT a.id, a.seller, a.expires, MAX(b.price) AS price
          FROM auction a JOIN bid b ON b.auction = a.id AND b.ts BETWEEN a.ts AND a.expires
          GROUP BY a.id, a.seller, a.expires)
        SELECT id, AVG(price) OVER (PARTITION BY seller ORDER BY expires ROWS 9 PRECEDING) FROM winning";
    let mut expected: Vec<String> = (1..=10).map(|id| format!("{id},{}", 5 * (id + 1))).collect();
    expected.extend(["11,65", "12,75", "13,130"].map(String::from));
    expected.sort();
    assert_eq!(run(&folder(bids, 13), query), expected);
}

#[test]
fn q10_writes_all_bids_by_day_and_minute() {
    let folder = few_bids();
    let script = "
        CREATE TABLE log (auction BIGINT, price BIGINT, dt STRING, hm STRING) PARTITIONED BY (dt, hm)
        WITH ('connector' = 'filesystem', 'path' = 'log', 'format' = 'csv', 'sink.partition-commit.policy.kind' = 'success-file');
        INSERT INTO log SELECT auction, price, DATE_FORMAT(ts, 'yyyy-MM-dd'), DATE_FORMAT(ts, 'HH:mm') FROM bid;
        SELECT dt, hm, SUM(price) FROM log GROUP BY dt, hm";
    assert_eq!(run(&folder, script), ["2025-01-01,23:58,40", "2025-01-01,23:59,50", "2025-01-02,00:00,119"]);
    assert!(folder.path().join("log/dt=2025-01-02/hm=00%3A00").is_dir());
}

#[test]
fn q12_counts_bids_in_windows_of_processing_time() {
    // A window may end while the bids are read, so only the sum of a bidder's windows is certain.
    let query = "
        CREATE VIEW arriving AS SELECT *, PROCTIME() AS seen FROM bid;
        SELECT bidder, SUM(bids), MAX(TIMESTAMPDIFF(SECOND, window_start, window_end)) FROM (
          SELECT bidder, COUNT(*) AS bids, window_start, window_end
          FROM TUMBLE(TABLE arriving, DESCRIPTOR(seen), INTERVAL '10' SECOND) GROUP BY bidder, window_start, window_end)
        GROUP BY bidder";
    assert_eq!(run(&few_bids(), query), ["7,3,10", "8,1,10", "9,1,10"]);
}

#[test]
fn q13_looks_bids_up_in_a_side_file() {
    let folder = few_bids();
    folder.write("side.csv", "0,even\n1,odd\n");
    let query = "
        CREATE TABLE side (k BIGINT, label STRING) WITH ('connector' = 'filesystem', 'path' = 'side.csv', 'format' = 'csv');
        SELECT b.price, s.label FROM (SELECT *, PROCTIME() AS seen FROM bid) b
        JOIN side FOR SYSTEM_TIME AS OF b.seen AS s ON MOD(b.auction, 2) = s.k";
    assert_eq!(run(&folder, query), ["10,odd", "20,odd", "30,odd", "50,even", "99,odd"]);
}

#[test]
fn late_rows_can_go_to_a_table() {
    let bids = [(1, "01 10:00:01"), (2, "01 10:00:30"), (4, "01 10:00:02"), (8, "01 10:00:31")];
    let folder = folder(bids.map(|(price, time)| (1, 7, price, time.into())), 0);
    let script = "
        CREATE TABLE sums (price BIGINT) WITH ('connector' = 'filesystem', 'path' = 'sums', 'format' = 'csv');
        CREATE TABLE late (price BIGINT) WITH ('connector' = 'filesystem', 'path' = 'late', 'format' = 'csv');
        EXECUTE STATEMENT SET BEGIN
          INSERT INTO sums SELECT SUM(price) FROM TUMBLE(TABLE bid, DESCRIPTOR(ts), INTERVAL '10' SECOND) GROUP BY window_start, window_end;
          INSERT INTO late SELECT price FROM bid WHERE ts <= CURRENT_WATERMARK(ts);
        END;
        SELECT 'sum', price FROM sums UNION ALL SELECT 'late', price FROM late";
    assert_eq!(run(&folder, script), ["late,4", "sum,1", "sum,10"]);
}

#[test]
fn a_null_event_time_is_a_bad_row() {
    let folder = few_bids();
    folder.write("t.csv", "1,2025-01-01 00:00:00\n2,\n");
    let script = |options: &str| {
        format!(
            "CREATE TABLE t (n INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('connector' = 'filesystem', 'path' = 't.csv', 'format' = 'csv' {options});
            SELECT SUM(n) FROM TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '1' DAY) GROUP BY window_start, window_end"
        )
    };
    let message = folder.flinkc(&["run", "-e", &script("")]).run().failure(1);
    assert!(message.contains("t.csv, line 2") && message.contains("event time"), "{message}");
    assert_eq!(run(&folder, &script(", 'csv.ignore-parse-errors' = 'true'")), ["1"]);
}
