//! Time to live, on both backends.

use flinkc_core::checkpoint::Saved;
use flinkc_core::value::BytesAs;
use flinkc_core::{Kind, Value};

use super::*;

const TEN_SECONDS: &str = "SET 'table.exec.state.ttl' = '10 s';";

/// A query over the tables `a` and `b`, which the test writes a file at a time.
struct Expiring {
    world: World,
    /// The script up to the query.
    tables: String,
    description: JobDescription,
    job: Job,
    files: usize,
}

impl Expiring {
    fn on_both_backends(script: &str, test: impl Fn(&mut Self)) {
        for backend in ["", ON_DISK] {
            let world = World::new();
            let table = |name: &str| {
                fs::create_dir(world.path(name)).unwrap();
                format!(
                    "CREATE TABLE {name} (k INT, v STRING, now AS PROCTIME())
                    WITH ('connector' = 'filesystem', 'path' = '${{DIR}}/{name}', 'format' = 'csv', 'source.monitor-interval' = '1 ms');"
                )
            };
            let tables = format!("{backend} {} {}", table("a"), table("b"));
            let description = world.compile(&format!("{tables} {script}"));
            test(&mut Self { job: Self::open(&world, &description, None), world, tables, description, files: 0 });
        }
    }

    fn open(world: &World, description: &JobDescription, snapshot: Option<&[u8]>) -> Job {
        let mut instance = interpreted(description, world.environment.clone()).unwrap();
        instance.job.add_host_output(instance.result.unwrap().0);
        instance.job.begin(&description.state, snapshot).unwrap();
        instance.job
    }

    /// Lets so many seconds pass, adds rows to a table, and gives the changes.
    fn after(&mut self, seconds: i64, table: &str, rows: &str) -> String {
        self.files += 1;
        self.world.pass(1000 * seconds);
        self.world.folder.write(&format!("{table}/{}.csv", self.files), rows);
        catch_up(&self.world, &mut self.job);
        let ty = Kind::row(self.description.result().unwrap().fields.clone()).not_null();
        let show =
            |(kind, row)| format!("{kind}{}", Value::new(&ty, row).display(&self.world.environment.zone, BytesAs::Hex));
        std::mem::take(self.job.host_output()).iter().map(show).collect::<Vec<_>>().join(" ")
    }

    fn restore(&mut self) -> &mut Self {
        let snapshot = self.job.snapshot().unwrap();
        self.job = Self::open(&self.world, &self.description, Some(&snapshot));
        self
    }

    /// The keys in its state, and the bytes of their pages.
    fn size(&mut self) -> (usize, u64) {
        let snapshot = self.job.snapshot().unwrap();
        let manifest = Saved::from_bytes(&snapshot).unwrap().manifest;
        let tables = || manifest.nodes.iter().flat_map(|node| &node.tables);
        (tables().map(|table| table.shape.keys).sum(), tables().map(|table| manifest.bytes_of(table)).sum())
    }
}

#[test]
fn a_group_lives_from_its_last_row_on_even_across_a_restore() {
    Expiring::on_both_backends(&format!("{TEN_SECONDS} SELECT k, MAX(v) FROM a GROUP BY k"), |query| {
        assert_eq!(query.after(0, "a", "1,x\n2,x"), "+I(1, x) +I(2, x)");
        // The same result is sent again, which keeps state downstream alive.
        assert_eq!(query.after(9, "a", "1,b"), "-U(1, x) +U(1, x)");
        assert_eq!(query.restore().after(2, "a", "1,y\n2,b"), "-U(1, x) +U(1, y) +I(2, b)");
    });
}

#[test]
fn an_upgrade_can_give_groups_a_time_to_live_and_take_it_away() {
    let counts = "SELECT k, COUNT(*) FROM a GROUP BY k";
    Expiring::on_both_backends(counts, |query| {
        query.after(0, "a", "1,x\n2,x");
        query.world.pass(60_000);
        query.description = query.world.compile(&format!("{} {TEN_SECONDS} {counts}", query.tables));
        assert_eq!(
            [query.restore().after(9, "a", "1,x"), query.after(2, "a", "2,x")],
            ["-U(1, 1) +U(1, 2)", "+I(2, 1)"]
        );
        query.description = query.world.compile(&format!("{} {counts}", query.tables));
        assert_eq!(query.restore().after(60, "a", "1,x"), "-U(1, 2) +U(1, 3)");
    });
}

#[test]
fn a_duplicate_does_not_prolong_the_first_row() {
    let first = "SELECT k, v FROM a QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY now) = 1";
    Expiring::on_both_backends(&format!("{TEN_SECONDS} {first}"), |query| {
        assert_eq!(
            [query.after(0, "a", "1,x"), query.after(9, "a", "1,y"), query.after(2, "a", "1,z")],
            ["+I(1, x)", "", "+I(1, z)"]
        );
    });
}

#[test]
fn rankings_and_running_totals_expire() {
    let top = "SELECT k, v FROM a QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY v) <= 2";
    let running = "SELECT k, MIN(v) OVER (PARTITION BY k ORDER BY now ROWS UNBOUNDED PRECEDING) FROM a";
    for script in [top, &top.replace("ROW_NUMBER", "RANK"), running] {
        Expiring::on_both_backends(&format!("{TEN_SECONDS} {script}"), |query| {
            query.after(0, "a", "1,b\n1,c");
            assert!(!query.after(5, "a", "1,x").contains('x'), "{script}");
            assert_eq!(query.after(11, "a", "1,y"), "+I(1, y)", "{script}");
        });
    }
}

#[test]
fn each_row_of_a_join_expires_by_itself() {
    Expiring::on_both_backends(&format!("{TEN_SECONDS} SELECT a.v, b.v FROM a LEFT JOIN b ON a.k = b.k"), |query| {
        assert_eq!(query.after(0, "b", "1,old"), "");
        assert_eq!(query.after(6, "a", "1,x"), "+I(x, old)");
        // The padded row was never shown, so it is not taken back.
        assert_eq!(query.restore().after(6, "b", "1,new"), "+I(x, new)");
        assert_eq!(query.after(0, "a", "1,y"), "+I(y, new)");
        assert_eq!(query.after(6, "b", "1,last"), "+I(y, last)");
    });
}

#[test]
fn a_hint_sets_each_input_apart() {
    let join = "SELECT /*+ STATE_TTL('l' = '1 h', 'b' = '0') */ l.v, b.v, c.v FROM a l JOIN b ON l.k = b.k JOIN a c ON c.k = b.k + 1";
    Expiring::on_both_backends(&format!("{TEN_SECONDS} {join}"), |query| {
        query.after(0, "a", "1,l\n2,c");
        assert_eq!(query.after(60, "b", "1,b"), "");
        assert_eq!(query.after(1, "a", "2,d"), "+I(l, b, d)");
        assert_eq!(query.after(7200, "a", "2,e\n1,m"), "+I(m, b, e)");
    });
    for select in ["k, COUNT(*) FROM a GROUP BY k", "DISTINCT k, 1 FROM a"] {
        Expiring::on_both_backends(&format!("SELECT /*+ STATE_TTL('a' = '5 s') */ {select}"), |query| {
            assert_eq!([query.after(0, "a", "1,x"), query.after(6, "a", "1,x")], ["+I(1, 1)"; 2]);
        });
    }
}

#[test]
fn expired_state_that_nothing_asks_for_frees_its_pages() {
    let rows: String = (0..10_000).map(|key| format!("{key},some value {key}\n")).collect();
    for script in ["SELECT k, COUNT(DISTINCT v) FROM a GROUP BY k", "SELECT a.v, b.v FROM a JOIN b ON a.k = b.k"] {
        Expiring::on_both_backends(&format!("{TEN_SECONDS} {script}"), |query| {
            query.after(0, "a", &rows);
            let (keys, bytes) = query.size();
            for _ in 0..3 {
                query.world.pass(6000);
                query.job.set_clock((query.world.environment.clock)()).unwrap();
            }
            let (keys_after, bytes_after) = query.size();
            // The page that is being filled stays, and in plain memory is as large as all before it.
            let share = if query.description.state.disk.is_some() { 20 } else { 1 };
            assert!(
                (keys, keys_after) == (10_000, 0) && bytes_after * share < bytes * 3 / 5,
                "{keys_after} keys, {bytes_after} of {bytes}"
            );
        });
    }
}
