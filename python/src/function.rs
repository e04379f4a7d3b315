//! Python's functions, as the engine calls them. Each goes through an adapter of `flinkc.table._adapters`.

use std::any::Any;
use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

use flinkc_core::operator::{Batched, BatchedTypes};
use flinkc_core::state::{Entry, Object};
use flinkc_core::types::Zone;
use flinkc_core::value::write_row;
use flinkc_core::{Context, Error, Given, Result, RowKind, RowType};
use flinkc_functions::declaration::Site;
use flinkc_functions::user::{Accumulating, Encoded, Implementation, batched_types};
use flinkc_plan::Span;
use flinkc_plan::catalog::{FunctionKind, UserFunction};
use flinkc_table::api::Function;
use pyo3::exceptions::PyValueError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList, PyTuple};

use crate::api::Value;
use crate::batch::{Batch, open_stream, read_stream};
use crate::{encode, failure, raised, types};

/// The results of one call must fit a batch.
const MOST_RESULT_BYTES: usize = 900 << 20;

/// A function of a `kind`, which is "scalar", "table" or "aggregate".
#[pyfunction]
pub fn function(
    name: String,
    kind: &str,
    result: &Bound<'_, PyTuple>,
    is_deterministic: bool,
    adapter: &Bound<'_, PyAny>,
) -> PyResult<Value> {
    let (kind, code) = match kind {
        "aggregate" => {
            let (retracts, merges) = (adapter.getattr("retracts")?.extract()?, adapter.getattr("merges")?.extract()?);
            let aggregate =
                Aggregate { name: name.clone(), adapter: adapter.clone().unbind().into(), retracts, merges };
            (FunctionKind::Aggregate, Implementation::Accumulating(Arc::new(aggregate)))
        }
        _ => {
            let scalar = Scalar {
                name: name.clone(),
                adapter: adapter.clone().unbind(),
                wanted_rows: adapter.getattr("wanted_rows")?.extract()?,
            };
            (
                if kind == "table" { FunctionKind::Table } else { FunctionKind::Scalar },
                Implementation::Batched(Arc::new(scalar)),
            )
        }
    };
    let (code, result, (path, parameters, span)) =
        (Some(Given(Arc::new(code))), types::from_description(result)?, <(_, _, Span)>::default());
    Ok(Value::new(Function::from(UserFunction {
        name,
        path,
        code,
        kind,
        parameters,
        takes_any: true,
        result,
        is_deterministic,
        span,
    })))
}

/// The adapter of a function that is written in Python.
pub fn adapter_of(function: &UserFunction) -> Option<&Py<PyAny>> {
    match function.code.as_deref()? {
        Implementation::Batched(code) => (&**code as &dyn Any).downcast_ref::<Scalar>().map(|it| &it.adapter),
        Implementation::Accumulating(code) => (&**code as &dyn Any).downcast_ref::<Aggregate>().map(|it| &*it.adapter),
        Implementation::Callable(_) => None,
    }
}

struct Scalar {
    name: String,
    adapter: Py<PyAny>,
    wanted_rows: Option<usize>,
}

impl Scalar {
    /// A part of the results is a list, or one column of Arrow.
    fn take(&self, part: &Bound<'_, PyAny>, ty: &RowType, results: &mut flinkc_core::Batch) -> PyResult<()> {
        let too_large = || PyValueError::new_err("its results for one batch are too large; give it a lower batch_size");
        let Ok(values) = part.cast::<PyList>() else {
            return read_stream(open_stream(part)?, ty, |row| results.push(RowKind::Insert, row));
        };
        for value in values {
            encode::field(
                &value,
                &ty.fields()[0].ty,
                &mut results.begin(ty.layout().fixed_size()),
                ty.layout().slot(0),
            )?;
            results.commit(RowKind::Insert).map_err(raised)?;
            if results.bytes() > MOST_RESULT_BYTES {
                return Err(too_large());
            }
        }
        Ok(())
    }
}

/// The same exception, for a result of a function.
fn of_result(py: Python<'_>, name: &str, error: &PyErr) -> PyErr {
    encode::located(py, &format!("the result of `{name}`"), error)
}

impl Batched for Scalar {
    fn call(
        &self,
        cx: &Context,
        types: &BatchedTypes,
        arguments: &flinkc_core::Batch,
        results: &mut flinkc_core::Batch,
    ) -> Result<()> {
        let call = |py: Python<'_>| {
            let batch = Batch {
                rows: arguments.clone(),
                ty: types.arguments.clone().into(),
                zone: cx.environment().zone.clone(),
            };
            let parts = self.adapter.bind(py).call_method1(intern!(py, "call"), (batch,))?;
            parts.try_iter()?.try_for_each(|part| {
                self.take(&part?, &types.result, results).map_err(|error| of_result(py, &self.name, &error))
            })
        };
        Python::attach(call).map_err(failure)?;
        let (given, taken) = (results.len(), arguments.len());
        let miscount = || {
            Error::new(format!("`{}` returned {given} rows for {taken}", self.name)).with_help("return one for each")
        };
        if given == taken { Ok(()) } else { Err(miscount()) }
    }

    fn wanted_rows(&self) -> Option<usize> {
        self.wanted_rows
    }
}

struct Aggregate {
    name: String,
    adapter: Arc<Py<PyAny>>,
    retracts: bool,
    merges: bool,
}

/// An accumulator, with the rows that it has yet to see. Those go to Python together, once a result is needed.
#[derive(Default)]
struct Kept {
    accumulator: OnceCell<Py<PyAny>>,
    pending: RefCell<flinkc_core::Batch>,
    /// What it takes to show it those.
    feeder: Option<Feeder>,
}

struct Feeder {
    adapter: Arc<Py<PyAny>>,
    ty: Arc<RowType>,
    zone: Zone,
}

impl Kept {
    fn note(
        &mut self,
        adapter: &Arc<Py<PyAny>>,
        cx: &Context,
        site: &Site,
        kind: RowKind,
        row: &[Encoded<'_>],
    ) -> Result<()> {
        // The first argument at any site of an aggregate is its slot.
        let types = || batched_types(site.arguments()[1..].iter().cloned(), site.result());
        let feeder =
            || Feeder { adapter: adapter.clone(), ty: types().arguments.into(), zone: cx.environment().zone.clone() };
        let Feeder { ty, .. } = self.feeder.get_or_insert_with(feeder);
        self.pending.get_mut().push(kind, cx.build(|out| write_row(out, ty, row.iter().copied())));
        if self.pending.get_mut().is_full() {
            Python::attach(|py| self.current(py, adapter).map(drop)).map_err(failure)
        } else {
            Ok(())
        }
    }

    /// The accumulator, once it has seen every row.
    fn current(&self, py: Python<'_>, adapter: &Py<PyAny>) -> PyResult<&Py<PyAny>> {
        if self.accumulator.get().is_none() {
            _ = self.accumulator.set(adapter.call_method0(py, intern!(py, "create"))?);
        }
        let (accumulator, rows) = (self.accumulator.get().expect("it has just been made"), self.pending.take());
        if let (Some(Feeder { ty, zone, .. }), false) = (&self.feeder, rows.is_empty()) {
            adapter.call_method1(
                py,
                intern!(py, "fold"),
                (accumulator, Batch { rows, ty: ty.clone(), zone: zone.clone() }),
            )?;
        }
        Ok(accumulator)
    }
}

impl Object for Kept {
    fn save(&self) -> Result<Vec<u8>> {
        let pickle = |py: Python<'_>| {
            self.feeder.iter().try_for_each(|feeder| self.current(py, &feeder.adapter).map(drop))?;
            let Some(accumulator) = self.accumulator.get() else { return Ok(Vec::new()) };
            py.import("pickle")?.call_method1("dumps", (accumulator,))?.extract()
        };
        Python::attach(pickle).map_err(failure)
    }

    fn load(saved: &[u8]) -> Result<Self> {
        let unpickle =
            |py: Python<'_>| py.import("pickle")?.call_method1("loads", (PyBytes::new(py, saved),)).map(Bound::unbind);
        let accumulator =
            if saved.is_empty() { OnceCell::new() } else { Python::attach(unpickle).map_err(failure)?.into() };
        Ok(Self { accumulator, ..Self::default() })
    }
}

impl Accumulating for Aggregate {
    fn retracts(&self) -> bool {
        self.retracts
    }

    fn merges(&self) -> bool {
        self.merges
    }

    fn accumulate(&self, cx: &Context, site: &Site, entry: &mut Entry<'_>, at: i32, row: &[Encoded<'_>]) -> Result<()> {
        entry.object::<Kept>(at as usize)?.note(&self.adapter, cx, site, RowKind::Insert, row)
    }

    fn retract(&self, cx: &Context, site: &Site, entry: &mut Entry<'_>, at: i32, row: &[Encoded<'_>]) -> Result<()> {
        entry.object::<Kept>(at as usize)?.note(&self.adapter, cx, site, RowKind::Delete, row)
    }

    fn merge(&self, _: &Context, _: &Site, entry: &mut Entry<'_>, at: i32, saved: &[u8]) -> Result<()> {
        let (kept, other) = (entry.object::<Kept>(at as usize)?, Kept::load(saved)?);
        let merge = |py: Python<'_>| {
            let both = (kept.current(py, &self.adapter)?, other.current(py, &self.adapter)?);
            self.adapter.call_method1(py, intern!(py, "merge"), both).map(drop)
        };
        Python::attach(merge).map_err(failure)
    }

    fn result<'a>(&self, cx: &'a Context, site: &Site, entry: &mut Entry<'_>, at: i32) -> Result<Encoded<'a>> {
        let kept = entry.object::<Kept>(at as usize)?;
        let result = |py: Python<'_>| {
            let value =
                self.adapter.bind(py).call_method1(intern!(py, "value"), (kept.current(py, &self.adapter)?,))?;
            let encoded =
                (!value.is_none()).then(|| cx.try_build(|out| encode::value(&value, &site.result().kind, out)));
            encoded.transpose().map_err(|error| of_result(py, &self.name, &error))
        };
        Python::attach(result).map_err(failure)
    }
}
