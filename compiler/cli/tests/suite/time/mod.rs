//! The operators that follow a clock.

mod definitions;
mod live;
mod nexmark;
