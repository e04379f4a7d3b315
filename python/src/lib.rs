//! `flinkc._native`: the Table API by name, rows in and out, Python's functions, and running jobs.
//!
//! All that users see is Python, in `python/flinkc`. `_native.pyi` there describes this module.

mod api;
mod batch;
mod decode;
mod encode;
mod function;
mod job;
mod types;

use pyo3::exceptions::PyException;
use pyo3::prelude::*;

pyo3::create_exception!(flinkc, TableException, PyException, "A job has failed.");
pyo3::create_exception!(flinkc, ValidationException, TableException, "A query or a definition is wrong.");

/// A job's error as an exception. One that a Python function raised is that very one.
fn raised(error: flinkc_core::Error) -> PyErr {
    match error.thrown::<PyErr>() {
        Some(original) => Python::attach(|py| original.clone_ref(py)),
        None => TableException::new_err(error.to_string()),
    }
}

/// An exception as the error of a job.
fn failure(exception: PyErr) -> flinkc_core::Error {
    flinkc_core::Error::new(exception.to_string()).with_cause(exception)
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::api::{Value, call, environment, literal, temporary_names};
    #[pymodule_export]
    use super::batch::{Batch, FinalTable, arrow_stream, table_of_arrow, table_of_rows};
    #[pymodule_export]
    use super::function::function;
    #[pymodule_export]
    use super::job::{Job, Run, compile, compile_sql};
    #[pymodule_export]
    use super::types::{columns, data_type, resolve_type, type_name};
    #[pymodule_export]
    use super::{TableException, ValidationException};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
