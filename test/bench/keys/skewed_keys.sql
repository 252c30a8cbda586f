-- Nine rows in ten have one key, and the others each have their own.
-- weir
SELECT w.start AS window_start, who, n FROM (
  SELECT TUMBLE(INTERVAL '1' MINUTE) AS w, CASE WHEN ad_id % 10 = 3 THEN impression_id ELSE 'crowd' END AS who, COUNT(*) AS n
  FROM ad_impressions GROUP BY 1, 2) t
-- duckdb
SELECT time_bucket(INTERVAL 1 MINUTE, impression_time) AS window_start, CASE WHEN ad_id % 10 = 3 THEN impression_id ELSE 'crowd' END AS who, COUNT(*) AS n
FROM ad_impressions GROUP BY ALL
