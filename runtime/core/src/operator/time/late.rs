//! Rows that come after their result has gone out. None vanishes without a word.

use crate::context::Context;
use crate::error::{Error, Result};
use crate::state::Visitor;
use crate::types::Timestamp;

const ADVICE: &str = "a longer delay in the table's WATERMARK waits for them";

/// What an operator does about a late row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LatePolicy {
    /// The clause that drops it, for messages.
    pub clause: String,
    /// Whether it stops the job.
    pub is_error: bool,
}

pub struct LateRows {
    policy: LatePolicy,
    count: u64,
    reported: u64,
}

impl LateRows {
    pub fn new(policy: LatePolicy) -> Self {
        Self { policy, count: 0, reported: 0 }
    }

    /// Counts a dropped row. The first, the tenth, the hundredth and so on are reported at once.
    #[cold]
    pub fn drop(&mut self, cx: &Context, time: i64) -> Result<()> {
        let (clause, [time, watermark]) = (&self.policy.clause, [time, cx.watermark()].map(Timestamp::from_millis));
        if self.policy.is_error {
            return Err(Error::new(format!(
                "a row for {time} came too late for {clause}, at the watermark {watermark}"
            ))
            .with_help(format!("rows come out of order, and {ADVICE}")));
        }
        self.count += 1;
        cx.late_rows.update(|rows| rows + 1);
        if self.count == 1 {
            cx.environment()
                .warn(format!("{clause} dropped a late row for {time}, at the watermark {watermark}; {ADVICE}"));
            self.reported = 1;
        } else if self.count == 10u64.pow(self.count.ilog10()) {
            self.report(cx);
        }
        Ok(())
    }

    /// Gives the total, if the input has ended. That of several workers is for the leader to add up.
    #[inline]
    pub fn conclude(&mut self, cx: &Context) {
        if cx.watermark() == i64::MAX && cx.environment().seat.is_alone() {
            self.report(cx);
        }
    }

    pub fn visit_state(&mut self, state: &mut Visitor<'_>) {
        state.tally("late rows", &mut self.count);
        state.count("reported late rows", &mut self.reported);
        self.reported = self.reported.min(self.count);
    }

    fn report(&mut self, cx: &Context) {
        if std::mem::replace(&mut self.reported, self.count) < self.count {
            let seat = &cx.environment().seat;
            let place = if seat.is_alone() { String::new() } else { format!(" on worker {}", seat.index) };
            cx.environment().warn(format!("{} has dropped {} late rows{place}", self.policy.clause, self.count));
        }
    }
}
