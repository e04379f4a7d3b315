//! An interpreter whose accumulator computes each result anew, from entries that it merges.

use std::cell::RefCell;

use fastrand::Rng;
use flinkc_core::state::{KeyedState, StateLayout};
use flinkc_core::{Context, Result};
use flinkc_kernel::dynamic::{Arguments, Executable};
use flinkc_kernel::interpret::Interpreter;
use flinkc_kernel::ir::Role;
use flinkc_kernel::job::{JobDescription, KernelsId, Work};
use flinkc_kernel::operators::Blueprint;

/// Runs a set of kernels, for a job with one aggregation and one group.
pub struct Merging {
    kernels: Interpreter,
    layout: StateLayout,
    /// Each row so far, with the kernel that it was given to.
    history: RefCell<Vec<(Role, Vec<u8>)>>,
    seed: u64,
}

impl Merging {
    pub fn new(job: &JobDescription, id: KernelsId, seed: u64) -> Self {
        let layout = job.nodes.iter().find_map(|node| match &node.work {
            Work::Operator(Blueprint::GroupAggregate { options, .. }) => Some(options.layout.clone()),
            _ => None,
        });
        let kernels = Interpreter::new(job.kernels[id.0].clone());
        Self { kernels, layout: layout.unwrap(), history: RefCell::default(), seed }
    }

    /// Replays the history into the entry `whole`. Each run of added rows is cut at random, and its parts are merged in.
    fn replay(&self, cx: &Context, state: &mut KeyedState) -> Result<()> {
        let history = self.history.borrow();
        let mut rng = Rng::with_seed(self.seed ^ history.len() as u64);
        let apply = |role, row: &[u8], state: &mut KeyedState, key: &[u8]| {
            self.kernels.run(role, Arguments { entry: Some(&mut state.entry(key)), ..Arguments::new(cx, [row, &[]]) })
        };
        let mut exported = Vec::new();
        for part in history.chunk_by(|a, b| a.0 == b.0 && rng.u8(..4) > 0) {
            let is_merged = part[0].0 == Role::Accumulate;
            for (role, row) in part {
                apply(*role, row, state, if is_merged { b"part" } else { b"whole" })?;
            }
            state.entry(b"part").export(&self.layout, &mut exported)?;
            state.remove(b"part");
            apply(Role::Merge, &exported, state, b"whole")?;
        }
        Ok(())
    }
}

impl Executable for Merging {
    fn run(&self, role: Role, arguments: Arguments<'_, '_>) -> Result<bool> {
        match role {
            Role::Accumulate | Role::Retract => {
                self.history.borrow_mut().push((role, arguments.rows[0].to_vec()));
                Ok(true)
            }
            Role::Result => {
                let (Arguments { cx, kind, rows, output, .. }, mut state) =
                    (arguments, KeyedState::new(self.layout.clone()));
                self.replay(cx, &mut state)?;
                let entry = Some(&mut state.entry(b"whole"));
                self.kernels.run(role, Arguments { kind, entry, output, ..Arguments::new(cx, rows) })
            }
            _ => self.kernels.run(role, arguments),
        }
    }
}
