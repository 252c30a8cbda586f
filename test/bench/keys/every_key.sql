-- A group for each row, all in one window.
-- weir
SELECT w.start AS window_start, impression_id, n, ads FROM (
  SELECT TUMBLE(INTERVAL '1' DAY) AS w, impression_id, COUNT(*) AS n, SUM(ad_id) AS ads FROM ad_impressions GROUP BY 1, 2) t
-- duckdb
SELECT time_bucket(INTERVAL 1 DAY, impression_time) AS window_start, impression_id, COUNT(*) AS n, SUM(ad_id)::BIGINT AS ads
FROM ad_impressions GROUP BY ALL
