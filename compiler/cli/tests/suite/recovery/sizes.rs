//! How much a checkpoint writes, and how much of the folder stays.

use super::*;

fn bytes(world: &World, names: &[String]) -> u64 {
    names.iter().map(|name| world.path("checkpoints").join(name).metadata().unwrap().len()).sum()
}

#[test]
fn a_checkpoint_writes_what_has_changed_and_the_folder_stays_in_proportion() {
    for backend in ["", ON_DISK] {
        let world = World::new();
        let script = format!(
            "{CHECKPOINTS} {EVERY_HOUR} {backend}
            CREATE TABLE input (k INT, v INT) WITH ('connector' = 'filesystem', 'path' = '${{DIR}}/in', 'format' = 'csv', 'source.monitor-interval' = '1 ms');
            {}",
            into_files("SELECT k, SUM(v) AS total, MAX(REPEAT('x', 200 + v)) AS padding FROM input GROUP BY k HAVING SUM(v) > 100", "")
        );
        let rows =
            |keys: std::ops::Range<u32>, value: u32| keys.map(|key| format!("{key},{value}\n")).collect::<String>();
        world.folder.write("in/0.csv", rows(0..20_000, 1));
        let mut job = world.start(&script).unwrap();
        catch_up(&world, &mut job);
        job.checkpoint().unwrap();
        let whole = bytes(&world, &world.checkpoint_files("pages"));
        assert!(whole > 4_000_000);
        for round in 1..100 {
            world.folder.write(&format!("in/{round}.csv"), rows(200 * round..200 * round + 200, 2));
            catch_up(&world, &mut job);
            job.checkpoint().unwrap();
            let files = world.checkpoint_files("pages");
            assert!(round > 20 || bytes(&world, &files[files.len() - 1..]) < whole / 20, "round {round}");
            assert!(files.len() <= 50 && bytes(&world, &files) < 2 * whole + whole / 10, "round {round}");
        }
        drop(job);

        world.folder.write("in/last.csv", rows(0..20_000, 98));
        let mut job = world.start(&script).unwrap();
        catch_up(&world, &mut job);
        job.checkpoint().unwrap();
        let table = net(&world.output());
        assert!(table.len() == 19_800 && table.keys().all(|row| row.contains("\"total\":101")));
    }
}

#[test]
fn checkpoints_keep_their_pause_and_their_number() {
    let world = World::with_events(100, 5);
    let run = |settings: &str| {
        _ = fs::remove_dir_all(world.path("checkpoints"));
        let script =
            format!("{CHECKPOINTS} SET 'execution.checkpointing.interval' = '1 ms'; {settings} {EVENTS} {TOTALS}");
        let mut job = world.start(&script).unwrap();
        job.limit_reads(1);
        while job.step().unwrap() != Progress::End && world.checkpoint_files("checkpoint-00000006").is_empty() {
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        job.finish().unwrap();
        world.checkpoint_files("checkpoint")
    };
    assert_eq!(run("SET 'execution.checkpointing.num-retained' = '3';").len(), 3);
    assert_eq!(run("SET 'execution.checkpointing.min-pause' = '1 h';"), ["checkpoint-00000002"]);
}

#[test]
fn a_folder_that_the_disk_backend_cannot_use_is_named() {
    let world = World::with_events(100, 5);
    let script = format!("{ON_DISK} SET 'state.backend.rocksdb.localdir' = '${{DIR}}/events.csv'; {EVENTS} {TOTALS}");
    assert_has(
        world.run(&script).unwrap_err(),
        &["the disk state backend", "events.csv", "'state.backend.rocksdb.localdir'"],
    );
}
