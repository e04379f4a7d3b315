//! `flinkc explain --analyze`.

use flinkc_cluster::launch::Launcher;
use flinkc_connectors::{Instance, write_lines};
use flinkc_core::connector::Sink;
use flinkc_core::terminal::Standard;
use flinkc_core::value::Row;
use flinkc_core::{Batch, RowType};
use flinkc_driver::Options;

use crate::report::Result;
use crate::run::run_with;
use crate::script::Script;

/// Runs each job, and prints its analysis as plain text, with a blank line between jobs.
pub fn analyze(script: &Script) -> Result<()> {
    let print = |position: usize, mut instance: Instance| {
        if let Some((node, table)) = instance.result.take() {
            instance.job.add_sink(node, Box::new(Lines { ty: RowType::new(table.fields), is_first: position == 0 }));
        }
        instance
    };
    run_with(script, &Launcher::default(), Options { analyzes: true, ..Options::default() }, print)
}

/// Takes all lines of an analysis in one batch.
struct Lines {
    ty: RowType,
    is_first: bool,
}

impl Sink for Lines {
    fn write(&mut self, batch: &Batch) -> flinkc_core::Result<()> {
        let mut text = if self.is_first { Vec::new() } else { vec![b'\n'] };
        for line in batch.iter().flat_map(|(_, row)| Row::new(&self.ty, row).iter().flatten()) {
            text.extend(line.bytes.iter().chain(b"\n"));
        }
        write_lines(Standard::Output, &text)
    }
}
