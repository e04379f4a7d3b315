//! The accumulators of users' aggregates.

use std::sync::Arc;

use flinkc_core::DataType;
use flinkc_core::state::Collection;
use flinkc_functions::accumulator::cell;
use flinkc_functions::declaration::Function;
use flinkc_functions::user;
use flinkc_plan::Expr as Sql;
use flinkc_plan::catalog::UserFunction;

use super::{BOOLEAN, BYTES, Change, Feed, OTHER, State, States, add_collection, offset, other_entry};
use crate::ir::{Comparison, Expr, Operand, Repr};
use crate::lower::builder::Builder;
use crate::lower::call::Typed;

/// A value of the user's own type.
#[derive(Clone)]
pub struct Object {
    at: usize,
    function: Arc<UserFunction>,
    types: Vec<DataType>,
}

impl Object {
    pub fn of(states: &mut States, feed: &Feed, function: &Arc<UserFunction>) -> Self {
        let types = feed.inputs.iter().map(|input| input.ty.clone()).collect();
        let mut path = function.path.clone();
        if function.code.is_some() {
            states.given.push(function.clone());
            let namesakes = states.given.iter().filter(|other| other.name == function.name);
            path = format!("{} {}", function.name, namesakes.take_while(|other| other.code != function.code).count());
        }
        states.share(feed, &format!("object {path} of {}", function.result), |layout| Self {
            at: add_collection(layout, Collection::Object),
            function: function.clone(),
            types,
        })
    }

    pub fn get(&self, builder: &mut Builder<'_>) -> Operand {
        self.call(builder, &user::result::DECLARATION, Vec::new(), &self.function.result)
    }

    fn call(
        &self,
        builder: &mut Builder<'_>,
        via: &'static Function,
        values: Vec<Typed<'_>>,
        ty: &DataType,
    ) -> Operand {
        let (first_site, arguments) = (builder.sites.len(), [offset(self.at)].into_iter().chain(values).collect());
        let result = builder.call_user(via, &self.function, arguments, ty, &Sql::boolean(true));
        builder.name_calls(first_site, &self.function.name);
        result
    }
}

impl State for Object {
    /// Whoever links the Rust code refuses a call of `retract` that it lacks.
    fn update(&self, builder: &mut Builder<'_>, inputs: &[Operand], change: Change) {
        let via = if change == Change::Add { &user::accumulate::DECLARATION } else { &user::retract::DECLARATION };
        self.call(builder, via, inputs.iter().cloned().zip(&self.types).collect(), &BOOLEAN);
    }

    fn merge(&self, builder: &mut Builder<'_>) {
        let exists = Expr::Load(Repr::I32, OTHER, self.at).compare(Comparison::Ne, Expr::zero(Repr::I32));
        builder.when(exists, |builder| {
            let saved = builder.call_state(&cell::exported::DECLARATION, self.at, vec![other_entry()], &BYTES);
            self.call(builder, &user::merge::DECLARATION, vec![(saved, &BYTES)], &BOOLEAN);
        });
    }
}
