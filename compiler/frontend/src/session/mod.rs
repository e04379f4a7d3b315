//! Applies statements in order: definitions change the catalog, and the rest become jobs.

mod alter;
mod api;
mod config;
mod function;
mod like;
mod namespace;
mod object;
mod show;
mod show_create;
mod table;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use flinkc_plan::durability::TtlHint;
use flinkc_plan::job::{Job, Script, Target};
use flinkc_plan::tuning::Sampling;
use flinkc_plan::{Diagnostic, Plan, Result};

use self::config::Config;
use crate::ast::{Create, Definition, Insert, JoinHint, Name, Noun, Statement, StatementKind};
use crate::catalog::{Catalog, Object};
use crate::validate::{Validator, check_declared, only_sums_up_files};

/// How a script is going to be used.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Whether a host program feeds the tables that have no connector.
    pub hosted: bool,
    /// When planning may look at the data. It is only for a job that runs at once, and is never restored.
    pub sampling: Sampling,
    /// Whether it starts from a savepoint that the script does not name.
    pub is_restored: bool,
    /// Whether it runs from a command line, where a job can have more workers than the script asks for.
    pub may_spread: bool,
    /// Whether it becomes Rust source, which must hold no password.
    pub generates_code: bool,
    /// The names of the first catalog and its first database, if not Flink's.
    pub home: Option<(String, String)>,
    /// Whether every job is run as if it followed `EXPLAIN ANALYZE`.
    pub analyzes: bool,
    /// Whether a test takes the place of its sources, and feeds them on one thread.
    pub is_tested: bool,
    /// Whether only the final rows of a result that ends are shown, and not the changes on the way.
    pub shows_final_rows: bool,
}

impl Options {
    /// For a script that runs inside a host program.
    pub fn hosted() -> Self {
        Self { hosted: true, ..Self::default() }
    }

    /// For a script that is compiled into a host program.
    pub fn generated() -> Self {
        Self { generates_code: true, ..Self::hosted() }
    }
}

/// The definitions and options that the statements so far have left, and their jobs.
pub struct Session {
    options: Options,
    catalog: Catalog,
    config: Config,
    script: Script,
    ttl_hints: Vec<TtlHint>,
    noted: HashSet<String>,
}

/// A plan, and where its rows go.
type Output = (Plan, Target);

impl Session {
    /// A session without definitions.
    pub fn new(options: Options) -> Self {
        Self {
            catalog: Catalog::new(options.home.clone()),
            options,
            config: Config::default(),
            script: Script::default(),
            ttl_hints: Vec::new(),
            noted: HashSet::new(),
        }
    }

    /// Validates a statement, and acts on it or adds its job.
    pub fn apply(&mut self, Statement { kind, explain, hints, span }: Statement) -> Result<()> {
        hints.iter().try_for_each(|hint| self.note_hint(hint))?;
        let (kind, analyzes) = match kind {
            StatementKind::ExplainAnalyze(kind) => (*kind, true),
            kind => (kind, self.options.analyzes),
        };
        let (mut outputs, is_listing) = (Vec::new(), explain || matches!(kind, StatementKind::Show(_)));
        let mut is_batch = self.config.settings.batch;
        match kind {
            StatementKind::ExplainAnalyze(_) => unreachable!("a statement has one EXPLAIN at most"),
            StatementKind::Query(query) => {
                let mut plan = self.validator().query(&query)?;
                let may_choose = self.options.shows_final_rows && self.option("execution.runtime-mode").is_none();
                if may_choose && only_sums_up_files(&plan) {
                    is_batch = true;
                    plan = self.validator_in(is_batch).query(&query)?;
                }
                outputs.push((plan, Target::Result));
            }
            StatementKind::Show(show) => outputs.push((self.show(&show, span)?, Target::Result)),
            StatementKind::Inserts(inserts) => {
                outputs = inserts.iter().map(|insert| self.insert(insert)).collect::<Result<_>>()?;
            }
            StatementKind::Create(create, definition) => outputs.extend(self.create(&create, *definition, explain)?),
            StatementKind::Alter(existing, alteration) => self.alter(&existing, *alteration)?,
            StatementKind::Drop(existing, drop) => match existing.noun {
                Noun::Catalog => self.drop_catalog(&existing)?,
                Noun::Database => self.drop_database(&existing, drop.cascade)?,
                Noun::Table | Noun::View => self.drop_object(&existing, drop.temporary)?,
                Noun::Function => self.drop_function(&existing)?,
            },
            StatementKind::Analyze(path, columns) => self.analyze(&path, &columns)?,
            StatementKind::UseCatalog(name) => self.use_catalog(&name)?,
            StatementKind::UseDatabase(path) => self.use_database(&path)?,
            StatementKind::Set(option) => self.script.notes.extend(self.config.set(option)?),
            StatementKind::Reset(key) => self.config.reset(key.as_ref())?,
        }
        for name in hints.iter().map(|hint| hint.text.as_str()).filter(|it| !is_batch && JoinHint::NAMES.contains(it)) {
            self.script.notes.push(format!("the hint {name} only has an effect in batch mode"));
        }
        if !outputs.is_empty() {
            let host_tables = self.validator().host_tables()?;
            let mut settings = self.config.settings.clone();
            (settings.state.ttl_hints, settings.state.is_restored) = (self.ttl_hints.clone(), self.options.is_restored);
            (settings.batch, settings.may_spread, settings.analyzes) = (is_batch, self.options.may_spread, analyzes);
            if settings.is_durable() {
                outputs.iter().try_for_each(|(plan, _)| check_declared(plan))?;
            }
            if self.options.is_tested {
                // A test expects the results of a row when it has given that row.
                (settings.cluster, settings.time.watermark_interval) = (Default::default(), Some(0));
            } else {
                self.script.notes.extend(config::note_on_checkpoints(&settings).map(Into::into));
            }
            self.script.jobs.push(Job { is_listing, outputs, host_tables, settings, explain, span });
        }
        Ok(())
    }

    /// The jobs since the last call, and the notes that are new.
    pub fn take_script(&mut self) -> Script {
        self.script.notes.retain(|note| self.noted.insert(note.clone()));
        std::mem::take(&mut self.script)
    }

    fn validator(&mut self) -> Validator<'_> {
        self.validator_in(self.config.settings.batch)
    }

    fn validator_in(&mut self, is_batch: bool) -> Validator<'_> {
        Validator::new(&self.catalog, &self.options, is_batch, &mut self.script.notes, &mut self.ttl_hints)
    }

    /// Returns what `CREATE TABLE AS` writes.
    fn create(&mut self, create: &Create, definition: Definition, explain: bool) -> Result<Option<Output>> {
        match definition {
            Definition::Catalog(options) => self.create_catalog(create, &options)?,
            Definition::Database => self.create_database(create)?,
            Definition::Table(table, like) => self.create_table(create, table, like.as_ref())?,
            Definition::TableAs(table, order, query) => {
                return self.create_table_as(create, table, &order, query, explain).map(Some);
            }
            Definition::View(view) => self.create_view(create, view)?,
            Definition::Function(function) => self.create_function(create, function)?,
        }
        Ok(None)
    }

    fn insert(&mut self, insert: &Insert) -> Result<Output> {
        if let Some(declared) = &insert.definition {
            return self.insert_anonymous(insert, (**declared).clone());
        }
        let enforcers = self.config.enforcers;
        let mut validator = self.validator();
        let (_, Object::Table(table)) = validator.object(&insert.table)? else {
            let message = format!("`{}` is a view, and cannot be written to", insert.table);
            return Err(Diagnostic::new(insert.table.span(), message).help("insert into a table that it reads"));
        };
        let plan = validator.query(&insert.query)?;
        validator.write(&plan, insert, table, enforcers)
    }

    fn note_hint(&mut self, hint: &Name) -> Result<()> {
        const TUNING: [&str; 2] = ["LOOKUP", "MULTI_JOIN"];
        self.script.notes.push(match hint.text.as_str() {
            name if name == JoinHint::STATE_TTL || JoinHint::NAMES.contains(&name) => return Ok(()),
            name if TUNING.contains(&name) => {
                format!("the hint {name} only tunes Flink's engine, and has no effect here")
            }
            name => {
                let error = Diagnostic::new(hint.span, format!("there is no hint `{name}`"));
                return Err(error
                    .suggest(name, ["OPTIONS", JoinHint::STATE_TTL].into_iter().chain(JoinHint::NAMES).chain(TUNING)));
            }
        });
        Ok(())
    }
}
