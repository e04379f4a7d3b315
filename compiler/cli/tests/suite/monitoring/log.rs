//! The log of the command.

use super::*;

#[track_caller]
fn assert_in_order(log: &str, parts: &[&str]) {
    let rest = parts.iter().try_fold(log, |rest, part| Some(rest.split_once(part)?.1));
    assert!(rest.is_some(), "no {parts:?} in\n{log}");
}

#[test]
fn it_tells_of_checkpoints_failures_restarts_and_restores() {
    let settings = "SET 'pipeline.name' = 'ratios';
        SET 'execution.checkpointing.dir' = 'saved'; SET 'execution.checkpointing.interval' = '1 h';
        SET 'restart-strategy.type' = 'fixed-delay'; SET 'restart-strategy.fixed-delay.delay' = '1 ms';";
    for workers in ["1", "2"] {
        let (folder, flags) = (folder(), ["--log", "info", "--parallelism", workers]);
        let log = run(&folder, &flags, &format!("{settings} SELECT 1 / k FROM plain")).failure(1);
        let started = format!("INFO flinkc: job started job=\"ratios\" workers={workers}");
        let failed = "ERROR flinkc: job failed job=\"ratios\" error=";
        assert_in_order(&log, &[&started, "checkpoint completed", failed, "WARN", "restart 1", &started, failed]);
        assert_eq!(log.matches(failed).count(), 2, "{log}");

        let script = format!("{settings} SELECT k FROM plain");
        assert_in_order(&run(&folder, &flags, &script).failure(0), &[&started, "checkpoint completed", "job finished"]);
        assert_in_order(&run(&folder, &flags, &script).failure(0), &["state restored job=\"ratios\" path="]);
    }
}

#[test]
fn the_flag_counts_before_the_variable_and_a_warning_is_said_once() {
    let said = |variable: &str, flags: &[&str]| {
        folder().flinkc(&["run", "-e", &format!("{EVENTS} {WINDOWS}")]).args(flags).env("FLINKC_LOG", variable).run()
    };
    let logged = said("warn", &[]).failure(0);
    assert!(logged.contains("WARN flinkc: ") && !logged.contains("warning: ") && !logged.contains("INFO"), "{logged}");
    let plain = said("info", &["--log", "off"]).failure(0);
    assert!(plain.contains("warning: ") && !plain.contains("flinkc: "), "{plain}");
    assert!(said("loud", &[]).failure(1).contains("FLINKC_LOG: 'loud' is no level of logging"));
}

#[test]
fn a_name_cannot_steer_the_terminal() {
    let log = run(&folder(), &["--log", "info"], "SET 'pipeline.name' = 'a\u{1b}[2J\nb'; SELECT 1").failure(0);
    assert!(log.lines().count() == 2 && !log.contains('\u{1b}'), "{log}");
}
