//! Flink's restart strategies.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use flinkc_core::checkpoint::Restart;

/// The failures of one job.
pub struct Restarts {
    strategy: Restart,
    count: u64,
    /// For a rate, the failures within its interval.
    recent: VecDeque<Instant>,
    /// For a growing delay, how many restarts it has had since it was reset, and when the last began.
    streak: (u64, Option<Instant>),
}

impl Restarts {
    pub fn new(strategy: Restart) -> Self {
        Self { strategy, count: 0, recent: VecDeque::new(), streak: (0, None) }
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    /// How long to wait before the next start, unless the job is to give up.
    pub fn after_failure(&mut self, now: Instant) -> Option<Duration> {
        let millis = Duration::from_millis;
        self.count += 1;
        match self.strategy {
            Restart::Never => None,
            Restart::FixedDelay { attempts, delay } => (self.count <= attempts).then(|| millis(delay)),
            Restart::FailureRate { failures, interval, delay } => {
                self.recent.retain(|&failure| now - failure <= millis(interval));
                self.recent.push_back(now);
                (self.recent.len() as u64 <= failures).then(|| millis(delay))
            }
            Restart::ExponentialDelay { initial, most, multiplier, jitter, reset_after, attempts } => {
                let (streak, restarted_at) = self.streak;
                let streak =
                    if restarted_at.is_some_and(|then| now - then >= millis(reset_after)) { 0 } else { streak };
                let (initial, most, ratio) =
                    (initial as f64, most as f64, |thousandths: u64| thousandths as f64 / 1000.0);
                let plain = (initial * ratio(multiplier).powf(streak as f64)).min(most);
                let jittered = plain * (1.0 + ratio(jitter) * (2.0 * fastrand::f64() - 1.0));
                let pause = millis(jittered.max(initial).min(most) as u64);
                self.streak = (streak + 1, now.checked_add(pause));
                (streak < attempts).then_some(pause)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The pause in milliseconds after a failure at each of these seconds.
    fn pauses(strategy: Restart, failures: &[u64]) -> Vec<Option<u128>> {
        let (mut restarts, start) = (Restarts::new(strategy), Instant::now());
        let pause =
            |&second: &u64| restarts.after_failure(start + Duration::from_secs(second)).map(|it| it.as_millis());
        failures.iter().map(pause).collect()
    }

    #[test]
    fn a_fixed_delay_counts_all_failures() {
        assert_eq!(pauses(Restart::FixedDelay { attempts: 2, delay: 5 }, &[0, 900, 9000]), [Some(5), Some(5), None]);
    }

    #[test]
    fn a_rate_forgets_failures_before_its_interval() {
        let strategy = Restart::FailureRate { failures: 2, interval: 60_000, delay: 5 };
        assert_eq!(pauses(strategy, &[0, 50, 70, 100]), [Some(5), Some(5), Some(5), None]);
    }

    #[test]
    fn a_delay_grows_to_its_limit_and_is_reset_by_a_long_run() {
        let strategy = |jitter| Restart::ExponentialDelay {
            initial: 100,
            most: 300,
            multiplier: 2000,
            jitter,
            reset_after: 60_000,
            attempts: 3,
        };
        assert_eq!(
            pauses(strategy(0), &[0, 1, 2, 100, 101, 102, 103]),
            [Some(100), Some(200), Some(300), Some(100), Some(200), Some(300), None]
        );
        let jittered: Vec<_> = (0..100).filter_map(|_| pauses(strategy(100), &[0, 1])[1]).collect();
        assert!(
            jittered.iter().all(|pause| (180..=220).contains(pause))
                && jittered.iter().any(|&pause| pause != jittered[0])
        );
    }
}
