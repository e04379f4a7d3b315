//! JSON.

pub mod encode;
mod number;

crate::group!("JSON":);
