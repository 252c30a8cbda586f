-- Visits: a customer's orders with at most twenty seconds between them.

CREATE TABLE orders (
  id BIGINT,
  shop VARCHAR,
  customer VARCHAR,
  drink VARCHAR,
  price DECIMAL(6, 2),
  at TIMESTAMP NOT NULL,
  WATERMARK FOR at AS at - INTERVAL '5' SECOND
) WITH ('connector' = 'file', 'path' = 'examples/data/orders.json');

CREATE STREAMING TABLE visits WITH ('connector' = 'stdout') AS
SELECT SESSION(INTERVAL '20' SECOND) AS visit, customer, COUNT(*) AS orders, COUNT(DISTINCT drink) AS drinks
FROM orders
GROUP BY visit, customer
HAVING COUNT(*) > 2;
