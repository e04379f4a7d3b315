//! Finds, for each node of a job, the saved node whose state it takes, and how that state must be rearranged.

use std::cmp::Reverse;
use std::fmt;

use super::{AccumulatorPart, Identity, KeptColumn, SavedNode};
use crate::row::{self, Layout, RowWriter, Slot};
use crate::state::{Migration, SlotMove};

/// What a restore does with a piece of state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    /// It goes on.
    Kept,
    /// It starts empty.
    New,
    /// The query has no place for it, or needs it and cannot have it.
    Lost,
}

impl fmt::Display for Fate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["kept", "new", "lost"][*self as usize])
    }
}

/// How the state in a snapshot fits a job.
pub struct Comparison {
    /// For each node of the job, the position of its saved node and the way from that.
    pub(crate) origins: Vec<Option<(usize, Upgrade)>>,
    /// Each piece of state in words, in the order of their fates.
    pub findings: Vec<(Fate, String)>,
}

impl Comparison {
    /// Pairs nodes of one meaning that are alike or serve the same sink, the most alike first.
    pub fn new(saved: &[SavedNode], nodes: &[Identity]) -> Self {
        let mut pairs = Vec::new();
        for (new, node) in nodes.iter().enumerate() {
            for (old, former) in saved.iter().map(|saved| &saved.identity).enumerate() {
                let likeness = (former.variant == node.variant, share_a_sink(former, node));
                if former.meaning == node.meaning && likeness != (false, false) {
                    let upgrade = Upgrade::between(former, node);
                    pairs.extend(upgrade.map(|upgrade| (Reverse((likeness, upgrade.moves.len())), new, old, upgrade)));
                }
            }
        }
        pairs.sort_by_key(|&(likeness, new, old, _)| (likeness, new, old));
        let mut origins: Vec<_> = nodes.iter().map(|_| None).collect();
        let mut heirs = vec![Vec::<usize>::new(); saved.len()];
        for (Reverse(((_, serves_same_sink), _)), new, old, upgrade) in pairs {
            // What two INSERTs shared, each keeps when a filter sets them apart.
            let is_apart = |&heir: &usize| serves_same_sink && !share_a_sink(&nodes[heir], &nodes[new]);
            if origins[new].is_none() && heirs[old].iter().all(is_apart) {
                heirs[old].push(new);
                origins[new] = Some((old, upgrade));
            }
        }

        let mut findings = Vec::new();
        for (node, origin) in nodes.iter().zip(&origins).filter(|(node, _)| node.keeps_state) {
            findings.push((if origin.is_some() { Fate::Kept } else { Fate::New }, node.label.clone()));
            let details = origin.iter().flat_map(|(_, upgrade)| &upgrade.findings);
            findings.extend(details.map(|(fate, what)| (*fate, format!("{what}, in {}", node.label))));
        }
        let orphans = saved.iter().zip(heirs).filter(|(node, heirs)| heirs.is_empty() && holds_anything(node));
        findings.extend(orphans.map(|(node, _)| (Fate::Lost, node.identity.label.clone())));
        findings.sort_by_key(|&(fate, _)| fate);
        Self { origins, findings }
    }

    /// The pieces of state with one fate.
    pub fn with_fate(&self, wanted: Fate) -> impl Iterator<Item = &str> {
        self.findings.iter().filter(move |(fate, _)| *fate == wanted).map(|(_, what)| what.as_str())
    }

    /// The first new operator whose rows reach a sink that had rows before.
    pub(crate) fn newcomer<'a>(&self, saved: &[SavedNode], nodes: &'a [Identity]) -> Option<&'a Identity> {
        let newcomers = nodes.iter().zip(&self.origins).filter(|(node, origin)| node.keeps_state && origin.is_none());
        newcomers.map(|(node, _)| node).find(|node| saved.iter().any(|former| share_a_sink(&former.identity, node)))
    }
}

fn share_a_sink(a: &Identity, b: &Identity) -> bool {
    a.sinks.iter().any(|sink| b.sinks.contains(sink))
}

fn holds_anything(node: &SavedNode) -> bool {
    node.identity.keeps_state && (node.tables.is_empty() || node.tables.iter().any(|table| table.shape.keys > 0))
}

/// The way from one version of a node's state to another.
pub(crate) struct Upgrade {
    moves: Vec<SlotMove>,
    accumulator_sizes: [usize; 2],
    /// For each input whose columns have changed, the new layout and the old place of each column.
    rows: Vec<Option<(Layout, Vec<Option<Slot>>)>>,
    findings: Vec<(Fate, String)>,
}

impl Upgrade {
    /// There is none if the kept rows cannot be made to fit.
    fn between(old: &Identity, new: &Identity) -> Option<Self> {
        let accumulator_sizes = [old, new].map(|node| node.accumulator.iter().map(|part| part.width).sum());
        let mut upgrade = Self { moves: Vec::new(), accumulator_sizes, rows: Vec::new(), findings: Vec::new() };
        old.inputs.iter().zip(&new.inputs).try_for_each(|(old, new)| upgrade.map_columns(old, new))?;
        upgrade.map_accumulator(old, new);
        upgrade.findings.dedup();
        Some(upgrade)
    }

    fn map_columns(&mut self, old: &[KeptColumn], new: &[KeptColumn]) -> Option<()> {
        let [old_layout, new_layout] = [old, new].map(|columns| Layout::new(columns.iter().map(|column| column.repr)));
        let position_in = |columns: &[KeptColumn], wanted: &KeptColumn| {
            columns.iter().position(|column| column.meaning == wanted.meaning)
        };
        let origins: Vec<_> = new.iter().map(|column| position_in(old, column).map(|at| old_layout.slot(at))).collect();
        // A column that has gone may be what an added one was meant to continue.
        let has_lost_one = old.iter().any(|column| position_in(new, column).is_none());
        for (column, _) in new.iter().zip(&origins).filter(|(_, origin)| origin.is_none()) {
            column.is_nullable.then_some(())?;
            let fate = if has_lost_one { Fate::Lost } else { Fate::New };
            self.findings.push((fate, format!("the column {} is NULL in the rows so far", column.name)));
        }
        let is_same = origins.iter().copied().eq(old_layout.slots().iter().copied().map(Some));
        self.rows.push((!is_same).then_some((new_layout, origins)));
        Some(())
    }

    fn map_accumulator(&mut self, old: &Identity, new: &Identity) {
        let mut unclaimed: Vec<_> = with_offsets(&old.accumulator).collect();
        for (to, part) in with_offsets(&new.accumulator) {
            match unclaimed.iter().position(|(_, former)| (former.meaning, former.width) == (part.meaning, part.width))
            {
                Some(found) => self.moves.push(SlotMove { from: unclaimed.remove(found).0, to, width: part.width }),
                None if new.retracts => self.findings.push((
                    Fate::Lost,
                    format!("{} has not seen the rows so far, and is wrong once one of them is taken back", part.name),
                )),
                None => self.findings.push((Fate::New, format!("{} counts only the rows to come", part.name))),
            }
        }
        self.findings.extend(unclaimed.into_iter().map(|(_, part)| (Fate::Lost, part.name.clone())));
    }
}

fn with_offsets(parts: &[AccumulatorPart]) -> impl Iterator<Item = (usize, &AccumulatorPart)> {
    parts.iter().scan(0, |offset, part| Some((std::mem::replace(offset, *offset + part.width), part)))
}

impl Migration for Upgrade {
    fn accumulator(&self) -> (&[SlotMove], [usize; 2]) {
        (&self.moves, self.accumulator_sizes)
    }

    fn convert_row(&self, port: usize, row: &[u8], out: &mut Vec<u8>) {
        match self.rows.get(port) {
            // An empty value stands for a delete, unless the rows had no columns.
            Some(Some((layout, origins))) if !row.is_empty() || origins.iter().all(Option::is_none) => {
                let mut writer = RowWriter::new(out, layout.fixed_size());
                for (&slot, origin) in layout.slots().iter().zip(origins) {
                    writer.set_field(slot, origin.and_then(|origin| row::field(row, origin)));
                }
            }
            _ => out.extend_from_slice(row),
        }
    }
}
