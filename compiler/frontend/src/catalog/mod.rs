//! What a script has defined so far: catalogs, databases, tables, views and functions. All of it is in memory.

mod object;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use flinkc_plan::catalog::UserFunction;
use flinkc_plan::{Diagnostic, Result};
pub use object::*;

use crate::ast::{Name, Noun, Path};

/// A database, with its catalog.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Namespace {
    pub catalog: String,
    pub database: String,
}

/// The full name of a table or view.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Identifier {
    pub namespace: Namespace,
    pub name: String,
}

/// The databases of one catalog.
pub struct Databases {
    /// The one that `USE CATALOG` picks.
    pub default: String,
    pub names: BTreeSet<String>,
}

pub struct Catalog {
    pub catalogs: BTreeMap<String, Databases>,
    current: Namespace,
    /// Under a name and whether the object is temporary.
    objects: BTreeMap<(Identifier, bool), Object>,
    /// Under their names in upper case. A function belongs to no database.
    functions: BTreeMap<String, Vec<Arc<UserFunction>>>,
    version: u64,
}

impl Catalog {
    /// One empty database in one catalog, which have these names or else Flink's.
    pub fn new(names: Option<(String, String)>) -> Self {
        let (catalog, database) = names.unwrap_or(("default_catalog".into(), "default_database".into()));
        let current = Namespace { catalog, database };
        let catalogs = [(current.catalog.clone(), Databases::new(&current.database))].into();
        Self { catalogs, current, objects: BTreeMap::new(), functions: BTreeMap::new(), version: 0 }
    }

    /// Rises with each change after which a query that was valid may mean something else.
    pub fn version(&self) -> u64 {
        self.version
    }

    pub fn current(&self) -> &Namespace {
        &self.current
    }

    pub fn enter(&mut self, namespace: Namespace) {
        self.current = namespace;
        self.version += 1;
    }

    pub fn databases(&self, catalog: &str, place: &Name) -> Result<&Databases> {
        self.catalogs.get(catalog).ok_or_else(|| {
            Diagnostic::new(place.span, format!("there is no catalog `{catalog}`"))
                .suggest(catalog, self.catalogs.keys())
        })
    }

    /// Fails unless the database exists. `path` is what the script wrote, and starts with the database or the catalog.
    pub fn check_namespace(&self, namespace: &Namespace, path: &Path) -> Result<()> {
        let (Namespace { catalog, database }, first) = (namespace, &path.0[0]);
        let names = &self.databases(catalog, first)?.names;
        if names.contains(database) {
            return Ok(());
        }
        let place = path.0.iter().find(|name| name.text == *database).unwrap_or(first);
        Err(Diagnostic::new(place.span, format!("there is no database `{database}`")).suggest(database, names))
    }

    /// The object that a query sees under this name: a temporary one hides a permanent one.
    pub fn visible(&self, identifier: &Identifier) -> Option<&Object> {
        self.get(identifier, true).or_else(|| self.get(identifier, false))
    }

    pub fn get(&self, identifier: &Identifier, temporary: bool) -> Option<&Object> {
        self.objects.get(&(identifier.clone(), temporary))
    }

    /// The error for finding no `what` under `identifier`, which the script wrote as `path`.
    pub fn missing<'n>(
        &'n self,
        what: &str,
        identifier: &Identifier,
        path: &Path,
        other_names: impl IntoIterator<Item = &'n str>,
    ) -> Diagnostic {
        if let Err(error) = self.check_namespace(&identifier.namespace, path) {
            return error;
        }
        let error = Diagnostic::new(path.span(), format!("there is no {what} `{path}`"));
        match self.objects.keys().find(|(other, _)| other.name == identifier.name && other != identifier) {
            Some((Identifier { namespace: Namespace { catalog, database }, name }, _)) => {
                error.help(format!("did you mean `{catalog}.{database}.{name}`?"))
            }
            None => error.suggest(&identifier.name, self.objects(&identifier.namespace).into_keys().chain(other_names)),
        }
    }

    /// Defines or replaces an object.
    pub fn insert(&mut self, identifier: Identifier, temporary: bool, object: Object) {
        self.version += u64::from(self.visible(&identifier).is_some());
        self.objects.insert((identifier, temporary), object);
    }

    pub fn remove(&mut self, identifier: &Identifier, temporary: bool) {
        self.version += 1;
        self.objects.remove(&(identifier.clone(), temporary));
    }

    /// The objects that a query sees in a database.
    pub fn objects(&self, namespace: &Namespace) -> BTreeMap<&str, &Object> {
        let within = self.objects.iter().filter(|((identifier, _), _)| identifier.namespace == *namespace);
        // A temporary object comes after the permanent one, and takes its place.
        within.map(|((identifier, _), object)| (identifier.name.as_str(), object)).collect()
    }

    /// The temporary objects of a database.
    pub fn temporary<'a>(&'a self, namespace: &'a Namespace) -> impl Iterator<Item = (&'a str, &'a Object)> {
        let within =
            self.objects.iter().filter(move |((name, temporary), _)| *temporary && name.namespace == *namespace);
        within.map(|((identifier, _), object)| (identifier.name.as_str(), object))
    }

    /// The tables that a query sees, in all databases.
    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        let visible = self
            .objects
            .iter()
            .filter(|((identifier, temporary), _)| *temporary || self.get(identifier, true).is_none());
        visible.filter_map(|(_, object)| if let Object::Table(table) = object { Some(&**table) } else { None })
    }

    /// The permanent objects of the databases that pass the test. Temporary ones belong to the script.
    pub fn permanent(&self, test: impl Fn(&Namespace) -> bool) -> Vec<Identifier> {
        let found = self.objects.keys().filter(|(identifier, temporary)| !temporary && test(&identifier.namespace));
        found.map(|(identifier, _)| identifier.clone()).collect()
    }

    /// The overloads of the user's function with this name, in any letter case and with any database before it.
    pub fn functions(&self, name: &str) -> &[Arc<UserFunction>] {
        let name = name.to_uppercase();
        let unqualified = || self.functions.get(name.rsplit('.').next()?);
        self.functions.get(&name).or_else(unqualified).map_or(&[], Vec::as_slice)
    }

    /// Replaces all overloads of a function.
    pub fn set_functions(&mut self, name: &str, overloads: Vec<Arc<UserFunction>>) {
        self.version += 1;
        match overloads.is_empty() {
            true => self.functions.remove(&name.to_uppercase()),
            false => self.functions.insert(name.to_uppercase(), overloads),
        };
    }

    /// In upper case.
    pub fn function_names(&self) -> impl Iterator<Item = &str> {
        self.functions.keys().map(String::as_str)
    }
}

impl Databases {
    pub fn new(default: &str) -> Self {
        Self { default: default.into(), names: [default.into()].into() }
    }
}

impl Namespace {
    /// The database that `path` names from here.
    pub fn database(&self, path: &Path) -> Result<Self> {
        self.qualified(&path.0).ok_or_else(|| too_long(path, Noun::Database, "catalog.database"))
    }

    /// The table or view that `path` names from here.
    pub fn identify(&self, path: &Path) -> Result<Identifier> {
        let namespace = self.qualified(&path.0[..path.0.len() - 1]);
        let namespace = namespace.ok_or_else(|| too_long(path, Noun::Table, "catalog.database.table"))?;
        Ok(Identifier { namespace, name: path.last().text.clone() })
    }

    fn qualified(&self, names: &[Name]) -> Option<Self> {
        match names {
            [] => Some(self.clone()),
            [database] => Some(Self { catalog: self.catalog.clone(), database: database.text.clone() }),
            [catalog, database] => Some(Self { catalog: catalog.text.clone(), database: database.text.clone() }),
            _ => None,
        }
    }
}

impl Identifier {
    pub fn parts(&self) -> [&str; 3] {
        [&self.namespace.catalog, &self.namespace.database, &self.name]
    }
}

pub fn too_long(path: &Path, noun: Noun, longest: &str) -> Diagnostic {
    Diagnostic::new(path.span(), format!("`{path}` has too many parts for the name of a {noun}"))
        .help(format!("the longest form is {longest}; put a name that has a dot in `backticks`"))
}
