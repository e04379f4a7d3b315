use super::*;
use crate::Insert;
use crate::testing::batch_of;

fn insert(world: &World, table: &Table, insert: &Insert, rows: &[[&str; 2]]) {
    world.write(table, insert, &batch_of(table, &rows.iter().map(|row| row.map(Some)).collect::<Vec<_>>())).unwrap();
}

#[test]
fn a_file_is_visible_only_when_it_is_complete() {
    let world = World::new();
    let table = world.table("out", ITEM_AND_REGION, &[("sink.rolling-policy.file-size", "8b"), ("csv.header", "true")]);
    let batch = batch_of(&table, &[[Some("tea"), None], [Some("jam"), Some("north")]]);
    let mut failing = world.sink(&table, &Insert::default());
    failing.write(&batch).unwrap();
    assert_eq!((world.files("out").len(), world.read(&table).unwrap()), (2, String::new()));
    drop(failing);
    assert!(world.files("out").is_empty());
    world.write(&table, &Insert::default(), &batch).unwrap();
    assert_eq!(world.contents("out"), b"item,region\ntea,\nitem,region\njam,north\n");
    assert_eq!(world.read(&table).unwrap(), "(tea, )(jam, north)");
}

#[test]
fn an_idle_job_publishes_after_its_interval() {
    for (options, wait) in [
        (&[][..], 1_000),
        (&[("sink.rolling-policy.rollover-interval", "1 min")], 60_000),
        (&[("sink.rolling-policy.inactivity-interval", "5s")], 5_000),
    ] {
        let world = World::new();
        let table = sales(&world, options);
        let mut sink = world.sink(&table, &Insert::default());
        sink.write(&batch_of(&table, &[[Some("tea"), Some("north")]])).unwrap();
        for (millis, expected) in [(wait - 1, ""), (1, "(tea, north)")] {
            world.pass(millis);
            sink.flush().unwrap();
            assert_eq!(world.read(&table).unwrap(), expected);
        }
    }
}

#[test]
fn partition_values_stay_inside_the_folder() {
    let world = World::new();
    let table = sales(&world, &[]);
    for value in ["..", "../../up", "/root", "a\\..\\b", "nul\0\n", "100%2F", ".hidden", "é =*"] {
        insert(&world, &table, &Insert::default(), &[["x", value]]);
        assert_has(&world.read(&table).unwrap(), &[&format!("(x, {value})")]);
    }
    assert_eq!(world.files("").len(), 8);
    assert!(world.files("").iter().all(|file| file.parent().unwrap().parent().unwrap() == world.path("sales")));
}

#[test]
fn a_key_that_looks_hidden_is_read_back() {
    let world = World::new();
    let table =
        Table { partition_keys: vec![1], ..world.table("out", &[("a", Kind::STRING), ("../_b", Kind::STRING)], &[]) };
    insert(&world, &table, &Insert::default(), &[["x", "y"]]);
    assert_eq!((world.read(&table).unwrap(), world.files("out").len()), ("(x, y)".into(), 1));
}

#[cfg(target_os = "linux")]
#[test]
fn many_partitions_hold_no_file_open() {
    let world = World::new();
    let table = sales(&world, &[("sink.rolling-policy.file-size", "5")]);
    let regions: Vec<_> = (0..1500).map(|region| region.to_string()).collect();
    let rows: Vec<_> = regions.iter().cycle().take(4500).map(|region| [Some("tea"), Some(&**region)]).collect();
    let mut sink = world.sink(&table, &Insert::default());
    sink.write(&batch_of(&table, &rows)).unwrap();
    assert_eq!(world.files("sales").len(), 1500);
    let mut open = std::fs::read_dir("/proc/self/fd").unwrap().filter_map(|entry| entry.ok()?.path().read_link().ok());
    assert!(!open.any(|path| path.starts_with(world.path("sales"))));
    sink.finish().unwrap();
    assert_eq!(world.batch(&table).unwrap().len(), 4500);
}

#[test]
fn an_overwrite_replaces_only_the_partitions_that_it_writes() {
    let world = World::new();
    let (table, overwrite) = (sales(&world, &[]), Insert { overwrite: true, static_partition: vec![] });
    insert(&world, &table, &Insert::default(), &[["tea", "north"], ["oil", "south"], ["rye", "west"]]);
    insert(&world, &table, &overwrite, &[["jam", "north"]]);
    assert_eq!(world.read(&table).unwrap(), "(jam, north)(oil, south)(rye, west)");
    insert(&world, &table, &Insert { static_partition: vec![(1, "south".into())], ..overwrite }, &[]);
    assert_eq!(world.read(&table).unwrap(), "(jam, north)(rye, west)");
}

#[test]
fn an_overwrite_that_fails_changes_nothing() {
    let world = World::new();
    let (table, overwrite) =
        (world.table("out", ITEM_AND_REGION, &[]), Insert { overwrite: true, static_partition: vec![] });
    insert(&world, &table, &Insert::default(), &[["tea", "north"]]);
    let mut failing = world.sink(&table, &overwrite);
    failing.write(&batch_of(&table, &[[Some("jam"), None]])).unwrap();
    world.pass(86_400_000);
    failing.flush().unwrap();
    drop(failing);
    assert_eq!(world.read(&table).unwrap(), "(tea, north)");
    insert(&world, &table, &overwrite, &[]);
    assert!(world.files("out").is_empty());
}

#[test]
fn a_success_file_marks_each_partition() {
    let world = World::new();
    insert(
        &world,
        &sales(&world, &[("sink.partition-commit.policy.kind", "success-file")]),
        &Insert::default(),
        &[["a", "b"]],
    );
    assert!(world.path("sales/region=b/_SUCCESS").is_file());
}

#[test]
fn a_table_is_written_in_its_encoding() {
    let world = World::new();
    let table = world.table("out", ITEM_AND_REGION, &[("encoding", "windows-1252")]);
    insert(&world, &table, &Insert::default(), &[["thé", "€"]]);
    assert_eq!(world.contents("out"), b"th\xe9,\x80\n");
    let error = world.write(&table, &Insert::default(), &batch_of(&table, &[[Some("茶"), None]])).unwrap_err();
    assert_eq!(error.message(), "'茶,' has a character that windows-1252 lacks");
}

#[test]
fn a_file_is_not_written_over() {
    let world = World::new();
    world.save("kept.csv", "a,b\n");
    let opened =
        crate::open_sink(&world.table("kept.csv", ITEM_AND_REGION, &[]), &Insert::default(), &world.environment);
    assert_has(opened.err().unwrap().message(), &["it is not a folder"]);
}
