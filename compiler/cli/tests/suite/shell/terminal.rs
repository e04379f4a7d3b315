//! A shell on a pseudo-terminal, whose screen an emulator keeps.

use std::io::{Read, Write};
use std::process::Child;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use pty_process::Size;
use pty_process::blocking::{Command, Pty, open};
use vt100::{Parser, Screen};

use crate::support::{Scratch, wait_until};

pub struct Terminal {
    pty: Arc<Pty>,
    child: Child,
    output: Receiver<Vec<u8>>,
    emulator: Parser,
    /// All that the shell has written.
    pub raw: Vec<u8>,
}

impl Terminal {
    /// Starts a shell whose home is this folder, and waits for its prompt.
    pub fn start(home: &Scratch, lines: u16, columns: u16) -> Self {
        let (pty, other_end) = open().unwrap();
        pty.resize(Size::new(lines, columns)).unwrap();
        let command = Command::new(env!("CARGO_BIN_EXE_flinkc")).arg("shell").current_dir(home.path());
        let child = command.env_clear().env("HOME", home.path()).env("TERM", "xterm").spawn(other_end).unwrap();
        let (pty, (sender, output)) = (Arc::new(pty), channel());
        let reader = pty.clone();
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(length @ 1..) = (&*reader).read(&mut bytes) {
                _ = sender.send(bytes[..length].to_vec());
            }
        });
        let emulator = Parser::new(lines.try_into().unwrap(), columns.try_into().unwrap(), 0);
        let mut terminal = Self { pty, child, output, emulator, raw: Vec::new() };
        terminal.wait_for_prompt_after("HELP");
        terminal
    }

    pub fn press(&mut self, keys: &str) {
        (&*self.pty).write_all(keys.as_bytes()).unwrap();
    }

    pub fn resize(&mut self, lines: u16, columns: u16) {
        self.emulator.set_size(lines.try_into().unwrap(), columns.try_into().unwrap());
        self.pty.resize(Size::new(lines, columns)).unwrap();
    }

    /// Gives the text of the screen, once that passes the test.
    #[track_caller]
    pub fn wait(&mut self, holds: impl Fn(&Screen) -> bool) -> String {
        let deadline = Instant::now() + Duration::from_secs(90);
        while !holds(self.emulator.screen()) {
            let bytes =
                deadline.checked_duration_since(Instant::now()).and_then(|it| self.output.recv_timeout(it).ok());
            let Some(bytes) = bytes else { panic!("the screen stayed at:\n{}", self.emulator.screen().contents()) };
            self.emulator.process(&bytes);
            self.raw.extend(bytes);
        }
        self.emulator.screen().contents()
    }

    #[track_caller]
    pub fn wait_for(&mut self, text: &str) -> String {
        self.wait(|screen| screen.contents().contains(text))
    }

    /// Waits for the text, and an empty prompt below it.
    #[track_caller]
    pub fn wait_for_prompt_after(&mut self, text: &str) -> String {
        self.wait(|screen| screen.contents().contains(text) && screen.contents().trim_end().ends_with("flinkc>"))
    }

    /// Enters a line, and waits for its answer.
    #[track_caller]
    pub fn ask(&mut self, line: &str, answer: &str) -> String {
        self.press(&format!("{line}\r"));
        self.wait_for_prompt_after(answer)
    }

    #[track_caller]
    pub fn assert_ends_well(mut self) {
        wait_until("the shell has ended", || self.child.try_wait().unwrap().is_some());
        assert_eq!(self.child.wait().unwrap().code(), Some(0));
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
