//! `SET` and `RESET`.

mod state;

use flinkc_connectors::quantity;
use flinkc_core::error::{nearest, quoted};
use flinkc_core::operator::MemoryOptions;
use flinkc_core::parallel::{ClusterOptions, KEY_GROUPS};
use flinkc_core::types::Zone;
use flinkc_plan::job::{ChangelogSettings, Settings, TimeSettings};
use flinkc_plan::tuning::{Algorithm, OptimizerSettings};
use flinkc_plan::{Diagnostic, Result};

pub use self::state::note_on_checkpoints;
use self::state::set_state;
use crate::ast::{Name, Properties, Property};
use crate::validate::{Enforcers, LengthEnforcer};

/// The names of Flink's options, a line each. A name that ends in a dot stands for all that start with it.
const FLINK_OPTIONS: &str = include_str!("flink_options.txt");

/// The options that Flink does not have.
const OWN_OPTIONS: [&str; 4] =
    ["flinkc.analyze.duration", "flinkc.late-rows", "flinkc.match.max-partial-matches", "flinkc.source.chunk-size"];

/// Options that change answers in ways that are still missing, each with the value that changes nothing.
const MISSING: &[(&str, &str)] = &[
    ("table.column-expansion-strategy", ""),
    ("table.exec.legacy-cast-behaviour", "disabled"),
    ("table.exec.sink.nested-constraint-enforcer", "ignore"),
    ("table.exec.sort.default-limit", "-1"),
    ("table.legacy-nested-row-nullability", "false"),
    ("table.sql-dialect", "default"),
];

/// Options that a script runs without, each with the value that asks for nothing, and what happens in its place.
const UNHEEDED: &[(&str, &str, &str)] = &[(
    "table.dml-sync",
    "true",
    "each statement runs to its end before the next; a statement set runs INSERTs together",
)];

/// The options in force.
#[derive(Default)]
pub struct Config {
    pub given: Properties,
    pub settings: Settings,
    pub enforcers: Enforcers,
}

impl Config {
    /// Returns a note if the option does not do what it does in Flink.
    pub fn set(&mut self, option: Property) -> Result<Option<String>> {
        let note = match option.key.text.as_str() {
            "table.local-time-zone" => {
                let zone = Some(option.value.trim()).filter(|zone| *zone != "default");
                zone.map(Zone::named).transpose().map_err(|error| Diagnostic::from_error(option.value_span, &error))?;
                self.settings.zone = zone.map(Into::into);
                None
            }
            "execution.runtime-mode" => {
                self.settings.batch = choice(&option, &[("streaming", false), ("batch", true), ("automatic", false)])?;
                None
            }
            "table.exec.sink.not-null-enforcer" => {
                self.enforcers.drop_nulls = choice(&option, &[("ERROR", false), ("DROP", true)])?;
                None
            }
            "table.exec.sink.type-length-enforcer" => {
                use LengthEnforcer::*;
                self.enforcers.length =
                    choice(&option, &[("IGNORE", Ignore), ("TRIM_PAD", TrimPad), ("ERROR", Error)])?;
                None
            }
            // The shell reads it.
            "sql-client.execution.result-mode" => {
                choice(&option, &[("table", ()), ("changelog", ()), ("tableau", ())])?;
                without_effect(&option)?
            }
            _ if set_optimizer(&mut self.settings.optimizer, &option)? => None,
            _ if set_time(&mut self.settings.time, &option)? => None,
            _ if set_changelog(&mut self.settings.changelog, &option)? => None,
            _ if set_state(&mut self.settings.state, &option)? => None,
            _ if set_cluster(&mut self.settings.cluster, &option)? => None,
            "taskmanager.memory.managed.size" => {
                let size = size(&option)?;
                // Streaming jobs for Flink set 0 to give its memory to the heap.
                self.settings.memory.budget = if size == 0 { MemoryOptions::default().budget } else { size };
                None
            }
            "pipeline.name" => {
                self.settings.name = Some(option.value.clone());
                None
            }
            "flinkc.analyze.duration" => {
                self.settings.analysis_millis = Some(millis(&option)?);
                None
            }
            "io.tmp.dirs" => {
                self.settings.memory.folders = folders(&option);
                None
            }
            _ => without_effect(&option)?,
        };
        self.given.insert(option.key.text.clone(), option);
        Ok(note)
    }

    /// Gives one option its default again, or all.
    pub fn reset(&mut self, key: Option<&Name>) -> Result<()> {
        key.map(check_known).transpose()?;
        let mut given = std::mem::take(self).given;
        let Some(key) = key else { return Ok(()) };
        given.remove(&key.text);
        given.into_values().try_for_each(|option| self.set(option).map(drop))
    }
}

/// Tells whether the option is one of these.
fn set_changelog(settings: &mut ChangelogSettings, option: &Property) -> Result<bool> {
    match option.key.text.as_str() {
        "table.exec.mini-batch.enabled" => settings.mini_batch = flag(option)?,
        "table.exec.mini-batch.size" => {
            let size: i64 = option.value.trim().parse().map_err(|_| invalid(option, "a whole number"))?;
            settings.mini_batch_size = size.try_into().ok();
        }
        "table.exec.mini-batch.allow-latency" => settings.mini_batch_millis = Some(millis(option)?),
        "table.exec.source.cdc-events-duplicate" => settings.events_repeat = flag(option)?,
        "table.exec.sink.upsert-materialize" => {
            settings.materialize_upserts =
                choice(option, &[("AUTO", None), ("FORCE", Some(true)), ("NONE", Some(false))])?;
        }
        _ => return Ok(false),
    }
    Ok(true)
}

/// Tells whether the option is one of these.
fn set_optimizer(settings: &mut OptimizerSettings, option: &Property) -> Result<bool> {
    match option.key.text.as_str() {
        // It is for tests, and is neither documented nor suggested.
        "flinkc.optimizer.enabled" => settings.is_off = !flag(option)?,
        "table.optimizer.join-reorder-enabled" => settings.reorders_joins = flag(option)?,
        "table.optimizer.agg-phase-strategy" => {
            settings.two_phases =
                choice(option, &[("AUTO", None), ("ONE_PHASE", Some(false)), ("TWO_PHASE", Some(true))])?;
        }
        "table.optimizer.distinct-agg.split.enabled" => settings.splits_distinct = flag(option)?,
        "table.optimizer.join.broadcast-threshold" => {
            let bytes: i64 = option.value.trim().parse().map_err(|_| invalid(option, "a number of bytes, or -1"))?;
            settings.broadcast_bytes = bytes.try_into().unwrap_or(0);
        }
        "table.exec.disabled-operators" => settings.disabled = algorithms(option)?,
        _ => return Ok(false),
    }
    Ok(true)
}

fn algorithms(option: &Property) -> Result<Vec<Algorithm>> {
    use Algorithm::*;
    const NAMES: [(&str, &[Algorithm]); 7] = [
        ("HashJoin", &[BroadcastHashJoin, ShuffleHashJoin]),
        ("BroadcastHashJoin", &[BroadcastHashJoin]),
        ("ShuffleHashJoin", &[ShuffleHashJoin]),
        ("SortMergeJoin", &[SortMergeJoin]),
        ("NestedLoopJoin", &[NestedLoopJoin]),
        ("HashAgg", &[HashAgg]),
        ("SortAgg", &[SortAgg]),
    ];
    let names = option.value.split(',').filter(|name| !name.trim().is_empty());
    let named = names.map(|name| choice(&Property { value: name.into(), ..option.clone() }, &NAMES));
    Ok(named.collect::<Result<Vec<_>>>()?.concat())
}

/// Tells whether the option is one of these.
fn set_time(settings: &mut TimeSettings, option: &Property) -> Result<bool> {
    match option.key.text.as_str() {
        "pipeline.auto-watermark-interval" => settings.watermark_interval = Some(millis(option)?),
        "table.exec.source.idle-timeout" => {
            settings.idle_timeout = Some(millis(option)?).filter(|&timeout| timeout > 0)
        }
        "flinkc.late-rows" => settings.late_is_error = choice(option, &[("drop", false), ("error", true)])?,
        "table.exec.emit.early-fire.enabled" => settings.early_fire.0 = flag(option)?,
        "table.exec.emit.early-fire.delay" => settings.early_fire.1 = Some(millis(option)?),
        "table.exec.emit.late-fire.enabled" => settings.late_fire.0 = flag(option)?,
        "table.exec.emit.late-fire.delay" => settings.late_fire.1 = Some(millis(option)?),
        "table.exec.emit.allow-lateness" => settings.lateness = millis(option)?,
        "flinkc.match.max-partial-matches" => {
            settings.most_partial_matches =
                Some(option.value.trim().parse().map_err(|_| invalid(option, "a whole number"))?);
        }
        _ => return Ok(false),
    }
    Ok(true)
}

fn flag(option: &Property) -> Result<bool> {
    choice(option, &[("true", true), ("false", false)])
}

fn millis(option: &Property) -> Result<u64> {
    let duration =
        quantity::duration(&option.value).ok_or_else(|| invalid(option, "a length of time such as '5 s'"))?;
    Ok(duration.as_millis() as u64)
}

fn size(option: &Property) -> Result<u64> {
    quantity::size(&option.value).ok_or_else(|| invalid(option, "a size such as '512 mb'"))
}

fn folders(option: &Property) -> Vec<String> {
    let list = option.value.replace("file://", "");
    let folders = list.split([',', '|', if cfg!(windows) { ';' } else { ':' }]).map(str::trim);
    folders.filter(|folder| !folder.is_empty()).map(Into::into).collect()
}

fn choice<T: Copy>(option: &Property, choices: &[(&str, T)]) -> Result<T> {
    let found = choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(option.value.trim()));
    let words = || choices.iter().map(|(word, _)| quoted(word)).collect::<Vec<_>>().join(" or ");
    found.map(|(_, meaning)| *meaning).ok_or_else(|| invalid(option, &words()))
}

/// Tells whether the option is one of these.
fn set_cluster(options: &mut ClusterOptions, option: &Property) -> Result<bool> {
    match option.key.text.as_str() {
        "parallelism.default" | "table.exec.resource.default-parallelism" if option.value.trim() == "-1" => {}
        "parallelism.default" | "table.exec.resource.default-parallelism" => {
            let workers = option.value.trim().parse().ok().filter(|workers| (1..=KEY_GROUPS).contains(workers));
            options.parallelism =
                Some(workers.ok_or_else(|| invalid(option, &format!("a whole number from 1 to {KEY_GROUPS}")))?);
        }
        "flinkc.source.chunk-size" => options.chunk_bytes = size(option)?.clamp(1, 1 << 30),
        "heartbeat.timeout" => options.silence = millis(option)?.max(1),
        "slot.request.timeout" => options.patience = millis(option)?.max(1),
        _ => return Ok(false),
    }
    Ok(true)
}

fn invalid(option: &Property, expected: &str) -> Diagnostic {
    let message = format!("'{}' must be {expected}, not {}", option.key.text, quoted(&option.value));
    Diagnostic::new(option.value_span, message)
}

fn without_effect(option: &Property) -> Result<Option<String>> {
    let (key, value) = (option.key.text.as_str(), option.value.trim());
    check_known(&option.key)?;
    let is = |neutral: &str| value.eq_ignore_ascii_case(neutral);
    if let Some((_, neutral)) = MISSING.iter().find(|(name, _)| *name == key) {
        let error = Diagnostic::unsupported(option.value_span, format!("'{key}' = {}", quoted(value)));
        return if is(neutral) {
            Ok(None)
        } else {
            Err(error.help("remove it only if the results do not depend on it"))
        };
    }
    Ok(match UNHEEDED.iter().find(|(name, ..)| *name == key) {
        Some((_, neutral, _)) if is(neutral) => None,
        Some((_, _, instead)) => Some(format!("'{key}' has no effect yet: {instead}")),
        None if key.starts_with("s3.") => {
            Some(format!("{} has no effect here: S3 is set up by variables such as AWS_ENDPOINT_URL", quoted(key)))
        }
        None if key.starts_with("metrics.reporter") => {
            Some(format!("{} has no effect here: the flag --metrics PORT serves metrics to Prometheus", quoted(key)))
        }
        None if key.starts_with("sql-client.") => {
            Some(format!("{} is for Flink's SQL client, and has no effect here", quoted(key)))
        }
        None => Some(format!("{} only tunes Flink's engine, and has no effect here", quoted(key))),
    })
}

fn check_known(key: &Name) -> Result<()> {
    let text = key.text.as_str();
    let known = || FLINK_OPTIONS.lines().chain(OWN_OPTIONS);
    if known().any(|name| if name.ends_with('.') { text.starts_with(name) } else { text == name }) {
        return Ok(());
    }
    let names = || known().filter(|name| !name.ends_with('.'));
    let lacks_prefix = || names().find(|name| name.strip_suffix(text).is_some_and(|rest| rest.ends_with('.')));
    let help = match lacks_prefix().or_else(|| nearest(text, names())) {
        Some(name) => format!("did you mean '{name}'?"),
        None => "SET takes the options of Flink 2.3; those of a connector go in its table's WITH clause".into(),
    };
    Err(Diagnostic::new(key.span, format!("there is no option {}", quoted(text))).help(help))
}
