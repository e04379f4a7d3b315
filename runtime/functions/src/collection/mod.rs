//! Collections.

crate::group!("Collections":);
