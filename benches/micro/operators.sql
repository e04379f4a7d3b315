-- One benchmark for each entry, over the tables of tables.sql. A name is a Rust identifier.

-- name: calc_numbers
SELECT id, price * amount AS total, CASE WHEN amount > 500 THEN 1 ELSE 0 END AS large
FROM orders WHERE MOD(customer, 3) <> 0;

-- name: calc_strings
SELECT id, UPPER(SUBSTRING(note FROM 7)) AS code FROM orders WHERE note LIKE '%1%';

-- name: union_all
SELECT id, amount FROM orders UNION ALL SELECT id, amount FROM changing_orders;

-- name: aggregate
SELECT customer, COUNT(*) AS n, SUM(amount) AS total, MAX(amount) AS most FROM orders GROUP BY customer;

-- name: aggregate_retractable
SELECT customer, COUNT(*) AS n, SUM(amount) AS total, MAX(amount) AS most FROM changing_orders GROUP BY customer;

-- name: aggregate_distinct
SELECT customer, COUNT(DISTINCT amount) AS amounts FROM orders GROUP BY customer;

-- name: aggregate_mini_batch
SET 'table.exec.mini-batch.enabled' = 'true';
SET 'table.exec.mini-batch.allow-latency' = '1 s';
SET 'table.exec.mini-batch.size' = '50000';
SELECT customer, COUNT(*) AS n, SUM(amount) AS total, MAX(amount) AS most FROM orders GROUP BY customer;

-- name: inner_join
SELECT o.id, c.name, o.amount FROM customers c JOIN orders o ON o.customer = c.id;

-- name: full_join
SELECT o.id, c.name, o.amount FROM customers c FULL JOIN orders o ON o.customer = c.id;

-- name: semi_join
SELECT id, amount FROM orders WHERE customer IN (SELECT id FROM customers WHERE region < 25);

-- name: top_n
SELECT customer, id, amount
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer ORDER BY amount DESC) AS place FROM orders)
WHERE place <= 3;

-- name: top_n_retractable
SELECT customer, id, amount
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer ORDER BY amount DESC) AS place FROM changing_orders)
WHERE place <= 3;

-- name: deduplicate
SELECT customer, id, amount
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer ORDER BY pt DESC) AS place FROM orders)
WHERE place = 1;

-- name: normalize
SELECT customer, amount FROM balances;

-- name: unnest
SELECT id, tag FROM orders CROSS JOIN UNNEST(tags) AS t (tag);

-- name: sort
SELECT id, amount, note FROM orders ORDER BY amount, note;

-- name: batch_aggregate
SET 'execution.runtime-mode' = 'batch';
SELECT customer, COUNT(*) AS n, SUM(amount) AS total, MAX(amount) AS most FROM orders GROUP BY customer;

-- name: batch_hash_join
SET 'execution.runtime-mode' = 'batch';
SELECT /*+ SHUFFLE_HASH(c) */ o.id, c.name, o.amount FROM customers c JOIN orders o ON o.customer = c.id;

-- name: batch_merge_join
SET 'execution.runtime-mode' = 'batch';
SELECT /*+ SHUFFLE_MERGE(c) */ o.id, c.name, o.amount FROM customers c JOIN orders o ON o.customer = c.id;

-- name: batch_over
SET 'execution.runtime-mode' = 'batch';
SELECT id, SUM(amount) OVER (PARTITION BY customer ORDER BY id ROWS BETWEEN 2 PRECEDING AND 2 FOLLOWING) AS around
FROM orders;
