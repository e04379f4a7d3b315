//! Checkpoints and savepoints in S3, against SeaweedFS.

use super::processes::{Feed, PARTS, QUERY, addresses};
use super::*;
use crate::support::{Run, Seaweed};

const OFTEN: &str = "SET 'execution.checkpointing.interval' = '100 ms';";

#[test]
fn a_job_resumes_from_a_bucket_on_other_workers_and_keeps_a_second_copy_out() {
    let (server, peers) = (Seaweed::start(), addresses::<2>());
    let mut feed = Feed::new(&format!("SET 'execution.checkpointing.dir' = 's3://jobs/totals'; {OFTEN}"), QUERY);
    feed.variables.extend(server.variables());
    let processes = ["0", "1"].map(|index| feed.start(&["--peers", &peers, "--index", index, "--parallelism", "4"]));
    feed.commit(0);
    assert_has(feed.start(&[]).ended(1), &["another job is running with the checkpoint folder s3://jobs/totals"]);
    let savepoint = feed.command(&["savepoint", "s3://jobs/totals"]).run().success();
    assert!(savepoint.starts_with("s3://jobs/totals/savepoints/savepoint-"), "{savepoint}");
    assert_has(feed.command(&["state", savepoint.trim()]).run().success(), &["StreamJoin"]);
    feed.commit(1);
    feed.add(2);
    drop(processes);

    // It waits for the lease of the killed job to expire.
    let job = feed.start(&["--parallelism", "3"]);
    feed.commit(3);
    job.signal("TERM");
    assert_has(job.ended(0), &["resuming from s3://jobs/totals/checkpoint-", "stopped with the savepoint s3://"]);
    let job = feed.start(&["--parallelism", "1", "--from-savepoint", "s3://jobs/totals/savepoints"]);
    (4..PARTS).for_each(|part| feed.commit(part));
    assert_has(job.said(), &["restoring s3://jobs/totals/savepoints/savepoint-"]);
    assert_eq!(net(&feed.world.output()), net(&Feed::undisturbed(&format!("{CHECKPOINTS} {OFTEN}"), QUERY, "1")));
    drop(job);

    a_large_savepoint_goes_in_parts(&server, &feed.world);
    feed.variables.push(("AWS_SECRET_ACCESS_KEY", "a-wrong-key".into()));
    let refused = feed.start(&[]).ended(1);
    assert!(refused.contains("cannot lock s3://jobs/totals/lock") && !refused.contains("a-wrong-key"), "{refused}");
}

fn a_large_savepoint_goes_in_parts(server: &Seaweed, world: &World) {
    world.folder.write("wide/1", (0..4000).map(|number| format!("{number}\n")).collect::<String>());
    let script = "SET 'execution.checkpointing.savepoint-dir' = 's3://jobs/large';
        CREATE TABLE t (n INT) WITH ('connector' = 'filesystem', 'path' = 'wide', 'format' = 'csv', 'source.monitor-interval' = '1 s');
        SELECT COUNT(*) FROM (SELECT DISTINCT REPEAT('x', 10000) || CAST(n AS STRING) FROM t)";
    let (printed, mut command) =
        (world.path("printed"), world.folder.flinkc(&["run", "--format", "changelog", "-e", script]));
    let job = super::processes::Process::start(
        world,
        command.envs(server.variables()).stdout(fs::File::create(&printed).unwrap()),
    );
    crate::support::wait_until("all is counted", || fs::read_to_string(&printed).unwrap().contains("+U[4000]"));
    job.signal("TERM");
    job.ended(0);
    let listed = world.folder.flinkc(&["state", "s3://jobs/large"]).envs(server.variables()).run().success();
    let size = listed.lines().last().and_then(|line| line.trim().strip_suffix(" MiB  in all")?.parse::<f64>().ok());
    assert!(size > Some(32.0), "{listed}");
}
