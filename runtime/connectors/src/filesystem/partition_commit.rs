//! Flink's `sink.partition-commit` options: when a partition is complete, and the file that says so.

use std::path::Path;
use std::time::Duration;

use flinkc_core::error::quoted;
use flinkc_core::types::Zone;
use flinkc_core::{Context, Error, Result};
use flinkc_functions::declaration::Prepare;
use flinkc_functions::temporal::Strict;

use super::listing;
use super::partition::Partitioning;
use crate::options::{Checked, Options};

/// The option that makes a sink depend on watermarks, with the value that does.
pub const TRIGGER: (&str, &str) = ("sink.partition-commit.trigger", "partition-time");
const PATTERN: &str = "partition.time-extractor.timestamp-pattern";
const FORMATTER: &str = "partition.time-extractor.timestamp-formatter";
const DEFAULT_FORMATTER: &str = "yyyy-M-d[ H:m:s[.SSSSSSSSS][.SSSSSS][.SSS][.SS][.S]]";

pub struct PartitionCommit {
    pub marker: String,
    delay: Duration,
    /// Set if the watermark decides, and not the wall clock.
    extractor: Option<TimeExtractor>,
}

/// Reads the time of a partition from its values.
struct TimeExtractor {
    /// Text with `$key` in the place of each value. Without it, the time is the first value.
    pattern: Option<String>,
    formatter: Strict,
    zone: Zone,
}

impl PartitionCommit {
    /// There is none without a policy.
    pub fn new(options: &mut Options) -> Checked<Option<Self>> {
        let is_hidden_name = |name: &str| {
            (listing::is_hidden(name) && Path::new(name).file_name() == Some(name.as_ref())).then(|| name.to_owned())
        };
        let marker = options.parsed(
            "sink.partition-commit.success-file.name",
            "a file name that starts with _ or .",
            is_hidden_name,
        )?;
        let policy = options.choice("sink.partition-commit.policy.kind", &[("success-file", ())])?;
        let delay = options.duration("sink.partition-commit.delay")?.unwrap_or_default();
        let follows_watermark = options.choice(TRIGGER.0, &[("process-time", false), (TRIGGER.1, true)])?;
        let extractor = Some(TimeExtractor::new(options)?).filter(|_| follows_watermark == Some(true));
        Ok(policy.map(|()| Self { marker: marker.unwrap_or_else(|| "_SUCCESS".into()), delay, extractor }))
    }

    /// Whether the partition in `folder`, which got its first row at `since` by the wall clock, is complete.
    pub fn is_due(
        &self,
        partitioning: &Partitioning,
        folder: &Path,
        since: i64,
        cx: &Context,
        watermark: i64,
    ) -> Result<bool> {
        let delay = i64::try_from(self.delay.as_millis()).unwrap_or(i64::MAX);
        Ok(match &self.extractor {
            None => delay == 0 || cx.now() > since.saturating_add(delay),
            Some(extractor) => watermark > extractor.time_of(partitioning, folder, cx)?.saturating_add(delay),
        })
    }
}

impl TimeExtractor {
    fn new(options: &mut Options) -> Checked<Self> {
        options.choice("partition.time-extractor.kind", &[("default", ())])?;
        let formatter = options.text(FORMATTER).unwrap_or_else(|| DEFAULT_FORMATTER.into());
        let formatter = Strict::prepare(&formatter).map_err(|error| options.invalid(FORMATTER, error))?;
        let named = |name: &str| Zone::named(name).ok();
        let zone =
            options.parsed("sink.partition-commit.watermark-time-zone", "a time zone such as 'Europe/Oslo'", named)?;
        Ok(Self { pattern: options.text(PATTERN), formatter, zone: zone.unwrap_or(Zone::UTC) })
    }

    fn time_of(&self, partitioning: &Partitioning, folder: &Path, cx: &Context) -> Result<i64> {
        let values = folder.iter().filter_map(|name| partitioning.parse_folder(&name.to_string_lossy()));
        let mut values: Vec<_> =
            values.map(|(key, value)| (&key.name, String::from_utf8_lossy(&value).into_owned())).collect();
        let first = values.first().map(|(_, value)| value.clone()).unwrap_or_default();
        // `$day` must not take the start of `$day_part`.
        values.sort_by_key(|(name, _)| std::cmp::Reverse(name.len()));
        let fill = |pattern: &String| {
            values.iter().fold(pattern.clone(), |text, (name, value)| text.replace(&format!("${name}"), value))
        };
        let text = self.pattern.as_ref().map_or(first, fill);
        let reading = self.formatter.0.parse(cx, text.as_bytes()).ok_or_else(|| {
            Error::new(format!("the partition {} gives {}, which is no time", folder.display(), quoted(&text)))
                .with_help(format!("set '{PATTERN}' to text such as '$day $hour:00:00', and '{FORMATTER}' to its form"))
        })?;
        Ok(self.zone.to_instant(reading.local).millis())
    }
}
