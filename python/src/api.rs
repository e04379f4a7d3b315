//! Calls of the Table API.

use flinkc_driver::{Diagnostic, Options, Sampling};
use flinkc_frontend::ast::Noun;
use flinkc_table::Origin;
use flinkc_table::api::{Expr, TableEnvironment};
use flinkc_table::dynamic::{self, Refusal, Tuple};
use pyo3::exceptions::{PyAttributeError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyInt, PyList, PyString, PyTuple};

use crate::{ValidationException, encode, types};

/// An environment, a table, an expression or any other value of the API.
#[pyclass(frozen, module = "flinkc._native")]
pub struct Value(pub dynamic::Value);

impl Value {
    pub fn new(value: impl std::any::Any + Send + Sync) -> Self {
        Self(dynamic::Value::new(value))
    }

    pub fn expect<T: 'static>(&self) -> PyResult<&T> {
        self.0.get().ok_or_else(|| PyTypeError::new_err(format!("this is no {}", std::any::type_name::<T>())))
    }
}

/// A mistake in a call as an exception.
pub fn refused(environment: &TableEnvironment, diagnostic: Diagnostic) -> PyErr {
    let text = environment.report(diagnostic, false).to_string();
    ValidationException::new_err(text.strip_prefix("error: ").unwrap_or(&text).to_owned())
}

/// A new environment, whose jobs run as those of `flinkc run` do.
#[pyfunction]
pub fn environment(catalog: String, database: String) -> Value {
    let options = Options {
        sampling: Sampling::ToChoose,
        may_spread: true,
        home: Some((catalog, database)),
        ..Options::default()
    };
    Value::new(TableEnvironment::with_options(options))
}

/// Calls a method or a function, which is written at `origin`. A table's mistake is raised at once.
#[pyfunction]
pub fn call(
    py: Python<'_>,
    receiver: Option<&Value>,
    name: &str,
    arguments: &Bound<'_, PyTuple>,
    origin: &str,
) -> PyResult<Py<PyAny>> {
    let values = arguments.iter().map(|argument| value_of(&argument)).collect::<PyResult<Vec<_>>>()?;
    let (receiver, origin) = (receiver.map(|receiver| &receiver.0), Origin::Named(origin.into()));
    let environment = receiver.and_then(dynamic::Value::environment);
    let call = || dynamic::call(receiver, name, &values, &origin);
    // An environment is locked while it works, and its owner may be waiting for Python's lock.
    let result = if environment.is_some() { py.detach(call) } else { call() };
    let refuse =
        |diagnostic| py.detach(|| refused(environment.as_ref().expect("only such a call can fail"), diagnostic));
    let result = result.map_err(|refusal| match refusal {
        Refusal::Unknown(_) => PyAttributeError::new_err(format!("there is no `{name}` here")),
        Refusal::Count(parameters) => PyTypeError::new_err(format!("`{name}` takes ({parameters})")),
        Refusal::Argument(position, wanted) => {
            PyTypeError::new_err(format!("argument {} of `{name}` must be {wanted}", position + 1))
        }
        Refusal::Failed(diagnostic) => refuse(diagnostic),
    })?;
    result.check().map_err(refuse)?;
    Ok(match result.get::<String>() {
        Some(text) => PyString::new(py, text).into_any().unbind(),
        None => Py::new(py, Value(result))?.into_any(),
    })
}

fn value_of(object: &Bound<'_, PyAny>) -> PyResult<dynamic::Value> {
    let each = || object.try_iter()?.map(|item| value_of(&item?)).collect::<PyResult<Vec<_>>>();
    Ok(match () {
        () if let Ok(value) = object.cast::<Value>() => value.get().0.clone(),
        () if object.is_instance_of::<PyBool>() => dynamic::Value::new(object.extract::<bool>()?),
        () if object.is_instance_of::<PyInt>() => dynamic::Value::new(object.extract::<i64>()?),
        () if object.is_instance_of::<PyString>() => dynamic::Value::new(object.extract::<String>()?),
        () if object.is_instance_of::<PyList>() => dynamic::Value::new(each()?),
        () if object.is_instance_of::<PyTuple>() => dynamic::Value::new(Tuple(each()?)),
        // It fits no parameter, and the call says what would.
        () => dynamic::Value::new(()),
    })
}

/// A Python value as a literal of a type.
#[pyfunction]
pub fn literal(value: &Bound<'_, PyAny>, ty: &Bound<'_, PyTuple>) -> PyResult<Value> {
    let (kind, mut bytes) = (types::from_description(ty)?.kind, Vec::new());
    encode::value(value, &kind, &mut bytes)?;
    Ok(Value::new(Expr::encoded(kind, &bytes)))
}

/// The temporary views of the current database, or else its temporary tables.
#[pyfunction]
pub fn temporary_names(py: Python<'_>, environment: &Value, views: bool) -> PyResult<Vec<String>> {
    let environment = environment.expect::<TableEnvironment>()?;
    Ok(py.detach(|| environment.inspect(|session| session.temporary(if views { Noun::View } else { Noun::Table }))))
}
