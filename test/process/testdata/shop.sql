CREATE TABLE orders (id BIGINT, user VARCHAR, item BIGINT, amount DECIMAL(9, 2), ts TIMESTAMP,
  WATERMARK FOR ts AS ts - INTERVAL '2' SECOND)
WITH ('connector' = 'file', 'path' = 'orders', 'timestamp.unit' = 'ms', 'bad_data' = 'reject');

CREATE TABLE refunds (id BIGINT, item BIGINT, ts TIMESTAMP, WATERMARK FOR ts AS ts - INTERVAL '2' SECOND)
WITH ('connector' = 'file', 'path' = 'refunds.json', 'timestamp.unit' = 'ms');

CREATE STREAMING TABLE stateless
WITH ('connector' = 'file', 'path' = 'out/stateless', 'checkpoint.interval' = '2 ms') AS
SELECT id, UPPER(user) AS user, amount * 2 AS doubled FROM orders WHERE item < 2;

CREATE STREAMING TABLE tumble
WITH ('connector' = 'file', 'path' = 'out/tumble', 'checkpoint.interval' = '2 ms') AS
SELECT TUMBLE(INTERVAL '10' SECOND) AS w, item, COUNT(*) AS n, SUM(amount) AS total, MAX(user) AS last_user
FROM orders GROUP BY w, item;

CREATE STREAMING TABLE hop
WITH ('connector' = 'file', 'path' = 'out/hop', 'checkpoint.interval' = '2 ms') AS
SELECT HOP(INTERVAL '10' SECOND, INTERVAL '40' SECOND) AS w, item, COUNT(DISTINCT user) AS users
FROM orders GROUP BY w, item;

CREATE STREAMING TABLE sessions
WITH ('connector' = 'file', 'path' = 'out/sessions', 'checkpoint.interval' = '2 ms') AS
SELECT SESSION(INTERVAL '5' SECOND) AS w, user, COUNT(*) AS n, MIN(amount) AS least
FROM orders GROUP BY w, user;

CREATE STREAMING TABLE stream_join
WITH ('connector' = 'file', 'path' = 'out/stream_join', 'checkpoint.interval' = '2 ms') AS
SELECT o.id, o.user, o.amount, r.ts AS refunded FROM orders o JOIN refunds r ON o.id = r.id;

CREATE STREAMING TABLE window_join
WITH ('connector' = 'file', 'path' = 'out/window_join', 'checkpoint.interval' = '2 ms') AS
SELECT o.w AS order_window, r.w AS refund_window, COALESCE(o.item, r.item) AS item, o.n AS sold, r.n AS refunded
FROM (SELECT TUMBLE(INTERVAL '10' SECOND) AS w, item, COUNT(*) AS n FROM orders GROUP BY w, item) o
FULL JOIN (SELECT TUMBLE(INTERVAL '10' SECOND) AS w, item, COUNT(*) AS n FROM refunds GROUP BY w, item) r
ON o.w = r.w AND o.item = r.item;
