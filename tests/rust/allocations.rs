//! Once its buffers have grown, a query allocates nothing for a row.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: it passes each call on to the system's allocator.
#[expect(unsafe_code)]
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(block, layout) }
    }
}

flinkc::flink_sql!(mod lengths = "
    CREATE FUNCTION trimmed(STRING) RETURNS STRING AS 'str::trim';
    CREATE TABLE words (word STRING NOT NULL, price DECIMAL(8, 2));
    SELECT trimmed(word) AS word, COUNT(*) AS n, SUM(price) AS total FROM words GROUP BY trimmed(word)");

#[test]
fn rows_go_in_and_changes_come_out_without_allocation() {
    let rows = [" tea", "jam ", "tea"].map(|word| lengths::Words { word: word.into(), price: Some(2.into()) });
    let mut query = lengths::Query::new().unwrap();
    let mut allocations_of_a_round = || {
        let before = ALLOCATIONS.get();
        assert_eq!(query.insert_all(&rows).unwrap().last().unwrap().row.word(), Some("tea"));
        assert_eq!(query.insert(&rows[1]).unwrap().last().unwrap().row.word(), Some("jam"));
        assert_eq!(query.retract(&rows[1]).unwrap().len(), 2);
        ALLOCATIONS.get() - before
    };
    let rounds = [(); 20].map(|()| allocations_of_a_round());
    assert!(rounds[0] > 0 && rounds[2..] == [0; 18], "{rounds:?}");
}
