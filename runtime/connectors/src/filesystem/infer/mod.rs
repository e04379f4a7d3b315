//! Works out the definition of a table from a sample of its files.

mod samples;

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use flinkc_core::error::{nearest, quoted};
use flinkc_core::types::quote_identifier;
use flinkc_core::{Error, Field, Kind};

use super::glob::Glob;
use super::stream::{Content, STANDARD_INPUT, display_name};
use super::{Settings, listing};
use crate::format::guess::{Guess, Members, Sample};
use crate::format::{self, EXACT_VALUES};
use crate::options::{Checked, Options};
use crate::{Column, Inferred, Place, TYPE_OPTION, Table, TableError};

/// The definition of the files that the options name. The `declared` columns keep their types.
pub fn infer(given: &[(String, String)], declared: &[Field]) -> Checked<Inferred> {
    let mut options = Options::new(given, Some(&|name| std::env::var(name)))?;
    let settings = settings(given)?;
    let files = if settings.is_standard_input() { vec![STANDARD_INPUT.into()] } else { list(&settings)? };
    let chosen = samples::choose(&files);
    let (format, texts) = sample(&settings, &chosen, &mut options)?;
    let mut inferred = Inferred { name: name(&settings), ..Inferred::default() };
    inferred.options.push(("format".into(), format.clone()));
    match &*format {
        "parquet" => inferred.columns = parquet_columns(&chosen, declared)?,
        "json" => {
            let columns = options.within("json", |options| format::infer_json(options, &texts))?;
            add_text_columns(&mut inferred, &columns, "json", declared);
        }
        _ => {
            let found = options.within("csv", |options| format::infer_csv(options, &texts))?;
            inferred.options.push(("csv.header".into(), found.header.into()));
            inferred.options.extend((found.delimiter != ",").then(|| ("csv.field-delimiter".into(), found.delimiter)));
            inferred.notes.extend(found.notes);
            add_text_columns(&mut inferred, &found.columns, "csv", declared);
        }
    }
    if !options.is_set(EXACT_VALUES) && format != "parquet" {
        inferred.options.push((EXACT_VALUES.into(), "true".into()));
    }
    add_partitions(&mut inferred, &settings, &files);
    // Only JSON can have a column that its sample does not show.
    declared.iter().try_for_each(|column| declare(&mut inferred.columns, column, format == "json"))?;
    Ok(inferred)
}

/// What the options say of where the files are, which depends on no column or format.
fn settings(given: &[(String, String)]) -> Checked<Settings> {
    let columns = vec![Column { name: String::new(), ty: Kind::STRING.nullable(), metadata: None }];
    let options = [("format".into(), "csv".into())].into_iter().chain(given.iter().cloned()).collect();
    let (name, partition_keys, primary_key, event_time) = Default::default();
    let table = Table { name, columns, partition_keys, primary_key, event_time, options };
    Settings::new(&table, &mut Options::for_running(&table)?)
}

fn list(settings: &Settings) -> Checked<Vec<PathBuf>> {
    listing::list(settings, |_| false).map_err(of_table)
}

fn of_table(error: Error) -> TableError {
    TableError { place: Place::Table, error }
}

/// The format that all files have, and the samples of those that hold any text.
fn sample(settings: &Settings, files: &[&Path], options: &mut Options) -> Checked<(String, Vec<Sample>)> {
    let (given, content) = (options.text("format"), Content { is_text: true, encoding: settings.encoding });
    if settings.is_standard_input() && std::io::stdin().is_terminal() {
        let help = "name a file, or pipe the data into `flinkc run`";
        return Err(TableError::of_table("standard input is the terminal, which has no columns to infer", help));
    }
    let (mut first, mut texts): (Option<(&Path, &str)>, _) = (None, Vec::new());
    for &path in files {
        let mut format = given.as_deref().or_else(|| samples::format_of_file(path));
        if matches!(format, None | Some("csv" | "json")) {
            let has_row = |sample: &Sample| match format.unwrap_or_else(|| samples::format_of_text(sample)) {
                "json" => format::json_has_row(sample),
                _ => options.within("csv", |options| format::csv_has_row(options, sample)),
            };
            let text = samples::take(path, files.len(), content, has_row).map_err(of_table)?;
            if text.bytes.trim_ascii().is_empty() {
                continue;
            }
            format = format.or(Some(samples::format_of_text(texts.push_mut(text))));
        }
        let (name, format) = (display_name(path), format.unwrap_or_default());
        let (message, help) = match *first.get_or_insert((path, format)) {
            (other, theirs) if theirs != format => (
                format!("{} is {theirs}, and {name} is {format}", other.display()),
                "narrow the path to the files of one table, as in 'folder/*.csv'",
            ),
            (_, "parquet") if samples::is_pipe(path) => {
                (format!("Parquet cannot be read from a pipe, such as {name}"), "save it to a file")
            }
            (_, "csv" | "json" | "parquet") => continue,
            _ => (
                format!("the columns of {name} cannot be inferred, since its format is {}", quoted(format)),
                "declare them with CREATE TABLE; only csv, json and parquet need none",
            ),
        };
        return Err(TableError::of_table(message, help));
    }
    first.map(|(_, format)| (format.into(), texts)).ok_or_else(|| {
        let (name, help) = match settings.is_standard_input() {
            true => ("standard input".into(), "pipe the data in, and give the script as a file or with -e"),
            false => (settings.path.to_string_lossy(), "to read it as a table without rows, use CREATE TABLE"),
        };
        TableError::of_table(format!("{name} is empty, so there are no columns to infer"), help)
    })
}

fn add_text_columns(inferred: &mut Inferred, columns: &Members, format: &str, declared: &[Field]) {
    inferred.columns = columns.fields();
    for (name, guess) in columns.list.iter().filter(|(name, _)| declared.iter().all(|it| it.name != *name)) {
        if let Guess::Foreign(habit) = guess {
            let (name, advice) = (quote_identifier(name), habit.advice(format));
            inferred.notes.push(format!("the column {name} can be read in two ways, and so stays text; {advice}"));
        }
    }
}

/// The columns of all files, each of which may lack some.
fn parquet_columns(files: &[&Path], declared: &[Field]) -> Checked<Vec<Field>> {
    let mut columns: Vec<(Field, &Path)> = Vec::new();
    for &path in files {
        let unreadable = |error: Error| of_table(error.at(format_args!("cannot read {}", path.display())));
        for Field { name, ty, .. } in format::parquet_columns(path).map_err(unreadable)? {
            match columns.iter().find(|(known, _)| known.name == name) {
                None => columns.push((Field::new(name, ty.with_nullable(true)), path)),
                Some((known, _)) if known.ty.kind == ty.kind || declared.iter().any(|it| it.name == name) => {}
                Some((known, other)) => {
                    let (ours, theirs) = (format!("{} in {}", ty.kind, path.display()), other.display());
                    return Err(TableError::of_table(
                        format!("the column {} is {} in {theirs}, and {ours}", quote_identifier(&name), known.ty.kind),
                        format!("choose a type for both, {}", format::type_hint(&name, &ty.kind.to_string())),
                    ));
                }
            }
        }
    }
    Ok(columns.into_iter().map(|(column, _)| column).collect())
}

/// Adds a column for each folder such as `region=north` that all files are in.
fn add_partitions(inferred: &mut Inferred, settings: &Settings, files: &[PathBuf]) {
    let root = Glob::of(&settings.path).map_or(settings.path.clone(), |glob| glob.root);
    let keys_of = |file: &PathBuf| {
        let folders = file.strip_prefix(&root).unwrap_or(file).parent().into_iter().flatten();
        Vec::from_iter(folders.filter_map(|name| settings.partitioning.guess_folder(&name.to_string_lossy())))
    };
    let paths = Vec::from_iter(files.iter().map(keys_of));
    for (key, _) in paths.first().into_iter().flatten() {
        let mut guess = Guess::Nothing;
        let mut values = paths.iter().map(|path| path.iter().find(|(other, _)| other == key));
        if inferred.columns.iter().all(|column| column.name != *key)
            && values.all(|value| value.map(|(_, value)| guess.merge(value.clone())).is_some())
        {
            inferred.columns.push(Field::new(key, guess.kind().nullable()));
            inferred.partition_keys.push(key.clone());
        }
    }
}

fn declare(columns: &mut Vec<Field>, declared: &Field, may_add: bool) -> Checked<()> {
    match columns.iter().position(|column| column.name == declared.name) {
        Some(position) => columns[position] = declared.clone(),
        None if may_add => columns.push(declared.clone()),
        None => {
            let help = match nearest(&declared.name, columns.iter().map(|column| &column.name)) {
                Some(near) => format!("did you mean {}?", quoted(format!("{TYPE_OPTION}{near}"))),
                None => "DESCRIBE lists its columns".into(),
            };
            let error = Error::new(format!("the file has no column {}", quote_identifier(&declared.name)));
            let place = Place::OptionKey(format!("{TYPE_OPTION}{}", declared.name));
            return Err(TableError { place, error: error.with_help(help) });
        }
    }
    Ok(())
}

/// That of the file or folder, up to its first dot.
fn name(settings: &Settings) -> String {
    let path = Glob::of(&settings.path).map_or(settings.path.clone(), |glob| glob.root);
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    match name.split('.').find(|part| !part.is_empty()) {
        _ if settings.is_standard_input() => "stdin".into(),
        name => name.unwrap_or("files").into(),
    }
}
