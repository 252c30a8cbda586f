-- What each shop sold in each minute. Orders come in by gRPC, and the results can be followed the same way.

CREATE TABLE IF NOT EXISTS orders (
  id BIGINT,
  shop VARCHAR,
  customer VARCHAR,
  drink VARCHAR,
  price DECIMAL(6, 2),
  at TIMESTAMP NOT NULL,
  WATERMARK FOR at AS at - INTERVAL '5' SECOND
) WITH ('connector' = 'grpc', 'key' = 'customer');

CREATE STREAMING TABLE IF NOT EXISTS sales WITH ('connector' = 'grpc', 'key' = 'shop') AS
SELECT TUMBLE(INTERVAL '1' MINUTE).start AS minute, shop, COUNT(*) AS orders, SUM(price) AS takings
FROM orders
GROUP BY minute, shop;
