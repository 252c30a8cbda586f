-- The two engines estimate differently, so only the work is compared.
-- weir
SELECT TUMBLE(INTERVAL '10' SECOND).start AS window_start, channel, APPROX_COUNT_DISTINCT(price) > 0 AS prices, APPROX_QUANTILE(price, 0.99) > 0 AS high FROM bid GROUP BY ALL
-- duckdb
SELECT time_bucket(INTERVAL 10 SECOND, ts) AS window_start, channel, APPROX_COUNT_DISTINCT(price) > 0 AS prices, APPROX_QUANTILE(price, 0.99) > 0 AS high FROM bid GROUP BY ALL
