-- The rows of each table in tables.sql: 100,000 orders in a scrambled order, by 11,000 customers of whom 10,000 are known.
CREATE TABLE numbers (n BIGINT)
WITH (
  'connector' = 'datagen', 'rows-per-second' = '1000000000',
  'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '100000'
);

CREATE VIEW customers AS
SELECT n AS id, 'customer ' || CAST(n AS STRING) AS name, CAST(MOD(n, 50) AS INT) AS region
FROM numbers WHERE n <= 10000;

CREATE VIEW orders AS
SELECT n AS id, CAST(MOD(hash, 11000) AS BIGINT) AS customer, CAST(MOD(hash, 997) AS BIGINT) AS amount,
  CAST(MOD(hash, 100000) * 0.01 AS DECIMAL(10, 2)) AS price, 'order number ' || CAST(hash AS STRING) AS note,
  ARRAY[CAST(MOD(n, 3) AS INT), CAST(MOD(n, 5) AS INT), CAST(MOD(n, 7) AS INT)] AS tags
FROM (SELECT n, MOD(n * n * 31 + n, 1000003) AS hash FROM numbers);

CREATE VIEW changing_orders AS SELECT * FROM orders;

CREATE VIEW balances AS SELECT * FROM orders;
