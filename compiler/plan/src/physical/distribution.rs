//! How a plan is divided among workers. It adds no operator, so state is the same at any parallelism.

pub use flinkc_core::parallel::{Home, Route};
use flinkc_core::row::Slot;

use super::PhysicalPlan;
use crate::Expr;
use crate::explain::list;

/// Where a node runs, and how rows reach it.
#[derive(Clone, Debug)]
pub struct Distribution {
    /// The workers that run it.
    pub home: Home,
    /// The most exchanges between a source and it.
    pub stage: usize,
    /// The route of each input.
    pub routes: Vec<Route>,
    /// For each input, the key that decides a row's worker, or by which changes are settled.
    pub keys: Vec<Vec<Expr>>,
    /// Where the fields of that key are in the operator's own.
    pub key_fields: Vec<Slot>,
}

impl PhysicalPlan {
    /// In words, how the rows of each input change workers on their way to a node.
    pub(super) fn exchanges(&self, index: usize) -> impl Iterator<Item = String> {
        let distribution = self.distributions.get(index).filter(|_| self.shows_distributions);
        distribution.into_iter().flat_map(move |Distribution { routes, keys, .. }| {
            (0..routes.len()).filter_map(move |port| {
                let input = self.nodes[index].inputs[port];
                let key = || list(keys[port].iter().map(|key| key.display(&self.nodes[input].columns)));
                Some(match routes[port] {
                    Route::Direct | Route::Stay => return None,
                    Route::Gather => format!("gather #{input}"),
                    Route::Settle => format!("gather #{input} settled by [{}]", key()),
                    Route::Broadcast => format!("broadcast #{input}"),
                    Route::ByKey => format!("exchange #{input} by [{}]", key()),
                    Route::Combine if keys[port].is_empty() => format!("gather #{input} pre-aggregated"),
                    Route::Combine => format!("exchange #{input} pre-aggregated by [{}]", key()),
                })
            })
        })
    }
}
