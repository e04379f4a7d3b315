//! Stands in for `bucket.rs` without the feature `s3`.

use std::fs::File;
use std::io::{self, Write};

#[derive(Clone)]
pub enum Object {}

impl Object {
    pub fn at(_: &str, _: &str) -> io::Result<Self> {
        Err(io::Error::other("this program was built without the feature `s3`"))
    }

    pub fn download(&self) -> io::Result<File> {
        match *self {}
    }

    pub fn version(&self) -> io::Result<String> {
        match *self {}
    }

    pub fn list(&self) -> io::Result<Vec<String>> {
        match *self {}
    }

    pub fn upload(&self, _: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        match *self {}
    }

    pub fn swap(&self, _: Option<&str>, _: Vec<u8>) -> io::Result<String> {
        match *self {}
    }

    pub fn remove(&self) -> io::Result<()> {
        match *self {}
    }
}
