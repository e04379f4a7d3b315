//! Rows on their way in or out: as Python's values, as text, or as Arrow.

use std::ffi::CStr;
use std::sync::{Arc, Mutex, PoisonError};

use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrow_array::{RecordBatchIterator, RecordBatchReader};
use flinkc_connectors::{arrow, console};
use flinkc_core::types::Zone;
use flinkc_core::value::{BytesAs, Row};
use flinkc_core::{Environment, Given, Kind, RowKind, RowType};
use flinkc_table::api::{Schema, TableDescriptor};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyCapsule, PyList, PyTuple};

use crate::api::Value;
use crate::decode::Decoder;
use crate::{encode, raised, types};

const STREAM: &CStr = c"arrow_array_stream";

/// Changes with their types.
#[pyclass(frozen, module = "flinkc._native")]
pub struct Batch {
    pub rows: flinkc_core::Batch,
    pub ty: Arc<RowType>,
    pub zone: Zone,
}

impl Batch {
    pub fn with(&self, rows: flinkc_core::Batch) -> Self {
        Self { rows, ty: self.ty.clone(), zone: self.zone.clone() }
    }

    fn column(&self, index: usize) -> impl Iterator<Item = Option<flinkc_core::Value<'_>>> {
        self.rows.iter().map(move |(_, row)| Row::new(&self.ty, row).get(index))
    }
}

#[pymethods]
impl Batch {
    fn __len__(&self) -> usize {
        self.rows.len()
    }

    /// The number of each change's kind.
    fn kinds<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        PyBytes::new(py, &Vec::from_iter(self.rows.iter().map(|(kind, _)| kind as u8)))
    }

    fn columns<'py>(&self, make_row: &Bound<'py, PyAny>, is_collected: bool) -> PyResult<Vec<Bound<'py, PyList>>> {
        let decoder = Decoder { make_row, is_collected, zone: &self.zone };
        (0..self.ty.fields().len()).map(|index| decoder.list(self.column(index))).collect()
    }

    /// Each column as `CAST(x AS STRING)` gives it, with bytes in hexadecimal.
    fn texts(&self) -> Vec<Vec<Option<String>>> {
        let text = |value: flinkc_core::Value<'_>| value.display(&self.zone, BytesAs::Hex).to_string();
        (0..self.ty.fields().len()).map(|index| self.column(index).map(|value| value.map(text)).collect()).collect()
    }

    fn slice(&self, start: usize, end: usize) -> Self {
        let mut rows = flinkc_core::Batch::default();
        self.rows.iter().take(end).skip(start).for_each(|(kind, row)| rows.push(kind, row));
        self.with(rows)
    }

    /// The same changes in parts of at most so many rows and, unless one row is larger, bytes.
    fn split(&self, rows: usize, bytes: usize) -> Vec<Self> {
        let mut parts = Vec::<flinkc_core::Batch>::new();
        for (kind, row) in self.rows.iter() {
            match parts.last_mut().filter(|last| last.len() < rows && last.bytes() + row.len() <= bytes) {
                Some(last) => last.push(kind, row),
                None => parts.push_mut(<_>::default()).push(kind, row),
            }
        }
        parts.into_iter().map(|part| self.with(part)).collect()
    }

    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Py<PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        // The protocol lets a producer keep its own schema.
        drop(requested_schema);
        export(py, &[self])
    }
}

/// The capsule of Arrow's stream of one or more batches.
#[pyfunction]
pub fn arrow_stream<'py>(py: Python<'py>, batches: Vec<Bound<'py, Batch>>) -> PyResult<Bound<'py, PyCapsule>> {
    export(py, &Vec::from_iter(batches.iter().map(Bound::get)))
}

fn export<'py>(py: Python<'py>, batches: &[&Batch]) -> PyResult<Bound<'py, PyCapsule>> {
    let records = py.detach(|| batches.iter().map(|it| arrow::write(&it.rows, &it.ty)).collect::<Result<Vec<_>, _>>());
    let records = records.map_err(raised)?;
    let schema =
        records.first().ok_or_else(|| PyValueError::new_err("a stream needs a batch for its schema"))?.schema();
    let stream = FFI_ArrowArrayStream::new(Box::new(RecordBatchIterator::new(records.into_iter().map(Ok), schema)));
    PyCapsule::new_with_value(py, stream, STREAM)
}

/// The rows that a changelog adds up to.
#[pyclass(module = "flinkc._native")]
pub struct FinalTable {
    table: Mutex<console::FinalTable>,
    empty: Batch,
}

#[pymethods]
impl FinalTable {
    #[new]
    fn new(like: &Batch) -> PyResult<Self> {
        let table = console::FinalTable::new(&Environment::new(Some("UTC")).map_err(raised)?).into();
        Ok(Self { table, empty: like.with(<_>::default()) })
    }

    fn apply(&mut self, changes: &Batch) {
        let table = self.table.get_mut().unwrap_or_else(PoisonError::into_inner);
        changes.rows.iter().for_each(|(kind, row)| table.apply(kind, row));
    }

    fn batches(&mut self) -> Vec<Batch> {
        let mut batches = Vec::new();
        self.table.get_mut().unwrap_or_else(PoisonError::into_inner).rows().for_each(|row| append(&mut batches, row));
        batches.into_iter().map(|rows| self.empty.with(rows)).collect()
    }
}

fn append(batches: &mut Vec<flinkc_core::Batch>, row: &[u8]) {
    match batches.last_mut().filter(|last| !last.is_full()) {
        Some(last) => last.push(RowKind::Insert, row),
        None => batches.push_mut(<_>::default()).push(RowKind::Insert, row),
    }
}

/// Takes the stream that an object exports.
pub fn open_stream(source: &Bound<'_, PyAny>) -> PyResult<RecordBatchStreamReader> {
    let no_arrow = || PyTypeError::new_err(format!("{} has no __arrow_c_stream__", source.get_type()));
    let capsule = source.getattr_opt("__arrow_c_stream__")?.ok_or_else(no_arrow)?.call0()?;
    let pointer = capsule.cast::<PyCapsule>()?.pointer_checked(Some(STREAM))?;
    // SAFETY: by the protocol, a capsule of this name holds such a stream, which its consumer may move out.
    unsafe { RecordBatchStreamReader::from_raw(pointer.cast().as_ptr()) }.map_err(unreadable)
}

fn unreadable(cause: impl std::fmt::Display) -> PyErr {
    PyValueError::new_err(format!("cannot read Arrow's data: {cause}"))
}

/// Hands over each record of a stream as a row.
pub fn read_stream(stream: RecordBatchStreamReader, ty: &RowType, mut take: impl FnMut(&[u8])) -> PyResult<()> {
    stream
        .into_iter()
        .try_for_each(|records| arrow::read(&records.map_err(unreadable)?, ty, &mut take).map_err(unreadable))
}

fn descriptor(ty: &RowType, batches: Vec<flinkc_core::Batch>, added: &Value) -> PyResult<Value> {
    let added = added.expect::<Schema>()?.clone();
    Ok(Value::new(TableDescriptor::of_rows(ty.fields(), Given(batches.into()), added)))
}

fn row_type(description: &Bound<'_, PyTuple>) -> PyResult<Arc<RowType>> {
    let Kind::Row(ty) = types::from_description(description)?.kind else {
        return Err(PyTypeError::new_err("a table's type is a ROW"));
    };
    Ok(ty)
}

/// The descriptor of a table of these rows. One that goes `alone` is in a batch of its own.
#[pyfunction]
pub fn table_of_rows(rows: &Bound<'_, PyAny>, ty: &Bound<'_, PyTuple>, added: &Value, alone: bool) -> PyResult<Value> {
    let (py, ty, mut batches, mut packed) = (rows.py(), row_type(ty)?, Vec::new(), Vec::new());
    let kind = Kind::Row(ty.clone());
    for (number, row) in rows.try_iter()?.enumerate() {
        packed.clear();
        let locate = |error| encode::located(py, &format!("row {number}"), &error);
        encode::value(&row?, &kind, &mut packed).map_err(locate)?;
        batches.extend(alone.then(flinkc_core::Batch::default));
        append(&mut batches, &packed);
    }
    descriptor(&ty, batches, added)
}

/// The same for a source of Arrow. `choose` is given the `ROW` that its columns have, and returns the one to use.
#[pyfunction]
pub fn table_of_arrow(source: &Bound<'_, PyAny>, choose: &Bound<'_, PyAny>, added: &Value) -> PyResult<Value> {
    let (py, stream, mut batches) = (source.py(), open_stream(source)?, Vec::new());
    let own = Kind::row(arrow::columns_of(stream.schema().fields()).map_err(unreadable)?).not_null();
    let ty = row_type(choose.call1((types::describe(py, &own)?,))?.cast()?)?;
    py.detach(|| read_stream(stream, &ty, |row| append(&mut batches, row)))?;
    descriptor(&ty, batches, added)
}
