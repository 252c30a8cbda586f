-- Poor ratings, each with the order that it is about. Orders are kept for an hour.

CREATE TABLE orders (
  id BIGINT,
  shop VARCHAR,
  customer VARCHAR,
  drink VARCHAR,
  price DECIMAL(6, 2),
  at TIMESTAMP NOT NULL,
  WATERMARK FOR at AS at - INTERVAL '5' SECOND
) WITH ('connector' = 'file', 'path' = 'examples/data/orders.json');

CREATE TABLE ratings (
  order_id BIGINT,
  stars TINYINT,
  at TIMESTAMP NOT NULL,
  WATERMARK FOR at
) WITH ('connector' = 'file', 'path' = 'examples/data/ratings.json');

CREATE STREAMING TABLE complaints WITH ('connector' = 'stdout', 'state.ttl' = '1 hour') AS
SELECT o.shop, o.drink, r.stars, r.at - o.at AS after
FROM ratings r JOIN orders o ON r.order_id = o.id
WHERE r.stars <= 2;
