//! The watermarks of a table's partitions, of which the lowest counts.

use crate::connector::PartitionNews;

const ENDED: i64 = i64::MAX;

/// A table without partitions has none here, and nothing holds its watermark back.
#[derive(Default)]
pub struct Partitions {
    /// The highest watermark of each. That of the current one is only as new as the last call.
    pub highest: Vec<i64>,
    /// By the wall clock, since when each has had nothing to read.
    drained_since: Vec<Option<i64>>,
    current: Option<usize>,
}

impl Partitions {
    /// Notes the `highest` watermark of the current partition.
    pub fn park(&mut self, highest: i64) {
        self.current.into_iter().for_each(|current| self.highest[current] = highest);
    }

    /// Returns the highest watermark of the partition that is then current.
    pub fn hear(&mut self, news: PartitionNews, now: i64) -> i64 {
        use PartitionNews::*;
        let (Opened(number) | Reading(number) | Drained(number) | Ended(number)) = news;
        self.highest.resize(self.highest.len().max(number + 1), i64::MIN);
        self.drained_since.resize(self.highest.len(), None);
        match news {
            Opened(_) if self.highest[number] == ENDED => self.highest[number] = i64::MIN,
            Opened(_) => {}
            Reading(_) => (self.current, self.drained_since[number]) = (Some(number), None),
            Drained(_) => _ = self.drained_since[number].get_or_insert(now),
            Ended(_) => self.highest[number] = ENDED,
        }
        self.current.take_if(|current| *current == number && matches!(news, Drained(_) | Ended(_)));
        self.current.map_or(i64::MIN, |current| self.highest[current])
    }

    /// How far the others let the current partition move the watermark, and how far it is without a current one.
    pub fn bounds(&self, now: i64, idle_timeout: Option<u64>) -> (i64, i64) {
        let is_idle =
            |since: &Option<i64>| since.zip(idle_timeout).is_some_and(|(at, limit)| now.abs_diff(at) >= limit);
        let all = self.highest.iter().copied().zip(&self.drained_since).enumerate();
        let open = all.filter(|(number, (highest, _))| Some(*number) != self.current && *highest != ENDED);
        let active = open.clone().filter(|(_, (_, since))| !is_idle(since));
        let lowest = active.map(|(_, (highest, _))| highest).min();
        // Once all are idle, it must not matter which was the last.
        let reached = lowest.or_else(|| open.map(|(_, (highest, _))| highest).max()).filter(|_| self.current.is_none());
        (lowest.unwrap_or(i64::MAX), reached.unwrap_or(i64::MIN))
    }

    /// Whether none has rows that are on their way.
    pub fn are_drained(&self) -> bool {
        self.highest.iter().zip(&self.drained_since).all(|(&highest, since)| highest == ENDED || since.is_some())
    }
}
