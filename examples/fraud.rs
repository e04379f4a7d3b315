//! Finds three failed logins in a row that a withdrawal follows within two minutes, in SQL and with the pattern API.

use std::time::Duration;

use flinkc::Timestamp;
use flinkc::pattern::{Pattern, Skip};

flinkc::flink_sql!(mod fraud = "
    CREATE TABLE events (
      account STRING NOT NULL, action STRING NOT NULL, ts TIMESTAMP(3) NOT NULL,
      WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
    ) WITH ('changelog-mode' = 'I');

    SELECT * FROM events MATCH_RECOGNIZE (
      PARTITION BY account ORDER BY ts
      MEASURES W.ts AS withdrawn
      AFTER MATCH SKIP PAST LAST ROW
      PATTERN (F{3} X*? W) WITHIN INTERVAL '2' MINUTE
      DEFINE F AS F.action = 'login_failed', W AS W.action = 'withdrawal')");

const EVENTS: [(i64, &str, &str); 10] = [
    (0, "anna", "login_failed"),
    (5, "boris", "login_failed"),
    (10, "anna", "login_failed"),
    (15, "boris", "login_failed"),
    (20, "anna", "login_failed"),
    (25, "boris", "login_ok"),
    (35, "boris", "login_failed"),
    (40, "anna", "login_ok"),
    (45, "boris", "withdrawal"),
    (90, "anna", "withdrawal"),
];

fn main() -> flinkc::Result<()> {
    let events = EVENTS.map(|(second, account, action)| fraud::Events {
        account: account.into(),
        action: action.into(),
        ts: Timestamp::from_millis(second * 1000),
    });

    let mut query = fraud::Query::new()?;
    let mut found: Vec<_> = query.insert_all(&events)?.map(|change| change.row.account().to_owned()).collect();
    found.extend(query.finish()?.map(|change| change.row.account().to_owned()));
    println!("SQL suspects {}", found.join(", "));

    let mut matcher = Pattern::begin("failures", |event: &fraud::Events| event.action == "login_failed")
        .times(3)
        .consecutive()
        .followed_by("withdrawal", |event| event.action == "withdrawal")
        .within(Duration::from_secs(120))
        .skip(Skip::PastLastEvent)
        .matcher()?;
    for event in events {
        matcher.push(event.account.clone(), event.ts, event).expect("the watermark has not moved");
    }
    let found: Vec<_> = matcher.finish()?.matches.iter().map(|found| found.key().clone()).collect();
    println!("the pattern API suspects {}", found.join(", "));
    Ok(())
}
