-- Ten groups in each minute.
-- weir
SELECT w.start AS window_start, shard, n, ads FROM (
  SELECT TUMBLE(INTERVAL '1' MINUTE) AS w, campaign_id % 10 AS shard, COUNT(*) AS n, SUM(ad_id) AS ads FROM ad_impressions GROUP BY 1, 2) t
-- duckdb
SELECT time_bucket(INTERVAL 1 MINUTE, impression_time) AS window_start, campaign_id % 10 AS shard, COUNT(*) AS n, SUM(ad_id)::BIGINT AS ads
FROM ad_impressions GROUP BY ALL
