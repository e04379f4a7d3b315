use std::collections::{BTreeMap, HashMap};

use proptest::prelude::*;

use super::*;

const MULTISET: usize = 0;
const ORDERED: usize = 4;
const VALUE: usize = 8;

fn state() -> KeyedState {
    let collections =
        vec![(MULTISET, Collection::Multiset), (ORDERED, Collection::OrderedMap), (VALUE, Collection::Value)];
    KeyedState::new(StateLayout { size: 12, collections })
}

/// Small pages, and if they can go to disk then only so many bytes of them in memory.
fn paged(budget: u64) -> (KeyedState, Storage) {
    let cache = Cache::open(&crate::spill::MemoryOptions { budget, folders: Vec::new() });
    assert_eq!(cache.is_ok(), cfg!(feature = "disk-state"));
    let (mut state, storage) = (state(), cache.map_or(Storage::Checkpointed, |cache| Storage::Disk(Arc::new(cache))));
    state.keep_in(&storage);
    (state, storage)
}

#[derive(Default)]
struct Model {
    arrivals: Vec<(Vec<u8>, u64)>,
    sorted: BTreeMap<Vec<u8>, u64>,
    last: Option<Vec<u8>>,
}

/// Lengths on both sides of each boundary between the arena's kinds of block.
fn value() -> impl Strategy<Value = Vec<u8>> {
    (0..4u8, prop::sample::select(vec![0, 3, 1000, 1001, 2025, 70_000, 524_264, 524_265]))
        .prop_map(|(byte, n)| vec![byte; n])
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(if std::env::var("FLINKC_FULL").is_ok_and(|it| it == "1") { 64 } else { 6 }))]

    #[test]
    fn collections_agree_with_a_model(steps in prop::collection::vec((0..3u8, 0..20u8, value()), 0..200), is_paged: bool) {
        let (mut state, mut models) = (if is_paged { paged(1).0 } else { state() }, HashMap::<u8, Model>::new());
        for (key, action, value) in steps {
            if action % 8 == 0 {
                state.shrink();
                while state.age() {}
            }
            if action == 0 {
                state.remove(&[key]);
                models.remove(&key);
                assert!(state.get(&[key]).is_none());
                continue;
            }
            let (mut entry, model) = (state.entry(&[key]), models.entry(key).or_default());
            let position = model.arrivals.iter().position(|(other, _)| *other == value);
            if action < 11 {
                match position {
                    Some(position) => model.arrivals[position].1 += 1,
                    None => model.arrivals.push((value.clone(), 1)),
                }
                *model.sorted.entry(value.clone()).or_default() += 1;
                assert_eq!(entry.add(MULTISET, &value), model.sorted[&value]);
                entry.ordered_add(ORDERED, &value, &value);
                entry.set_value(VALUE, &value);
                model.last = Some(value);
            } else {
                assert_eq!(entry.remove(MULTISET, &value), model.sorted.get(&value).map(|count| count - 1));
                entry.ordered_remove(ORDERED, &value);
                position.inspect(|&position| model.arrivals[position].1 -= 1);
                model.arrivals.retain(|(_, count)| *count > 0);
                model.sorted = model.arrivals.iter().cloned().collect();
            }
            assert!(entry.members(MULTISET).eq(model.arrivals.iter().map(|(value, count)| (&value[..], *count))));
            assert_eq!(entry.ordered_first(ORDERED), model.sorted.keys().next().map(Vec::as_slice));
            assert_eq!(entry.ordered_last(ORDERED), model.sorted.keys().last().map(Vec::as_slice));
            let mut position = 0;
            for (index, (key, &copies)) in model.sorted.iter().enumerate() {
                let rest = || model.sorted.iter().skip(index).map(|(key, &copies)| (&key[..], &key[..], copies));
                assert_eq!(entry.ordered_position(ORDERED, key), position);
                assert!(entry.ordered_seek(ORDERED, key).eq(rest()));
                position += copies;
                assert!(entry.ordered_from(ORDERED, position - 1).eq(rest()));
            }
            assert_eq!(entry.ordered_len(ORDERED), position);
            assert_eq!(entry.value(VALUE), model.last.as_deref());
        }
    }
}

#[test]
fn freed_memory_is_used_again() {
    let mut state = state();
    let mut round = || {
        for key in 0..2000u32 {
            let mut entry = state.entry(&key.to_le_bytes());
            entry.add(MULTISET, b"a value");
            entry.ordered_add(ORDERED, b"a key", b"a value");
        }
        (0..2000u32).for_each(|key| state.remove(&key.to_le_bytes()));
        state.peak_bytes(0)
    };
    assert_eq!(round(), round());
}

#[test]
fn sorted_arrivals_do_not_make_a_deep_tree() {
    let mut state = state();
    let mut entry = state.entry(b"");
    (0..100_000u32).for_each(|n| entry.ordered_add(ORDERED, &n.to_be_bytes(), &n.to_be_bytes()));
    assert_eq!(entry.ordered_last(ORDERED), Some(&99_999u32.to_be_bytes()[..]));
}

#[test]
fn a_frozen_page_stays_as_it_was_wherever_it_is() {
    let (mut state, _) = paged(64 << 10);
    let fill = |state: &mut KeyedState, byte| {
        (0..2000u32).for_each(|key| state.entry(&key.to_le_bytes()).set_value(VALUE, &[byte; 200]))
    };
    fill(&mut state, 0xaa);
    let pages = state.heap.nodes.pages.capture(Extent::Base);
    fill(&mut state, 0xbb);
    let read = |page: &Captured| match page {
        Captured::Frozen(page) => page.to_vec(),
        Captured::Stored(page) => page.read().unwrap(),
        _ => panic!("a base has every page"),
    };
    assert_eq!(pages.iter().flat_map(read).filter(|&byte| byte == 0xaa).count(), 2000 * 200);
    assert_eq!(pages.iter().any(|page| matches!(page, Captured::Stored(_))), cfg!(feature = "disk-state"));
}

#[cfg(feature = "disk-state")]
#[test]
fn one_key_may_be_larger_than_the_cache() {
    const BUDGET: usize = 512 << 10;
    let (mut state, storage) = paged(BUDGET as u64);
    // A state may always keep a few pages of its own.
    let check_memory = || assert!(storage.cache().unwrap().resident_bytes() < 2 * BUDGET);
    let value = |n: u32| n.to_be_bytes().repeat(100);
    let mut entry = state.entry(b"hot");
    for n in 0..10_000 {
        entry.add(MULTISET, &value(n));
        entry.ordered_add(ORDERED, &n.to_be_bytes(), &value(n));
        check_memory();
    }
    let mut next = 0..;
    let visit = |member: &[u8], _| {
        assert_eq!(member, value(next.next().unwrap()));
        check_memory();
        Ok(())
    };
    entry.visit_members(MULTISET, visit).unwrap();
    assert_eq!(next.next(), Some(10_000));
    state.remove(b"hot");
    check_memory();
}

#[test]
fn timers_keep_their_order_when_some_are_stored() {
    let (mut timers, mut expected) = (Timers::default(), Vec::new());
    for n in 0..3000u32 {
        let time = i64::from(n % 7) - 3;
        timers.set(time, &n.to_le_bytes());
        expected.push((time, n.to_le_bytes().to_vec()));
        if n == 2500 {
            timers.store_recent();
        }
    }
    expected.sort_by_key(|&(time, _)| time);
    let dues = std::iter::from_fn(|| timers.pop(3));
    assert!(dues.flat_map(|due| due.iter().map(|value| (due.time, value.to_vec())).collect::<Vec<_>>()).eq(expected));
}
