//! `flinkc shell`.

mod assistant;
mod history;
mod lexer;
mod live;
mod session;
mod statements;

use std::fmt::Display;
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use flinkc_core::Error;
use rustyline::error::ReadlineError;
use rustyline::history::MemHistory;
use rustyline::{Behavior, ColorMode, CompletionType, Config, Editor};

use self::assistant::Assistant;
use self::history::HistoryFile;
use self::session::{Next, Session};
use crate::home;
use crate::report::{self, Failure, Result};
use crate::script::Script;

const PROMPT: &str = "flinkc> ";
const MOST_ENTRIES: usize = 5000;

/// Runs the init file, and then what is typed or piped in.
pub fn run(init: Option<PathBuf>) -> Result<()> {
    let (is_typed, cancel) = (io::stdin().is_terminal(), Arc::new(AtomicBool::new(false)));
    if is_typed {
        signal_hook::flag::register(signal_hook::consts::SIGINT, cancel.clone()).map_err(unusable)?;
    }
    let can_draw = is_typed && io::stdout().is_terminal() && std::env::var_os("TERM").is_none_or(|it| it != "dumb");
    let session = Session::new(&cancel, can_draw);
    let usual_init = || home::folder("XDG_CONFIG_HOME", ".config").map(|folder| folder.join("init.sql"));
    let init = init.or_else(|| usual_init().filter(|path| path.exists()));
    for path in init.into_iter().chain((!is_typed).then(|| "-".into())) {
        let script = Script::open(path)?;
        if session.run(script.text(), Some(script.origin()))? == Next::Quit {
            return Ok(());
        }
    }
    if is_typed { converse(&session) } else { Ok(()) }
}

fn converse(session: &Session<'_>) -> Result<()> {
    let config = Config::builder()
        .max_history_size(MOST_ENTRIES)
        .map_err(unusable)?
        .completion_type(CompletionType::List)
        .color_mode(if report::is_colored() { ColorMode::Enabled } else { ColorMode::Disabled })
        // The prompt stays out of redirected results.
        .behavior(Behavior::PreferTerm)
        .build();
    let (mut history, recalled) = (HistoryFile::open(&config), MemHistory::with_config(&config));
    let mut editor = Editor::with_history(config, recalled).map_err(unusable)?;
    history.entries().try_for_each(|entry| editor.add_history_entry(entry).map(drop)).map_err(unusable)?;
    report::say(concat!("flinkc ", env!("CARGO_PKG_VERSION"), ". End a statement with `;`. HELP tells more."));
    loop {
        editor.set_helper(Some(Assistant { names: session.names() }));
        let entry = match editor.readline(PROMPT) {
            Ok(entry) => entry,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => return Ok(()),
            Err(ReadlineError::Io(cause)) if cause.kind() == io::ErrorKind::InvalidData => {
                report::fail(Error::new("what was typed is not UTF-8").with_help("set the terminal to UTF-8").into());
                continue;
            }
            Err(cause) => return Err(unusable(cause)),
        };
        editor.add_history_entry(entry.trim()).map_err(unusable)?;
        history.add(entry.trim());
        match session.run(&entry, None) {
            Ok(Next::GoOn) => {}
            Ok(Next::Quit) => return Ok(()),
            Err(Failure::Other(error)) if error.is_closed_output() => return Ok(()),
            Err(failure) => report::fail(failure),
        }
    }
}

fn unusable(cause: impl Display) -> Failure {
    Error::new(format!("cannot use the terminal: {cause}")).with_help("pipe the statements in").into()
}
