//! Reads a table's `WITH` options. Whatever is asked for becomes a known option, and the rest is refused.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::time::Duration;

use flinkc_core::error::{nearest, quoted};
use flinkc_core::{Error, Result};
use regex_automata::meta::Regex;

use crate::template::{self, Variables};
use crate::{Place, Table, TableError};

/// The result of checking a table's definition.
pub type Checked<T> = Result<T, TableError>;

/// The options of one table. A value that is not known until the job starts reads as absent.
pub struct Options {
    given: Vec<(String, Option<String>)>,
    /// The keys whose values name a variable.
    variable: Vec<String>,
    known: Vec<String>,
    prefix: String,
    notes: Vec<String>,
}

impl Options {
    /// The options as the compiler sees them: without the values that name a variable.
    pub fn for_checking(table: &Table) -> Checked<Self> {
        Self::new(&table.options, None)
    }

    /// The options of a job that is starting.
    pub fn for_running(table: &Table) -> Checked<Self> {
        Self::new(&table.options, Some(&|name| std::env::var(name)))
    }

    /// The options with `${NAME}` taken from `variables`, or else left open.
    pub fn new(options: &[(String, String)], variables: Option<&Variables>) -> Checked<Self> {
        let expand = |(key, value): &(String, String)| match template::expand(value, variables) {
            Ok(value) => Ok((key.clone(), value)),
            Err(error) => Err(TableError { place: Place::OptionValue(key.clone()), error }),
        };
        let given = options.iter().map(expand).collect::<Checked<_>>()?;
        let is_variable = |(_, value): &&(String, String)| matches!(template::expand(value, None), Ok(None));
        let variable = options.iter().filter(is_variable).map(|(key, _)| key.clone()).collect();
        Ok(Self { given, variable, known: Vec::new(), prefix: String::new(), notes: Vec::new() })
    }

    /// Runs `read` with `name.` before every key.
    pub fn within<T>(&mut self, name: &str, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.prefix.len();
        self.prefix.extend([name, "."]);
        let result = read(self);
        self.prefix.truncate(outer);
        result
    }

    /// Runs `read` on the table's own keys, whatever it is within.
    pub fn outside<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let prefix = std::mem::take(&mut self.prefix);
        let result = read(self);
        self.prefix = prefix;
        result
    }

    /// Takes the options that start with `name.` and that nothing has asked for, and gives the known values.
    pub fn rest_of(&mut self, name: &str) -> BTreeMap<String, String> {
        let prefix = self.full_key(&format!("{name}."));
        let found =
            Vec::from_iter(self.given.iter().filter(|(key, _)| key.starts_with(&prefix) && !self.known.contains(key)));
        self.known.extend(found.iter().map(|(key, _)| key.clone()));
        found.into_iter().filter_map(|(key, value)| Some((key[prefix.len()..].into(), value.clone()?))).collect()
    }

    /// Refuses a variable in an option that the plan depends on.
    pub fn require_literal(&self, key: &str) -> Checked<()> {
        if !self.is_variable(key) {
            return Ok(());
        }
        let message =
            format!("'{}' cannot come from the environment, since the plan depends on it", self.full_key(key));
        Err(self.invalid(key, Error::new(message).with_help("write its value here")))
    }

    /// A key as the user writes it.
    pub fn full_key(&self, key: &str) -> String {
        format!("{}{key}", self.prefix)
    }

    /// Whether the option is there, even if its value is not known yet.
    pub fn is_set(&mut self, key: &str) -> bool {
        self.find(key).is_some()
    }

    /// Whether the option is there with a value that is not known yet.
    pub fn is_deferred(&mut self, key: &str) -> bool {
        self.find(key).is_some_and(Option::is_none)
    }

    /// Whether the value names a variable, so that the compiler did not know it.
    pub fn is_variable(&self, key: &str) -> bool {
        self.variable.contains(&self.full_key(key))
    }

    /// The value as it is.
    pub fn text(&mut self, key: &str) -> Option<String> {
        self.find(key).cloned().flatten()
    }

    /// The value of an option that must be there. `example` is a value to suggest.
    pub fn required(&mut self, key: &str, example: &str) -> Checked<Option<String>> {
        if self.is_set(key) {
            return Ok(self.text(key));
        }
        let key = self.full_key(key);
        match nearest(&key, self.given.iter().map(|(given, _)| given).filter(|given| !self.known.contains(given))) {
            Some(misspelt) => Err(unknown_option(misspelt, format!("did you mean '{key}'?"))),
            None => Err(TableError {
                place: Place::Table,
                error: Error::new(format!("the option '{key}' is missing"))
                    .with_help(format!("add it to the WITH clause, as in '{key}' = '{example}'")),
            }),
        }
    }

    /// The value as `parse` reads it. `expected` ends the sentence "it must be ...".
    pub fn parsed<T>(
        &mut self,
        key: &str,
        expected: &str,
        parse: impl FnOnce(&str) -> Option<T>,
    ) -> Checked<Option<T>> {
        let Some(value) = self.text(key) else { return Ok(None) };
        let refuse = || format!("{} must be {expected}, not {}", quoted(self.full_key(key)), quoted(&value));
        parse(&value).map(Some).ok_or_else(|| self.invalid(key, Error::new(refuse())))
    }

    /// `true` or `false`, in any letter case.
    pub fn boolean(&mut self, key: &str) -> Checked<Option<bool>> {
        self.choice(key, &[("true", true), ("false", false)])
    }

    /// A boolean that is false unless it is set.
    pub fn flag(&mut self, key: &str) -> Checked<bool> {
        Ok(self.boolean(key)?.unwrap_or(false))
    }

    /// One of a few words, in any letter case.
    pub fn choice<T: Copy>(&mut self, key: &str, choices: &[(&str, T)]) -> Checked<Option<T>> {
        let words: Vec<_> = choices.iter().map(|(word, _)| format!("'{word}'")).collect();
        let find = |value: &str| choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(value.trim()));
        self.parsed(key, &words.join(" or "), |value| Some(find(value)?.1))
    }

    /// A number that passes the test `admits`.
    pub fn number<T: FromStr>(&mut self, key: &str, expected: &str, admits: impl Fn(&T) -> bool) -> Checked<Option<T>> {
        self.parsed(key, expected, |value| value.trim().parse().ok().filter(admits))
    }

    /// A regular expression, which matches only a whole text.
    pub fn pattern(&mut self, key: &str) -> Checked<Option<Regex>> {
        let whole = |pattern: &str| Regex::new(pattern).ok().and_then(|_| Regex::new(&format!("^(?:{pattern})$")).ok());
        self.parsed(key, "a regular expression", whole)
    }

    /// A length of time such as `10 s`. A bare number is milliseconds.
    pub fn duration(&mut self, key: &str) -> Checked<Option<Duration>> {
        self.parsed(key, "a length of time such as '10 s'", crate::quantity::duration)
    }

    /// A number of bytes such as `128 MB`.
    pub fn size(&mut self, key: &str) -> Checked<Option<u64>> {
        self.parsed(key, "a size such as '128 MB'", crate::quantity::size)
    }

    /// Accepts options that only tune Flink's own engine, with a note for each that is set.
    pub fn ignore(&mut self, keys: &[&str]) {
        for key in keys {
            if self.is_set(key) {
                self.notes.push(format!("'{}' only tunes Flink's engine, and has no effect here", self.full_key(key)));
            }
        }
    }

    /// The same for all options that start with `name.` and that nothing has asked for.
    pub fn ignore_rest_of(&mut self, name: &str) {
        let prefix = self.full_key(&format!("{name}."));
        let rest = self.given.iter().filter(|(key, _)| key.starts_with(&prefix) && !self.known.contains(key));
        let keys = Vec::from_iter(rest.map(|(key, _)| key[self.prefix.len()..].to_owned()));
        self.ignore(&Vec::from_iter(keys.iter().map(String::as_str)));
    }

    /// Accepts every option, when a deferred value decides which ones exist.
    pub fn accept_rest(&mut self) {
        self.known.extend(self.given.iter().map(|(key, _)| key.clone()));
    }

    /// An error that points at the value of an option.
    pub fn invalid(&self, key: &str, error: Error) -> TableError {
        TableError { place: Place::OptionValue(self.full_key(key)), error }
    }

    /// The same, from its message and its help.
    pub fn refuse<T>(&self, key: &str, message: impl Into<String>, help: impl Into<String>) -> Checked<T> {
        Err(self.invalid(key, Error::new(message).with_help(help)))
    }

    /// Refuses the options that nothing asked for, and returns the notes.
    pub fn finish(mut self) -> Checked<Vec<String>> {
        let Some((key, _)) = self.given.iter().find(|(key, _)| !self.known.contains(key)) else {
            return Ok(self.notes);
        };
        let lacks_prefix = |long: &str, short: &str| long.strip_suffix(short).is_some_and(|rest| rest.ends_with('.'));
        let misplaced = || self.known.iter().find(|known| lacks_prefix(known, key) || lacks_prefix(key, known));
        let help = match nearest(key, &self.known).or_else(misplaced) {
            Some(known) => format!("did you mean {}?", quoted(known)),
            None => {
                self.known.sort();
                self.known.dedup();
                self.known.truncate(60);
                format!("this table takes: {}", self.known.join(", "))
            }
        };
        Err(unknown_option(key, help))
    }

    fn find(&mut self, key: &str) -> Option<&Option<String>> {
        let key = self.full_key(key);
        let found = self.given.iter().rfind(|(given, _)| *given == key);
        self.known.push(key);
        found.map(|(_, value)| value)
    }
}

fn unknown_option(key: &str, help: String) -> TableError {
    let error = Error::new(format!("unknown option {}", quoted(key))).with_help(help);
    TableError { place: Place::OptionKey(key.into()), error }
}

/// The error for a connector or format that is not in `ours`. Those in `missing` exist in Flink.
pub fn unknown_name(what: &str, name: &str, ours: &[&str], missing: &[&str]) -> Error {
    let choices = format!("the {what}s are: {}", ours.join(", "));
    if missing.contains(&name) {
        return Error::new(format!("the {what} '{name}' is not supported yet")).with_help(choices);
    }
    let suggestion = nearest(name, ours.iter().chain(missing)).map(|near| format!("did you mean '{near}'?"));
    Error::new(format!("unknown {what} {}", quoted(name))).with_help(suggestion.unwrap_or(choices))
}
