//! Regular expressions.

crate::group!("Regular expressions":);
