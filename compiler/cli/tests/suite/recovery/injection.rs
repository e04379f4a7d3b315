//! Each write, sync, rename and removal of a job's commits fails in turn.

use std::collections::BTreeSet;
use std::io;
use std::sync::atomic::AtomicUsize;

use flinkc_core::checkpoint::{Files, Operation};

use super::*;

const ROWS: u64 = 90;

fn run_with_checkpoints(world: &World, script: &str) -> Result<()> {
    let mut job = world.start(script)?;
    job.limit_reads(40);
    while job.step()? != Progress::End {
        job.checkpoint()?;
    }
    job.finish()
}

fn no_space() -> io::Error {
    io::ErrorKind::StorageFull.into()
}

/// After the first failure of a crash, nothing more reaches the disk: not even the job's cleaning up.
fn fail_each_operation(is_crash: bool, settings: &str) {
    let sink = into_files(TOTALS, ", 'sink.rolling-policy.file-size' = '5 kb'");
    let script = format!("{CHECKPOINTS} {EVERY_HOUR} {settings} {EVENTS} {sink}");
    let (expected, failed) = (undisturbed(&script, ROWS, 5), Arc::<Mutex<BTreeSet<String>>>::default());
    for victim in 0.. {
        let (mut world, count) = (World::with_events(ROWS, 5), Arc::<AtomicUsize>::default());
        let (counter, log) = (count.clone(), failed.clone());
        world.environment.files = Files::with_faults(move |operation, path| {
            let number = counter.fetch_add(1, Ordering::Relaxed);
            if number == victim {
                let kind =
                    path.file_name().and_then(|name| name.to_str()?.split_once('-')).map_or("folder", |(kind, _)| kind);
                log.lock().unwrap().insert(format!("{operation:?} {}", kind.trim_start_matches('.')));
            }
            if number == victim || is_crash && number > victim { Err(no_space()) } else { Ok(()) }
        });
        let outcome = run_with_checkpoints(&world, &script);
        if count.load(Ordering::Relaxed) <= victim {
            assert_eq!((outcome, world.output()), (Ok(()), expected));
            break;
        }
        assert!(expected.starts_with(&world.output()), "operation {victim}");
        world.environment.files = Files::default();
        world.pass(1);
        world.run(&script).unwrap_or_else(|error| panic!("operation {victim}: {error}"));
        assert_eq!(world.output(), expected, "operation {victim}");
    }
    let failed = failed.lock().unwrap();
    for wanted in [
        "Write part",
        "Sync part",
        "Rename part",
        "Write pages",
        "Sync pages",
        "Write checkpoint",
        "Sync checkpoint",
        "Rename checkpoint",
        "Sync committed",
        "Sync folder",
        "Remove pages",
    ] {
        assert!(failed.contains(wanted), "{wanted} never failed, only {failed:?}");
    }
}

#[test]
fn a_crash_at_any_operation_loses_and_repeats_nothing() {
    fail_each_operation(true, "");
}

#[test]
fn nor_does_one_failed_operation_that_the_job_tolerates() {
    fail_each_operation(false, "SET 'execution.checkpointing.tolerable-failed-checkpoints' = '1';");
}

#[test]
fn a_full_disk_fails_the_checkpoint_and_spoils_none_before_it() {
    let (mut world, script) = (World::with_events(ROWS, 5), totals_job(""));
    let is_full = Arc::new(std::sync::atomic::AtomicBool::new(false));
    let flag = is_full.clone();
    world.environment.files = Files::with_faults(move |operation, path| {
        let lacks_room = flag.load(Ordering::Relaxed)
            && operation == Operation::Write
            && path.parent().unwrap().ends_with("checkpoints");
        if lacks_room { Err(no_space()) } else { Ok(()) }
    });
    let mut job = world.start(&script).unwrap();
    job.limit_reads(30);
    job.step().and_then(|_| job.checkpoint()).and_then(|()| job.step()).unwrap();
    let before = (world.checkpoint_files(""), world.output());
    is_full.store(true, Ordering::Relaxed);
    assert_has(
        job.checkpoint().unwrap_err(),
        &["checkpoint 3 failed: cannot write", "pages-00000003", "free some space"],
    );
    drop(job);
    assert_eq!((world.checkpoint_files(""), world.output()), before);

    is_full.store(false, Ordering::Relaxed);
    world.run(&script).unwrap();
    assert_has(world.said(), &["resuming from", "checkpoint-00000002"]);
    assert_eq!(world.output(), undisturbed(&script, ROWS, 5));
}

#[test]
fn a_checkpoint_that_takes_too_long_is_not_completed() {
    let mut world = World::with_events(ROWS, 5);
    world.environment.files = Files::with_faults(|_, _| {
        std::thread::sleep(std::time::Duration::from_millis(2));
        Ok(())
    });
    let error = world.run(&totals_job("SET 'execution.checkpointing.timeout' = '1 ms';")).unwrap_err();
    assert_has(error, &["checkpoint 1 failed", "'execution.checkpointing.timeout'"]);
    assert_eq!(world.checkpoint_files(""), ["lock"]);
}
