-- Hot items: the auctions with the most bids over ten seconds, every two.
-- weir
SELECT HOP(INTERVAL '2' SECOND, INTERVAL '10' SECOND).start AS window_start, auction, COUNT(*) AS n
FROM bid GROUP BY window_start, auction
QUALIFY RANK() OVER (PARTITION BY window_start ORDER BY n DESC) = 1
-- flink
WITH counts AS (
  SELECT window_start, window_end, auction, COUNT(*) AS n
  FROM HOP(TABLE bid, DESCRIPTOR(ts), INTERVAL '2' SECOND, INTERVAL '10' SECOND)
  GROUP BY window_start, window_end, auction)
SELECT c.window_start, c.auction, c.n
FROM counts c JOIN (
  SELECT window_start, window_end, n FROM (
    SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY n DESC) AS place FROM counts)
  WHERE place <= 1) top
ON c.window_start = top.window_start AND c.window_end = top.window_end AND c.n = top.n
-- duckdb
SELECT time_bucket(INTERVAL 2 SECOND, ts) - to_seconds(2 * back) AS window_start, auction, COUNT(*) AS n
FROM bid, range(5) r(back) GROUP BY 1, 2
QUALIFY n = MAX(n) OVER (PARTITION BY window_start)
