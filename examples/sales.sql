-- What each shop sold in each minute.

CREATE TABLE orders (
  id BIGINT,
  shop VARCHAR,
  customer VARCHAR,
  drink VARCHAR,
  price DECIMAL(6, 2),
  at TIMESTAMP NOT NULL,
  WATERMARK FOR at AS at - INTERVAL '5' SECOND
) WITH ('connector' = 'file', 'path' = 'examples/data/orders.json');

CREATE STREAMING TABLE sales WITH ('connector' = 'stdout') AS
SELECT TUMBLE(INTERVAL '1' MINUTE).start AS minute, shop, COUNT(*) AS orders, SUM(price) AS takings
FROM orders
GROUP BY minute, shop;
