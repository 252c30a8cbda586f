-- User sessions: the bids in each.
-- weir
SELECT w.start AS window_start, w.end AS window_end, bidder, n FROM (
  SELECT SESSION(INTERVAL '10' SECOND) AS w, bidder, COUNT(*) AS n FROM bid GROUP BY 1, bidder) t
-- flink
SELECT SESSION_START(ts, INTERVAL '10' SECOND) AS window_start, SESSION_END(ts, INTERVAL '10' SECOND) AS window_end,
  bidder, COUNT(*) AS n
FROM bid GROUP BY bidder, SESSION(ts, INTERVAL '10' SECOND)
-- duckdb
SELECT MIN(ts) AS window_start, MAX(ts) + INTERVAL 10 SECOND AS window_end, bidder, COUNT(*) AS n FROM (
  SELECT *, SUM(opens) OVER (PARTITION BY bidder ORDER BY ts) AS session FROM (
    SELECT bidder, ts, COALESCE(ts - LAG(ts) OVER (PARTITION BY bidder ORDER BY ts) > INTERVAL 10 SECOND, true)::INT AS opens
    FROM bid))
GROUP BY bidder, session
