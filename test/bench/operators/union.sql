-- Two tables into one window.
-- weir
SELECT TUMBLE(INTERVAL '10' SECOND).start AS window_start, kind, COUNT(*) AS n FROM (
  SELECT 'impression' AS kind FROM ad_impressions UNION ALL SELECT channel FROM bid) GROUP BY ALL
-- duckdb
SELECT time_bucket(INTERVAL 10 SECOND, ts) AS window_start, kind, COUNT(*) AS n FROM (
  SELECT 'impression' AS kind, impression_time AS ts FROM ad_impressions UNION ALL SELECT channel, ts FROM bid) GROUP BY ALL
