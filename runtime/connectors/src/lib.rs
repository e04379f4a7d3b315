//! Formats and connectors: how a table's options turn into a source or a sink.
//!
//! A connector reads its options in one place, which serves both the compiler's checks and the start of a job.

// A table is checked whatever the features, so some of its settings may have no reader.
#![cfg_attr(
    not(all(
        feature = "avro",
        feature = "jdbc",
        feature = "kafka",
        feature = "parquet",
        feature = "protobuf",
        feature = "schema-registry"
    )),
    allow(unused)
)]

mod blackhole;
pub mod console;
mod datagen;
pub mod features;
mod filesystem;
mod format;
mod instance;
mod jdbc;
mod kafka;
#[cfg(any(feature = "jdbc", feature = "kafka"))]
mod ledger;
mod memory;
mod options;
mod print;
pub mod quantity;
pub mod secrets;
mod stdout;
mod table;
mod template;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;
mod tls;

use flinkc_core::connector::{Lookup, OpenLookup, Sink, Source};
use flinkc_core::error::quoted;
use flinkc_core::types::quote_identifier;
use flinkc_core::{DataType, Environment, Error, Field, Result};
#[cfg(feature = "parquet")]
pub use format::arrow;
pub use format::charset::detect as detect_encoding;
pub use format::value::parse_value;
pub use instance::{BuiltJob, Instance, check_path, resolve_paths, snapshot_path};
pub use memory::open_rows;
use options::{Checked, Options, unknown_name};
pub use stdout::write_lines;
pub use table::*;

const CONNECTORS: &[Connector] = &[
    blackhole::CONNECTOR,
    datagen::CONNECTOR,
    filesystem::CONNECTOR,
    jdbc::CONNECTOR,
    kafka::PLAIN,
    print::CONNECTOR,
    kafka::UPSERT,
];

/// Flink's connectors that are still missing.
const MISSING: &[&str] = &["dynamodb", "elasticsearch-7", "firehose", "hbase-2.2", "kinesis", "mongodb", "opensearch"];

/// The option by which a table has its own `table.exec.source.idle-timeout`.
const IDLE_TIMEOUT: &str = "scan.watermark.idle-timeout";

/// An entry of [`CONNECTORS`]. Its `source` and `sink` read the options and do no I/O.
struct Connector {
    name: &'static str,
    metadata: fn(&mut Options) -> Checked<MetadataKeys>,
    source: Option<PlanSource>,
    sink: Option<PlanSink>,
    statistics: Option<fn(&Table, &mut Options) -> Option<Statistics>>,
}

type MetadataKeys = Vec<(String, DataType)>;
type PlanSource = for<'t> fn(&'t Table, &mut Options) -> Checked<SourcePlan<'t>>;
type PlanSink = for<'t> fn(&'t Table, &'t Insert, &mut Options) -> Checked<SinkPlan<'t>>;
type OpenSource<'t> = Box<dyn FnOnce(Scan, &Environment) -> Result<Box<dyn Source>> + 't>;
type OpenSink<'t> = Box<dyn FnOnce(&Environment) -> Result<Box<dyn Sink>> + 't>;

/// A source whose options are checked. Only one whose values are all known is ever opened.
struct SourcePlan<'t> {
    traits: SourceTraits,
    open: OpenSource<'t>,
}

/// A sink whose options are checked. Only one whose values are all known is ever opened.
struct SinkPlan<'t> {
    accepts: Accepts,
    open: OpenSink<'t>,
}

/// The keys that a table's metadata columns may read, with their types. It looks only at the options.
pub fn metadata(table: &Table) -> Result<Vec<(String, DataType)>, TableError> {
    let mut options = Options::for_checking(table)?;
    (connector(&mut options)?.metadata)(&mut options)
}

/// Checks that a table can be read, without any I/O. `notes` receives a line for each option that has no effect.
pub fn check_source(table: &Table, notes: &mut Vec<String>) -> Result<SourceTraits, TableError> {
    Ok(plan_source(table, Options::for_checking(table)?, notes)?.traits)
}

/// Checks that a table can be written, without any I/O. `notes` receives a line for each option that has no effect.
pub fn check_sink(table: &Table, insert: &Insert, notes: &mut Vec<String>) -> Result<Accepts, TableError> {
    Ok(plan_sink(table, insert, Options::for_checking(table)?, notes)?.accepts)
}

/// Looks at a little of a bounded table's data, in about a millisecond. It uses up no input, never warns, and gives
/// `None` for whatever it cannot tell.
pub fn statistics(table: &Table) -> Option<Statistics> {
    features::check(table).ok()?;
    let mut options = Options::for_running(table).ok()?;
    connector(&mut options).ok()?.statistics?(table, &mut options)
}

/// Samples the files that the options of a `filesystem` table name. The `declared` columns keep their types. It uses up
/// no input: what it takes of a pipe is kept for the job.
pub fn infer(options: &[(String, String)], declared: &[Field]) -> Result<Inferred, TableError> {
    filesystem::infer::infer(options, declared)
}

/// Starts to read a table.
pub fn open_source(table: &Table, scan: Scan, environment: &Environment) -> Result<Box<dyn Source>> {
    features::check(table)?;
    let plan = Options::for_running(table).and_then(|options| plan_source(table, options, &mut Vec::new()));
    (plan.map_err(|error| at_start(table, error))?.open)(scan, environment)
}

/// Starts to write a table.
pub fn open_sink(table: &Table, insert: &Insert, environment: &Environment) -> Result<Box<dyn Sink>> {
    // Rows for any other sink go to the leader.
    if !environment.seat.leads() && !table.is_written_anywhere() {
        return Ok(Box::new(blackhole::Blackhole));
    }
    features::check(table)?;
    let plan = Options::for_running(table).and_then(|options| plan_sink(table, insert, options, &mut Vec::new()));
    (plan.map_err(|error| at_start(table, error))?.open)(environment)
}

impl OpenLookup for LookupTable {
    fn open(&self, environment: &Environment) -> Result<Box<dyn Lookup>> {
        features::check(&self.table)?;
        let settings =
            Options::for_running(&self.table).and_then(|mut options| jdbc::Settings::new(&self.table, &mut options));
        jdbc::open_lookup(self, settings.map_err(|error| at_start(&self.table, error))?, environment)
    }
}

fn plan_source<'t>(table: &'t Table, mut options: Options, notes: &mut Vec<String>) -> Checked<SourcePlan<'t>> {
    let connector = connector(&mut options)?;
    let plan = connector.source.ok_or_else(|| one_way(connector, &options, "written"))?(table, &mut options)?;
    notes.extend(options.finish()?);
    Ok(plan)
}

fn plan_sink<'t>(
    table: &'t Table,
    insert: &'t Insert,
    mut options: Options,
    notes: &mut Vec<String>,
) -> Checked<SinkPlan<'t>> {
    let connector = connector(&mut options)?;
    let plan = connector.sink.ok_or_else(|| one_way(connector, &options, "read"))?(table, insert, &mut options)?;
    notes.extend(options.finish()?);
    Ok(plan)
}

fn connector(options: &mut Options) -> Checked<&'static Connector> {
    let Some(name) = options.required("connector", "filesystem")? else {
        let error = Error::new("the connector cannot come from the environment, since the plan depends on it");
        return Err(options.invalid("connector", error.with_help("write its name here")));
    };
    CONNECTORS.iter().find(|connector| connector.name == name).ok_or_else(|| {
        let ours: Vec<_> = CONNECTORS.iter().map(|connector| connector.name).collect();
        options.invalid("connector", unknown_name("connector", &name, &ours, MISSING))
    })
}

fn one_way(connector: &Connector, options: &Options, way: &str) -> TableError {
    options.invalid("connector", Error::new(format!("a '{}' table can only be {way}", connector.name)))
}

/// Says in words what the compiler would have pointed at.
fn at_start(table: &Table, TableError { place, error }: TableError) -> Error {
    let option = match place {
        Place::OptionValue(key) if !error.message().contains(&quoted(&key)) => format!(", option {}", quoted(key)),
        _ => String::new(),
    };
    let located = Error::new(format!("table {}{option}: {}", quote_identifier(&table.name), error.message()));
    error.help().into_iter().fold(located, Error::with_help)
}
