//! The operators that call users' code themselves, and not from a kernel.

use flinkc_core::operator::ProcessOptions;
use flinkc_core::{Field, Kind};
use flinkc_functions::user::batched_types;
use flinkc_plan::Column;
use flinkc_plan::logical::{Process, TimeAttribute, is_identity, layout};
use flinkc_plan::physical::{Operator, PhysicalNode};

use super::{Lowering, transform};
use crate::operators::Blueprint;

impl Lowering<'_> {
    /// The operator of a `Calc` that only appends the result of a function which takes many rows at a time.
    pub(super) fn call_in_batches(&mut self, node: &PhysicalNode, name: &str) -> Option<Blueprint> {
        let Operator::Calc { filter, projections } = &node.operator else { return None };
        let ([projection], input) = (&projections[..], &self.input(node, 0).columns) else { return None };
        let (call, copies) = projection.split_last()?;
        let (function, arguments) = call.as_user_call()?;
        let function =
            function.batched().filter(|_| filter.as_boolean() == Some(true) && is_identity(copies, input.len()))?;
        let types = batched_types(arguments.iter().map(|argument| argument.ty.clone()), &call.ty);
        // The watermarks of the wall clock would overtake a row that has read it.
        let may_wait = !self.job.state.is_durable()
            && self.plan.distributions.is_empty()
            && input.iter().all(|column| column.time != Some(TimeAttribute::Processing));
        let arguments = self.add(transform(format!("{name} arguments"), input, |it| it.emit(arguments, &[])), 0);
        Some(Blueprint::CallInBatches {
            arguments,
            combine: self.append(node, name, input.len()),
            function,
            types,
            may_wait,
        })
    }

    pub(super) fn process(&mut self, node: &PhysicalNode, name: &str, process: &Process) -> Blueprint {
        let row = |fields: Vec<Field>| Kind::row(fields).not_null();
        let output: Vec<Field> = node.columns.iter().map(Column::field).collect();
        let time = |(port, &time): (usize, &usize)| layout(&self.input(node, port).columns).slot(time);
        let options = ProcessOptions {
            name: process.function.name.clone(),
            inputs: process.inputs.iter().cloned().map(row).collect(),
            key: row(output[..process.key_width].into()),
            times: process.times.iter().enumerate().map(time).collect(),
            states: process.function.states.clone(),
            output: row(output),
        };
        let key = |port| self.key(format!("{name} key {port}"), &process.key(port), &self.input(node, port).columns);
        Blueprint::Process {
            keys: (0..node.inputs.len()).map(key).collect(),
            options,
            code: process.function.code.clone(),
        }
    }
}
