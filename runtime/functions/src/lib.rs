//! SQL's built-in functions. Each is a plain Rust function with a declaration beside it:
//!
//! ```text
//! /// The first `count` characters of `text`.
//! #[function("LEFT(text STRING, count INT) -> STRING", example = "LEFT('flink', 2)" => "fl")]
//! fn left(text: &str, count: i32) -> &str { ... }
//! ```
//!
//! Its name must also be in the `group!` of its module. The validator, both back ends and `docs/functions.md`
//! take all that they know from the declaration.
//!
//! # The declaration
//!
//! | part | meaning |
//! | --- | --- |
//! | `"NAME(a TYPE, b TYPE = 1, c TYPE...) -> TYPE"` | a SQL signature; give several for aliases, and none for a function that only the compiler calls |
//! | `example = "SQL" => "text"` | an expression and what it prints in UTC, or `NULL`; the tests run it |
//! | `syntax = "..."` | how the reference writes a call that is not `NAME(arguments)` |
//! | `returns = rule` | a [`declaration::ResultRule`] that computes the result's type; the signature's is then only shown |
//! | `volatile` | the result can differ between calls with equal arguments, so it is never folded |
//!
//! A parameter's type is a SQL type, to which the argument is implicitly cast. Without a length or precision,
//! `STRING`, `BYTES`, `DECIMAL`, `TIME`, `TIMESTAMP` and `TIMESTAMP_LTZ` take every one as it is. `INTEGRAL`,
//! `NUMERIC` and `ANY` take those families as they are. `T`, `K` and `V` stand for the common type of the arguments
//! that use them, also inside `ARRAY<>`, `MAP<>` and `MULTISET<>`. `KEYWORD` takes a constant word such as a time
//! unit. `= literal` is a default, and `...` marks a last parameter that repeats, zero times or more. The overload
//! that needs the mildest casts wins, and among equals the first in [`GROUPS`].
//!
//! # The Rust types
//!
//! | Rust | SQL |
//! | --- | --- |
//! | `bool`, `f32`, `f64` | `BOOLEAN`, `FLOAT`, `DOUBLE` |
//! | `i8` to `i128` | any type stored as an integer, widened or cut to fit; a timestamp in an `i64` is milliseconds |
//! | `Decimal` | `DECIMAL` or an integer; a result must have the scale of its SQL type |
//! | `Date`, `Time`, `Timestamp` | the same; `TIMESTAMP_LTZ` is a `Timestamp` in UTC |
//! | `&str` | `STRING` |
//! | `&[u8]` | any value in its encoded form, which for `STRING` is UTF-8 |
//! | `Value`, and as parameters `Array`, `Map` and `Row` | any value with its type |
//! | `Rest` | the repeated last parameter |
//! | `&T` where `T` is [`declaration::Prepare`] | a `STRING` or `KEYWORD`, parsed when it changes: once, for a constant |
//! | `Option<_>` | a value that may be NULL; any other parameter makes the result NULL without a call |
//! | `Result<_>` | a result, or an error that stops the job |
//! | `&Context`, `&Zone`, `&Site`, `&mut Entry` | no argument: the arena and clock, the session's zone, the call's types, a key's state |

pub mod accumulator;
pub mod cast;
pub mod collection;
pub mod decimal;
pub mod declaration;
pub mod hash;
pub mod json;
pub mod math;
pub mod operator;
pub mod print;
pub mod regexp;
pub mod string;
pub mod temporal;
pub mod user;

use declaration::{Function, Group};

/// Every function that SQL can name, in the order of the reference.
pub static GROUPS: &[&Group] =
    &[&math::GROUP, &string::GROUP, &regexp::GROUP, &temporal::GROUP, &collection::GROUP, &json::GROUP, &hash::GROUP];

/// Each declaration that has a signature with this upper-case name, with that signature.
pub fn overloads(name: &str) -> impl Iterator<Item = (&'static Function, &'static str)> {
    signatures().filter(move |(_, signature)| declaration::name_of(signature) == name)
}

/// Every signature of every function.
pub fn signatures() -> impl Iterator<Item = (&'static Function, &'static str)> {
    let functions = GROUPS.iter().flat_map(|group| group.functions);
    functions.flat_map(|&function| function.signatures.iter().map(move |&signature| (function, signature)))
}
