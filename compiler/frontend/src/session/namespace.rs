//! Catalogs and databases.

use flinkc_core::error::quoted;
use flinkc_plan::{Diagnostic, Result};

use super::Session;
use super::object::already_exists;
use crate::ast::{Create, Existing, IfTaken, Name, Noun, Path, Properties};
use crate::catalog::{Databases, Namespace, too_long};

const IN_MEMORY: &str = "generic_in_memory";

impl Session {
    pub(super) fn create_catalog(&mut self, create: &Create, options: &Properties) -> Result<()> {
        let name = catalog_name(&create.name)?;
        if self.catalog.catalogs.contains_key(&name.text) {
            return keep_or_fail(create, Noun::Catalog);
        }
        let Some(kind) = options.get("type") else {
            return Err(Diagnostic::new(name.span, "a catalog needs the option 'type'")
                .help(format!("add WITH ('type' = '{IN_MEMORY}')")));
        };
        if kind.value != IN_MEMORY {
            return Err(Diagnostic::unsupported(kind.value_span, format!("a catalog of type {}", quoted(&kind.value)))
                .help(format!("use '{IN_MEMORY}', and declare each table with CREATE TABLE")));
        }
        let known = ["type", "default-database", "property-version"];
        if let Some((key, option)) = options.iter().find(|(key, _)| !known.contains(&key.as_str())) {
            return Err(Diagnostic::new(option.key.span, format!("unknown option {}", quoted(key))).suggest(key, known));
        }
        let default = options.get("default-database").map_or("default", |option| &option.value);
        self.catalog.catalogs.insert(name.text.clone(), Databases::new(default));
        Ok(())
    }

    pub(super) fn drop_catalog(&mut self, existing: &Existing) -> Result<()> {
        let name = catalog_name(&existing.name)?;
        if let Err(error) = self.catalog.databases(&name.text, name) {
            return if existing.if_exists { Ok(()) } else { Err(error) };
        }
        if name.text == self.catalog.current().catalog {
            return Err(in_use(existing, "USE CATALOG"));
        }
        self.catalog.catalogs.remove(&name.text);
        let contents = self.catalog.permanent(|namespace| namespace.catalog == name.text);
        contents.iter().for_each(|identifier| self.catalog.remove(identifier, false));
        Ok(())
    }

    pub(super) fn use_catalog(&mut self, name: &Name) -> Result<()> {
        let database = self.catalog.databases(&name.text, name)?.default.clone();
        if name.text != self.catalog.current().catalog {
            self.catalog.enter(Namespace { catalog: name.text.clone(), database });
        }
        Ok(())
    }

    pub(super) fn create_database(&mut self, create: &Create) -> Result<()> {
        let Namespace { catalog, database } = self.catalog.current().database(&create.name)?;
        if self.catalog.databases(&catalog, &create.name.0[0])?.names.contains(&database) {
            return keep_or_fail(create, Noun::Database);
        }
        self.catalog.catalogs.entry(catalog).and_modify(|databases| _ = databases.names.insert(database));
        Ok(())
    }

    pub(super) fn drop_database(&mut self, existing: &Existing, cascade: bool) -> Result<()> {
        let Some(namespace) = self.existing_database(existing)? else { return Ok(()) };
        if namespace == *self.catalog.current() {
            return Err(in_use(existing, "USE"));
        }
        let contents = self.catalog.permanent(|other| *other == namespace);
        if let Some(first) = contents.first().filter(|_| !cascade) {
            let message = format!("the database `{}` still holds `{}`", existing.name, first.name);
            return Err(Diagnostic::new(existing.name.span(), message).help("add CASCADE to drop all that is in it"));
        }
        contents.iter().for_each(|identifier| self.catalog.remove(identifier, false));
        let Namespace { catalog, database } = namespace;
        self.catalog.catalogs.entry(catalog).and_modify(|databases| _ = databases.names.remove(&database));
        Ok(())
    }

    pub(super) fn use_database(&mut self, path: &Path) -> Result<()> {
        self.database(path).map(|namespace| self.catalog.enter(namespace))
    }

    /// A database that must exist.
    pub(super) fn database(&self, path: &Path) -> Result<Namespace> {
        let namespace = self.catalog.current().database(path)?;
        self.catalog.check_namespace(&namespace, path).map(|()| namespace)
    }

    pub(super) fn existing_database(&self, existing: &Existing) -> Result<Option<Namespace>> {
        let found = self.database(&existing.name);
        if existing.if_exists { Ok(found.ok()) } else { found.map(Some) }
    }
}

fn catalog_name(path: &Path) -> Result<&Name> {
    if let [name] = &path.0[..] { Ok(name) } else { Err(too_long(path, Noun::Catalog, "one name")) }
}

fn keep_or_fail(create: &Create, noun: Noun) -> Result<()> {
    if create.if_taken == IfTaken::Keep { Ok(()) } else { Err(already_exists(&create.name, noun)) }
}

fn in_use(existing: &Existing, statement: &str) -> Diagnostic {
    Diagnostic::new(existing.name.span(), format!("the {} `{}` is in use", existing.noun, existing.name))
        .help(format!("first move to another with {statement}"))
}
