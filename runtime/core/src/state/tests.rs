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
    #![proptest_config(ProptestConfig::with_cases(64))]

    #[test]
    fn collections_agree_with_a_model(steps in prop::collection::vec((0..3u8, 0..20u8, value()), 0..200)) {
        let (mut state, mut models) = (state(), HashMap::<u8, Model>::new());
        for (key, action, value) in steps {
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
