//! A compiler for streaming SQL.
