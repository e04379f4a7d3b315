CREATE AGGREGATE FUNCTION digits(INT NOT NULL) RETURNS STRING NOT NULL AS 'Digits';
CREATE TABLE orders (customer STRING NOT NULL, amount INT NOT NULL) WITH ('changelog-mode' = 'I');
SELECT customer, digits(amount) AS digits, COUNT(*) AS n FROM orders GROUP BY customer;
