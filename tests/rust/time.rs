//! Watermarks and the clock by hand, and the pattern API.

use std::time::Duration;

use flinkc::pattern::{Found, Late, Match, Pattern, Skip};
use flinkc::{Timestamp, TimestampLtz};

flinkc::flink_sql!(mod by_event = "
    CREATE TABLE clicks (ts TIMESTAMP(3) NOT NULL, WATERMARK FOR ts AS ts - INTERVAL '1' HOUR);
    SELECT COUNT(*) AS clicks FROM TUMBLE(TABLE clicks, DESCRIPTOR(ts), INTERVAL '1' SECOND) GROUP BY window_start, window_end");

flinkc::flink_sql!(mod by_clock = "
    CREATE TABLE clicks (page INT NOT NULL, seen AS PROCTIME()) WITH ('changelog-mode' = 'I');
    SELECT COUNT(*) AS clicks FROM clicks GROUP BY TUMBLE(seen, INTERVAL '1' SECOND)");

#[test]
fn the_host_can_advance_a_watermark() -> flinkc::Result<()> {
    let mut query = by_event::Query::new()?;
    assert_eq!(
        query
            .insert_all([100, 900, 1100].map(|millis| by_event::Clicks { ts: Timestamp::from_millis(millis) }))?
            .count(),
        0
    );
    assert_eq!(query.advance_watermark::<by_event::Clicks>(Timestamp::from_millis(998))?.count(), 0);
    let closed = query.advance_watermark::<by_event::Clicks>(Timestamp::from_millis(999))?;
    assert_eq!(closed.map(|change| change.row.clicks()).collect::<Vec<_>>(), [2]);
    Ok(())
}

#[test]
fn the_host_can_set_the_clock() -> flinkc::Result<()> {
    let mut query = by_clock::Query::new()?;
    assert_eq!(query.set_clock(TimestampLtz::from_millis(5_200))?.count(), 0);
    assert_eq!(query.insert_all([1, 2].map(|page| by_clock::Clicks { page }))?.count(), 0);
    assert_eq!(query.set_clock(TimestampLtz::from_millis(5_999))?.count(), 0);
    assert_eq!(
        query.set_clock(TimestampLtz::from_millis(6_000))?.map(|change| change.row.clicks()).collect::<Vec<_>>(),
        [2]
    );
    Ok(())
}

type Event = &'static str;

fn is(letter: char) -> impl Fn(&Event) -> bool {
    move |event| event.starts_with(letter)
}

/// The events come a second apart.
fn run(pattern: Pattern<Event>, events: Event) -> Found<(), Event> {
    let mut matcher = pattern.matcher().unwrap();
    (1..)
        .zip(events.split(' '))
        .for_each(|(second, event)| matcher.push((), Timestamp::from_millis(second * 1000), event).unwrap());
    matcher.finish().unwrap()
}

fn texts(matches: &[Match<(), Event>]) -> Vec<String> {
    let mut texts: Vec<String> =
        matches.iter().map(|found| found.iter().map(|(_, event)| *event).collect::<Vec<_>>().join(" ")).collect();
    texts.sort();
    texts
}

fn matches(pattern: Pattern<Event>, events: Event) -> Vec<String> {
    texts(&run(pattern, events).matches)
}

fn a() -> Pattern<Event> {
    Pattern::begin("a", is('a'))
}

#[test]
fn stages_follow_strictly_loosely_or_in_every_way() {
    assert_eq!(matches(a().next("b", is('b')), "a1 c b1 a2 b2"), ["a2 b2"]);
    assert_eq!(matches(a().followed_by("b", is('b')), "a c b1 b2"), ["a b1"]);
    assert_eq!(matches(a().followed_by_any("b", is('b')), "a c b1 b2"), ["a b1", "a b2"]);
}

#[test]
fn stages_repeat() {
    let b = || a().followed_by("b", is('b'));
    let ending = |pattern: Pattern<Event>| matches(pattern.followed_by("c", is('c')), "a b1 b2 d b3 c");
    assert_eq!(ending(b().times(3)), ["a b1 b2 b3 c"]);
    assert_eq!(ending(b().times_between(1, 2)), ["a b1 b2 c", "a b1 c"]);
    assert_eq!(ending(b().one_or_more()), ["a b1 b2 b3 c", "a b1 b2 c", "a b1 c"]);
    assert_eq!(ending(b().one_or_more().consecutive()), ["a b1 b2 c", "a b1 c"]);
    assert_eq!(ending(b().one_or_more().until(|event| *event == "b2")), ["a b1 c"]);
    assert_eq!(ending(b().optional()), ["a b1 c", "a c"]);
}

#[test]
fn stages_forbid() {
    let events = "a1 x b1 a2 c x b2 a3 c b3";
    assert_eq!(matches(a().not_next(is('x')).followed_by("b", is('b')), events), ["a2 b2", "a3 b3"]);
    assert_eq!(matches(a().not_followed_by(is('x')).followed_by("b", is('b')), events), ["a3 b3"]);
    assert_eq!(matches(a().not_next(is('x')), events), ["a2", "a3"]);
    assert_eq!(matches(a().not_followed_by(is('x')).within(Duration::from_secs(2)), events), ["a2", "a3"]);
}

#[test]
fn a_condition_sees_the_events_so_far() {
    let same_number =
        a().followed_by("b", is('b')).and(|event, so_far| so_far.events("a").all(|first| first[1..] == event[1..]));
    assert_eq!(matches(same_number, "a1 a2 b2 b3 b1"), ["a1 b1", "a2 b2"]);
}

#[test]
fn a_match_rules_out_what_its_strategy_says() {
    let with = |skip| matches(a().next("m", is('a')).times(2).next("z", is('a')).skip(skip), "a1 a2 a3 a4 a5 a6 a7 a8");
    let starts = |skip| with(skip).iter().map(|text| &text[1..2]).collect::<String>();
    assert_eq!(starts(Skip::ToNext), "12345");
    assert_eq!(starts(Skip::PastLastEvent), "15");
    assert_eq!(starts(Skip::ToFirst("z".into())), "14");
    assert_eq!(starts(Skip::ToLast("m".into())), "135");
}

#[test]
fn an_attempt_that_runs_out_of_time_is_handed_over() {
    let found = run(a().followed_by("b", is('b')).within(Duration::from_secs(2)), "a1 a2 b a3");
    assert_eq!((texts(&found.matches), texts(&found.timed_out)), (vec!["a2 b".into()], vec!["a1".into(), "a3".into()]));
}

#[test]
fn events_are_matched_by_key_in_order_of_time() -> flinkc::Result<()> {
    let mut matcher = a().next("b", is('b')).matcher()?;
    for (key, millis, event) in [(1, 30, "b"), (2, 20, "b"), (1, 10, "a"), (2, 40, "a")] {
        assert_eq!(matcher.push(key, Timestamp::from_millis(millis), event), Ok(()));
    }
    assert!(matcher.advance(Timestamp::from_millis(29))?.matches.is_empty());
    assert_eq!(matcher.advance(Timestamp::from_millis(40))?.matches.iter().map(Match::key).collect::<Vec<_>>(), [&1]);
    assert_eq!(matcher.push(2, Timestamp::from_millis(40), "b"), Err(Late("b")));
    Ok(())
}

#[test]
fn a_faulty_pattern_is_refused() {
    let fault = |pattern: Pattern<Event>| pattern.matcher::<()>().err().unwrap().message().to_owned();
    assert_eq!(fault(a().next("a", is('a'))), "two stages are named 'a'");
    assert_eq!(fault(a().times(0)), "the stage 'a' cannot repeat so many times");
    assert_eq!(fault(a().not_followed_by(is('b'))), "a pattern that ends with `not_followed_by` never finishes");
    assert_eq!(fault(a().skip(Skip::ToLast("b".into()))), "there is no stage 'b' to skip to");
}
