//! Compiled jobs, and their runs. A run has a thread of its own, which takes Python's lock only to call a function.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use flinkc_cluster::Team;
use flinkc_cluster::launch::Launcher;
use flinkc_connectors::Instance;
use flinkc_core::connector::Sink;
use flinkc_core::{Environment, Error, Result, RowType};
use flinkc_driver::{CompiledJob, Program};
use flinkc_jit::MachineCode;
use flinkc_plan::job::Target;
use flinkc_plan::limits::with_deep_stack;
use flinkc_table::Origin;
use flinkc_table::api::{StatementSet, Table, TableEnvironment};
use pyo3::exceptions::PyTimeoutError;
use pyo3::prelude::*;

use crate::api::{Value, refused};
use crate::batch::Batch;
use crate::function::adapter_of;
use crate::{ValidationException, failure, raised, types};

/// So many batches may wait for Python before the job waits too.
const WAITING_BATCHES: usize = 16;
/// How long a wait goes without a look for Ctrl-C.
const PATIENCE: Duration = Duration::from_millis(20);

/// A query, an insert or a statement set that can be started any number of times.
#[pyclass(frozen, module = "flinkc._native")]
pub struct Job(Arc<CompiledJob>);

/// The jobs, and the compiler's notes.
type Compiled = (Vec<Job>, Vec<String>);

fn jobs(environment: &TableEnvironment, program: flinkc_plan::Result<Program>) -> PyResult<Compiled> {
    let Program { jobs, notes } = program.map_err(|diagnostic| refused(environment, diagnostic))?;
    let mut functions = jobs.iter().flat_map(|job| job.description.user_functions());
    if let Some((function, _)) = functions.find(|(function, _)| function.code.is_none()) {
        let message = format!("`{}` is written in Rust; in Python, use `create_temporary_function`", function.name);
        return Err(ValidationException::new_err(message));
    }
    Ok((jobs.into_iter().map(|job| Job(job.into())).collect(), notes))
}

/// Compiles a table or a statement set.
#[pyfunction]
pub fn compile(py: Python<'_>, pipeline: &Value, origin: &str) -> PyResult<Compiled> {
    let pipeline = Value(pipeline.0.at(&Origin::Named(origin.into())));
    py.detach(|| match pipeline.0.get::<Table>() {
        Some(table) => jobs(table.environment(), table.to_program(true)),
        None => pipeline.expect::<StatementSet>().and_then(|set| jobs(set.environment(), set.to_program(true))),
    })
}

/// Applies statements, and compiles their jobs.
#[pyfunction]
pub fn compile_sql(py: Python<'_>, environment: &Value, sql: &str, origin: &str) -> PyResult<Compiled> {
    let environment = environment.expect::<TableEnvironment>()?.at(Origin::Named(origin.into()));
    py.detach(|| jobs(&environment, environment.compile_sql(sql)))
}

#[pymethods]
impl Job {
    /// The columns of its result, if it is a query.
    #[getter]
    fn columns<'py>(&self, py: Python<'py>) -> PyResult<Option<Vec<types::Column<'py>>>> {
        let Some(result) = self.0.description.result() else { return Ok(None) };
        let columns = result.fields.iter().zip(&result.type_names);
        columns
            .map(|(field, name)| Ok((field.name.clone(), types::describe(py, &field.ty)?, name.clone())))
            .collect::<PyResult<_>>()
            .map(Some)
    }

    #[getter]
    fn is_updating(&self) -> bool {
        self.0.description.result().is_some_and(|result| result.updating)
    }

    #[getter]
    fn is_bounded(&self) -> bool {
        self.0.plan.is_bounded()
    }

    #[getter]
    fn is_batch(&self) -> bool {
        self.0.description.state.is_batch
    }

    #[getter]
    fn is_listing(&self) -> bool {
        self.0.is_listing
    }

    /// The names of the tables that it writes.
    #[getter]
    fn sinks(&self) -> Vec<&str> {
        let targets = self.0.outputs.iter().map(|(_, target)| target);
        targets
            .filter_map(|target| if let Target::Table(sink) = target { Some(&*sink.table.name) } else { None })
            .collect()
    }

    /// No rows, of its result's type.
    fn empty(&self) -> PyResult<Batch> {
        let fields = self.0.description.result().map_or_else(Vec::new, |result| result.fields.clone());
        let zone = Environment::new(self.0.description.zone.as_deref()).map_err(raised)?.zone;
        Ok(Batch { rows: <_>::default(), ty: RowType::new(fields).into(), zone })
    }

    /// Its Python functions are opened with the `context` first, and closed last.
    fn start(&self, context: Py<PyAny>) -> PyResult<Run> {
        let (job, cancel, (sender, batches)) =
            (self.0.clone(), Arc::<AtomicBool>::default(), mpsc::sync_channel(WAITING_BATCHES));
        let is_cancelled = cancel.clone();
        let work = move || {
            let functions = Vec::from_iter(job.outputs.iter().flat_map(|(plan, _)| plan.user_functions()));
            let (adapters, mut entered) = (functions.iter().filter_map(|function| adapter_of(function)), Vec::new());
            let enter = |adapter| {
                Python::attach(|py| Py::call_method1(adapter, py, "enter", (&context,)).map(|_| entered.push(adapter)))
            };
            let outcome = adapters
                .into_iter()
                .try_for_each(enter)
                .map_err(failure)
                .and_then(|()| run(&job, &sender, &is_cancelled));
            let leave =
                |adapter: &Py<PyAny>| Python::attach(|py| adapter.call_method0(py, "leave").map(drop)).map_err(failure);
            entered.into_iter().map(leave).fold(outcome, Result::and)
        };
        let thread = thread::Builder::new().name("flinkc-0".into()).stack_size(Team::STACK_BYTES).spawn(work)?;
        Ok(Run {
            empty: self.empty()?,
            cancel,
            batches: Some(batches).into(),
            thread: Some(thread).into(),
            outcome: <_>::default(),
        })
    }
}

fn run(job: &CompiledJob, sender: &SyncSender<flinkc_core::Batch>, cancel: &AtomicBool) -> Result<()> {
    let description = &job.description;
    let code = with_deep_stack(|| MachineCode::compile(description))?;
    let open = |seat| {
        let environment = Environment::new(description.zone.as_deref())?.seated(seat);
        let Instance { mut job, inputs, result } = with_deep_stack(|| code.start(description, environment, &|_| None))?;
        result.inspect(|(node, _)| _ = job.add_sink(*node, Box::new(Forward(sender.clone()))));
        Ok(Instance { job, inputs, result: None })
    };
    Launcher::embedded().run_until(&[(description.state.clone(), open)], cancel)
}

struct Forward(SyncSender<flinkc_core::Batch>);

impl Sink for Forward {
    fn write(&mut self, batch: &flinkc_core::Batch) -> Result<()> {
        self.0.send(batch.clone()).map_err(|_| Error::closed_output())
    }
}

/// A job that has been started.
#[pyclass(frozen, weakref, module = "flinkc._native")]
pub struct Run {
    empty: Batch,
    cancel: Arc<AtomicBool>,
    batches: Mutex<Option<Receiver<flinkc_core::Batch>>>,
    thread: Mutex<Option<JoinHandle<Result<()>>>>,
    /// How the thread has ended, once that is known.
    outcome: OnceLock<Result<()>>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Run {
    fn receive(&self, patience: Duration) -> Result<flinkc_core::Batch, RecvTimeoutError> {
        let batches = Some(&self.batches).filter(|_| !self.is_cancelled()).map(locked);
        batches
            .as_deref()
            .and_then(Option::as_ref)
            .map_or(Err(RecvTimeoutError::Disconnected), |it| it.recv_timeout(patience))
    }

    /// Waits for the thread. A job's own thread does not wait for a cancelled job, which may be its own: a collection of
    /// garbage can end a job from within.
    fn join(&self) -> Result<()> {
        if self.is_cancelled() && thread::current().name() == Some("flinkc-0") {
            return Ok(());
        }
        let join = |thread: JoinHandle<_>| thread.join().unwrap_or_else(|_| Err(Error::new("the job has panicked")));
        match self.outcome.get_or_init(|| locked(&self.thread).take().map_or(Ok(()), join)) {
            Err(error) if !error.is_closed_output() => Err(error.clone()),
            _ => Ok(()),
        }
    }
}

#[pymethods]
impl Run {
    /// The next changes, or `None` at the end. A timeout raises `TimeoutError`, and Ctrl-C also cancels the job.
    fn next(&self, py: Python<'_>, timeout: Option<f64>) -> PyResult<Option<Batch>> {
        let limit = timeout
            .map_or(Duration::MAX, |seconds| Duration::try_from_secs_f64(seconds.max(0.0)).unwrap_or(Duration::MAX));
        let start = Instant::now();
        loop {
            py.check_signals().inspect_err(|_| self.cancel(py))?;
            match py.detach(|| self.receive(limit.saturating_sub(start.elapsed()).min(PATIENCE))) {
                Ok(rows) => return Ok(Some(self.empty.with(rows))),
                Err(RecvTimeoutError::Disconnected) => return py.detach(|| self.join()).map(|()| None).map_err(raised),
                Err(_) if start.elapsed() >= limit => return Err(PyTimeoutError::new_err("the job is still running")),
                Err(_) => {}
            }
        }
    }

    /// Ends the job, and returns once its threads are gone.
    fn cancel(&self, py: Python<'_>) {
        py.detach(|| {
            self.cancel.store(true, Ordering::Relaxed);
            locked(&self.batches).take();
            // Whoever cancels has no more use for an error.
            _ = self.join();
        });
    }

    #[getter]
    fn is_cancelled(&self) -> bool {
        self.cancel.load(Ordering::Relaxed)
    }

    #[getter]
    fn is_running(&self) -> bool {
        locked(&self.thread).as_ref().is_some_and(|thread| !thread.is_finished())
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        Python::attach(|py| self.cancel(py));
    }
}
