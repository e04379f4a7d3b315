//! Types cross as tuples: a name, whether NULL is allowed, and then any parameters.

use flinkc_core::types::{MAX_LENGTH, MAX_PRECISION};
use flinkc_core::{DataType, Field, Kind};
use flinkc_plan::Span;
use flinkc_plan::limits::{MAX_NESTING, with_deep_stack};
use flinkc_table::api::Table;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::ValidationException;
use crate::api::Value;

const PLAIN: [(&str, Kind); 11] = [
    ("NULL", Kind::Null),
    ("BOOLEAN", Kind::Boolean),
    ("TINYINT", Kind::TinyInt),
    ("SMALLINT", Kind::SmallInt),
    ("INT", Kind::Int),
    ("BIGINT", Kind::BigInt),
    ("FLOAT", Kind::Float),
    ("DOUBLE", Kind::Double),
    ("DATE", Kind::Date),
    ("INTERVAL MONTH", Kind::IntervalMonths),
    ("INTERVAL SECOND", Kind::IntervalMillis),
];

pub fn from_description(description: &Bound<'_, PyTuple>) -> PyResult<DataType> {
    nested(description, 0)
}

fn nested(description: &Bound<'_, PyTuple>, depth: usize) -> PyResult<DataType> {
    let (name, nullable) = (description.get_item(0)?.extract::<String>()?, description.get_item(1)?.extract()?);
    if depth > MAX_NESTING {
        return Err(PyValueError::new_err(format!("this type is nested deeper than the limit of {MAX_NESTING}")));
    }
    let number = |at: usize, least: u32, most: u32| match description.get_item(at)?.extract::<u32>() {
        Ok(number) if (least..=most).contains(&number) => Ok(number),
        _ => Err(PyValueError::new_err(format!("this parameter of {name} must be from {least} to {most}"))),
    };
    let (length, digits) = (|| number(2, 0, MAX_LENGTH), || number(2, 0, 9).map(|digits| digits as u8));
    let inner = |item: Bound<'_, PyAny>| nested(item.cast()?, depth + 1);
    let kind = match name.as_str() {
        "DECIMAL" => {
            number(2, 1, MAX_PRECISION.into()).and_then(|all| Ok(Kind::Decimal(all as u8, number(3, 0, all)? as u8)))?
        }
        "CHAR" => Kind::Char(length()?),
        "VARCHAR" => Kind::Varchar(length()?),
        "BINARY" => Kind::Binary(length()?),
        "VARBINARY" => Kind::Varbinary(length()?),
        "TIME" => Kind::Time(digits()?.min(3)),
        "TIMESTAMP" => Kind::Timestamp(digits()?),
        "TIMESTAMP_LTZ" => Kind::TimestampLtz(digits()?),
        "ARRAY" => Kind::array(inner(description.get_item(2)?)?),
        "MULTISET" => Kind::multiset(inner(description.get_item(2)?)?),
        "MAP" => Kind::map(inner(description.get_item(2)?)?, inner(description.get_item(3)?)?),
        "ROW" => {
            let field = |pair: Bound<'_, PyAny>| {
                Ok(Field::new(pair.get_item(0)?.extract::<String>()?, inner(pair.get_item(1)?)?))
            };
            Kind::row(description.iter().skip(2).map(field).collect::<PyResult<_>>()?)
        }
        name => {
            let found = PLAIN.into_iter().find(|(known, _)| *known == name);
            found.ok_or_else(|| PyValueError::new_err(format!("SQL has no type {name}")))?.1
        }
    };
    Ok(kind.with_nullable(nullable))
}

pub fn describe<'py>(py: Python<'py>, ty: &DataType) -> PyResult<Bound<'py, PyTuple>> {
    let (name, numbers): (_, &[u32]) = match ty.kind {
        Kind::Decimal(precision, scale) => ("DECIMAL", &[precision.into(), scale.into()]),
        Kind::Char(length) => ("CHAR", &[length]),
        Kind::Varchar(length) => ("VARCHAR", &[length]),
        Kind::Binary(length) => ("BINARY", &[length]),
        Kind::Varbinary(length) => ("VARBINARY", &[length]),
        Kind::Time(digits) => ("TIME", &[digits.into()]),
        Kind::Timestamp(digits) => ("TIMESTAMP", &[digits.into()]),
        Kind::TimestampLtz(digits) => ("TIMESTAMP_LTZ", &[digits.into()]),
        Kind::Array(_) => ("ARRAY", &[]),
        Kind::Multiset(_) => ("MULTISET", &[]),
        Kind::Map(..) => ("MAP", &[]),
        Kind::Row(_) => ("ROW", &[]),
        _ => (PLAIN.iter().find(|(_, kind)| *kind == ty.kind).expect("the rest have no parameters").0, &[]),
    };
    let mut items = vec![name.into_bound_py_any(py)?, ty.nullable.into_bound_py_any(py)?];
    numbers.iter().try_for_each(|number| number.into_bound_py_any(py).map(|number| items.push(number)))?;
    for (position, child) in ty.kind.children().into_iter().enumerate() {
        items.push(match ty.kind.as_row() {
            Some(row) => (&row.fields()[position].name, describe(py, child)?).into_bound_py_any(py)?,
            None => describe(py, child)?.into_any(),
        });
    }
    PyTuple::new(py, items)
}

/// A type as the API takes it.
#[pyfunction]
pub fn data_type(description: &Bound<'_, PyTuple>) -> PyResult<Value> {
    Ok(Value::new(flinkc_table::api::DataType::from(from_description(description)?)))
}

/// A type as SQL writes it.
#[pyfunction]
pub fn type_name(description: &Bound<'_, PyTuple>) -> PyResult<String> {
    Ok(from_description(description)?.to_string())
}

/// The type that SQL writes so.
#[pyfunction]
pub fn resolve_type<'py>(py: Python<'py>, sql: &str) -> PyResult<Bound<'py, PyTuple>> {
    let parsed = with_deep_stack(|| flinkc_frontend::sql::parse_type(sql, Span::of(sql)));
    describe(py, &parsed.map_err(|error| ValidationException::new_err(error.render("a type", sql, false)))?)
}

/// A column's name, its type, and that as text with the mark of a time attribute.
pub type Column<'py> = (String, Bound<'py, PyTuple>, String);

/// The columns of a table.
#[pyfunction]
pub fn columns<'py>(py: Python<'py>, table: &Value) -> PyResult<Vec<Column<'py>>> {
    let plan = table.expect::<Table>()?.plan().map_err(|error| ValidationException::new_err(error.message))?;
    plan.columns.iter().map(|column| Ok((column.name.clone(), describe(py, &column.ty)?, column.type_name()))).collect()
}
