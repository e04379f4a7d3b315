//! What the command tells of snapshots: `flinkc state`, and `flinkc check --from-savepoint`.

use std::fmt::Write;
use std::path::Path;

use flinkc_cluster::launch::position_of;
use flinkc_core::Error;
use flinkc_core::checkpoint::{Comparison, FORMAT_VERSION, Fate, Saved, SavedNode};
use flinkc_core::error::printable;
use flinkc_core::types::Timestamp;
use flinkc_core::watch::size;
use flinkc_driver::Program;

use crate::report::{self, Result};

/// Checks a snapshot, and lists its operators with their sizes.
pub fn list(path: &Path) -> Result<()> {
    let mut saved = Saved::open(path)?;
    saved.verify()?;
    let (manifest, header) = (&saved.manifest, &saved.manifest.header);
    let mut text = format!(
        "{}: format {FORMAT_VERSION}, taken at {} UTC{}\n\n{:>12} {:>10}  operator\n",
        printable(&saved.path.to_string_lossy()),
        Timestamp::from_millis(header.taken_at),
        if header.is_finished { ", when the job had finished" } else { "" },
        "keys",
        "size",
    );
    let bytes = |node: &SavedNode| {
        node.connector.len() as u64 + node.tables.iter().map(|table| manifest.bytes_of(table)).sum::<u64>()
    };
    for node in manifest.nodes.iter().filter(|node| node.identity.keeps_state) {
        // The first table is the one with an entry for each of the operator's keys. Each worker has its own.
        let keys = |name: &str| node.tables.iter().filter(|it| it.name == name).map(|it| it.shape.keys).sum::<usize>();
        let keys = node.tables.first().map_or("-".into(), |table| keys(&table.name).to_string());
        _ = writeln!(text, "{keys:>12} {:>10}  {}", size(bytes(node)), printable(&node.identity.label));
    }
    _ = writeln!(text, "{:>12} {:>10}  in all", "", size(manifest.nodes.iter().map(bytes).sum()));
    report::print(&text)
}

/// Lists what a restore keeps, starts empty and loses, and fails if it loses any without leave.
pub fn compare(program: &Program, savepoint: &Path, allows_loss: bool) -> Result<()> {
    let mut saved = Saved::open(savepoint)?;
    saved.verify()?;
    let numbers: Vec<_> = program.jobs.iter().map(|job| job.description.state.number).collect();
    let job = &program.jobs[position_of(savepoint, &numbers)?].description;
    let comparison = Comparison::new(&saved.manifest.nodes, &job.identities);
    let lines = comparison.findings.iter().map(|(fate, what)| format!("{fate:4}  {}\n", printable(what)));
    report::print(&lines.collect::<String>())?;
    if allows_loss || job.state.allows_loss || comparison.with_fate(Fate::Lost).next().is_none() {
        return Ok(());
    }
    let error = Error::new(format!("restoring {} would lose state", saved.path.display()));
    Err(error.with_help("give --allow-state-loss to go on without it").into())
}
