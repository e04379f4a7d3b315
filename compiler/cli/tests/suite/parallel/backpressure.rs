//! A slow sink holds the sources back.

use std::io::Read;
use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::support::Scratch;

/// A number from a file in `/proc`.
fn gauge(process: u32, file: &str, name: &str) -> u64 {
    let text = std::fs::read_to_string(format!("/proc/{process}/{file}")).unwrap();
    text.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next()?.parse().ok()).unwrap()
}

#[test]
fn memory_stays_flat_when_the_sink_is_a_hundred_times_slower() {
    const FILES: u64 = 200;
    let (folder, row) = (Scratch::new(), format!(",{}\n", "x".repeat(200)));
    let file = folder.write("in/0", (0..10_000).map(|number| format!("{}{row}", number % 500)).collect::<String>());
    (1..FILES).for_each(|number| std::fs::hard_link(&file, file.with_file_name(number.to_string())).unwrap());
    let script = "CREATE TABLE t (k INT, s STRING) WITH ('connector' = 'filesystem', 'path' = 'in', 'format' = 'csv');
        SELECT k, s, COUNT(*) FROM t GROUP BY k, s";
    let mut command = folder.flinkc(&["run", "--parallelism", "3", "--format", "changelog", "-e", script]);
    let mut job = command.stdout(Stdio::piped()).spawn().unwrap();
    let (mut output, mut buffer) = (job.stdout.take().unwrap(), vec![0; 64 << 10]);
    let mut read = |pieces: u32, pause: Duration| {
        let start = Instant::now();
        (0..pieces).for_each(|_| output.read_exact(&mut buffer).map(|()| std::thread::sleep(pause)).unwrap());
        start.elapsed() / pieces
    };
    read(200, Duration::ZERO);
    let usual = read(400, Duration::ZERO);
    let [memory, input] = [("status", "VmRSS:"), ("io", "rchar:")].map(|(file, name)| gauge(job.id(), file, name));
    // At its usual pace the job would read over 100 MB meanwhile.
    read(40, usual * 100);
    let [grown, further] = [("status", "VmRSS:", memory), ("io", "rchar:", input)]
        .map(|(file, name, before)| gauge(job.id(), file, name).saturating_sub(before));
    job.kill().and_then(|()| job.wait()).unwrap();
    assert!(grown < 24 << 10 && further < 24 << 20, "{grown} KiB more memory, and {further} bytes more input");
}
