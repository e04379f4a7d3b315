//! The options that say where in its partitions a table starts and ends.

use std::collections::BTreeMap;

use crate::options::{Checked, Options};

#[derive(Clone)]
pub enum Offsets {
    Earliest,
    Latest,
    /// Those that the group has committed.
    Group,
    /// Those of the first messages of this time or later.
    Timestamp(i64),
    /// By partition. Any other has that of the group, or else its earliest.
    Specific(BTreeMap<i32, i64>),
}

impl Offsets {
    pub fn start(options: &mut Options) -> Checked<Option<Self>> {
        options.within("scan.startup", |options| Self::new(options, "earliest-offset"))
    }

    pub fn end(options: &mut Options) -> Checked<Option<Self>> {
        options.within("scan.bounded", |options| Self::new(options, "unbounded"))
    }

    fn new(options: &mut Options, own_mode: &str) -> Checked<Option<Self>> {
        const EXAMPLE: &str = "partition:0,offset:42;partition:1,offset:300";
        let modes = [own_mode, "latest-offset", "group-offsets", "timestamp", "specific-offsets"];
        let millis = options.number("timestamp-millis", "milliseconds since 1970", |millis: &i64| *millis >= 0)?;
        let specific = options.parsed("specific-offsets", &format!("a list such as '{EXAMPLE}'"), specific)?;
        Ok(match options.choice("mode", &modes.map(|mode| (mode, mode)))? {
            Some("earliest-offset") => Some(Self::Earliest),
            Some("latest-offset") => Some(Self::Latest),
            Some("group-offsets") => Some(Self::Group),
            Some("timestamp") => options
                .required("timestamp-millis", "1700000000000")
                .map(|_| Some(Self::Timestamp(millis.unwrap_or(0))))?,
            Some("specific-offsets") => options
                .required("specific-offsets", EXAMPLE)
                .map(|_| Some(Self::Specific(specific.unwrap_or_default())))?,
            _ => None,
        })
    }
}

fn specific(list: &str) -> Option<BTreeMap<i32, i64>> {
    let number = |text: &str, name: &str| text.trim().strip_prefix(name)?.trim().parse::<u64>().ok();
    let entry = |entry: &str| {
        let (partition, offset) = entry.split_once(',')?;
        Some((number(partition, "partition:")?.try_into().ok()?, number(offset, "offset:")?.try_into().ok()?))
    };
    list.trim().trim_end_matches(';').split(';').map(entry).collect()
}
