//! Where the rows that a host program feeds enter a job.

use std::collections::BTreeSet;
use std::sync::Arc;

use flinkc_core::Field;
use flinkc_kernel::job::{JobDescription, Work};
use flinkc_plan::logical::Source;

/// A table without a connector, as one job sees it.
#[derive(Clone, Debug)]
pub struct HostTable {
    /// Its stored columns, and the changes that it takes.
    pub source: Arc<Source>,
    /// The positions of the columns that the job reads, in order.
    pub used: Vec<usize>,
    /// Each scan of it: its position among the job's host inputs, and its columns as positions in `used`.
    pub scans: Vec<(usize, Vec<usize>)>,
}

impl HostTable {
    /// The name and type of each used column.
    pub fn used_fields(&self) -> Vec<Field> {
        let columns = self.used.iter().map(|&index| &self.source.table.columns[index]);
        columns.map(|column| Field::new(&column.name, column.ty.clone())).collect()
    }
}

/// Each of the `declared` tables, whether the job reads it or not.
pub fn tables(job: &JobDescription, declared: &[Arc<Source>]) -> Vec<HostTable> {
    let scans = job.nodes.iter().filter_map(|node| match &node.work {
        Work::Scan { source, columns, .. } if source.is_host => Some((&source.table.name, columns)),
        _ => None,
    });
    let table = |source: &Arc<Source>| {
        let scans = scans.clone().enumerate().filter(|(_, (name, _))| **name == source.table.name);
        let used = Vec::from_iter(BTreeSet::from_iter(scans.clone().flat_map(|(_, (_, columns))| columns.clone())));
        let position = |column: &usize| used.partition_point(|other| other < column);
        let scans = scans.map(|(input, (_, columns))| (input, columns.iter().map(position).collect())).collect();
        HostTable { source: source.clone(), scans, used }
    };
    declared.iter().map(table).collect()
}
