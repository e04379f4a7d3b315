//! The connector `jdbc`, for PostgreSQL: its options. What talks to the server is in `linked`.

#[cfg(feature = "jdbc")]
mod linked;

use std::time::Duration;

use flinkc_core::connector::{CacheOptions, Lookup};
use flinkc_core::error::quoted;
use flinkc_core::{Environment, Kind, Result};

use crate::features::if_linked;
use crate::options::{Checked, Options};
use crate::{Accepts, Connector, Insert, LookupTable, SinkPlan, SourcePlan, SourceTraits, Table, TableError};

pub const CONNECTOR: Connector = Connector {
    name: "jdbc",
    metadata: |_| Ok(Vec::new()),
    source: Some(plan_source),
    sink: Some(plan_sink),
    statistics: None,
};

const SCHEME: &str = "jdbc:postgresql:";

#[derive(Clone)]
pub struct Settings {
    /// What follows the scheme. No message may show it, since it can hold a password.
    url: String,
    table_name: String,
    username: Option<String>,
    password: Option<String>,
    fetch_size: u32,
    pushes_filters: bool,
    /// The column that `scan.partition.*` names, with its least and its greatest value. As in Flink, no other is read.
    span: Option<(usize, i64, i64)>,
    cache: Option<CacheOptions>,
    lookup_retries: u32,
    flush_rows: usize,
    flush_interval: Option<Duration>,
    sink_retries: u32,
    is_exactly_once: bool,
}

impl Settings {
    pub fn new(table: &Table, options: &mut Options) -> Checked<Self> {
        options.ignore(&["connection.max-retry-timeout", "scan.auto-commit", "scan.partition.num", "sink.parallelism"]);
        options.is_set("driver");
        let url = options.required("url", "jdbc:postgresql://localhost:5432/shop")?.unwrap_or(SCHEME.into());
        let Some(url) = url.trim().strip_prefix(SCHEME) else {
            let help = "write it as jdbc:postgresql://HOST:PORT/DATABASE";
            return match url.trim().strip_prefix("jdbc:").and_then(|rest| rest.split_once(':')) {
                Some((product, _)) => {
                    options.refuse("url", format!("the database {} is not supported yet", quoted(product)), help)
                }
                None => options.refuse("url", "this is no JDBC URL", help),
            };
        };
        let is_unstorable =
            |kind: &Kind| matches!(kind, Kind::Map(..) | Kind::Multiset(_) | Kind::Row(_)) || kind.is_interval();
        if let Some(column) = table.columns.iter().find(|column| column.ty.kind.contains(&is_unstorable)) {
            let message = format!("'jdbc' cannot hold the column {} of type {}", quoted(&column.name), column.ty.kind);
            return Err(TableError::of_column(
                &column.name,
                message,
                "it holds scalars and arrays; JSON can be a STRING",
            ));
        }
        let mut count =
            |key, usual| Ok(options.number(key, "a whole number, from 0", |_: &u32| true)?.unwrap_or(usual));
        let (fetch_size, flush_rows) = (count("scan.fetch-size", 0)?, count("sink.buffer-flush.max-rows", 100)?);
        let (lookup_retries, sink_retries) = (count("lookup.max-retries", 3)?, count("sink.max-retries", 3)?);
        let flush_interval = options.duration("sink.buffer-flush.interval")?.unwrap_or(Duration::from_secs(1));
        let guarantees = [("at-least-once", false), ("exactly-once", true)];
        Ok(Self {
            url: url.into(),
            table_name: options.required("table-name", "orders")?.unwrap_or_default(),
            username: options.text("username"),
            password: options.text("password"),
            fetch_size: if fetch_size == 0 { 1024 } else { fetch_size },
            pushes_filters: options
                .choice("filter.handling.policy", &[("always", true), ("never", false)])?
                .unwrap_or(true),
            span: options.within("scan.partition", |options| span(table, options))?,
            cache: options.within("lookup", cache)?,
            lookup_retries,
            flush_rows: if flush_rows == 0 { usize::MAX } else { flush_rows as usize },
            flush_interval: Some(flush_interval).filter(|interval| !interval.is_zero()),
            sink_retries,
            is_exactly_once: options.choice("sink.delivery-guarantee", &guarantees)?.unwrap_or(false),
        })
    }
}

fn span(table: &Table, options: &mut Options) -> Checked<Option<(usize, i64, i64)>> {
    let mut bound = |key| options.number(key, "a whole number", |_: &i64| true);
    let (least, most) = (bound("lower-bound")?, bound("upper-bound")?);
    let find = |name: &str| table.columns.iter().position(|column| column.name == name && column.ty.kind.is_numeric());
    let column = options.parsed("column", "a numeric column of the table", find)?;
    Ok(column.map(|column| (column, least.unwrap_or(i64::MIN), most.unwrap_or(i64::MAX))))
}

/// Flink has two generations of these options.
fn cache(options: &mut Options) -> Checked<Option<CacheOptions>> {
    let mut millis = |key| Ok(options.duration(key)?.map(|length| length.as_millis() as u64));
    let (after_write, after_access) =
        (millis("partial-cache.expire-after-write")?, millis("partial-cache.expire-after-access")?);
    let former_ttl = millis("cache.ttl")?.unwrap_or(10_000);
    let mut rows =
        |key| Ok(options.number(key, "a whole number", |_: &i64| true)?.and_then(|rows| u64::try_from(rows).ok()));
    let (rows, former_rows) = (rows("partial-cache.max-rows")?, rows("cache.max-rows")?);
    let misses = options.boolean("partial-cache.cache-missing-key")?.or(options.boolean("cache.caching-missing-key")?);
    let limits = |rows: Option<u64>, after_write: Option<u64>| {
        let [rows, after_write, after_access] =
            [rows, after_write, after_access].map(|limit| limit.unwrap_or(u64::MAX));
        Ok(Some(CacheOptions { rows, after_write, after_access, keeps_misses: misses.unwrap_or(true) }))
    };
    match options.choice("cache", &[("NONE", false), ("PARTIAL", true)])? {
        Some(true)
            if rows.or(after_write).or(after_access).is_none() && !options.is_deferred("partial-cache.max-rows") =>
        {
            options.refuse(
                "cache",
                "the cache has no limit",
                "set 'lookup.partial-cache.max-rows' or 'lookup.partial-cache.expire-after-write'",
            )
        }
        Some(true) => limits(rows, after_write),
        _ if former_rows > Some(0) && former_ttl > 0 => limits(former_rows, Some(former_ttl)),
        _ => Ok(None),
    }
}

fn plan_source<'t>(table: &'t Table, options: &mut Options) -> Checked<SourcePlan<'t>> {
    let settings = Settings::new(table, options)?;
    Ok(SourcePlan {
        traits: SourceTraits {
            bounded: true,
            takes_filter: true,
            takes_bounds: true,
            finds_keys: true,
            ..SourceTraits::default()
        },
        open: Box::new(
            move |scan, environment| if_linked!("jdbc" => Ok(linked::open_source(table, settings, scan, environment)), crate::features::unlinked()),
        ),
    })
}

fn plan_sink<'t>(table: &'t Table, insert: &'t Insert, options: &mut Options) -> Checked<SinkPlan<'t>> {
    let settings = Settings::new(table, options)?;
    if insert.overwrite {
        return Err(TableError::of_table("a table of a database cannot be overwritten", "use INSERT INTO"));
    }
    Ok(SinkPlan {
        accepts: if table.primary_key.is_empty() { Accepts::Inserts } else { Accepts::Upserts },
        open: Box::new(
            move |environment| if_linked!("jdbc" => Ok(linked::open_sink(table, settings, environment)), crate::features::unlinked()),
        ),
    })
}

pub fn open_lookup(table: &LookupTable, settings: Settings, environment: &Environment) -> Result<Box<dyn Lookup>> {
    if_linked!("jdbc" => Ok(linked::open_lookup(table, settings, environment)), crate::features::unlinked())
}
