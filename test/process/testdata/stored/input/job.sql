CREATE TABLE orders (id BIGINT, user VARCHAR, item INT, amount DECIMAL(9, 2), weight DOUBLE, gift BOOLEAN, ts TIMESTAMP,
  WATERMARK FOR ts AS ts - INTERVAL '2' SECOND)
WITH ('connector' = 'file', 'path' = 'orders', 'timestamp.unit' = 's', 'bad_data' = 'reject');

CREATE TABLE refunds (id BIGINT, item INT, ts TIMESTAMP, WATERMARK FOR ts AS ts - INTERVAL '2' SECOND)
WITH ('connector' = 'file', 'path' = 'refunds.json', 'timestamp.unit' = 's');

CREATE STREAMING TABLE printed WITH ('connector' = 'stdout') AS
SELECT id, UPPER(user) AS user, amount * 2 AS doubled FROM orders WHERE item = 0;

CREATE STREAMING TABLE tumble WITH ('connector' = 'file', 'path' = 'out/tumble') AS
SELECT TUMBLE(INTERVAL '40' SECOND) AS w, item, gift, COUNT(*) AS n, SUM(id) AS ids, SUM(amount) AS total,
  AVG(weight) AS weight, MIN(ts) AS earliest, MAX(user) AS last_user, COUNT(*) FILTER (WHERE amount > 50) AS large
FROM orders GROUP BY w, item, gift;

CREATE STREAMING TABLE hop WITH ('connector' = 'file', 'path' = 'out/hop', 'partitions' = '7') AS
SELECT HOP(INTERVAL '20' SECOND, INTERVAL '60' SECOND) AS w, item, COUNT(DISTINCT user) AS users, MAX(amount) AS most
FROM orders GROUP BY w, item;

CREATE STREAMING TABLE sessions WITH ('connector' = 'file', 'path' = 'out/sessions') AS
SELECT SESSION(INTERVAL '10' SECOND) AS w, user, COUNT(*) AS n, COUNT(DISTINCT item) AS items, MIN(amount) AS least
FROM orders GROUP BY w, user;

CREATE STREAMING TABLE stream_join WITH ('connector' = 'file', 'path' = 'out/stream_join') AS
SELECT o.id, o.user, o.amount, o.weight, o.gift, r.ts AS refunded FROM orders o JOIN refunds r ON o.id = r.id;

CREATE STREAMING TABLE ttl_join WITH ('connector' = 'file', 'path' = 'out/ttl_join', 'state.ttl' = '25 seconds') AS
SELECT o.id, r.ts AS refunded FROM orders o JOIN refunds r ON o.id = r.id;

CREATE STREAMING TABLE window_join WITH ('connector' = 'file', 'path' = 'out/window_join') AS
SELECT o.w AS order_window, r.w AS refund_window, COALESCE(o.item, r.item) AS item, o.n AS sold, r.n AS refunded
FROM (SELECT TUMBLE(INTERVAL '40' SECOND) AS w, item, COUNT(*) AS n FROM orders GROUP BY w, item) o
FULL JOIN (SELECT TUMBLE(INTERVAL '40' SECOND) AS w, item, COUNT(*) AS n FROM refunds GROUP BY w, item) r
ON o.w = r.w AND o.item = r.item;
