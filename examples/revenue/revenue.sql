-- The revenue for each currency. The files beside this one are the same pipeline in the other APIs.
--   flinkc run examples/revenue/revenue.sql --format changelog

CREATE TABLE payments (currency STRING, amount DECIMAL(10, 2), status STRING)
WITH ('connector' = 'filesystem', 'path' = 'examples/revenue/payments.csv', 'format' = 'csv');

SELECT currency, SUM(amount) AS revenue, COUNT(*) AS payments
FROM payments
WHERE status = 'paid'
GROUP BY currency;
