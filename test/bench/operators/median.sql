-- Exact percentiles of large groups.
-- weir
SELECT TUMBLE(INTERVAL '10' SECOND).start AS window_start, channel, MEDIAN(price) AS middle, QUANTILE_DISC(price, 0.99) AS high FROM bid GROUP BY ALL
-- duckdb
SELECT time_bucket(INTERVAL 10 SECOND, ts) AS window_start, channel, MEDIAN(price) AS middle, QUANTILE_DISC(price, 0.99) AS high FROM bid GROUP BY ALL
