//! The options of state, checkpoints and restarts.

use flinkc_connectors::check_path;
use flinkc_plan::durability::{RestartSettings, StateSettings, Strategy};
use flinkc_plan::job::Settings;
use flinkc_plan::{Diagnostic, Result};

use super::{choice, flag, folders, invalid, millis, size};
use crate::ast::Property;

/// Tells whether the option is one of these. Flink's older names count too.
pub fn set_state(settings: &mut StateSettings, option: &Property) -> Result<bool> {
    let lasting = || millis(option).map(|millis| Some(millis).filter(|&millis| millis > 0));
    match option.key.text.as_str() {
        "table.exec.state.ttl" => settings.ttl = lasting()?,
        "state.backend.type" | "state.backend" => {
            let backends =
                [("hashmap", false), ("rocksdb", true), ("forst", true), ("filesystem", false), ("jobmanager", false)];
            // Flink also takes the name of a class.
            settings.is_on_disk = option.value.contains("RocksDBStateBackend")
                || choice(option, &backends).map_err(|_| invalid(option, "'hashmap' or 'rocksdb'"))?;
        }
        "state.backend.rocksdb.memory.fixed-per-slot" | "state.backend.rocksdb.memory.fixed-per-tm" => {
            settings.disk_budget = Some(size(option)?);
        }
        "state.backend.rocksdb.localdir" => settings.disk_folders = folders(option),
        "execution.checkpointing.dir" | "state.checkpoints.dir" => settings.checkpoint_folder = path(option)?,
        "execution.checkpointing.savepoint-dir" | "state.savepoints.dir" => settings.savepoint_folder = path(option)?,
        "execution.state-recovery.path" | "execution.savepoint.path" => settings.restore_from = path(option)?,
        "execution.state-recovery.ignore-unclaimed-state" | "execution.savepoint.ignore-unclaimed-state" => {
            settings.allows_loss = flag(option)?;
        }
        "execution.checkpointing.interval" => settings.interval = lasting()?,
        "execution.checkpointing.timeout" => {
            settings.timeout = Some(lasting()?.ok_or_else(|| invalid(option, "longer than 0"))?)
        }
        "execution.checkpointing.min-pause" => settings.min_pause = millis(option)?,
        "execution.checkpointing.num-retained" | "state.checkpoints.num-retained" => {
            let retained = option.value.trim().parse().ok().filter(|&retained| retained > 0);
            settings.retained = Some(retained.ok_or_else(|| invalid(option, "a whole number from 1"))?);
        }
        "execution.checkpointing.tolerable-failed-checkpoints" => settings.tolerated_failures = count(option)?,
        // Exactly once is at least once, and costs no more here.
        "execution.checkpointing.mode" => choice(option, &[("EXACTLY_ONCE", ()), ("AT_LEAST_ONCE", ())])?,
        _ => return set_restart(&mut settings.restart, option),
    }
    Ok(true)
}

fn set_restart(settings: &mut RestartSettings, option: &Property) -> Result<bool> {
    let Some(key) = option.key.text.strip_prefix("restart-strategy") else { return Ok(false) };
    let (place, value) = match key {
        "" | ".type" => return strategy(option).map(|strategy| settings.strategy = strategy).map(|()| true),
        ".fixed-delay.attempts" => (&mut settings.fixed_attempts, count(option)),
        ".fixed-delay.delay" => (&mut settings.fixed_delay, millis(option)),
        ".exponential-delay.initial-backoff" => (&mut settings.initial_backoff, millis(option)),
        ".exponential-delay.max-backoff" => (&mut settings.max_backoff, millis(option)),
        ".exponential-delay.backoff-multiplier" => (&mut settings.backoff_multiplier, ratio(option, 1.0, 1000.0)),
        ".exponential-delay.jitter-factor" => (&mut settings.jitter_factor, ratio(option, 0.0, 1.0)),
        ".exponential-delay.reset-backoff-threshold" => (&mut settings.reset_backoff_threshold, millis(option)),
        ".exponential-delay.attempts-before-reset-backoff" => (&mut settings.attempts_before_reset, count(option)),
        ".failure-rate.max-failures-per-interval" => (&mut settings.max_failures, count(option)),
        ".failure-rate.failure-rate-interval" => (&mut settings.failure_interval, millis(option)),
        ".failure-rate.delay" => (&mut settings.failure_delay, millis(option)),
        _ => return Ok(false),
    };
    *place = Some(value?);
    Ok(true)
}

fn strategy(option: &Property) -> Result<Strategy> {
    match option.value.trim().to_lowercase().replace('-', "").as_str() {
        "disable" | "none" | "off" => Ok(Strategy::Disable),
        "fixeddelay" => Ok(Strategy::FixedDelay),
        "exponentialdelay" => Ok(Strategy::ExponentialDelay),
        "failurerate" => Ok(Strategy::FailureRate),
        _ => Err(invalid(option, "'fixed-delay' or 'exponential-delay' or 'failure-rate' or 'disable'")),
    }
}

/// Says why a job takes no checkpoints, if its script seems to want them.
pub fn note_on_checkpoints(settings: &Settings) -> Option<&'static str> {
    match (&settings.state.checkpoint_folder, settings.state.interval) {
        (None, None) => None,
        _ if settings.batch => Some("a job in batch mode takes no checkpoints"),
        (None, Some(_)) => Some("no checkpoints are written until 'execution.checkpointing.dir' is set too"),
        (Some(_), None) => Some("no checkpoints are written until 'execution.checkpointing.interval' is set too"),
        (Some(_), Some(_)) => None,
    }
}

fn path(option: &Property) -> Result<Option<String>> {
    check_path(&option.value).map_err(|error| Diagnostic::from_error(option.value_span, &error))?;
    Ok(Some(option.value.clone()).filter(|path| !path.is_empty()))
}

fn count(option: &Property) -> Result<u64> {
    option.value.trim().parse().map_err(|_| invalid(option, "a whole number"))
}

/// In thousandths.
fn ratio(option: &Property, least: f64, most: f64) -> Result<u64> {
    let ratio = option.value.trim().parse().ok().filter(|ratio: &f64| (least..=most).contains(ratio));
    ratio
        .map(|ratio| (ratio * 1000.0).round() as u64)
        .ok_or_else(|| invalid(option, &format!("a number from {least} to {most}")))
}
