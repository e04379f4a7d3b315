//! Applies statements in order: definitions change the catalog, and the rest become jobs.

mod insert;
mod table;

use flinkc_core::types::Zone;
use flinkc_plan::catalog::{Catalog, Object, TableOption};
use flinkc_plan::job::{Job, Script, Settings, Target};
use flinkc_plan::{Diagnostic, Plan, Result, Span};

use crate::ast::{CreateView, Name, Statement, StatementKind};
use crate::validate::{Validator, rename};

/// How a script is going to be used.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Whether a host program feeds the tables that have no connector.
    pub hosted: bool,
}

pub struct Session<'a> {
    options: &'a Options,
    catalog: Catalog,
    settings: Settings,
    script: Script,
}

impl<'a> Session<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self { options, catalog: Catalog::default(), settings: Settings::default(), script: Script::default() }
    }

    pub fn apply(&mut self, statement: Statement) -> Result<()> {
        let output = match statement.kind {
            StatementKind::Query(query) => Some((self.validator().query(&query)?, Target::Result)),
            StatementKind::Insert(insert) => Some(self.insert(&insert)?),
            StatementKind::CreateTable(table) => self.create_table(*table)?,
            StatementKind::CreateView(view) => self.create_view(&view).map(|()| None)?,
            StatementKind::CreateFunction(function) => {
                self.catalog.add_function(function);
                None
            }
            StatementKind::Set(option) => self.set(option).map(|()| None)?,
        };
        if let Some(output) = output {
            self.run(vec![output], statement.span);
        }
        Ok(())
    }

    pub fn finish(self) -> Script {
        self.script
    }

    fn validator(&mut self) -> Validator<'_> {
        Validator::new(&self.catalog, self.options, &mut self.script.notes)
    }

    fn run(&mut self, outputs: Vec<(Plan, Target)>, span: Span) {
        self.script.jobs.push(Job { outputs, settings: self.settings.clone(), explain: false, span });
    }

    fn create_view(&mut self, view: &CreateView) -> Result<()> {
        let plan = rename(self.validator().query(&view.query)?, &view.columns)?;
        self.define(view.name.last(), Object::View(plan))
    }

    fn define(&mut self, name: &Name, object: Object) -> Result<()> {
        if self.catalog.get(&name.text).is_some() {
            return Err(Diagnostic::new(name.span, format!("`{}` already exists", name.text)));
        }
        self.catalog.insert(name.text.clone(), object);
        Ok(())
    }

    fn set(&mut self, option: TableOption) -> Result<()> {
        match option.key.as_str() {
            "table.local-time-zone" => {
                Zone::named(&option.value).map_err(|error| Diagnostic::from_error(option.value_span, &error))?;
                self.settings.zone = Some(option.value);
            }
            "execution.runtime-mode" => self.settings.batch = option.value.eq_ignore_ascii_case("batch"),
            "parallelism.default" | "pipeline.auto-watermark-interval" => {}
            key => return Err(Diagnostic::new(option.key_span, format!("there is no option '{key}'"))),
        }
        Ok(())
    }
}
