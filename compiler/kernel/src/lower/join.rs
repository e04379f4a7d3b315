//! The kernels that make one row of two.

use flinkc_core::operator::{JoinShape, Side, UnnestOptions};
use flinkc_plan::logical::{Unnest, identity, layout};
use flinkc_plan::physical::{EquiJoin, JoinKey, PhysicalNode, Selection};
use flinkc_plan::{Column, Expr};

use super::builder::Builder;
use super::{Lowering, empty_set, transform};
use crate::ir::Role;
use crate::job::KernelsId;
use crate::operators::Blueprint;

/// What every join algorithm is built from.
pub struct JoinParts {
    pub left_key: KernelsId,
    pub right_key: KernelsId,
    pub combine: KernelsId,
    pub shape: JoinShape,
}

impl Lowering<'_> {
    pub(super) fn join_parts(&mut self, node: &PhysicalNode, name: &str, join: &EquiJoin) -> JoinParts {
        let inputs = [0, 1].map(|port| &self.input(node, port).columns[..]);
        let [left_key, right_key] =
            Side::BOTH.map(|side| self.key(format!("{name} {side} key"), &join.key_of(side), inputs[side as usize]));
        let rejects_null = |key: &JoinKey| !key.null_matches && key.sides.iter().any(|side| side.ty.nullable);
        let shape = JoinShape {
            kind: join.kind,
            nullable_keys: (0..join.keys.len()).filter(|&field| rejects_null(&join.keys[field])).collect(),
            has_condition: join.condition.as_boolean() != Some(true),
            padding: inputs.map(|columns| layout(columns).null_row()),
        };
        let combine = self.combine(node, name, inputs, &join.condition, &join.selection);
        JoinParts { left_key, right_key, combine, shape }
    }

    pub(super) fn unnest(
        &mut self,
        node: &PhysicalNode,
        name: &str,
        unnest: &Unnest,
        selection: &Selection,
    ) -> Blueprint {
        let (Unnest { collection, numbered, is_outer, is_plain }, input) = (unnest, &self.input(node, 0).columns);
        let kernels = transform(format!("{name} collection"), input, |builder| {
            builder.emit(std::slice::from_ref(collection), &[]);
        });
        Blueprint::Unnest {
            collection: self.add(kernels, 0),
            combine: self.combine(node, name, [input, &unnest.columns()], &Expr::boolean(true), selection),
            options: UnnestOptions {
                ty: collection.ty.clone(),
                numbered: *numbered,
                is_outer: *is_outer,
                is_plain: *is_plain,
            },
        }
    }

    /// A `Combine` that puts the columns of `node` together from the first `width` of them and the rest.
    pub(super) fn append(&mut self, node: &PhysicalNode, name: &str, width: usize) -> KernelsId {
        let copy = Selection { filter: Expr::boolean(true), projection: identity(&node.columns) };
        self.combine(node, name, node.columns.split_at(width).into(), &copy.filter, &copy)
    }

    /// A `Combine` of rows with these columns into the rows of `node`.
    pub(super) fn combine(
        &mut self,
        node: &PhysicalNode,
        name: &str,
        inputs: [&[Column]; 2],
        condition: &Expr,
        selection: &Selection,
    ) -> KernelsId {
        let mut set = empty_set(name.into(), "Combine");
        Builder::build(&mut set, Role::Matches, &inputs, |builder| builder.skip_unless(condition));
        Builder::build(&mut set, Role::Combine, &inputs, |builder| {
            builder.skip_unless(&selection.filter);
            builder.emit(&selection.projection, &node.columns);
        });
        self.add(set, 0)
    }
}
