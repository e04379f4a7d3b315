//! SQL's values as Python's.

use flinkc_core::types::{Timestamp, Zone};
use flinkc_core::{Kind, Value};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyByteArray, PyBytes, PyDate, PyDateTime, PyDelta, PyDict, PyList, PyTime, PyType, PyTzInfo};

pub fn decimal_class(py: Python<'_>) -> PyResult<&Bound<'_, PyType>> {
    static DECIMAL: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    DECIMAL.import(py, "decimal", "Decimal")
}

pub struct Decoder<'a, 'py> {
    /// Makes a `ROW` of its names and its values.
    pub make_row: &'a Bound<'py, PyAny>,
    /// As in PyFlink's results, `BYTES` are then a `bytearray`, and a `FLOAT` has its shortest digits.
    pub is_collected: bool,
    /// The zone that an instant is shown in.
    pub zone: &'a Zone,
}

impl<'py> Decoder<'_, 'py> {
    pub fn value(&self, value: Option<Value<'_>>) -> PyResult<Bound<'py, PyAny>> {
        let py = self.make_row.py();
        let Some(value) = value else { return Ok(py.None().into_bound(py)) };
        Ok(match &value.ty.kind {
            Kind::Null => py.None().into_bound(py),
            Kind::Boolean => value.boolean().into_bound_py_any(py)?,
            Kind::TinyInt | Kind::SmallInt | Kind::Int | Kind::BigInt | Kind::IntervalMonths => {
                (value.integer() as i64).into_bound_py_any(py)?
            }
            Kind::Float if self.is_collected => {
                (value.float() as f32).to_string().parse().unwrap_or(value.float()).into_bound_py_any(py)?
            }
            Kind::Float | Kind::Double => value.float().into_bound_py_any(py)?,
            Kind::Decimal(..) => decimal_class(py)?.call1((value.decimal().to_string(),))?,
            Kind::Char(_) | Kind::Varchar(_) => value.text().into_bound_py_any(py)?,
            Kind::Binary(_) | Kind::Varbinary(_) if self.is_collected => PyByteArray::new(py, value.bytes).into_any(),
            Kind::Binary(_) | Kind::Varbinary(_) => PyBytes::new(py, value.bytes).into_any(),
            Kind::Date => {
                let (year, month, day) = value.date().ymd();
                PyDate::new(py, year, month as u8, day as u8)?.into_any()
            }
            Kind::Time(_) => {
                let ((hour, minute, second), micros) = (value.time().hms(), value.time().millis() as u32 % 1000 * 1000);
                PyTime::new(py, hour as u8, minute as u8, second as u8, micros, None)?.into_any()
            }
            Kind::Timestamp(_) => datetime(py, value.timestamp(), None)?,
            Kind::TimestampLtz(_) => {
                let local = self.zone.to_local(value.timestamp());
                let offset = PyTzInfo::fixed_offset(py, delta(py, local.millis() - value.timestamp().millis())?)?;
                datetime(py, local, Some(&offset))?
            }
            Kind::IntervalMillis => delta(py, value.integer() as i64)?.into_any(),
            Kind::Array(_) => self.list(value.array().iter())?.into_any(),
            Kind::Map(..) | Kind::Multiset(_) => {
                let entries = PyDict::new(py);
                value
                    .map()
                    .iter()
                    .try_for_each(|(key, value)| entries.set_item(self.value(key)?, self.value(value)?))?;
                entries.into_any()
            }
            Kind::Row(row) => {
                let names = PyList::new(py, row.fields().iter().map(|field| &field.name))?;
                self.make_row.call1((names, self.list(value.row().iter())?))?
            }
        })
    }

    pub fn list<'v>(&self, values: impl Iterator<Item = Option<Value<'v>>>) -> PyResult<Bound<'py, PyList>> {
        PyList::new(self.make_row.py(), values.map(|value| self.value(value)).collect::<PyResult<Vec<_>>>()?)
    }
}

fn datetime<'py>(
    py: Python<'py>,
    value: Timestamp,
    zone: Option<&Bound<'py, PyTzInfo>>,
) -> PyResult<Bound<'py, PyAny>> {
    let ((year, month, day), (hour, minute, second)) = (value.date().ymd(), value.time().hms());
    let [month, day, hour, minute, second] = [month, day, hour, minute, second].map(|part| part as u8);
    Ok(PyDateTime::new(py, year, month, day, hour, minute, second, value.nanosecond() / 1000, zone)?.into_any())
}

fn delta(py: Python<'_>, millis: i64) -> PyResult<Bound<'_, PyDelta>> {
    let (days, rest) = (i32::try_from(millis.div_euclid(86_400_000))?, millis.rem_euclid(86_400_000) as i32);
    PyDelta::new(py, days, rest / 1000, rest % 1000 * 1000, false)
}
