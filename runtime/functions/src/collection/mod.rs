//! Collections.

pub mod key;

crate::group!("Collections":);
