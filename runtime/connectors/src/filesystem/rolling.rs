//! Flink's `sink.rolling-policy` options: when a file is complete.

use std::time::Duration;

use crate::options::{Checked, Options};

/// How long rows stay invisible at most, when the table does not say: in a job that is idle, and in a busy one.
const IDLE_ROLLOVER: Duration = Duration::from_secs(1);
const BUSY_ROLLOVER: Duration = Duration::from_secs(30 * 60);

pub struct Rolling {
    file_size: Option<u64>,
    rollover: Option<Duration>,
    inactivity: Option<Duration>,
}

impl Rolling {
    pub fn new(options: &mut Options) -> Checked<Self> {
        Ok(Self {
            file_size: options.size("sink.rolling-policy.file-size")?,
            rollover: options.duration("sink.rolling-policy.rollover-interval")?,
            inactivity: options.duration("sink.rolling-policy.inactivity-interval")?,
        })
    }

    pub fn file_size(&self) -> u64 {
        self.file_size.unwrap_or(128 << 20)
    }

    /// Whether rows that came from `first` to `last` have waited long enough. Times are milliseconds.
    pub fn is_due(&self, first: i64, last: i64, now: i64, is_idle: bool) -> bool {
        let has_passed = |since: i64, interval: Duration| u128::from(now.abs_diff(since)) >= interval.as_millis();
        let usual = if is_idle && self.inactivity.is_none() { IDLE_ROLLOVER } else { BUSY_ROLLOVER };
        has_passed(first, self.rollover.unwrap_or(usual))
            || self.inactivity.is_some_and(|interval| has_passed(last, interval))
    }

    /// The same at a checkpoint, which ends every file of a table that has no policy.
    pub fn is_due_at_checkpoint(&self, first: i64, last: i64, now: i64) -> bool {
        let has_policy = self.file_size.is_some() || self.rollover.or(self.inactivity).is_some();
        !has_policy || self.is_due(first, last, now, false)
    }
}
