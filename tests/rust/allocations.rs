//! Once its buffers have grown, a query allocates nothing for a row, and one that follows a watermark holds no more.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

thread_local!(static HELD_AND_PEAK: Cell<(isize, isize)> = const { Cell::new((0, 0)) });

fn hold(bytes: isize) {
    let (held, peak) = HELD_AND_PEAK.get();
    HELD_AND_PEAK.set((held + bytes, peak.max(held + bytes)));
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: it passes each call on to the system's allocator.
#[expect(unsafe_code)]
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        hold(layout.size() as isize);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        hold(-(layout.size() as isize));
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

flinkc::flink_sql!(mod timed = "
    CREATE TABLE t (k INT NOT NULL, v INT NOT NULL, ts TIMESTAMP(3) NOT NULL, WATERMARK FOR ts AS ts - INTERVAL '1' SECOND)
    WITH ('changelog-mode' = 'I');
    SELECT 0 AS source, SUM(v) AS v FROM HOP(TABLE t, DESCRIPTOR(ts), INTERVAL '1' SECOND, INTERVAL '4' SECOND)
    GROUP BY k, window_start, window_end
    UNION ALL
    SELECT 1, SUM(v) FROM SESSION(TABLE t PARTITION BY k, DESCRIPTOR(ts), INTERVAL '1' SECOND) GROUP BY k, window_start, window_end
    UNION ALL
    SELECT 2, b.v FROM t a LEFT JOIN t b ON a.k = b.k AND b.ts BETWEEN a.ts AND a.ts + INTERVAL '2' SECOND
    UNION ALL
    SELECT 3, v FROM t MATCH_RECOGNIZE (
      PARTITION BY k ORDER BY ts MEASURES SUM(A.v) AS v PATTERN (A+? B) WITHIN INTERVAL '2' SECOND DEFINE B AS B.v = 2)");

#[test]
fn windows_interval_joins_and_patterns_hold_as_much_for_ten_times_the_input() {
    let peak_bytes = |rows: i32| {
        HELD_AND_PEAK.set((0, 0));
        let (mut query, mut results) = (timed::Query::new().unwrap(), [0; 4]);
        for n in 0..rows {
            // No key ever comes back.
            let row = timed::T { k: n / 4, v: n % 4, ts: flinkc::Timestamp::from_millis(i64::from(n) * 20) };
            query.insert(row).unwrap().for_each(|change| results[change.row.source() as usize] += 1);
        }
        assert!(results.iter().all(|&count| count > rows / 8), "{results:?}");
        HELD_AND_PEAK.get().1
    };
    let (few, many) = (peak_bytes(2_000), peak_bytes(20_000));
    assert!(many * 10 <= few * 12, "{few} and {many} bytes");
}
