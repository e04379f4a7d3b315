-- Every operator that a streaming job can have. This folder never changes once a release has it.
SET 'table.local-time-zone' = 'UTC';
SET 'pipeline.auto-watermark-interval' = '0';
SET 'table.exec.source.cdc-events-duplicate' = 'true';
SET 'table.exec.sink.upsert-materialize' = 'FORCE';
SET 'execution.checkpointing.dir' = './checkpoints';
SET 'execution.checkpointing.interval' = '1 h';

CREATE TABLE events (
  id INT, k INT, v INT, tree STRING, second INT,
  ts AS TO_TIMESTAMP_LTZ(second, 0), now AS PROCTIME(), WATERMARK FOR ts AS ts - INTERVAL '2' SECOND
) WITH ('connector' = 'filesystem', 'path' = './in/events.csv', 'format' = 'csv');

CREATE TABLE endless (id INT, k INT, v INT, tree STRING, second INT)
WITH ('connector' = 'filesystem', 'path' = './in/events.csv', 'format' = 'csv', 'source.monitor-interval' = '1 h');

CREATE TABLE rates (
  k INT PRIMARY KEY NOT ENFORCED, rate INT, second INT,
  ts AS TO_TIMESTAMP_LTZ(second, 0), WATERMARK FOR ts AS ts - INTERVAL '7' SECOND
) WITH ('connector' = 'filesystem', 'path' = './in/rates.json', 'format' = 'debezium-json');

CREATE TABLE names (k INT, name STRING) WITH ('connector' = 'filesystem', 'path' = './in/names.csv', 'format' = 'csv');

CREATE TABLE answers (query STRING, answer STRING)
WITH ('connector' = 'filesystem', 'path' = './out', 'format' = 'debezium-json', 'sink.rolling-policy.file-size' = '16 kb');

CREATE TABLE counts (n BIGINT PRIMARY KEY NOT ENFORCED, k INT) WITH ('connector' = 'blackhole');

CREATE VIEW queries (query, answer) AS
  SELECT 'aggregate', CAST(ROW(k, a, b, c, d, e, f, g) AS STRING) FROM (
    SELECT k, COUNT(*) a, AVG(v) b, MAX(tree) c, COUNT(DISTINCT v) d, COUNT(DISTINCT v) FILTER (WHERE id > 5) e,
      LISTAGG(tree) f, ROUND(VAR_POP(v * 1e0), 6) g
    FROM events GROUP BY k)
UNION ALL
  SELECT 'retracting aggregate', CAST(ROW(a, b, c, d) AS STRING) FROM (
    SELECT MIN(n) a, SUM(n) b, COUNT(DISTINCT n) c, CARDINALITY(ARRAY_AGG(n ORDER BY n)) d
    FROM (SELECT v, COUNT(*) n FROM events GROUP BY v))
UNION ALL
  SELECT 'expiring aggregate', CAST(ROW(tree, n) AS STRING) FROM (
    SELECT /*+ STATE_TTL('events' = '36500 d') */ tree, SUM(id) n FROM events GROUP BY tree)
UNION ALL
  SELECT 'join', CAST(ROW(a.id, b.id) AS STRING) FROM events a JOIN events b ON a.id = b.id * 3
UNION ALL
  SELECT 'outer join', CAST(ROW(id, rate) AS STRING) FROM events e LEFT JOIN rates r ON e.k = r.k AND rate > id
UNION ALL
  SELECT /*+ STATE_TTL('a' = '36500 d') */ 'expiring join', CAST(ROW(a.id, b.id) AS STRING)
  FROM events a JOIN events b ON a.id = b.id * 4
UNION ALL
  SELECT 'top n', CAST(ROW(k, id, n) AS STRING) FROM (
    SELECT *, RANK() OVER (PARTITION BY k ORDER BY v DESC) n FROM events) WHERE n <= 3
UNION ALL
  SELECT 'short top n', CAST(ROW(k, id) AS STRING) FROM (
    SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY v, id) n FROM events) WHERE n <= 4
UNION ALL
  SELECT 'deduplicate', CAST(ROW(v, id) AS STRING) FROM (
    SELECT *, ROW_NUMBER() OVER (PARTITION BY v ORDER BY tree, id) n FROM events) WHERE n = 1
UNION ALL
  SELECT 'over in any order', CAST(ROW(k, n) AS STRING) FROM (
    SELECT k, SUM(v) OVER (ORDER BY v, id) n FROM (SELECT * FROM endless LIMIT 44))
UNION ALL
  SELECT 'over at the end', CAST(ROW(id, n) AS STRING) FROM (SELECT id, SUM(v) OVER () n FROM events)
UNION ALL
  SELECT 'limit', CAST(ROW(id) AS STRING) FROM (SELECT id FROM events LIMIT 30)
UNION ALL
  SELECT 'unnest', CAST(ROW(id, x) AS STRING) FROM events CROSS JOIN UNNEST(ARRAY[k, v]) AS u (x) WHERE id % 9 = 0
UNION ALL
  SELECT 'slices', CAST(ROW(window_end, k, n) AS STRING) FROM (
    SELECT window_end, k, COUNT(DISTINCT v) n FROM HOP(TABLE events, DESCRIPTOR(ts), INTERVAL '4' SECOND, INTERVAL '12' SECOND)
    GROUP BY window_start, window_end, k)
UNION ALL
  SELECT 'window aggregate', CAST(ROW(window_end, n) AS STRING) FROM (
    SELECT window_end, MAX(n) n FROM (
      SELECT window_start, window_end, SUM(SECOND(window_start) + v) n FROM TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '7' SECOND)
      GROUP BY window_start, window_end, k)
    GROUP BY window_start, window_end)
UNION ALL
  SELECT 'sessions', CAST(ROW(id, window_end) AS STRING) FROM SESSION(TABLE events PARTITION BY k, DESCRIPTOR(ts), INTERVAL '4' SECOND)
UNION ALL
  SELECT 'session aggregate', CAST(ROW(k, window_end, n) AS STRING) FROM (
    SELECT k, window_end, COUNT(*) n FROM SESSION(TABLE events PARTITION BY k, DESCRIPTOR(ts), INTERVAL '4' SECOND)
    GROUP BY k, window_start, window_end)
UNION ALL
  SELECT 'window top n', CAST(ROW(id) AS STRING) FROM (
    SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY v, id) n FROM TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '7' SECOND))
  WHERE n <= 2
UNION ALL
  SELECT 'window join', CAST(ROW(a.id, b.id) AS STRING) FROM TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '7' SECOND) a
  JOIN TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '7' SECOND) b
  ON a.window_start = b.window_start AND a.window_end = b.window_end AND a.v = b.v + 1
UNION ALL
  SELECT 'interval join', CAST(ROW(a.id, b.id) AS STRING) FROM events a
  LEFT JOIN events b ON a.v = b.v AND b.ts BETWEEN a.ts + INTERVAL '1' SECOND AND a.ts + INTERVAL '6' SECOND
UNION ALL
  SELECT 'temporal join', CAST(ROW(id, rate) AS STRING) FROM events e JOIN rates FOR SYSTEM_TIME AS OF e.ts r ON e.k = r.k
UNION ALL
  SELECT 'lookup join', CAST(ROW(id, name) AS STRING) FROM events e JOIN names FOR SYSTEM_TIME AS OF e.now n ON e.k = n.k WHERE id % 7 = 0
UNION ALL
  SELECT 'frame', CAST(ROW(id, n) AS STRING) FROM (
    SELECT id, SUM(v) OVER (PARTITION BY k ORDER BY ts RANGE INTERVAL '9' SECOND PRECEDING) n FROM events)
UNION ALL
  SELECT 'pattern', CAST(ROW(k, a, b) AS STRING) FROM events MATCH_RECOGNIZE (
    PARTITION BY k ORDER BY ts MEASURES A.id AS a, SUM(B.v) AS b PATTERN (A B+ C) DEFINE B AS v < 7, C AS v >= 7)
UNION ALL
  SELECT 'wall clock', CAST(ROW(n) AS STRING) FROM (
    SELECT SUM(n) n FROM (
      SELECT COUNT(*) n FROM TUMBLE(TABLE events, DESCRIPTOR(now), INTERVAL '1' DAY) GROUP BY window_start, window_end));

EXECUTE STATEMENT SET BEGIN
  INSERT INTO answers SELECT * FROM queries;
  INSERT INTO counts SELECT COUNT(*), k FROM events GROUP BY k;
  INSERT INTO answers SELECT 'sorted', CAST(n AS STRING) FROM (SELECT SUM(v) n FROM events GROUP BY tree) ORDER BY n;
  INSERT INTO answers SELECT 'sorted', tree FROM events ORDER BY v, id;
END;
