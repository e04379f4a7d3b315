-- Ahead of time, with a function in Rust. From the root of the repository:
--   flinkc build examples/build/labels.sql --functions examples/build/functions.rs -o labels
--   ORDERS=examples/orders.csv ./labels

CREATE FUNCTION initials(STRING) RETURNS STRING AS 'initials';

CREATE TABLE orders (
  id         BIGINT,
  customer   STRING,
  product    STRING,
  quantity   INT,
  price      DECIMAL(8, 2),
  ordered_at TIMESTAMP(3)
) WITH ('connector' = 'filesystem', 'path' = '${ORDERS}', 'format' = 'csv');

SELECT customer, initials(product) || '-' || DATE_FORMAT(ordered_at, 'MMdd') AS label
FROM orders
WHERE quantity > 1;
