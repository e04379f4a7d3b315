//! A compiler for streaming SQL: Flink SQL becomes native code inside your program.
//!
//! ```
//! flinkc::flink_sql!(mod totals = "
//!     CREATE TABLE orders (customer STRING NOT NULL, amount INT NOT NULL);
//!     SELECT customer, SUM(amount) AS total FROM orders GROUP BY customer");
//!
//! let mut query = totals::Query::new()?;
//! query.insert(totals::Orders { customer: "Alice".into(), amount: 10 })?;
//! let changes = query.insert(totals::Orders { customer: "Alice".into(), amount: 5 })?;
//! let seen: Vec<_> = changes.map(|change| format!("{} {}", change.kind, change.row.total())).collect();
//! assert_eq!(seen, ["-U 10", "+U 15"]);
//! # Ok::<(), flinkc::Error>(())
//! ```
//!
//! | feature | gives | for a query that is known |
//! | --- | --- | --- |
//! | `macros` (default) | `flink_sql!` and `flink_table!` | when the program is built |
//! | `build` | the modules `build` and `table`, for a build script | when the program is built |
//! | `jit` | the modules `jit` and `table` | only when the program runs |
//!
//! `parallel` adds worker threads, `disk-state` the disk backend, and `s3` checkpoints in S3. `kafka`, `jdbc`, `avro`,
//! `protobuf`, `parquet` and `schema-registry` add those connectors and formats.
//!
//! [`Query`] runs a compiled query, and [`Materialized`] keeps its result. [`ScalarFunction`], [`TableFunction`] and
//! [`Aggregate`] describe the Rust functions that SQL can call. `docs/rust.md` and `docs/table-api.md` are the guides.

#[cfg(feature = "build")]
pub mod build;
mod changes;
mod convert;
mod engine;
mod function;
#[cfg(feature = "jit")]
pub mod jit;
mod materialized;
pub mod pattern;
pub mod process;
mod query;
#[cfg(any(feature = "build", feature = "jit"))]
pub mod table;
mod types;
#[cfg(feature = "parallel")]
mod workers;

pub use changes::{Change, Changes, Record};
pub use convert::{FromSql, SqlType, ToSql};
pub use flinkc_core::types::{Date, Decimal, Time, Timestamp};
pub use flinkc_core::{Error, Result, RowKind};
#[cfg(any(feature = "build", feature = "jit"))]
pub use flinkc_driver::Report as Diagnostic;
#[cfg(feature = "macros")]
pub use flinkc_macros::{flink_sql, flink_table};
pub use function::{Aggregate, Retract, ScalarFunction, TableFunction};
pub use materialized::Materialized;
pub use query::{Job, Query, Retractable, Table};
pub use types::{DayTimeInterval, Entries, TimestampLtz, YearMonthInterval};

/// What generated code uses. It may change in any release.
#[doc(hidden)]
pub mod __private {
    #[cfg(feature = "parallel")]
    pub use flinkc_cluster as cluster;
    pub use flinkc_connectors as connectors;
    pub use flinkc_core as runtime;
    pub use flinkc_functions as functions;

    /// For the typed side of a query, and for user functions.
    pub mod host {
        pub use flinkc_core::row::Repr;
        pub use flinkc_core::{DataType, Field, Kind, Value};

        pub use crate::changes::Packed;
        pub use crate::convert::{Place, RowBuilder, Shape};
        pub use crate::engine::{Engine, Feed, Snapshot};
        pub use crate::function::{Aggregating, Scalar, Tabular};
        pub use crate::process::process_code;
    }
}

#[cfg(doctest)]
#[doc = include_str!("../docs/rust.md")]
struct Guide;

#[cfg(doctest)]
#[doc = include_str!("../docs/table-api.md")]
struct TableGuide;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
