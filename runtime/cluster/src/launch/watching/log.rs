//! Prints flinkc's `tracing` events on standard error.

use flinkc_core::error::quoted;
use flinkc_core::terminal::Standard;
use flinkc_core::watch::LOG_TARGET;
use flinkc_core::{Error, Result};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;

const VARIABLE: &str = "FLINKC_LOG";

pub fn level(name: &str) -> Result<LevelFilter> {
    let error =
        || Error::new(format!("{} is no level of logging", quoted(name))).with_help("write off, error, warn or info");
    name.parse().ok().filter(|_| !name.is_empty()).ok_or_else(error)
}

/// Logs at the level of the flag, or else of the variable. Libraries' events stay out, since they may hold secrets.
pub fn start_log(flag: Option<LevelFilter>) -> Result<()> {
    let variable = std::env::var_os(VARIABLE).filter(|name| flag.is_none() && !name.is_empty());
    let variable = variable.map(|name| level(&name.to_string_lossy()).map_err(|error| error.at(VARIABLE)));
    let Some(level) = flag.or(variable.transpose()?) else { return Ok(()) };
    let lines = tracing_subscriber::fmt::layer().with_writer(|| Standard::Error).log_internal_errors(false);
    let subscriber = tracing_subscriber::registry().with(Targets::new().with_target(LOG_TARGET, level)).with(lines);
    // A program that has a subscriber of its own keeps that.
    _ = tracing::subscriber::set_global_default(subscriber);
    Ok(())
}
