//! Where the nodes run, the kernels that choose a row's worker, and the hash by which peers compare their plans.

use std::fmt::Write;

use flinkc_core::parallel::{Placement, Route};
use flinkc_plan::physical::{Distribution, Operator};
use xxhash_rust::xxh3::xxh3_64;

use super::Lowering;
use crate::job::Work;

impl Lowering<'_> {
    pub(super) fn place(&mut self) {
        for (index, (node, distribution)) in self.plan.nodes.iter().zip(&self.plan.distributions).enumerate() {
            let Distribution { home, stage, routes, keys, key_fields } = distribution.clone();
            let router = |port: usize| {
                // A restore divides the rows that wait in an operator by it.
                let holds_rows = matches!(node.operator, Operator::Time(_) | Operator::Sort { .. });
                let is_needed = !matches!(routes[port], Route::Direct | Route::Stay) || holds_rows;
                (routes[port] == Route::Settle || is_needed && !keys[port].is_empty()).then(|| {
                    let name = format!("route to {}", self.job.nodes[index].name);
                    let kernels = self.key(name, &keys[port], &self.input(node, port).columns);
                    self.job.routers.push(kernels);
                    self.job.routers.len() - 1
                })
            };
            let routers = (0..routes.len()).map(router).collect();
            self.job.placements.push(Placement { home, stage, routes, routers, key_fields });
        }
        if !self.job.placements.is_empty() {
            self.job.state.cluster.plan = self.fingerprint();
        }
    }

    fn fingerprint(&self) -> u64 {
        let job = &self.job;
        let mut text = format!("{:?} {:?} {}", job.placements, job.zone, job.state.cluster.chunk_bytes);
        for node in &job.nodes {
            _ = match &node.work {
                Work::Scan { source, .. } => write!(text, "{:?}", source.table),
                Work::Sink(sink) => write!(text, "{:?}", sink.table),
                work => write!(text, "{work:?}"),
            };
            _ = write!(text, "{} {:?}", node.summary, node.inputs);
        }
        xxh3_64(text.as_bytes())
    }
}
