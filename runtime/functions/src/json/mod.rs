//! JSON: SQL's functions over it, and the parser and writer that they share with the formats.

mod brief;
pub mod build;
mod encode;
mod node;
mod number;
mod parser;
mod path;
pub mod query;
mod series;
mod string;
#[cfg(test)]
mod tests;

pub use brief::Brief;
pub use encode::{NullKey, Style};
pub(crate) use encode::{compare_names, write_list, write_name};
pub use node::{Bookmark, Form, Json, Shape};
pub use number::Floats;
pub use parser::{MAX_DEPTH, Malformed, Parser};
pub use series::SeriesParser;
pub use string::write_string;

crate::group!("JSON":
    query::is_json, query::json_exists, query::json_value, query::json_query,
    build::json_object, build::json_array, build::json, build::json_string, build::json_quote, build::json_unquote,
);
