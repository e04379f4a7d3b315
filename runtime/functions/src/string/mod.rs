//! Strings. Positions count code points, from 1.
//!
//! A function takes `&[u8]` wherever it need not decode its text, which saves checking the UTF-8 of every row.

pub mod case;
pub(crate) mod chars;
pub mod concat;
pub mod like;
pub mod slice;
mod types;
pub(crate) mod wildcard;

crate::group!("Strings":
    concat::append, concat::append_printed, concat::concat, concat::concat_printed, concat::concat_ws,
    concat::concat_ws_printed,
    case::upper, case::lower, case::initcap,
    slice::char_length, slice::octet_length, slice::substring_from, slice::substring, slice::left, slice::right,
    like::like, like::like_escaped, like::ilike, like::ilike_escaped,
);
