//! Builds a job from kernels that exist only at run time: the JIT's, and in tests the interpreter's.

use flinkc_connectors::{Filter, Instance, Scan, open_rows, open_sink, open_source};
use flinkc_core::connector::Predicate;
use flinkc_core::job::{Job, NodeId};
use flinkc_core::kernel::{Accumulator, Combine, Transform};
use flinkc_core::operator::{self, Memory, Operator, Values};
use flinkc_core::state::Entry;
use flinkc_core::{Batch, Context, Environment, Result, RowKind};

use crate::ir::Role;
use crate::job::{JobDescription, KernelsId, Work};
use crate::operators::Blueprint;

/// What any kernel can be given. Each role has the parts that [`Role::parameters`] lists.
#[expect(missing_docs, reason = "named after the parameters")]
pub struct Arguments<'a, 'e> {
    pub cx: &'a Context,
    pub input: Option<&'a Batch>,
    pub kind: RowKind,
    pub rows: [&'a [u8]; 2],
    pub entry: Option<&'a mut Entry<'e>>,
    pub output: Option<&'a mut Batch>,
}

impl<'a> Arguments<'a, '_> {
    /// Only a context and rows.
    #[inline]
    pub fn new(cx: &'a Context, rows: [&'a [u8]; 2]) -> Self {
        Self { cx, input: None, kind: RowKind::Insert, rows, entry: None, output: None }
    }
}

/// A set of kernels that can be run.
pub trait Executable: Send + 'static {
    /// Runs one of them, and tells whether it got to its end. One that the set leaves out does nothing.
    fn run(&self, role: Role, arguments: Arguments<'_, '_>) -> Result<bool>;
}

/// Opens the job's connectors and connects its operators.
pub fn instantiate<E: Executable>(
    description: &JobDescription,
    environment: Environment,
    executable: impl Fn(KernelsId) -> E,
) -> Result<Instance> {
    let (mut job, mut nodes, mut result) = (Job::new(environment), Vec::<NodeId>::new(), None);
    let mut host_inputs = Vec::new();
    let memory = Memory::new(description.memory.clone(), job.environment());
    let kernels = |id: &KernelsId| Dynamic(executable(*id));
    for node in &description.nodes {
        let inputs: Vec<NodeId> = node.inputs.iter().map(|&input| nodes[input]).collect();
        nodes.push(match &node.work {
            Work::Scan { source, .. } if source.is_host => *host_inputs.push_mut(job.add_host_input()),
            Work::Scan { source, columns, .. } if let Some(rows) = &source.rows => {
                job.add_source(open_rows(&source.table, rows.clone(), columns))
            }
            Work::Scan { source, columns, filter, bounds } => {
                let filter = filter.clone().map(|(id, columns)| Filter {
                    columns,
                    predicate: Box::new(kernels(&id)),
                    bounds: bounds.clone(),
                });
                job.add_source(open_source(
                    &source.table,
                    Scan { columns: columns.clone(), filter },
                    job.environment(),
                )?)
            }
            Work::Values(rows) => job.add_source(Box::new(Values::new(rows))),
            Work::Operator(blueprint) => job.add_operator(&inputs, build(blueprint, kernels, &memory)),
            Work::Sink(sink) if let Some(open) = &sink.stand_in => job.add_sink(inputs[0], open()),
            Work::Sink(sink) => job.add_sink(inputs[0], open_sink(&sink.table, &sink.insert, job.environment())?),
            Work::Result(table) => result.insert((inputs[0], table.clone())).0,
        });
    }
    let routers = description.routers.iter().map(|id| Box::new(kernels(id)) as Box<dyn Transform>);
    job.place(description.placements.clone(), routers.collect());
    job.identify(description.identities.clone());
    Ok(Instance { job, inputs: host_inputs, result }.described(description.outline.clone()))
}

macro_rules! builder {
    ($($operator:ident(
        $($kernel:ident),* $([$list:ident: $interface:ident])?; $($data:ident: $ty:ty),* $(; $memory:ident)?
    ))*) => {
        fn build<E: Executable>(
            blueprint: &Blueprint,
            kernels: impl Fn(&KernelsId) -> Dynamic<E>,
            memory: &Memory,
        ) -> Box<dyn Operator> {
            match blueprint {
                $(Blueprint::$operator { $($kernel,)* $($list,)? $($data,)* } => {
                    $(let $list = $list.iter().map(|id| Box::new(kernels(id)) as Box<dyn $interface>).collect();)?
                    $(let $memory = memory;)?
                    let operator = operator::$operator::new;
                    Box::new(operator($(kernels($kernel),)* $($list,)? $(Clone::clone($data),)* $($memory)?))
                })*
            }
        }
    };
}
crate::with_operators!(builder);

/// Implements every kernel trait by [`Executable::run`].
struct Dynamic<E>(E);

impl<E: Executable> Transform for Dynamic<E> {
    #[inline]
    fn apply(&self, cx: &Context, input: &Batch, output: &mut Batch) -> Result<()> {
        self.0
            .run(Role::Apply, Arguments { input: Some(input), output: Some(output), ..Arguments::new(cx, [&[]; 2]) })
            .map(drop)
    }
}

impl<E: Executable> Predicate for Dynamic<E> {
    #[inline]
    fn holds(&self, cx: &Context, row: &[u8]) -> Result<bool> {
        self.0.run(Role::Holds, Arguments::new(cx, [row, &[]]))
    }
}

impl<E: Executable> Accumulator for Dynamic<E> {
    #[inline]
    fn accumulate(&self, cx: &Context, row: &[u8], entry: &mut Entry<'_>) -> Result<()> {
        self.0.run(Role::Accumulate, Arguments { entry: Some(entry), ..Arguments::new(cx, [row, &[]]) }).map(drop)
    }

    #[inline]
    fn anticipate(&self, cx: &Context, row: &[u8], entry: &mut Entry<'_>) -> Result<()> {
        self.0.run(Role::Anticipate, Arguments { entry: Some(entry), ..Arguments::new(cx, [row, &[]]) }).map(drop)
    }

    #[inline]
    fn retract(&self, cx: &Context, row: &[u8], entry: &mut Entry<'_>) -> Result<()> {
        self.0.run(Role::Retract, Arguments { entry: Some(entry), ..Arguments::new(cx, [row, &[]]) }).map(drop)
    }

    #[inline]
    fn merge(&self, cx: &Context, other: &[u8], entry: &mut Entry<'_>) -> Result<()> {
        self.0.run(Role::Merge, Arguments { entry: Some(entry), ..Arguments::new(cx, [other, &[]]) }).map(drop)
    }

    #[inline]
    fn result(&self, cx: &Context, kind: RowKind, key: &[u8], entry: &mut Entry<'_>, output: &mut Batch) -> Result<()> {
        self.0
            .run(
                Role::Result,
                Arguments { kind, entry: Some(entry), output: Some(output), ..Arguments::new(cx, [key, &[]]) },
            )
            .map(drop)
    }
}

impl<E: Executable> Combine for Dynamic<E> {
    #[inline]
    fn matches(&self, cx: &Context, left: &[u8], right: &[u8]) -> Result<bool> {
        self.0.run(Role::Matches, Arguments::new(cx, [left, right]))
    }

    #[inline]
    fn combine(&self, cx: &Context, kind: RowKind, left: &[u8], right: &[u8], output: &mut Batch) -> Result<()> {
        self.0
            .run(Role::Combine, Arguments { kind, output: Some(output), ..Arguments::new(cx, [left, right]) })
            .map(drop)
    }
}
