//! JSON: SQL's functions over it, and the parser and writer that they share with the formats.

mod encode;
mod node;
mod number;
mod parser;
mod string;

pub use encode::{NullKey, Style};
pub use node::{Bookmark, Json, Shape};
pub use number::Floats;
pub use parser::{MAX_DEPTH, Malformed, Parser};
pub use string::write_string;

crate::group!("JSON":);
