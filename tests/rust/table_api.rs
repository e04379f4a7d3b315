//! The Table API, held against the SQL that says the same.

use flinkc::jit::{Compiler, Value};
use flinkc::table::*;
use flinkc::{Aggregate, RowKind};

const TABLES: &str = "
    CREATE VIEW orders (id, who, amount, tags) AS VALUES
        (1, 'ann', 10, ARRAY['a', 'b']), (2, 'bob', 7, ARRAY['c']), (3, 'ann', 5, NULL), (4, 'cy', 7, ARRAY['a']);
    CREATE VIEW people (name, town) AS VALUES ('ann', 'oslo'), ('bob', 'lima'), ('dee', 'rome');
    CREATE TABLE clicks (
        n INT, k AS MOD(n, 2), ts AS TIMESTAMPADD(SECOND, n * n, TIMESTAMP '2025-01-01 00:00:00.000'), WATERMARK FOR ts AS ts
    ) WITH ('connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '9')";

fn environment() -> TableEnvironment {
    let env = TableEnvironment::new();
    env.define(TABLES).unwrap();
    env
}

fn changes(table: &Table) -> Vec<String> {
    let changes = table.collect().unwrap().into_iter();
    changes.map(|change| format!("{}{}", change.kind, Value::Row(change.row))).collect()
}

fn names(table: &Table) -> Vec<String> {
    table.columns().unwrap().into_iter().map(|column| column.name).collect()
}

#[test]
fn each_operation_gives_the_changes_of_its_sql() {
    let env = environment();
    let [orders, people, clicks] = ["orders", "people", "clicks"].map(|name| env.from_path(name));
    let (id, who, amount, n, k, w) = (col("id"), col("who"), col("amount"), col("n"), col("k"), col("w"));
    let (is_known, whos, known) = (who.eq(col("name")), orders.select([&who]), people.select([col("name")]));
    let join = |kind: &str| format!("SELECT * FROM orders {kind} JOIN people ON who = name");
    let set = |operator: &str| format!("SELECT who FROM orders {operator} SELECT name FROM people");
    let windowed =
        |window: Window| clicks.window(window.on(col("ts")).alias("w")).group_by([&w, &k]).select([w.end(), n.sum()]);
    let grouped = |call: &str, lengths: &str| {
        format!("SELECT {call}_END(ts, {lengths}), SUM(n) FROM clicks GROUP BY {call}(ts, {lengths}), k")
    };
    let frame = Over::new().partition_by([&k]).order_by([col("ts")]);
    let cases: Vec<(Table, String)> = vec![
        (orders.select([-&id + 2 * amount.clone() % 4, &who + "!"]), "SELECT -id + 2 * amount % 4, who || '!' FROM orders".into()),
        (orders.filter(!(amount.gt(7) | who.eq("cy")) & id.is_in([2, 4])), "SELECT * FROM orders WHERE id = 2".into()),
        (orders.add_columns([who.upper_case()]), "SELECT *, UPPER(who) FROM orders".into()),
        (orders.add_or_replace_columns([(&id * 2).alias("who")]), "SELECT id, id * 2, amount, tags FROM orders".into()),
        (orders.drop_columns([&who, &col("tags")]), "SELECT id, amount FROM orders".into()),
        (orders.select([with_columns([range(2, "amount")])]), "SELECT who, amount FROM orders".into()),
        (orders.select([amount.gt(7).then("big", amount.gt(5).then("fair", "small"))]), "SELECT CASE WHEN amount > 7 THEN 'big' WHEN amount > 5 THEN 'fair' ELSE 'small' END FROM orders".into()),
        (orders.select([call("split_index", [who.clone(), lit("n"), lit(0)]), call_sql("id BETWEEN 2 AND 3")]), "SELECT SPLIT_INDEX(who, 'n', 0), id BETWEEN 2 AND 3 FROM orders".into()),
        (orders.select([json_object([("who", &who)]).json_value("$.who", "STRING"), &amount * decimal("0.5")]), "SELECT who, amount * 0.5 FROM orders".into()),
        (whos.distinct(), "SELECT DISTINCT who FROM orders".into()),
        (orders.group_by([&who]).select([amount.sum(), count_all()]), "SELECT SUM(amount), COUNT(*) FROM orders GROUP BY who".into()),
        (orders.select([amount.count().distinct().filter(id.gt(1))]), "SELECT COUNT(DISTINCT amount) FILTER (WHERE id > 1) FROM orders".into()),
        (orders.order_by([amount.desc(), id.asc()]).offset(1).fetch(2), "SELECT * FROM orders ORDER BY amount DESC, id LIMIT 2 OFFSET 1".into()),
        (orders.join(&people, &is_known), join("")),
        (orders.left_outer_join(&people, &is_known), join("LEFT")),
        (orders.right_outer_join(&people, &is_known), join("RIGHT")),
        (orders.full_outer_join(&people, &is_known), join("FULL")),
        (orders.join(&people, true), "SELECT * FROM orders, people".into()),
        (orders.semi_join(&people, &is_known), "SELECT * FROM orders WHERE who IN (SELECT name FROM people)".into()),
        (orders.filter(who.in_table(&known)), "SELECT * FROM orders WHERE who IN (SELECT name FROM people)".into()),
        (orders.anti_join(&people, &is_known), "SELECT * FROM orders WHERE NOT EXISTS (SELECT 1 FROM people WHERE who = name)".into()),
        (orders.left_outer_join_lateral(unnest(col("tags")).alias("tag"), true), "SELECT * FROM orders LEFT JOIN UNNEST(tags) AS t (tag) ON TRUE".into()),
        (
            orders.add_columns([proctime().alias("now")]).join_as_of(&people, col("now"), &is_known).select([&id, &col("town")]),
            "SELECT id, town FROM (SELECT *, PROCTIME() AS now FROM orders) AS o JOIN people FOR SYSTEM_TIME AS OF o.now ON who = name".into(),
        ),
        (whos.union(&known), set("UNION")),
        (whos.union_all(&known), set("UNION ALL")),
        (whos.intersect(&known), set("INTERSECT")),
        (whos.intersect_all(&known), set("INTERSECT ALL")),
        (whos.minus(&known), set("EXCEPT")),
        (whos.minus_all(&known), set("EXCEPT ALL")),
        (windowed(Tumble::over(20.seconds())), grouped("TUMBLE", "INTERVAL '20' SECOND")),
        (windowed(Slide::over(1.minutes()).every(30.seconds())), grouped("HOP", "INTERVAL '30' SECOND, INTERVAL '1' MINUTE")),
        (windowed(Session::with_gap(15.seconds())), grouped("SESSION", "INTERVAL '15' SECOND")),
        (
            clicks.with_windows(Cumulate::over(1.minutes()).every(30.seconds()).on(col("ts"))),
            "SELECT * FROM CUMULATE(TABLE clicks, DESCRIPTOR(ts), INTERVAL '30' SECOND, INTERVAL '1' MINUTE)".into(),
        ),
        (
            clicks.over_window([frame.clone().preceding(1.rows()).alias("w")]).select([n.sum().over("w")]),
            "SELECT SUM(n) OVER (PARTITION BY k ORDER BY ts ROWS 1 PRECEDING) FROM clicks".into(),
        ),
        (
            clicks.select([n.max().over(frame.preceding(20.seconds()))]),
            "SELECT MAX(n) OVER (PARTITION BY k ORDER BY ts RANGE INTERVAL '20' SECOND PRECEDING) FROM clicks".into(),
        ),
    ];
    for (table, sql) in cases {
        let expected = changes(&env.sql_query(&sql));
        assert!(!expected.is_empty(), "{sql}");
        assert_eq!(changes(&table), expected, "{sql}");
    }
}

#[test]
fn columns_have_flinks_names() {
    let orders = environment().from_path("orders");
    assert_eq!(
        names(&orders.select([col("id") + 1, col("who"), col("id").cast("STRING")])),
        ["_c0", "who", "id-STRING"]
    );
    assert_eq!(
        names(&orders.select([col("id").sum() + 1, col("id").max(), col("id").sum()])),
        ["_c0", "EXPR$1", "EXPR$0"]
    );
    assert_eq!(names(&orders.alias(["a"]).rename_columns([col("who").alias("b")])), ["a", "b", "amount", "tags"]);
}

#[derive(Default)]
struct Best(Vec<i32>);

impl Aggregate for Best {
    type Input<'a> = i32;
    type Output = Vec<(i32, i32)>;

    fn accumulate(&mut self, amount: i32) {
        self.merge(Self(vec![amount]));
    }

    fn merge(&mut self, other: Self) {
        self.0.extend(other.0);
        self.0.sort_by_key(|&amount| -amount);
        self.0.truncate(2);
    }

    fn result(&self) -> Self::Output {
        (1..).zip(self.0.iter().copied()).collect()
    }

    fn save(&self) -> Vec<u8> {
        self.0.iter().flat_map(|amount| amount.to_le_bytes()).collect()
    }

    fn load(bytes: &[u8]) -> Option<Self> {
        Some(Self(bytes.as_chunks().0.iter().copied().map(i32::from_le_bytes).collect()))
    }
}

#[test]
fn functions_take_values_or_whole_rows() {
    let env = environment();
    let ann = env.from_path("orders").filter(col("who").eq("ann"));
    let split = scalar_function("split", |amount: i32| (amount / 3, amount % 3));
    let mapped = ann.map(split.call([col("amount")]).alias_all(["each", "left"]));
    assert_eq!(
        (names(&mapped), changes(&mapped)),
        (vec!["each".into(), "left".into()], vec!["+I(3, 1)".into(), "+I(1, 2)".into()])
    );

    let up_to = table_function("up_to", |last: i32| 1..=last);
    assert_eq!(changes(&ann.flat_map(up_to.call([col("id")]))), ["+I(1)", "+I(1)", "+I(2)", "+I(3)"]);
    env.create_function("up_to", &up_to).unwrap();
    assert_eq!(changes(&env.sql_query("SELECT SUM(f0) FROM TABLE(up_to(1))")), ["+I(1)"]);

    let best = aggregate_function::<Best>("best").call([col("amount")]);
    let podium = ann.group_by([col("who")]).flat_aggregate(best.alias_all(["place", "amount"]));
    assert_eq!(changes(&podium), ["+I(ann, 1, 10)", "-D(ann, 1, 10)", "+I(ann, 1, 10)", "+I(ann, 2, 5)"]);
    assert_eq!(changes(&ann.aggregate(&best)).last().unwrap(), "+U([(1, 10), (2, 5)])");

    let error = ann.select([col("amount").sum().alias("amount")]).aggregate(&best).compile().unwrap_err();
    assert!(error.message().contains("`best` cannot take rows back"), "{error}");
}

#[test]
fn tables_and_sql_mix_in_one_statement_set() {
    let (env, folder) = (environment(), tempfile::tempdir().unwrap());
    let file = |name: &str| {
        TableDescriptor::for_connector("filesystem")
            .option("path", folder.path().join(name).to_str().unwrap())
            .format("csv")
    };
    let large = env.sql_query("SELECT id, amount FROM orders").filter(col("amount").gt(7));
    env.create_view("large", &large).unwrap();
    env.create_table("doubled", &file("doubled").schema(Schema::new().column("amount", "INT"))).unwrap();
    let inserts = large.insert_into(file("large")).add_insert_sql("INSERT INTO doubled SELECT 2 * amount FROM large");
    assert_eq!(inserts.explain().unwrap().matches("Sink").count(), 4);
    inserts.execute().unwrap();
    env.execute_sql("INSERT INTO doubled VALUES (1)").unwrap();
    large.select([col("id") + 2]).execute_insert("doubled").unwrap();
    let pairs = file("large").schema(Schema::new().column("id", "INT").column("amount", "INT"));
    assert_eq!(changes(&env.from_descriptor(&pairs)), ["+I(1, 10)"]);
    assert_eq!(changes(&env.from_path("doubled").order_by([col("amount")])), ["+I(1)", "+I(3)", "+I(20)"]);
}

#[test]
fn a_mistake_names_its_own_line_and_survives_later_calls() {
    let orders = environment().from_path("orders");
    let (wrong, line) = (col("amout"), line!());
    let error = orders.filter(wrong.gt(1)).select([col("id")]).distinct().explain().unwrap_err();
    assert_eq!((error.message(), error.help()), ("there is no column `amout`", Some("did you mean `amount`?")));
    assert!(error.to_string().contains(&format!("table_api.rs:{line}:")), "{error}");

    let deep = (0..3000).fold(col("id"), |sum, _| sum + 1);
    let foreign = environment().from_path("people");
    for (table, message) in [
        (orders.select([deep]), "over the limit"),
        (orders.join(&orders, true), "both tables of this join have a column `id`"),
        (orders.join(&foreign, true), "another table environment"),
        (orders.add_columns([lit(1).alias("id")]), "there is a column `id` already"),
        (orders.select([col("id").cast("INT; DROP")]), "expected nothing more"),
        (orders.window(Tumble::over(1.hours()).alias("w")).group_by([col("w")]).select([1]), "this window has no time"),
    ] {
        let error = table.columns().unwrap_err();
        assert!(error.message().contains(message), "{error}");
    }
}

#[test]
fn a_name_is_never_read_as_sql() {
    let name = "a`; DROP TABLE x --";
    let table = TableEnvironment::new().from_values(["it's"]).alias([name]).select([col(name)]);
    assert_eq!((names(&table), changes(&table)), (vec![name.into()], vec!["+I(it's)".into()]));
}

fn double(amount: i32) -> i32 {
    2 * amount
}

flinkc::flink_table!(mod totals = |env| {
    env.define("CREATE FUNCTION twice(INT) RETURNS INT AS 'double'")?;
    let schema = Schema::new().column("who", "STRING NOT NULL").column("amount", "INT NOT NULL");
    env.create_table("orders", &TableDescriptor::fed(schema))?;
    env.from_path("orders").group_by([col("who")]).select([col("who"), call("twice", [col("amount")]).sum().alias("total")])
});

fn totals(env: &TableEnvironment) -> Result<Table, flinkc::Diagnostic> {
    env.define("CREATE FUNCTION twice(INT) RETURNS INT AS 'double'")?;
    let schema = Schema::new().column("who", "STRING NOT NULL").column("amount", "INT NOT NULL");
    env.create_table("orders", &TableDescriptor::fed(schema))?;
    Ok(env
        .from_path("orders")
        .group_by([col("who")])
        .select([col("who"), call("twice", [col("amount")]).sum().alias("total")]))
}

#[test]
fn the_macro_the_jit_and_a_build_script_take_the_same_calls() {
    let mut typed = totals::Query::new().unwrap();
    let change = typed.insert(totals::Orders { who: "ann".into(), amount: 4 }).unwrap().next().unwrap();
    assert_eq!((change.kind, change.row.who(), change.row.total()), (RowKind::Insert, "ann", Some(8)));

    let job = totals(&TableEnvironment::new()).unwrap().compile_with(&Compiler::new().function("double", double));
    let mut query = job.unwrap().start().unwrap();
    let change = query.insert("orders", ["ann".into(), 4.into()]).unwrap().next().unwrap();
    assert_eq!(change.row.get(1), Some(Value::Integer(8)));

    let main = r#"//! A program.
        fn double(amount: i32) -> i32 { 2 * amount }
        mod totals { include!("totals.rs"); }
        fn main() {
            let mut query = totals::Query::new().unwrap();
            print!("{}", query.insert(totals::Orders { who: "ann".into(), amount: 4 }).unwrap().next().unwrap().row.total().unwrap());
        }"#;
    let folder =
        crate::rustc::Crate::new(&[("main.rs", main), ("totals.rs", &flinkc::build::table_to_rust(totals).unwrap())]);
    assert_eq!(crate::rustc::stdout(&mut folder.program("main.rs".as_ref())), "8");

    let closure =
        |env: &TableEnvironment| Ok(env.from_values([1]).map(scalar_function("double", double).call([col("f0")])));
    assert!(flinkc::build::table_to_rust(closure).unwrap_err().message().contains("generated code cannot name"));
}
