//! Strings.

crate::group!("Strings":);
