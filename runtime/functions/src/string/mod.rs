//! Strings. Positions count code points, from 1.
//!
//! A function takes `&[u8]` wherever it need not decode its text, which saves checking the UTF-8 of every row.

pub mod case;
pub(crate) mod chars;
pub mod charset;
pub mod classify;
pub mod concat;
pub mod edit;
pub mod like;
mod needle;
pub mod printf;
pub mod radix;
pub mod search;
pub mod slice;
pub mod split;
pub mod trim;
mod types;
pub mod url;
pub(crate) mod wildcard;

crate::group!("Strings":
    concat::append, concat::append_printed, concat::concat, concat::concat_printed, concat::concat_ws,
    concat::concat_ws_printed,
    case::upper, case::lower, case::initcap,
    slice::char_length, slice::octet_length, slice::substring_from, slice::substring, slice::left, slice::right,
    trim::trim, trim::ltrim, trim::rtrim, trim::btrim, trim::lpad, trim::rpad,
    search::position, search::position_in_bytes, search::locate, search::instr, search::starts_with, search::ends_with,
    like::like, like::like_escaped, like::ilike, like::ilike_escaped,
    edit::replace, edit::overlay, edit::overwrite, edit::repeat, edit::reverse, edit::translate,
    split::split, split::split_index, split::split_index_at_code, split::str_to_map, split::elt,
    printf::printf,
    classify::is_alpha, classify::is_digit, classify::is_decimal,
    charset::ascii, charset::chr, charset::encode, charset::decode,
    radix::bin, radix::hex_of_number, radix::hex, radix::unhex, radix::to_base64, radix::from_base64, radix::uuid,
    url::parse_url, url::parse_url_parameter, url::url_encode, url::url_decode, url::inet_aton, url::inet_ntoa,
);
