-- The JIT. From the root of the repository:
--   flinkc run examples/run/revenue.sql
-- With `--format changelog` it shows each change of the result in place of the final table.

CREATE TABLE orders (
  id         BIGINT,
  customer   STRING,
  product    STRING,
  quantity   INT,
  price      DECIMAL(8, 2),
  ordered_at TIMESTAMP(3)
) WITH ('connector' = 'filesystem', 'path' = 'examples/orders.csv', 'format' = 'csv');

SELECT product, COUNT(*) AS orders, SUM(quantity * price) AS revenue
FROM orders
GROUP BY product;
