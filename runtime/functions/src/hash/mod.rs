//! Hashes.

crate::group!("Hashes":);
