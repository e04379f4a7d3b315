//! Python's values as SQL's. A value that its type does not hold is an error, apart from surplus digits of a fraction.

use flinkc_core::row::{Repr, RowWriter, Slot, check_size};
use flinkc_core::types::{Date, Decimal, Time, Timestamp, quote_identifier};
use flinkc_core::value::{Fixed, Map, begin_array, check_entries, write_map_halves};
use flinkc_core::{DataType, Kind, RowType};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyDate, PyDateTime, PyDelta, PyDict, PyFloat, PyString, PyTime, PyTzInfo};

use crate::decode::decimal_class;
use crate::raised;

/// Python's number of 1970-01-01.
const EPOCH_ORDINAL: i32 = 719_163;

type Object<'py> = Bound<'py, PyAny>;

fn shown(object: &Object<'_>) -> String {
    let text = object.repr().map_or_else(|_| "a value".into(), |text| text.to_string());
    if text.chars().count() > 80 { text.chars().take(80).chain("...".chars()).collect() } else { text }
}

fn mismatch(object: &Object<'_>, kind: &Kind) -> PyErr {
    PyTypeError::new_err(format!("{} is no {kind}", shown(object)))
}

fn misfit(object: &Object<'_>, ty: &dyn std::fmt::Display) -> PyErr {
    PyValueError::new_err(format!("{} does not fit {ty}", shown(object)))
}

/// The same exception, with the place of the value at fault.
pub fn located(py: Python<'_>, place: &str, error: &PyErr) -> PyErr {
    // An exception of another class may need other arguments, or be the user's own.
    let message = format!("{place}: {}", error.value(py));
    match error.get_type(py) {
        class if class.is(py.get_type::<PyTypeError>()) => PyTypeError::new_err(message),
        class if class.is_subclass_of::<PyValueError>().unwrap_or(false) => PyValueError::new_err(message),
        _ => error.clone_ref(py),
    }
}

/// Appends a value that is not `None`.
pub fn value(object: &Object<'_>, kind: &Kind, out: &mut Vec<u8>) -> PyResult<()> {
    let (start, is_text) = (out.len(), object.is_instance_of::<PyString>());
    let items = || match is_text || object.is_instance_of::<PyDict>() {
        true => Err(mismatch(object, kind)),
        false => object.try_iter().map_err(|_| mismatch(object, kind))?.collect::<PyResult<Vec<_>>>(),
    };
    match kind {
        &(Kind::Char(most) | Kind::Varchar(most)) => {
            let text = object.cast::<PyString>().map_err(|_| mismatch(object, kind))?.to_str()?;
            if text.len() > most as usize && text.chars().count() > most as usize {
                return Err(misfit(object, kind));
            }
            out.extend_from_slice(text.as_bytes());
        }
        &(Kind::Binary(most) | Kind::Varbinary(most)) => {
            match (object.cast::<PyBytes>(), object.cast::<PyByteArray>()) {
                (Ok(bytes), _) => out.extend_from_slice(bytes.as_bytes()),
                (_, Ok(bytes)) => out.extend(bytes.to_vec()),
                _ => return Err(mismatch(object, kind)),
            }
            if out.len() - start > most as usize {
                return Err(misfit(object, kind));
            }
        }
        Kind::Array(element) => array(&items()?, element, out)?,
        Kind::Map(..) | Kind::Multiset(_) => {
            let entries = object.cast::<PyDict>().map_err(|_| mismatch(object, kind))?;
            let ((keys, values), types): ((Vec<_>, Vec<_>), _) = (entries.iter().unzip(), kind.children());
            let (mut has_keys, count) = (Ok(()), Kind::Int.not_null());
            let (key, value) = (types[0], types.get(1).copied().unwrap_or(&count));
            write_map_halves(out, |out| has_keys = array(&keys, key, out), |out| array(&values, value, out))
                .and(has_keys)?;
            check_size(out.len() - start).map_err(raised)?;
            check_entries(kind, Map::new(key, value, &out[start..]), true)
                .map_err(|error| PyValueError::new_err(error.message().to_owned()))?;
        }
        Kind::Row(ty) => {
            let fields = match named_fields(object, ty)? {
                Some(fields) => fields,
                None => items()?,
            };
            if fields.len() != ty.fields().len() {
                return Err(PyValueError::new_err(format!(
                    "{} has {} fields, and {kind} has {}",
                    shown(object),
                    fields.len(),
                    ty.fields().len()
                )));
            }
            let mut row = RowWriter::new(out, ty.layout().fixed_size());
            let mut places = ty.fields().iter().zip(ty.layout().slots()).zip(&fields);
            places.try_for_each(|((own, &slot), value)| {
                field(value, &own.ty, &mut row, slot)
                    .map_err(|error| located(object.py(), &quote_identifier(&own.name), &error))
            })?;
        }
        _ => out.extend_from_slice(&fixed(object, kind)?),
    }
    check_size(out.len() - start).map_err(raised)
}

/// Sets a field of a row or an element of an array.
#[inline]
pub fn field(object: &Object<'_>, ty: &DataType, row: &mut RowWriter<'_>, slot: Slot) -> PyResult<()> {
    match slot.repr {
        _ if object.is_none() && !ty.nullable => return Err(misfit(object, ty)),
        _ if object.is_none() => row.set_null(slot.index, true),
        Repr::Bytes => row.build_bytes(slot.offset, |out| value(object, &ty.kind, out))?,
        _ => row.set_field(slot, Some(&fixed(object, &ty.kind)?)),
    }
    Ok(())
}

fn array(items: &[Object<'_>], element: &DataType, out: &mut Vec<u8>) -> PyResult<()> {
    let (mut array, slots) = begin_array(out, element, items.len());
    items.iter().zip(slots).try_for_each(|(item, slot)| field(item, element, &mut array, slot))
}

/// The fields of a dictionary, or of a `Row` that has exactly these names. One that a dictionary lacks is NULL.
fn named_fields<'py>(object: &Object<'py>, ty: &RowType) -> PyResult<Option<Vec<Object<'py>>>> {
    let (py, names) = (object.py(), || ty.fields().iter().map(|field| &field.name));
    if let Ok(entries) = object.cast::<PyDict>() {
        let found = names().map(|name| entries.get_item(name)).collect::<PyResult<Vec<_>>>()?;
        if found.iter().flatten().count() < entries.len() {
            let names = Vec::from_iter(names());
            return Err(PyValueError::new_err(format!("{} has a key that is not among {names:?}", shown(object))));
        }
        return Ok(Some(found.into_iter().map(|value| value.unwrap_or_else(|| py.None().into_bound(py))).collect()));
    }
    let own = object.getattr_opt(intern!(py, "_fields"))?.and_then(|own| own.extract::<Vec<String>>().ok());
    let Some(own) = own.filter(|own| own.len() == ty.fields().len()) else { return Ok(None) };
    let positions: Option<Vec<usize>> = names().map(|name| own.iter().position(|other| other == name)).collect();
    positions.map(|positions| positions.into_iter().map(|position| object.get_item(position)).collect()).transpose()
}

fn fixed(object: &Object<'_>, kind: &Kind) -> PyResult<Fixed> {
    let (py, wrong) = (object.py(), || mismatch(object, kind));
    Ok(match *kind {
        Kind::Boolean => Fixed::new(object.extract::<bool>().map_err(|_| wrong())?),
        Kind::TinyInt | Kind::SmallInt | Kind::Int | Kind::BigInt | Kind::IntervalMonths => {
            let unused = 64 - 8 * kind.repr().width() as u32;
            match object.extract::<i64>() {
                Ok(number) if number << unused >> unused == number => Fixed::integer(kind, number.into()),
                Err(error) if error.is_instance_of::<PyTypeError>(py) => return Err(wrong()),
                _ => return Err(misfit(object, kind)),
            }
        }
        Kind::Float => Fixed::new(object.extract::<f64>().map_err(|_| wrong())? as f32),
        Kind::Double => Fixed::new(object.extract::<f64>().map_err(|_| wrong())?),
        Kind::Decimal(precision, scale) => {
            // The shortest text of a float is what its author meant.
            let exact = if object.is_instance_of::<PyFloat>() { object.str()?.into_any() } else { object.clone() };
            let exact = decimal_class(py)?.call1((exact,)).ok().filter(|_| !object.is_instance_of::<PyString>());
            let digits = exact.ok_or_else(wrong)?.call_method1(intern!(py, "__format__"), ("f",))?;
            let number = Decimal::parse_as(digits.extract::<&str>()?.as_bytes(), precision, scale).flatten();
            Fixed::integer(kind, number.ok_or_else(|| misfit(object, kind))?.unscaled())
        }
        Kind::Date if object.is_instance_of::<PyDate>() => Fixed::new(date(object)?.days()),
        Kind::Time(_) if object.is_instance_of::<PyTime>() => Fixed::new(time(object)?.0.millis()),
        Kind::Timestamp(digits) if object.is_instance_of::<PyDateTime>() => {
            Fixed::timestamp(kind, timestamp(object)?.truncate(digits))
        }
        Kind::TimestampLtz(digits) if object.is_instance_of::<PyDateTime>() => {
            // As everywhere in Python, a time without a zone is in the machine's.
            let utc = object.call_method1(intern!(py, "astimezone"), (PyTzInfo::utc(py)?,))?;
            Fixed::timestamp(kind, timestamp(&utc)?.truncate(digits))
        }
        Kind::IntervalMillis if object.is_instance_of::<PyDelta>() => {
            Fixed::new(object.floor_div(PyDelta::new(py, 0, 0, 1000, false)?)?.extract::<i64>()?)
        }
        _ => return Err(wrong()),
    })
}

fn date(object: &Object<'_>) -> PyResult<Date> {
    Ok(Date::from_days(object.call_method0(intern!(object.py(), "toordinal"))?.extract::<i32>()? - EPOCH_ORDINAL))
}

/// The time of day, and the microseconds of its second.
fn time(object: &Object<'_>) -> PyResult<(Time, u32)> {
    let py = object.py();
    let part = |name| object.getattr(name)?.extract::<i64>();
    let seconds = (part(intern!(py, "hour"))? * 60 + part(intern!(py, "minute"))?) * 60 + part(intern!(py, "second"))?;
    let micros = part(intern!(py, "microsecond"))?;
    Ok((Time::from_millis(seconds * 1000 + micros / 1000), micros as u32))
}

fn timestamp(object: &Object<'_>) -> PyResult<Timestamp> {
    let (time, micros) = time(object)?;
    Ok(date(object)?.at(time).with_nanosecond(micros * 1000))
}
