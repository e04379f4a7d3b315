//! The examples that end each page of `--help`.

/// For the command as a whole.
pub const FLINKC: &str = r#"Examples:
  flinkc run -e "SELECT product, COUNT(*) FROM 'orders.csv' GROUP BY product"
  flinkc shell
  flinkc test
  flinkc build job.sql -o job
  flinkc help run"#;

/// For `flinkc run`.
pub const RUN: &str = r#"Examples:
  flinkc run job.sql
  flinkc run job.table --format changelog
  flinkc run -e "SELECT * FROM 'orders.csv' WHERE quantity > 1" --format json
  flinkc run job.sql --parallelism 4 --from-savepoint savepoints/"#;

/// For `flinkc shell`.
pub const SHELL: &str = "Examples:
  flinkc shell
  flinkc shell -i tables.sql
  flinkc shell -i tables.sql < queries.sql";

/// For `flinkc test`.
pub const TEST: &str = "Examples:
  flinkc test
  flinkc test jobs/revenue.sqltest --update

A test file:
  job revenue.sql

  test adds up the orders of a currency
  input orders
    | currency | amount |
    | EUR      | 12.50  |
    | EUR      | 7.50   |
  expect table
    | currency | total |
    | EUR      | 20.00 |

Other steps: watermark TABLE = TIME, clock = TIME, clock + 5 s, end, expect changes";

/// For `flinkc compile`.
pub const COMPILE: &str = "Examples:
  flinkc compile job.sql -o src/job.rs
  flinkc compile job.table";

/// For `flinkc build`.
pub const BUILD: &str = "Examples:
  flinkc build job.sql -o job
  flinkc build job.sql --functions functions.rs -o job";

/// For `flinkc explain`.
pub const EXPLAIN: &str = r#"Examples:
  flinkc explain job.sql
  flinkc explain -e "SELECT COUNT(*) FROM 'orders.csv'" --physical
  flinkc explain job.sql --mermaid"#;

/// For `flinkc check`.
pub const CHECK: &str = "Examples:
  flinkc check job.sql
  flinkc check job.sql --from-savepoint savepoints/";

/// For `flinkc savepoint`.
pub const SAVEPOINT: &str = "Examples:
  flinkc savepoint checkpoints/
  flinkc savepoint checkpoints/ savepoints/";

/// For `flinkc state`.
pub const STATE: &str = "Examples:
  flinkc state checkpoints/";

/// For `flinkc completions`.
pub const COMPLETIONS: &str = "Examples:
  flinkc completions bash > ~/.local/share/bash-completion/completions/flinkc
  flinkc completions zsh > ~/.zfunc/_flinkc
  flinkc completions fish > ~/.config/fish/completions/flinkc.fish";
