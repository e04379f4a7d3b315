CREATE TABLE customers (id BIGINT, name STRING, region INT) WITH ('changelog-mode' = 'I');

CREATE TABLE orders (
  id BIGINT, customer BIGINT, amount BIGINT, price DECIMAL(10, 2), note STRING, tags ARRAY<INT>, pt AS PROCTIME()
) WITH ('changelog-mode' = 'I');

-- The same inserts, in a table that might retract them.
CREATE TABLE changing_orders (id BIGINT, customer BIGINT, amount BIGINT) WITH ('changelog-mode' = 'I,UB,UA,D');

-- Each customer's amount replaces the one before.
CREATE TABLE balances (customer BIGINT, amount BIGINT, PRIMARY KEY (customer) NOT ENFORCED)
WITH ('changelog-mode' = 'I,UA,D');
