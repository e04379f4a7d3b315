//! Arithmetic.

crate::group!("Arithmetic":);
