//! The Table API: queries as Rust values. It needs the feature `jit` to run them, or `build` to write them as Rust.
//!
//! ```
//! use flinkc::table::*;
//!
//! let env = TableEnvironment::new();
//! let orders = env.from_values([("EUR", 10), ("USD", 7), ("EUR", 5)]).alias(["currency", "amount"]);
//! let totals = orders.group_by([col("currency")]).select([col("currency"), col("amount").sum().alias("total")]);
//! assert_eq!(totals.collect()?.last().unwrap().row, ["EUR".into(), 15.into()]);
//! # Ok::<(), Error>(())
//! ```
//!
//! `docs/table-api.md` is the guide.

#[cfg(feature = "jit")]
mod execute;
#[cfg(feature = "jit")]
mod function;

use flinkc_core::Kind;
use flinkc_core::value::Fixed;
use flinkc_driver::Program;
pub use flinkc_table::api::*;

#[cfg(feature = "jit")]
pub use self::execute::{Error, Execute, ExecuteQuery, ExecuteSql};
#[cfg(feature = "jit")]
pub use self::function::*;
use crate::{DayTimeInterval, TimestampLtz, YearMonthInterval};

/// What becomes one job: a [`Table`], or a [`StatementSet`]. No other type implements this.
pub trait Pipeline {
    #[doc(hidden)]
    fn program(&self) -> (&TableEnvironment, flinkc_plan::Result<Program>);
}

impl Pipeline for Table {
    #[track_caller]
    fn program(&self) -> (&TableEnvironment, flinkc_plan::Result<Program>) {
        (self.environment(), self.to_program(true))
    }
}

impl Pipeline for StatementSet {
    #[track_caller]
    fn program(&self) -> (&TableEnvironment, flinkc_plan::Result<Program>) {
        (self.environment(), self.to_program(true))
    }
}

impl From<TimestampLtz> for Expr {
    fn from(value: TimestampLtz) -> Self {
        Self::encoded(Kind::TimestampLtz(9), &Fixed::timestamp(&Kind::TimestampLtz(9), value.to_utc()))
    }
}

impl From<DayTimeInterval> for Expr {
    fn from(value: DayTimeInterval) -> Self {
        value.millis().millis()
    }
}

impl From<YearMonthInterval> for Expr {
    fn from(value: YearMonthInterval) -> Self {
        value.months().months()
    }
}
