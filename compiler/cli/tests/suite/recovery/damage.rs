//! What a job does with the checkpoints that it finds: sound, damaged, foreign, or in use.

use super::*;
use crate::support::Run;

const KEEP_TWO: &str = "SET 'execution.checkpointing.num-retained' = '2';";

fn change(world: &World, name: &str, edit: impl FnOnce(&mut Vec<u8>)) {
    let path = world.path("checkpoints").join(name);
    let mut bytes = fs::read(&path).unwrap();
    edit(&mut bytes);
    fs::write(path, bytes).unwrap();
}

fn refusal(world: &World, script: &str) -> String {
    world.start(script).err().expect("the job must not start").to_string()
}

type Damage = fn(&World);

/// Each way to damage the third checkpoint, with the file that the message must name.
const DAMAGES: [(&str, Damage); 7] = [
    ("checkpoint-00000003", |world| change(world, "checkpoint-00000003", |bytes| bytes.truncate(bytes.len() / 2))),
    ("checkpoint-00000003", |world| change(world, "checkpoint-00000003", Vec::clear)),
    ("checkpoint-00000003", |world| change(world, "checkpoint-00000003", |bytes| bytes[40] ^= 1)),
    ("checkpoint-00000003", |world| change(world, "checkpoint-00000003", |bytes| bytes.fill(0))),
    ("pages-00000003", |world| change(world, "pages-00000003", |bytes| _ = bytes.pop())),
    ("pages-00000003", |world| change(world, "pages-00000003", |bytes| bytes[100] ^= 1)),
    ("pages-00000003", |world| fs::remove_file(world.path("checkpoints/pages-00000003")).unwrap()),
];

#[test]
fn an_older_checkpoint_stands_in_where_no_output_is_repeated() {
    // No file is complete before the end.
    let sink = into_files(TOTALS, ", 'sink.rolling-policy.rollover-interval' = '1 d'");
    let script = format!("{CHECKPOINTS} {EVERY_HOUR} {KEEP_TWO} {EVENTS} {sink}");
    for (file, damage) in DAMAGES {
        let world = World::with_events(100, 5);
        world.crash_after(&script, 2, 30);
        assert_eq!(world.checkpoint_files("checkpoint"), ["checkpoint-00000002", "checkpoint-00000003"]);
        damage(&world);
        world.run(&script).unwrap();
        assert_has(world.said(), &[file, "no output was committed after", "resuming from", "checkpoint-00000002"]);
        assert_eq!(world.output(), undisturbed(&script, 100, 5));
    }
}

#[test]
fn otherwise_the_job_stops_and_says_why() {
    let script = totals_job(KEEP_TWO);
    let removal: Damage = |world| fs::remove_file(world.path("checkpoints/checkpoint-00000003")).unwrap();
    for (file, damage) in DAMAGES.into_iter().chain([("checkpoint-00000003 is missing", removal)]) {
        let world = World::with_events(100, 5);
        world.crash_after(&script, 2, 30);
        damage(&world);
        let output = world.output();
        assert_has(refusal(&world, &script), &["cannot resume", file, "before checkpoint 3 would repeat the output"]);
        assert_eq!(world.output(), output);
    }
}

#[test]
fn the_only_checkpoint_is_never_replaced_by_a_fresh_start() {
    let (world, script) = (World::with_events(100, 5), format!("{CHECKPOINTS} {EVERY_HOUR} {EVENTS} {TOTALS}"));
    world.crash_after(&script, 2, 30);
    DAMAGES[0].1(&world);
    assert_has(refusal(&world, &script), &["checkpoint-00000003 is damaged", "no sound checkpoint before it"]);
}

#[test]
fn any_changed_byte_of_a_snapshot_is_noticed() {
    let world = World::with_events(100, 5);
    let mut job = world.start(&format!("{EVENTS} {TOTALS}")).unwrap();
    job.limit_reads(10);
    let sound = job.step().and_then(|_| job.snapshot()).unwrap();
    let verify = |bytes: &[u8]| flinkc_core::checkpoint::Saved::from_bytes(bytes)?.verify();
    assert_eq!(verify(&sound), Ok(()));
    for at in 0..sound.len() {
        let mut changed = sound.clone();
        changed[at] ^= 0x10;
        assert!(verify(&changed).is_err() && verify(&sound[..at]).is_err(), "byte {at}");
    }
}

#[test]
fn a_newer_format_is_refused() {
    let (world, script) = (World::with_events(100, 5), totals_job(KEEP_TWO));
    world.crash_after(&script, 2, 30);
    change(&world, "checkpoint-00000003", |bytes| bytes[8] = 2);
    assert_has(
        refusal(&world, &script),
        &["has version 2 of the stored format", "reads only up to 1", "newer release"],
    );
}

#[test]
fn the_checkpoint_of_another_query_is_refused() {
    let job = |query: &str| format!("{CHECKPOINTS} {EVERY_HOUR} {EVENTS} {query}");
    let world = World::with_events(100, 5);
    world.crash_after(&job(TOTALS), 1, 30);
    let error = refusal(&world, &job("SELECT v, COUNT(*) FROM events GROUP BY v"));
    assert_has(error, &["is of another query", "would lose GroupAggregate by [k]", "folder of its own"]);

    // One that has read nothing stands in no other's way.
    let world = World::with_events(100, 5);
    world.crash_after(&job(TOTALS), 0, 30);
    world.crash_after(&job("SELECT k FROM events"), 1, 30);
    assert_has(refusal(&world, &job(TOTALS)), &["is of another query", "it has nothing for GroupAggregate"]);
    world.run(&job("SELECT k FROM events")).unwrap();
    assert_has(refusal(&world, &job("SELECT v FROM events")), &["is of another query", "has finished"]);
}

#[test]
fn a_second_copy_is_kept_out_and_a_finished_job_writes_nothing_again() {
    let (world, script) = (World::with_events(100, 5), totals_job(""));
    world.folder.write("job.sql", world.fill_in(&script));
    let running = world.start(&script).unwrap();
    assert_has(
        world.folder.flinkc(&["run", "job.sql"]).run().failure(1),
        &["another job is running with the checkpoint folder"],
    );
    drop(running);

    world.folder.flinkc(&["run", "job.sql"]).run().success();
    let files = files_below(world.folder.path());
    assert_has(
        world.folder.flinkc(&["run", "job.sql"]).run().stderr,
        &["note: the job finished", "nothing left to do"],
    );
    assert_eq!((files_below(world.folder.path()), world.output()), (files, undisturbed(&script, 100, 5)));
}

#[test]
fn each_job_of_a_script_has_its_own_checkpoints() {
    let world = World::with_events(100, 5);
    let copy = "CREATE TABLE copy WITH ('connector' = 'filesystem', 'path' = '${DIR}/copy', 'format' = 'csv') AS SELECT k, v FROM events;";
    let script = |value: &str| {
        format!("{CHECKPOINTS} {EVERY_HOUR} {EVENTS} {copy} SHOW TABLES; SELECT SUM({value}) AS n FROM copy;")
    };
    let run = |script: String| world.folder.flinkc(&["run", "--format", "csv", "-e", &world.fill_in(&script)]).run();
    assert_has(run(script("1 / (v - v)")).failure(1), &["division by zero"]);
    assert!(world.path("checkpoints/job-2/checkpoint-00000001").exists());
    let second = run(script("1"));
    assert_has(&second.stderr, &["the job finished"]);
    assert!(second.success().ends_with("n\n100\n"));
}
