//! A connection that is made when it is needed, and made again when it breaks.

use std::collections::HashMap;
use std::error::Error as _;
use std::sync::mpsc;
use std::time::Duration;

use flinkc_core::error::{Outlook, nearest, quoted};
use flinkc_core::{Environment, Error, Result};
use postgres::types::Type;
use postgres::{Client, Row, Statement};

use super::parameters::Parameter;
use super::url::Target;
use crate::jdbc::Settings;

const MOST_STATEMENTS: usize = 64;

pub struct Connection {
    pub settings: Settings,
    pub environment: Environment,
    session: Option<Session>,
}

pub struct Session {
    client: Client,
    address: String,
    statements: HashMap<String, Statement>,
    relations: HashMap<String, Relation>,
}

/// A table or a view, as the database has it.
#[derive(Clone)]
pub struct Relation {
    /// Quoted, with its schema.
    pub name: String,
    columns: Vec<(String, Type)>,
}

pub fn quote(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

impl Connection {
    pub fn new(settings: Settings, environment: &Environment) -> Self {
        Self { settings, environment: environment.clone(), session: None }
    }

    /// Runs `work`, and so many more times if it fails for a reason that may pass. A failure ends the session, and so
    /// any transaction.
    pub fn run<T>(&mut self, retries: u32, mut work: impl FnMut(&mut Session) -> Result<T>) -> Result<T> {
        for retry in 0.. {
            let session = self.session.take().map_or_else(|| Session::open(&self.settings), Ok);
            match session.and_then(|session| work(self.session.insert(session))).inspect_err(|_| self.session = None) {
                Err(error) if error.outlook() == Outlook::Passing && retry < retries => {
                    self.environment.warn(format_args!(
                        "{}; retry {} follows in {retry} s",
                        error.message(),
                        retry + 1
                    ));
                    std::thread::sleep(Duration::from_secs(retry.into()));
                }
                outcome => return outcome,
            }
        }
        unreachable!("the last try returns")
    }
}

fn failure(address: &str, cause: &postgres::Error) -> Error {
    let Some(error) = cause.as_db_error() else {
        let reason = cause.source().map_or_else(|| cause.to_string(), |source| format!("{cause}: {source}"));
        return unreachable(address, &reason);
    };
    let (code, detail) = (error.code().code(), error.detail().map(|detail| format!(" ({detail})")).unwrap_or_default());
    let failure = Error::new(format!("PostgreSQL at {address}: {}{detail}", error.message()));
    match (&code[..2.min(code.len())], code) {
        // A broken connection, a conflict, a lack of resources, or a shutdown.
        ("08" | "40" | "53" | "57", _) => failure.with_outlook(Outlook::Passing),
        ("28", _) => failure.with_help("check 'username' and 'password'"),
        (_, "42P10") => failure.with_help("give the table there a primary key or a unique index on the declared key"),
        _ => error.hint().into_iter().fold(failure, Error::with_help),
    }
}

fn unreachable(address: &str, reason: &str) -> Error {
    Error::new(format!("cannot reach PostgreSQL at {address}: {reason}"))
        .with_help("check the table's 'url'")
        .with_outlook(Outlook::Passing)
}

impl Session {
    fn open(settings: &Settings) -> Result<Self> {
        let (Target { config, tls, address, schemas, patience }, (sender, receiver)) =
            (Target::new(settings)?, mpsc::channel());
        // The library's own limit is only on the socket, and a server that takes that may still never answer.
        _ = std::thread::Builder::new()
            .name("flinkc-connect".into())
            .spawn(move || drop(sender.send(config.connect(tls))));
        let client = receiver.recv_timeout(patience).map_err(|_| unreachable(&address, "it does not answer"))?;
        let client = client.map_err(|cause| failure(&address, &cause))?;
        let mut session = Self { client, address, statements: HashMap::new(), relations: HashMap::new() };
        if let Some(schemas) = &schemas {
            session.query("SELECT set_config('search_path', $1, false)", &[Parameter::text(schemas)])?;
        }
        Ok(session)
    }

    /// Runs statements that have no parameters.
    pub fn execute(&mut self, sql: &str) -> Result<()> {
        self.client.batch_execute(sql).map_err(|cause| failure(&self.address, &cause))
    }

    pub fn query(&mut self, sql: &str, parameters: &[Parameter<'_>]) -> Result<Vec<Row>> {
        let statement = self.prepare(sql)?;
        let parameters = Vec::from_iter(parameters.iter().map(|parameter| parameter as _));
        self.client.query(&statement, &parameters).map_err(|cause| failure(&self.address, &cause))
    }

    fn prepare(&mut self, sql: &str) -> Result<Statement> {
        if let Some(statement) = self.statements.get(sql) {
            return Ok(statement.clone());
        } else if self.statements.len() == MOST_STATEMENTS {
            self.statements.clear();
        }
        let statement = self.client.prepare(sql).map_err(|cause| failure(&self.address, &cause))?;
        Ok(self.statements.entry(sql.into()).or_insert(statement).clone())
    }

    /// Finds a table as PostgreSQL would in SQL, which is how Flink names it, or else by just these letters.
    pub fn relation(&mut self, name: &str) -> Result<Relation> {
        const FIND: &str = "SELECT format('%I.%I', nspname, relname) FROM pg_class JOIN pg_namespace ON \
            pg_namespace.oid = relnamespace WHERE pg_class.oid = to_regclass($1)";
        if let Some(relation) = self.relations.get(name) {
            return Ok(relation.clone());
        }
        let mut found = None;
        for spelling in [name.into(), Vec::from_iter(name.split('.').map(quote)).join("."), quote(name)] {
            match self.query(FIND, &[Parameter::text(&spelling)]) {
                Err(error) if error.outlook() == Outlook::Passing => return Err(error),
                rows => found = found.or(rows.ok().and_then(|rows| Some(rows.first()?.get::<_, String>(0)))),
            }
        }
        let missing = || Error::new(format!("PostgreSQL at {} has no table {}", self.address, quoted(name)));
        let found = found.ok_or_else(|| missing().with_help("create it there, or check 'table-name'"))?;
        let statement = self.prepare(&format!("SELECT * FROM {found}"))?;
        let columns = statement.columns().iter().map(|column| (column.name().into(), column.type_().clone())).collect();
        Ok(self.relations.entry(name.into()).or_insert(Relation { name: found, columns }).clone())
    }
}

impl Relation {
    /// The quoted name and the type of the column with this name, or else with this name in lower case.
    pub fn column(&self, name: &str) -> Result<(String, &Type)> {
        let find = |name: &str| self.columns.iter().find(|(other, _)| other == name);
        find(name).or_else(|| find(&name.to_ascii_lowercase())).map(|(name, ty)| (quote(name), ty)).ok_or_else(|| {
            let names = Vec::from_iter(self.columns.iter().map(|(name, _)| name.as_str()));
            let help = nearest(name, &names)
                .map_or(format!("it has: {}", names.join(", ")), |near| format!("did you mean '{near}'?"));
            Error::new(format!("the table {} has no column {}", self.name, quoted(name))).with_help(help)
        })
    }
}
