//! Dates and times.

crate::group!("Dates and times":);
