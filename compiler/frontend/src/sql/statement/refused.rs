//! Flink's statements that do not run here. Each is told apart from a syntax error.

use flinkc_plan::{Diagnostic, Result};

use crate::sql::reader::Reader;

enum Reason {
    /// Still missing: its name, and what to use meanwhile.
    Missing(&'static str, Option<&'static str>),
    /// It belongs to Flink's engine: why it has no meaning, and what to do.
    Foreign(&'static str, &'static str),
}

use Reason::{Foreign, Missing};

/// The first words of statements, with `|` between them.
const REFUSED: &[(&str, Reason)] = &[
    (
        "ADD JAR|REMOVE JAR|SHOW JARS",
        Foreign(
            "flinkc runs no Java, and has no JARs",
            "remove this statement: connectors and formats are built in, and CREATE FUNCTION declares a Rust function",
        ),
    ),
    (
        "LOAD MODULE|UNLOAD MODULE|USE MODULES|SHOW MODULES|SHOW FULL MODULES",
        Foreign("flinkc has no modules", "remove this statement: the functions of the core module are always there"),
    ),
    (
        "SHOW JOBS|STOP JOB",
        Foreign("there is no cluster that keeps jobs", "each job runs to its end within `flinkc run`; Ctrl-C stops it"),
    ),
    (
        "COMPILE PLAN|EXECUTE PLAN|COMPILE AND EXECUTE PLAN",
        Foreign(
            "flinkc has no JSON plans",
            "write the INSERT by itself; `flinkc build` fixes its plan in an executable",
        ),
    ),
    (
        "CALL|SHOW PROCEDURES",
        Foreign("a procedure comes from an external catalog, and there is none", "remove this statement"),
    ),
    (
        "SHOW PARTITIONS",
        Foreign("there is no metastore that lists partitions", "use SELECT DISTINCT on the partition columns"),
    ),
    ("QUIT|EXIT|HELP|CLEAR", Foreign("this is a command of Flink's SQL client", "remove it from the script")),
    ("MERGE|UPSERT", Foreign("Flink SQL has no such statement", "use INSERT INTO a table with a primary key")),
    (
        "CREATE MATERIALIZED|CREATE OR ALTER MATERIALIZED|ALTER MATERIALIZED|DROP MATERIALIZED|SHOW MATERIALIZED|\
         SHOW CREATE MATERIALIZED|SHOW CREATE OR ALTER MATERIALIZED",
        Missing("a materialized table", Some("use CREATE TABLE ... WITH (...) AS SELECT")),
    ),
    (
        "CREATE MODEL|CREATE TEMPORARY MODEL|ALTER MODEL|DROP MODEL|DROP TEMPORARY MODEL|SHOW MODELS|SHOW CREATE MODEL",
        Missing("a model", None),
    ),
    (
        "CREATE CONNECTION|CREATE TEMPORARY CONNECTION|CREATE SYSTEM CONNECTION|CREATE TEMPORARY SYSTEM CONNECTION|\
         ALTER CONNECTION|DROP CONNECTION|DROP TEMPORARY CONNECTION|SHOW CONNECTIONS|SHOW CREATE CONNECTION",
        Missing("a connection", Some("put its options in the table's WITH clause; '${NAME}' reads the environment")),
    ),
    ("UPDATE", Missing("UPDATE", Some("write the changed rows with INSERT OVERWRITE"))),
    ("DELETE", Missing("DELETE", Some("write the rows to keep with INSERT OVERWRITE"))),
    ("TRUNCATE", Missing("TRUNCATE TABLE", Some("INSERT OVERWRITE replaces a table's rows"))),
    ("SHOW CREATE CATALOG", Missing("SHOW CREATE CATALOG", None)),
];

impl Reader<'_, '_> {
    /// Fails if one of these statements starts here.
    pub(super) fn refuse_statement(&mut self) -> Result<()> {
        let start = self.here();
        let Some((_, reason)) = REFUSED.iter().find(|(starts, _)| starts.split('|').any(|words| self.eat(words)))
        else {
            return Ok(());
        };
        Err(match *reason {
            Missing(what, help) => {
                Diagnostic { help: help.map(Into::into), ..Diagnostic::unsupported(self.since(start), what) }
            }
            Foreign(message, help) => Diagnostic::new(self.since(start), message).help(help),
        })
    }
}
