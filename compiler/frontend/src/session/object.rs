//! What tables and views have in common: taking a name, changing it, and giving it up.

use std::sync::Arc;

use flinkc_plan::tuning::Sampling;
use flinkc_plan::{Diagnostic, Result};

use super::Session;
use crate::ast::{self, Alteration, Create, Existing, IfTaken, Name, Noun, Path};
use crate::catalog::{Identifier, Object, Table};
use crate::validate::find_column;

impl Session {
    /// Defines the object unless the statement keeps an older one, and returns the one that has the name.
    pub(super) fn define(&mut self, create: &Create, object: Object) -> Result<Object> {
        let (identifier, kept) = self.claim(create, object.noun())?;
        Ok(kept.unwrap_or_else(|| {
            self.catalog.insert(identifier, create.temporary, object.clone());
            object
        }))
    }

    /// Checks that the statement may use its name. Returns it in full, with the older object if that stays.
    pub(super) fn claim(&self, create: &Create, noun: Noun) -> Result<(Identifier, Option<Object>)> {
        let (path, identifier) = (&create.name, self.catalog.current().identify(&create.name)?);
        // As in Flink, a temporary object needs no database.
        if !create.temporary {
            self.catalog.check_namespace(&identifier.namespace, path)?;
        }
        let kept = match (self.catalog.get(&identifier, create.temporary), create.if_taken) {
            (None, IfTaken::MustReplace) => {
                return Err(Diagnostic::new(path.span(), format!("there is no {noun} `{path}` to replace"))
                    .help("use CREATE OR REPLACE"));
            }
            (None, _) => None,
            (Some(older), IfTaken::Keep) => Some(older.clone()),
            (Some(older), IfTaken::Fail) => return Err(already_exists(path, older.noun())),
            (Some(older), _) if older.noun() != noun => return Err(wrong_noun(path, older.noun(), noun, "DROP")),
            (Some(_), _) => None,
        };
        Ok((identifier, kept))
    }

    pub(super) fn create_view(&mut self, create: &Create, view: ast::View) -> Result<()> {
        let view = Arc::new(self.validator().define_view(view)?);
        match self.claim(create, Noun::View)? {
            (_, Some(_)) => self.check_not_circular(&create.name),
            (identifier, None) => self.insert_checked(identifier, create.temporary, Object::View(view), &create.name),
        }
    }

    /// Defines or replaces an object. One that is refused leaves the catalog as it was, since a shell goes on.
    fn insert_checked(&mut self, identifier: Identifier, temporary: bool, object: Object, path: &Path) -> Result<()> {
        let older = self.catalog.get(&identifier, temporary).cloned();
        self.catalog.insert(identifier.clone(), temporary, object);
        self.check_not_circular(path).inspect_err(|_| match older {
            Some(older) => self.catalog.insert(identifier, temporary, older),
            None => self.catalog.remove(&identifier, temporary),
        })
    }

    /// A view that takes the name of something it reads would read itself.
    fn check_not_circular(&mut self, path: &Path) -> Result<()> {
        let mut validator = self.validator();
        match validator.object(path)? {
            (_, Object::View(view)) => validator.view_plan(view, path).map(drop),
            _ => Ok(()),
        }
    }

    pub(super) fn alter(&mut self, existing: &Existing, alteration: Alteration) -> Result<()> {
        let path = &existing.name;
        if existing.noun == Noun::Database {
            // Nothing reads the options of a database.
            return self.existing_database(existing).map(drop);
        }
        let identifier = self.catalog.current().identify(path)?;
        let temporary = self.catalog.get(&identifier, true).is_some();
        let altered = match (self.catalog.get(&identifier, temporary).cloned(), alteration) {
            (None, _) => return self.absent(existing, &identifier),
            (Some(object), _) if object.noun() != existing.noun => {
                return Err(wrong_noun(path, object.noun(), existing.noun, "ALTER"));
            }
            (Some(object), Alteration::RenameTo(name)) => return self.rename(&identifier, temporary, object, &name),
            (Some(Object::View(older)), Alteration::Redefine(view)) => {
                let view = ast::View { comment: view.comment.or_else(|| older.declared.comment.clone()), ..view };
                Object::View(Arc::new(self.validator().define_view(view)?))
            }
            (Some(Object::Table(table)), alteration) => {
                Object::Table(Arc::new(self.alter_table(&table, path, alteration)?))
            }
            (Some(Object::View(_)), _) => unreachable!("a view is only renamed or redefined"),
        };
        self.insert_checked(identifier, temporary, altered, path)
    }

    /// Has the optimizer measure all of a table's data, when a plan first needs its statistics.
    pub(super) fn analyze(&mut self, path: &Path, columns: &[Name]) -> Result<()> {
        let (identifier, Object::Table(table)) = self.validator().object(path).map(|(id, it)| (id, it.clone()))? else {
            return Err(Diagnostic::new(path.span(), format!("`{path}` is a view, and has no statistics of its own"))
                .help("analyze the tables that it reads"));
        };
        columns.iter().try_for_each(|column| find_column(&table.declared, column).map(drop))?;
        let temporary = self.catalog.get(&identifier, true).is_some();
        let analyzed = Table { is_analyzed: true, ..Table::clone(&table) };
        self.catalog.insert(identifier, temporary, Object::Table(Arc::new(analyzed)));
        if self.options.sampling == Sampling::Never {
            self.script.notes.push(
                "ANALYZE TABLE reads data only under `flinkc run`; elsewhere declare 'statistics.row-count'".into(),
            );
        }
        Ok(())
    }

    fn rename(&mut self, old: &Identifier, temporary: bool, mut object: Object, path: &Path) -> Result<()> {
        let new = old.namespace.identify(path)?;
        self.catalog.check_namespace(&new.namespace, path)?;
        if let Some(other) = self.catalog.get(&new, temporary) {
            return Err(already_exists(path, other.noun()).help("choose another name, or DROP that one first"));
        }
        if let Object::Table(table) = &mut object {
            *table = Arc::new(Table { name: path.last().clone(), ..Table::clone(table) });
        }
        self.catalog.remove(old, temporary);
        self.catalog.insert(new, temporary, object);
        Ok(())
    }

    pub(super) fn drop_object(&mut self, existing: &Existing, temporary: bool) -> Result<()> {
        let (Existing { noun, name: path, .. }, keyword) = (existing, existing.noun.to_string().to_uppercase());
        let identifier = self.catalog.current().identify(path)?;
        let noun_of = |temporary| self.catalog.get(&identifier, temporary).map(Object::noun);
        let refuse = |state: &str, statement: &str| {
            Err(Diagnostic::new(path.span(), format!("the {noun} `{path}` is {state}"))
                .help(format!("use {statement} {keyword}")))
        };
        match noun_of(temporary) {
            _ if !temporary && noun_of(true) == Some(*noun) => refuse("temporary", "DROP TEMPORARY"),
            Some(found) if found == *noun => {
                self.catalog.remove(&identifier, temporary);
                Ok(())
            }
            _ if existing.if_exists => Ok(()),
            _ => match self.catalog.visible(&identifier) {
                Some(other) if other.noun() != *noun => Err(wrong_noun(path, other.noun(), *noun, "DROP")),
                Some(_) => refuse("not temporary", "DROP"),
                None => self.absent(existing, &identifier),
            },
        }
    }

    fn absent(&self, existing: &Existing, identifier: &Identifier) -> Result<()> {
        match existing.if_exists {
            true => Ok(()),
            false => Err(self.catalog.missing(&existing.noun.to_string(), identifier, &existing.name, [])),
        }
    }
}

pub fn already_exists(path: &Path, noun: Noun) -> Diagnostic {
    Diagnostic::new(path.span(), format!("the {noun} `{path}` already exists"))
        .help("DROP it first, or keep it with IF NOT EXISTS")
}

/// `verb` starts the statement that would apply to what was found.
pub fn wrong_noun(path: &Path, found: Noun, wanted: Noun, verb: &str) -> Diagnostic {
    Diagnostic::new(path.span(), format!("`{path}` is a {found}, not a {wanted}"))
        .help(format!("use {verb} {}", found.to_string().to_uppercase()))
}
