//! Process functions: state, timers, two inputs, side outputs, and checkpoints.

use std::fs;
use std::path::Path;

use flinkc::jit::{Query, Value};
use flinkc::process::{Clock, Context, Input, ProcessFunction, Timer};
use flinkc::table::*;
use flinkc::{Changes, Result, Timestamp, TimestampLtz};

use crate::rustc::REPOSITORY;

/// Sums what an account spends until it has been quiet for 10 seconds. A second input sets its limit.
#[derive(Default)]
pub struct Spending;

impl ProcessFunction for Spending {
    fn process(&self, row: Input<'_>, cx: &mut Context<'_, '_>) -> Result<()> {
        let amount = row.get::<i32>("amount")?;
        if row.port() == 1 {
            return cx.value("limit")?.set(amount);
        }
        if cx.value::<i32>("limit")?.get()?.is_some_and(|limit| amount > limit) {
            return cx.emit_to("refused", amount);
        }
        let (shop, deadline) = (row.get::<String>("shop")?, cx.time().unwrap().plus_millis(10_000));
        let mut shops = cx.map::<String, i32>("shops")?;
        let before = shops.get(&shop)?.unwrap_or(0);
        shops.insert(shop, before + amount)?;
        for earlier in cx.list::<Timestamp>("deadlines")?.get()? {
            cx.delete_timer(Clock::Event, earlier);
        }
        cx.set_timer(Clock::Event, deadline);
        cx.list("deadlines")?.push(deadline)
    }

    fn on_timer(&self, _: Timer, cx: &mut Context<'_, '_>) -> Result<()> {
        let totals = cx.map::<String, i32>("shops")?.entries().collect::<Result<Vec<_>>>()?;
        cx.map::<String, i32>("shops")?.clear();
        cx.list::<Timestamp>("deadlines")?.clear();
        totals.into_iter().try_for_each(|total| cx.emit(total))
    }
}

const FED: &str = "
    CREATE TABLE payments (account INT, shop STRING, amount INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('changelog-mode' = 'I');
    CREATE TABLE limits (holder BIGINT, amount INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('changelog-mode' = 'I')";

fn spending(tables: &str) -> Table {
    let env = TableEnvironment::new();
    env.define(tables).unwrap();
    let function = process_function("spending", Spending)
        .value_state("limit", "INT")
        .list_state("deadlines", "TIMESTAMP(3)")
        .map_state("shops", "STRING", "INT")
        .output("shop STRING, total INT")
        .side_output("refused", "amount INT");
    let limits = env.from_path("limits").partition_by(["holder"]);
    let spent = env.from_path("payments").partition_by(["account"]).connect(&limits).process(&function);
    let refused = spent.side_output("refused").select([col("account"), lit("refused"), col("amount"), col("rowtime")]);
    spent.union_all(&refused).select([col("account"), col("shop"), col("total"), col("rowtime").extract("SECOND")])
}

fn at(second: i64) -> Timestamp {
    Timestamp::from_millis(second * 1000)
}

fn rows(changes: Result<Changes<'_, flinkc::jit::Row>>) -> Vec<String> {
    changes.unwrap().owned().map(|change| Value::Row(change.row).to_string()).collect()
}

fn pay(query: &mut Query, account: i32, shop: &str, amount: i32, second: i64) -> Vec<String> {
    rows(query.insert("payments", [account.into(), shop.into(), amount.into(), at(second).into()]))
}

fn first_half(query: &mut Query) {
    assert!(rows(query.insert("limits", [1.into(), 50.into(), at(0).into()])).is_empty());
    for (account, shop, amount, second) in [(1, "tea", 3, 1), (2, "jam", 70, 2), (1, "oat", 4, 5), (1, "tea", 2, 6)] {
        assert!(pay(query, account, shop, amount, second).is_empty());
    }
}

fn second_half(mut query: Query) {
    assert_eq!(pay(&mut query, 1, "gin", 60, 13), ["(1, refused, 60, 13)"]);
    // The slower input holds the timers back.
    assert_eq!(rows(query.advance_watermark("limits", at(30))), ["(2, jam, 70, 12)"]);
    assert_eq!(rows(query.finish()), ["(1, oat, 4, 16)", "(1, tea, 5, 16)"]);
}

#[test]
fn state_timers_two_inputs_and_a_side_output() {
    let table = spending(FED);
    assert_eq!(table.explain().unwrap().split_once("== Physical").unwrap().1.matches("Process spending").count(), 1);
    let mut query = table.start().unwrap();
    first_half(&mut query);
    second_half(query);
}

/// `UPDATE_EXPECT=1` writes the file if it is missing, and never changes it.
#[test]
fn the_snapshot_of_the_first_stored_version_restores() {
    let (job, path) =
        (spending(FED).compile().unwrap(), Path::new(REPOSITORY).join("tests/checkpoints/version-1/process"));
    let mut query = job.start().unwrap();
    first_half(&mut query);
    let snapshot = query.snapshot().unwrap();
    if std::env::var("UPDATE_EXPECT").is_ok_and(|value| value == "1") && !path.exists() {
        fs::write(&path, &snapshot).unwrap();
    }
    second_half(job.restore(&snapshot).unwrap());
    second_half(job.restore(&fs::read(path).unwrap()).unwrap());
}

#[test]
fn a_job_resumes_from_its_checkpoint() {
    let folder = tempfile::tempdir().unwrap();
    let checkpoints = format!(
        "SET 'execution.checkpointing.interval' = '10 ms'; SET 'execution.checkpointing.dir' = '{}';",
        folder.path().display()
    );
    let job = spending(&format!("{checkpoints} {FED}")).compile().unwrap();
    let newest = || {
        folder
            .path()
            .read_dir()
            .unwrap()
            .map(|file| file.unwrap().file_name())
            .filter(|name| name.to_str().unwrap().contains(char::is_numeric))
            .max()
    };
    let mut query = job.start().unwrap();
    first_half(&mut query);
    // One may have been under way, so it takes two more to be sure of one that has every row.
    for _ in 0..3 {
        let before = newest();
        while newest() == before {
            query.poll().unwrap();
            std::thread::yield_now();
        }
    }
    drop(query);
    second_half(job.start().unwrap());
}

#[test]
fn workers_give_the_same_rows() {
    let generated = |name: &str, key: &str, rows: u32, amount: &str| {
        format!(
            "CREATE TABLE {name} (n INT, {key} AS MOD(n, 7), shop AS CAST(MOD(n, 3) AS STRING), amount AS {amount},
                ts AS TIMESTAMPADD(SECOND, 2 * n, TIMESTAMP '2025-01-01 00:00:00.000'), WATERMARK FOR ts AS ts)
            WITH ('connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '{rows}');"
        )
    };
    let total = |workers: u32| {
        let tables = generated("payments", "account", 500, "n") + &generated("limits", "holder", 7, "1000");
        let table = spending(&format!("SET 'parallelism.default' = '{workers}'; {tables}"));
        let mut totals = std::collections::BTreeMap::new();
        for change in table.collect().unwrap() {
            let Value::Integer(total) = change.row[2] else { panic!("{change:?}") };
            *totals.entry(format!("{} {}", change.row[0], change.row[1])).or_insert(0) += total;
        }
        totals
    };
    assert_eq!(total(1).values().sum::<i64>(), 500 * 501 / 2);
    assert_eq!(total(3), total(1));
}

/// Repeats a row's text a minute after it came.
#[derive(Default)]
pub struct Reminder;

impl ProcessFunction for Reminder {
    fn process(&self, row: Input<'_>, cx: &mut Context<'_, '_>) -> Result<()> {
        cx.set_timer(Clock::Processing, cx.now().plus_millis(60_000));
        cx.value("text")?.set(row.get::<String>("text")?)
    }

    fn on_timer(&self, _: Timer, cx: &mut Context<'_, '_>) -> Result<()> {
        let text = cx.value::<String>("text")?.get()?;
        cx.emit(format!("{} for {}", text.unwrap_or_default(), cx.key::<i32>("id")?))
    }
}

flinkc::flink_table!(mod reminders = |env| {
    env.define("CREATE TABLE notes (id INT, text STRING) WITH ('changelog-mode' = 'I')")?;
    let reminder = Process::at("reminder", "Reminder").value_state("text", "STRING").output("message STRING NOT NULL");
    env.from_path("notes").partition_by(["id"]).process(&reminder)
});

#[test]
fn generated_code_has_timers_of_the_wall_clock() {
    let mut query = reminders::Query::new().unwrap();
    let set_clock = |query: &mut reminders::Query, second: i64| {
        crate::shown(query.set_clock(TimestampLtz::from_utc(at(second))).unwrap(), |row| row.message().into())
    };
    set_clock(&mut query, 100);
    assert!(query.insert(reminders::Notes { id: Some(1), text: Some("tea".into()) }).unwrap().is_empty());
    assert!(set_clock(&mut query, 159).is_empty());
    assert_eq!(set_clock(&mut query, 160), ["+I tea for 1"]);
    assert!(set_clock(&mut query, 900).is_empty());
}

#[test]
fn an_access_that_was_not_declared_says_so() {
    let notes = TableEnvironment::new().from_values([(1, "tea")]).alias(["id", "text"]).partition_by(["id"]);
    for (state, ty, message) in [("txt", "STRING", "there is no state `text`"), ("text", "INT", "its type is INT")] {
        let function = process_function("reminder", Reminder).value_state(state, ty).output("message STRING");
        let error = notes.process(&function).collect().unwrap_err().to_string();
        assert!(error.contains(message) && error.contains("`reminder`"), "{error}");
    }
}
