use std::sync::{Arc, Mutex};

use super::*;
use crate::context::Environment;

fn memory(budget: u64, folders: &[&str]) -> (Memory, Arc<Mutex<Vec<String>>>) {
    let (mut environment, warnings) = (Environment::new(Some("UTC")).unwrap(), Arc::new(Mutex::new(Vec::new())));
    let sink = warnings.clone();
    environment.warnings = Arc::new(move |text| sink.lock().unwrap().push(text.to_owned()));
    let folders = folders.iter().map(|&folder| folder.into()).collect();
    (Memory::new(MemoryOptions { budget, folders }, &environment), warnings)
}

#[test]
fn a_share_keeps_its_guarantee_and_borrows_what_is_free() {
    const MIB: usize = 1 << 20;
    let (memory, _) = memory(64 << 20, &[]);
    let [mut first, mut second] = [(); 2].map(|()| memory.share("a test").lease());
    first.set(48 * MIB);
    second.set(16 * MIB);
    assert!(!first.share().is_full() && !second.share().is_full());
    second.set(17 * MIB);
    assert!(second.share().is_full());
    drop(first);
    second.set(48 * MIB);
    assert!(!second.share().is_full());
    second.set(49 * MIB);
    assert!(second.share().is_full());
}

#[test]
fn records_of_any_size_come_back_from_files_that_have_no_name() {
    let folders = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let (memory, warnings) = memory(1, &folders.each_ref().map(|folder| folder.path().to_str().unwrap()));
    let mut random = fastrand::Rng::with_seed(1);
    let mut spool = Spool::new(&memory.share("a test"));
    // The second round writes over the blocks of the first, which the reader must not take for the same.
    let mut reader = Reader::default();
    for _ in 0..2 {
        let mut row = |longest| (0..random.usize(..longest)).map(|_| random.u8(..)).collect::<Vec<u8>>();
        let rows: Vec<_> = (0..300).map(|number| row(if number % 9 == 0 { 3000 } else { 30 })).collect();
        rows.iter().for_each(|row| spool.push_or_spill(Record { key: &row[..row.len() / 2], row }).unwrap());
        assert!(spool.has_spilled());
        for number in [0].into_iter().chain((0..500).map(|_| random.usize(..rows.len()))).chain([0]) {
            let (record, row) = (reader.get(&spool, number).unwrap(), &rows[number]);
            assert_eq!((record.key, record.row), (&row[..row.len() / 2], &row[..]));
        }
        assert!(folders.iter().all(|folder| folder.path().read_dir().unwrap().next().is_none()));
        let mut drained = Vec::new();
        spool.drain(&mut |record| Ok(_ = drained.push_mut(record.row.to_vec()))).unwrap();
        assert_eq!(drained, rows);
    }
    let warning = "a test spills to disk; a larger 'taskmanager.memory.managed.size' may make it faster";
    assert_eq!(*warnings.lock().unwrap(), [warning]);
}

#[test]
fn a_folder_that_cannot_be_written_is_named_with_the_fix() {
    let parent = tempfile::tempdir().unwrap();
    let missing = parent.path().join("missing");
    let mut spool = Spool::new(&memory(1, &[missing.to_str().unwrap()]).0.share("a test"));
    spool.push(Record { key: b"", row: b"tea" }).unwrap();
    let error = spool.spill().unwrap_err();
    assert!(error.message().starts_with(&format!("cannot write a temporary file in '{}': ", missing.display())));
    assert!(error.help().unwrap().contains("'io.tmp.dirs'"));
}

#[test]
fn the_sorter_is_stable_under_any_budget_and_limit() {
    let mut random = fastrand::Rng::with_seed(2);
    for (budget, limit) in [1, 100 << 10, 1 << 30].into_iter().flat_map(|b| [0, 1, 7, 900, usize::MAX].map(|l| (b, l)))
    {
        // The keys tie often, and some differ only after the prefix or in their length.
        let mut key = || [vec![0; random.usize(..3) * 9], vec![random.u8(..3); random.usize(..3)]].concat();
        let mut records: Vec<_> = (0..3000u32).map(|number| (key(), number.to_le_bytes().to_vec())).collect();
        let (memory, mut sorted) = (memory(budget, &[]).0, Vec::new());
        let mut sorter = Sorter::new(&memory.share("a test"), limit);
        records.iter().for_each(|(key, row)| sorter.push(Record { key, row }).unwrap());
        sorter.drain(&mut |record| Ok(_ = sorted.push_mut((record.key.to_vec(), record.row.to_vec())))).unwrap();
        records.sort_by(|a, b| a.0.cmp(&b.0));
        records.truncate(limit);
        assert!(sorted == records, "budget {budget}, limit {limit}");
        if limit != 900 {
            assert_eq!(memory.spilled_bytes() > 0, limit == usize::MAX && budget < 1 << 30, "{budget}, {limit}");
        }
    }
}
