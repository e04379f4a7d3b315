//! JSON.

crate::group!("JSON":);
