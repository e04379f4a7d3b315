//! The hints that choose how a join is run, and how long state is kept.

use flinkc_plan::durability::TtlHint;
use flinkc_plan::logical::{self, Side};
use flinkc_plan::{Diagnostic, Result, Span};

use super::Validator;
use crate::ast::{Join, JoinHint, TableKind, TableRef};

/// The first hint that names an input of `join`.
pub fn join_hint(hints: &[JoinHint], join: &Join) -> Option<logical::JoinHint> {
    let sides = [(Side::Left, &join.left), (Side::Right, &join.right)];
    hints.iter().filter(|hint| hint.ttls.is_empty()).find_map(|hint| {
        let side_of = |name: &str| sides.iter().find(|(_, table)| own_names(table).any(|own| own == name));
        let &(side, _) = hint.tables.iter().find_map(|name| side_of(&name.text))?;
        Some(match hint.name.text.as_str() {
            "BROADCAST" => logical::JoinHint::Broadcast(side),
            "SHUFFLE_HASH" => logical::JoinHint::ShuffleHash(side),
            "NEST_LOOP" => logical::JoinHint::NestLoop(side),
            _ => logical::JoinHint::ShuffleMerge,
        })
    })
}

impl Validator<'_> {
    /// Notes the time to live that a hint gives to each input of the operator of a clause.
    pub(super) fn note_ttls(&mut self, hints: &[JoinHint], clause: Span, inputs: &[&TableRef]) {
        for (port, input) in inputs.iter().enumerate() {
            let mut ttls = hints.iter().flat_map(|hint| hint.tables.iter().zip(&hint.ttls));
            let found = ttls.find(|(name, _)| own_names(input).any(|own| own == name.text));
            self.ttl_hints.extend(found.map(|(_, &millis)| TtlHint { clause, port, millis }));
        }
    }
}

/// Refuses a hint that names something other than the `tables` of its query.
pub fn check_hints(hints: &[JoinHint], tables: &TableRef) -> Result<()> {
    let (mut names, mut unvisited) = (Vec::new(), vec![tables]);
    while let Some(table) = unvisited.pop() {
        names.extend(own_names(table));
        if let TableKind::Join(join) = &table.kind {
            unvisited.extend([&join.right, &join.left]);
        }
    }
    let Some(name) = hints.iter().flat_map(|hint| &hint.tables).find(|name| !names.contains(&name.text.as_str()))
    else {
        return Ok(());
    };
    Err(Diagnostic::new(name.span, format!("this query joins no table `{}`", name.text)).suggest(&name.text, names))
}

fn own_names(table: &TableRef) -> impl Iterator<Item = &str> {
    let name = if let TableKind::Named(path, _) = &table.kind { Some(path.last()) } else { None };
    table.alias.iter().map(|alias| &alias.name).chain(name).map(|name| name.text.as_str())
}
